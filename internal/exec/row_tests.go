package exec

import (
	"cmp"
	"slices"

	"github.com/samber/lo"

	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/exec/pipeline"
	"github.com/weft/weft/internal/query/plan"
)

// A rowTest is a runtime filter that is put to rows.
type rowTest struct {
	pipeline.KeyTest
	key   pipeline.Projection
	price pipeline.Price
}

func newRowTest(q *pipeline.Query, cols []plan.Column, f pipeline.RuntimeFilter) *rowTest {
	return &rowTest{f.KeyTest, pipeline.NewProjection(q, cols, f.Key), f.Price()}
}

// apply returns the rows that pass, which may be none.
func (t *rowTest) apply(w *pipeline.Worker, b *vec.Batch) (*vec.Batch, error) {
	keys, err := t.key.Eval(w, b)
	if err != nil {
		return nil, err
	}
	passed := t.Select(keys)
	if len(passed) == b.Len {
		return b, nil
	}
	return b.Take(passed), nil
}

// guarded puts every row of a stream to the filters.
func guarded(q *pipeline.Query, cols []plan.Column, filters []pipeline.RuntimeFilter, input pipeline.Stream) pipeline.Stream {
	return func(out pipeline.Consumer) error {
		tests := lo.Map(filters, func(f pipeline.RuntimeFilter, _ int) *rowTest { return newRowTest(q, cols, f) })
		return input(out.Through(func(w *pipeline.Worker, b *vec.Batch) (err error) {
			for _, t := range tests {
				b, err = t.apply(w, b)
				if err != nil || b.Len == 0 {
					return err
				}
			}
			return out.Push(w, b)
		}))
	}
}

// runtimeFiltered drops the rows of a scan that the joins above it would, as far as that is found to pay.
// The most selective keys come first, so it matters little in which order the joins stand.
func runtimeFiltered(q *pipeline.Query, cols []plan.Column, filters []pipeline.RuntimeFilter, out pipeline.Consumer) pipeline.Consumer {
	var all testOrder
	for _, f := range slices.Backward(filters) { // the nearest join's is the last
		if f.TestsRows && f.Price() != pipeline.Untestable {
			all = append(all, trial{rowTest: newRowTest(q, cols, f)})
		}
	}
	if all == nil {
		return out
	}
	slices.SortStableFunc(all, func(x, y trial) int { return cmp.Compare(x.price, y.price) })
	local := pipeline.NewLocal(q, func() *testOrder { return new(slices.Clone(all)) })
	return out.Through(func(w *pipeline.Worker, b *vec.Batch) error {
		b, err := local.Get(w).apply(w, b)
		if err != nil || b.Len == 0 {
			return err
		}
		return out.Push(w, b)
	})
}

// A testOrder is one worker's tests, in the order that it has found best.
type testOrder []trial

// A trial is a test and how it has fared.
type trial struct {
	*rowTest
	passing     float32 // the share of the rows that it has lately passed
	rest, pause int     // batches that it is still to sit out, and that it last did
}

func (s testOrder) apply(w *pipeline.Worker, b *vec.Batch) (*vec.Batch, error) {
	for i := 0; i < len(s) && b.Len > 0; i++ {
		t := &s[i]
		if t.rest > 0 {
			t.rest--
			continue
		}
		passed, err := t.apply(w, b)
		if err != nil {
			return nil, err
		}
		t.judge(float32(passed.Len) / float32(b.Len))
		if i > 0 && t.price == s[i-1].price && t.passing < s[i-1].passing {
			s[i-1], s[i] = s[i], s[i-1]
		}
		b = passed
	}
	return b, nil
}

// judge rests a test that passes too many rows, for twice as long each time.
func (t *trial) judge(passing float32) {
	worthwhile, longestPause := float32(0.5), 32
	if t.price == pipeline.Dear {
		worthwhile, longestPause = 0.1, 256
	}
	t.passing += float32((passing - t.passing) / 4)
	if passing <= worthwhile {
		t.pause = 0
		return
	}
	t.pause = min(2*t.pause+1, longestPause)
	t.rest = t.pause
}
