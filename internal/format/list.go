package format

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/weft/weft/internal/base/fault"
)

// hostFS is the operating system's files under any path, which os.DirFS doesn't allow.
type hostFS struct{}

func (hostFS) Open(name string) (fs.File, error)     { return os.Open(name) }
func (hostFS) Stat(name string) (fs.FileInfo, error) { return os.Stat(name) }

// list returns the files at a path that may hold data, in the order of their paths.
func list(ctx context.Context, fsys fs.FS, name string) ([]*entry, error) {
	if fsys == nil {
		fsys, name = hostFS{}, filepath.ToSlash(name)
	}
	return listWhole(ctx, fsys, name)
}

func walk(ctx context.Context, fsys fs.FS, name string, locks *listingLocks) ([]*entry, error) {
	l := &lister{ctx: ctx, fsys: fsys, locks: locks, seen: map[string]bool{}}
	root, glob := cutGlob(name)
	info, err := fs.Stat(fsys, name)
	switch {
	case err == nil && !info.IsDir():
		return []*entry{{version: fileVersion(fsys, name, info), picked: true}}, nil
	case err == nil:
		err = l.matchWithin(name, nil, place{table: l.tableOf(name)})
	case glob != nil:
		root = path.Clean(root)
		if info, err := fs.Stat(fsys, root); errors.Is(err, fs.ErrNotExist) || err == nil && !info.IsDir() {
			return nil, nil
		}
		err = l.matchWithin(root, glob, place{table: l.tableOf(root)})
	case errors.Is(err, fs.ErrNotExist):
		err = fault.New("PATH_NOT_FOUND", "%s: %w", name, fs.ErrNotExist)
	}
	if err != nil {
		return nil, err
	}
	return withoutEmpty(l.files, func(e *entry) bool { return e.size == 0 && !e.once }), nil
}

// withoutEmpty leaves out empty files, unless there are no others.
func withoutEmpty[F any](files []F, isEmpty func(F) bool) []F {
	if lo.EveryBy(files, isEmpty) {
		return files
	}
	return slices.DeleteFunc(files, isEmpty)
}

func isGlob(part string) bool { return strings.ContainsAny(part, "*?[") }

// cutGlob cuts a path before its first part that is a glob, which leaves the folder its last slash.
func cutGlob(name string) (folder string, glob []string) {
	wild := strings.IndexAny(name, "*?[")
	if wild < 0 {
		return name, nil
	}
	folder, _ = path.Split(name[:wild])
	return folder, strings.Split(name[len(folder):], "/")
}

// isHidden reports whether a name is one that writers give to what isn't data.
func isHidden(name string) bool {
	return strings.HasPrefix(name, ".") || strings.HasPrefix(name, "_") && !strings.Contains(name, "=")
}

var noData = regexp.MustCompile(`(?i)^(` +
	`(read_?me([-_.].*)?|licen[cs]e|copying|notice|changelog)\.(md|txt|rst|html?|pdf)|readme|licen[cs]e|copying|notice|changelog` +
	`|.*\.(crc|md5|sha(1|224|256|384|512))(sum)?|(md5|sha\d+|check)sums?(\.txt)?` +
	`|.*_\$folder\$|thumbs\.db|desktop\.ini|icon\r|~\$.*` + // of Hadoop on S3, Windows, macOS and an open workbook
	`)$`)

// holdsNoData reports whether a file's name is that of a README, a checksum or a system's own file.
func holdsNoData(name string) bool {
	switch path.Ext(name) {
	case ".parquet", ".csv", ".jsonl", ".json", ".gz": // the usual names are spared the pattern
		return strings.HasPrefix(name, "~$")
	}
	return noData.MatchString(name)
}

// A lister finds a table's files.
type lister struct {
	ctx   context.Context
	fsys  fs.FS
	locks *listingLocks
	files []*entry
	seen  map[string]bool
}

// A place is what the folders above a file say of it.
type place struct {
	folders []folder
	table   *loggedTable
}

