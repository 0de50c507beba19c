package sqlite

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/weft/weft/connect/internal/sqldb"
	"github.com/weft/weft/source"
	"github.com/weft/weft/types"
)

type (
	column   = sqldb.Column[any]
	decoder  = sqldb.Decoder[any]
	argument = func(source.Value) (any, bool)
)

// A field is a column as it was declared. That binds none of its values, so each is probed. It has
// its declared type if all of them fit that, and otherwise one that holds their storage classes.
type field struct {
	name, ref string
	declared  string // in upper case
	isUTF8    bool
}

const (
	exactInteger = 1 << 53 // in a double
	exactDigits  = 15
)

// as returns a column whose values SQLite compares as weft does, unless arg is nil. The plus sign
// keeps the driver from reading times in its own way.
func (f field) as(d decoder, arg argument) column {
	return column{Name: f.name, Select: "+" + f.ref, Decoder: d, Compare: &sqldb.Comparison{Key: f.ref, Argument: arg}}
}

func (f field) column() column {
	fits, declared := f.declaredColumn()
	class := "nullif(typeof(" + f.ref + "), 'null')"
	c := declared
	c.Probe = &sqldb.Probe[any]{
		Aggregates: []string{
			"min(" + class + ")", "max(" + class + ")",
			fmt.Sprintf("max(CASE WHEN typeof(%s) = 'integer' THEN %[1]s NOT BETWEEN -%d AND %[2]d END)", f.ref, exactInteger),
			"min(" + f.ref + " IS NULL OR ifnull(" + strings.ReplaceAll(fits, "@", f.ref) + ", 0))",
		},
		Settle: func(found []string) column {
			first, last, hasLongIntegers, allFit := found[0], found[1], found[2] == "1", found[3] != "0"
			if !allFit {
				return f.storedColumn(first, last, hasLongIntegers)
			}
			if declared.Type.Kind() == types.KindDecimal && first != "blob" && declared.Type.Precision() <= exactDigits {
				return f.as(declared.Decoder, sqldb.FiniteArgument)
			}
			return declared
		},
	}
	return c
}

var decimalName = regexp.MustCompile(`^(?:DECIMAL|NUMERIC) *\( *(\d+) *(?:, *(\d+) *)?\)$`)

// declaredColumn also returns the test of a value, named @, that is not NULL.
func (f field) declaredColumn() (fits string, _ column) {
	const day = "[0-9][0-9][0-9][0-9]-[0-9][0-9]-[0-9][0-9]"
	const isTimestamp = "typeof(@) = 'text' AND @ GLOB '" + day + "*' AND date(substr(@, 1, 10)) = substr(@, 1, 10) AND " +
		"(julianday(@) NOT NULL OR @ GLOB '* [0-9][0-9]:[0-9][0-9]:[0-9][0-9]* [-+][0-9][0-9][0-9][0-9] *')"
	has := func(part string) bool { return strings.Contains(f.declared, part) }
	switch t, isDecimal := decimalOf(f.declared); {
	case isDecimal:
		return fitsDecimal(t), f.as(sqldb.Decode(t, decodeDecimal), nil)
	case f.declared == "BOOLEAN", f.declared == "BOOL":
		return "typeof(@) = 'integer' AND @ IN (0, 1)", f.as(sqldb.Decode(types.BooleanType, decodeBoolean), sqldb.BooleanArgument)
	case f.declared == "DATE":
		return "typeof(@) = 'text' AND @ GLOB '" + day + "' AND @ = date(@)",
			f.as(sqldb.Parse(types.DateType, types.ParseDate), sqldb.TimeArgument(time.DateOnly, 0, 9999))
	case f.declared == "TIMESTAMP_NTZ":
		return isTimestamp, f.as(sqldb.Parse(types.TimestampNTZType, parseTimestamp), nil)
	case has("TIMESTAMP"), has("DATETIME"):
		return isTimestamp, f.as(sqldb.Parse(types.TimestampType, parseTimestamp), nil)
	case f.declared == "TIME":
		return "typeof(@) = 'text' AND @ GLOB '[0-9][0-9]:*' AND +@ <= '24:00:00' AND @ NOT GLOB '*[^0-9:.]*' AND time(@) NOT NULL",
			f.as(sqldb.Parse(types.TimeType(9), types.ParseTimeOfDay), nil)
	case f.declared == durationName:
		return "typeof(@) = 'integer'", f.as(sqldb.Decode(types.IntervalType(types.Day, types.Second), decodeDuration), nil)
	case f.declared == "UUID":
		return "typeof(@) = 'text' AND @ LIKE '________-____-____-____-____________' AND length(unhex(@, '-')) = 16",
			f.as(sqldb.Parse(types.UUIDType, types.ParseUUID), nil)
	case strings.HasPrefix(f.declared, "JSON"):
		return "typeof(@) = 'text' AND json_valid(@)", f.as(sqldb.Verbatim(sqldb.JSONType), nil)
	case has("INT"):
		return "typeof(@) = 'integer'", f.storedColumn("integer", "integer", true)
	case has("REAL"), has("FLOA"), has("DOUB"), has("NUMERIC"), has("DECIMAL"):
		return "typeof(@) = 'real'", f.storedColumn("real", "real", false)
	case has("BLOB"):
		return "typeof(@) = 'blob'", f.storedColumn("blob", "blob", false)
	}
	return "typeof(@) = 'text'", f.storedColumn("text", "text", false)
}

