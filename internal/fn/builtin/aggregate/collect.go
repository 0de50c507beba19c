package aggregate

import (
	"cmp"
	"slices"

	"github.com/samber/lo"

	"github.com/weft/weft/internal/base/fault"
	"github.com/weft/weft/internal/data/sortkey"
	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/fn/builtin/factory"
	"github.com/weft/weft/internal/fn/builtin/limit"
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

func bindListagg(req *function.Request) (*function.Bound, error) {
	params, result := factory.TypesOf(req.Args), types.StringType
	if params[0].Kind() == types.KindBinary {
		result = types.BinaryType
	}
	if req.Distinct && len(req.OrderBy) > 0 && params[0].Stored() != result {
		return nil, fault.New("INVALID_WITHIN_GROUP_EXPRESSION",
			"%s(DISTINCT ...) can be ordered only by the text that it joins; cast the value to string in both places", req.Name)
	}
	params[0] = result
	modes, kept, separator := []function.Mode{function.Strict}, []int{0}, ""
	if len(params)-len(req.OrderBy) == 2 {
		value := req.Args[1].Const(result)
		if value == nil {
			return nil, fault.New("DATATYPE_MISMATCH", "the separator of %s must be a constant %v", req.Name, result)
		}
		params[1], modes = result, append(modes, function.Consumed)
		if !value.IsNull(0) {
			separator = vec.At[string](value, 0)
		}
	}
	for i := len(modes); i < len(params); i++ {
		if err := needOrder(req, params[i]); err != nil {
			return nil, err
		}
		modes, kept = append(modes, function.Nullable), append(kept, i)
	}
	order := append(lo.Map(req.OrderBy, func(d function.Direction, _ int) sortkey.Direction { return sortkey.Direction(d) }),
		sortkey.Direction{}) // ties stay as they came
	sizeOf := func(held []*vec.Vector, rows []int32) (int64, error) { // with a separator at the end
		size := int64(len(rows)) * int64(len(separator))
		for _, row := range rows {
			size += int64(len(vec.At[string](held[0], int(row))))
		}
		return size, (&limit.Tally{Function: "listagg"}).Bytes(size - int64(len(separator)))
	}
	check := func(held []*vec.Vector, rows []int32) error {
		_, err := sizeOf(held, rows)
		return err
	}
	return hold{args: kept, check: check, finish: func(a *vec.Arena, held []*vec.Vector, groups [][]int32) (*vec.Vector, error) {
		out, joined := vec.New[string](a, result, len(groups))
		sortGroups(a, groups, order, held[1:])
		for i, rows := range groups {
			if len(rows) == 0 {
				out.SetNull(a, i)
				continue
			}
			size, err := sizeOf(held, rows)
			if err != nil {
				return nil, err
			}
			text := a.Text(int(size))
			for _, row := range rows {
				text = append(append(text, vec.At[string](held[0], int(row))...), separator...)
			}
			joined[i] = a.Seal(text[:len(text)-len(separator)])
		}
		return out, nil
	}}.bind(result, params, modes...), nil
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
