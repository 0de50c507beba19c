package explode_test

import (
	"context"
	"fmt"

	"github.com/weft/weft/column"
	"github.com/weft/weft/explode"
	"github.com/weft/weft/frame"
	"github.com/weft/weft/udf"
)

// A streak measures runs of equal values.
type streak struct {
	Result string
	Length int
}

func (s *streak) Process(result string, yield func(streak) bool) error {
	if s.Length > 0 && s.Result != result {
		yield(*s)
		s.Length = 0
	}
	s.Result = result
	s.Length++
	return nil
}

func (s *streak) Close(yield func(streak) bool) error {
	yield(*s)
	return nil
}

// After GroupBy, each key has an instance of its own, which sees the rows in order.
func ExampleStateful1() {
	streaks := explode.Stateful1("streaks", func(*udf.Context) (*streak, error) { return new(streak), nil })
	table, err := frame.New(
		column.Of("team", []string{"red", "red", "red"}),
		column.Of("round", []int{3, 1, 2}),
		column.Of("outcome", []string{"lost", "won", "won"}),
	).GroupBy("team").Explode(explode.Apply(streaks, "outcome"), "round").
		Select("team", "Result", "Length").Collect(context.Background())
	if err != nil {
		fmt.Println(err)
	}
	fmt.Println(table)
	// Output:
	// +----+------+------+
	// |team|Result|Length|
	// +----+------+------+
	// | red|   won|     2|
	// | red|  lost|     1|
	// +----+------+------+
}

func ExampleDynamic() {
	numbered := explode.Dynamic("numbered", "*->bigint,string", func(args []any, yield func([]any) bool) error {
		for i, arg := range args {
			if !yield([]any{int64(i), fmt.Sprint(arg)}) {
				break
			}
		}
		return nil
	})
	table, err := frame.SQL("SELECT * FROM numbered('a', true)", frame.Functions(numbered)).Collect(context.Background())
	if err != nil {
		fmt.Println(err)
	}
	fmt.Println(table)
	// Output:
	// +----+----+
	// |col0|col1|
	// +----+----+
	// |   0|   a|
	// |   1|true|
	// +----+----+
}
