package sourcetest

import (
	"fmt"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/format/native"
	"github.com/weft/weft/source"
	"github.com/weft/weft/types"
)

func (t *table) filters() error {
	if err := t.limits(nil, lo.Range(t.all.Len)); err != nil {
		return err
	}
	var filters []source.Filter
	for column := range t.schema {
		filters = append(filters, t.filtersOn(column)...)
	}
	for _, pair := range lo.Zip2(filters[:len(filters)/2], filters[len(filters)/2:][:len(filters)/2]) {
		both := []source.Filter{pair.A, pair.B}
		filters = append(filters, source.Filter{Op: source.And, Filters: both}, source.Filter{Op: source.Or, Filters: both})
	}
	for _, f := range filters {
		if err := t.filter(f); err != nil {
			return err
		}
	}
	return nil
}

// filtersOn tests a column against its least, middle and greatest values.
func (t *table) filtersOn(column int) (filters []source.Filter) {
	add := func(op source.Op, values ...source.Value) {
		filters = append(filters, source.Filter{Op: op, Column: column, Name: t.schema[column].Name, Values: values})
	}
	add(source.IsNull)
	add(source.IsNotNull)
	v := t.all.Cols[column]
	rows := lo.Reject(lo.Range(v.Len), func(row, _ int) bool { return v.IsNull(row) })
	if len(rows) == 0 || v.Type.Kind().IsNested() {
		return filters
	}
	slices.SortFunc(rows, func(x, y int) int { return vec.Compare(v, x, v, y) })
	samples := []source.Value{valueAt(v, rows[0]), valueAt(v, rows[len(rows)/2]), valueAt(v, rows[len(rows)-1])}
	add(source.In, samples...)
	add(source.NotIn, samples...)
	for _, sample := range samples {
		for _, op := range []source.Op{source.In, source.NotIn, source.Less, source.LessOrEqual, source.Greater, source.GreaterOrEqual} {
			add(op, sample)
		}
		if v.Type == types.StringType {
			// Another case, or a wildcard, shows a source that compares as a database might.
			text := []rune(textOf(sample))
			for _, other := range []string{string(text[:len(text)/2]), strings.ToUpper(string(text)), string(text) + " ", "_"} {
				value := native.Value(vec.Scalar(v.Type, other))
				add(source.HasPrefix, value)
				add(source.In, value)
			}
		}
	}
	return filters
}

func textOf(v source.Value) string { return vec.At[string](native.Vector(v), 0) }

func (t *table) filter(f source.Filter) error {
	all := lo.Range(t.all.Len)
	matching := lo.Filter(all, func(row, _ int) bool { return t.meets(f, row) })
	filters := []source.Filter{f}

	late := t.everything()
	late.Runtime = func() []source.Filter { return filters }
	if err := t.expect(fmt.Sprint("that learns of ", f), late, matching, all); err != nil {
		return err
	}
	r := t.everything()
	r.Filters = filters
	if filterer, ok := t.source.(source.Filterer); !ok || !filterer.Applies(f) {
		return t.expect(fmt.Sprint("that is told of ", f), r, matching, all)
	}
	if err := t.expect(fmt.Sprint("that applies ", f), r, matching, matching); err != nil {
		return err
	}
	if err := t.expect(fmt.Sprint("of no columns that applies ", f), &source.Request{Filters: filters}, matching, matching); err != nil {
		return err
	}
	return t.limits(filters, matching)
}

// conditions gives a [source.Selector] one for each column, which only the middle row's value passes.
func (t *table) conditions() error {
	if _, ok := t.source.(source.Selector); !ok {
		return nil
	}
	all := lo.Range(t.all.Len)
	for column, v := range t.all.Cols {
		wanted := string(vec.AppendIdentity(nil, v, v.Len/2))
		passes := func(v *vec.Vector, row int) bool { return string(vec.AppendIdentity(nil, v, row)) == wanted }
		r := t.everything()
		r.Conditions = []source.Condition{{
			Columns: []int{column}, Schema: t.schema[column : column+1],
			Test: func(b source.Batch) []int32 {
				tested := native.Rows(b).Col(0)
				return slices.DeleteFunc(vec.Sequence(nil, 0, b.Len()), func(row int32) bool { return !passes(tested, int(row)) })
			},
			Skip: func(b []source.Bounds) bool { return checkBounds(b[0], vec.Slice(nil, v, v.Len/2, v.Len/2+1)) != nil },
		}}
		matching := lo.Filter(all, func(row, _ int) bool { return passes(v, row) })
		if err := t.expect("with a condition on "+t.schema[column].Name, r, matching, all); err != nil {
			return err
		}
	}
	return nil
}

// limits checks that a limit counts the rows that meet some filters, which the source applies.
func (t *table) limits(filters []source.Filter, matching []int) error {
	r := t.everything()
	r.Filters, r.Limit = filters, int64(len(matching)/2+1)
	splits, err := scan(t.ctx, t.source, r)
	got := concatenate(t.schema, splits)
	if err == nil {
		err = compare(got, t.all, nil, matching)
	}
	if err == nil && got.Len < min(int(r.Limit), len(matching)) {
		err = fmt.Errorf("it gives only %d rows", got.Len)
	}
	if err != nil {
		return fmt.Errorf("a scan with the filters %v and a limit of %d: %w", filters, r.Limit, err)
	}
	return nil
}

// meets is the meaning of a filter.
func (t *table) meets(f source.Filter, row int) bool {
	v := t.all.Cols[f.Column]
	operandHolds := func(operand source.Filter) bool { return t.meets(operand, row) }
	some := func(holds func(order int) bool) bool {
		return !v.IsNull(row) && slices.ContainsFunc(f.Values, func(value source.Value) bool {
			return holds(vec.Compare(v, row, native.Vector(value), 0))
		})
	}
	isEqual := func(order int) bool { return order == 0 }
	switch f.Op {
	case source.And:
		return lo.EveryBy(f.Filters, operandHolds)
	case source.Or:
		return lo.SomeBy(f.Filters, operandHolds)
	case source.IsNull:
		return v.IsNull(row)
	case source.IsNotNull:
		return !v.IsNull(row)
	case source.In:
		return some(isEqual)
	case source.NotIn:
		return !v.IsNull(row) && !some(isEqual)
	case source.Less:
		return some(func(order int) bool { return order < 0 })
	case source.LessOrEqual:
		return some(func(order int) bool { return order <= 0 })
	case source.Greater:
		return some(func(order int) bool { return order > 0 })
	case source.GreaterOrEqual:
		return some(func(order int) bool { return order >= 0 })
	case source.HasPrefix:
		return !v.IsNull(row) && strings.HasPrefix(vec.At[string](v, row), textOf(f.Values[0]))
	}
	panic(fmt.Sprint("sourcetest: no meaning for the filter ", f.Op))
}
