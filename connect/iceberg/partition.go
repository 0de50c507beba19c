package iceberg

import (
	"encoding/binary"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"
	"time"

	ice "github.com/apache/iceberg-go"
	"github.com/samber/lo"
	"github.com/twmb/murmur3"

	"github.com/weft/weft/source"
	"github.com/weft/weft/types"
)

var transformCall = regexp.MustCompile(`(?i)^\s*(?:(year|month|day|hour)s?\s*\(|(bucket|truncate)\s*\(\s*(\d+)\s*,)\s*(.+?)\s*\)\s*$`)

// parseSpec reads partitions as Spark's PARTITIONED BY spells them.
func parseSpec(schema *ice.Schema, texts []string) (ice.PartitionSpec, error) {
	var options []ice.PartitionOption
	for _, text := range texts {
		name, kind := text, "identity"
		if call := transformCall.FindStringSubmatch(text); call != nil {
			name, kind = call[4], call[1]
			if kind == "" {
				kind = fmt.Sprintf("%s[%s]", call[2], call[3])
			}
		}
		fields := schema.Fields()
		i := slices.IndexFunc(fields, func(f ice.NestedField) bool { return strings.EqualFold(f.Name, name) })
		t, err := ice.ParseTransform(strings.ToLower(kind))
		switch {
		case i < 0:
			return ice.PartitionSpec{}, fmt.Errorf("can't partition by %q: it must be a column, or year, month, day or hour(column), "+
				"or bucket or truncate(number, column)", text)
		case err != nil || !t.CanTransform(fields[i].Type):
			return ice.PartitionSpec{}, fmt.Errorf("can't partition by %q, of a column of the type %v", text, fields[i].Type)
		}
		own, err := ice.GeneratePartitionFieldName(schema, ice.PartitionField{SourceIDs: []int{fields[i].ID}, Transform: t})
		if err != nil {
			return ice.PartitionSpec{}, err
		}
		options = append(options, ice.AddPartitionFieldBySourceID(fields[i].ID, own, t, schema, nil))
	}
	return ice.NewPartitionSpecOpts(options...)
}

// transform returns a partition's value as manifests take it, or nil for NULL.
func transform(t ice.Transform, typ ice.Type, value source.Value) (any, error) {
	if _, isVoid := t.(ice.VoidTransform); isVoid || value.IsZero() {
		return nil, nil
	}
	literal, err := literalOf(typ, value)
	if err != nil {
		return nil, err
	}
	result := t.Apply(ice.Optional[ice.Literal]{Val: literal, Valid: true})
	if !result.Valid {
		return nil, fmt.Errorf("%v has no partition by %v", value, t)
	}
	return result.Val.Any(), nil
}

// A partitioner says which partition a row belongs in.
type partitioner []partitionField

type partitionField struct {
	ice.PartitionField
	column int
	typ    ice.Type // of the column
}

func (v *view) partitioner(spec *ice.PartitionSpec) (p partitioner, err error) {
	for _, f := range spec.Fields() {
		i := v.columnWithID(f.SourceID())
		switch f.Transform.(type) {
		case ice.VoidTransform:
			p = append(p, partitionField{PartitionField: f, column: -1})
			continue
		case ice.UnknownTransform:
			return nil, fmt.Errorf("it is partitioned by the transform %v, which weft lacks", f.Transform)
		}
		if i < 0 {
			return nil, fmt.Errorf("its partition %q is by a nested field, which weft can't write", f.Name)
		}
		p = append(p, partitionField{f, i, v.columns[i].Type})
	}
	return p, nil
}

// A tuple is a partition's values, in the order of its spec.
type tuple []any

func (t tuple) Size() int            { return len(t) }
func (t tuple) Get(i int) any        { return t[i] }
func (t tuple) Set(i int, value any) { t[i] = value }

// key is the same for two tuples of one spec just if they are one partition.
func (t tuple) key() string {
	var key []byte
	for _, value := range t {
		value = goValue(types.VoidType, value)
		if narrow, ok := value.(float32); ok { // its column may have been promoted since
			value = float64(narrow)
		}
		key = fmt.Appendf(key, "%t%q", value == nil, fmt.Sprint(value))
	}
	return string(key)
}

func (p partitioner) tuple(b source.Batch, row int) (tuple, error) {
	return lo.MapErr(p, func(f partitionField, _ int) (any, error) {
		if f.column < 0 {
			return nil, nil
		}
		return transform(f.Transform, f.typ, b.Value(f.column, row))
	})
}

// A keyer appends bytes that two rows share only if they are in one partition. The library boxes each value
// that it transforms, so it is asked only once for each key.
type keyer func(dst []byte, row int) []byte

func (f partitionField) keyer(b source.Batch) (keyer, error) {
	_, isLong := f.typ.(ice.Int64Type)
	_, isInt := f.typ.(ice.Int32Type)
	_, isString := f.typ.(ice.StringType)
	switch t := f.Transform.(type) {
	case ice.VoidTransform:
		return func(dst []byte, _ int) []byte { return dst }, nil
	case ice.HourTransform:
		return numberKeyer(b, f.column, func(t time.Time) int64 { return floorDiv(t.Unix(), 60*60) })
	case ice.YearTransform, ice.MonthTransform, ice.DayTransform:
		return numberKeyer(b, f.column, func(t time.Time) int64 { return floorDiv(t.Unix(), 24*60*60) })
	case ice.BucketTransform:
		bucket := func(hash uint32) int64 { return int64(hash&math.MaxInt32) % int64(t.NumBuckets) }
		if isString {
			return numberKeyer(b, f.column, func(s string) int64 { return bucket(murmur3.StringSum32(s)) })
		}
		if isLong || isInt {
			word := make([]byte, 0, 8)
			return numberKeyer(b, f.column, func(n int64) int64 { return bucket(murmur3.Sum32(binary.LittleEndian.AppendUint64(word, uint64(n)))) })
		}
	case ice.TruncateTransform:
		if isLong || isInt {
			return numberKeyer(b, f.column, func(n int64) int64 { return floorDiv(n, int64(t.Width)) })
		}
		if isString {
			return keyerOf(b, f.column, func(dst []byte, s string) []byte {
				s = firstRunes(s, t.Width)
				return append(binary.AppendUvarint(dst, uint64(len(s))), s...)
			})
		}
	}
	return func(dst []byte, row int) []byte { return b.AppendKey(dst, f.column, row) }, nil
}

func keyerOf[T any](b source.Batch, column int, appendKey func([]byte, T) []byte) (keyer, error) {
	values, nulls, err := source.Values[T](b, column)
	return func(dst []byte, row int) []byte {
		if nulls != nil && nulls[row] {
			return append(dst, 0)
		}
		return appendKey(append(dst, 1), values[row])
	}, err
}

func numberKeyer[T any](b source.Batch, column int, number func(T) int64) (keyer, error) {
	return keyerOf(b, column, func(dst []byte, value T) []byte { return binary.AppendVarint(dst, number(value)) })
}

func floorDiv(n, by int64) int64 {
	if n%by < 0 {
		return n/by - 1
	}
	return n / by
}

func firstRunes(s string, n int) string {
	for at := range s {
		if n == 0 {
			return s[:at]
		}
		n--
	}
	return s
}
