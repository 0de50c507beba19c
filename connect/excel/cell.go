package excel

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/weft/weft/source"
	"github.com/weft/weft/types"
)

// An appendCell completes an element that is open at its attributes. It adds nothing for NULL.
type appendCell func(dst []byte, row int) ([]byte, error)

type cellsOf func(b source.Batch, column int) (appendCell, error)

func each[T any](put func(dst []byte, value T) ([]byte, error)) cellsOf {
	return func(b source.Batch, column int) (appendCell, error) {
		values, nulls, err := source.Values[T](b, column)
		return func(dst []byte, row int) ([]byte, error) {
			if nulls != nil && nulls[row] {
				return dst, nil
			}
			return put(dst, values[row])
		}, err
	}
}

// cellsFor returns the way to write a type. A value that no number of Excel's holds exactly is written as text.
func cellsFor(t types.Type, sheet source.NewSheet) (cellsOf, error) {
	text := each(func(dst []byte, s string) ([]byte, error) { return appendText(dst, s, textStyle) })
	switch t.Kind() {
	case types.KindBoolean:
		return each(appendBoolean), nil
	case types.KindTinyInt, types.KindSmallInt, types.KindInt, types.KindBigInt:
		return each(appendInteger), nil
	case types.KindDecimal:
		return each(appendExact), nil
	case types.KindFloat:
		return each(func(dst []byte, x float32) ([]byte, error) { return appendFloat(dst, float64(x), 32) }), nil
	case types.KindDouble:
		return each(func(dst []byte, x float64) ([]byte, error) { return appendFloat(dst, x, 64) }), nil
	case types.KindString, types.KindVariant, types.KindUUID, types.KindVoid:
		return text, nil
	case types.KindDate:
		return each(appendDate), nil
	case types.KindTimestamp:
		return each(func(dst []byte, t time.Time) ([]byte, error) {
			if local, ok := sheet.Local(t); ok {
				return appendTimestamp(dst, local)
			}
			return appendText(dst, t.Format(time.RFC3339Nano), textStyle)
		}), nil
	case types.KindTimestampNTZ:
		return each(appendTimestamp), nil
	case types.KindTime:
		return each(appendTimeOfDay), nil
	case types.KindDayTimeInterval:
		return each(appendDuration), nil
	case types.KindArray, types.KindMap, types.KindStruct:
		return nil, fmt.Errorf("a cell can't hold %v; write to_json of it", t)
	case types.KindBinary, types.KindYearMonthInterval, types.KindCalendarInterval:
	}
	if t.Name() == "net/netip.Addr" {
		return text, nil
	}
	return nil, fmt.Errorf("a cell can't hold %v; make a string of it", t)
}

func startCell(dst []byte, style int) []byte {
	if style == plainStyle {
		return dst
	}
	return append(append(dst, ` s="`...), byte('0'+style), '"')
}

func appendBoolean(dst []byte, b bool) ([]byte, error) {
	if b {
		return append(dst, ` t="b"><v>1</v></c>`...), nil
	}
	return append(dst, ` t="b"><v>0</v></c>`...), nil
}

func appendSerial(dst []byte, x float64, bits, style int) []byte {
	format := byte('f')
	if size := math.Abs(x); size >= 1e15 || size != 0 && size < 1e-7 {
		format = 'E'
	}
	return append(strconv.AppendFloat(append(startCell(dst, style), "><v>"...), x, format, -1, bits), "</v></c>"...)
}

func appendInteger(dst []byte, n int64) ([]byte, error) {
	const tooManyDigits = 1e15
	if n <= -tooManyDigits || n >= tooManyDigits {
		return appendText(dst, strconv.FormatInt(n, 10), spelledStyle)
	}
	return append(strconv.AppendInt(append(startCell(dst, integerStyle), "><v>"...), n, 10), "</v></c>"...), nil
}

func appendExact(dst []byte, d types.Decimal) ([]byte, error) {
	text, style := d.String(), plainStyle
	whole, fraction, _ := strings.Cut(strings.TrimPrefix(text, "-"), ".")
	if len(strings.TrimLeft(whole+strings.TrimRight(fraction, "0"), "0")) > maxDigits {
		return appendText(dst, text, spelledStyle)
	}
	if fraction == "" {
		style = integerStyle
	}
	return appendSerial(dst, d.Float64(), 64, style), nil
}

