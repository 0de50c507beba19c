package cli

import (
	"errors"
	"strings"

	"github.com/spf13/pflag"

	"github.com/weft/weft/frame"
	"github.com/weft/weft/internal/engine/option"
	"github.com/weft/weft/internal/fn/function"
	"github.com/weft/weft/spark"
	"github.com/weft/weft/udf"
)

// sparkFlags are the flags that send queries to a cluster.
type sparkFlags struct {
	set             *pflag.FlagSet
	address, worker string
	tasks           int
	args            []string
}

func (f *sparkFlags) register(flags *pflag.FlagSet) {
	f.set = flags
	flags.StringVar(&f.address, "spark", "", "run queries on the Spark cluster at an `ADDRESS`, such as sc://HOST:15002")
	flags.StringVar(&f.worker, "spark-worker", "", "send the executors this `FILE`, a build of this program for their platform")
	flags.StringArrayVar(&f.args, "spark-arg", nil, "give the executors' program this `ARGUMENT`; may be repeated")
	flags.IntVar(&f.tasks, "spark-tasks", 0, "divide each stage into `N` tasks (default the cluster's cores)")
}

func (f *sparkFlags) option() (frame.Option, error) {
	var opts []spark.Option
	if f.set.Changed("spark-worker") {
		opts = append(opts, spark.WorkerBinary(f.worker))
	}
	if f.set.Changed("spark-tasks") {
		opts = append(opts, spark.Tasks(f.tasks))
	}
	if f.set.Changed("spark-arg") {
		opts = append(opts, spark.WorkerArgs(f.args...))
	}
	switch {
	case f.set.Changed("spark"): // even if it is empty, as from a variable that was not set
		return spark.Cluster(f.address, append(opts, spark.KeepSession())...), nil
	case opts != nil:
		return frame.Option{}, errors.New("--spark-arg, --spark-worker and --spark-tasks need --spark")
	}
	return frame.Option{}, nil
}

// withoutSecrets hides the parameters of any address among the arguments, which a message
// about a misplaced argument would repeat.
func withoutSecrets(message string, args []string) string {
	for _, arg := range args {
		_, address, _ := strings.Cut(arg, "sc://")
		if _, parameters, _ := strings.Cut(address, ";"); strings.Contains(parameters, "=") {
			message = strings.ReplaceAll(message, parameters, "***")
		}
	}
	return message
}

// serve lets the program be a cluster's worker, with the functions in its options.
func serve(opts []frame.Option) {
	var given option.Settings
	for _, o := range opts {
		_ = option.Option(o).Apply(&given, "Main", option.Query) // the command reports a bad option
	}
	functions := make([]udf.Function, len(given.Functions))
	for i, f := range given.Functions {
		functions[i] = struct{ function.Handle }{function.NewHandle(f)}
	}
	spark.Serve(functions...)
}
