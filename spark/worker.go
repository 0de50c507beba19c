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

	"github.com/weft/weft/internal/base/memory"
	"github.com/weft/weft/internal/cluster"
	"github.com/weft/weft/internal/fn/function"
	"github.com/weft/weft/internal/format/formats"
	"github.com/weft/weft/udf"
)

// taskVariable is set in a worker's environment: its job's file, its wave, the number of slots,
// and whether the result is large.
const taskVariable = "WEFT_SPARK_TASK"

// The descriptors of a worker's stream, apart from those that user code may use.
const inputDescriptor, outputDescriptor = 3, 4

// served holds the functions that this program has as a worker, once Serve has been called.
var served atomic.Pointer[[]*function.Function]

// Serve makes the program a worker if a cluster has started it, and then exits. Otherwise it
// returns at once. Call it at the top of main, or of TestMain, with every function that the
// program's queries use: those given to Apply too, but not those of plugins.
//
// A worker runs the program as far as Serve. It knows nothing of the driver's: not its
// environment, nor variables that are set later, nor its arguments unless [WorkerArgs] sends
// them. Give a function those as arguments or resources.
//
// Workers know a function by its name and signature, so two that share both are an error when
// a query uses either. They know a user-defined type if it is defined before Serve.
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
	if assigned != nil {
		os.Exit(assigned.serve(given))
	}
}

// An assignment is what a worker's process was started for.
type assignment struct {
	path        string
	wave, slots int
	isLarge     bool
	commandLine
	file *os.File
	job  *io.SectionReader
}

// assigned is nil unless the program is a worker.
var assigned *assignment

// This runs before any package that imports ours can read the arguments.
func init() {
	text, isWorker := os.LookupEnv(taskVariable)
	if !isWorker {
		return
	}
	var err error
	assigned, err = accept(text)
	if err != nil {
		fmt.Fprintf(os.Stderr, "weft: can't take the task in %s, which only a cluster should set: %v\n", taskVariable, err)
		os.Exit(1)
	}
	os.Args = append(os.Args[:1], assigned.Args...)
	syscall.CloseOnExec(inputDescriptor)
	syscall.CloseOnExec(outputDescriptor)
}

// accept leaves the job's file open until the process ends.
func accept(text string) (*assignment, error) {
	a := new(assignment)
	_, err := fmt.Sscan(text, &a.path, &a.wave, &a.slots, &a.isLarge)
	if err == nil {
		a.path, err = filepath.Abs(a.path)
	}
	err = errors.Join(err, os.Unsetenv(taskVariable))
	if err != nil {
		return nil, err
	}
	a.file, err = os.Open(a.path)
	if err != nil {
		return nil, err
	}
	info, err := a.file.Stat()
	if err != nil {
		return nil, err
	}
	a.commandLine, a.job, err = readCommandLine(io.NewSectionReader(a.file, 0, info.Size()))
	return a, err
}

func (a *assignment) serve(functions []*function.Function) (status int) {
	out := &output{file: os.NewFile(outputDescriptor, "the task's output"), job: a.file, stopPath: a.path + stopSuffix}
	return out.supervise(func(ctx context.Context) error {
		if err := a.parseFlags(); err != nil {
			return fmt.Errorf("a worker can't parse its arguments: %w", err)
		}
		w, err := cluster.NewWorker(ctx, a.job, a.wave, cluster.Env{
			Functions: functions, Formats: formats.All(), CacheDir: filepath.Join(filepath.Dir(a.path), "weft-plugins"), IsLarge: a.isLarge,
			MemoryLimit: memory.Default().Limit() / int64(runtime.NumCPU()), // each core may have a task
		})
		if err != nil {
			return err
		}
		defer w.Close()
		memory.BoundHeap(w.MemoryLimit())
		if err := readInput(w, a.wave, os.NewFile(inputDescriptor, "the task's input")); err != nil {
			return err
		}
		keys := slotKeys(a.slots)
		return w.Run(ctx, func(slot int, frame []byte) error { return out.write(strconv.Itoa(int(keys[slot])), "", frame) })
	})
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