func appendFloat(dst []byte, x float64, bits int) ([]byte, error) {
	if math.IsNaN(x) || math.IsInf(x, 0) {
		return appendText(dst, strings.NewReplacer("+", "", "Inf", "Infinity").Replace(fmt.Sprint(x)), spelledStyle)
	}
	return appendSerial(dst, x, bits, plainStyle), nil
}

// serialOf reports whether a count of days reads back as just so many, and the rest.
func serialOf(days int, rest time.Duration) (serial float64, isExact bool) {
	serial = float64(days) + float64(rest)/float64(day)
	readDays, readRest := split(serial, time.Microsecond)
	return serial, readDays == days && readRest == rest
}

// dayOf reports whether every spreadsheet agrees on a date's number.
func dayOf(d types.Date) (days int, ok bool) {
	days = int(d) - int(types.DateOf(epoch1900))
	return days, days > leapDay && days < serialLimit
}

func appendDate(dst []byte, d types.Date) ([]byte, error) {
	if days, ok := dayOf(d); ok {
		return appendSerial(dst, float64(days), 64, dateStyle), nil
	}
	return appendText(dst, d.String(), textStyle)
}

func appendTimestamp(dst []byte, t time.Time) ([]byte, error) {
	date, clock := types.DateOf(t), types.TimeOfDayOf(t)
	days, ok := dayOf(date)
	if serial, isExact := serialOf(days, time.Duration(clock)); ok && isExact {
		return appendSerial(dst, serial, 64, timestampStyle), nil
	}
	return appendText(dst, date.String()+" "+clock.String(), textStyle)
}

func appendTimeOfDay(dst []byte, t types.TimeOfDay) ([]byte, error) {
	if serial, isExact := serialOf(0, time.Duration(t)); isExact {
		return appendSerial(dst, serial, 64, timeStyle), nil
	}
	return appendText(dst, t.String(), textStyle)
}

// appendDuration writes a negative one as text, since Excel would show ####.
func appendDuration(dst []byte, d time.Duration) ([]byte, error) {
	days, rest := int(d.Abs()/day), d.Abs()%day
	if serial, isExact := serialOf(days, rest); isExact && d >= 0 && days < maxElapsed {
		return appendSerial(dst, serial, 64, elapsedStyle), nil
	}
	return appendText(dst, string(appendInterval(nil, d < 0, days, rest)), textStyle)
}

func appendText(dst []byte, text string, style int) ([]byte, error) {
	if !utf8.ValidString(text) {
		return nil, errors.New("the text is not valid UTF-8")
	}
	if isTooLong(text) {
		return nil, tooLong(text)
	}
	dst = append(startCell(dst, style), ` t="inlineStr"><is><t xml:space="preserve">`...)
	return append(appendEscaped(dst, text), "</t></is></c>"...), nil
}

// isTooLong need not count a very long text, since a unit of UTF-16 has at most three bytes.
func isTooLong(text string) bool {
	return len(text) > maxCellLength && (len(text) > 3*maxCellLength || length(text) > maxCellLength)
}

func tooLong(text string) error {
	return fmt.Errorf("a cell holds at most 32,767 characters, and the text has %d", length(text))
}

// length counts as Excel does.
func length(text string) (units int) {
	for _, r := range text {
		units += utf16.RuneLen(r)
	}
	return units
}

func needsEscape(r rune) bool {
	return r < ' ' && r != '\t' && r != '\n' && r != '\r' || r == 0xFFFE || r == 0xFFFF
}

func appendEscaped(dst []byte, text string) []byte {
	const escapeLength = len("_x0000_")
	for i, r := range text {
		switch {
		case r == '<', r == '>', r == '&', r == '"', r == '\r':
			dst = append(strconv.AppendInt(append(dst, "&#"...), int64(r), 10), ';')
		case needsEscape(r), r == '_' && strings.HasPrefix(text[i:], "_x") && mayEscape(text[i:min(i+escapeLength, len(text))]):
			dst = fmt.Appendf(dst, "_x%04X_", r)
		default:
			dst = utf8.AppendRune(dst, r)
		}
	}
	return dst
}

// mayEscape reports whether text is an escape, or would be if its last character were one.
func mayEscape(text string) bool { return escapes.MatchString(text[:len(text)-1] + "_") }
