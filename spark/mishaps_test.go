//go:build spark && linux

package spark_test

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/samber/lo"

	"github.com/weft/weft/frame"
	"github.com/weft/weft/internal/sqltest/clustertest"
	"github.com/weft/weft/spark"
	"github.com/weft/weft/udf"
)

func init() {
	mishaps = []udf.Function{
		udf.Func1("process", func(int64) int { fmt.Println("1\tnoise that must not reach the stream"); return os.Getpid() }, udf.Volatile()),
		udf.Func2("strike", strike, udf.Volatile()),
		udf.Func2("hang", hang, udf.Volatile()),
		udf.Func2("noise", noise),
	}
}

// strike does a worker some harm, unless it finds the mark of having done so.
func strike(harm, mark string) bool {
	if mark != "" && os.Mkdir(mark, 0o700) != nil {
		return true
	}
	switch harm {
	case "kill worker":
		lo.Must0(syscall.Kill(os.Getpid(), syscall.SIGKILL))
	case "kill executor":
		executor, _ := strconv.Atoi(stat(os.Getppid())[1])
		if !strings.Contains(string(lo.Must(os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", executor)))), "-Dweft.cluster=") {
			panic("this executor is not dev-cluster's, and so not ours to kill")
		}
		lo.Must0(syscall.Kill(executor, syscall.SIGKILL))
		select {}
	}
	const output = 4
	lo.Must0(syscall.Close(output))
	time.Sleep(100 * time.Millisecond)
	os.Exit(lo.Ternary(harm == "close and fail", 1, 0))
	return false
}

// stat returns a process's state, its parent and more, or nil if there is no such process.
func stat(pid int) []string {
	text, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	return strings.Fields(string(text[strings.LastIndexByte(string(text), ')')+1:]))
}

// hang leaves its process's number in a folder, and never returns.
func hang(dir string, _ int64) bool {
	lo.Must0(os.Mkdir(filepath.Join(dir, strconv.Itoa(os.Getpid())), 0o700))
	select {}
}

func TestCancellingStopsTheWorkers(t *testing.T) {
	t.Run("own session", func(t *testing.T) {
		defer leavesNoFile(t)()
		cancelHungWorkers(t, spark.Cluster(address(t)))
	})
	t.Run("kept session", func(t *testing.T) { cancelHungWorkers(t, cluster(t)) })
}

func cancelHungWorkers(t *testing.T, where frame.Option) {
	dir := t.TempDir()
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		for ; ctx.Err() == nil; time.Sleep(50 * time.Millisecond) {
			if hung, _ := os.ReadDir(dir); len(hung) == 2 {
				cancel()
			}
		}
	}()
	df := frame.NewSession(frame.Functions(mishaps...)).SQL("SELECT hang(?, id) FROM range(2)", dir)
	if err := df.WriteParquet(ctx, filepath.Join(t.TempDir(), "t"), where); !errors.Is(err, context.Canceled) {
		t.Fatalf("got %v", err)
	}
	deadline := time.Now().Add(20 * time.Second) // short of the time after which they would end unasked
	for _, hung := range lo.Must(os.ReadDir(dir)) {
		for pid := lo.Must(strconv.Atoi(hung.Name())); len(stat(pid)) > 0; time.Sleep(50 * time.Millisecond) {
			if time.Now().After(deadline) {
				t.Fatalf("worker %d is still running", pid)
			}
		}
	}
}

// Rows go to random tasks in the first wave, so a second run of it differs from the first.
const struck = `SELECT id FROM (SELECT id, row_number() OVER (PARTITION BY int(rand() * 99) ORDER BY id) AS n
	FROM range(400000) WHERE id <> :early OR strike(:harm, :mark)) WHERE n > 0 AND (id + 0 * n <> :late OR strike(:harm, :mark))`

func strikeAt(wave int, harm, mark string) *frame.DataFrame {
	rows := [2]int{-1, -1}
	rows[wave] = 390000
	return frame.NewSession(frame.Functions(mishaps...)).SQL(struck,
		sql.Named("early", rows[0]), sql.Named("late", rows[1]), sql.Named("harm", harm), sql.Named("mark", mark))
}

func TestMishapsGiveTheRightAnswer(t *testing.T) {
	for _, harm := range []string{"kill worker", "close and fail", "close and succeed", "kill executor"} {
		for wave := lo.Ternary(testing.Short(), 1, 0); wave < 2; wave++ {
			t.Run(fmt.Sprint(harm, " in wave ", wave+1), func(t *testing.T) {
				dir := t.TempDir()
				mark, path := filepath.Join(dir, "mark"), filepath.Join(dir, "ids.parquet")
				err := strikeAt(wave, harm, mark).WriteParquet(t.Context(), path, cluster(t, spark.Tasks(4)))
				ids, readErr := frame.ToStructs[int](t.Context(), frame.Read(path).Sort("id"))
				if left := lo.Must(os.ReadDir(dir)); err != nil || readErr != nil || len(left) != 2 || !slices.Equal(ids, lo.Range(400000)) {
					t.Errorf("got %d rows, %v, %v and the files %v", len(ids), err, readErr, left)
				}
			})
		}
	}
}

func TestLastingMishapsGiveAnError(t *testing.T) {
	long(t)
	clustertest.WantError(t, collect(t.Context(), strikeAt(0, "close and fail", ""), address(t)), "Spark failed", "exited with status 1")
	clustertest.WantError(t, collect(t.Context(), strikeAt(1, "close and succeed", ""), address(t)), "rows were lost")
}
