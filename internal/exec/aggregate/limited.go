package aggregate

import (
	"sync"

	"github.com/samber/lo"

	"github.com/weft/weft/internal/base/fault"
	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/exec/pipeline"
	"github.com/weft/weft/internal/fn/function"
)

// largeGroups adds up what the workers have of each large group of a [function.Limited] measure.
// Otherwise every worker would go on until its own part of the result was too large.
type largeGroups struct {
	mu    sync.Mutex
	sizes map[measureOfGroup]map[int]int64 // by worker
}

type measureOfGroup struct {
	measure int
	key     string
}

func (l *largeGroups) check(w *pipeline.Worker, t *table) error {
	for i, state := range t.states {
		limited, ok := state.(function.Limited)
		if !ok {
			continue
		}
		for _, group := range limited.LargeGroups() {
			total := l.note(measureOfGroup{i, t.identity(w.Arena, group)}, w.ID, limited.ResultSize(group))
			if err := limited.CheckSize(total); err != nil {
				return fault.At(t.measures[i].Pos, err)
			}
		}
	}
	return nil
}

// note takes one worker's size, and returns that of all.
func (l *largeGroups) note(m measureOfGroup, worker int, size int64) int64 {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.sizes == nil {
		l.sizes = map[measureOfGroup]map[int]int64{}
	}
	if l.sizes[m] == nil {
		l.sizes[m] = map[int]int64{}
	}
	l.sizes[m][worker] = size
	return lo.Sum(lo.Values(l.sizes[m]))
}

// identity returns a text that no group with other keys has, in any table.
func (t *table) identity(a *vec.Arena, group int32) string {
	defer a.Release(a.Open())
	var key []byte
	for _, column := range t.keyRows().Slice(a, int(group), int(group)+1).Cols() {
		key = vec.AppendIdentity(key, column, 0)
	}
	return string(key)
}
