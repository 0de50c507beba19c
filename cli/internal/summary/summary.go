// Package summary describes the columns of a table, in three passes however many there are:
// one for their bounds, one that counts the values of all that are numbers, and one for the rest.
package summary

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/samber/lo"

	"github.com/weft/weft/agg"
	"github.com/weft/weft/column"
	"github.com/weft/weft/expr"
	"github.com/weft/weft/frame"
	"github.com/weft/weft/types"
)

const (
	fewestBins, mostBins = 8, 12
	exactInDouble        = 1 << 53 // below this a double holds every whole number
	mostTop              = 5
)

// A Column is the summary of a column, or of a field of a struct.
type Column struct {
	Name     string `weft:"column"`
	Type     string `weft:"type"`
	Rows     int64  `weft:"rows"`
	Nulls    int64  `weft:"nulls"`
	Distinct int64  `weft:"distinct"` // NULL is not a value
	// Min and Max are of the finite values, or of the lengths of arrays and maps.
	Min *string `weft:"min"`
	Max *string `weft:"max"`
	// Histogram counts the rows in equal steps from Min to Max.
	Histogram []int64 `weft:"histogram"`
	// Top has the commonest values of a column that has no histogram, or those that aren't finite.
	Top []Frequency `weft:"top"`
}

// A Frequency is how many rows have a value.
type Frequency struct {
	Value string `weft:"value"`
	Count int64  `weft:"count"`
}

// Of summarises a view's columns. The fields of a struct follow it.
func Of(ctx context.Context, session *frame.Session, view string, opts ...frame.Option) ([]Column, error) {
	empty, err := session.Table(view).Limit(0).Collect(ctx, opts...)
	if err != nil || len(empty.Schema()) == 0 {
		return nil, err
	}
	var tallies []*tally
	names := lo.Map(numbered(empty.Schema()), func(f types.Field, _ int) string { return f.Name })
	for i, field := range empty.Schema() {
		tallies = appendTallies(tallies, field.Name, field.Type, expr.Col(names[i]))
	}
	rows := session.SQL(fmt.Sprintf("FROM %s AS t(%s)", view, strings.Join(names, ", ")))
	if err := findBounds(ctx, rows, tallies, opts); err != nil {
		return nil, err
	}
	for _, alike := range lo.PartitionBy(tallies, (*tally).needsText) {
		if err := countValues(ctx, rows, alike, opts); err != nil {
			return nil, err
		}
	}
	return lo.Map(tallies, func(t *tally, _ int) Column { return t.Column }), nil
}

// A tally is a summary in the making.
type tally struct {
	Column
	measures
	low, high float64 // of the places
	step      float64 // of a bin
}

func appendTallies(tallies []*tally, name string, t types.Type, value expr.Expr) []*tally {
	tallies = append(tallies, &tally{Column: Column{Name: name, Type: t.String()}, measures: measure(t, value)})
	if t.Kind() != types.KindStruct || t.Name() != "" {
		return tallies
	}
	tallies[len(tallies)-1].Type = "struct" // its fields tell the rest
	fields := t.Fields()
	if len(lo.UniqBy(fields, func(f types.Field) string { return strings.ToLower(f.Name) })) < len(fields) {
		fields = numbered(fields)
		value = value.Cast(types.StructType(fields...))
	}
	for i, f := range fields {
		tallies = appendTallies(tallies, name+"."+t.Field(i).Name, f.Type, value.Field(f.Name))
	}
	return tallies
}

// numbered renames fields, whose own names may repeat.
func numbered(fields types.Schema) types.Schema {
	return lo.Map(fields, func(f types.Field, i int) types.Field {
		f.Name = "c" + strconv.Itoa(i)
		return f
	})
}

func findBounds(ctx context.Context, rows *frame.DataFrame, tallies []*tally, opts []frame.Option) error {
	aggregates := []expr.Expr{agg.Count("*")}
	for _, t := range tallies {
		if t.ordered != nil {
			aggregates = append(aggregates, t.show(agg.Min(*t.ordered)), t.show(agg.Max(*t.ordered)))
		}
		if t.place != nil {
			aggregates = append(aggregates, t.place(agg.Min(*t.ordered)), t.place(agg.Max(*t.ordered)))
		}
		if t.finer != nil {
			aggregates = append(aggregates, agg.Max(*t.finer))
		}
	}
	found, err := rows.Agg(aggregates...).Collect(ctx, opts...)
	if err != nil {
		return err
	}
	r := &reader{row: found}
	count := *next[int64](r)
	for _, t := range tallies {
		t.Rows, t.Nulls = count, count
		if t.ordered != nil {
			t.Min, t.Max = next[string](r), next[string](r)
		}
		if t.place != nil {
			if low, high := next[float64](r), next[float64](r); low != nil && high != nil {
				t.divide(*low, *high)
			}
		}
		if t.finer != nil {
			t.counted = !lo.FromPtr(next[bool](r))
		}
	}
	return r.err
}

