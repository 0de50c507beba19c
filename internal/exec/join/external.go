package join

import (
	"slices"

	"github.com/samber/lo"

	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/exec/pipeline"
	"github.com/weft/weft/internal/exec/spill"
	"github.com/weft/weft/internal/query/physical"
	"github.com/weft/weft/internal/query/plan"
)

// An external join divides both sides by the hash of their keys, and joins each pair of
// buckets in memory. A pair that can't be made small enough, for want of keys or because
// one key is that common, is joined a block at a time.
type external struct {
	query  *pipeline.Query
	node   *plan.Join
	method *physical.Join
	keys   [2][]plan.Expr // of the left and the right
	out    pipeline.Consumer
}

const (
	firstBits, laterBits = 7, 4 // of a hash, that pick a bucket
	mostDepth            = 5
	// salt keeps a bucket's keys from sharing the bits that place them in its hash table.
	salt = 0x510e527fade682d1
)

func (j *join) newExternal() *external {
	e := &external{query: j.query, node: j.node, method: j.method}
	for _, key := range j.method.Holding(false).SpillKeys {
		e.keys[0], e.keys[1] = append(e.keys[0], key.Probe), append(e.keys[1], key.Build)
	}
	return e
}

// buildSide returns 0 for the left and 1 for the right.
func (j *join) buildSide() int { return lo.Ternary(j.method.BuildLeft, 0, 1) }

// divideBuild is a [buffer.Division].
func (j *join) divideBuild() (*spill.Buckets, spill.Router) {
	e := j.newExternal()
	return e.newBuckets(j.buildSide(), e.fanOut(0), 0)
}

// runExternal takes over once the build side has spilled.
func (j *join) runExternal(build *spill.Buckets, out pipeline.Consumer) error {
	j.measures.Took(physical.Spill)
	e := j.newExternal()
	e.out = out
	probe, route := e.newBuckets(1-j.buildSide(), build.Len(), 0)
	defer probe.Close()
	if err := probe.Fill(j.probe.stream, route); err != nil {
		return err
	}
	if j.method.BuildLeft {
		return e.joinBuckets([2]*spill.Buckets{build, probe}, 0)
	}
	return e.joinBuckets([2]*spill.Buckets{probe, build}, 0)
}

// fits returns the test of whether some rows of one side can be held.
func (e *external) fits(isLeft bool) func(bytes int64, rows int) bool {
	need := needOf(e.method.Holding(isLeft))
	return func(bytes int64, rows int) bool { return need.Fits(e.query, bytes, rows) }
}

// fanOut returns a number of buckets. Ask once for both sides, since the answer may change.
func (e *external) fanOut(depth int) int {
	columns := max(len(e.node.Left.Columns()), len(e.node.Right.Columns()))
	bits := spill.HashBits(e.query, columns, lo.Ternary(depth == 0, firstBits, laterBits))
	return e.query.Thresholds().SpillBuckets.Or(lo.Ternary(len(e.keys[0]) == 0, 1, 1<<bits))
}

func (e *external) newBuckets(side, count, depth int) (*spill.Buckets, spill.Router) {
	columns := e.node.Left.Columns()
	if side == 1 {
		columns = e.node.Right.Columns()
	}
	return spill.New(e.query, owner, plan.Types(columns), count), e.router(columns, e.keys[side], count, depth)
}

func (e *external) divide(sides [2]pipeline.Stream, depth int) error {
	var buckets [2]*spill.Buckets
	count := e.fanOut(depth)
	for i, rows := range sides {
		var route spill.Router
		buckets[i], route = e.newBuckets(i, count, depth)
		defer buckets[i].Close()
		if err := buckets[i].Fill(rows, route); err != nil {
			return err
		}
	}
	return e.joinBuckets(buckets, depth)
}

