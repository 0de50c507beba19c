package udftest_test

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/weft/weft/agg"
	"github.com/weft/weft/column"
	"github.com/weft/weft/types"
	"github.com/weft/weft/udf"
	"github.com/weft/weft/udftest"
)

// list is a sound aggregator. Each of the others replaces one method with a faulty one.
type (
	list     struct{}
	forgets  struct{ list }
	steals   struct{ list }
	shares   struct{ list }
	consumes struct{ list }
)

func (list) NewBuffer() []float64                       { return make([]float64, 0, 64) }
func (list) Iterate(buf *[]float64, x float64)          { *buf = append(*buf, x) }
func (list) Merge(into, from *[]float64)                { *into = append(*into, *from...) }
func (list) Terminate(buf *[]float64) []float64         { return *buf }
func (forgets) Merge(into, from *[]float64)             { *into = slices.Clone(*from) }
func (steals) Merge(into, from *[]float64)              { *into, *from = append(*into, *from...), nil }
func (consumes) Terminate(b *[]float64) (all []float64) { all, *b = *b, []float64{}; return all }

func (shares) Merge(into, from *[]float64) {
	if len(*into) == 0 {
		*into = *from
	} else {
		*into = append(*into, *from...)
	}
}

// lossy is a sound sum, whose buffer loses its fraction when serialised.
type (
	lossy   struct{}
	rounded struct{ sum float64 }
)

func (lossy) NewBuffer() rounded                  { return rounded{} }
func (lossy) Iterate(r *rounded, x float64)       { r.sum += x }
func (lossy) Merge(into, from *rounded)           { into.sum += from.sum }
func (lossy) Terminate(r *rounded) float64        { return r.sum }
func (r *rounded) MarshalBinary() ([]byte, error) { return []byte{byte(r.sum)}, nil }
func (r *rounded) UnmarshalBinary(b []byte) error { r.sum = float64(b[0]); return nil }

type (
	exact  struct{ X float64 }
	narrow struct{ X float64 }
)

var (
	_ = types.DefineStruct[exact]("exact")
	_ = types.Define("narrow", func(n narrow) float32 { return float32(n.X) }, func(x float32) (narrow, error) { return narrow{float64(x)}, nil })
)

func TestFaultsAreCaught(t *testing.T) {
	xs, signed := column.Of("x", []*float64{new(0.1), nil, new(0.2), new(0.3), new(7.0)}), column.Of("x", []float64{-2, 0, 1, 3})
	doubling := udf.Domain1(func(r udf.Range[float64]) (udf.Range[float64], bool) {
		return udf.Range[float64]{Min: 2 * r.Min, Max: 2 * r.Max}, true
	})
	for i, c := range []struct {
		err  error
		want string
	}{
		{udftest.Aggregate(agg.Func1("f", list{}), xs), "<nil>"},
		{udftest.Aggregate(agg.Func1("f", forgets{}), xs), "disagrees with Iterate"},
		{udftest.Aggregate(agg.Func1("f", steals{}), xs), "Merge changes its source"},
		{udftest.Aggregate(agg.Func1("f", shares{}), xs), "Merge shares memory"},
		{udftest.Aggregate(agg.Func1("f", consumes{}), xs), "Terminate changes its buffer"},
		{udftest.Aggregate(agg.Func1("f", lossy{}), xs), "doesn't survive serialising"},
		{udftest.Aggregate(agg.Func1("f", list{}), column.Of("x", []int{1, 2})), "takes double"},
		{udftest.Aggregate(agg.Func1("f", list{}), column.Of("x", []float64{})), "two rows"},
		{udftest.Type(exact{0.1}, exact{math.NaN()}), "<nil>"},
		{udftest.Type(narrow{0.5}, narrow{0.1}), "narrow{X:0.1} is stored as 0.1, which loads as"},
		{udftest.Domain(udf.Func1("f", math.Floor, udf.Monotonic()), signed), "<nil>"},
		{udftest.Domain(udf.Func1("f", func(x float64) float64 { return x + x }, doubling), signed), "<nil>"},
		{udftest.Domain(udf.Func1("f", math.Exp, doubling), signed), "it declares results in"},
		{udftest.Domain(udf.Func1("f", math.Abs), signed), "declares no domain"},
	} {
		if !strings.Contains(fmt.Sprint(c.err), c.want) {
			t.Errorf("case %d: got %v, want %s", i, c.err, c.want)
		}
	}
}

func ExampleDomain() {
	abs := udf.Func1("abs", math.Abs, udf.Monotonic())
	fmt.Println(udftest.Domain(abs, column.Of("x", []float64{-2, 0, 1})))
	// Output: abs: for arguments in [-2.0, 1.0] it declares results in [1.0, 2.0], but (0.0) gives 0.0
}
