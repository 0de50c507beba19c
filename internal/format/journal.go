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

	"github.com/samber/lo"

	"github.com/weft/weft/internal/base/inject"
)

// unfinishedMarker is the name that a stage has inside its target while it commits. Readers refuse
// a folder that has it, and the next writer undoes the commit by the journal in it.
const unfinishedMarker = "_UNFINISHED"

// The names in a stage, besides those of files that are yet to be given a place.
const (
	journalName = "journal"
	stagedNew   = "new" // what comes in, under the paths that it gets in the target
	stagedOld   = "old" // what went out, by number
)

// A journal lists the paths that a commit takes out of its target, and then those that it puts
// in. Each step is one rename, so where a thing is shows whether its step was taken.
type journal struct{ out, in []string }

func oldPath(stage string, i int) string { return filepath.Join(stage, stagedOld, strconv.Itoa(i)) }

// commit takes the steps, or none of them. The caller holds the target's lock.
func (j journal) commit(stage, target string) error {
	if err := j.write(stage); err != nil {
		return err
	}
	marker := filepath.Join(target, unfinishedMarker)
	if err := rename(stage, marker); err != nil {
		return err
	}
	err := j.apply(marker, target)
	if err == nil {
		err = rename(marker, stage) // the moment of the commit
	}
	if err == nil {
		return syncDir(target)
	}
	if undoing := j.undo(marker, target); undoing != nil {
		return fmt.Errorf("%w; %w: %w", err, unfinishedError(target), undoing)
	}
	return err
}

func (j journal) apply(stage, target string) error {
	if err := syncDir(target); err != nil {
		return err
	}
	for i, path := range j.out {
		if err := rename(filepath.Join(target, path), oldPath(stage, i)); err != nil {
			return err
		}
	}
	for _, path := range j.in {
		if err := rename(filepath.Join(stage, stagedNew, path), filepath.Join(target, path)); err != nil {
			return err
		}
	}
	return j.sync(target)
}

// undo takes back the steps that were taken, and removes the stage. It can be cut short and run again.
func (j journal) undo(stage, target string) error {
	for _, path := range j.in {
		staged, placed := filepath.Join(stage, stagedNew, path), filepath.Join(target, path)
		if _, err := os.Lstat(staged); !errors.Is(err, fs.ErrNotExist) {
			if err != nil {
				return err
			}
			continue
		}
		if err := rename(placed, staged); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	for i, path := range j.out {
		if _, err := os.Lstat(oldPath(stage, i)); errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err := rename(oldPath(stage, i), filepath.Join(target, path)); err != nil {
			return err
		}
	}
	if err := j.sync(target); err != nil {
		return err
	}
	// The journal goes first: without the staged files, it would say that their steps were taken.
	if err := os.Remove(filepath.Join(stage, journalName)); err != nil {
		return err
	}
	if err := syncDir(stage); err != nil {
		return err
	}
	if err := inject.Check(inject.Write); err != nil {
		return err
	}
	return os.RemoveAll(stage)
}

// sync syncs the folders that the steps change.
func (j journal) sync(target string) error {
	dirs := lo.UniqMap(slices.Concat(j.out, j.in), func(path string, _ int) string { return filepath.Join(target, filepath.Dir(path)) })
	return syncDirs(context.Background(), dirs)
}

func (j journal) write(stage string) error {
	var text []byte
	for _, path := range j.out {
		text = fmt.Appendf(text, "out %q\n", filepath.ToSlash(path))
	}
	for _, path := range j.in {
		text = fmt.Appendf(text, "in %q\n", filepath.ToSlash(path))
	}
	if err := errors.Join(inject.Check(inject.Write), os.Mkdir(filepath.Join(stage, stagedOld), 0o777)); err != nil {
		return err
	}
	f, err := os.Create(filepath.Join(stage, journalName))
	if err != nil {
		return err
	}
	_, err = f.Write(text)
	return errors.Join(err, f.Sync(), f.Close(), syncDir(stage))
}

func parseJournal(text string) (j journal, ok bool) {
	for line := range strings.Lines(text) {
		step, quoted, _ := strings.Cut(strings.TrimSpace(line), " ")
		path, err := strconv.Unquote(quoted)
		path = filepath.FromSlash(path)
		switch {
		case err != nil || !filepath.IsLocal(path):
			return j, false
		case step == "out":
			j.out = append(j.out, path)
		case step == "in":
			j.in = append(j.in, path)
		default:
			return j, false
		}
	}
	return j, true
}

// undoUnfinished undoes the commit that was cut short in a folder, if one was. The caller holds its lock.
func undoUnfinished(ctx context.Context, target string) error {
	marker := filepath.Join(target, unfinishedMarker)
	info, err := os.Lstat(marker)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return err
	case !info.IsDir():
		return undoWithoutJournal(ctx, target, info)
	}
	text, err := os.ReadFile(filepath.Join(marker, journalName))
	if errors.Is(err, fs.ErrNotExist) {
		return os.RemoveAll(marker)
	}
	if err != nil {
		return err
	}
	j, ok := parseJournal(string(text))
	if !ok {
		return fmt.Errorf("a write was cut short, and its journal in %s is damaged, or from a later weft", marker)
	}
	return j.undo(marker, target)
}
