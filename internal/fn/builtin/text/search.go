package text

import (
	"strings"

	"github.com/weft/weft/internal/data/kernel"
	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/fn/builtin/factory"
	"github.com/weft/weft/internal/fn/builtin/scalar"
	"github.com/weft/weft/internal/fn/function"
	"github.com/weft/weft/types"
	"github.com/weft/weft/udf"
)

func searches() []udf.Function {
	return []udf.Function{
		factory.Scalar("contains", "string, part", bindContains,
			udf.Doc("Reports whether a string holds another."), udf.Example("contains('weft', 'ef')", "true")),
		udf.Func2("endswith", strings.HasSuffix, udf.Infallible(),
			udf.Doc("Reports whether a string ends with another."), udf.Example("endswith('weft', 'ft')", "true")),
		udf.Func2("instr", func(s, part string) int32 { return locate(part, s, 1) }, udf.Infallible(),
			udf.Doc("Returns the position from 1 at which a string first holds another, or 0."), udf.Example("instr('weft', 'f')", "3")),
		udf.Func2("find_in_set", findInSet, udf.Infallible(),
			udf.Doc("Returns the position from 1 of a string in a comma-separated list, or 0."), udf.Example("find_in_set('b', 'a,b')", "2")),
		factory.Scalar("startswith", "string, prefix", bindStartsWith,
			udf.Doc("Reports whether a string starts with another."), udf.Example("startswith('weft', 'we')", "true")),
		factory.Scalar("locate", "part, string, [start]", func(r *function.Request) (*function.Bound, error) {
			b := factory.Bound(integer, factory.Infallible|factory.Nullable, locateEach, factory.Spread(r, str, str, integer)...)
			return factory.WithModes(b, function.Nullable), nil
		}, udf.Aliases("position"),
			udf.Doc("Returns the position from 1 at which a part first appears in a string, or 0."), udf.Example("locate('a', 'banana', 3)", "4")),
	}
}

func bindContains(r *function.Request) (*function.Bound, error) {
	if part, _ := function.ConstOf[string](r.Args[1], str); part != "" {
		return Containing(part, nil).Bind(r), nil
	}
	return scalar.Map2(str, str, types.BooleanType, strings.Contains).Bind(r), nil
}

// Containing returns a test of whether a string holds part, which is not empty, and then
// passes another test, unless that is nil. It searches a whole batch at a time.
func Containing(part string, also func(*vec.Arena, string) bool) scalar.Op {
	const longPart = 64 // with which the kernel could take the product of the lengths
	return scalar.New(func(c *scalar.Call, args []*vec.Vector) *vec.Vector {
		texts := scalar.Load[string](c.Arena, args[0])
		out, holds := vec.NewUnset[bool](c.Arena, types.BooleanType, len(texts))
		if len(part) < longPart {
			kernel.Contains(holds, texts, vec.BytesOf(part))
		} else {
			for row, text := range texts {
				holds[row] = strings.Contains(text, part)
			}
		}
		if also != nil {
			for _, row := range vec.Where(c.Arena, holds, true) {
				holds[row] = also(c.Arena, texts[row])
			}
		}
		return out
	}, types.BooleanType, str)
}

func bindStartsWith(r *function.Request) (*function.Bound, error) {
	b := scalar.Map2(str, str, types.BooleanType, strings.HasPrefix).Bind(r)
	if prefix, ok := function.ConstOf[string](r.Args[1], str); ok {
		b.Domain = PrefixDomain(prefix)
	}
	return b, nil
}

// PrefixDomain is the Domain of a test that only a first argument with the given prefix can pass.
func PrefixDomain(prefix string) func(*function.Query, []function.Range) function.Range {
	return func(_ *function.Query, args []function.Range) function.Range {
		s := args[0]
		if s.NoValues {
			return s
		}
		allBelow := s.Max != nil && vec.At[string](s.Max, 0) < prefix
		allAbove := s.Min != nil && inBytes.left(vec.At[string](s.Min, 0), int32(len(prefix))) > prefix
		return scalar.Truth(!allBelow && !allAbove, true, s.NoNulls)
	}
}

// locateEach gives 0 for a NULL start, whatever the other arguments, as Spark does.
func locateEach(in *function.Input) (*vec.Vector, error) {
	parts, s, starts := vec.Values[string](in.Args[0]), vec.Values[string](in.Args[1]), factory.Optional[int32](in, 2, 1)
	out, positions := vec.New[int32](in.Arena, integer, in.Len)
	for row := range positions {
		switch {
		case len(in.Args) > 2 && in.Args[2].IsNull(row):
		case in.Args[0].IsNull(row) || in.Args[1].IsNull(row):
			out.SetNull(in.Arena, row)
		default:
			positions[row] = locate(parts[row], s[row], starts[row])
		}
	}
	return out, nil
}

func locate(part, s string, start int32) int32 {
	switch {
	case start < 1:
		return 0
	case part == "":
		return 1
	}
	s = s[inChars.offset(s, int(start)-1):]
	at := strings.Index(s, part)
	if at < 0 {
		return 0
	}
	return start + int32(inChars.length(s[:at]))
}

func findInSet(s, list string) (position int32) {
	for item := range strings.SplitSeq(list, ",") {
		position++
		if item == s {
			return position
		}
	}
	return 0
}
