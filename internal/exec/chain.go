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
}

// watch refuses a result that passes its most rows, unless it is small, or its growth is not yet a habit.
func (c *chain) watch(result pipeline.Stream, mostRows int64) pipeline.Stream {
	const leastGrown, leastBytes = 3, 2 * vec.BatchBytes
	if mostRows == 0 {
		return result
	}
	hasGrown := func(rows int64) bool { return rows > c.rows+c.rows/4 }
	return func(out pipeline.Consumer) error {
		var rows, bytes atomic.Int64
		err := result(out.Before(func(w *pipeline.Worker, b *vec.Batch) error {
			allRows := rows.Add(int64(b.Len))
			allBytes := bytes.Add(lo.SumBy(b.Cols(), (*vec.Vector).CopySize) + int64(b.Len))
			if allRows > mostRows && allBytes > leastBytes && c.grown >= leastGrown && hasGrown(allRows) {
				return physical.ErrRepeats
			}
			return out.Push(w, b)
		}))
		*c = chain{rows.Load(), lo.Ternary(hasGrown(rows.Load()), c.grown+1, 0)}
		return err
	}
}
