package udf_test

import (
	"context"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/weft/weft/column"
	"github.com/weft/weft/frame"
	"github.com/weft/weft/udf"
)

// show prints the rows of a query that calls f.
func show(query string, f udf.Function) {
	rows, err := frame.ToStructs[[]any](context.Background(), frame.SQL(query, frame.Functions(f)))
	if err != nil {
		fmt.Println(strings.Split(err.Error(), " (line")[0])
	}
	for _, row := range rows {
		fmt.Println(row...)
	}
}

func Example() {
	shout := udf.Func1("shout", strings.ToUpper)
	table, err := frame.New(column.Of("name", []*string{new("ada"), nil})).
		WithColumn(udf.Apply(shout, "name")).Collect(context.Background())
	if err != nil {
		fmt.Println(err)
	}
	fmt.Println(table)
	// Output:
	// +----+-----------+
	// |name|shout(name)|
	// +----+-----------+
	// | ada|        ADA|
	// |NULL|       NULL|
	// +----+-----------+
}

func ExampleTryFunc1() {
	show("SELECT parse_port('80a')", udf.TryFunc1("parse_port", strconv.Atoi))
	// Output: weft: parse_port('80a'): strconv.Atoi: parsing "80a": invalid syntax
}

func ExampleStateful2() {
	matches := udf.Stateful2("matches", func(*udf.Context) (func(s, pattern string) (bool, error), error) {
		compile := udf.Cache(100, regexp.Compile)
		return func(s, pattern string) (bool, error) {
			re, err := compile(pattern)
			return err == nil && re.MatchString(s), err
		}, nil
	}, udf.Deterministic())
	show("SELECT matches('weft', '^w'), matches('warp', 't$')", matches)
	// Output: true false
}

func ExampleVector1() {
	halve := udf.Vector1("halve", func(in, out []float64) error {
		for i, x := range in {
			out[i] = x / 2
		}
		return nil
	})
	show("SELECT halve(3), halve(NULL)", halve)
	// Output: 1.5 <nil>
}

func ExampleDynamic() {
	firstInt := udf.Dynamic("first_int", "*->bigint", func(args []any) (any, error) {
		for _, arg := range args {
			if n := udf.Int(arg); n != nil {
				return n, nil
			}
		}
		return nil, nil
	})
	show("SELECT first_int(NULL, 'n/a', '42', 7)", firstInt)
	// Output: 42
}

func ExampleFactory() {
	second := udf.Factory("second_of", func(args []udf.Arg) (*udf.Scalar, error) {
		if len(args) != 2 {
			return nil, nil
		}
		return udf.Dynamic("second_of", "*->"+args[1].Type.String(), func(args []any) (any, error) { return args[1], nil }), nil
	})
	show("SELECT second_of(1, 'a'), second_of('a', 1) + 1", second)
	// Output: a 2
}
