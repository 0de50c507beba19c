package aggregate

import (
	"cmp"
	"strings"

	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/fn/builtin/factory"
	"github.com/weft/weft/internal/fn/function"
	"github.com/weft/weft/types"
	"github.com/weft/weft/udf"
)

func picks() []udf.Function {
	return []udf.Function{
		factory.Aggregate("first", "value, [ignore_nulls]", bindEnd(least), factory.NullTreatment, udf.Aliases("first_value"),
			udf.Doc("Gives the first value in the order of the input, or the first that is not NULL."), udf.Example("first(x)"+numbers, "1")),
		factory.Aggregate("last", "value, [ignore_nulls]", bindEnd(greatest), factory.NullTreatment, udf.Aliases("last_value"),
			udf.Doc("Gives the last value in the order of the input, or the last that is not NULL."), udf.Example("last(x, true)"+numbers, "6")),
		factory.Aggregate("any_value", "value, [ignore_nulls]", bindEnd(least), factory.NullTreatment,
			udf.Doc("Gives one of the values."), udf.Example("any_value(x) FROM VALUES (7), (7) AS t(x)", "7")),
		factory.Aggregate("min_by", "value, key", bindBy(least),
			udf.Doc("Gives the value of the row with the least key."), udf.Example("min_by(s, n)"+words, "b")),
		factory.Aggregate("max_by", "value, key", bindBy(greatest),
			udf.Doc("Gives the value of the row with the greatest key."), udf.Example("max_by(s, n)"+words, "a")),
	}
}

func bindEnd(want end) factory.Binder {
	return func(req *function.Request) (_ *function.Bound, err error) {
		t, ignoreNulls := req.Args[0].Type, req.IgnoreNulls
		b := bound(t, pick{columns: []types.Type{t, types.BigIntType}, key: 1, want: want, ordered: true}.new, t, types.BooleanType)
		b.Modes, b.UsesOrder = []function.Mode{function.Nullable, function.Consumed}, true
		if len(req.Args) == 2 {
			ignoreNulls, err = constant[bool](req, 1, types.BooleanType)
		}
		if ignoreNulls || req.IgnoreNulls {
			b.Modes[0] = function.Strict
		}
		return b, err
	}
}

func bindBy(want end) factory.Binder {
	return func(req *function.Request) (*function.Bound, error) {
		value, key := req.Args[0].Type, req.Args[1].Type
		b := bound(value, pick{columns: []types.Type{value, key, types.BigIntType}, key: 1, want: want, ordered: true}.new, value, key)
		b.Modes, b.UsesOrder = []function.Mode{function.Nullable, function.Strict}, true
		return b, needOrder(req, key)
	}
}

// A pick keeps one row of each group, and gives its first column.
type pick struct {
	columns []types.Type // the arguments, then the row's place in the input if ordered
	key     int          // the column that decides; of rows that tie, the later wins if ordered
	want    end
	ordered bool
}

func (p pick) new() function.Accumulator {
	return &picking{pick: p, rows: vec.NewChunkBuilder(p.columns)}
}

type picking struct {
	pick
	rows *vec.ChunkBuilder // that have led a group, now or earlier
	// leaders has 1 + each group's row of rows, or 0. During an offer, -1 - a row of the candidates.
	leaders []int32
}

func (p *picking) Resize(groups int) error {
	p.leaders = resized(p.leaders, groups)
	if groups == 0 && p.rows.Len > 0 {
		p.rows.Finish()
	}
	return nil
}

func (p *picking) Size() int64 { return p.rows.Size() + 4*int64(cap(p.leaders)) }

func (p *picking) Update(in *function.Input, groups []int32) error {
	rows := withOrder(in, len(p.columns), p.ordered)
	if groups == nil && !p.ordered && in.Len > 0 {
		row := p.want.rowOf(rows.Col(p.key))
		rows = rows.Slice(row, row+1)
	}
	p.offer(in.Arena, rows, groupsOf(in, groups)[:rows.Len])
	return nil
}

// withOrder returns so many columns: arguments, and last the rows' places in the input if wanted.
func withOrder(in *function.Input, width int, wanted bool) *vec.Batch {
	if !wanted {
		return vec.NewBatch(in.Arena, in.Len, in.Args[:width]...)
	}
	orders, values := vec.NewUnset[uint64](in.Arena, types.BigIntType, in.Len)
	for i := range values {
		values[i] = in.OrderOf(i)
	}
	return vec.NewBatch(in.Arena, in.Len, in.Args[:width-1]...).With(orders)
}

