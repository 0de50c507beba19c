package explode_test

import (
	"context"
	"fmt"
	"strings"

	"github.com/weft/weft/column"
	"github.com/weft/weft/explode"
	"github.com/weft/weft/frame"
)

func Example() {
	type pair struct{ Key, Value string }
	pairs := explode.Func1("pairs", func(query string, yield func(pair) bool) {
		for part := range strings.SplitSeq(query, "&") {
			if key, value, _ := strings.Cut(part, "="); !yield(pair{key, value}) {
				return
			}
		}
	})
	table, err := frame.New(column.Of("query", []string{"a=1&b=2", "c=3"})).
		Explode(explode.Apply(pairs, "query")).Collect(context.Background())
	if err != nil {
		fmt.Println(err)
	}
	fmt.Println(table)
	// Output:
	// +-------+---+-----+
	// |  query|Key|Value|
	// +-------+---+-----+
	// |a=1&b=2|  a|    1|
	// |a=1&b=2|  b|    2|
	// |    c=3|  c|    3|
	// +-------+---+-----+
}
