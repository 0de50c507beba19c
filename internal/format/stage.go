package format

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/weft/weft/types"
)

// unfinishedMarker lies in a folder while a write moves several things in it. Readers
// refuse such a folder, so that a write that is killed then doesn't look complete.
const unfinishedMarker = "_UNFINISHED"

// moving is held while a write moves things in its target, so that this process's other
// writes and reads wait for it, where another's find the marker.
var moving sync.RWMutex

// A stage is a hidden folder beside the target of a partitioned write. It holds the new
// files until they are all written, and then what they replace until all are in place.
type stage struct {
	target, dir, fresh string
	mode               Mode
	keys               types.Schema
	moves              [][2]string // so far, to be undone after a failure
	keep               bool        // it has earlier output that couldn't be put back
}

func newStage(target string, mode Mode, keys types.Schema) (_ *stage, err error) {
	if resolved, err := filepath.EvalSymlinks(target); err == nil {
		target = resolved
	}
	s := &stage{mode: mode, keys: keys}
	if s.target, err = filepath.Abs(target); err != nil {
		return nil, err
	}
	moving.RLock()
	defer moving.RUnlock()
	if _, err := s.inspectTarget(); err != nil {
		return nil, err
	}
	s.dir = hiddenSibling(s.target)
	s.fresh = filepath.Join(s.dir, "new")
	if err := os.MkdirAll(s.fresh, 0o777); err != nil {
		return nil, writeFailure(target, err)
	}
	return s, nil
}

// inspectTarget returns the names of the target's partitions, if the mode allows for them.
// A folder that has other things is never written to: it may have been named by mistake.
func (s *stage) inspectTarget() (partitions []string, err error) {
	entries, err := os.ReadDir(s.target)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, writeFailure(s.target, err)
	}
	for _, e := range entries {
		switch f, isPartition := parseFolder(e.Name()); {
		case e.Name() == unfinishedMarker:
			return nil, unfinished(s.target)
		case isHidden(e.Name()):
		case s.mode == FailIfPresent:
			return nil, alreadyExists(s.target)
		case !isPartition || !e.IsDir():
			return nil, fmt.Errorf("%s holds %q, which is not a partition: write to another folder", s.target, e.Name())
		case s.mode != ReplaceAll && !s.isLaidOutAlike(f, e.Name()):
			return nil, fmt.Errorf("%s is partitioned by other columns: replace all of it, or write to another folder", s.target)
		default:
			partitions = append(partitions, e.Name())
		}
	}
	return partitions, nil
}

// isLaidOutAlike follows one chain of folders down, and compares its keys with the write's.
func (s *stage) isLaidOutAlike(f folder, name string) bool {
	dir := s.target
	for depth := 0; depth < len(s.keys) && strings.EqualFold(f.key, s.keys[depth].Name); depth++ {
		dir = filepath.Join(dir, name)
		entries, _ := os.ReadDir(dir)
		i := slices.IndexFunc(entries, func(e fs.DirEntry) bool { return !isHidden(e.Name()) })
		if i < 0 || !entries[i].IsDir() {
			return i < 0 || depth == len(s.keys)-1
		}
		name = entries[i].Name()
		f, _ = parseFolder(name)
	}
	return false
}

func unfinished(dir string) error {
	return fmt.Errorf("%s is being written, or a write was cut short: see the file %s in it", dir, unfinishedMarker)
}

// publish moves the written folders into the target, or leaves that as it was.
func (s *stage) publish(written []string) error {
	moving.Lock()
	defer moving.Unlock()
	if _, err := os.Lstat(s.target); errors.Is(err, fs.ErrNotExist) && os.Rename(s.fresh, s.target) == nil {
		return nil
	}
	earlier, err := s.inspectTarget()
	if err != nil {
		return err
	}
	marker, err := os.OpenFile(filepath.Join(s.target, unfinishedMarker), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return writeFailure(s.target, err)
	}
	_, err = fmt.Fprintf(marker, "A write has not finished. In %s, new has what it has yet to add and old what it has taken out.\n"+
		"Put this folder in order, then remove this file.\n", s.dir)
	if err = errors.Join(err, marker.Close()); err == nil {
		err = s.exchange(earlier, written)
	}
	if err != nil {
		for _, m := range slices.Backward(s.moves) {
			if undoing := os.Rename(m[1], m[0]); undoing != nil {
				s.keep = true
				return errors.Join(err, undoing, unfinished(s.target))
			}
		}
	}
	return errors.Join(err, os.Remove(marker.Name()))
}

func (s *stage) exchange(earlier, written []string) (err error) {
	var replaced []string
	switch s.mode {
	case ReplaceAll:
		replaced = earlier
	case ReplacePartitions:
		if replaced, err = s.rewritten(".", "", s.keys, written); err != nil {
			return err
		}
	}
	for _, name := range replaced {
		if err := s.move(s.target, filepath.Join(s.dir, "old"), name); err != nil {
			return err
		}
	}
	return s.merge(".")
}

// rewritten returns the target's partitions under dir, which we would spell as ours, that are
// among the sorted written ones. It goes by values, since other writers escape other characters.
func (s *stage) rewritten(dir, ours string, keys types.Schema, written []string) (found []string, err error) {
	if i, _ := slices.BinarySearch(written, ours); i == len(written) || !strings.HasPrefix(written[i], ours) {
		return nil, nil
	}
	if len(keys) == 0 {
		return []string{dir}, nil
	}
	entries, err := os.ReadDir(filepath.Join(s.target, dir))
	for _, e := range entries {
		if f, ok := parseFolder(e.Name()); ok && err == nil && strings.EqualFold(f.key, keys[0].Name) {
			var below []string
			f.key = keys[0].Name
			below, err = s.rewritten(filepath.Join(dir, e.Name()), string(f.appendPath([]byte(ours))), keys[1:], written)
			found = append(found, below...)
		}
	}
	return found, err
}

// merge moves in what a new folder holds, going down into the folders that the target has too.
func (s *stage) merge(dir string) error {
	entries, err := os.ReadDir(filepath.Join(s.fresh, dir))
	for _, e := range entries {
		name := filepath.Join(dir, e.Name())
		if _, missing := os.Lstat(filepath.Join(s.target, name)); err == nil && missing == nil {
			err = s.merge(name)
		} else if err == nil {
			err = s.move(s.fresh, s.target, name)
		}
	}
	return err
}

func (s *stage) move(from, to, name string) error {
	from, to = filepath.Join(from, name), filepath.Join(to, name)
	err := os.MkdirAll(filepath.Dir(to), 0o777)
	if err == nil {
		err = rename(from, to)
	}
	if err == nil {
		s.moves = append(s.moves, [2]string{from, to})
	}
	return err
}

func (s *stage) remove() error {
	if s.keep {
		return nil
	}
	return os.RemoveAll(s.dir)
}
