// Package regex holds the built-in functions that match patterns: LIKE, and
// regular expressions in Java's syntax.
package regex

import (
	"context"

	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/fn/builtin/factory"
	"github.com/weft/weft/internal/fn/builtin/scalar"
	"github.com/weft/weft/internal/fn/function"
	"github.com/weft/weft/types"
	"github.com/weft/weft/udf"
)

var (
	str      = types.StringType
	integer  = types.IntType
	strArray = types.ArrayType(str)
)

// Functions returns the family.
func Functions() []udf.Function {
	one, text := vec.Scalar(integer, int32(1)), func(s string) *vec.Vector { return vec.Scalar(str, s) }
	return []udf.Function{
		factory.Scalar("like", "string, pattern, [escape]", bindLike(false),
			udf.Doc("Reports whether a string fits a pattern in which _ is any character and % any run of them."), udf.Example("'weft' LIKE 'w_f%'", "true")),
		factory.Scalar("ilike", "string, pattern, [escape]", bindLike(true), udf.Doc("Is like, ignoring case."), udf.Example("'Weft' ILIKE 'w%'", "true")),
		factory.Scalar("rlike", "string, regexp", search{rlike, types.BooleanType, nil, sure}.bind, udf.Aliases("regexp", "regexp_like"),
			udf.Doc("Reports whether a regular expression matches any part of a string."), udf.Example("'weft' RLIKE '^w.f'", "true")),
		factory.Scalar("regexp_count", "string, regexp", search{count, integer, nil, sure}.bind,
			udf.Doc("Counts the matches of a regular expression."), udf.Example("regexp_count('banana', 'an')", "2")),
		factory.Scalar("regexp_instr", "string, regexp, [group]", search{position, integer, []*vec.Vector{one}, sure}.bind,
			udf.Doc("Returns the position from 1 of the first match, or 0."), udf.Example("regexp_instr('banana', 'n.')", "3")),
		factory.Scalar("regexp_substr", "string, regexp", search{substring, str, nil, sure}.bind,
			udf.Doc("Returns the first match, or NULL if it is absent or empty."), udf.Example("regexp_substr('a12b', '[0-9]+')", "12")),
		factory.Scalar("regexp_extract", "string, regexp, [group]", search{extract, str, []*vec.Vector{one}, hasGroup}.bind,
			udf.Doc("Returns a group of the first match, by default group 1, or '' if there is none."), udf.Example("regexp_extract('k=v', '(.)=(.)', 2)", "v")),
		factory.Scalar("regexp_extract_all", "string, regexp, [group]", search{extractAll, strArray, []*vec.Vector{one}, hasGroup}.bind,
			udf.Doc("Returns a group of every match, by default group 1."), udf.Example("regexp_extract_all('a1b2', '([0-9])')", "[1, 2]")),
		factory.Scalar("regexp_replace", "string, regexp, replacement, [position]", bindReplace(search{replace, str, []*vec.Vector{text(""), one}, nil}),
			udf.Doc("Replaces every match from a position on; $1 in the replacement is a group."), udf.Example("regexp_replace('k=v', '(.)=(.)', '$2=$1')", "v=k")),
		factory.Scalar("split", "string, regexp, [limit]", search{split, strArray, []*vec.Vector{vec.Scalar(integer, int32(-1))}, sure}.bind,
			udf.Doc("Splits a string at each match, into at most limit parts if that is positive."), udf.Example("split('a, b,c', ', *')", "[a, b, c]")),
		factory.Scalar("str_to_map", "string, [pair_regexp], [key_regexp]", bindToMap,
			udf.Doc("Makes a map by splitting a string into pairs, at commas, and each pair, at a colon."),
			udf.Example("str_to_map('a:1,b:2')", "{a -> 1, b -> 2}")),
	}
}

// cachedPatterns is how many compiled patterns one worker keeps for one call.
const cachedPatterns = 64

// perWorker binds the op that build makes, giving each worker a cache of its own.
func perWorker[P any](r *function.Request, compile func(context.Context, string) (P, error), build func(get func(string) (P, error)) scalar.Op) *function.Bound {
	b, shape := build(nil).Bind(r), &function.Request{Name: r.Name, Args: make([]function.Arg, len(r.Args))}
	b.NewKernel = func(q *function.Query) (function.Kernel, error) {
		last := scalar.Memo[P]{Make: udf.Cache(cachedPatterns, func(pattern string) (P, error) { return compile(q.Ctx, pattern) })}
		return build(last.Get).Bind(shape).NewKernel(q)
	}
	return b
}

// A search is a function of a string and a regular expression.
type search struct {
	run    func(b batch) *vec.Vector
	result types.Type
	more   []*vec.Vector // the further parameters, as their defaults
	// infallible reports whether a call with a valid constant pattern can't fail. It may be nil.
	infallible func(r *function.Request, m *matcher) bool
}

func sure(*function.Request, *matcher) bool { return true }

func hasGroup(r *function.Request, m *matcher) bool {
	group, ok := int32(1), true
	if len(r.Args) > 2 {
		group, ok = function.ConstOf[int32](r.Args[2], integer)
	}
	return ok && m.checkGroup(group) == nil
}

// A batch is the rows of one call of a search.
type batch struct {
	*scalar.Call
	args            []*vec.Vector
	texts, patterns []string
	compiled        func(string) (*matcher, error)
}

// start returns the row's matcher, at the start of the row's string.
func (b *batch) start(row int) (*matcher, error) {
	m, err := b.compiled(b.patterns[row])
	if err == nil {
		m.reset(b.Arena, b.texts[row])
	}
	return m, err
}

func (s search) bind(r *function.Request) (*function.Bound, error) {
	params := []types.Type{str, str}
	for _, v := range s.more {
		params = append(params, v.Type)
	}
	b := perWorker(r, newMatcher, func(get func(string) (*matcher, error)) scalar.Op {
		op := scalar.NewFallible(func(c *scalar.Call, args []*vec.Vector) *vec.Vector {
			return s.run(batch{c, args, vec.Values[string](args[0]), scalar.Load[string](c.Arena, args[1]), get})
		}, s.result, params...).OrNull()
		for i := len(params); i > len(r.Args); i-- {
			op = op.Default(s.more[i-3])
		}
		return op
	})
	m := constantMatcher(r.Args[1])
	b.MayTakeLong = m == nil
	b.Infallible = m != nil && s.infallible != nil && s.infallible(r, m)
	return b, nil
}

// constantMatcher returns nil unless a pattern is constant and valid, and matches in linear time.
func constantMatcher(arg function.Arg) *matcher {
	pattern, ok := function.ConstOf[string](arg, str)
	if !ok {
		return nil
	}
	m, err := newMatcher(context.Background(), pattern) // a bad pattern fails only when a row reaches it
	if err != nil || m.fallback != nil {
		return nil
	}
	return m
}
