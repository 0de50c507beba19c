package text

import (
	"bytes"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/samber/lo"

	"github.com/weft/weft/internal/base/decimal"
	"github.com/weft/weft/internal/base/fault"
	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/fn/builtin/scalar"
	"github.com/weft/weft/internal/fn/function"
	"github.com/weft/weft/types"
)

// A picture is a format of to_char and to_number, such as S$9,990.00.
type picture struct {
	lead, trail string // S, MI or nothing; the trail may be PR too
	dollar      bool
	groups      []string // the digits before the point, split at commas
	point       bool
	decimals    int
	precision   int
}

var pictureSyntax = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(S|MI)?(\$)?((?:[09]+,)*[09]+)?(\.[09]*)?(S|MI|PR)?$`)
})

// pictureOf returns nil for a NULL format.
func pictureOf(arg function.Arg) (*picture, error) {
	if arg.Const(str) == nil {
		return nil, fault.New("DATATYPE_MISMATCH", "the format of a number must be a constant")
	}
	text, ok := function.ConstOf[string](arg, str)
	if !ok {
		return nil, nil
	}
	if m := pictureSyntax().FindStringSubmatch(strings.NewReplacer("G", ",", "D", ".").Replace(strings.ToUpper(text))); m != nil {
		p := &picture{lead: m[1], dollar: m[2] != "", groups: strings.Split(m[3], ","), point: m[4] != "", decimals: max(len(m[4])-1, 0), trail: m[5]}
		p.precision = len(m[3]) - len(p.groups) + 1 + p.decimals
		if p.precision > 0 && (p.lead == "" || p.lead != p.trail) {
			return p, nil
		}
	}
	return nil, fault.New("INVALID_FORMAT", "%q is not a number format, which reads [S or MI] [$] digits 0 or 9 with commas [. digits] [S, MI or PR]",
		fault.Shorten(text, 60))
}

func chooseToChar(args []function.Arg) (scalar.Op, error) {
	t := args[0].Type.Stored()
	if !t.Kind().IsNumber() && t != types.StringType && t != types.VoidType {
		return scalar.NoMatch()
	}
	t = function.DecimalFor(t)
	p, err := pictureOf(args[1])
	if p == nil {
		return scalar.Null(str, t), err
	}
	return scalar.New(func(c *scalar.Call, args []*vec.Vector) *vec.Vector {
		var n numeral
		return scalar.EachText(c, str, func(dst []byte, row int) ([]byte, error) {
			negative := n.set(args[0], row)
			return p.write(dst, n, negative), nil
		})
	}, str, t), nil
}

// write fills an empty buffer. A number with more digits than the picture shows # for each.
func (p *picture) write(dst []byte, n numeral, negative bool) []byte {
	whole, fraction := n.split()
	whole, fraction = bytes.TrimLeft(whole, "0"), bytes.TrimRight(fraction, "0")
	blanks := p.precision - p.decimals - len(whole)
	if blanks < 0 || len(fraction) > p.decimals {
		whole, fraction, blanks = bytes.Repeat([]byte{'#'}, p.precision-p.decimals), bytes.Repeat([]byte{'#'}, p.decimals), 0
	}
	if p.trail == "PR" && negative {
		dst = append(dst, '<')
	}
	dst = appendSign(dst, p.lead, negative)
	if p.dollar {
		dst = append(dst, '$')
	}
	for i, group := range p.groups {
		if i > 0 && digitSet[dst[len(dst)-1]] {
			dst = append(dst, ',')
		} else if i > 0 {
			dst = appendBlank(dst)
		}
		for range len(group) {
			blanks--
			switch {
			case blanks < 0:
				dst, whole = append(dst, whole[0]), whole[1:]
			case group[0] == '0':
				dst = append(dst, '0')
			default:
				dst = appendBlank(dst)
			}
		}
	}
	if p.point {
		if last := len(dst) - 1; last >= 0 && dst[last] == ' ' {
			dst[last] = '0'
		}
		dst = appendAtLeast(append(dst, lo.Ternary[byte](p.decimals > 0, '.', ' ')), fraction, p.decimals)
	}
	return appendSign(dst, p.trail, negative)
}

// appendBlank keeps a leading sign next to the digits.
func appendBlank(dst []byte) []byte {
	return slices.Insert(dst, len(bytes.TrimRight(dst, "+-<")), ' ')
}

func appendSign(dst []byte, style string, negative bool) []byte {
	sign := byte('-')
	switch {
	case style == "":
		return dst
	case style == "PR" && negative:
		sign = '>'
	case style == "PR":
		return append(dst, "  "...)
	case style == "MI" && !negative:
		return append(dst, ' ')
	case !negative:
		sign = '+'
	}
	return slices.Insert(dst, len(bytes.TrimRight(dst, " ")), sign)
}

var errPicture = fault.New("INVALID_FORMAT", "the string doesn't fit the format (use try_to_number to get NULL instead)")

func chooseToNumber(try bool) scalar.Chooser {
	return func(args []function.Arg) (scalar.Op, error) {
		p, err := pictureOf(args[1])
		if p == nil {
			return scalar.Null(types.DecimalType(10, 0), str), err
		}
		if p.precision > types.MaxPrecision {
			return scalar.Op{}, fault.New("DECIMAL_PRECISION_EXCEEDS_MAX_PRECISION", "the format has %d digits, and a decimal at most %d", p.precision, types.MaxPrecision)
		}
		op := scalar.Try1(str, types.DecimalType(p.precision, p.decimals), p.read).Lenient(try)
		op.Fallible = !try
		return op, nil
	}
}

// A numberReader consumes the text of a number.
type numberReader struct {
	rest     string
	value    decimal.Int128
	negative bool
}

func (r *numberReader) take(mark string) (found bool) {
	r.rest, found = strings.CutPrefix(r.rest, mark)
	return found
}

func (r *numberReader) sign(style string) {
	if (style == "S" || style == "MI") && r.take("-") {
		r.negative = !r.negative
	} else if style == "S" {
		r.take("+")
	}
}

// digits reads a run of digits, between which spaces are ignored, and counts them.
func (r *numberReader) digits() (n int) {
	for ; r.rest != "" && (digitSet[r.rest[0]] || r.rest[0] == ' '); r.rest = r.rest[1:] {
		if r.rest[0] != ' ' {
			r.value = r.value.Mul(decimal.Pow10(1)).Add(decimal.FromInt64(int64(r.rest[0] - '0')))
			n++
		}
	}
	return n
}

func (p *picture) read(s string) (decimal.Int128, error) {
	r := numberReader{rest: s}
	bracketed := p.trail == "PR" && r.take("<")
	r.sign(p.lead)
	ok := !p.dollar || r.take("$")
	absent := len(p.groups) - 1 - strings.Count(s, ",") // leading groups that s doesn't reach
	ok = ok && absent >= 0
	total := 0
	for i, group := range p.groups {
		n := 0
		if i >= absent {
			ok = ok && (i == absent || r.take(","))
			n = r.digits()
		}
		ok, total = ok && (n == len(group) || n < len(group) && group[0] == '9'), total+n
	}
	decimals := 0
	if p.point && r.take(".") {
		decimals = r.digits()
	}
	r.sign(p.trail)
	if !ok || decimals > p.decimals || total+decimals == 0 || bracketed && !r.take(">") || strings.TrimSpace(r.rest) != "" {
		return decimal.Int128{}, errPicture
	}
	if r.negative != bracketed {
		r.value = r.value.Neg()
	}
	return r.value.Mul(decimal.Pow10(p.decimals - decimals)), nil
}
