package aggregate

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"sync/atomic"

	"github.com/samber/lo"

	"github.com/weft/weft/internal/base/fault"
	"github.com/weft/weft/internal/base/memory"
	"github.com/weft/weft/internal/base/temp"
	"github.com/weft/weft/internal/data/sortkey"
	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/fn/builtin/factory"
	"github.com/weft/weft/internal/fn/builtin/limit"
	"github.com/weft/weft/internal/fn/function"
	"github.com/weft/weft/types"
)

func bindListagg(req *function.Request) (*function.Bound, error) {
	params, result := factory.TypesOf(req.Args), types.StringType
	if params[0].Kind() == types.KindBinary {
		result = types.BinaryType
	}
	if req.Distinct && len(req.OrderBy) > 0 && params[0].Stored() != result {
		return nil, fault.New("INVALID_WITHIN_GROUP_EXPRESSION",
			"%s(DISTINCT ...) can be ordered only by the text that it joins; cast the value to string in both places", req.Name)
	}
	params[0] = result
	modes, kept, separator := []function.Mode{function.Strict}, []int{0}, ""
	if len(params)-len(req.OrderBy) == 2 {
		value := req.Args[1].Const(result)
		if value == nil {
			return nil, fault.New("DATATYPE_MISMATCH", "the separator of %s must be a constant %v", req.Name, result)
		}
		params[1], modes = result, append(modes, function.Consumed)
		if !value.IsNull(0) {
			separator = vec.At[string](value, 0)
		}
	}
	for i := len(modes); i < len(params); i++ {
		if err := needOrder(req, params[i]); err != nil {
			return nil, err
		}
		modes, kept = append(modes, function.Nullable), append(kept, i)
	}
	order := append(lo.Map(req.OrderBy, func(d function.Direction, _ int) sortkey.Direction { return sortkey.Direction(d) }),
		sortkey.Direction{}) // ties stay as they came
	b := hold{args: kept, finish: func(a *vec.Arena, held []*vec.Vector, groups [][]int32) (*vec.Vector, error) {
		out, joined := vec.New[string](a, result, len(groups))
		sortGroups(a, groups, order, held[1:])
		for i, rows := range groups {
			if len(rows) == 0 {
				out.SetNull(a, i)
			} else {
				joined[i] = join(a, held[0], rows, separator)
			}
		}
		return out, nil
	}}.bind(result, params, modes...)
	newHolding := b.NewAccumulator
	b.NewAccumulator = func(q *function.Query) (function.Accumulator, error) {
		held, err := newHolding(q)
		return &joining{
			holding: held.(*holding), separator: separator, isSorted: len(req.OrderBy) > 0,
			gauge: gauge{query: q, result: result, separator: int64(len(separator))},
		}, err
	}
	return b, nil
}

func join(a *vec.Arena, values *vec.Vector, rows []int32, separator string) string {
	size := len(rows) * len(separator)
	for _, row := range rows {
		size += len(vec.At[string](values, int(row)))
	}
	text := a.Text(size)
	for _, row := range rows {
		text = append(append(text, vec.At[string](values, int(row))...), separator...)
	}
	return a.Seal(text[:len(text)-len(separator)])
}

// A gauge counts the bytes of each group's text. As an accumulator it only refuses, and its results are NULL.
type gauge struct {
	query     *function.Query
	result    types.Type
	separator int64
	sizes     []int64 // with a separator at the end
}

func (g *gauge) Compact()    {}
func (g *gauge) Size() int64 { return 8 * int64(cap(g.sizes)) }

func (g *gauge) Resize(groups int) error {
	g.sizes = resized(g.sizes, groups)
	return nil
}

func (g *gauge) Update(in *function.Input, groups []int32) error {
	g.count(in, groupsOf(in, groups))
	return nil
}

// count returns the largest size that it has added to.
func (g *gauge) count(in *function.Input, groups []int32) (largest int64) {
	sizes, values := g.sizes, vec.Values[string](in.Args[0])
	for row, group := range groups {
		size := sizes[group] + int64(len(values[row])) + g.separator
		sizes[group], largest = size, max(largest, size)
	}
	return largest
}

