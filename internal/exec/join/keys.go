package join

import (
	"slices"

	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/exec/buffer"
	"github.com/weft/weft/internal/exec/pipeline"
	"github.com/weft/weft/internal/query/physical"
	"github.com/weft/weft/internal/query/plan"
	"github.com/weft/weft/types"
)

// A keyReader picks the rows of one side that can have a match, and computes their keys.
type keyReader struct {
	filter *pipeline.Predicate // nil if there is none
	keys   pipeline.Projection
	exprs  []plan.Expr
	types  []types.Type
	strict []int // the keys that match nothing when they are NULL
	list   int   // the place of an array whose elements are the keys, or -1
}

func newKeyReader(q *pipeline.Query, s side, filters []plan.Expr, keys []physical.Comparison, operand func(physical.Comparison) plan.Expr) keyReader {
	r := keyReader{filter: newPredicate(q, s.columns, filters), list: -1}
	for i, key := range keys {
		t := plan.TypeOf(operand(key))
		if key.ByElements && t.Kind() == types.KindArray {
			r.list, t = i, t.Elem()
		}
		r.exprs, r.types = append(r.exprs, operand(key)), append(r.types, t)
		if !key.NullSafe {
			r.strict = append(r.strict, i)
		}
	}
	r.keys = pipeline.NewProjection(q, s.columns, r.exprs...)
	return r
}

func newPredicate(q *pipeline.Query, columns []plan.Column, conjuncts []plan.Expr) *pipeline.Predicate {
	if len(conjuncts) == 0 {
		return nil
	}
	return new(pipeline.NewPredicate(q, columns, conjuncts...))
}

// read returns the keys of some rows, perhaps of none, and their numbers in b, which are nil for all.
func (r *keyReader) read(w *pipeline.Worker, b *vec.Batch) (keys *vec.Batch, rows []int32, err error) {
	keys, rows, nulls, err := r.readWithNulls(w, b)
	if err != nil || nulls == nil {
		return keys, rows, err
	}
	present := vec.Where(w.Arena, nulls, false)
	return keys.Take(present), renumber(w.Arena, present, rows), nil
}

// readWithNulls leaves in the keys that match nothing for being NULL, and marks them if there are any.
func (r *keyReader) readWithNulls(w *pipeline.Worker, b *vec.Batch) (keys *vec.Batch, rows []int32, nulls []bool, err error) {
	if r.filter != nil {
		b, rows, err = r.filter.Select(w, b)
		if err != nil || b.Len == 0 {
			return b, rows, nil, err
		}
	}
	keys, err = r.keys.Eval(w, b)
	if err != nil {
		return nil, nil, nil, err
	}
	if r.list >= 0 {
		lists := vec.Flatten(w.Arena, keys.Col(r.list))
		owners := vec.Parents(w.Arena, lists)
		cols := w.Arena.Vectors(len(r.exprs))
		for i := range cols {
			cols[i] = lists.Child(0)
			if i != r.list {
				cols[i] = vec.Take(w.Arena, keys.Col(i), owners)
			}
		}
		keys, rows = vec.NewBatch(w.Arena, len(owners), cols...), renumber(w.Arena, owners, rows)
	}
	for _, k := range r.strict {
		nulls = vec.Or(w.Arena, nulls, keys.Col(k).Nulls)
	}
	if !vec.Any(nulls) {
		nulls = nil
	}
	return keys, rows, nulls, nil
}

// pushNumbered gives the keys of a batch, each after the number of its row.
func (r *keyReader) pushNumbered(w *pipeline.Worker, b *vec.Batch, first int, out pipeline.Consumer) error {
	keys, rows, err := r.read(w, b)
	if err != nil || keys.Len == 0 {
		return err
	}
	numbers := vec.Sequence(w.Arena, first, first+b.Len)
	if rows != nil {
		numbers = vec.Pick(w.Arena, numbers, rows)
	}
	return out.Push(w, vec.NewBatch(w.Arena, keys.Len, vec.Of(w.Arena, types.IntType, numbers, nil)).Zip(keys))
}

// renumber turns rows of a selection into rows of what it selects from. Nil selects all.
func renumber(a *vec.Arena, rows, selection []int32) []int32 {
	if selection == nil {
		return rows
	}
	return vec.Pick(a, selection, rows)
}

// storedKeys returns the keys if they are columns of the build side just as it stands.
func (j *join) storedKeys(r *keyReader) (keys vec.Chunk, ok bool) {
	keys.Len = j.rows.Len
	places := plan.Positions(j.build.columns)
	for i, e := range r.exprs {
		ref, isColumn := e.(*plan.ColumnRef)
		if !isColumn {
			return keys, false
		}
		v := j.rows.Cols[places[ref.Column.ID]]
		if v.HasNulls() && slices.Contains(r.strict, i) {
			return keys, false
		}
		keys.Cols = append(keys.Cols, v)
	}
	return keys, r.filter == nil
}

// buildKeys returns the keys of the build rows that can have a match, and the numbers
// of those rows, which are nil for all.
func (j *join) buildKeys(r *keyReader, divide divider) (keys vec.Chunk, rows []int32, err error) {
	if keys, ok := j.storedKeys(r); ok {
		return keys, nil, nil
	}
	buf, err := buffer.Collect(j.query, owner, append([]types.Type{types.IntType}, r.types...), nil, func(out pipeline.Consumer) error {
		return scan(j.query, j.rows, out, func(w *pipeline.Worker, b *vec.Batch, first int) error {
			return divide(w, b, func(run *vec.Batch, at int) error { return r.pushNumbered(w, run, first+at, out) })
		})
	})
	if err != nil {
		return keys, nil, err
	}
	keys, err = buf.Merge()
	size := buf.Size()
	buf.Release()
	if err != nil {
		return keys, nil, err
	}
	if keys.Len < j.rows.Len || r.list >= 0 {
		rows = vec.Values[int32](keys.Cols[0])
	}
	return vec.Chunk{Len: keys.Len, Cols: keys.Cols[1:]}, rows, j.held.Grow(size)
}
