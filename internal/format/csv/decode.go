package csv

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/weft/weft/internal/decimal"
	"github.com/weft/weft/internal/fault"
	"github.com/weft/weft/internal/format"
	"github.com/weft/weft/internal/format/infer"
	"github.com/weft/weft/internal/vec"
	"github.com/weft/weft/types"
)

// A target is a column to decode.
type target struct {
	infer.Parser
	column int // in the file, or -1
}

func (s *syntax) Decode(b *format.Block, columns []infer.Plan, a *vec.Arena, emit func(*vec.Batch) error) error {
	targets := make([]target, len(columns))
	for i, p := range columns {
		targets[i] = target{infer.Parser{Type: p.Type, Readings: p.Readings, Rules: &s.options.Rules}, -1}
		if p.Readings == 0 {
			targets[i].Readings = s.readings
		}
		if column, found := s.byName.Find(p.Name); found {
			targets[i].column = column
		}
	}
	return s.each(b, func(r *reader) error {
		defer a.Release(a.Open())
		d := decoder{reader: r, arena: a}
		vectors := a.Vectors(len(targets))
		for i := range targets {
			vectors[i] = d.decode(&targets[i])
		}
		batch, err := d.withoutMisfits(vec.NewBatch(a, len(r.rows), vectors...))
		if err != nil || batch.Len == 0 {
			return err
		}
		return emit(batch)
	})
}

// A decoder converts the columns of one batch.
type decoder struct {
	*reader
	arena   *vec.Arena
	misfits []string // for each row, why one of its values isn't of its type; nil if all are
}

func (d *decoder) withoutMisfits(b *vec.Batch) (*vec.Batch, error) {
	if d.misfits == nil {
		return b, nil
	}
	x, keep := &d.index, vec.Scratch[int32](d.arena, b.Len)[:0]
	for row, reason := range d.misfits {
		if line, _ := slices.BinarySearch(x.lines, d.rows[row]); reason == "" {
			keep = append(keep, int32(row))
		} else if err := d.block.Reject(x.start(line), x.start(line+1), reason); err != nil {
			return nil, err
		}
	}
	return b.Take(keep), nil
}

func (d *decoder) decode(t *target) *vec.Vector {
	if t.column < 0 {
		return vec.AllNull(d.arena, t.Type, len(d.rows))
	}
	cells, unusual := d.column(t.column)
	switch vec.LayoutOf(t.Type) {
	case vec.String:
		return d.decodeStrings(t, cells, unusual)
	case vec.Bool, vec.Int8:
		return decodeIntegers[int8](d, t, cells)
	case vec.Int16:
		return decodeIntegers[int16](d, t, cells)
	case vec.Int32, vec.Float32:
		return decodeIntegers[int32](d, t, cells)
	case vec.Int64:
		return decodeIntegers[int64](d, t, cells)
	case vec.Float64:
		return d.decodeDoubles(t, cells)
	}
	v, values := vec.NewUnset[decimal.Int128](d.arena, t.Type, len(cells))
	for i := range values {
		values[i] = d.parse(t, v, i)
	}
	return v
}

// shortNumbers returns the scales of the cells, all negative if t has no use for them.
func (d *decoder) shortNumbers(t *target, cells []cell) []int8 {
	scales, kind := d.scales[:len(cells)], t.Type.Kind()
	if kind.IsNumber() && kind != types.KindFloat && t.Readings&infer.Point != 0 && !d.hasNumericNull() {
		d.readShortNumbers(cells)
	} else {
		vec.Fill(scales, -1)
	}
	return scales
}

// decodeIntegers decodes any type whose values have the width of T.
func decodeIntegers[T int8 | int16 | int32 | int64](d *decoder, t *target, cells []cell) *vec.Vector {
	v, values := vec.NewUnset[T](d.arena, t.Type, len(cells))
	scales, mantissas := d.shortNumbers(t, cells), d.mantissas[:len(cells)]
	want, limit := t.Type.Scale(), int64(math.MaxInt64)
	if t.Type.Kind() == types.KindDecimal {
		limit = int64(decimal.Pow10(t.Type.Precision()).Lo)
	}
	for i, scale := range scales {
		if n := mantissas[i]; int(scale) == want && int64(T(n)) == n && -limit < n && n < limit {
			values[i] = T(n)
		} else {
			values[i] = T(d.parse(t, v, i).Lo)
		}
	}
	return v
}

func (d *decoder) decodeDoubles(t *target, cells []cell) *vec.Vector {
	v, values := vec.NewUnset[float64](d.arena, t.Type, len(cells))
	scales, mantissas := d.shortNumbers(t, cells), d.mantissas[:len(cells)]
	for i, scale := range scales {
		if scale >= 0 { // both sides are exact, so the division rounds correctly
			values[i] = float64(mantissas[i]) / float64(powersOfTen[scale&15])
		} else {
			values[i] = math.Float64frombits(d.parse(t, v, i).Lo)
		}
	}
	return v
}

// parse returns the bits of one value of v, or makes it NULL.
func (d *decoder) parse(t *target, v *vec.Vector, row int) decimal.Int128 {
	c := d.cells[row]
	if text := d.index.text[c.from:c.to]; text != "" && (t.Rules.NullWords == nil || !t.Rules.IsMissing(text)) {
		if bits, ok := t.Parse(text); ok {
			return bits
		}
		if !t.Rules.IsMissing(text) {
			d.noteMisfit(t, row, text)
		}
	}
	v.SetNull(d.arena, row)
	return decimal.Int128{}
}

func (d *decoder) noteMisfit(t *target, row int, text string) {
	if d.misfits == nil {
		d.misfits = make([]string, len(d.rows))
	}
	if d.misfits[row] == "" {
		d.misfits[row] = fmt.Sprintf("column %q: %q is not of type %v%s", d.names[t.column], fault.Shorten(text, 40), t.Type, t.Advice(text))
	}
}

// decodeStrings copies the cells, since the block's memory is reused.
func (d *decoder) decodeStrings(t *target, cells []cell, unusual bool) *vec.Vector {
	const short = 16 // bytes, which move as one
	v, values := vec.NewUnset[string](d.arena, t.Type, len(cells))
	size := 0
	for _, c := range cells {
		size += int(c.to - c.from)
	}
	text, copied := d.index.padded, d.arena.Text(size + short)[:size+short]
	all, at := vec.StringOf(copied), 0
	for i, c := range cells {
		n := int(c.to - c.from)
		if n <= short {
			*(*[short]byte)(copied[at:]) = [short]byte(text[c.from:])
		} else {
			copy(copied[at:], text[c.from:c.to])
		}
		values[i] = all[at : at+n]
		at += n
	}
	d.arena.Seal(copied[:size])
	if !unusual && t.Rules.NullWords == nil {
		return v
	}
	hasDoubled := strings.Contains(all[:size], `""`)
	for i, c := range cells {
		if hasDoubled && strings.Contains(values[i], `""`) {
			values[i] = d.arena.String(vec.BytesOf(d.index.content(c)))
		}
		if c.isNull() || t.Rules.NullWords != nil && t.Rules.IsMissing(values[i]) {
			v.SetNull(d.arena, i)
		}
	}
	return v
}
