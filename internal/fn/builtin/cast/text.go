package cast

import (
	"strings"

	"github.com/weft/weft/internal/base/calendar"
	"github.com/weft/weft/internal/base/decimal"
	"github.com/weft/weft/internal/base/fault"
	"github.com/weft/weft/internal/base/numtext"
	"github.com/weft/weft/internal/base/uuid"
	"github.com/weft/weft/internal/data/codec"
	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/fn/builtin/scalar"
	"github.com/weft/weft/internal/fn/function"
	"github.com/weft/weft/types"
)

func toString(from types.Type) scalar.Op {
	switch {
	case from == types.BinaryType:
		return scalar.Retype(from, types.StringType)
	case codec.IsInferred(from) && from.Kind() == types.KindString:
		return scalar.Retype(from, types.StringType)
	case codec.IsInferred(from) && codec.HasOwnText(from):
		return recode(from, codec.ToText(from))
	case from.Kind().IsInteger() && from.Name() == "":
		return scalar.Text1(from, numtext.AppendInt[int64])
	case from.Kind() == types.KindDecimal && from.Name() == "":
		scale := from.Scale()
		return scalar.Text1(from, func(dst []byte, n decimal.Int128) []byte { return decimal.Append(dst, n, scale) })
	case from == types.DateType:
		return scalar.Text1(from, calendar.AppendDate)
	case from == types.DoubleType:
		return scalar.Text1(from, numtext.AppendDouble)
	}
	op := scalar.New(func(c *scalar.Call, args []*vec.Vector) *vec.Vector {
		printout := c.Query.Printout()
		values, broken := printout.Prepare(c.Arena, args[0])
		return scalar.Composed(c, types.StringType, func(dst []byte, row int) ([]byte, error) {
			if broken != nil {
				return nil, scalar.AsFatal(broken)
			}
			text, err := printout.AppendIn(c.Zone, c.Arena, dst, values, row)
			return text, scalar.AsFatal(err)
		})
	}, types.StringType, from)
	op.Fallible = runsUserCode(from)
	if op.Fallible {
		return op // whose text may be shorter than what it stores
	}
	return op.WritesOut("cast")
}

// runsUserCode reports whether writing a value of type t may call a String method.
func runsUserCode(t types.Type) bool {
	for _, child := range vec.ChildTypes(t) {
		if runsUserCode(child) {
			return true
		}
	}
	return t.Name() != ""
}

func fromString(to types.Type) (scalar.Op, bool) {
	switch to.Kind() {
	case types.KindString, types.KindBinary:
		return scalar.Retype(types.StringType, to), true
	case types.KindBoolean:
		return parser(to, invalid(to), numtext.ParseBool), true
	case types.KindBigInt:
		return parser(to, invalid(to), numtext.ParseInt), true
	case types.KindTinyInt, types.KindSmallInt, types.KindInt:
		bits := scalar.Bits(to)
		return parser(to, invalid(to), func(s string) (int64, bool) {
			n, ok := numtext.ParseInt(s)
			return n, ok && scalar.Wrap(n, bits) == n
		}), true
	case types.KindDecimal:
		return parseDecimal(to), true
	case types.KindFloat:
		return parser(to, invalid(to), numtext.ParseFloat), true
	case types.KindDouble:
		return parser(to, invalid(to), numtext.ParseDouble), true
	case types.KindDate:
		return parser(to, invalid(to), calendar.ParseDate), true
	case types.KindTimestamp:
		return parseTimestamp(to), true
	case types.KindTimestampNTZ:
		return parser(to, invalid(to), calendar.ParseLocal), true
	case types.KindYearMonthInterval, types.KindDayTimeInterval:
		return parseInterval(to), true
	case types.KindCalendarInterval:
		return parseCalendarInterval(to), true
	case types.KindTime:
		return parseTimeOfDay(to), true
	case types.KindUUID:
		return parser(to, invalid(to), uuid.Parse), true
	case types.KindVariant:
		return toVariant(types.StringType)
	case types.KindVoid, types.KindArray, types.KindMap, types.KindStruct:
	}
	return scalar.Op{}, false
}

