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

	"github.com/samber/lo"

	"github.com/weft/weft/internal/base/calendar"
	"github.com/weft/weft/internal/base/decimal"
	"github.com/weft/weft/internal/base/fault"
	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/fn/builtin/limit"
	"github.com/weft/weft/internal/fn/builtin/scalar"
	"github.com/weft/weft/internal/fn/function"
	"github.com/weft/weft/types"
)

// A numberStyle is a pattern of Java's DecimalFormat.
type numberStyle struct {
	prefix, suffix           [2]string // of a positive number, and of a negative one
	group                    int
	minWhole, maxWhole       int
	exponentDigits           int // 0 if there is no exponent
	minDecimals, maxDecimals int
	alwaysPoint, percent     bool
}

// mostDecimals is where Java stops for a double.
const mostDecimals = 340

func chooseFormatNumber(args []function.Arg) (scalar.Op, error) {
	t := cmp.Or(args[0].Type.Stored(), types.DoubleType)
	if !t.Kind().IsNumber() {
		return scalar.NoMatch()
	}
	if args[1].Type.Kind() == types.KindString {
		return scalar.NewFallible(func(c *scalar.Call, args []*vec.Vector) *vec.Vector {
			patterns, styles := vec.Values[string](args[1]), scalar.Memo[numberStyle]{Make: parseNumberStyle}
			return formatNumbers(c, args[0], func(row int) (numberStyle, error) { return styles.Get(patterns[row]) })
		}, str, t, str), nil
	}
	return scalar.New(func(c *scalar.Call, args []*vec.Vector) *vec.Vector {
		decimals := vec.Values[int32](args[1])
		return formatNumbers(c, args[0], func(row int) (numberStyle, error) {
			return scalar.Checked(withDecimals(min(int(decimals[row]), mostDecimals)), decimals[row] >= 0, scalar.ErrNull)
		})
	}, str, t, integer).OrNull(), nil
}

func withDecimals(n int) numberStyle {
	return numberStyle{prefix: [2]string{"", "-"}, group: 3, minWhole: 1, minDecimals: n, maxDecimals: n}
}

func formatNumbers(c *scalar.Call, v *vec.Vector, styleOf func(row int) (numberStyle, error)) *vec.Vector {
	var n numeral
	return scalar.EachText(c, str, func(dst []byte, row int) ([]byte, error) {
		style, err := styleOf(row)
		if err != nil {
			return nil, err
		}
		return style.append(dst, &n, v, row), nil
	})
}

// append rounds half to even, from a float's exact value.
func (s *numberStyle) append(dst []byte, n *numeral, v *vec.Vector, row int) []byte {
	x, isFloat := floatAt(v, row)
	negative := math.Signbit(x)
	if isFloat {
		x = math.Abs(x) * lo.Ternary(s.percent, 100.0, 1.0)
		*n = strconv.AppendFloat((*n)[:0], x, 'f', -1, 64)
		if _, fraction := n.split(); len(fraction) > s.maxDecimals && s.exponentDigits == 0 {
			*n = strconv.AppendFloat((*n)[:0], x, 'f', s.maxDecimals, 64)
		}
	} else {
		exact, scale := v.DecimalAt(row), v.Type.Scale()-lo.Ternary(s.percent, 2, 0)
		kept := min(scale, s.maxDecimals)
		if s.exponentDigits > 0 {
			kept = scale
		}
		rounded, _ := decimal.Round(exact.Abs(), scale, kept, decimal.HalfEven) // dropping digits can't overflow
		*n = decimal.Append((*n)[:0], rounded, max(kept, 0))
		*n, negative = padAt(*n, len(*n), -kept, '0'), exact.Sign() < 0
	}
	if math.IsNaN(x) {
		return append(dst, "NaN"...)
	}
	sign := lo.Ternary(negative, 1, 0)
	dst = append(dst, s.prefix[sign]...)
	if math.IsInf(x, 0) {
		return append(append(dst, "∞"...), s.suffix[sign]...)
	}
	if s.exponentDigits > 0 {
		return append(s.appendScientific(dst, n, x), s.suffix[sign]...)
	}
	*n = padAt(*n, 0, s.minWhole, '0')
	whole, fraction := n.split()
	fraction = bytes.TrimRight(fraction, "0")
	hasFraction := len(fraction)+s.minDecimals > 0
	kept := max(len(bytes.TrimLeft(whole, "0")), s.minWhole, lo.Ternary(hasFraction, 0, 1))
	dst = appendGrouped(dst, whole[len(whole)-kept:], s.group)
	if hasFraction || s.alwaysPoint {
		dst = appendAtLeast(append(dst, '.'), fraction, s.minDecimals)
	}
	return append(dst, s.suffix[sign]...)
}

