package text

import (
	"bytes"
	"cmp"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/samber/lo"

	"github.com/weft/weft/internal/base/fault"
	"github.com/weft/weft/internal/data/codec"
	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/fn/builtin/factory"
	"github.com/weft/weft/internal/fn/builtin/limit"
	"github.com/weft/weft/internal/fn/builtin/scalar"
	"github.com/weft/weft/internal/fn/function"
	"github.com/weft/weft/types"
)

// A directive is literal text, and then perhaps one conversion of a format.
type directive struct {
	text             string
	arg              int // from 1, or 0 if the conversion takes none
	flags            string
	width, precision int  // -1 if not given
	verb             byte // in lower case; 0 if there is no conversion
	upper            bool
	field            byte // the letter after a t
}

func (d *directive) has(flag byte) bool { return strings.IndexByte(d.flags, flag) >= 0 }

var directiveSyntax = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^%(?:(\d{1,9})\$)?([-#+ 0,(<]*)(\d{1,9})?(?:\.(\d{1,9}))?([sSbBcCdoxXeEfgGaAhH%n]|[tT][HIklMSLNpzZsQBbhAaCYyjmdeRTrDFc])`)
})

func badFormat(format string, args ...any) error {
	return fault.New("INVALID_PARAMETER_VALUE", format, args...)
}

func parseFormat(format string) (all []directive, err error) {
	const mostDirectives = 1 << 17
	number := func(digits string) int {
		n, _ := strconv.Atoi(cmp.Or(digits, "-1")) // the syntax has checked it
		return n
	}
	next, previous := 0, 0
	for {
		at := strings.IndexByte(format, '%')
		if at < 0 {
			return append(all, directive{text: format}), nil
		}
		if len(all) == mostDirectives {
			return nil, fault.New("LIMIT_EXCEEDED", "a format has too many conversions; the limit is %d", mostDirectives)
		}
		m := directiveSyntax().FindStringSubmatch(format[at:])
		if m == nil {
			return nil, badFormat("the format has no known conversion at %q", fault.Shorten(format[at:], 10))
		}
		verb := m[5][0]
		d := directive{text: format[:at], flags: m[2], width: number(m[3]), precision: number(m[4]), verb: verb | 0x20, upper: 'A' <= verb && verb <= 'Z'}
		d.field = m[5][len(m[5])-1]
		if verb != '%' && verb != 'n' {
			d.arg = number(m[1])
			if d.has('<') {
				d.arg = previous
			} else if d.arg < 0 {
				next++
				d.arg = next
			}
			previous = d.arg
			if d.arg == 0 {
				return nil, badFormat("%s refers to no value: they are numbered from 1", m[0])
			}
		}
		all, format = append(all, d), format[at+len(m[0]):]
	}
}

func bindFormatString(r *function.Request) (*function.Bound, error) {
	b := scalar.NewFallible(formatString, str, append([]types.Type{str}, factory.TypesOf(r.Args[1:])...)...).Bind(r)
	b.Domain = nil // it would take every argument to be strict
	return factory.WithModes(b, function.Strict, function.Nullable), nil
}

func formatString(c *scalar.Call, args []*vec.Vector) *vec.Vector {
	formats, parsed := vec.Values[string](args[0]), scalar.Memo[[]directive]{Make: parseFormat}
	if err := checkSizes(c, args, &parsed); err != nil {
		c.FailBatch(err)
		return vec.AllNull(c.Arena, str, c.Len)
	}
	var n numeral
	printout := c.Query.Printout()
	return scalar.EachText(c, str, func(dst []byte, row int) ([]byte, error) {
		directives, err := parsed.Get(formats[row])
		for i := 0; i < len(directives) && err == nil; i++ {
			d := &directives[i]
			if d.arg >= len(args) {
				return nil, badFormat("the format needs a value %d, but there are %d", d.arg, len(args)-1)
			}
			dst, err = d.append(append(dst, d.text...), c, printout, &n, args[d.arg], row)
			dst = c.Arena.Writing(dst)
		}
		return dst, err
	})
}