// tableOf returns the table with a log that a folder lies in. The log itself may be read.
func (l *lister) tableOf(dir string) *loggedTable {
	t := tableAround(l.fsys, dir)
	if t != nil && strings.HasPrefix(realPath(l.fsys, dir)+"/", path.Join(t.root, t.log)+"/") {
		return nil
	}
	return t
}

// matchWithin adds what lies in a folder and fits the rest of a glob.
func (l *lister) matchWithin(dir string, glob []string, at place) error {
	if err := l.ctx.Err(); err != nil {
		return err
	}
	if len(glob) > 0 && glob[0] == "" {
		glob = glob[1:]
	}
	deep := len(glob) > 0 && glob[0] == "**"
	if deep {
		if err := l.matchWithin(dir, glob[1:], at); err != nil {
			return err
		}
	}
	children, err := l.locks.readDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%s: %w", dir, errReplaced)
	}
	if err != nil {
		return err
	}
	for _, child := range children {
		if at.table == nil {
			at.table = tableWithLog(l.fsys, dir, child.Name())
		}
	}
	if at.table != nil && len(glob) == 0 {
		return at.table.refuseRead()
	}
	for _, child := range children {
		name, pattern, rest := child.Name(), "*", glob
		if len(glob) > 0 && !deep {
			pattern, rest = glob[0], glob[1:]
		}
		fits, err := path.Match(pattern, name)
		if err != nil {
			return fmt.Errorf("the glob %q: %w", pattern, err)
		}
		if !fits || isHidden(name) && name[0] != pattern[0] || isGlob(pattern) && !child.IsDir() && holdsNoData(name) {
			continue
		}
		if err := l.match(path.Join(dir, name), child, pattern, rest, at); err != nil {
			return err
		}
	}
	return nil
}

// match adds a folder's child that has fitted a pattern, or what in it fits the rest of the glob.
func (l *lister) match(name string, child fs.DirEntry, pattern string, glob []string, at place) error {
	isLink := child.Type()&fs.ModeSymlink != 0
	if len(glob) > 0 && !child.IsDir() && !isLink || l.seen[name] {
		return nil
	}
	info, err := fs.Stat(l.fsys, name)
	switch missing := errors.Is(err, fs.ErrNotExist); {
	case missing && len(glob) > 0 && isLink:
		return nil
	case missing && isLink:
		return fault.New("PATH_NOT_FOUND", "%s is a broken link: %w", name, fs.ErrNotExist)
	case missing:
		return fmt.Errorf("%s: %w", name, errReplaced)
	case err != nil:
		return err
	case info.IsDir():
		return l.enter(name, isLink, glob, at)
	case len(glob) > 0:
		return nil
	case at.table != nil:
		return at.table.refuseRead()
	}
	l.seen[name] = true
	l.files = append(l.files, &entry{version: fileVersion(l.fsys, name, info), folders: at.folders, picked: picksFiles(pattern)})
	return nil
}

func (l *lister) enter(dir string, isLink bool, glob []string, at place) error {
	if f, ok := parseFolder(path.Base(dir)); ok {
		at.folders = append(slices.Clip(at.folders), f)
	}
	if isLink && at.table == nil {
		at.table = l.tableOf(dir)
	}
	goesOn := len(glob) == 0 || glob[0] == "**"
	if isLink && goesOn && strings.HasPrefix(realPath(l.fsys, path.Dir(dir))+"/", realPath(l.fsys, dir)+"/") {
		return fmt.Errorf("%s is a link to a folder that holds it: remove it, or pick the files with a glob", dir)
	}
	return l.matchWithin(dir, glob, at)
}

// picksFiles reports whether the last part of a glob spells out a name or an extension.
func picksFiles(pattern string) bool {
	pattern, _ = cutCompression(pattern)
	extension := path.Ext(pattern)
	return !isGlob(pattern) || extension != "" && !isGlob(extension)
}