func (e *external) joinBuckets(buckets [2]*spill.Buckets, depth int) error {
	var totals [2]int
	for i, side := range buckets {
		for bucket := range side.Len() {
			totals[i] += side.Part(bucket).Rows
		}
	}
	leftFits, rightFits := e.fits(true), e.fits(false)
	for bucket := range buckets[0].Len() {
		left, right := buckets[0].Part(bucket), buckets[1].Part(bucket)
		mayShrink := depth < mostDepth && min(2*left.Rows-totals[0], 2*right.Rows-totals[1]) < 0
		var err error
		switch {
		case left.Rows+right.Rows == 0:
		case rightFits(right.Bytes, right.Rows) && (right.Bytes <= left.Bytes || !e.method.MaySwap):
			err = e.joinHeld(e.node.Kind, false, left.Stream, right.Stream)
		case mayShrink && (!leftFits(left.Bytes, left.Rows) || !e.method.MaySwap):
			err = e.divide([2]pipeline.Stream{left.Stream, right.Stream}, depth+1)
		default:
			err = e.joinBlocks(left, right)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (e *external) router(columns []plan.Column, keys []plan.Expr, count, depth int) spill.Router {
	projection := pipeline.NewProjection(e.query, columns, keys...)
	return func(w *pipeline.Worker, b *vec.Batch) ([]int32, error) {
		values, err := projection.Eval(w, b)
		if err != nil {
			return nil, err
		}
		routes := vec.Scratch[int32](w.Arena, b.Len)
		for i, hash := range vec.Hash(w.Arena, b.Len, values.Cols()...) {
			routes[i] = int32(vec.Mix(vec.Mix(hash, salt), uint64(depth))>>56) & int32(count-1)
		}
		return routes, nil
	}
}

func (e *external) joinHeld(kind plan.JoinKind, buildLeft bool, left, right pipeline.Stream) error {
	if buildLeft != e.method.BuildLeft {
		e.query.Measures().Took(physical.SwapSides)
	}
	n := *e.node
	n.Kind = kind
	return newJoin(e.query, &n, e.method.Holding(buildLeft), left, right).run(nil, e.out)
}

// joinBlocks holds a block of one side at a time, and streams all of the other past it.
// That side is the one whose unmatched rows matter, since a block meets every row that
// could match its own.
func (e *external) joinBlocks(left, right spill.Part) error {
	kind, leftFits, rightFits := e.node.Kind, e.fits(true), e.fits(false)
	switch {
	case !e.method.MaySwap && kind.IsExistence():
		return e.markByBlocks(left.Stream, right)
	case kind == plan.Single:
		return e.eachBlock(left.Split(leftFits), func(block pipeline.Stream) error { return e.joinSingle(block, right.Stream) })
	case kind == plan.Right, kind == plan.Inner && right.Bytes < left.Bytes:
		return e.eachBlock(right.Split(rightFits), func(block pipeline.Stream) error { return e.joinHeld(kind, false, left.Stream, block) })
	case kind != plan.Full || left.Rows > 0 && leftFits(left.Bytes, left.Rows):
		return e.eachBlock(left.Split(leftFits), func(block pipeline.Stream) error { return e.joinHeld(kind, true, block, right.Stream) })
	}
	err := e.eachBlock(left.Split(leftFits), func(block pipeline.Stream) error { return e.joinHeld(plan.Left, true, block, right.Stream) })
	if err != nil {
		return err
	}
	// The right rows that have no match are those of an anti join with the sides exchanged.
	unmatched := &plan.Join{Kind: plan.Anti, Left: e.node.Right, Right: e.node.Left, Pos: e.node.Pos}
	method := &physical.Join{BuildLeft: true, Conditions: e.method.Holding(false).Conditions}
	absent := vec.NewChunkBuilder(plan.Types(e.node.Left.Columns())).Chunk()
	return e.eachBlock(right.Split(rightFits), func(block pipeline.Stream) error {
		return newJoin(e.query, unmatched, method, block, left.Stream).run(nil, e.out.Through(func(w *pipeline.Worker, b *vec.Batch) error {
			return e.out.Push(w, absent.Slice(w.Arena, 0, 0).TakeOrNull(slices.Repeat([]int32{-1}, b.Len)).Zip(b))
		}))
	})
}

// joinSingle holds the left rows of a scalar subquery. A row's second match may come long after
// its first, so one pass looks for those before the next gives any value.
func (e *external) joinSingle(left, right pipeline.Stream) error {
	trial := *e
	trial.out = pipeline.Consumer{Push: func(*pipeline.Worker, *vec.Batch) error { return nil }}
	if err := trial.joinHeld(plan.Single, true, left, right); err != nil {
		return err
	}
	return e.joinHeld(plan.Single, true, left, right)
}

func (e *external) eachBlock(blocks []spill.Part, join func(block pipeline.Stream) error) error {
	if len(blocks) > 1 {
		e.query.Measures().Took(physical.Blocks)
	}
	for _, block := range blocks {
		if err := join(block.Stream); err != nil {
			return err
		}
	}
	return nil
}
