// Package chart draws a result as bars, lines or a histogram, on a terminal or in a file.
package chart

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/samber/lo"

	"github.com/weft/weft/agg"
	"github.com/weft/weft/expr"
	"github.com/weft/weft/frame"
	"github.com/weft/weft/internal/data/codec"
	"github.com/weft/weft/internal/query/plan"
	"github.com/weft/weft/types"
)

// A Kind is a way to draw a result. With none, its columns choose.
type Kind string

// The kinds.
const (
	Bar       Kind = "bar"       // a label, then numbers
	Line      Kind = "line"      // a number or a time, then numbers
	Histogram Kind = "histogram" // numbers
)

const (
	mostBars, mostPoints = 200, 100_000
	mostSeries           = 8
)

// A Chart has a value, or NaN, for each series at each place.
type Chart struct {
	Kind   Kind
	Axis   string
	Labels []string  // of bars
	Places []float64 // of a line's points, or of a histogram's edges. Times are in seconds since 1970
	IsTime bool
	Series []Series
}

// A Series is one column of numbers.
type Series struct {
	Name   string
	Values []float64
}

// Of runs a frame, once.
func Of(ctx context.Context, df *frame.DataFrame, kind Kind, opts ...frame.Option) (*Chart, error) {
	cached, err := df.Cache(ctx, opts...)
	if err != nil {
		return nil, err
	}
	defer cached.Release()
	schema, err := cached.SchemaContext(ctx)
	if err != nil || len(schema) == 0 {
		return nil, cmp.Or(err, errors.New("a chart needs a column"))
	}
	first := schema[0].Type
	c := &Chart{Kind: kind, Axis: codec.Printable(schema[0].Name), IsTime: first.Kind().IsDatetime()}
	isScale := c.IsTime || plan.IsNumber(first)
	if kind == "" {
		c.Kind = lo.If(len(schema) == 1, Histogram).ElseIf(isScale, Line).Else(Bar)
	}
	measured := lo.EveryBy(schema[1:], func(f types.Field) bool { return plan.IsNumber(f.Type) })
	switch {
	case c.Kind == Histogram && (len(schema) > 1 || !plan.IsNumber(first)):
		return nil, fmt.Errorf("a histogram needs one column of numbers, not %v", schema)
	case c.Kind == Histogram:
		return c, c.count(ctx, cached.Select(expr.Cols().Cast(types.DoubleType).As("x")))
	case len(schema) < 2 || len(schema) > 1+mostSeries || !measured || c.Kind == Line && !isScale:
		place := lo.Ternary(c.Kind == Line, "a number or a time", "a label")
		return nil, fmt.Errorf("a %s chart needs %s and then 1 to %d columns of numbers, not %v", c.Kind, place, mostSeries, schema)
	case len(lo.UniqBy(schema, func(f types.Field) string { return f.Name })) < len(schema):
		return nil, errors.New("the columns of a chart need different names")
	}
	return c, c.read(ctx, cached.DataFrame, schema)
}

func (c *Chart) read(ctx context.Context, df *frame.DataFrame, schema types.Schema) error {
	place, most := expr.Col(schema[0].Name), mostBars
	if c.Kind == Line {
		if c.IsTime { // by the clock that the table would show
			place = place.Cast(types.TimestampNTZType).Sub(expr.Parse("TIMESTAMP_NTZ '1970-01-01'")).Cast(types.DecimalType(20, 6))
		}
		place, most = place.Cast(types.DoubleType), mostPoints
		df = df.Filter(isFinite(place)).Sort(place)
	} else {
		place = place.Cast(types.StringType).Coalesce("NULL")
	}
	values := lo.Map(schema[1:], func(f types.Field, _ int) expr.Expr {
		c.Series = append(c.Series, Series{Name: codec.Printable(f.Name)})
		value := expr.Col(f.Name).Cast(types.DoubleType)
		return expr.When(isFinite(value), value).Otherwise(math.NaN())
	})
	rows, err := frame.ToStructs[[]any](ctx, df.Select(place, values).Limit(most+1))
	switch {
	case err != nil:
		return err
	case len(rows) == 0:
		return errNoRows
	case len(rows) > most:
		return fmt.Errorf("a %s chart takes %d rows at most; group them, or add a LIMIT", c.Kind, most)
	}
	for _, row := range rows {
		if label, ok := row[0].(string); ok {
			c.Labels = append(c.Labels, codec.Printable(label))
		} else {
			c.Places = append(c.Places, row[0].(float64))
		}
		for i := range c.Series {
			c.Series[i].Values = append(c.Series[i].Values, row[1+i].(float64))
		}
	}
	return nil
}

