package expr_test

import (
	"context"
	"fmt"
	"log"

	"github.com/weft/weft/agg"
	"github.com/weft/weft/column"
	"github.com/weft/weft/expr"
	"github.com/weft/weft/frame"
)

func Example() {
	qty := expr.Col("qty")
	table, err := frame.New(column.Of("day", []int{1, 2, 3}), column.Of("qty", []int{5, 20, 8})).
		WithColumn(
			expr.When(qty.Gt(10), "busy").Otherwise("quiet").As("trade"),
			agg.Sum("qty").Over(expr.OrderBy("day")).As("so_far"),
			expr.Parse("qty * 2 AS twice")).
		Sort(qty.Desc()).
		Collect(context.Background())
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(table)
	// Output:
	// +---+---+-----+------+-----+
	// |day|qty|trade|so_far|twice|
	// +---+---+-----+------+-----+
	// |  2| 20| busy|    25|   40|
	// |  3|  8|quiet|    33|   16|
	// |  1|  5|quiet|     5|   10|
	// +---+---+-----+------+-----+
}

func ExampleExpr_In() {
	fmt.Println(expr.Col("city").In([]string{"Oslo", "Lima"}).And(expr.Col("age").Ge(18)))
	// Output: (in(city, 'Oslo', 'Lima') AND (age >= 18))
}
