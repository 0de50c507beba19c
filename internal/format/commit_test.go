package format_test

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/weft/weft/frame"
	"github.com/weft/weft/internal/base/inject"
	"github.com/weft/weft/internal/format"
)

var modes = map[string]frame.Option{"fail": frame.Mode(frame.FailIfPresent), "append": appending, "partitions": replacing, "all": replaceAll}

// childJobs are what [child] can have another process do.
var childJobs = map[string]func(t *testing.T, args []string){
	// die kills the process at a step of its write.
	"die": func(t *testing.T, args []string) {
		dir, mode, values := args[0], args[1], args[2]
		last, err := strconv.ParseInt(args[3], 10, 64)
		must(t, err)
		var steps atomic.Int64
		inject.Set(func(op inject.Op) error {
			if op == inject.Write && steps.Add(1) == last {
				fmt.Println("dying")
				self, _ := os.FindProcess(os.Getpid())
				_ = self.Kill()
				time.Sleep(time.Minute)
			}
			return nil
		})
		must(t, keyed(values).WriteCSV(t.Context(), dir, byK, modes[mode]))
	},
	// repeat writes pairs of rows that add up to 0, into the first partition and the last.
	"repeat": func(t *testing.T, args []string) {
		for n := 1; n <= repeats; n++ {
			pair := keyed(fmt.Sprintf("(%d, 0), (%d, %d)", n, -n, partitions-1))
			if args[1] == "all" {
				pair = query("TABLE t UNION ALL SELECT 0, 5", pair)
			}
			must(t, pair.WriteCSV(t.Context(), args[0], byK, modes[args[1]]))
		}
	},
}

const repeats, partitions = 25, 100

func TestChild(t *testing.T) {
	if args := strings.Split(os.Getenv("WEFT_TEST_CHILD"), "\n"); args[0] != "" {
		childJobs[args[0]](t, args[1:])
	}
}

func child(t *testing.T, args ...string) (output string, err error) {
	cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^TestChild$")
	cmd.Env = append(os.Environ(), "WEFT_TEST_CHILD="+strings.Join(args, "\n"))
	text, err := cmd.CombinedOutput()
	if errors.Is(err, syscall.ENOEXEC) {
		t.Skip("an emulated program can't start itself")
	}
	return string(text), err
}

// diesAt reports false if the write has fewer steps.
func diesAt(t *testing.T, step int, dir, mode, values string) bool {
	t.Helper()
	output, err := child(t, "die", dir, mode, values, strconv.Itoa(step))
	if err != nil && !strings.Contains(output, "dying") {
		t.Fatal(err, output)
	}
	return err != nil
}

const (
	oldRows = "(1, 1), (2, 2)"
	newRows = "(20, 2), (30, 3)"
)

// commits are what each mode makes of the old rows and the new.
var commits = map[string]string{"append": "1; 2; 20; 30", "partitions": "1; 20; 30", "all": "20; 30"}

func rowsOf(t *testing.T, dir string) string {
	return strings.TrimPrefix(outcome(t.Context(), frame.Read(dir).Select("n").Sort("n")), "n bigint | ")
}

func oldFolder(t *testing.T) string {
	dir := filepath.Join(t.TempDir(), "out")
	must(t, keyed(oldRows).WriteCSV(t.Context(), dir, byK))
	return dir
}

// checkHeals checks that a folder is whole or refused, and that the next write leaves it whole and tidy.
func checkHeals(t *testing.T, dir string, wholes ...string) (wasRefused bool) {
	t.Helper()
	seen := rowsOf(t, dir)
	wasRefused = strings.Contains(seen, "was cut short")
	if !wasRefused && !slices.Contains(wholes, seen) {
		t.Fatalf("a reader saw %s", seen)
	}
	if part := rowsOf(t, filepath.Join(dir, "k=2")); wasRefused && !strings.Contains(part, "was cut short") {
		t.Fatalf("a reader of one partition saw %s", part)
	}
	must(t, keyed("(99, 9)").WriteCSV(t.Context(), dir, byK, appending))
	healed := strings.TrimSuffix(rowsOf(t, dir), "; 99")
	if !slices.Contains(wholes, healed) || !wasRefused && healed != seen {
		t.Fatalf("%s became %s", seen, healed)
	}
	if left := fmt.Sprint(contentsOf(t, filepath.Dir(dir))); strings.Contains(left, ".weft") || strings.Contains(left, "_UNFINISHED") {
		t.Fatalf("left %s", left)
	}
	return wasRefused
}

