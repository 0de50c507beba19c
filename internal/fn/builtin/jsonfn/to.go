package jsonfn

import (
	"bytes"
	"cmp"

	"github.com/weft/weft/internal/data/codec"
	"github.com/weft/weft/internal/data/jsontext"
	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/fn/builtin/scalar"
	"github.com/weft/weft/internal/fn/function"
	"github.com/weft/weft/types"
)

func chooseToJSON(args []function.Arg) (scalar.Op, error) {
	t := args[0].Type
	if !t.Kind().IsNested() && t.Kind() != types.KindVariant {
		return scalar.NoMatch()
	}
	o, err := OptionsOf(args[1:], flags, "")
	if err != nil {
		return scalar.Op{}, err
	}
	times, err := o.TimesToWrite()
	encoder := codec.JSONEncoder{
		OmitNulls: o.Flag("ignoreNullFields", true), Exponents: true, KeysAsLists: true,
		Date: times.Patterns[types.KindDate], Timestamp: times.Patterns[types.KindTimestamp], Local: times.Patterns[types.KindTimestampNTZ],
	}
	pretty := o.Flag("pretty", false)
	return scalar.New(func(c *scalar.Call, args []*vec.Vector) *vec.Vector {
		encoder := encoder
		encoder.Zone, encoder.Arena = cmp.Or(times.Zone, c.Zone), c.Arena
		write := encoder.Rows(args[0])
		compact := scalar.Composed(c, str, func(dst []byte, row int) ([]byte, error) { return write(dst, row), nil })
		if pretty {
			return layOut(c, vec.Values[string](compact))
		}
		return compact
	}, str, t).WritesOut("to_json"), err
}

func layOut(c *scalar.Call, compact []string) *vec.Vector {
	s := jsontext.Scanner{Arena: c.Arena}
	return scalar.Composed(c, str, func(dst []byte, row int) ([]byte, error) {
		s.Reset(compact[row])
		if laidOut := appendPretty(dst, &s, 0); s.Err() == nil {
			return laidOut, nil
		}
		return append(dst, compact[row]...), nil // it is deeper than the scanner goes
	})
}

// appendPretty lays a value out as Jackson does: a member to a line, and elements side by side.
func appendPretty(dst []byte, s *jsontext.Scanner, depth int) []byte {
	newLine := func(depth int) {
		dst = append(dst, '\n')
		for range depth {
			dst = append(dst, "  "...)
		}
	}
	dst = s.Arena.Writing(dst)
	kind := s.Peek()
	if kind == jsontext.Array {
		dst = append(dst, '[')
		for more := s.Enter(); more; more = s.NextElement() {
			dst = append(appendPretty(append(dst, ' '), s, depth), ',')
		}
		return append(bytes.TrimSuffix(dst, []byte{','}), " ]"...)
	}
	if kind != jsontext.Object {
		return append(dst, s.Skip()...)
	}
	if !s.Enter() {
		return append(dst, "{ }"...)
	}
	dst = append(dst, '{')
	for more := true; more; more = s.NextMember() {
		newLine(depth + 1)
		dst = append(jsontext.AppendString(dst, s.Key()), " : "...)
		dst = append(appendPretty(dst, s, depth+1), ',')
	}
	dst = dst[:len(dst)-1]
	newLine(depth)
	return append(dst, '}')
}
