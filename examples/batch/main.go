// Batch turns a folder of daily CSV files into partitioned Parquet: one job for each day,
// and a last one that waits for them all and sums them up.
//
//	go run ./examples/batch examples/batch/daily out
//
// A bad day fails alone. Running it again replaces each day, and doubles nothing.
// The orders in daily are made up.
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"os/signal"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/weft/weft/agg"
	"github.com/weft/weft/expr"
	"github.com/weft/weft/frame"
	"github.com/weft/weft/parallel"
	"github.com/weft/weft/udf"
)

var tidy = udf.Func1("tidy", func(s string) string { return strings.ToLower(strings.Join(strings.Fields(s), " ")) })

// cents reads a price such as $12.50.
var cents = udf.TryFunc1("cents", func(price string) (int64, error) {
	dollars, rest, _ := strings.Cut(strings.TrimPrefix(price, "$"), ".")
	if len(rest) != 2 {
		return 0, errors.New("a price needs two decimals")
	}
	return strconv.ParseInt(dollars+rest, 10, 64)
})

func convert(ctx context.Context, file, day, orders string) error {
	return frame.ReadCSV(file, frame.Schema("id bigint, item string, price string")).
		Select("id", udf.Apply(tidy, "item").As("item"), udf.Apply(cents, "price").As("cents"), expr.Lit(day).As("day")).
		WriteParquet(ctx, orders, frame.PartitionBy("day"), frame.Mode(frame.ReplacePartitions))
}

func run(ctx context.Context, in, out string) (parallel.Report, error) {
	files, err := os.ReadDir(in)
	if err != nil {
		return nil, err
	}
	session := frame.NewSession(frame.Workers(4), frame.MemoryLimit(256<<20))
	orders := filepath.Join(out, "orders")

	var jobs []parallel.Job
	var days []string
	for _, file := range files {
		if day, ok := strings.CutSuffix(file.Name(), ".csv"); ok {
			days = append(days, day)
			jobs = append(jobs, session.Job(day, func(ctx context.Context) error {
				return convert(ctx, filepath.Join(in, file.Name()), day, orders)
			}))
		}
	}
	jobs = append(jobs, session.Job("totals", func(ctx context.Context) error {
		return frame.ReadParquet(orders).
			GroupBy("item").Agg(agg.Sum("cents").As("cents")).Sort("item").
			WriteCSV(ctx, filepath.Join(out, "totals.csv"))
	}, days...))

	return parallel.Batch{KeepGoing: true, Retries: 1, RetryDelay: 100 * time.Millisecond}.Run(ctx, jobs...)
}

func main() {
	if len(os.Args) != 3 {
		log.Fatal("usage: batch INPUT OUTPUT")
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	report, err := run(ctx, os.Args[1], os.Args[2])
	stop()
	fmt.Println(report)
	if err != nil {
		log.Fatal(err)
	}
}
