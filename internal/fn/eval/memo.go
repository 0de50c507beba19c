package eval

import (
	"errors"
	"slices"
	"sync"

	"github.com/weft/weft/internal/data/kernel"
	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/fn/function"
	"github.com/weft/weft/types"
)

// sharedMemos is how many dictionaries a user call remembers. Workers move through
// a file's dictionaries together, so this is ample, and memory stays bounded.
const sharedMemos = 64

// A memoHistory holds one call's memos for the latest dictionaries.
type memoHistory struct {
	mu     sync.Mutex
	limit  int
	bytes  int64 // that the large results of one memo may take
	recent []*memo
}

func newMemoHistory(q *function.Query, limit int) *memoHistory {
	return &memoHistory{limit: limit, bytes: q.NewPace(0).Bytes}
}

func (h *memoHistory) of(entries *vec.Vector, result types.Type) *memo {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, m := range slices.Backward(h.recent) {
		if m.entries == entries {
			return m
		}
	}
	m := &memo{entries: entries, bytes: h.bytes, places: make([]int32, entries.Len+1), results: vec.NewBuilder(result)}
	vec.Fill(m.places, unseen)
	m.published.L = &m.mu
	h.recent = slices.DeleteFunc(h.recent, func(m *memo) bool { return m.holdsOver(h.bytes / int64(h.limit)) })
	h.recent = append(h.recent, m)
	if len(h.recent) > h.limit {
		h.recent = slices.Delete(h.recent, 0, 1)
	}
	return m
}

// A memo holds a call's results for those entries of a dictionary that live rows
// have had. A worker claims the entries that it is first to meet and computes them
// without the lock, so workers that share a dictionary still run in parallel.
type memo struct {
	entries *vec.Vector
	bytes   int64

	mu        sync.Mutex
	published sync.Cond
	places    []int32 // by code, with NULL last: unseen, claimed, or the row of results
	results   *vec.Builder
	snapshot  *vec.Vector
	err       error
}

const (
	unseen  = -1
	claimed = -2
)

var errAbandoned = errors.New("another worker's call did not return")

// lookUp returns the results for the rows of coded. Compute gives those of some rows, or of all for nil.
func (m *memo) lookUp(a *vec.Arena, coded *vec.Vector, compute func(rows []int32) (*vec.Vector, error)) (*vec.Vector, error) {
	codes := coded.DistinctCodes(a)
	rows := vec.Scratch[int32](a, len(codes))
	if results := m.known(rows, codes); results != nil {
		// Nothing was added, so later operators may well meet this snapshot again.
		if results.Layout() == vec.String && results.Nulls == nil {
			return vec.NewDictionary(a, results, rows, nil), nil
		}
		return vec.Select(a, results, rows, false), nil
	}
	if m.holdsOver(m.bytes) {
		return compute(nil)
	}
	if mine := m.claim(a, codes); len(mine) > 0 {
		m.fill(a, vec.Pick(a, codes, mine), func() (*vec.Vector, error) { return compute(mine) })
	}
	results, err := m.await(rows, codes)
	if err != nil {
		return nil, err
	}
	return vec.Select(a, results, rows, false), nil
}

// holdsOver reports whether the results are large ones, and come to more than so many bytes.
func (m *memo) holdsOver(bytes int64) bool {
	const usualResult = 1 << 10
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.results.Size() > max(bytes, usualResult*int64(m.results.Len()))
}

// known sets where the result of each code is, or returns nil if one is missing.
func (m *memo) known(rows, codes []int32) *vec.Vector {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.locate(rows, codes)
}

func (m *memo) locate(rows, codes []int32) *vec.Vector {
	if !kernel.LookUp(rows, m.places, codes) {
		return nil
	}
	return m.snapshot
}

// claim returns one row for each code that no worker has met.
func (m *memo) claim(a *vec.Arena, codes []int32) []int32 {
	m.mu.Lock()
	defer m.mu.Unlock()
	mine := vec.Scratch[int32](a, len(codes))[:0]
	for row, code := range codes {
		if m.places[code] == unseen {
			m.places[code], mine = claimed, append(mine, int32(row))
		}
	}
	return mine
}

// fill publishes the results of claimed codes, or a failure, even if compute panics.
func (m *memo) fill(a *vec.Arena, codes []int32, compute func() (*vec.Vector, error)) {
	var values *vec.Vector
	err := errAbandoned
	defer func() {
		m.mu.Lock()
		defer m.mu.Unlock()
		defer m.published.Broadcast()
		if err != nil {
			m.err = err
			return
		}
		for i, code := range codes {
			m.places[code] = int32(m.results.Len() + i)
		}
		m.results.Append(a, vec.Flatten(a, values))
		m.snapshot = m.results.Vector()
	}()
	values, err = compute()
}

func (m *memo) await(rows, codes []int32) (*vec.Vector, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for m.err == nil {
		if results := m.locate(rows, codes); results != nil {
			return results, nil
		}
		m.published.Wait()
	}
	return nil, m.err
}
