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

	"github.com/weft/weft/frame"
	"github.com/weft/weft/internal/bridge"
	"github.com/weft/weft/internal/cluster"
	"github.com/weft/weft/spark/internal/connect"
)

// An Option changes how a cluster is used. Of two that set the same thing, the later wins.
type Option struct{ set func(*transport) error }

// WorkerBinary names the program that executors run, in place of this one. Build it from
// the same source, for the executors' platform.
func WorkerBinary(path string) Option {
	return Option{func(t *transport) error {
		if t.binary = path; path == "" {
			return errors.New("the path of the worker binary is empty")
		}
		return nil
	}}
}

const mostTasks = 1 << 10

// Tasks sets how many tasks share each stage, from 1 to 1,024. The default is the number of
// the cluster's cores.
func Tasks(n int) Option {
	return Option{func(t *transport) error {
		if t.tasks = n; n < 1 || n > mostTasks {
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
// sc://host:443/;use_ssl=true;token=SECRET. Queries to one address share a session, so the
// binary is sent once.
func Cluster(address string, opts ...Option) frame.Option {
	t := &transport{key: address}
	var err error
	t.address, err = connect.ParseAddress(address)
	for _, o := range opts {
		if o.set != nil && err == nil {
			err = o.set(t)
		}
	}
	return bridge.Cluster(&cluster.Driver{Transport: t, SmallBytes: cluster.SmallBytes}, err).(frame.Option)
}