func (g *gauge) Merge(into []int32, other function.Accumulator, from []int32) error {
	theirs := other.(*gauge)
	for i, group := range into {
		g.sizes[group] += theirs.sizes[from[i]]
	}
	return nil
}

func (g *gauge) check(size int64) error {
	return (&limit.Tally{Function: "listagg"}).Bytes(size - g.separator)
}

func (g *gauge) Finish(a *vec.Arena, groups []int32) (*vec.Vector, error) {
	for _, group := range groups {
		if err := g.check(g.sizes[group]); err != nil {
			return nil, err
		}
	}
	return vec.AllNull(a, g.result, len(groups)), nil
}

// mostHeld is the size of a group's text past which its further rows wait on disk.
const mostHeld = 4 << 20

// A joining is the accumulator of listagg. Whether a long group will pass the limit on a string
// shows only as its rows come, so it keeps few of them in memory until it is sure to have a result.
type joining struct {
	*holding
	gauge     gauge
	separator string
	isSorted  bool // by keys of its own

	disk         *temp.File
	waiting      map[int32][]block // by group
	waitingBytes int64
	large        []int32 // the first few groups to wait
	buffer       []byte
	hasNoDisk    bool
}

// Parts implements [function.Gauged].
func (j *joining) Parts() (gauge, results function.Accumulator) { return &j.gauge, j.holding }

// LargeGroups implements [function.Limited].
func (j *joining) LargeGroups() []int32 { return j.large }

// ResultSize implements [function.Limited].
func (j *joining) ResultSize(group int32) int64 { return j.gauge.sizes[group] }

// CheckSize implements [function.Limited].
func (j *joining) CheckSize(size int64) error { return j.gauge.check(size) }

// A block is some held rows on disk, in binary form, or else the bare text of a run. It lasts as long as the query.
type block struct {
	*io.SectionReader
	rows  int    // 0 for a run
	order uint64 // a run's place in the input
}

func (j *joining) Resize(groups int) error {
	if groups < len(j.gauge.sizes) {
		maps.DeleteFunc(j.waiting, func(group int32, blocks []block) bool {
			isGone := int(group) >= groups
			if isGone {
				j.waitingBytes -= lo.SumBy(blocks, block.Size)
			}
			return isGone
		})
		j.large = slices.DeleteFunc(j.large, func(group int32) bool { return int(group) >= groups })
	}
	return cmp.Or(j.gauge.Resize(groups), j.holding.Resize(groups))
}

// Size counts the rows on disk too, since a result brings them back.
func (j *joining) Size() int64 { return j.holding.Size() + j.gauge.Size() + j.waitingBytes }

func (j *joining) Update(in *function.Input, groups []int32) error {
	groups = groupsOf(in, groups)
	largest := j.gauge.count(in, groups)
	if err := j.gauge.check(largest); err != nil {
		return err
	}
	runs, owners := j.runsOf(in, groups)
	switch {
	case runs != nil:
		j.addRuns(runs, owners)
	case largest <= mostHeld || j.hasNoDisk:
		return j.holding.Update(in, groups)
	default:
		j.divide(j.keptOf(in), groups)
	}
	return nil
}

// divide holds the rows of short groups, and puts the others aside.
func (j *joining) divide(all *vec.Batch, groups []int32) {
	a := all.Arena()
	for rest := vec.Sequence(a, 0, all.Len); len(rest) > 0; {
		first, isShort := groups[rest[0]], func(group int32) bool { return j.gauge.sizes[group] <= mostHeld }
		rows, others := vec.Scratch[int32](a, len(rest))[:0], rest[:0]
		for _, row := range rest {
			if group := groups[row]; group == first || isShort(group) && isShort(first) {
				rows = append(rows, row)
			} else {
				others = append(others, row)
			}
		}
		rest = others
		if isShort(first) {
			j.add(all.Take(rows), vec.Pick(a, groups, rows), nil)
			continue
		}
		_ = all.Take(rows).Split(mostHeld, func(run *vec.Batch, _ int) error { // that never fails
			j.hasNoDisk = j.hasNoDisk || j.putAside(first, run) != nil
			if j.hasNoDisk { // which only makes a refusal dearer
				j.addTo(first, run)
			}
			return nil
		})
	}
}