// appendScientific is given the float that n was written from, or 0 if n is exact.
func (s *numberStyle) appendScientific(dst []byte, n *numeral, x float64) []byte {
	most := max(s.maxWhole+s.maxDecimals, 1)
	power := n.normalize(math.MaxInt32)
	if _, fraction := n.split(); len(fraction) >= most {
		// Rounding half up serves for all but a tie, which a float's exact value settles, or else the even digit.
		// Java rounds the tie of a whole float up.
		if string(bytes.TrimRight(fraction[most-1:], "0")) == "5" {
			at := lo.Ternary(most == 1, 0, most) // the last digit that is kept
			last := (*n)[at]
			down := last%2 == 0
			if x != 0 {
				var room [32]byte
				down = x != math.Trunc(x) && strconv.AppendFloat(room[:0], x, 'e', most-1, 64)[at] == last
			}
			fraction[most-1] = lo.Ternary[byte](down, '4', '5')
		}
		power += n.normalize(most - 1)
	}
	digits := bytes.TrimRight(slices.DeleteFunc(*n, func(c byte) bool { return c == '.' }), "0")
	whole := s.minWhole
	if s.maxWhole > 1 && s.maxWhole > s.minWhole { // the exponent is a multiple of maxWhole
		whole = power - s.maxWhole*int(calendar.FloorDiv(int64(power), int64(s.maxWhole))) + 1
	}
	exponent := lo.Ternary(len(digits) == 0, 0, power+1-whole)
	digits = padAt(digits, len(digits), max(s.minWhole+s.minDecimals, whole)-len(digits), '0')
	dst = append(dst, digits[:whole]...)
	if len(digits) > whole || s.alwaysPoint {
		dst = append(append(dst, '.'), digits[whole:]...)
	}
	dst = append(dst, lo.Ternary(exponent < 0, "E-", "E")...)
	start := len(dst)
	dst = strconv.AppendInt(dst, int64(max(exponent, -exponent)), 10)
	return padAt(dst, start, s.exponentDigits-(len(dst)-start), '0')
}

var numberPattern = sync.OnceValue(func() *regexp.Regexp {
	const affix = `((?:'[^']*'|[^'#0,.;])*)`
	return regexp.MustCompile(`^` + affix + `([#,]*[0,]*)(\.0*#*)?(E0+)?` + affix + `(?:;` + affix + `[#0,.]*(?:E0+)?` + affix + `)?$`)
})

func parseNumberStyle(text string) (numberStyle, error) {
	if text == "" {
		return withDecimals(0), nil
	}
	if err := limit.CheckPattern(text); err != nil {
		return numberStyle{}, err
	}
	m := numberPattern().FindStringSubmatch(text)
	if m == nil || strings.HasSuffix(m[2], ",") {
		return numberStyle{}, fault.New("INVALID_FORMAT", "the pattern must be a prefix, then #, 0, commas and a point, perhaps an exponent such as E0, then a suffix")
	}
	whole, fraction, exponent := m[2], m[3], m[4]
	m = slices.Delete(m, 4, 5)
	s := numberStyle{
		minWhole: strings.Count(whole, "0"), minDecimals: strings.Count(fraction, "0"), maxDecimals: max(len(fraction)-1, 0),
		maxWhole: len(whole) - strings.Count(whole, ","), exponentDigits: max(len(exponent)-1, 0),
		alwaysPoint: fraction == "." || whole == "" && fraction != "",
	}
	if comma := strings.LastIndexByte(whole, ','); comma >= 0 {
		s.group = len(whole) - comma - 1
	}
	if s.minWhole+s.minDecimals == 0 && fraction != "" { // Java reads #.# as 0.#, and .# as .0
		s.minWhole, s.minDecimals = min(len(whole), 1), 1-min(len(whole), 1)
	}
	s.prefix, s.suffix = [2]string{s.unquote(m[1]), s.unquote(m[5])}, [2]string{s.unquote(m[4]), s.unquote(m[6])}
	if m[5]+m[6] == "" {
		s.prefix[1], s.suffix[1] = "-"+s.prefix[0], s.suffix[0]
	}
	return s, nil
}

// unquote returns the text of a prefix or suffix, and notes a percent sign outside quotes.
func (s *numberStyle) unquote(affix string) string {
	pieces := strings.Split(affix, "'")
	for i, piece := range pieces {
		s.percent = s.percent || i%2 == 0 && strings.Contains(piece, "%")
		if piece == "" && 0 < i && i < len(pieces)-1 {
			pieces[i] = "'"
		}
	}
	return strings.Join(pieces, "")
}