func (p *picking) Merge(into []int32, other function.Accumulator, from []int32) error {
	theirs := other.(*picking)
	if theirs == p {
		p.mergeOwn(into, from)
		return nil
	}
	var rows, groups []int32
	for i, group := range from {
		if leader := theirs.leaders[group]; leader > 0 {
			rows, groups = append(rows, leader-1), append(groups, into[i])
		}
	}
	if rows != nil {
		p.offer(nil, theirs.rows.Chunk().Take(nil, rows), groups)
	}
	return nil
}

// mergeOwn copies no row, and lets a group that was merged into be merged from next.
func (p *picking) mergeOwn(into, from []int32) {
	held := p.rows.Chunk().Cols
	beats := p.judge(held, held)
	for i, group := range into {
		mine, theirs := p.leaders[group], p.leaders[from[i]]
		if theirs > 0 && (mine == 0 || beats(theirs-1, mine-1)) {
			p.leaders[group] = theirs
		}
	}
}

// offer finds the batch's winners first, so that only they are copied.
func (p *picking) offer(a *vec.Arena, b *vec.Batch, groups []int32) {
	candidates := b.Cols()
	beatsHeld, beatsOffered := p.judge(candidates, p.rows.Chunk().Cols), p.judge(candidates, candidates)
	won := vec.Scratch[int32](a, len(groups))[:0]
	for i, group := range groups {
		switch row, leader := int32(i), p.leaders[group]; {
		case leader == 0 || leader > 0 && beatsHeld(row, leader-1):
			p.leaders[group], won = -1-row, append(won, group)
		case leader < 0 && beatsOffered(row, -1-leader):
			p.leaders[group] = -1 - row
		}
	}
	rows := vec.Scratch[int32](a, len(won))
	for i, group := range won {
		rows[i], p.leaders[group] = -1-p.leaders[group], int32(p.rows.Len+i+1)
	}
	p.rows.Append(b.Take(rows))
	const fewBytes = 256 << 10
	if spare := p.rows.Len - 2*len(p.leaders); spare > vec.BatchRows || spare > 0 && p.rows.Size() > fewBytes {
		p.dropBeaten(a)
	}
}

func (p *picking) dropBeaten(a *vec.Arena) {
	defer a.Release(a.Open())
	var live []int32
	for group, leader := range p.leaders {
		if leader > 0 {
			live = append(live, leader-1)
			p.leaders[group] = int32(len(live))
		}
	}
	p.rows.Append(p.rows.Finish().Take(a, live))
}

// judge returns a test of whether row i of x beats row j of y.
func (p pick) judge(x, y []*vec.Vector) func(i, j int32) bool {
	last := len(x) - 1
	byKey, byOrder := comparer(x[p.key], y[p.key]), comparer(x[last], y[last])
	return func(i, j int32) bool {
		order := byKey(i, j) * int(p.want)
		return order > 0 || order == 0 && p.ordered && byOrder(i, j) > 0
	}
}

// comparer returns [vec.Compare] for two flat vectors, with the choice of layout made once.
func comparer(x, y *vec.Vector) func(i, j int32) int {
	if x.Nulls == nil && y.Nulls == nil && x.Encoding() != vec.Dictionary && y.Encoding() != vec.Dictionary {
		switch x.Layout() {
		case vec.Int32:
			xs, ys := vec.Values[int32](x), vec.Values[int32](y)
			return func(i, j int32) int { return cmp.Compare(xs[i], ys[j]) }
		case vec.Int64:
			xs, ys := vec.Values[int64](x), vec.Values[int64](y)
			return func(i, j int32) int { return cmp.Compare(xs[i], ys[j]) }
		case vec.Float64:
			xs, ys := vec.Values[float64](x), vec.Values[float64](y)
			return func(i, j int32) int { return vec.CompareFloat(xs[i], ys[j]) }
		case vec.String:
			return func(i, j int32) int { return strings.Compare(vec.At[string](x, int(i)), vec.At[string](y, int(j))) }
		}
	}
	return func(i, j int32) int { return vec.Compare(x, int(i), y, int(j)) }
}

func (p *picking) Finish(a *vec.Arena, groups []int32) (*vec.Vector, error) {
	rows := vec.Scratch[int32](a, len(groups))
	for i, group := range groups {
		rows[i] = p.leaders[group] - 1
	}
	return vec.TakeOrNull(a, p.rows.Chunk().Cols[0], rows), nil
}