func (j *joining) addTo(group int32, rows *vec.Batch) {
	groups := vec.Scratch[int32](rows.Arena(), rows.Len)
	vec.Fill(groups, group)
	j.add(rows, groups, nil)
}

func (j *joining) wait(group int32, blocks ...block) {
	if j.waiting == nil {
		j.waiting = map[int32][]block{}
	}
	const mostLarge = 32
	if j.waiting[group] == nil && len(j.large) < mostLarge {
		j.large = append(j.large, group)
	}
	j.waiting[group] = append(j.waiting[group], blocks...)
	j.waitingBytes += lo.SumBy(blocks, block.Size)
}

// disks are a query's files. There are several because a system takes one write to a file at a time.
type disks struct {
	files [8]temp.File
	taken atomic.Uint32
}

type disksKey struct{}

func (j *joining) write(data []byte) (*io.SectionReader, error) {
	if j.disk == nil {
		q := j.gauge.query
		all, _ := function.Shared(q, disksKey{}, func() (*disks, error) {
			all := new(disks)
			for i := range all.files {
				all.files[i].Space = memory.FromContext(q.Ctx).Disk()
				q.OnClose(all.files[i].Close)
			}
			return all, nil
		})
		j.disk = &all.files[all.taken.Add(1)%uint32(len(all.files))]
	}
	return j.disk.Append(data)
}

func (j *joining) putAside(group int32, rows *vec.Batch) error {
	j.buffer = j.buffer[:0]
	for _, col := range rows.Cols() {
		j.buffer = vec.AppendBinary(j.buffer, rows.Arena(), col)
	}
	written, err := j.write(j.buffer)
	if err != nil {
		return err
	}
	j.wait(group, block{SectionReader: written, rows: rows.Len})
	return nil
}

func (j *joining) Merge(into []int32, other function.Accumulator, from []int32) error {
	theirs := other.(*joining)
	for i, group := range into {
		if blocks := theirs.waiting[from[i]]; blocks != nil {
			j.wait(group, blocks...)
		}
	}
	return cmp.Or(j.gauge.Merge(into, &theirs.gauge, from), j.holding.Merge(into, theirs.holding, from))
}

func (j *joining) Finish(a *vec.Arena, groups []int32) (*vec.Vector, error) {
	for _, group := range groups {
		if err := j.gauge.check(j.gauge.sizes[group]); err != nil {
			return nil, err
		}
	}
	for _, group := range groups {
		if err := j.bringBackRows(a, group); err != nil {
			return nil, err
		}
	}
	out, err := j.holding.Finish(a, groups)
	for i := 0; i < len(groups) && err == nil && len(j.waiting) > 0; i++ {
		if j.waiting[groups[i]] == nil {
			continue
		}
		if out.Nulls != nil {
			out.Nulls[i] = false
		}
		vec.Values[string](out)[i], err = j.joinRuns(a, groups[i])
	}
	return out, err
}

// bringBackRows leaves only a group's runs on disk.
func (j *joining) bringBackRows(a *vec.Arena, group int32) error {
	var runs []block
	for _, b := range j.waiting[group] {
		if b.rows == 0 {
			runs = append(runs, b)
		} else if err := cmp.Or(j.bringBack(a, group, b), j.gauge.query.Ctx.Err()); err != nil {
			return err
		}
	}
	delete(j.waiting, group)
	if runs != nil {
		j.waiting[group] = runs
	}
	return nil
}

func (j *joining) bringBack(a *vec.Arena, group int32, b block) error {
	defer a.Release(a.Open())
	data := vec.Unzeroed(int(b.Size()))[:b.Size()]
	if _, err := b.ReadAt(data, 0); err != nil {
		return fmt.Errorf("reading spilled rows: %w", err)
	}
	cols := a.Vectors(len(j.rows.Cols))
	for i, col := range j.rows.Cols {
		cols[i], data = vec.FromBinary(data, col.Type(), b.rows)
	}
	j.addTo(group, vec.NewBatch(a, b.rows, cols...))
	j.waitingBytes -= b.Size()
	return nil
}
