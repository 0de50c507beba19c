package text

import (
	"slices"
	"unicode/utf8"

	"github.com/samber/lo"

	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/fn/builtin/factory"
	"github.com/weft/weft/internal/fn/builtin/scalar"
	"github.com/weft/weft/udf"
)

func fills() []udf.Function {
	repeated := scalar.NewFallible(repeat, str, str, integer)
	return []udf.Function{
		factory.Scalar("repeat", "string, count", scalar.Of(repeated), udf.Doc("Repeats a string."), udf.Example("repeat('ab', 2)", "abab")),
		factory.Scalar("space", "count", scalar.Of(repeated.Swap().Default(constText(" "))),
			udf.Doc("Makes a string of spaces."), udf.Example("concat('[', space(2), ']')", "[  ]")),
		factory.Scalar("lpad", "string, length, [padding]", scalar.Choose(byAlphabet(padders("lpad", true), 0, 2)),
			udf.Doc("Pads the start of a string, or cuts its end, to a length."), udf.Example("lpad('7', 3, '0')", "007")),
		factory.Scalar("rpad", "string, length, [padding]", scalar.Choose(byAlphabet(padders("rpad", false), 0, 2)),
			udf.Doc("Pads or cuts the end of a string to a length."), udf.Example("rpad('7', 3, '0')", "700")),
		factory.Scalar("reverse", "string", scalar.Of(scalar.New(reverse, str, str)),
			udf.Doc("Reverses the order of a string's code points."), udf.Example("reverse('né')", "én")),
	}
}

func repeat(c *scalar.Call, args []*vec.Vector) *vec.Vector {
	s, counts := scalar.Load[string](c.Arena, args[0]), scalar.Load[int32](c.Arena, args[1])
	size := func(row int) int64 { return int64(len(s[row])) * int64(max(counts[row], 0)) }
	return scalar.Sized(c, "repeat", str, size, func(dst []byte, row int) []byte { return appendCycle(dst, s[row], int(size(row))) })
}

// appendCycle appends the first size bytes of s repeated without end, doubling as it goes.
func appendCycle(dst []byte, s string, size int) []byte {
	start := len(dst)
	dst = append(dst, s[:min(size, len(s))]...)
	for done := len(dst) - start; done < size; done = len(dst) - start {
		dst = append(dst, dst[start:start+min(done, size-done)]...)
	}
	return dst
}

func padders(name string, atStart bool) func(alphabet) []scalar.Op {
	return func(a alphabet) []scalar.Op {
		t := a.typ()
		return scalar.NewFallible(func(c *scalar.Call, args []*vec.Vector) *vec.Vector {
			s, lengths, pads := vec.Values[string](args[0]), vec.Values[int32](args[1]), scalar.Load[string](c.Arena, args[2])
			kept, padding := vec.Scratch[string](c.Arena, c.Len), vec.Alloc[int](c.Arena, c.Len)
			return scalar.Sized(c, name, t, func(row int) int64 {
				kept[row] = a.left(s[row], lengths[row])
				if missing, pad := int(lengths[row])-a.length(kept[row]), pads[row]; missing > 0 && pad != "" {
					period := a.length(pad)
					padding[row] = missing/period*len(pad) + a.offset(pad, missing%period)
				}
				return int64(len(kept[row]) + padding[row])
			}, func(dst []byte, row int) []byte {
				if atStart {
					return append(appendCycle(dst, pads[row], padding[row]), kept[row]...)
				}
				return appendCycle(append(dst, kept[row]...), pads[row], padding[row])
			})
		}, t, t, integer, t).WithDefaults(vec.Scalar(t, lo.Ternary(a == inBytes, "\x00", " ")))
	}
}

func reverse(c *scalar.Call, args []*vec.Vector) *vec.Vector {
	texts := vec.Values[string](args[0])
	return scalar.Sized(c, "reverse", str, func(row int) int64 { return int64(len(texts[row])) }, func(dst []byte, row int) []byte {
		s := texts[row]
		for len(s) > 2*vec.Stint {
			skipped, _ := vec.CutStint(s[len(s)-2*vec.Stint:]) // it ends between characters, wherever it starts
			start := len(s) - 2*vec.Stint + len(skipped)
			dst, s = appendReversed(dst, s[start:]), s[:start]
			c.Arena.Spend(vec.Stint)
		}
		return appendReversed(dst, s)
	})
}

func appendReversed(dst []byte, s string) []byte {
	if isASCII(s) {
		dst = append(dst, s...)
		slices.Reverse(dst[len(dst)-len(s):])
		return dst
	}
	for s != "" {
		_, size := utf8.DecodeLastRuneInString(s)
		dst, s = append(dst, s[len(s)-size:]...), s[:len(s)-size]
	}
	return dst
}