func TestAKilledCommitIsUndone(t *testing.T) {
	for mode, committed := range commits {
		t.Run(mode, func(t *testing.T) {
			lastRefused := 0
			for step := 1; ; step++ {
				dir := oldFolder(t)
				if !diesAt(t, step, dir, mode, newRows) {
					break
				}
				if checkHeals(t, dir, "1; 2", committed) {
					lastRefused = step
				}
			}
			if lastRefused == 0 {
				t.Fatal("no process died within its commit")
			}
			for step := 1; ; step++ { // and so is one whose undoing is killed too
				dir := oldFolder(t)
				diesAt(t, lastRefused, dir, mode, newRows)
				diesAt(t, step, dir, "append", "(7, 7)")
				if !checkHeals(t, dir, "1; 2") {
					break
				}
			}
		})
	}
}

func TestAKilledFirstWriteDoesNotShow(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "out")
	for step := 1; diesAt(t, step, dir, "fail", oldRows); step++ {
		if _, err := os.Stat(dir); !errors.Is(err, fs.ErrNotExist) {
			t.Fatalf("at step %d, the folder is there: %v", step, err)
		}
	}
	if got := visible(t, filepath.Dir(dir)) + " " + rowsOf(t, dir); got != "out 1; 2" {
		t.Errorf("got %s", got)
	}
}

// The disk fails once, or from some step on, so that the undoing fails too.
func TestAFailedCommitIsUndone(t *testing.T) {
	for mode := range commits {
		for _, lasts := range []bool{false, true} {
			for step := int64(1); ; step++ {
				dir := oldFolder(t)
				var steps atomic.Int64
				restore := inject.Set(func(op inject.Op) error {
					if op != inject.Write {
						return nil
					}
					if n := steps.Add(1); n == step || lasts && n > step {
						return syscall.ENOSPC
					}
					return nil
				})
				err := keyed(newRows).WriteCSV(t.Context(), dir, byK, modes[mode])
				restore()
				if err == nil {
					break
				}
				if wasRefused := checkHeals(t, dir, "1; 2"); !errors.Is(err, syscall.ENOSPC) || wasRefused && !lasts {
					t.Fatalf("%s at step %d: %v", mode, step, err)
				}
			}
		}
	}
}

func TestACommitOfTheFirstReleaseIsPutInOrder(t *testing.T) {
	const (
		stage, part = ".weft-ABCDEFGH2345.tmp/", "/part-20240102T030405.000006-ABCD2345-000000.csv"
		marker      = "A write has not finished. In /moved/since/.weft-ABCDEFGH2345.tmp, new has what it has yet to add and old what it has taken out.\n"
	)
	unfinished := func(text string, files ...string) string {
		dir := filepath.Join(writeFiles(t, append(files, "out/_UNFINISHED", text, "out/k=1/a.csv", "n\n1\n")...), "out")
		must(t, os.Chtimes(filepath.Join(dir, "_UNFINISHED"), time.Time{}, time.Now().Add(-time.Hour)))
		return dir
	}
	checkHeals(t, unfinished("", "out/k=2/a.csv", "n\n2\n"), "1; 2")
	checkHeals(t, unfinished(marker, stage+"old/k=2/a.csv", "n\n2\n", "out/k=2"+part, "n\n20\n", stage+"new/k=3"+part, "n\n30\n"), "1; 2")
	checkHeals(t, unfinished(marker, stage+"old/k=2/a.csv", "n\n2\n", "out/k=2"+part, "n\n20\n"), "1; 20")
	lost := unfinished(marker)
	if err := keyed(newRows).WriteCSV(t.Context(), lost, byK, appending); err == nil || !strings.Contains(err.Error(), "replace all") {
		t.Errorf("with the stage gone, got %v", err)
	}
	must(t, keyed(newRows).WriteCSV(t.Context(), lost, byK, replaceAll))
	checkKeyed(t, lost, "int | 20, 2; 30, 3")
}

// This is how the second release leaves a commit that was killed midway.
func TestAJournalOfTheSecondReleaseIsUndone(t *testing.T) {
	const marker = "out/_UNFINISHED/"
	root := writeFiles(t,
		marker+"journal", "out \"k=2/a.csv\"\nin \"k=2/b.csv\"\nin \"k=3\"\n", marker+"old/0", "n\n2\n", marker+"new/k=3/b.csv", "n\n30\n",
		"out/k=1/a.csv", "n\n1\n", "out/k=2/b.csv", "n\n20\n")
	must(t, os.Mkdir(filepath.Join(root, marker, "new/k=2"), 0o777))
	if wasRefused := checkHeals(t, filepath.Join(root, "out"), "1; 2"); !wasRefused {
		t.Error("the unfinished folder was read")
	}
}

