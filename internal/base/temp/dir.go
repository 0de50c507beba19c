package temp

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/weft/weft/internal/base/filelock"
)

// A Dir is a hidden folder in which output is prepared, near enough to its place to be renamed there.
//
// It lies in a numbered slot, .weft-0.tmp or the next that is free, which its process keeps
// locked. So the slots of dead processes are found without listing a parent of any size.
type Dir struct {
	Path string // absolute, and empty at first

	slot  string
	claim *filelock.Claim // nil where there are no locks
}

// All that a slot holds has these names, so that clearing what only looks like a slot does no harm.
const (
	ownerName  = "weft-owner"
	workPrefix = "weft-work-"
)

// NewDir makes a Dir in parent, and clears those that dead processes left there.
func NewDir(parent string) (*Dir, error) {
	const longestGap = 16 // of free slots before one that is still found
	parent, err := filepath.Abs(parent)
	if err != nil {
		return nil, err
	}
	var d *Dir
	for n, gap := 0, 0; d == nil || gap < longestGap; n++ {
		slot := filepath.Join(parent, fmt.Sprintf(".weft-%d.tmp", n))
		gap++
		if info, err := os.Lstat(slot); err == nil && info.IsDir() {
			gap = 0
			clearIfDead(slot)
		}
		if d != nil {
			continue
		}
		if d, err = occupy(slot); err != nil {
			return nil, err
		}
	}
	return d, nil
}

func clearIfDead(slot string) {
	if claim, _ := filelock.TryClaim(filepath.Join(slot, ownerName)); claim != nil {
		(&Dir{slot: slot, claim: claim}).Remove()
	}
}

// occupy returns nil if the slot is another's.
func occupy(slot string) (*Dir, error) {
	err := os.Mkdir(slot, 0o777)
	if errors.Is(err, fs.ErrExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	claim, err := filelock.TryClaim(filepath.Join(slot, ownerName))
	if claim == nil && (err == nil || errors.Is(err, fs.ErrNotExist)) {
		return nil, nil // it was taken for dead before it was locked
	}
	// The random name keeps a process that was wrongly taken for dead from using its successor's files.
	d := &Dir{Path: filepath.Join(slot, workPrefix+rand.Text()[:8]), slot: slot, claim: claim}
	if err == nil || errors.Is(err, errors.ErrUnsupported) {
		err = os.Mkdir(d.Path, 0o777)
	}
	if err != nil {
		d.Remove()
		return nil, err
	}
	return d, nil
}

// Parent returns the folder that d was made in.
func (d *Dir) Parent() string { return filepath.Dir(filepath.Dir(d.Path)) }

// Share makes a folder in d to which any user who is told its path may add files, if they can reach
// d's parent. Nobody else can find it, since it has a random name in a folder that they can't list.
// Its maker can remove any file in it, but not what another user puts in a folder of their own.
func (d *Dir) Share() (path string, err error) {
	const passable = 0o011
	path = filepath.Join(d.Path, "shared", rand.Text())
	if err := os.MkdirAll(path, 0o700); err != nil {
		return "", err
	}
	for _, dir := range []string{d.slot, d.Path, filepath.Dir(path)} {
		allow(dir, passable)
	}
	allow(path, fs.ModePerm)
	return path, nil
}

// allow adds to a folder's permissions, where the file system has any.
func allow(dir string, more fs.FileMode) {
	if info, err := os.Stat(dir); err == nil {
		_ = os.Chmod(dir, info.Mode()|more)
	}
}

// Remove removes the folder with all that it holds, as far as it can. A second call does nothing.
func (d *Dir) Remove() {
	if d.slot == "" {
		return
	}
	entries, _ := os.ReadDir(d.slot)
	for _, e := range entries {
		if strings.HasPrefix(e.Name(), workPrefix) {
			_ = os.RemoveAll(filepath.Join(d.slot, e.Name()))
		}
	}
	if d.claim != nil {
		d.claim.Release()
	} else {
		_ = os.Remove(filepath.Join(d.slot, ownerName))
	}
	_ = os.Remove(d.slot)
	d.slot = ""
}
