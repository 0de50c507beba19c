package csv

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/samber/lo"

	"github.com/weft/weft/internal/base/fault"
	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/format"
	"github.com/weft/weft/internal/format/infer"
	"github.com/weft/weft/types"
)

// A target is a column to decode.
type target struct {
	infer.Parser
	column int // in the file, or -1
	own    ownParser
}

func (s *syntax) targetOf(p infer.Plan) target {
	t := target{infer.Parser{Type: p.Type, Readings: cmp.Or(p.Readings, s.readings), Rules: &s.options.Rules}, -1, ownParserOf(p.Type)}
	if column, found := s.byName.Find(p.Name); found && !p.Unread {
		t.column = column
	}
	return t
}

func (s *syntax) Decode(b *format.Block, columns []infer.Plan, a *vec.Arena, emit func(*vec.Batch) error) error {
	targets := lo.Map(columns, func(p infer.Plan, _ int) target { return s.targetOf(p) })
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
		if line, _ := slices.BinarySearch(x.Lines, d.rows[row]); reason == "" {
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
	if t.own != nil {
		return d.decodeOwn(t)
	}
	if vec.LayoutOf(t.Type) != vec.String {
		cells := d.column(t.column, false)
		return t.ParseCells(d.arena, cells, func(row int) { d.noteMisfit(t, row, cells.At(row)) })
	}
	texts := d.contentsOf(d.column(t.column, !d.padded))
	v, _ := t.ParseTexts(d.arena, &texts) // any text is a string
	if t.Type.Kind() == types.KindBinary {
		return unescapeBytes(d.arena, v)
	}
	return v
}

func (d *decoder) noteMisfit(t *target, row int, text string) {
	if d.misfits == nil {
		d.misfits = make([]string, len(d.rows))
	}
	if d.misfits[row] == "" {
		d.misfits[row] = fmt.Sprintf("column %q: %q is not of type %v%s", d.names[t.column], fault.Shorten(text, 40), t.Type, t.Advice(text))
	}
}

// contentsOf copies what cells stand for, since the block's memory is reused. Its first few
// show whether escapes are common, and then it doesn't try a plain copy first.
func (r *reader) contentsOf(cells infer.Cells) infer.Texts {
	const few = 8
	for row := range min(few, len(cells.Spans)) {
		if r.hasEscapes(cells.At(row)) {
			return cells.CopyWith(r.index.appendContent)
		}
	}
	texts := cells.Copy()
	if texts.Has(r.quote) || r.escape != none && texts.Has(r.escape) {
		return cells.CopyWith(r.index.appendContent)
	}
	return texts
}
