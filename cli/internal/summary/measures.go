package summary

import (
	"math"

	"github.com/weft/weft/expr"
	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/fn/function"
	"github.com/weft/weft/types"
)

// measures say how the values of one type are summarised.
type measures struct {
	text   expr.Expr // is the same only for equal values
	listed bool      // and fit to be shown

	ordered *expr.Expr                // what has a range, if anything
	show    func(expr.Expr) expr.Expr // spells a bound of it

	placed expr.Expr                 // what has a histogram: ordered, with the values that aren't finite
	place  func(expr.Expr) expr.Expr // turns that into a double; nil if there is no histogram

	whole    bool // places are whole numbers
	counted  bool // and each stands for one value
	floating bool // the places are the values themselves

	finer *expr.Expr // is true of a value that lies between places, so that they can't be counted after all
}

func asText(e expr.Expr) expr.Expr   { return e.Cast(types.StringType) }
func asDouble(e expr.Expr) expr.Expr { return e.Cast(types.DoubleType) }

// epochMicros counts a timestamp's microseconds. One without a zone stays clear of the session's, which skips some hours.
func epochMicros(kind types.Kind, e expr.Expr) expr.Expr {
	if kind == types.KindTimestamp {
		return expr.Call("unix_micros", e)
	}
	return e.Sub(expr.Parse("TIMESTAMP_NTZ '1970-01-01'")).Cast(types.DecimalType(20, 6)).Mul(int32(1e6)).Cast(types.BigIntType)
}

func measure(t types.Type, value expr.Expr) measures {
	m := measures{text: asText(value), listed: true, ordered: &value, show: asText, placed: value}
	switch kind := t.Kind(); {
	case t.Name() != "":
		if kind.IsNested() || kind == types.KindVariant || !function.Sortable(t) {
			m.ordered = nil
		}
	case kind == types.KindVoid, kind == types.KindCalendarInterval:
		m.ordered = nil
	case kind.IsInteger():
		m.place, m.whole, m.counted = asDouble, true, true
	case kind == types.KindDecimal:
		m.place, m.whole = asDouble, t.Scale() == 0
	case kind == types.KindFloat, kind == types.KindDouble:
		m.ordered = new(expr.When(value.Between(-math.MaxFloat64, math.MaxFloat64), value))
		m.place, m.floating = asDouble, true
	case kind == types.KindDate:
		m.place = func(e expr.Expr) expr.Expr { return asDouble(expr.Call("unix_date", e)) }
		m.whole, m.counted = true, true
	case kind == types.KindTimestamp, kind == types.KindTimestampNTZ:
		coarse := vec.InMicros(t)
		m.place = func(e expr.Expr) expr.Expr { return asDouble(epochMicros(kind, e.Cast(coarse))) }
		m.whole, m.counted, m.finer = true, true, new(value.Ne(value.Cast(coarse)))
	case kind == types.KindYearMonthInterval, kind == types.KindDayTimeInterval:
		m.place = func(e expr.Expr) expr.Expr { return asDouble(e.Cast(types.DecimalType(38, 6))) }
	case kind == types.KindBinary:
		m.show = func(e expr.Expr) expr.Expr { return expr.Call("hex", e) }
		m.text = m.show(value)
	case kind == types.KindVariant:
		m.text, m.ordered = expr.Call("to_json", value), nil
	case kind.IsNested():
		// Either alone would confuse some values: text has no quotes, and JSON no microseconds.
		m.text, m.listed, m.ordered = expr.Call("concat", m.text, expr.Call("to_json", value)), false, nil
		if kind != types.KindStruct {
			m.placed = expr.Call("size", value)
			m.ordered, m.place, m.whole = new(m.placed), asDouble, true
			m.show = func(e expr.Expr) expr.Expr { return expr.Call("concat", expr.Lit("length "), asText(e)) }
		}
	}
	return m
}