// storedColumn is given the first and last of the values' classes: blob, integer, real and text.
func (f field) storedColumn(first, last string, hasLongIntegers bool) column {
	switch {
	case first == "blob" && last == "blob":
		return f.as(sqldb.Verbatim(types.BinaryType), nil)
	case first == "blob":
		return f.as(sqldb.Decode(types.BinaryType, decodeText), nil)
	case first == "integer" && last == "integer":
		return f.as(sqldb.Exactly[int64](types.BigIntType), sqldb.IntegerArgument)
	case last == "real" && !hasLongIntegers:
		return f.as(sqldb.Decode(types.DoubleType, decodeDouble), sqldb.FiniteArgument)
	case first != "text":
		return f.as(sqldb.Decode(types.StringType, decodeText), nil)
	}
	// The plus sign also drops the column's affinity, which would make a number of the parameter '10'.
	c := f.as(sqldb.Verbatim(types.StringType), sqldb.TextArgument)
	c.Compare.Key, c.Compare.Unordered = "+"+f.ref+" COLLATE BINARY", !f.isUTF8
	if f.isUTF8 {
		c.Compare.Prefix = "instr(CAST(%s AS BLOB), CAST(%s AS BLOB)) = 1"
	}
	if hasTextAffinity.MatchString(f.declared) && !strings.Contains(f.declared, "INT") {
		c.Compare.Indexed = f.ref
	}
	return c
}

var hasTextAffinity = regexp.MustCompile(`CHAR|CLOB|TEXT`)

func decimalOf(declared string) (types.Type, bool) {
	parts := decimalName.FindStringSubmatch(declared)
	if parts == nil {
		return types.VoidType, false
	}
	precision, _ := strconv.Atoi(parts[1])
	scale, _ := strconv.Atoi(parts[2])
	if precision < 1 || precision > types.MaxPrecision || scale > precision {
		return types.VoidType, false
	}
	return types.DecimalType(precision, scale), true
}

// fitsDecimal takes the bytes of digits too, as which encodeDecimal keeps what a double would round.
func fitsDecimal(t types.Type) string {
	return fmt.Sprintf(`CASE typeof(@) WHEN 'text' THEN 0 WHEN 'blob' THEN CAST(@ AS TEXT) GLOB '*[0-9]' AND CAST(@ AS TEXT) NOT GLOB '*[^-.0-9]*'
		ELSE @ > -1e%d AND @ < 1e%[1]d AND (typeof(@) = 'integer' OR round(@, %d) = @) END`, t.Precision()-t.Scale(), t.Scale())
}

func decodeBoolean(_ *sqldb.Arena, value any) (bool, error) {
	n, ok := value.(int64)
	if !ok || n != 0 && n != 1 {
		return false, sqldb.Misfit(value, types.BooleanType)
	}
	return n == 1, nil
}

func decodeDuration(_ *sqldb.Arena, value any) (time.Duration, error) {
	n, ok := value.(int64)
	if !ok {
		return 0, sqldb.Misfit(value, types.BigIntType)
	}
	return time.Duration(n), nil
}

func decodeDouble(_ *sqldb.Arena, value any) (float64, error) {
	switch x := value.(type) {
	case float64:
		return x, nil
	case int64:
		if -exactInteger <= x && x <= exactInteger {
			return float64(x), nil
		}
	}
	return 0, sqldb.Misfit(value, types.DoubleType)
}

