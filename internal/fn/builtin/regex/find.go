package regex

import (
	"slices"
	"strings"

	"github.com/weft/weft/internal/base/fault"
	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/fn/builtin/limit"
	"github.com/weft/weft/internal/fn/builtin/lists"
	"github.com/weft/weft/internal/fn/builtin/scalar"
	"github.com/weft/weft/internal/fn/builtin/text"
	"github.com/weft/weft/internal/fn/function"
	"github.com/weft/weft/types"
)

// each computes one value from each row's matcher.
func each[R vec.Value](b batch, result types.Type, f func(m *matcher, row int) (R, error)) *vec.Vector {
	var givenUp error // the other rows may take as long
	return scalar.Each(b.Call, result, func(row int) (zero R, _ error) {
		if givenUp != nil {
			return zero, givenUp
		}
		m, err := b.start(row)
		if err != nil {
			return zero, err
		}
		value, err := f(m, row)
		if m.fallback != nil && m.err() != nil {
			givenUp = m.err()
			return zero, givenUp
		}
		return value, err
	})
}

// eachList makes an array of the strings that f appends for each row.
func eachList(b batch, f func(dst []string, m *matcher, row int) ([]string, error)) *vec.Vector {
	const guess = 8 // elements for each row
	const viewBytes = 16
	offsets, elements := vec.Alloc[int32](b.Arena, b.Len+1), vec.Scratch[string](b.Arena, guess*b.Len)[:0]
	tally := limit.Tally{Function: "a pattern"}
	for row := range b.Len {
		if !b.IsNull(row) {
			m, err := b.start(row)
			if err == nil {
				elements, err = f(elements, m, row)
			}
			if err == nil && m.err() != nil {
				b.Fail(row, m.err())
				return vec.AllNull(b.Arena, strArray, b.Len)
			}
			made := int64(len(elements)) - int64(offsets[row])
			if len(elements) > guess*b.Len {
				b.Arena.Charge(made * viewBytes) // they have outgrown the arena's room
			}
			if err := tally.Elements(made); err != nil {
				b.FailBatch(err)
				return vec.AllNull(b.Arena, strArray, b.Len)
			}
			if err != nil {
				b.Fail(row, err)
			}
		}
		offsets[row+1] = int32(len(elements))
	}
	return vec.NewList(b.Arena, strArray, offsets, nil, vec.Of(b.Arena, str, elements, nil))
}

func rlike(b batch) *vec.Vector {
	return each(b, types.BooleanType, func(m *matcher, _ int) (bool, error) { return m.matches(), nil })
}

func count(b batch) *vec.Vector {
	return each(b, integer, func(m *matcher, _ int) (n int32, _ error) {
		for m.next() {
			n++
		}
		return n, nil
	})
}

// position ignores its group and counts UTF-16 units, as Spark does.
func position(b batch) *vec.Vector {
	return each(b, integer, func(m *matcher, _ int) (int32, error) {
		if !m.next() {
			return 0, nil
		}
		return int32(1 + text.LengthInJava(m.text[:m.bounds[0]])), nil
	})
}

func substring(b batch) *vec.Vector {
	return each(b, str, func(m *matcher, _ int) (string, error) {
		if !m.next() || m.group(0) == "" {
			return "", scalar.ErrNull
		}
		return m.group(0), nil
	})
}

func (m *matcher) checkGroup(group int32) error {
	if group < 0 || int(group) >= len(m.names) {
		return fault.New("INVALID_PARAMETER_VALUE", "the pattern has groups 0 to %d, and no group %d", len(m.names)-1, group)
	}
	return nil
}

func extract(b batch) *vec.Vector {
	groups := scalar.Load[int32](b.Arena, b.args[2])
	return each(b, str, func(m *matcher, row int) (string, error) {
		if !m.next() {
			return "", nil
		}
		if err := m.checkGroup(groups[row]); err != nil {
			return "", err
		}
		return m.group(int(groups[row])), nil
	})
}

func extractAll(b batch) *vec.Vector {
	groups := scalar.Load[int32](b.Arena, b.args[2])
	return eachList(b, func(dst []string, m *matcher, row int) ([]string, error) {
		if err := m.checkMatches("regexp_extract_all", limit.MaxElements); err != nil {
			b.FailBatch(err)
			return dst, err
		}
		for m.next() {
			if err := m.checkGroup(groups[row]); err != nil {
				return dst, err
			}
			dst = append(dst, m.group(int(groups[row])))
		}
		return dst, nil
	})
}

