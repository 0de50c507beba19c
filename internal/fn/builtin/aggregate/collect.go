package aggregate

import (
	"cmp"
	"slices"

	"github.com/weft/weft/internal/base/fault"
	"github.com/weft/weft/internal/data/sortkey"
	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/fn/builtin/factory"
	"github.com/weft/weft/internal/fn/function"
	"github.com/weft/weft/types"
	"github.com/weft/weft/udf"
)

func collections() []udf.Function {
	return []udf.Function{
		factory.Aggregate("collect_list", "value", bindCollect(false), udf.Aliases("array_agg"),
			udf.Doc("Gathers the values into an array, in the order of the input."), udf.Example("collect_list(s)"+words, "[b, a, b]")),
		factory.Aggregate("collect_set", "value", bindCollect(true),
			udf.Doc("Gathers the distinct values into an array, in no set order."), udf.Example("sort_array(collect_set(s))"+words, "[a, b]")),
		factory.Aggregate("listagg", "value, [delimiter]", bindListagg, factory.Ordered, udf.Aliases("string_agg"),
			udf.Doc("Joins strings, with an optional separator."), udf.Example("listagg(s, '-') WITHIN GROUP (ORDER BY n)"+words, "b-b-a")),
		factory.Aggregate("mode", "[value], [deterministic]", bindMode, factory.Ordered,
			udf.Doc("Gives the commonest value; of several, the least."), udf.Example("mode(s)"+words, "b")),
	}
}

func bindCollect(distinct bool) factory.Binder {
	return func(req *function.Request) (*function.Bound, error) {
		result := types.ArrayType(req.Args[0].Type)
		b := hold{args: []int{0}, distinct: distinct, finish: func(a *vec.Arena, held []*vec.Vector, groups [][]int32) (*vec.Vector, error) {
			offsets, byOrder := vec.Alloc[int32](a, len(groups)+1), inputOrder(held)
			for i, rows := range groups {
				slices.SortFunc(rows, byOrder)
				offsets[i+1] = offsets[i] + int32(len(rows))
			}
			return vec.NewList(a, result, offsets, nil, vec.Take(a, held[0], slices.Concat(groups...))), nil
		}}.bind(result, factory.TypesOf(req.Args))
		b.Nullable = false
		if distinct {
			useSmallSets(b)
			return b, needOrder(req, req.Args[0].Type)
		}
		return b, nil
	}
}

func bindMode(req *function.Request) (*function.Bound, error) {
	if len(req.Args) == 0 || len(req.OrderBy) > 0 && len(req.Args) > 1 {
		return nil, fault.New("INVALID_WITHIN_GROUP_EXPRESSION", "mode takes either a value or one WITHIN GROUP key")
	}
	params, order := factory.TypesOf(req.Args), sortkey.Order{{Descending: len(req.OrderBy) > 0 && req.OrderBy[0].Descending}}
	var err error
	if len(params) == 2 {
		params[1] = types.BooleanType
		_, err = constant[bool](req, 1, types.BooleanType) // asks for a set choice among ties, which there always is
	}
	b := hold{args: []int{0}, finish: func(a *vec.Arena, held []*vec.Vector, groups [][]int32) (*vec.Vector, error) {
		sortGroups(a, groups, order, held[:1])
		compare, commonest := comparer(held[0], held[0]), vec.Scratch[int32](a, len(groups))
		for g, rows := range groups {
			commonest[g] = -1
			for start, end, longest := 0, 0, 0; start < len(rows); start = end {
				for end < len(rows) && compare(rows[start], rows[end]) == 0 {
					end++
				}
				if end-start > longest {
					commonest[g], longest = rows[start], end-start
				}
			}
		}
		return vec.TakeOrNull(a, held[0], commonest), nil
	}}.bind(params[0], params, function.Strict, function.Consumed)
	b.Sweep = modeSweep(params[0], order[0].Descending)
	useCounts(b)
	b.OrderStatistic = &function.OrderStatistic{
		Descending: order[0].Descending, Picks: 1,
		Finish: func(_ *vec.Arena, picked *vec.Vector, _ []int64) *vec.Vector { return picked },
	}
	if len(req.OrderBy) == 0 && params[0].Kind() == types.KindMap { // Spark counts maps, though it can't order them
		return b, cmp.Or(err, needOrder(req, params[0].Key()), needOrder(req, params[0].Elem()))
	}
	return b, cmp.Or(err, needOrder(req, params[0]))
}
