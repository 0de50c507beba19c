package aggregate

import (
	"reflect"

	"github.com/weft/weft/internal/data/variant"
	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/fn/builtin/factory"
	"github.com/weft/weft/internal/fn/builtin/schema"
	"github.com/weft/weft/internal/fn/function"
	"github.com/weft/weft/types"
	"github.com/weft/weft/udf"
)

func summaries() []udf.Function {
	return []udf.Function{
		factory.Aggregate("histogram_numeric", "value, bins", bindHistogram,
			udf.Doc("Estimates a histogram, as the centre x and the count y of each of a constant number of bins."),
			udf.Example("histogram_numeric(x * 1D, 2)"+numbers, "[{1.5, 2.0}, {6.0, 1.0}]")),
		factory.Aggregate("approx_top_k", "value, [k], [tracked]", bindTopK,
			udf.Doc("Gives the k commonest values, 5 unless given, with their counts. Those are exact up to 10,000 distinct values, or as many as are tracked."),
			udf.Example("approx_top_k(s, 1)"+words, "[{b, 2}]")),
		factory.Aggregate("schema_of_variant_agg", "variant", bindSchema,
			udf.Doc("Describes the type that the variants have in common."),
			udf.Example(`schema_of_variant_agg(parse_json(j)) FROM VALUES ('{"a": 1}'), ('{"b": true}') AS t(j)`, "OBJECT<a: BIGINT, b: BOOLEAN>")),
	}
}

// A summary keeps a state S, which may point to memory of its own and is fresh when zero, for each group.
type summary[S any] struct {
	// adder returns what adds one of a batch's rows to a state.
	adder  func(in *function.Input) func(state *S, row int)
	merge  func(into, from *S)
	size   func(*S) int64 // of what a state points to
	finish finisher[S]
}

func (s summary[S]) new() function.Accumulator { return &summarizing[S]{summary: s} }

type summarizing[S any] struct {
	summary[S]
	states []S
	held   int64
}

func (s *summarizing[S]) Resize(groups int) error {
	for i := groups; i < len(s.states); i++ {
		s.held -= s.size(&s.states[i])
	}
	s.states = resized(s.states, groups)
	return nil
}

func (s *summarizing[S]) Update(in *function.Input, groups []int32) error {
	add := s.adder(in)
	for row, group := range groupsOf(in, groups) {
		state := &s.states[group]
		s.held -= s.size(state)
		add(state, row)
		s.held += s.size(state)
	}
	return nil
}

func (s *summarizing[S]) Merge(into []int32, other function.Accumulator, from []int32) error {
	theirs := other.(*summarizing[S]).states
	for i, group := range into {
		state := &s.states[group]
		s.held -= s.size(state)
		s.merge(state, &theirs[from[i]])
		s.held += s.size(state)
	}
	return nil
}

func (s *summarizing[S]) Finish(a *vec.Arena, groups []int32) (*vec.Vector, error) {
	return s.finish(a, s.states, groups)
}

func (s *summarizing[S]) Size() int64 {
	return s.held + int64(cap(s.states))*int64(reflect.TypeFor[S]().Size())
}

func bindSchema(req *function.Request) (*function.Bound, error) {
	if !factory.Is(req.Args[0], types.KindVariant) {
		return nil, function.ErrNoMatch
	}
	b := bound(types.StringType, summary[schema.Tree]{
		adder: func(in *function.Input) func(*schema.Tree, int) {
			stored := vec.Values[string](in.Args[0])
			return func(tree *schema.Tree, row int) { tree.AddVariant(in.Arena, schema.Root, variant.Of(stored[row])) }
		},
		merge: (*schema.Tree).Merge, size: (*schema.Tree).Size,
		finish: each(types.StringType, func(tree *schema.Tree) (string, bool) { return string(tree.Append(nil, schema.Root)), true }),
	}.new, types.VariantType)
	b.Nullable = false
	return b, nil
}
