package cluster_test

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/samber/lo"

	"github.com/weft/weft/frame"
	"github.com/weft/weft/internal/cluster"
	"github.com/weft/weft/internal/cluster/inprocess"
	"github.com/weft/weft/internal/engine/option"
	"github.com/weft/weft/internal/sqltest"
	"github.com/weft/weft/internal/sqltest/clustertest"
)

type user struct{ id, umask int }

// become changes the whole process's user, and returns the way back.
func (u user) become() (undo func()) {
	earlier := user{os.Geteuid(), syscall.Umask(u.umask)}
	lo.Must0(errors.Join(syscall.Seteuid(0), syscall.Setegid(u.id), syscall.Seteuid(u.id)))
	return func() { earlier.become() }
}

// asUser runs its workers as a user, and then calls a function while their files are still staged.
type asUser struct {
	inprocess.Transport
	user
	afterwards func()
}

func (t *asUser) Run(ctx context.Context, p *cluster.Parcel, receive func([]byte) error) error {
	defer t.afterwards()
	defer t.become()()
	return t.Transport.Run(ctx, p, receive)
}

// eachEntry walks as much of a folder as the user can list.
func eachEntry(dir string, f func(path string, info fs.FileInfo)) {
	_ = filepath.Walk(dir, func(path string, info fs.FileInfo, _ error) error {
		if info != nil && path != dir {
			f(path, info)
		}
		return nil
	})
}

func TestExecutorsOfAnotherUser(t *testing.T) {
	if os.Getuid() != 0 {
		t.Skip("only root can be several users")
	}
	const driver, executor, stranger = 60001, 60002, 60003
	for name, c := range map[string]struct{ driver, executor user }{
		"private":          {user{driver, 0o077}, user{executor, 0o077}},
		"usual":            {user{driver, 0o022}, user{executor, 0o022}},
		"driven by root":   {user{0, 0o027}, user{executor, 0o077}},
		"executed by root": {user{driver, 0o027}, user{0, 0o077}},
		"another umask":    {user{driver, 0o077}, user{driver, 0o002}},
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			lo.Must0(errors.Join(os.Chmod(filepath.Dir(dir), 0o755), os.Chmod(dir, 0o755), os.Chown(dir, c.driver.id, -1)))
			defer c.driver.become()()
			workers := &asUser{user: c.executor, afterwards: func() {
				defer user{stranger, 0}.become()()
				eachEntry(dir, func(path string, info fs.FileInfo) {
					if filepath.Base(filepath.Dir(path)) == "shared" || info.Mode().Perm()&0o002 != 0 {
						t.Errorf("a stranger finds %s, %v", path, info.Mode())
					}
				})
			}}
			workers.Width = 3
			workers.Meddle = func(_, _ int, run func() (frames, error)) (frames, error) {
				_, _ = run() // whose files nobody adopts
				return run()
			}
			where := frame.Option(option.Cluster(&cluster.Driver{Transport: workers}, nil))
			rows := func(n int) *frame.DataFrame {
				return frame.SQL(fmt.Sprintf("SELECT refuse(id) AS id, id %% 2 AS k FROM range(%d)", n), frame.Functions(clustertest.Functions...))
			}
			for name, opts := range map[string][]frame.Option{"t.parquet": {where}, "t": {where, frame.PartitionBy("k"), frame.Mode(frame.ReplaceAll)}} {
				path := filepath.Join(dir, name)
				if err := errors.Join(rows(9).WriteParquet(t.Context(), path, opts...), rows(100).WriteParquet(t.Context(), path, opts...)); err != nil {
					t.Fatal(err)
				}
				clustertest.WantError(t, rows(1000).WriteParquet(t.Context(), path, opts...), "refuse(700)")
				sqltest.Want(t, frame.SQL("SELECT sum(id) FROM t", frame.View("t", frame.Read(path))), "4950")
			}
			if left := lo.Must(os.ReadDir(dir)); len(left) != 2 {
				t.Errorf("the writes left %v", left)
			}
			eachEntry(dir, func(path string, info fs.FileInfo) {
				owner := info.Sys().(*syscall.Stat_t)
				isData := filepath.Ext(path) == ".parquet"
				if int(owner.Uid) != c.driver.id || int(owner.Gid) != c.driver.id || isData && int(info.Mode().Perm()) != 0o666&^c.driver.umask {
					t.Errorf("%s is %v, of %d:%d", path, info.Mode(), owner.Uid, owner.Gid)
				}
			})
		})
	}
}

// This needs no root, and looks at the permissions that [TestExecutorsOfAnotherUser] relies on.
func TestStagingIsOpenToOtherUsers(t *testing.T) {
	defer syscall.Umask(syscall.Umask(0o077))
	for _, opts := range [][]frame.Option{nil, {frame.PartitionBy("k")}} {
		dir, staged := t.TempDir(), 0
		need := func(path string, ofOthers fs.FileMode) {
			if mode := lo.Must(os.Stat(path)).Mode(); mode&0o007 != ofOthers {
				t.Errorf("%s is %v", path, mode)
			}
		}
		workers := &inprocess.Transport{Width: 1}
		workers.Meddle = func(_, _ int, run func() (frames, error)) (frames, error) {
			sent, err := run()
			for _, part := range lo.Must(filepath.Glob(filepath.Join(dir, "*", "*", "shared", "*", "*"))) {
				const read, write, pass = 4, 2, 1
				staged++
				need(part, read)
				folder := filepath.Dir(part)
				need(folder, read|write|pass)
				for above := filepath.Dir(folder); above != dir; above = filepath.Dir(above) {
					need(above, pass)
				}
			}
			return sent, err
		}
		opts = append(opts, frame.Option(option.Cluster(&cluster.Driver{Transport: workers}, nil)))
		err := frame.SQL("SELECT id, id % 2 AS k FROM range(100)").WriteParquet(t.Context(), filepath.Join(dir, "t"), opts...)
		if err != nil || staged == 0 {
			t.Errorf("%d files were staged: %v", staged, err)
		}
	}
}
