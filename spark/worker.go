package spark

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"strconv"
	"sync/atomic"
	"syscall"

	"github.com/weft/weft/internal/bridge"
	"github.com/weft/weft/internal/cluster"
	"github.com/weft/weft/internal/function"
	"github.com/weft/weft/internal/memory"
	"github.com/weft/weft/udf"
)

// taskVariable is set in a worker's environment: its job's file, its wave, and the number of slots.
const taskVariable = "WEFT_SPARK_TASK"

// The descriptors of a worker's stream, apart from those that user code may use.
const inputDescriptor, outputDescriptor = 3, 4

// served holds the functions that this program has as a worker, once Serve has been called.
var served atomic.Pointer[[]*function.Function]

// Serve makes the program a worker if a cluster has started it, and then exits. Otherwise it
// returns at once. Call it at the top of main, or of TestMain, with every function that the
// program's queries use: those given to Apply too, but not those of plugins.
//
// Workers know a function by its name and signature, so two that share both are an error when
// a query uses either. They know a user-defined type if a package variable defines it.
//
//go:noinline
func Serve(functions ...udf.Function) {
	var given []*function.Function
	for _, f := range functions {
		if f != nil && !reflect.ValueOf(f).IsZero() && function.Of(f) != nil {
			given = append(given, function.Of(f))
		}
	}
	served.Store(&given)
	if task, ok := os.LookupEnv(taskVariable); ok {
		os.Exit(serve(task, given))
	}
}

func serve(task string, functions []*function.Function) (status int) {
	var jobPath string
	var wave, slots int
	_, err := fmt.Sscan(task, &jobPath, &wave, &slots)
	if err == nil {
		jobPath, err = filepath.Abs(jobPath)
	}
	if err = errors.Join(err, os.Unsetenv(taskVariable)); err != nil {
		fmt.Fprintf(os.Stderr, "weft: %s is only for a cluster to set: %v\n", taskVariable, err)
		return 1
	}
	syscall.CloseOnExec(inputDescriptor)
	syscall.CloseOnExec(outputDescriptor)
	out := &output{file: os.NewFile(outputDescriptor, "the task's output"), stopPath: jobPath + stopSuffix}
	return out.supervise(func(ctx context.Context) error {
		w, err := openJob(ctx, jobPath, wave, functions)
		if err != nil {
			return err
		}
		defer w.Close()
		if err := readInput(w, wave, os.NewFile(inputDescriptor, "the task's input")); err != nil {
			return err
		}
		keys := slotKeys(slots)
		return w.Run(ctx, func(slot int, frame []byte) error { return out.write(strconv.Itoa(int(keys[slot])), "", frame) })
	})
}

// openJob leaves the file open until the process ends.
func openJob(ctx context.Context, path string, wave int, functions []*function.Function) (*cluster.Worker, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	w, err := cluster.NewWorker(ctx, io.NewSectionReader(file, 0, info.Size()), wave, cluster.Env{
		Functions: functions, Formats: bridge.Formats(), CacheDir: filepath.Join(filepath.Dir(path), "weft-plugins"),
		MemoryLimit: memory.Default().Limit() / int64(runtime.NumCPU()), // each core may have a task
	})
	if err == nil {
		memory.BoundHeap(w.MemoryLimit())
	}
	return w, err
}

func readInput(w *cluster.Worker, wave int, input io.Reader) error {
	const longestLine = 1<<31 - 1 // Java's longest string
	lines := bufio.NewScanner(input)
	for lines.Buffer(make([]byte, 1<<20), longestLine); lines.Scan(); {
		if wave == 0 {
			slot, err := strconv.Atoi(lines.Text())
			if err != nil {
				return fmt.Errorf("%w: %w", cluster.ErrInconsistent, err)
			}
			w.Assign(slot)
			continue
		}
		frame, err := decodeLine(lines.Text())
		if err == nil {
			err = w.Receive(frame)
		}
		if err != nil {
			return err
		}
	}
	return lines.Err()
}