func split(b batch) *vec.Vector {
	limits := scalar.Load[int32](b.Arena, b.args[2])
	return eachList(b, func(dst []string, m *matcher, row int) ([]string, error) {
		most := partsWanted(int(limits[row]))
		if most > limit.MaxElements {
			if err := m.checkMatches("split", limit.MaxElements+1); err != nil { // the empty ones at the ends divide nothing
				b.FailBatch(err)
				return dst, err
			}
		}
		return m.appendParts(dst, most), nil
	})
}

// checkMatches counts those of a long text before any is kept, and refuses more than so many.
func (m *matcher) checkMatches(function string, most int) error {
	if len(m.text) < most {
		return nil
	}
	matches := 0
	if m.literal || m.source == "" {
		matches = strings.Count(m.text, m.prefix)
	} else {
		for matches <= most && m.next() {
			matches++
		}
	}
	switch {
	case matches > most:
		return fault.New("COLLECTION_SIZE_LIMIT_EXCEEDED", "%s would make too many elements; the limit is %d", function, limit.MaxElements)
	case m.err() != nil:
		return m.err()
	}
	m.reset(m.arena, m.text)
	return nil
}

// partsWanted reads a limit of which 0 or less means any number. One part too many is enough to refuse.
func partsWanted(most int) int {
	if most <= 0 || most > limit.MaxElements {
		return limit.MaxElements + 1
	}
	return most
}

// appendParts splits the text into at most limit parts.
func (m *matcher) appendParts(dst []string, limit int) []string {
	if m.literal {
		rest := m.text
		if len(rest) > vec.Stint {
			dst = slices.Grow(dst, min(strings.Count(rest, m.prefix)+1, limit))
		}
		for at := strings.Index(rest, m.prefix); at >= 0 && limit != 1; at = strings.Index(rest, m.prefix) {
			dst, rest = append(dst, rest[:at]), rest[at+len(m.prefix):]
			m.arena.Spend(1)
			limit--
		}
		return append(dst, rest)
	}
	from := 0
	for limit != 1 && m.next() {
		start, end := m.bounds[0], m.bounds[1]
		if end == 0 || start == len(m.text) && m.source == "" {
			continue
		}
		dst, from = append(dst, m.text[from:start]), end
		limit--
	}
	return append(dst, m.text[from:])
}

func bindToMap(r *function.Request) (*function.Bound, error) {
	t := types.MapType(str, str)
	return perWorker(r, newMatcher, func(get func(string) (*matcher, error)) scalar.Op {
		return scalar.NewFallible(func(c *scalar.Call, args []*vec.Vector) *vec.Vector {
			b := batch{c, args, vec.Values[string](args[0]), scalar.Load[string](c.Arena, args[1]), get}
			pairs := eachList(b, func(dst []string, m *matcher, _ int) ([]string, error) {
				if err := m.checkMatches("str_to_map", limit.MaxElements+1); err != nil {
					b.FailBatch(err)
					return dst, err
				}
				return m.appendParts(dst, partsWanted(-1)), nil
			})
			keys, values := splitPairs(b, pairs, scalar.Load[string](c.Arena, args[2]))
			out, err := lists.NewMap(c.Arena, t, pairs.Offsets(), nil, keys, values)
			if err != nil {
				c.FailBatch(err)
				return vec.AllNull(c.Arena, t, c.Len)
			}
			return out
		}, t, str, str, str).WithDefaults(vec.Scalar(str, ","), vec.Scalar(str, ":"))[3-len(r.Args)]
	}), nil
}

func splitPairs(b batch, pairs *vec.Vector, separators []string) (keys, values *vec.Vector) {
	keys, keyTexts := vec.New[string](b.Arena, str, pairs.Child(0).Len)
	values, valueTexts := vec.New[string](b.Arena, str, keys.Len)
	rows, parts := vec.Parents(b.Arena, pairs), vec.Scratch[string](b.Arena, 2)
	for i, pair := range vec.Values[string](pairs.Child(0)) {
		m, err := b.compiled(separators[rows[i]])
		if err != nil {
			b.Fail(int(rows[i]), err)
			break
		}
		b.Arena.Spend(1)
		m.reset(b.Arena, pair)
		parts = m.appendParts(parts[:0], 2)
		if m.err() != nil {
			b.Fail(int(rows[i]), m.err())
			break
		}
		keyTexts[i], valueTexts[i] = parts[0], parts[len(parts)-1]
		if len(parts) == 1 {
			values.SetNull(b.Arena, i)
		}
	}
	return keys, values
}
