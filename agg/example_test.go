package agg_test

import (
	"context"
	"database/sql"
	"fmt"

	"github.com/weft/weft/agg"
	"github.com/weft/weft/column"
	"github.com/weft/weft/frame"
)

// mean is an aggregator, and total the buffer that it keeps for each group.
type (
	mean  struct{}
	total struct {
		Sum   float64
		Count int64
	}
)

func (mean) NewBuffer() total            { return total{} }
func (mean) Iterate(t *total, x float64) { t.Sum += x; t.Count++ }
func (mean) Merge(into, from *total)     { into.Sum += from.Sum; into.Count += from.Count }
func (mean) Terminate(t *total) sql.Null[float64] {
	return sql.Null[float64]{V: t.Sum / float64(t.Count), Valid: t.Count > 0}
}

func Example() {
	average := agg.Func1("average", mean{})
	table, err := frame.New(
		column.Of("topic", []string{"go", "go", "sql"}),
		column.Of("score", []*float64{new(4.0), new(3.0), nil}),
	).GroupBy("topic").Agg(agg.Apply(average, "score").As("mean"), agg.Count("*").As("n")).
		Sort("topic").Collect(context.Background())
	if err != nil {
		fmt.Println(err)
	}
	fmt.Println(table)
	// Output:
	// +-----+----+---+
	// |topic|mean|  n|
	// +-----+----+---+
	// |   go| 3.5|  2|
	// |  sql|NULL|  1|
	// +-----+----+---+
}
