package format

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/weft/weft/internal/base/calendar"
	"github.com/weft/weft/internal/base/filelock"
	"github.com/weft/weft/internal/base/temp"
	"github.com/weft/weft/source"
	"github.com/weft/weft/types"
)

// A stage is a hidden folder that holds the files of a partitioned write until they are all
// written. They have only numbers till then, so that no tool's glob takes them for data.
type stage struct {
	ctx       context.Context // of the query
	target    string          // absolute
	mode      Mode
	keys      types.Schema
	zone      calendar.Zone // in which they are spelled
	replacing []namedPartition

	scratch *temp.Dir
	dir     string // in scratch
	files   atomic.Int64
}

// A stagedPartition is the new files for one value of each key.
type stagedPartition struct {
	values []keyValue
	files  []stagedFile
}

type stagedFile struct {
	path string // for now
	name string // in the target
}

func newStage(ctx context.Context, path string, sink *partitionedSink) (*stage, error) {
	s := &stage{ctx: ctx, target: filepath.FromSlash(realPath(hostFS{}, path)), mode: sink.mode, keys: sink.fields(sink.keys), replacing: sink.replacing, zone: sink.options.Zone}
	return s, s.open()
}

// open refuses a target that can't be written as it is now, and makes the stage's folder.
func (s *stage) open() error {
	if isPresent(filepath.Join(s.target, unfinishedMarker)) {
		// Wait for that commit, and undo it if its writer is dead.
		var lock commitLock
		err := s.lockTarget(&lock, false)
		lock.release()
		if err != nil {
			return err
		}
	}
	// Without the lock this may see a part of a commit, whose partitions are laid out like the rest.
	if _, err := s.inspectTarget(); err != nil {
		return err
	}
	if err := s.makeDir(); err != nil {
		s.remove()
		return writeFailure(s.target, err)
	}
	return nil
}

// makeDir puts the stage beside the target, out of the way of other tools that read that. It
// stays inside a target that is a mount point, or whose parent is not writable.
func (s *stage) makeDir() (err error) {
	home := s.target
	target, absent := os.Stat(s.target)
	if absent != nil {
		home = filepath.Dir(s.target)
		if err := makeDirs(home); err != nil {
			return err
		}
	}
	if s.scratch, err = temp.NewDir(home); err != nil {
		return err
	}
	s.dir = filepath.Join(s.scratch.Path, "stage")
	if err := os.Mkdir(s.dir, 0o777); err != nil || absent != nil {
		return err
	}
	// Having been made in the target, it hands down that one's group and access lists. It is as private, too.
	_ = os.Chmod(s.dir, target.Mode()&(fs.ModePerm|fs.ModeSetgid)|0o700)
	if beside, err := temp.NewDir(filepath.Dir(s.target)); err == nil {
		moved := filepath.Join(beside.Path, "stage")
		if os.Rename(s.dir, moved) == nil {
			s.scratch, beside, s.dir = beside, s.scratch, moved
		}
		beside.Remove()
	}
	return nil
}

func (s *stage) newPath() string { return filepath.Join(s.dir, strconv.FormatInt(s.files.Add(1), 10)) }

func (*stage) atOnce(workers int) int { return workers }

func (s *stage) String() string { return s.target }

func (*stage) create(path string) (source.Upload, error) { return createInPlace(path, 0o666) }

func (s *stage) remove() {
	if s.scratch != nil {
		s.scratch.Remove()
	}
}

// inspectTarget returns the names of the target's partitions, if the mode allows for them.
// A folder that has other things is never written to: it may have been named by mistake.
func (s *stage) inspectTarget() (partitions []string, err error) {
	entries, err := os.ReadDir(s.target)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, writeFailure(s.target, err)
	}
	for _, e := range entries {
		switch {
		case isHidden(e.Name()) || belongsToVolume(e):
		case s.mode == FailIfPresent:
			return nil, alreadyExists(s.target)
		case !isPartitionName(e.Name()) || !e.IsDir():
			return nil, notAPartition(s.target, e.Name())
		default:
			partitions = append(partitions, e.Name())
		}
	}
	if s.mode == ReplaceAll {
		return partitions, nil
	}
	for _, name := range partitions {
		if f, _ := parseFolder(name); !strings.EqualFold(f.key, s.keys[0].Name) {
			return nil, laidOutOtherwise(s.target)
		}
	}
	if folders, file := firstFile(s.target); file != "" && !slices.EqualFunc(folders, s.keys, isFolderOf) {
		return nil, laidOutOtherwise(s.target)
	}
	return partitions, nil
}

