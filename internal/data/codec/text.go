package codec

import (
	"fmt"
	"reflect"
	"strconv"
	"sync"

	"github.com/weft/weft/internal/base/calendar"
	"github.com/weft/weft/internal/base/decimal"
	"github.com/weft/weft/internal/base/numtext"
	"github.com/weft/weft/internal/base/typedesc"
	"github.com/weft/weft/internal/base/usertype"
	"github.com/weft/weft/internal/base/uuid"
	"github.com/weft/weft/internal/data/variant"
	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/types"
)

// AppendText appends a row of v, in any encoding and form, as CAST(value AS STRING)
// writes it in UTC. A NULL, which has such text only inside a nested value, is "null". Where
// a user-defined type's code fails, the stored form is written.
func AppendText(dst []byte, v *vec.Vector, row int) []byte {
	return new(textWriter).append(dst, v, row)
}

type textWriter struct {
	printout *Printout
	arena    *vec.Arena // unless nil, is told of long values by [vec.Arena.Writing]
	zone     calendar.Zone
	display  bool  // as a table shows values: NULL in capitals, and binary in hexadecimal
	err      error // the first failure of user code
}

func (w *textWriter) append(dst []byte, v *vec.Vector, row int) []byte {
	switch {
	case v.IsNull(row) && w.display:
		return append(dst, "NULL"...)
	case v.IsNull(row):
		return append(dst, "null"...)
	}
	dst = w.arena.Writing(dst)
	v, row = v.Resolve(row)
	if v.Type.Name() != "" {
		text, ok, err := w.appendUser(dst, v, row)
		if ok {
			return text
		}
		if err != nil && w.err == nil {
			w.err = fmt.Errorf("printing the %v stored as %s: %w", v.Type, Excerpt(v, row), err)
		}
	}
	switch kind := v.Type.Kind(); {
	case kind == types.KindArray:
		return append(appendParts(append(dst, '['), v, row, "", w.append), ']')
	case kind == types.KindMap:
		return append(appendParts(append(dst, '{'), v, row, " -> ", w.append), '}')
	case kind == types.KindStruct:
		return append(appendParts(append(dst, '{'), v, row, ", ", w.append), '}')
	case kind == types.KindBinary && w.display:
		return fmt.Appendf(dst, "[% X]", vec.At[string](v, row))
	case kind == types.KindTimestamp && !w.zone.IsUTC():
		micros, nanos := v.TimeAt(row)
		return calendar.AppendTimestampNanos(dst, w.zone.FromUTC(micros), nanos)
	case kind == types.KindVariant:
		return variant.Of(vec.At[string](v, row)).AppendJSONIn(w.arena, dst, w.zone)
	}
	return AppendScalar(dst, v, row)
}

// appendParts writes a nested value's entries with commas between them, and the
// parts of each entry with sep between them.
func appendParts(dst []byte, v *vec.Vector, row int, sep string, each func([]byte, *vec.Vector, int) []byte) []byte {
	lo, hi := row, row+1
	if v.Layout() == vec.List {
		lo, hi = int(v.Offsets()[row]), int(v.Offsets()[row+1])
	}
	for i := lo; i < hi; i++ {
		if i > lo {
			dst = append(dst, ", "...)
		}
		for c, child := range v.Children() {
			if c > 0 {
				dst = append(dst, sep...)
			}
			dst = each(dst, child, i)
		}
	}
	return dst
}

// AppendScalar appends the text of a value that is neither NULL nor nested. A user-defined
// type is written as it is stored.
func AppendScalar(dst []byte, v *vec.Vector, row int) []byte {
	from, to := v.Type.Units()
	switch v.Type.Kind() {
	case types.KindBoolean:
		return strconv.AppendBool(dst, vec.At[bool](v, row))
	case types.KindTinyInt, types.KindSmallInt, types.KindInt, types.KindBigInt:
		return numtext.AppendInt(dst, v.IntAt(row))
	case types.KindDecimal:
		return decimal.Append(dst, v.DecimalAt(row), v.Type.Scale())
	case types.KindFloat:
		return numtext.AppendFloat(dst, vec.At[float32](v, row))
	case types.KindDouble:
		return numtext.AppendDouble(dst, vec.At[float64](v, row))
	case types.KindVariant:
		return variant.Of(vec.At[string](v, row)).AppendJSON(dst)
	case types.KindString, types.KindBinary:
		return append(dst, vec.At[string](v, row)...)
	case types.KindDate:
		return calendar.AppendDate(dst, vec.At[int32](v, row))
	case types.KindTimestamp, types.KindTimestampNTZ:
		micros, nanos := v.TimeAt(row)
		return calendar.AppendTimestampNanos(dst, micros, nanos)
	case types.KindYearMonthInterval:
		return calendar.AppendInterval(dst, v.IntAt(row), 0, calendar.Unit(from), calendar.Unit(to))
	case types.KindDayTimeInterval:
		micros, nanos := v.TimeAt(row)
		return calendar.AppendInterval(dst, micros, nanos, calendar.Unit(from), calendar.Unit(to))
	case types.KindCalendarInterval:
		return calendar.MixedOf(v.DecimalAt(row)).Append(dst)
	case types.KindTime:
		return calendar.AppendTimeOfDay(dst, v.IntAt(row))
	case types.KindUUID:
		return uuid.Append(dst, v.DecimalAt(row))
	case types.KindVoid, types.KindArray, types.KindMap, types.KindStruct:
	}
	panic("codec: " + v.Type.String() + " has no scalar values")
}

// A printer loads values of a user-defined type that has a String method.
type printer struct {
	goType reflect.Type
	step   decodeStep // nil if there is no such method
}

var printers sync.Map // types.Type → printer

func printerOf(t types.Type) printer {
	if p, ok := printers.Load(t); ok {
		return p.(printer)
	}
	p, stringer := printer{goType: usertype.Named(t.Name()).Go}, reflect.TypeFor[fmt.Stringer]()
	if p.goType.Implements(stringer) || reflect.PointerTo(p.goType).Implements(stringer) {
		if step, err := compileDecode(p.goType, t); err == nil {
			p.step = step
		}
	}
	printers.Store(t, p)
	return p
}

// appendUser writes a value through its type's String method, or else its MarshalText.
func (w *textWriter) appendUser(dst []byte, v *vec.Vector, row int) (text []byte, ok bool, err error) {
	user := typedesc.UserOf(v.Type)
	if user.Inferred {
		return AppendOwnText(dst, v, row)
	}
	if user.Foreign {
		printer := PrinterOf(v.Type)
		if printer == nil {
			return nil, false, nil
		}
		texts, err := printer(w.printout, vec.Slice(nil, v, row, row+1))
		if err != nil {
			return nil, false, err
		}
		return append(dst, texts[0]...), true, nil
	}
	p := printerOf(v.Type)
	if p.step == nil {
		return AppendOwnText(dst, v, row)
	}
	value := reflect.New(p.goType)
	if failure := p.step(nil, one(value.UnsafePointer(), p.goType.Size()), vec.Slice(nil, v, row, row+1), nil); failure != nil {
		return nil, false, failure
	}
	if p.goType.Kind() == reflect.Pointer {
		value = value.Elem()
	}
	defer usertype.Recover(&err)
	return append(dst, value.Interface().(fmt.Stringer).String()...), true, nil
}
