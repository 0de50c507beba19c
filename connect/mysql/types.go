package mysql

import (
	"context"
	"database/sql"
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
	column  = sqldb.Column[any]
	decoder = sqldb.Decoder[any]
)

// A field is a column as the server describes it.
type field struct {
	name       string
	kind       string // as decimal, or what a comment of ours says
	size       int    // the first number in brackets, if any
	scale      int    // the second
	isUnsigned bool
	isRounded  bool // a float may have declared places, to which the server compares it
	isUnicode  bool // its text can be compared with any
}

// The comments by which a table that weft creates keeps the types that MySQL lacks.
const (
	commentPrefix = "weft:"
	instantKind   = "instant"
	intervalKind  = "interval"
)

var typeText = regexp.MustCompile(`^(\w+)(?:\((\d+)(?:,(\d+))?\))?`)

func (d *driver) tableFields(ctx context.Context, table sqldb.Name) ([]field, error) {
	rows, err := d.Texts(ctx, "SHOW FULL COLUMNS FROM "+table.Quoted)
	fields := make([]field, len(rows))
	for i, row := range rows {
		name, declared, collation, comment := row[0], strings.ToLower(row[1]), row[2], row[8]
		parts := typeText.FindStringSubmatch(declared)
		if parts == nil {
			return nil, fmt.Errorf("its column %q has the unknown type %q", name, declared)
		}
		f := field{name: name, kind: parts[1], isUnsigned: strings.Contains(declared, " unsigned"), isRounded: parts[3] != ""}
		f.size, _ = strconv.Atoi(parts[2])
		f.scale, _ = strconv.Atoi(parts[3])
		f.isUnicode = strings.HasPrefix(collation, "utf8mb4")
		if kind, isOurs := strings.CutPrefix(comment, commentPrefix); isOurs && standsFor[kind] == f.kind {
			f.kind = kind
		}
		fields[i] = f
	}
	return fields, err
}

// standsFor has the server's type for each of our comments.
var standsFor = map[string]string{instantKind: "datetime", intervalKind: "time", "uuid": "char", "json": "longtext"}

func queryFields(columns []*sql.ColumnType) []field {
	fields := make([]field, len(columns))
	for i, c := range columns {
		f := field{name: c.Name(), isRounded: true}
		f.kind, f.isUnsigned = strings.CutPrefix(strings.ToLower(c.DatabaseTypeName()), "unsigned ")
		if precision, scale, ok := c.DecimalSize(); ok && f.kind == "decimal" {
			f.size, f.scale = int(max(precision, scale, 1)), int(scale)
		}
		fields[i] = f
	}
	return fields
}

var (
	unsignedType = types.DecimalType(20, 0)
	dayTimeType  = types.IntervalType(types.Day, types.Second)
)

// integers has the type of each when it is signed, and when it is not.
var integers = map[string][2]types.Type{
	"tinyint": {types.TinyIntType, types.SmallIntType}, "smallint": {types.SmallIntType, types.IntType},
	"mediumint": {types.IntType, types.IntType}, "int": {types.IntType, types.BigIntType}, "bigint": {types.BigIntType, unsignedType},
}

type argument = func(source.Value) (any, bool)

// A reading makes the columns of one field.
type reading struct {
	field
	ref string
}

// as returns a column whose values the server compares as weft does, unless arg is nil.
func (r reading) as(d decoder, cast string, arg argument) column {
	return column{Name: r.name, Select: r.ref, Decoder: d, Compare: &sqldb.Comparison{Key: r.ref, Cast: cast, Argument: arg}}
}

func (d *driver) columnOf(f field) column {
	r := reading{f, d.Quote(f.name)}
	switch f.kind {
	case "tinyint", "smallint", "mediumint", "int", "bigint":
		return r.integer(d.hasBooleans)
	case "year": // the server takes 24 for 2024
		return r.as(sqldb.Exactly[int64](types.SmallIntType), "", nil)
	case "bit":
		return r.bits()
	case "decimal":
		return r.decimal()
	case "float":
		return r.float(sqldb.Exactly[float32](types.FloatType))
	case "double":
		return r.float(sqldb.Exactly[float64](types.DoubleType))
	case "date", "datetime", "timestamp", instantKind:
		return r.datetime(d.zeroDateIsNull)
	case "time":
		return r.time()
	case intervalKind:
		return r.as(sqldb.Parse(dayTimeType, parseDuration), "", nil)
	case "char", "varchar", "tinytext", "text", "mediumtext", "longtext":
		return r.text()
	case "binary", "varbinary", "tinyblob", "blob", "mediumblob", "longblob":
		return r.as(sqldb.Verbatim(types.BinaryType), "CAST(%s AS BINARY)", sqldb.BinaryArgument)
	case "json":
		return r.as(sqldb.Verbatim(sqldb.JSONType), "", nil)
	case "uuid":
		return r.as(sqldb.Parse(types.UUIDType, types.ParseUUID), "", nil)
	case "enum", "set", "inet4", "inet6", "null":
		return r.as(sqldb.Verbatim(types.StringType), "", nil)
	}
	return r.as(sqldb.Verbatim(types.BinaryType), "", nil)
}

