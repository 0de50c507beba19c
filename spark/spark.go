// Package spark runs a program's queries, and its Go functions, on an Apache Spark cluster.
//
//	func main() {
//		spark.Serve(shout, average)
//		df := frame.ReadParquet("/data/posts", spark.Cluster("sc://host:15002"))
//		...
//	}
//
// The program sends its own binary to the executors, where [Serve] makes it a worker. Spark
// schedules, shuffles and retries, and weft's engine runs each stage. The cluster needs Spark 4
// with Spark Connect, bash, and the files that a query reads or writes at the same paths.
//
// A function may run again on a row when a task is retried. Nothing falls back to running locally.
package spark

import (
	"errors"
	"fmt"
	"slices"

	"github.com/weft/weft/frame"
	"github.com/weft/weft/internal/cluster"
	"github.com/weft/weft/internal/engine/option"
	"github.com/weft/weft/spark/internal/connect"
)

// An Option changes how a cluster is used. Of two that set the same thing, the later wins.
type Option struct{ set func(*transport) error }

// WorkerBinary names the program that executors run, in place of this one. Build it from
// the same source, for the executors' platform.
func WorkerBinary(path string) Option {
	return Option{func(t *transport) error {
		t.binary = path
		if path == "" {
			return errors.New("the path of the worker binary is empty")
		}
		return nil
	}}
}

// WorkerArgs gives workers these arguments, in place of none. The flags that package flag has
// when [Serve] is called are parsed from them, so a function that depends on a flag needs this:
//
//	spark.Cluster(address, spark.WorkerArgs("-factor", strconv.Itoa(*factor)))
//
// They may show in Spark's logs, so keep secrets out of them. An address loses its parameters.
func WorkerArgs(args ...string) Option {
	args = slices.Clone(args)
	return Option{func(t *transport) error {
		t.args = args
		return nil
	}}
}

// KeepSession has the jobs sent to one address share a session, so that the program is sent only
// once. Their files then stay on the cluster until [Disconnect], which the program must call.
func KeepSession() Option {
	return Option{func(t *transport) error {
		t.key.isKept = true
		return nil
	}}
}

const mostTasks = 1 << 10

// Tasks sets how many tasks share each stage, from 1 to 1,024. The default is the number of
// the cluster's cores.
func Tasks(n int) Option {
	return Option{func(t *transport) error {
		t.tasks = n
		if n < 1 || n > mostTasks {
			return fmt.Errorf("%d tasks are not from 1 to %d", n, mostTasks)
		}
		return nil
	}}
}

// Cluster runs a frame's queries and writes on the cluster at a Spark Connect address, and has
// Explain show their stages. It goes wherever frame.Workers does. That option and
// frame.MemoryLimit then hold for each task.
//
// The address is sc://HOST:PORT, perhaps followed by parameters, as in
// sc://host:443/;use_ssl=true;token=SECRET. They are all secrets, which no error repeats. Each job
// sends the program, and removes its files when it ends, unless [KeepSession] is given.
func Cluster(address string, opts ...Option) frame.Option {
	t := &transport{key: sessionKey{address: address}}
	var err error
	t.address, err = connect.ParseAddress(address)
	for _, o := range opts {
		if o.set != nil && err == nil {
			err = o.set(t)
		}
	}
	return frame.Option(option.Cluster(&cluster.Driver{Transport: t, SmallBytes: cluster.SmallBytes}, err))
}