var errNoRows = errors.New("there is nothing to draw")

// largest leaves room to subtract any two values.
const largest = 1e300

func isFinite(e expr.Expr) expr.Expr { return e.Between(-largest, largest) }

// count bins the column x, at round edges. A bin holds its lower one.
func (c *Chart) count(ctx context.Context, df *frame.DataFrame) error {
	const aboutBins = 20
	x := expr.Col("x")
	df = df.Filter(isFinite(x))
	extents, err := frame.ToStructs[struct{ Least, Most *float64 }](ctx, df.Agg(agg.Min(x).As("least"), agg.Max(x).As("most")))
	if err != nil || extents[0].Least == nil {
		return cmp.Or(err, errNoRows)
	}
	least, most := *extents[0].Least, *extents[0].Most
	step := roundStep(max((most-least)/aboutBins, math.Abs(most)*1e-12))
	for i := math.Floor(least/step) - 1; len(c.Places) == 0 || c.Places[len(c.Places)-1] <= most; i++ {
		edge, _ := strconv.ParseFloat(strconv.FormatFloat(i*step, 'g', 15, 64), 64) // 0.3, not 3 × 0.1
		if edge <= least {
			c.Places = c.Places[:0]
		}
		c.Places = append(c.Places, edge)
	}
	// Cut counts the breaks below a value, so negation turns its bins to hold their lower edges.
	negated := lo.Map(c.Places, func(edge float64, _ int) float64 { return -edge })
	slices.Reverse(negated)
	bins, err := frame.ToStructs[struct{ Above, Count int }](ctx, df.ValueCounts(x.Neg().Cut(negated).As("above")))
	counts := make([]float64, len(c.Places)-1)
	for _, bin := range bins {
		counts[len(counts)-bin.Above] = float64(bin.Count)
	}
	for i := range counts {
		c.Labels = append(c.Labels, "["+number(c.Places[i], 15)+", "+number(c.Places[i+1], 15)+")")
	}
	c.Series = []Series{{"count", counts}}
	return err
}

// roundStep returns the least of 1, 2 or 5 times a power of ten that is no smaller than size.
func roundStep(size float64) float64 {
	if size < 1/largest {
		return 1
	}
	power := math.Pow10(int(math.Floor(math.Log10(size))))
	for _, factor := range [...]float64{1, 2, 5} {
		if factor*power >= size {
			return factor * power
		}
	}
	return 10 * power
}

// number has so many significant digits, or all the whole ones.
func number(x float64, digits int) string {
	if math.IsNaN(x) {
		return ""
	}
	if whole := len(strconv.FormatFloat(math.Abs(x), 'f', 0, 64)); whole <= 15 {
		digits = max(digits, whole)
	}
	return strconv.FormatFloat(x+0, 'g', digits, 64)
}

// extent returns the least and the greatest of the values and of some more.
func (c *Chart) extent(more ...float64) (least, most float64) {
	for _, s := range c.Series {
		more = append(more, lo.Reject(s.Values, func(x float64, _ int) bool { return math.IsNaN(x) })...)
	}
	return lo.Min(more), lo.Max(more)
}

// timeLayout shows no more of a line's times than tells them apart.
func (c *Chart) timeLayout() string {
	const day = 86400
	switch span := lo.Max(c.Places) - lo.Min(c.Places); {
	case span >= 7*day || lo.EveryBy(c.Places, func(at float64) bool { return math.Mod(at, day) == 0 }):
		return time.DateOnly
	case span >= 600:
		return "2006-01-02 15:04"
	}
	return time.DateTime
}
