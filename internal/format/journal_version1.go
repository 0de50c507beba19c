package format

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/weft/weft/internal/base/wait"
)

// The first release kept no journal. Its marker is a file that names a stage beside the target. It
// moved whole partitions to old, under their own paths, and then moved in the files of new.
var (
	version1Stage = regexp.MustCompile(`(\.weft-\w+\.tmp), new has`)
	version1Part  = regexp.MustCompile(`^part-[\dT.]+-\w{8}-`) // alike in all the files of a write
)

// undoWithoutJournal undoes a commit of the first release, or finishes one that had moved in all its files.
func undoWithoutJournal(ctx context.Context, target string, info fs.FileInfo) error {
	// That release takes no lock, so a commit of its that has just begun is given time to end.
	const commitTime = 2 * time.Second
	if err := wait.For(ctx, min(commitTime, commitTime-time.Since(info.ModTime()))); err != nil {
		return err
	}
	marker := filepath.Join(target, unfinishedMarker)
	text, err := os.ReadFile(marker)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	if len(text) == 0 { // nothing was moved before the text was written
		return os.Remove(marker)
	}
	var stage string
	if match := version1Stage.FindSubmatch(text); match != nil {
		stage = filepath.Join(filepath.Dir(target), string(match[1]))
	}
	if !isPresent(stage) {
		return &lostStageError{marker}
	}
	if err := undoVersion1(stage, target); err != nil {
		return err
	}
	if err := os.Remove(marker); err != nil {
		return err
	}
	return os.RemoveAll(stage)
}

// A lostStageError says that a commit can't be undone, which only a write that replaces everything doesn't mind.
type lostStageError struct{ marker string }

func (e *lostStageError) Error() string {
	return fmt.Sprintf("a write was cut short, and the hidden folder that %s names is gone, so it can't be undone: replace all of the folder", e.marker)
}

func undoVersion1(stage, target string) error {
	var prefix string
	err := eachFile(filepath.Join(stage, stagedNew), func(path string) error {
		prefix = version1Part.FindString(filepath.Base(path))
		return nil
	})
	if err != nil || prefix == "" {
		return err
	}
	err = eachFile(target, func(path string) error {
		if !strings.HasPrefix(filepath.Base(path), prefix) {
			return nil
		}
		err := os.Remove(filepath.Join(target, path))
		removeEmpty(target, filepath.Dir(path))
		return err
	})
	if err != nil {
		return err
	}
	var restored journal
	err = eachFile(filepath.Join(stage, stagedOld), func(path string) error {
		restored.in = append(restored.in, path)
		if err := makeDirs(filepath.Dir(filepath.Join(target, path))); err != nil {
			return err
		}
		return rename(filepath.Join(stage, stagedOld, path), filepath.Join(target, path))
	})
	return errors.Join(err, restored.sync(target))
}