// decodeText gives a float its shortest spelling.
func decodeText(a *sqldb.Arena, value any) (string, error) {
	if text, ok := sqldb.Text(a, value); ok {
		return text, nil
	}
	if x, ok := value.(float64); ok && (x == 0 || math.Abs(x) > 1e-7 && math.Abs(x) < 1e21) {
		return strconv.FormatFloat(x, 'f', -1, 64), nil
	}
	return fmt.Sprint(value), nil
}

func decodeDecimal(a *sqldb.Arena, value any) (types.Decimal, error) {
	if n, ok := value.(int64); ok {
		return types.NewDecimal(n, 0), nil
	}
	text, _ := decodeText(a, value)
	return types.ParseDecimal(text)
}

// timestampLayouts are SQLite's own, and that in which its Go driver writes a time.Time.
var timestampLayouts = []string{
	time.DateTime, time.DateTime + "Z07:00", time.DateTime + " Z07:00", time.DateTime + " -0700",
	time.DateOnly, "2006-01-02 15:04", "2006-01-02 15:04Z07:00",
}

func parseTimestamp(text string) (time.Time, error) {
	const dayLength = len(time.DateOnly)
	if len(text) > dayLength && text[dayLength] == 'T' {
		text = text[:dayLength] + " " + text[dayLength+1:]
	}
	if strings.Count(text, " ") > 2 { // after the offset come the zone's name and the monotonic clock
		text = strings.Join(strings.SplitN(text, " ", 4)[:3], " ")
	}
	for _, layout := range timestampLayouts {
		if t, err := time.Parse(layout, text); err == nil {
			return t.UTC(), nil
		}
	}
	return time.Time{}, errors.ErrUnsupported
}

// durationName has the affinity of integers.
const durationName = "INTERVAL_NANOSECONDS"

// encoderOf returns the type of a new column, and the way to write it, or nil if there is none.
func encoderOf(t types.Type, _ bool) (string, sqldb.Encoder) {
	switch sqldb.KindOf(t) {
	case types.KindBoolean:
		return "BOOLEAN", sqldb.EncodeSame[bool]()
	case types.KindTinyInt, types.KindSmallInt, types.KindInt, types.KindBigInt:
		return "INTEGER", sqldb.EncodeSame[int64]()
	case types.KindDecimal:
		return fmt.Sprintf("DECIMAL(%d,%d)", t.Precision(), t.Scale()), sqldb.Encode(encodeDecimal)
	case types.KindFloat, types.KindDouble:
		return "REAL", sqldb.Encode(func(x float64) (any, error) {
			if math.IsNaN(x) {
				return nil, errors.New("SQLite has no NaN, and would store NULL")
			}
			return x, nil
		})
	case types.KindString, types.KindVoid, types.KindVariant:
		if t == sqldb.JSONType || t.Kind() == types.KindVariant {
			return "JSON TEXT", sqldb.EncodeSame[string]() // JSON alone would make a number of 1.50
		}
		return "TEXT", sqldb.EncodeSame[string]()
	case types.KindBinary:
		return "BLOB", sqldb.EncodeBinary
	case types.KindUUID:
		return "UUID", sqldb.EncodeString[types.UUID]()
	case types.KindDate:
		return "DATE", sqldb.EncodeTime(time.DateOnly)
	case types.KindTimestamp:
		return "TIMESTAMP", sqldb.EncodeTime(sqldb.NanosLayout)
	case types.KindTimestampNTZ:
		return "TIMESTAMP_NTZ", sqldb.EncodeTime(sqldb.NanosLayout)
	case types.KindTime:
		return "TIME", sqldb.EncodeString[types.TimeOfDay]()
	case types.KindDayTimeInterval:
		return durationName, sqldb.Encode(func(d time.Duration) (any, error) { return int64(d), nil })
	case types.KindYearMonthInterval, types.KindCalendarInterval, types.KindArray, types.KindMap, types.KindStruct:
	}
	return "", nil
}

// encodeDecimal gives a number where SQLite has one that is exact, and else the bytes of the digits,
// which alone no affinity converts.
func encodeDecimal(d types.Decimal) (any, error) {
	text := d.String()
	if d.Scale() > 0 {
		text = strings.TrimSuffix(strings.TrimRight(text, "0"), ".")
	}
	if n, err := strconv.ParseInt(text, 10, 64); err == nil {
		return n, nil
	}
	if x := d.Float64(); math.Abs(x) < exactInteger && strconv.FormatFloat(x, 'f', -1, 64) == text {
		return x, nil
	}
	return []byte(d.String()), nil
}