// A reader takes the values of a row one after another.
type reader struct {
	row *frame.Table
	at  int
	err error
}

func next[T any](r *reader) *T {
	values, err := column.Values[*T](r.row.Column(r.at))
	r.at++
	if err != nil {
		r.err = err
		return new(T)
	}
	return values[0]
}

// divide sets up the bins. Those of whole numbers have a whole step, lest some stand out, and
// as many are taken as leaves the last one fullest.
func (t *tally) divide(low, high float64) {
	bins := mostBins
	t.low, t.high, t.step = low, high, high/mostBins-low/mostBins
	if span := high - low + 1; t.whole && span < exactInDouble {
		overhang := func(step float64) float64 { return math.Ceil(span/step) - span/step }
		t.step = math.Ceil(span / mostBins)
		for n := mostBins - 1.0; n >= fewestBins; n-- {
			if step := math.Ceil(span / n); overhang(step) < overhang(t.step)-0.1 {
				t.step = step
			}
		}
		bins = int(math.Ceil(span / t.step))
	} else if t.step == 0 {
		t.step, bins = 1, 1
	}
	t.Histogram = make([]int64, bins)
}

// needsText reports whether places can't tell the values apart. Grouping is much faster without text.
func (t *tally) needsText() bool {
	return !t.floating && (!t.counted || max(-t.low, t.high) >= exactInDouble)
}

// countValues stacks columns into one, so that a single grouping counts their values. Either all need text or none does.
func countValues(ctx context.Context, rows *frame.DataFrame, tallies []*tally, opts []frame.Option) error {
	keys := []string{"index", "place"}
	if tallies[0].needsText() {
		keys = append(keys, "text")
	}
	stack := []any{expr.Lit(int32(len(tallies)))}
	for i, t := range tallies {
		place := asDouble(expr.Lit(nil))
		if t.place != nil {
			place = t.place(t.placed)
		}
		stack = append(stack, []any{expr.Lit(int32(i)), place, t.text}[:len(keys)]...)
	}
	groups := rows.Select(expr.Call("stack", stack...).As(keys...)).GroupBy(keys).Agg(agg.Count("*").As("count"))
	if !tallies[0].needsText() {
		groups = groups.WithColumn(asText(expr.Lit(nil)).As("text"))
	}
	type group struct {
		Index int
		Place *float64
		Text  *string
		Count int64
	}
	for g, err := range frame.Rows[group](ctx, groups, opts...) {
		if err != nil {
			return err
		}
		if g.Place != nil || g.Text != nil {
			tallies[g.Index].add(g.Place, g.Text, g.Count)
		}
	}
	return nil
}

// add takes one distinct value.
func (t *tally) add(place *float64, text *string, count int64) {
	t.Distinct, t.Nulls = t.Distinct+1, t.Nulls-count
	switch {
	case place == nil:
		if t.listed {
			t.rank(Frequency{*text, count})
		}
	case math.IsNaN(*place):
		t.rank(Frequency{"NaN", count})
	case math.IsInf(*place, 0):
		t.rank(Frequency{lo.Ternary(*place < 0, "-Infinity", "Infinity"), count})
	default:
		bin := (*place/2 - t.low/2) / t.step * 2 // the difference itself may overflow
		t.Histogram[min(max(int(bin), 0), len(t.Histogram)-1)] += count
	}
}

func (t *tally) rank(f Frequency) {
	at, _ := slices.BinarySearchFunc(t.Top, f, func(a, b Frequency) int {
		return cmp.Or(cmp.Compare(b.Count, a.Count), cmp.Compare(a.Value, b.Value))
	})
	if at < mostTop {
		t.Top = slices.Insert(t.Top[:min(len(t.Top), mostTop-1)], at, f)
	}
}
