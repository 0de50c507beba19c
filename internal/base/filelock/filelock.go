// Package filelock has the advisory locks of whole files, which the system releases when the
// file is closed or its process dies. They hold between open files, also within one process.
//
// On a file system without locks, the error is [errors.ErrUnsupported].
package filelock

import (
	"context"
	"errors"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"time"

	"github.com/weft/weft/internal/base/wait"
)

// A Mode says who else may hold a lock.
type Mode bool

// The modes. A shared lock needs only a file that is open for reading.
const (
	Shared    Mode = false
	Exclusive Mode = true
)

// Wait locks a file, once it can.
func Wait(ctx context.Context, f *os.File, mode Mode) error {
	return poll(ctx, func() (bool, error) { return try(f, mode) })
}

// poll stands in for the system's own waiting, which can't be cancelled. Its pauses are
// random and don't grow, so that who has waited long has as good a chance as a newcomer.
func poll(ctx context.Context, try func() (done bool, err error)) error {
	for {
		if done, err := try(); done || err != nil {
			return err
		}
		if err := wait.For(ctx, rand.N(4*time.Millisecond)); err != nil {
			return err
		}
	}
}

// Open opens an empty file to lock, and makes it if need be. Whoever can reach it may read it,
// and whoever may write to its folder may write to it, as an exclusive lock over NFS requires.
func Open(path string) (*os.File, error) {
	for {
		f, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o644)
		if err == nil {
			if dir, err := os.Stat(filepath.Dir(path)); err == nil {
				_ = f.Chmod(0o644 | dir.Mode()&0o022) // some file systems have no modes
			}
			return f, nil
		}
		if !errors.Is(err, fs.ErrExist) {
			return nil, err
		}
		f, err = os.OpenFile(path, os.O_RDWR, 0)
		if errors.Is(err, fs.ErrPermission) {
			f, err = os.Open(path)
		}
		if !errors.Is(err, fs.ErrNotExist) || isLink(path) {
			return f, err
		}
	}
}

// Create is [Open] for others to lock the file.
func Create(path string) error {
	f, err := Open(path)
	if err != nil {
		return err
	}
	return f.Close()
}

func isLink(path string) bool {
	_, err := os.Readlink(path)
	return err == nil
}

// A Claim is an exclusive lock whose file is there only while it is held, or after its holder's death.
type Claim struct{ file *os.File }

// TryClaim returns nil if another holds the claim.
func TryClaim(path string) (*Claim, error) {
	f, err := Open(path)
	if err != nil {
		return nil, err
	}
	locked, err := try(f, Exclusive)
	if locked && isAt(f, path) { // else its last holder removed it after it was opened
		return &Claim{f}, nil
	}
	_ = f.Close()
	return nil, err
}

// WaitClaim makes a claim, once it can.
func WaitClaim(ctx context.Context, path string) (c *Claim, err error) {
	err = poll(ctx, func() (_ bool, err error) {
		c, err = TryClaim(path)
		return c != nil, err
	})
	return c, err
}

func isAt(f *os.File, path string) bool {
	opened, err := f.Stat()
	if err != nil {
		return false
	}
	there, err := os.Stat(path)
	return err == nil && os.SameFile(opened, there)
}

// Release gives up the claim.
func (c *Claim) Release() {
	err := os.Remove(c.file.Name())
	_ = c.file.Close()
	if err != nil && !removesOpenFiles {
		_ = os.Remove(c.file.Name()) // which fails again if the next holder has opened it
	}
}