func TestReadsSeeWholeCommitsOfOtherProcesses(t *testing.T) {
	if output, err := child(t); err != nil { // only this goroutine can skip the test
		t.Fatal(err, output)
	}
	for mode, rows := range map[string]int{"append": partitions + 4*repeats, "partitions": partitions, "all": 3} {
		t.Run(mode, func(t *testing.T) {
			dir := t.TempDir()
			must(t, frame.SQL(fmt.Sprintf("SELECT 0 AS n, id AS k FROM range(%d)", partitions)).WriteCSV(t.Context(), dir, byK))
			var writers, readers sync.WaitGroup
			var done atomic.Bool
			for range 2 {
				writers.Go(func() {
					if output, err := child(t, "repeat", dir, mode); err != nil {
						t.Error(err, output)
					}
				})
			}
			for _, path := range []string{dir, filepath.Join(dir, "*", "*.csv")} {
				readers.Go(func() {
					for !done.Load() && !t.Failed() {
						check(t, query("SELECT sum(n) AS n FROM t", frame.Read(path)), "n bigint | 0")
					}
				})
			}
			writers.Wait()
			done.Store(true)
			readers.Wait()
			check(t, query("SELECT count(*) AS n FROM t", frame.Read(dir)), fmt.Sprint("n bigint | ", rows))
		})
	}
}

// A committingFS makes a folder's first commit between two steps of a listing.
type committingFS struct {
	fs.FS
	commit func()
}

func (c committingFS) Open(name string) (fs.File, error) {
	if name == "k=2" {
		c.commit()
	}
	return c.FS.Open(name)
}

func TestAListingIsRepeatedAfterAFirstCommit(t *testing.T) {
	dir := writeFiles(t, "k=1/a.csv", "n\n1\n", "k=2/a.csv", "n\n2\n")
	commit := sync.OnceFunc(func() { must(t, keyed("(10, 1), (20, 2)").WriteCSV(t.Context(), dir, byK, appending)) })
	check(t, frame.Read(".", frame.InputFS(committingFS{os.DirFS(dir), commit})).Select("n").Sort("n"), "n bigint | 1; 2; 10; 20")
}

func TestTwoFramesOverAFolderSeeOneCommit(t *testing.T) {
	dir := oldFolder(t)
	committed := make(chan error, 1)
	// A warning comes between the listings of the frames on either side of it.
	commit := sync.OnceFunc(func() {
		go func() { committed <- keyed("(10, 1), (20, 2)").WriteCSV(t.Context(), dir, byK, appending) }()
		time.Sleep(100 * time.Millisecond)
	})
	between := frame.Read(writeFiles(t, "t.csv", "0\n"), frame.OnWarning(func(string) { commit() }))
	all := frame.Read(filepath.Join(dir, "k=1")).Union(between).Union(frame.Read(filepath.Join(dir, "k=2")))
	got, err := frame.ToSlice[int](t.Context(), all, "n")
	must(t, errors.Join(err, <-committed))
	if !slices.Equal(got, []int{1, 0, 2}) {
		t.Errorf("got %v", got)
	}
}

func TestARunThatOutlastsACommitsPatienceGivesNoMix(t *testing.T) {
	format.SetScanPatience(t, 10*time.Millisecond)
	const all = 200_000
	dir := t.TempDir()
	write := func(ctx context.Context, n int) error {
		return frame.SQL(fmt.Sprintf("SELECT %d AS n, id %% 40 AS k FROM range(%d)", n, all)).WriteParquet(ctx, dir, byK, replacing)
	}
	must(t, write(t.Context(), 1))
	rows := 0
	for row, err := range frame.Rows[struct{ N int }](t.Context(), frame.Read(dir), frame.Workers(1)) {
		if err != nil {
			return
		}
		if rows == 0 {
			must(t, write(t.Context(), 2))
		}
		rows++
		if row.N != 1 {
			t.Fatalf("row %d is of the later commit", rows)
		}
	}
	if rows != all {
		t.Errorf("got %d rows, and no error", rows)
	}
}

func TestAWriteMayReplaceWhatItReads(t *testing.T) {
	format.SetScanPatience(t, time.Hour)
	dir := oldFolder(t)
	must(t, query("SELECT n + 10 AS n, k FROM t", frame.Read(dir)).WriteCSV(t.Context(), dir, byK, replaceAll))
	checkKeyed(t, dir, "int | 11, 1; 12, 2")
}

func TestOneOfRacingWritersWins(t *testing.T) {
	for round := range 15 {
		dir := t.TempDir()
		path, opts := filepath.Join(dir, "t.csv"), []frame.Option{modes["fail"]}
		if round%3 > 0 { // a folder that is there, or is not
			path, opts = filepath.Join(dir, strings.Repeat("out", round%3-1)), append(opts, byK)
		}
		errs := make([]error, 4)
		var writers sync.WaitGroup
		for n := range errs {
			writers.Go(func() { errs[n] = keyed(fmt.Sprintf("(%d, %[1]d)", n)).WriteCSV(t.Context(), path, opts...) })
		}
		writers.Wait()
		winner := slices.Index(errs, nil)
		for n, err := range errs {
			if n != winner && !errors.Is(err, fs.ErrExist) {
				t.Fatalf("%s: got %v", path, errs)
			}
		}
		if got := rowsOf(t, path); got != strconv.Itoa(winner) {
			t.Fatalf("%s has %s, though %d won", path, got, winner)
		}
	}
}
