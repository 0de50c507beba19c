// Package measure times contenders side by side, for every suite.
package measure

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"runtime/pprof"
	"syscall"
	"time"
)

// A Config is the flags that all suites share.
type Config struct {
	Rows, Rounds, Workers int
	Only                  *regexp.Regexp // of the workloads' names
	Peers                 bool
	CPU                   bool
	Python, Data          string
	Profile               string // where to write a CPU profile of weft, if anywhere
	Log                   io.Writer
}

// ParseFlags reads a Config from the command line.
func ParseFlags(flags *flag.FlagSet, args []string) (Config, error) {
	c := Config{Log: os.Stderr}
	flags.IntVar(&c.Rows, "rows", 10_000_000, "rows of input")
	flags.IntVar(&c.Rounds, "rounds", 5, "runs of each contender, of which the fastest counts")
	flags.IntVar(&c.Workers, "workers", 2, "threads for each contender")
	flags.BoolVar(&c.Peers, "peers", true, "run other engines too")
	flags.BoolVar(&c.CPU, "cpu", false, "report processor time, which a busy machine disturbs less than elapsed time")
	flags.StringVar(&c.Python, "python", cmp.Or(os.Getenv("WEFT_PYTHON"), "python3"), "a Python that has polars")
	flags.StringVar(&c.Data, "data", filepath.Join(os.TempDir(), "weft-benchmarks"), "a folder for the inputs, which are made once")
	flags.StringVar(&c.Profile, "cpuprofile", "", "write a profile of weft to this file")
	only := flags.String("only", "", "a pattern for the names of the workloads to run")
	err := flags.Parse(args)
	if err == nil {
		c.Only, err = regexp.Compile(*only)
	}
	if err == nil && min(c.Rows, c.Rounds, c.Workers) < 1 {
		err = errors.New("rows, rounds and workers must be at least 1")
	}
	return c, err
}

// An Answer reduces a result to numbers, outside the timing.
type Answer func() ([]float64, error)

// A Contender is one way to compute a result. Run must materialise all of it.
type Contender struct {
	Name string
	Run  func() (Answer, error)
}

// Race returns each contender's best time. They take turns, so that noise falls on all
// alike, and each one's answer must agree with the first's.
func (c Config) Race(contenders ...Contender) ([]time.Duration, error) {
	best := make([]time.Duration, len(contenders))
	var want []float64
	for round := range c.Rounds {
		for i, contender := range contenders {
			runtime.GC()
			began := Now(c.CPU)
			answer, err := contender.Run()
			if took := Now(c.CPU) - began; round == 0 || took < best[i] {
				best[i] = took
			}
			if err == nil && round == 0 {
				var got []float64
				got, err = answer()
				if i == 0 {
					want = got
				}
				err = errors.Join(err, compare(got, want))
			}
			if err != nil {
				return nil, fmt.Errorf("%s: %w", contender.Name, err)
			}
		}
	}
	return best, nil
}

var epoch = time.Now()

// Now reads a clock of elapsed time, or of the processor time that the process has had.
func Now(cpu bool) time.Duration {
	var usage syscall.Rusage
	if !cpu || syscall.Getrusage(syscall.RUSAGE_SELF, &usage) != nil {
		return time.Since(epoch)
	}
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// compare allows for sums of floats taken in another order.
func compare(got, want []float64) error {
	if len(got) != len(want) {
		return fmt.Errorf("its answer has %d values, not %d", len(got), len(want))
	}
	for i := range got {
		if !(math.Abs(got[i]-want[i]) <= 1e-11*math.Abs(want[i])) {
			return fmt.Errorf("value %d of its answer is %v, not %v", i, got[i], want[i])
		}
	}
	return nil
}

// StartProfile profiles the process until stop is called, unless path is empty.
func StartProfile(path string) (stop func(), err error) {
	if path == "" {
		return func() {}, nil
	}
	file, err := os.Create(path)
	if err != nil {
		return nil, err
	}
	return func() {
		pprof.StopCPUProfile()
		_ = file.Close()
	}, pprof.StartCPUProfile(file)
}
