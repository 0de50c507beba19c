// Cluster runs one query, with its Go functions, on this machine or on a Spark cluster.
//
//	go run ./examples/cluster
//	go run ./examples/cluster "$(spark/dev-cluster start)"
package main

import (
	"context"
	"fmt"
	"io"
	"log"
	"os"
	"os/signal"

	"github.com/weft/weft/agg"
	"github.com/weft/weft/frame"
	"github.com/weft/weft/spark"
	"github.com/weft/weft/udf"
)

// steps counts the halvings and triplings that take n to 1.
func steps(n int64) (count int64) {
	for ; n > 1; count++ {
		if n%2 == 0 {
			n /= 2
		} else {
			n = 3*n + 1
		}
	}
	return count
}

// mean keeps a small buffer for each group, and only those cross the network.
type (
	mean  struct{}
	total struct{ Sum, Count int64 }
)

func (mean) NewBuffer() total           { return total{} }
func (mean) Iterate(t *total, n int64)  { t.Sum += n; t.Count++ }
func (mean) Merge(into, from *total)    { into.Sum += from.Sum; into.Count += from.Count }
func (mean) Terminate(t *total) float64 { return float64(t.Sum) / float64(t.Count) }

var functions = []udf.Function{udf.Func1("steps", steps), agg.Func1("mean_of", mean{})}

const query = `
	SELECT length(string(id)) AS digits, round(mean_of(steps(id)), 1) AS mean, max(steps(id)) AS most, max_by(id, steps(id)) AS slowest
	FROM range(1, 1000000) GROUP BY digits ORDER BY digits`

func main() {
	spark.Serve(functions...) // on an executor, the program is a worker and ends here

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	var where frame.Option
	if len(os.Args) > 1 {
		where = spark.Cluster(os.Args[1])
	}
	err := run(ctx, os.Stdout, where)
	stop()
	if err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, out io.Writer, where frame.Option) error {
	df := frame.SQL(query, frame.Functions(functions...), where)
	plan, err := df.Explain()
	if err != nil {
		return err
	}
	table, err := df.Collect(ctx)
	if err == nil {
		_, err = fmt.Fprintf(out, "%s\n\n%v\n", plan, table)
	}
	return err
}
