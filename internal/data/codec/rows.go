package codec

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"runtime"

	"github.com/samber/lo"

	"github.com/weft/weft/internal/base/usertype"
	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/parallel"
	"github.com/weft/weft/types"
)

// atRow names the row of an error in a run that starts at row first.
func atRow(err error, first int) error {
	if row := RowOf(err); row >= 0 {
		return fmt.Errorf("row %d: %w", first+row, err)
	}
	return err
}

// recordOf returns the struct that g is, or points to.
func recordOf(g reflect.Type) (reflect.Type, bool) {
	if g.Kind() == reflect.Pointer {
		g = g.Elem()
	}
	return g, isStruct(g) && !usertype.IsSQLNull(g)
}

// ColumnsOf describes the columns that rows of the Go struct g make, once they are
// encoded as structs of type t.
func ColumnsOf(g reflect.Type, t types.Type) types.Schema {
	schema := t.Fields()
	if g.Kind() == reflect.Struct && !usertype.IsSQLNull(g) {
		fields, _ := usertype.Fields(g)
		for i, f := range fields {
			schema[i].Nullable = HoldsNull(f.Go)
		}
	}
	return schema
}

// RowType returns the struct that rows of the Go struct g, or of pointers to it, are encoded as.
func RowType(g reflect.Type) (types.Type, error) {
	record, ok := recordOf(g)
	def := usertype.Of(record)
	switch {
	case !ok || def != nil && !def.Inferred && def.Conversion != nil:
		return types.Type{}, fmt.Errorf("rows of %v have no fields to make columns of", g)
	case def != nil && !def.Inferred:
		return types.FromGo(g)
	}
	schema, err := types.SchemaFromGo(g)
	return types.StructType(schema...), err
}

// IsRow reports whether g is a struct, or a pointer to one, that has no stored form but its fields.
func IsRow(g reflect.Type) bool {
	record, ok := recordOf(g)
	def := usertype.Of(record)
	return ok && (def == nil || def.Inferred && def.Conversion == nil)
}

// RowEncoderFor compiles an encoder to the [RowType] of g.
func RowEncoderFor(g reflect.Type) (*Encoder, error) {
	t, err := RowType(g)
	if err != nil {
		return nil, err
	}
	return NewEncoder(g, t)
}

// FromStructs copies structs, or pointers to them, into a column for each field.
// Many rows are shared among goroutines, unless user code would see that.
func FromStructs[T any](rows []T) (types.Schema, []vec.Chunk, error) {
	g := reflect.TypeFor[T]()
	t, err := RowType(g)
	if err != nil {
		return nil, nil, err
	}
	const fewestRows = 1 << 16 // in a part
	count := 1
	if len(rows) >= 2*fewestRows && IsPlain(g) {
		count = min(runtime.GOMAXPROCS(0), len(rows)/fewestRows)
	}
	parts, err := encodeParts(rows, t, count)
	if err != nil {
		return nil, nil, err
	}
	chunks := lo.Map(parts, func(v *vec.Vector, _ int) vec.Chunk {
		return vec.Chunk{Len: v.Len, Cols: v.Children()}
	})
	return ColumnsOf(g, parts[0].Type), chunks, nil
}

// inParts calls f for each of n parts at once, and returns the error of the first that failed.
func inParts(ctx context.Context, workers, n int, f func(part int) error) error {
	if n == 1 {
		return f(0)
	}
	failures := make([]error, n)
	err := parallel.ForEach(ctx, workers, n, func(_ context.Context, part int) error {
		failures[part] = f(part)
		return failures[part]
	})
	return cmp.Or(cmp.Or(failures...), err)
}

// A RowDecoder reads a table's rows as Go values, for one goroutine. A struct takes
// the columns that its fields name, and a []any takes them all. Any other type takes
// a table's only column.
type RowDecoder[T any] struct {
	decoder *Decoder
	record  types.Type // void if T takes the only column
	done    int
}

// NewRowDecoder compiles a decoder for tables of the given schema.
func NewRowDecoder[T any](schema types.Schema) (*RowDecoder[T], error) {
	g, columns := reflect.TypeFor[T](), types.StructType(schema...)
	record, isRecord := recordOf(g)
	switch def := usertype.Of(record); {
	case def == nil || !isRecord:
	case !def.Inferred:
		isRecord = def.Conversion == nil && (len(schema) != 1 || schema[0].Type != types.Type(def.Type))
	case len(schema) == 1:
		_, _, err := matchFields(record, columns, usertype.Fields)
		isRecord = err == nil && usertype.OfType(schema[0].Type) != def
	}
	d := &RowDecoder[T]{}
	var err error
	switch {
	case isRecord || isAnySlice(g):
		d.record = columns
		d.decoder, err = NewDecoder(g, d.record)
	case len(schema) == 1:
		d.decoder, err = NewDecoder(g, schema[0].Type)
	default:
		err = fmt.Errorf("rows of %d columns need a struct or []any, not %v", len(schema), g)
	}
	return d, err
}

// All returns the rows of some chunks, which so many goroutines decode.
func (d *RowDecoder[T]) All(ctx context.Context, workers int, chunks []vec.Chunk) ([]T, error) {
	type part struct {
		chunk         vec.Chunk
		lo, hi, first int
	}
	const partRows = 16 * vec.BatchRows
	var parts []part
	total := 0
	for _, chunk := range chunks {
		for lo := 0; lo < chunk.Len; lo += partRows {
			parts = append(parts, part{chunk, lo, min(lo+partRows, chunk.Len), total + lo})
		}
		total += chunk.Len
	}
	if total <= partRows {
		workers = 1
	}
	rows := make([]T, total)
	return rows, inParts(ctx, workers, len(parts), func(i int) error {
		var a vec.Arena
		for p, lo := parts[i], parts[i].lo; lo < p.hi; lo += vec.BatchRows {
			scope, first := a.Open(), p.first+lo-p.lo
			b := p.chunk.Slice(&a, lo, min(lo+vec.BatchRows, p.hi))
			if err := d.decoder.step(&a, Lend(rows[first:][:b.Len]).span, vec.Flatten(&a, d.vectorOf(b)), nil); err != nil {
				return atRow(err, first)
			}
			a.Release(scope)
		}
		return nil
	})
}

func (d *RowDecoder[T]) vectorOf(b *vec.Batch) *vec.Vector {
	if d.record == types.VoidType {
		return b.Col(0)
	}
	return vec.NewStruct(b.Arena(), d.record, b.Len, nil, b.Cols()...)
}

// Append appends the rows of b, which follow those of earlier calls, to dst.
func (d *RowDecoder[T]) Append(dst []T, b *vec.Batch) ([]T, error) {
	a := b.Arena()
	defer a.Release(a.Open())
	dst, err := Append(dst, d.decoder, a, d.vectorOf(b))
	err = atRow(err, d.done)
	d.done += b.Len
	return dst, err
}