func isFolderOf(name string, key types.Field) bool {
	f, ok := parseFolder(name)
	return ok && strings.EqualFold(f.key, key.Name)
}

// firstFile returns the name of the first file in the partitions under dir, and of the folders on the way.
func firstFile(dir string) (folders []string, file string) {
	entries, _ := os.ReadDir(dir) // a commit that needs the folder reports why it can't be read
	for _, e := range entries {
		switch name := e.Name(); {
		case isHidden(name):
		case e.IsDir() && isPartitionName(name):
			folders, file = firstFile(filepath.Join(dir, name))
			if file != "" {
				return slices.Insert(folders, 0, name), file
			}
		case !e.IsDir() && !isPartitionName(name) && !slices.ContainsFunc(entries, isPartitionDir):
			return nil, name
		}
	}
	return nil, ""
}

func isPartitionDir(e fs.DirEntry) bool { return e.IsDir() && isPartitionName(e.Name()) }

func notAPartition(dir, name string) error {
	return fmt.Errorf("%s holds %q, which is not a partition: write to another folder", dir, name)
}

func laidOutOtherwise(target string) error {
	return fmt.Errorf("%s is partitioned by other columns: replace all of it, or write to another folder", target)
}

// lockAbove locks the folders that the target is itself a partition of.
func (s *stage) lockAbove(lock *commitLock) error {
	for _, dir := range foldersAbove(s.target) {
		if !isPresent(filepath.Join(dir, listingLock)) {
			continue
		}
		// A user may be allowed to write to one partition only.
		if err := lock.add(s.ctx, dir, s.mode.replaces()); err != nil && !errors.Is(err, fs.ErrPermission) {
			return writeFailure(dir, err)
		}
	}
	return nil
}

func (s *stage) lockTarget(lock *commitLock, removesFiles bool) error {
	err := lock.add(s.ctx, s.target, removesFiles)
	if _, isLost := errors.AsType[*lostStageError](err); isLost && s.mode == ReplaceAll {
		return nil
	}
	return writeFailure(s.target, err)
}

func (s *stage) commit(partitions []*stagedPartition) error {
	defer s.remove()
	var lock commitLock
	defer lock.release()
	if err := s.lockAbove(&lock); err != nil {
		return err
	}
	if !isPresent(s.target) {
		err := s.createTarget(partitions)
		if !errors.Is(err, errOvertaken) {
			return err
		}
	}
	if err := s.lockTarget(&lock, s.mode.replaces()); err != nil {
		return err
	}
	if t := tableAround(hostFS{}, s.target); t != nil {
		return loggedTableError(s.target, t)
	}
	earlier, err := s.inspectTarget()
	if err != nil {
		return err
	}
	p := newPlacement(s, filepath.Join(s.dir, stagedNew))
	if err := p.placeAmong(earlier, partitions); err != nil {
		return err
	}
	if marker, err := os.Lstat(filepath.Join(s.target, unfinishedMarker)); err == nil && !marker.IsDir() {
		_ = os.Remove(filepath.Join(s.target, unfinishedMarker)) // its commit can't be undone, and all is replaced
	}
	if err := p.journal.commit(s.dir, s.target); err != nil {
		return writeFailure(s.target, err)
	}
	for _, path := range p.journal.out {
		removeEmpty(s.target, filepath.Dir(path))
	}
	return nil
}

var errOvertaken = errors.New("another writer has made the folder")

// createTarget makes the whole target appear with one rename.
func (s *stage) createTarget(partitions []*stagedPartition) error {
	whole := filepath.Join(s.dir, "whole")
	if err := newPlacement(s, whole).placeAll(site{}, partitions); err != nil {
		return err
	}
	err := errors.Join(filelock.Create(filepath.Join(whole, scansLock)), filelock.Create(filepath.Join(whole, listingLock)))
	if err == nil {
		err = rename(whole, s.target)
		if err != nil && isPresent(s.target) {
			return errOvertaken
		}
	}
	if err == nil {
		err = syncDir(filepath.Dir(s.target))
	}
	return writeFailure(s.target, err)
}