func parser[R vec.Value](to types.Type, failure error, parse func(string) (R, bool)) scalar.Op {
	return scalar.NewFallible(func(c *scalar.Call, args []*vec.Vector) *vec.Vector {
		out := vec.Scratch[R](c.Arena, c.Len)
		for i, s := range scalar.Load[string](c.Arena, args[0]) {
			var ok bool
			out[i], ok = parse(s)
			if !ok {
				c.Fail(i, failure)
			}
		}
		return scalar.Store(c.Arena, to, out)
	}, to, types.StringType)
}

func parseDecimal(to types.Type) scalar.Op {
	precision, scale := to.Precision(), to.Scale()
	failures := [...]error{
		decimal.Invalid: invalid(to), decimal.Overflow: overflow(to),
		decimal.TooLarge: fault.New("NUMERIC_OUT_OF_SUPPORTED_RANGE", "the value has more than %d digits", decimal.MaxPrecision),
	}
	return scalar.Try1(types.StringType, to, func(s string) (decimal.Int128, error) {
		v, status := decimal.ParseAs(s, precision, scale)
		return v, failures[status]
	})
}

func parseTimestamp(to types.Type) scalar.Op {
	failure := invalid(to)
	return scalar.NewFallible(func(c *scalar.Call, args []*vec.Vector) *vec.Vector {
		texts := scalar.Load[string](c.Arena, args[0])
		return scalar.Each(c, to, func(row int) (int64, error) {
			micros, _, ok := calendar.ParseTimestamp(texts[row], c.Zone)
			if !ok {
				micros, ok = calendar.ParseClock(texts[row], c.Query.Start.UnixMicro(), c.Zone)
			}
			return scalar.Checked(micros, ok, failure)
		})
	}, to, types.StringType)
}

// FromText returns the cast to a date or timestamp of an argument that is read as a string.
func FromText(arg function.Arg, to types.Type) scalar.Op {
	if op, ok := namedMoment(arg, to); ok {
		return op
	}
	return Must(types.StringType, to)
}

// namedMoment casts the constants epoch, now, yesterday, today and tomorrow.
func namedMoment(arg function.Arg, to types.Type) (scalar.Op, bool) {
	if arg.Type != types.StringType || !to.Kind().IsDatetime() {
		return scalar.Op{}, false
	}
	text, _ := function.ConstOf[string](arg, types.StringType)
	word, ok := calendar.ParseNamedTime(text)
	if !ok {
		return scalar.Op{}, false
	}
	t, meaning := vec.MicroTimestampNTZ, word.Local
	if to.Kind() == types.KindTimestamp {
		t, meaning = vec.MicroTimestamp, word.Instant
	}
	return scalar.New(func(c *scalar.Call, _ []*vec.Vector) *vec.Vector {
		return vec.Repeat(c.Arena, vec.Scalar(t, meaning(c.Query.Start.UnixMicro(), c.Zone)), c.Len)
	}, t, types.StringType).Then(Must(t, to)), true
}

// parseCalendarInterval gives NULL for other text, as Spark does even in ANSI mode.
func parseCalendarInterval(to types.Type) scalar.Op {
	return parser(to, scalar.ErrNull, func(s string) (decimal.Int128, bool) {
		m, _, ok := calendar.ParseMixed(s)
		return m.Bits(), ok
	}).OnlyNull()
}

// parseInterval reads what is between the quotes of a literal, or the whole literal.
func parseInterval(to types.Type) scalar.Op {
	first, last := units(to)
	fields := strings.TrimPrefix(to.String(), "interval ")
	failure := fault.New("INVALID_INTERVAL_FORMAT", "the value is not a valid %v (%s)", to, advice)
	return parser(to, failure, func(s string) (int64, bool) {
		before, rest, quoted := strings.Cut(numtext.Trim(s), "'")
		if !quoted {
			return calendar.ParseInterval(s, first, last)
		}
		body, after, _ := strings.Cut(rest, "'")
		before, negative := strings.CutSuffix(before, "-")
		length, ok := calendar.ParseInterval(body, first, last)
		if negative {
			length = -length
		}
		return length, ok && strings.EqualFold(numtext.Trim(strings.TrimSuffix(before, "+")), "interval") &&
			strings.EqualFold(strings.Join(strings.Fields(after), " "), fields)
	})
}
