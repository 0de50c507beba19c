package source_test

import (
	"context"
	"slices"
	"testing"

	"github.com/samber/lo"

	"github.com/weft/weft/source"
	"github.com/weft/weft/types"
)

// rising has a split for each order. Only those with an even ID know their bounds.
type rising struct{ orders }

type boundedOrder struct {
	source.SplitFunc
	id source.Value
}

func (b boundedOrder) Bounds(int) source.Bounds { return source.Bounds{Min: b.id, Max: b.id} }

func (r rising) Scan(context.Context, *source.Request) (source.Scanner, error) {
	return source.Splits(lo.Map(r.orders, func(o Order, _ int) source.Split {
		read := source.SplitFunc(func(_ context.Context, out *source.Output) error { return source.EmitStructs(out, orders{o}) })
		if o.ID%2 == 1 {
			return read
		}
		return boundedOrder{read, lo.Must(source.ValueOf(types.BigIntType, o.ID))}
	})...), nil
}

func TestEachSkipsWhatBoundsRuleOut(t *testing.T) {
	table := rising{orders{{ID: 0}, {ID: 1}, {ID: 2}, {ID: 3}, {ID: 4}}}
	for name, c := range map[string]struct {
		skip func(source.Bounded) bool
		want []int64
	}{
		"no test":     {nil, []int64{0, 1, 2, 3, 4}},
		"below three": {func(b source.Bounded) bool { return lo.Must(source.As[int64](b.Bounds(0).Max)) < 3 }, []int64{1, 3, 4}},
	} {
		request := source.Project(lo.Must(table.Schema(t.Context())), 0)
		request.Skip = c.skip
		var got []int64
		err := source.Each(t.Context(), table, request, func(b source.Batch) error {
			ids, _, err := source.Values[int64](b, 0)
			got = append(got, ids...)
			return err
		})
		if err != nil || !slices.Equal(got, c.want) {
			t.Errorf("%s: got %v, %v; want %v", name, got, err, c.want)
		}
	}
}