// checkSizes refuses too much padding, or too many copies of a value, before any is made.
func checkSizes(c *scalar.Call, args []*vec.Vector, parsed *scalar.Memo[[]directive]) error {
	tally := limit.Tally{Function: "format_string"}
	for row, format := range vec.Values[string](args[0]) {
		if c.IsNull(row) {
			continue
		}
		directives, _ := parsed.Get(format) // a bad format fails when its row is reached
		var size int64
		for i := range directives {
			size += directives[i].leastSize(args, row)
			if size > limit.MaxBytes {
				break
			}
		}
		if err := tally.Bytes(size); err != nil {
			return err
		}
	}
	return nil
}

func (d *directive) leastSize(args []*vec.Vector, row int) int64 {
	var whole int64
	if d.verb == 's' && d.precision < 0 && d.arg < len(args) && args[d.arg].Type.Name() == "" && !args[d.arg].Layout().IsFixed() {
		_, whole = args[d.arg].Measure(row, row+1)
	}
	return max(whole, int64(d.width), int64(d.precision))
}

func (d *directive) append(dst []byte, c *scalar.Call, printout *codec.Printout, n *numeral, v *vec.Vector, row int) ([]byte, error) {
	start, kind := len(dst), v.Type.Kind()
	whole := kind.IsInteger() || kind.IsDatetime() // Spark passes a date or timestamp as its count of days or microseconds
	if d.verb == 't' && !v.IsNull(row) {
		dst, err := d.appendTime(dst, c.Zone, v, row)
		return d.finish(c.Arena, dst, start), err
	}
	if whole && vec.HasNanos(v.Type) && v.Type.Name() == "" && !v.IsNull(row) {
		micros, _ := v.TimeAt(row)
		v, row = vec.Scalar(types.BigIntType, micros), 0
	}
	switch {
	case d.verb == 0:
		return dst, nil
	case d.verb == 'n':
		return append(dst, '\n'), nil
	case d.verb == '%':
		dst = append(dst, '%')
	case d.verb == 'b':
		dst = d.cut(strconv.AppendBool(dst, !v.IsNull(row) && (kind != types.KindBoolean || vec.At[bool](v, row))), start)
	case v.IsNull(row), d.verb == 's' && (!whole || v.Type.Name() != ""):
		text, err := printout.Append(dst, v, row)
		if err != nil {
			return nil, scalar.AsFatal(err)
		}
		dst = d.cut(text, start)
	case d.verb == 's':
		dst = d.cut(strconv.AppendInt(dst, v.IntAt(row), 10), start)
	case d.verb == 'h' && (whole || kind.IsFloat() || kind == types.KindBoolean || kind == types.KindString):
		dst = d.cut(strconv.AppendUint(dst, uint64(hashInJava(v, row)), 16), start)
	case d.verb == 'c' && whole:
		dst = utf8.AppendRune(dst, rune(v.IntAt(row)))
	case (d.verb == 'x' || d.verb == 'o') && whole:
		dst = d.appendBits(dst, v, row)
	case d.verb == 'd' && whole, strings.IndexByte("efg", d.verb) >= 0 && kind.IsNumber() && !whole, d.verb == 'a' && kind.IsFloat():
		dst = d.appendNumber(dst, n, v, row)
	default:
		return nil, badFormat("%%%c can't write a value of type %v", d.verb, v.Type)
	}
	return d.finish(c.Arena, dst, start), nil
}

// finish gives the text from start on its case and width.
func (d *directive) finish(a *vec.Arena, dst []byte, start int) []byte {
	if d.upper {
		dst = a.AppendInStints(dst[:start], string(dst[start:]), func(dst []byte, s string) []byte { return append(dst, strings.ToUpper(s)...) })
	}
	if d.width < 0 {
		return dst
	}
	return padAt(dst, lo.Ternary(d.has('-'), len(dst), start), d.width-LengthInJava(vec.StringOf(dst[start:])), ' ')
}

