package parquet

import (
	"encoding/base64"
	"time"

	spec "github.com/parquet-go/parquet-go/format"
	"github.com/samber/lo"

	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/format/arrowmeta"
	"github.com/weft/weft/types"
)

// Writers built on Arrow keep its schema under this key, in Base64. For a type that Parquet
// lacks, such as a duration, they store bare integers, and only that schema says what they are.
const arrowSchemaKey = "ARROW:schema"

// restoreArrowTypes passes over what doesn't match the file, since the schema is another program's.
func restoreArrowTypes(root *node, text string) {
	if message, err := base64.StdEncoding.DecodeString(text); err == nil {
		root.restoreArrowType(arrowmeta.Field{Children: arrowmeta.ParseSchema(message)})
	}
}

func (n *node) restoreArrowType(f arrowmeta.Field) {
	if l := n.leaf(); l != nil {
		l.restoreArrowType(f)
		return
	}
	if f.Kind == arrowmeta.Map && len(f.Children) == 1 {
		f = f.Children[0] // its entries
	}
	byName := lo.KeyBy(f.Children, func(child arrowmeta.Field) string { return child.Name })
	for i, child := range n.children {
		if n.typ.Kind() == types.KindStruct {
			child.restoreArrowType(byName[child.name])
		} else if len(f.Children) == len(n.children) {
			child.restoreArrowType(f.Children[i])
		}
	}
	n.followChildren()
}

func (l *leaf) restoreArrowType(f arrowmeta.Field) {
	l.wasCoded = f.IsDictionary
	isLong := l.typ == types.BigIntType && l.physical == spec.Int64
	switch {
	case f.Kind == arrowmeta.Duration && isLong:
		l.readAsTime(dayToSecond, f.Unit)
	case f.Kind == arrowmeta.Time && (isLong || l.typ == types.IntType):
		l.typ, l.reading = timeOfDayReading(f.Unit)
		l.unit, l.isBare = f.Unit, true
	case f.Kind == arrowmeta.Timestamp && isLong:
		l.readAsTime(types.TimestampNTZType, f.Unit)
	case f.Kind == arrowmeta.Date && f.Unit == time.Millisecond && isLong:
		l.typ, l.convert = types.DateType, fromDateMillis
	case f.Kind == arrowmeta.Interval && f.IsMonths && l.typ.Kind().IsInterval() && l.physical == spec.FixedLenByteArray:
		l.typ, l.convert = types.IntervalType(types.Year, types.Month), fromMonths
	}
	if f.HasZone && l.typ.Kind() == types.KindTimestampNTZ {
		l.typ = vec.InUnit(types.TimestampType, vec.UnitOf(l.typ))
	}
}

func (l *leaf) readAsTime(t types.Type, unit time.Duration) {
	l.typ, l.reading = timeReading(t, unit)
	l.unit, l.isBare = unit, true
}
