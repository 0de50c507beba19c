package regex

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/samber/lo"

	"github.com/weft/weft/internal/base/fault"
	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/fn/builtin/factory"
	"github.com/weft/weft/internal/fn/builtin/scalar"
	"github.com/weft/weft/internal/fn/builtin/text"
	"github.com/weft/weft/internal/fn/function"
	"github.com/weft/weft/types"
)

// A likePattern is the runs that the % signs of a pattern separate.
type likePattern []likeRun

// A likeRun is literal texts, with any one character between each and the next.
type likeRun []string

func compileLike(a *vec.Arena, pattern string, escape rune) (likePattern, error) {
	p, escaped := likePattern{nil}, false
	var literal []byte
	endLiteral := func() { p[len(p)-1], literal = append(p[len(p)-1], string(literal)), literal[:0] }
	for at, r := range pattern {
		a.Spend(1)
		switch {
		case escaped && r != '_' && r != '%' && r != escape:
			return nil, fault.New("INVALID_FORMAT", "in a LIKE pattern, %c may escape only _, %% and itself, and not %q", escape, r)
		case !escaped && r == escape:
			escaped = true
		case escaped || r != '_' && r != '%':
			_, size := utf8.DecodeRuneInString(pattern[at:])
			literal, escaped = append(literal, pattern[at:at+size]...), false
		default:
			endLiteral()
			if r == '%' {
				p = append(p, nil)
			}
		}
	}
	if escaped {
		return nil, fault.New("INVALID_FORMAT", "a LIKE pattern can't end with its escape character")
	}
	endLiteral()
	return p, nil
}

// cutPrefix matches the run at the start of s.
func (run likeRun) cutPrefix(s string) (rest string, ok bool) {
	for i, literal := range run {
		if i > 0 {
			_, size := utf8.DecodeRuneInString(s)
			s = s[size:]
			if size == 0 {
				return "", false
			}
		}
		s, ok = strings.CutPrefix(s, literal)
		if !ok {
			return "", false
		}
	}
	return s, true
}

// cutSuffix matches the run at the end of s.
func (run likeRun) cutSuffix(s string) (rest string, ok bool) {
	for i := len(run) - 1; ; i-- {
		s, ok = strings.CutSuffix(s, run[i])
		if !ok || i == 0 {
			return s, ok
		}
		_, size := utf8.DecodeLastRuneInString(s)
		s = s[:len(s)-size]
		if size == 0 {
			return "", false
		}
	}
}

// cutThrough matches the run as early in s as it can, which leaves the most for the runs after it.
func (run likeRun) cutThrough(a *vec.Arena, s string) (rest string, ok bool) {
	for {
		a.Spend(len(run) + len(run[0]) + len(run[len(run)-1]))
		at := strings.Index(s, run[0])
		if at < 0 {
			return "", false
		}
		rest, ok = run.cutPrefix(s[at:])
		if ok || at == len(s) {
			return rest, ok
		}
		_, size := utf8.DecodeRuneInString(s[at:])
		s = s[at+size:]
	}
}

func (p likePattern) matches(a *vec.Arena, s string) bool {
	s, ok := p[0].cutPrefix(s)
	if !ok || len(p) == 1 {
		return ok && s == ""
	}
	s, ok = p[len(p)-1].cutSuffix(s)
	for i := 1; ok && i < len(p)-1; i++ {
		s, ok = p[i].cutThrough(a, s)
	}
	return ok
}

// op returns matches as an Op. It searches a whole batch for the longest text between two %
// signs first, and has plainer functions for the commonest shapes.
func (p likePattern) op() scalar.Op {
	isPlain := len(p) > 1 && !slices.ContainsFunc(p, func(run likeRun) bool { return len(run) > 1 })
	switch prefix, suffix := p[0][0], p[len(p)-1][0]; {
	case !isPlain:
	case len(p) == 2 && suffix == "":
		return scalar.Map1(str, types.BooleanType, func(s string) bool { return strings.HasPrefix(s, prefix) })
	case len(p) == 2 && prefix == "":
		return scalar.Map1(str, types.BooleanType, func(s string) bool { return strings.HasSuffix(s, suffix) })
	case len(p) == 3 && prefix+suffix == "" && p[1][0] != "":
		return text.Containing(p[1][0], nil)
	}
	if len(p) > 2 {
		longest := slices.MaxFunc(slices.Concat(p[1:len(p)-1]...), func(x, y string) int { return len(x) - len(y) })
		if longest != "" {
			return text.Containing(longest, p.matches)
		}
	}
	return scalar.Map1(str, types.BooleanType, func(s string) bool { return p.matches(nil, s) }) // with no literal to search for, it is quick
}

func bindLike(anyCase bool) factory.Binder {
	return func(r *function.Request) (*function.Bound, error) {
		escape := '\\'
		if len(r.Args) > 2 {
			given, _ := function.ConstOf[string](r.Args[2], str)
			if utf8.RuneCountInString(given) != 1 {
				return nil, fault.New("INVALID_ESC", "the escape of LIKE must be one constant character")
			}
			escape, _ = utf8.DecodeRuneInString(given)
		}
		compile := func(a *vec.Arena, pattern string) (likePattern, error) {
			if anyCase {
				pattern = text.LowerOne(a, pattern)
			}
			return compileLike(a, pattern, escape)
		}
		compileUntil := func(ctx context.Context, pattern string) (p likePattern, err error) {
			if len(pattern) <= vec.Stint {
				return compile(nil, pattern)
			}
			a := new(vec.Arena)
			stopped := a.Stoppable(ctx, func() { p, err = compile(a, pattern) })
			return p, cmp.Or(stopped, err)
		}
		folded := func(op scalar.Op) scalar.Op { return lo.Ternary(anyCase, op.Through(0, text.Lower), op) }
		if pattern, ok := function.ConstOf[string](r.Args[1], str); ok && len(pattern) <= vec.Stint {
			if p, err := compile(nil, pattern); err == nil {
				b := folded(p.op()).Bind(r)
				if !anyCase {
					b.Domain = text.PrefixDomain(p[0][0])
				}
				return b, nil
			}
		}
		return perWorker(r, compileUntil, func(get func(string) (likePattern, error)) scalar.Op {
			return folded(scalar.NewFallible(func(c *scalar.Call, args []*vec.Vector) *vec.Vector {
				texts, patterns := scalar.Load[string](c.Arena, args[0]), scalar.Load[string](c.Arena, args[1])
				return scalar.Each(c, types.BooleanType, func(row int) (bool, error) {
					p, err := get(patterns[row])
					return err == nil && p.matches(c.Arena, texts[row]), err
				})
			}, types.BooleanType, str, str))
		}), nil
	}
}
