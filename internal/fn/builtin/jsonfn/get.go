package jsonfn

import (
	"slices"
	"strings"

	"github.com/weft/weft/internal/data/jsontext"
	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/fn/builtin/scalar"
)

// A style is how a match is written.
type style uint8

const (
	bare      style = iota // a string without its quotes
	quoted                 // as JSON
	flattened              // an array as its elements
)

// An extractor writes what a path matches. Each value that it writes is followed by a comma.
type extractor struct {
	jsontext.Scanner
	out []byte
}

func getObject(c *scalar.Call, args []*vec.Vector) *vec.Vector {
	texts, paths := vec.Values[string](args[0]), vec.Values[string](args[1])
	var steps []jsontext.Step
	parsed := scalar.Memo[[]jsontext.Step]{Make: func(path string) ([]jsontext.Step, error) {
		var ok bool
		steps, ok = jsontext.ParsePath(steps[:0], path)
		return scalar.Checked(steps, ok && !strings.Contains(path, `["`), scalar.ErrNull) // only variant_get takes double quotes
	}}
	e := extractor{Scanner: jsontext.Scanner{Arena: c.Arena}}
	return scalar.EachText(c, str, func(dst []byte, row int) ([]byte, error) {
		path, err := parsed.Get(paths[row])
		if err != nil {
			return nil, err
		}
		found := e.extract(dst, texts[row], path)
		if e.Err() != nil {
			found = e.extract(dst, forPaths.strict(nil, texts[row]), path)
		}
		if !found || e.Err() != nil {
			return nil, scalar.ErrNull
		}
		return e.out[:len(e.out)-1], nil
	})
}

func (e *extractor) extract(dst []byte, text string, path []jsontext.Step) (found bool) {
	e.Reset(text)
	e.out = dst
	return e.match(path, bare)
}

// match reads one value, and reports whether any of it matches.
func (e *extractor) match(path []jsontext.Step, how style) (found bool) {
	kind := e.Peek()
	switch {
	case len(path) == 0 && kind == jsontext.String && how == bare:
		e.out = append(append(e.out, e.Text()...), ',')
		return true
	case len(path) == 0 && kind == jsontext.Array && how == flattened:
		return e.matchEach(nil, flattened) > 0
	case len(path) == 0:
		e.out = append(jsontext.AppendCompact(e.out, &e.Scanner), ',')
		return true
	case path[0].Index == jsontext.ByKey && kind == jsontext.Object:
		for more := e.Enter(); more; more = e.NextMember() {
			if e.Key() == path[0].Key && !found && e.Peek() != jsontext.Null {
				found = e.match(path[1:], how)
			} else {
				e.Skip()
			}
		}
	case path[0].Index == jsontext.Every && kind == jsontext.Array:
		return e.matchAll(path[1:], how)
	case path[0].Index >= 0 && kind == jsontext.Array:
		if startsWithEvery(path[1:]) {
			how = quoted
		}
		for i, more := 0, e.Enter(); more; i, more = i+1, e.NextElement() {
			if i == path[0].Index {
				found = e.match(path[1:], how)
			} else {
				e.Skip()
			}
		}
	default:
		e.Skip()
	}
	return found
}

func startsWithEvery(path []jsontext.Step) bool {
	return len(path) > 0 && path[0].Index == jsontext.Every
}

func (e *extractor) matchEach(path []jsontext.Step, how style) (matches int) {
	for more := e.Enter(); more; more = e.NextElement() {
		if e.match(path, how) {
			matches++
		}
	}
	return matches
}

// matchAll follows [*] by Hive's rules: [*][*] flattens, and the outermost [*] unwraps a lone match.
func (e *extractor) matchAll(rest []jsontext.Step, how style) bool {
	start, unwrap := len(e.out), how != quoted
	if startsWithEvery(rest) {
		rest, how, unwrap = rest[1:], flattened, false
	}
	e.out = append(e.out, '[')
	matches := e.matchEach(rest, max(how, quoted))
	switch {
	case unwrap && matches == 0:
		e.out = e.out[:start]
	case unwrap && matches == 1:
		e.out = slices.Delete(e.out, start, start+1)
	default:
		e.out = append(jsontext.CloseWith(e.out, ']'), ',')
	}
	return matches > 0
}
