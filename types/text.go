package types

import (
	"fmt"
	"strings"
)

var kindNames = [...]string{
	"void", "boolean", "tinyint", "smallint", "int", "bigint", "decimal", "float", "double", "string", "binary",
	"date", "timestamp", "timestamp_ntz", "year-month interval", "day-time interval", "array", "map", "struct", "variant",
}

// String returns the family's name, such as "decimal".
func (k Kind) String() string {
	if int(k) >= len(kindNames) {
		return fmt.Sprintf("Kind(%d)", uint8(k))
	}
	return kindNames[k]
}

var unitNames = [...]string{"year", "month", "day", "hour", "minute", "second"}

// String returns the unit's name, such as "hour".
func (u IntervalUnit) String() string {
	if int(u) >= len(unitNames) {
		return fmt.Sprintf("IntervalUnit(%d)", uint8(u))
	}
	return unitNames[u]
}

// String spells t as Spark does: array<double>, decimal(10,2). A user-defined
// type is spelled by its name.
func (t Type) String() string { return string(t.appendText(nil)) }

func (t Type) appendText(b []byte) []byte {
	if name := t.Name(); name != "" {
		return append(b, name...)
	}
	switch d := t.stored(); d.kind {
	case KindDecimal:
		return fmt.Appendf(b, "decimal(%d,%d)", d.precision, d.scale)
	case KindYearMonthInterval, KindDayTimeInterval:
		if d.from == d.to {
			return fmt.Appendf(b, "interval %v", d.from)
		}
		return fmt.Appendf(b, "interval %v to %v", d.from, d.to)
	case KindArray:
		return append(d.elem.appendText(append(b, "array<"...)), '>')
	case KindMap:
		b = d.key.appendText(append(b, "map<"...))
		return append(d.elem.appendText(append(b, ',')), '>')
	case KindStruct:
		b = append(b, "struct<"...)
		for i, f := range d.fields {
			if i > 0 {
				b = append(b, ',')
			}
			b = f.Type.appendText(append(append(b, f.Name...), ':'))
		}
		return append(b, '>')
	default:
		return append(b, kindNames[d.kind]...)
	}
}

// String lists the columns as a table definition does: id bigint, name string.
func (s Schema) String() string {
	columns := make([]string, len(s))
	for i, f := range s {
		name := f.Name
		if name == "" || strings.ContainsFunc(name, needsQuotes) {
			name = "`" + strings.ReplaceAll(name, "`", "``") + "`"
		}
		columns[i] = name + " " + f.Type.String()
	}
	return strings.Join(columns, ", ")
}

func needsQuotes(r rune) bool {
	return r != '_' && (r < '0' || r > '9') && (r < 'a' || r > 'z') && (r < 'A' || r > 'Z')
}
