package format

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/weft/weft/internal/base/filelock"
)

// listWhole walks a path or a glob while no commit runs in it. A folder has no locks until its
// first commit, so a listing which that overtakes fails with [errReplaced], to be made again.
func listWhole(ctx context.Context, fsys fs.FS, name string) ([]*entry, error) {
	l := &listingLocks{ctx: ctx, fsys: fsys, held: map[string]fs.File{}}
	defer l.release()
	var files []*entry
	err := l.lockAbove(name)
	if err == nil {
		files, err = walk(ctx, fsys, name, l)
	}
	if slices.ContainsFunc(l.lockless, l.hasLock) {
		return nil, fmt.Errorf("%s: %w", name, errReplaced)
	}
	return files, err
}

// listingLocks are the shared locks of one listing.
type listingLocks struct {
	ctx  context.Context
	fsys fs.FS

	held     map[string]fs.File // by the folder's real path
	lockless []string           // folders of partitions that had no lock to take
}

// lockAbove locks the folders that the start of a listing is a partition of.
func (l *listingLocks) lockAbove(name string) error {
	if folder, glob := cutGlob(name); glob != nil && !l.has(name) {
		name = path.Clean(folder)
	}
	for _, dir := range foldersAbove(realPath(l.fsys, name)) {
		dir = filepath.ToSlash(dir)
		if !l.hasLock(dir) {
			l.lockless = append(l.lockless, dir)
		} else if err := l.lock(dir); err != nil {
			return err
		}
		if l.has(path.Join(dir, unfinishedMarker)) {
			return unfinishedError(dir)
		}
	}
	return nil
}

// readDir is [fs.ReadDir] that locks a folder, if it has locks, for the rest of the listing.
func (l *listingLocks) readDir(dir string) ([]fs.DirEntry, error) {
	entries, err := fs.ReadDir(l.fsys, dir)
	switch {
	case err != nil:
		return nil, err
	case hasEntry(entries, listingLock):
		if err := l.lock(dir); err != nil {
			return nil, err
		}
		if entries, err = fs.ReadDir(l.fsys, dir); err != nil {
			return nil, err
		}
	case slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return isPartitionName(e.Name()) || e.Name() == unfinishedMarker }):
		l.lockless = append(l.lockless, dir)
	}
	if hasEntry(entries, unfinishedMarker) {
		return nil, unfinishedError(dir)
	}
	return slices.DeleteFunc(entries, belongsToVolume), nil
}

func hasEntry(entries []fs.DirEntry, name string) bool {
	return slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == name })
}

// belongsToVolume reports whether a folder is one that the system keeps at a mount point.
func belongsToVolume(e fs.DirEntry) bool {
	name := e.Name()
	return e.IsDir() && (name == "lost+found" || name == "System Volume Information" || strings.EqualFold(name, "$RECYCLE.BIN"))
}

// An unfinishedError is the path of a folder that has the marker of a commit.
type unfinishedError string

func (dir unfinishedError) Error() string {
	return fmt.Sprintf("a write to %s was cut short, and left %s in it; the next write to the folder puts it in order", string(dir), unfinishedMarker)
}

func (l *listingLocks) has(name string) bool {
	_, err := fs.Stat(l.fsys, name)
	return err == nil
}

func (l *listingLocks) hasLock(dir string) bool { return l.has(path.Join(dir, listingLock)) }

func (l *listingLocks) lock(dir string) error {
	id := realPath(l.fsys, dir)
	if l.held[id] != nil {
		return nil
	}
	// A run that has a folder already must not queue behind a commit that may be waiting for it.
	run := scansOf(l.ctx)
	if !run.has(id) && !run.isListing() {
		writer, err := l.share(dir, writerLock)
		if err != nil {
			return err
		}
		closeLock(writer)
	}
	if !run.has(id) {
		scan, err := l.share(dir, scansLock)
		if err != nil {
			return err
		}
		run.add(id, scan)
	}
	listing, err := l.share(dir, listingLock)
	l.held[id] = listing
	return err
}

// share takes a shared lock. It returns nil if there is no such file.
func (l *listingLocks) share(dir, name string) (fs.File, error) {
	f, err := l.fsys.Open(path.Join(dir, name))
	isGoing := name == writerLock && errors.Is(err, fs.ErrPermission) // as Windows says of a file that is being removed
	if isGoing || errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	if onDisk, ok := f.(*os.File); ok {
		err = filelock.Wait(l.ctx, onDisk, filelock.Shared)
	}
	if err != nil && !errors.Is(err, errors.ErrUnsupported) {
		closeLock(f)
		return nil, err
	}
	return f, nil
}

func (l *listingLocks) release() {
	for _, f := range l.held {
		scansOf(l.ctx).keep(f)
	}
}

func closeLock(f fs.File) {
	if f != nil {
		_ = f.Close()
	}
}