func (r reading) integer(hasBooleans bool) column {
	switch {
	case r.kind == "tinyint" && r.size == 1 && hasBooleans:
		return r.as(sqldb.Decode(types.BooleanType, decodeBoolean), "", sqldb.BooleanArgument)
	case r.kind == "bigint" && r.isUnsigned:
		return r.as(sqldb.Decode(unsignedType, decodeUnsigned), "CAST(%s AS DECIMAL(20))", sqldb.DecimalArgument)
	case r.isUnsigned:
		return r.as(sqldb.Exactly[int64](integers[r.kind][1]), "", sqldb.IntegerArgument)
	}
	return r.as(sqldb.Exactly[int64](integers[r.kind][0]), "", sqldb.IntegerArgument)
}

func decodeBoolean(_ *sqldb.Arena, value any) (bool, error) {
	n, ok := value.(int64)
	if !ok || n != 0 && n != 1 {
		return false, fmt.Errorf("%v is no boolean; tinyInt1isBit=false in the URL reads tinyint(1) as a number", value)
	}
	return n == 1, nil
}

// decodeUnsigned is given text for what an int64 lacks.
func decodeUnsigned(a *sqldb.Arena, value any) (uint64, error) {
	switch n := value.(type) {
	case uint64:
		return n, nil
	case int64:
		if n >= 0 {
			return uint64(n), nil
		}
	}
	text, _ := sqldb.Text(a, value)
	n, err := strconv.ParseUint(text, 10, 64)
	if err != nil {
		return 0, sqldb.Misfit(value, unsignedType)
	}
	return n, nil
}

// bits are selected as a number, since the server sends bytes for a column and digits for an expression.
func (r reading) bits() column {
	d := sqldb.Decode(unsignedType, decodeUnsigned)
	switch {
	case r.size == 1:
		d = sqldb.Decode(types.BooleanType, decodeBoolean)
	case r.size > 1 && r.size < 64:
		d = sqldb.Exactly[int64](types.BigIntType)
	}
	c := r.as(d, "", nil)
	c.Select = "CAST(" + r.ref + " AS UNSIGNED)"
	return c
}

func (r reading) decimal() column {
	as := func(t types.Type) column {
		return r.as(sqldb.Parse(t, types.ParseDecimal), fmt.Sprintf("CAST(%%s AS DECIMAL(%d,%d))", t.Precision(), t.Scale()), sqldb.DecimalArgument)
	}
	if r.size <= types.MaxPrecision {
		return as(types.DecimalType(r.size, r.scale))
	}
	c := as(types.DecimalType(types.MaxPrecision, min(r.scale, types.MaxPrecision)))
	c.Probe = &sqldb.Probe[any]{Aggregates: []string{"max(abs(" + r.ref + "))"}, Settle: func(found []string) column {
		if t, ok := sqldb.WidestDecimal(found[0], r.scale); ok {
			return as(t)
		}
		return r.as(sqldb.Verbatim(types.StringType), "", nil)
	}}
	return c
}

func (r reading) float(d decoder) column {
	if r.isRounded {
		return r.as(d, "", nil)
	}
	return r.as(d, "", sqldb.FiniteArgument)
}

// text is compared by its bytes in UTF-8, since collations ignore case, accents and padding.
func (r reading) text() column {
	c := r.as(sqldb.Verbatim(types.StringType), "", sqldb.TextArgument)
	c.Compare.Key, c.Compare.Prefix = "CAST(CONVERT("+r.ref+" USING utf8mb4) AS BINARY)", "INSTR(%s, %s) = 1"
	if r.isUnicode {
		c.Compare.Indexed = r.ref
	}
	return c
}

