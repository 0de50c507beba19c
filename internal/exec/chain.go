package exec

import (
	"sync/atomic"

	"github.com/samber/lo"

	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/exec/pipeline"
	"github.com/weft/weft/internal/query/physical"
)

// A chain follows the shared results that may each multiply the rows of the one before.
type chain struct {
	rows  int64 // of the latest
	grown int   // how many in succession have grown
	start int64 // the rows of the first of those, which stand for the sources of unknown size
}

// watch refuses a result that repeats its sources too often, unless it is small, or its growth is not yet a habit.
func (c *chain) watch(result pipeline.Stream, link *physical.Link) pipeline.Stream {
	const leastGrown, leastBytes = 3, 2 * vec.BatchBytes
	if link == nil {
		return result
	}
	hasGrown := func(rows int64) bool { return rows > c.rows+c.rows/4 }
	return func(out pipeline.Consumer) error {
		var rows, bytes atomic.Int64
		err := result(out.Before(func(w *pipeline.Worker, b *vec.Batch) error {
			allRows := rows.Add(int64(b.Len))
			allBytes := bytes.Add(lo.SumBy(b.Cols(), (*vec.Vector).CopySize) + int64(b.Len))
			if float64(allRows) > link.Repeats*float64(max(link.Source, c.start, 1)) && allBytes > leastBytes && c.grown >= leastGrown && hasGrown(allRows) {
				return physical.ErrRepeats
			}
			return out.Push(w, b)
		}))
		c.grown, c.rows = lo.Ternary(hasGrown(rows.Load()), c.grown+1, 0), rows.Load()
		if c.grown <= 1 {
			c.start = c.rows
		}
		return err
	}
}
