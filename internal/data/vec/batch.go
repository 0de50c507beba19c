package vec

// A Batch is some rows of several columns, on their way through one worker's
// pipeline. Selecting rows copies no values: a column is gathered when it is
// first read, so one that is dropped before then costs nothing.
type Batch struct {
	Len   int
	arena *Arena
	cols  []column
}

type column struct {
	source *Vector
	rows   []int32 // of source; nil for all of them
	orNull bool    // rows may be negative

	read     *Vector
	readLife lifetime
}

func newBatch(a *Arena, n, width int) *Batch {
	if a == nil {
		return &Batch{Len: n, cols: make([]column, width)}
	}
	b := &a.batches.take(1)[0]
	*b = Batch{Len: n, arena: a, cols: a.columns.take(width)}
	return b
}

// NewBatch returns a batch of vectors of n rows each, in either form.
func NewBatch(a *Arena, n int, cols ...*Vector) *Batch {
	b := newBatch(a, n, len(cols))
	for i, v := range cols {
		b.cols[i] = column{source: v}
	}
	return b
}

// Set makes column i the selected rows of v, or all of them for nil. It is for a batch that has not been handed on.
func (b *Batch) Set(i int, v *Vector, rows []int32) { b.cols[i] = column{source: v, rows: rows} }

// Arena returns the arena that b lives in.
func (b *Batch) Arena() *Arena { return b.arena }

// Width returns the number of columns.
func (b *Batch) Width() int { return len(b.cols) }

// Col returns column i in the batch form, in any encoding.
func (b *Batch) Col(i int) *Vector {
	c := &b.cols[i]
	if c.read == nil || !b.arena.alive(c.readLife) {
		if c.rows == nil {
			c.read = unpack(b.arena, c.source)
		} else {
			c.read = Select(b.arena, c.source, c.rows, c.orNull)
		}
		c.readLife = b.arena.now()
	}
	return c.read
}

// Cols returns every column, as [Batch.Col] does.
func (b *Batch) Cols() []*Vector {
	cols := b.arena.Vectors(len(b.cols))
	for i := range cols {
		cols[i] = b.Col(i)
	}
	return cols
}

// A FieldPath leads from a struct column to one of its fields, at any depth.
type FieldPath struct {
	Column int
	Fields []int
}

// WithFields returns b's first columns, and then a column for each path. It reads none of
// them, so the structs' other fields cost nothing.
func (b *Batch) WithFields(first int, paths []FieldPath) *Batch {
	out := newBatch(b.arena, b.Len, first+len(paths))
	copy(out.cols[:first], b.cols)
	for i, path := range paths {
		c := b.flatSource(path.Column)
		for _, field := range path.Fields {
			c.source = c.source.children[field]
		}
		out.cols[first+i] = c
	}
	return out
}

// flatSource returns a column as a selection from a flat vector.
func (b *Batch) flatSource(i int) column {
	c := b.cols[i]
	if c.source.encoding == Flat {
		return column{source: c.source, rows: c.rows, orNull: c.orNull}
	}
	v := b.Col(i)
	switch v.encoding {
	case Constant:
		return column{source: v.base, rows: Alloc[int32](b.arena, b.Len)}
	case Dictionary:
		rows := Clone(b.arena, v.Codes())
		for row, null := range v.Nulls {
			if null {
				rows[row] = -1
			}
		}
		return column{source: v.base, rows: rows, orNull: v.Nulls != nil}
	}
	return column{source: v}
}

// Take returns the selected rows. The selection must stay as it is while they are in use.
func (b *Batch) Take(rows []int32) *Batch { return b.take(rows, false) }

// TakeOrNull is [Batch.Take], but gives a row of NULLs for a negative one.
func (b *Batch) TakeOrNull(rows []int32) *Batch { return b.take(rows, true) }

func (b *Batch) take(rows []int32, orNull bool) *Batch {
	if rows == nil {
		rows = []int32{}
	}
	out := newBatch(b.arena, len(rows), len(b.cols))
	var earlier, composed []int32 // neighbouring columns mostly share a selection
	for i := range b.cols {
		switch c := &b.cols[i]; {
		case c.read != nil && b.arena.alive(c.readLife):
			out.cols[i] = column{source: c.read, rows: rows, orNull: orNull}
		case c.rows == nil:
			out.cols[i] = column{source: c.source, rows: rows, orNull: orNull}
		default:
			if composed == nil || start(earlier) != start(c.rows) {
				earlier, composed = c.rows, compose(b.arena, c.rows, rows, orNull)
			}
			out.cols[i] = column{source: c.source, rows: composed, orNull: orNull || c.orNull}
		}
	}
	return out
}

func compose(a *Arena, first, second []int32, orNull bool) []int32 {
	if !orNull {
		return Pick(a, first, second)
	}
	rows := Scratch[int32](a, len(second))
	for i, row := range second {
		rows[i] = row
		if row >= 0 {
			rows[i] = first[row]
		}
	}
	return rows
}

// Slice returns rows lo up to hi.
func (b *Batch) Slice(lo, hi int) *Batch {
	out := newBatch(b.arena, hi-lo, len(b.cols))
	for i := range b.cols {
		if c := &b.cols[i]; c.rows == nil {
			out.cols[i] = column{source: window(b.arena, c.source, lo, hi)}
		} else {
			out.cols[i] = column{source: c.source, rows: c.rows[lo:hi], orNull: c.orNull}
		}
	}
	return out
}

// Pick returns the listed columns, in that order.
func (b *Batch) Pick(cols []int) *Batch {
	out := newBatch(b.arena, b.Len, len(cols))
	for i, from := range cols {
		out.cols[i] = b.cols[from]
	}
	return out
}

// Assemble returns a batch whose column i is computed[i] or, where that is nil,
// b's column from[i].
func (b *Batch) Assemble(from []int, computed []*Vector) *Batch {
	out := newBatch(b.arena, b.Len, len(from))
	for i, v := range computed {
		if v != nil {
			out.cols[i] = column{source: v}
		} else {
			out.cols[i] = b.cols[from[i]]
		}
	}
	return out
}

// With returns b's columns followed by more.
func (b *Batch) With(more ...*Vector) *Batch { return b.Zip(NewBatch(b.arena, b.Len, more...)) }

// Zip returns b's columns followed by those of others, which have as many rows.
func (b *Batch) Zip(others ...*Batch) *Batch {
	width := len(b.cols)
	for _, other := range others {
		width += len(other.cols)
	}
	out := newBatch(b.arena, b.Len, width)
	filled := copy(out.cols, b.cols)
	for _, other := range others {
		filled += copy(out.cols[filled:], other.cols)
	}
	return out
}