func (r reading) datetime(zeroIsNull bool) column {
	t, layout, cast, firstYear, lastYear := types.TimestampType, sqldb.MicrosLayout, "CAST(%s AS DATETIME(6))", 1000, 9999
	switch r.kind {
	case "date":
		t, layout, cast = types.DateType, time.DateOnly, "CAST(%s AS DATE)"
	case "datetime":
		t = types.TimestampNTZType
	case "timestamp":
		firstYear, lastYear = 1971, 2037
	}
	c := r.as(sqldb.Decode(t, func(a *sqldb.Arena, value any) (sql.Null[time.Time], error) {
		text, _ := sqldb.Text(a, value)
		parsed, err := time.Parse(layout, text)
		switch isZero := strings.HasPrefix(text, "0000-00-00"); {
		case isZero && !zeroIsNull:
			err = fmt.Errorf("%s is no date; zeroDateTimeBehavior=convertToNull in the URL reads it as NULL", text)
		case isZero:
			return sql.Null[time.Time]{}, nil
		case err != nil:
			err = sqldb.Misfit(value, t)
		}
		return sql.Null[time.Time]{V: parsed, Valid: true}, err
	}), cast, sqldb.TimeArgument(layout, firstYear, lastYear))
	if zeroIsNull {
		c.Compare = nil
	}
	return c
}

// time is a time of day, unless some value shows that it is a duration.
func (r reading) time() column {
	clock := r.as(sqldb.Parse(types.TimeType(6), types.ParseTimeOfDay), "CAST(%s AS TIME(6))", sqldb.ClockArgument)
	c := clock
	c.Probe = &sqldb.Probe[any]{
		Aggregates: []string{"max(" + r.ref + " NOT BETWEEN TIME'00:00:00' AND TIME'23:59:59.999999')"},
		Settle: func(found []string) column {
			if found[0] != "1" {
				return clock
			}
			return r.as(sqldb.Parse(dayTimeType, parseDuration), "", nil)
		},
	}
	return c
}

// parseDuration reads -838:59:59.5.
func parseDuration(text string) (time.Duration, error) {
	return time.ParseDuration(strings.Replace(strings.Replace(text, ":", "h", 1), ":", "m", 1) + "s")
}

func formatDuration(d time.Duration) string {
	sign := ""
	if d < 0 {
		sign, d = "-", d.Abs()
	}
	return fmt.Sprintf("%s%02d:%02d:%02d.%06d", sign, d/time.Hour, d/time.Minute%60, d/time.Second%60, d%time.Second/time.Microsecond)
}

// encoderOf returns the type of a new column, and the way to write it, or nil if there is none.
// Text and binary are the types of strings and of bytes.
func encoderOf(t types.Type, text, binary string) (string, sqldb.Encoder) {
	noted := func(typeName, kind string) string { return typeName + " COMMENT '" + commentPrefix + kind + "'" }
	switch sqldb.KindOf(t) {
	case types.KindBoolean:
		return "BOOLEAN", sqldb.EncodeSame[bool]()
	case types.KindTinyInt, types.KindSmallInt, types.KindInt, types.KindBigInt:
		return t.Kind().String(), sqldb.EncodeSame[int64]()
	case types.KindDecimal:
		return fmt.Sprintf("DECIMAL(%d,%d)", t.Precision(), t.Scale()), sqldb.EncodeString[types.Decimal]()
	case types.KindFloat, types.KindDouble:
		return t.Kind().String(), sqldb.Encode(func(x float64) (any, error) {
			if math.IsNaN(x) || math.IsInf(x, 0) {
				return nil, fmt.Errorf("MySQL has no %v", x)
			}
			return x, nil
		})
	case types.KindString, types.KindVoid, types.KindVariant:
		if t == sqldb.JSONType || t.Kind() == types.KindVariant {
			text = noted("JSON", "json")
		}
		return text, sqldb.EncodeSame[string]()
	case types.KindBinary:
		return binary, sqldb.EncodeBinary
	case types.KindUUID:
		return noted("CHAR(36) CHARACTER SET ascii", "uuid"), sqldb.EncodeString[types.UUID]()
	case types.KindDate:
		return "DATE", sqldb.EncodeTime(time.DateOnly)
	case types.KindTimestamp: // a TIMESTAMP would end in 2038
		return noted("DATETIME(6)", instantKind), sqldb.EncodeTime(sqldb.MicrosLayout)
	case types.KindTimestampNTZ:
		return "DATETIME(6)", sqldb.EncodeTime(sqldb.MicrosLayout)
	case types.KindTime:
		return "TIME(6)", encodeDuration
	case types.KindDayTimeInterval:
		return noted("TIME(6)", intervalKind), encodeDuration
	case types.KindYearMonthInterval, types.KindCalendarInterval, types.KindArray, types.KindMap, types.KindStruct:
	}
	return "", nil
}

var encodeDuration = sqldb.Encode(func(d time.Duration) (any, error) { return formatDuration(d), nil })