// cut shortens the text from start on to the precision.
func (d *directive) cut(dst []byte, start int) []byte {
	if d.precision < 0 {
		return dst
	}
	return dst[:start+inChars.offset(vec.StringOf(dst[start:]), d.precision)]
}

func (d *directive) appendBits(dst []byte, v *vec.Vector, row int) []byte {
	start, base, prefix := len(dst), 16, "0x"
	if d.verb == 'o' {
		base, prefix = 8, "0"
	}
	if d.has('#') {
		dst = append(dst, prefix...)
	}
	first, unused := len(dst), 64-scalar.Bits(v.Type)
	return d.zeroFill(strconv.AppendUint(dst, uint64(v.IntAt(row))<<unused>>unused, base), start, first)
}

func (d *directive) zeroFill(dst []byte, start, firstDigit int) []byte {
	if !d.has('0') {
		return dst
	}
	return padAt(dst, firstDigit, d.width-(len(dst)-start), '0')
}

func (d *directive) appendNumber(dst []byte, n *numeral, v *vec.Vector, row int) []byte {
	x, _ := floatAt(v, row)
	if math.IsNaN(x) {
		return append(dst, "NaN"...)
	}
	start, negative, closer := len(dst), n.set(v, row), ""
	switch {
	case negative && d.has('('):
		dst, closer = append(dst, '('), ")"
	case negative:
		dst = append(dst, '-')
	case d.has('+'):
		dst = append(dst, '+')
	case d.has(' '):
		dst = append(dst, ' ')
	}
	if math.IsInf(x, 0) {
		return append(append(dst, "Infinity"...), closer...)
	}
	first, decimals := len(dst), d.precision
	if decimals < 0 {
		decimals = 6
	}
	switch d.verb {
	case 'a':
		first += len("0x")
		dst = appendHexFloat(dst, math.Abs(x), d.precision)
	case 'd':
		dst = d.appendFixed(dst, n, 0)
	case 'f':
		dst = d.appendFixed(dst, n, decimals)
	default:
		if d.verb == 'g' {
			decimals = max(decimals-1, 0)
		}
		exponent := n.normalize(decimals)
		if d.verb == 'g' && -4 <= exponent && exponent <= decimals {
			n.set(v, row)
			dst = d.appendFixed(dst, n, decimals-exponent)
			break
		}
		dst = append(d.appendFixed(dst, n, decimals), lo.Ternary(exponent < 0, "e-", "e+")...)
		exponent = max(exponent, -exponent)
		if exponent < 10 {
			dst = append(dst, '0')
		}
		dst = strconv.AppendInt(dst, int64(exponent), 10)
	}
	return d.zeroFill(append(dst, closer...), start, first)
}

func (d *directive) appendFixed(dst []byte, n *numeral, decimals int) []byte {
	n.roundHalfUp(decimals)
	whole, fraction := n.split()
	dst = appendGrouped(dst, whole, lo.Ternary(d.has(','), 3, 0))
	if decimals > 0 || d.has('#') {
		dst = appendAtLeast(append(dst, '.'), fraction, decimals)
	}
	return dst
}

// normalize moves the point to after the first significant digit, rounds, and returns the power of ten.
func (n *numeral) normalize(decimals int) (exponent int) {
	whole, _ := n.split()
	all := slices.DeleteFunc(*n, func(c byte) bool { return c == '.' })
	zeros := len(all) - len(bytes.TrimLeft(all, "0"))
	if zeros == len(all) {
		*n = all[:1]
		return 0
	}
	*n, exponent = slices.Insert(slices.Delete(all, 0, zeros), 1, '.'), len(whole)-1-zeros
	n.roundHalfUp(decimals)
	if (*n)[1] != '.' { // 9.99 has become 10.0
		*n, exponent = (*n)[:1], exponent+1
	}
	return exponent
}
