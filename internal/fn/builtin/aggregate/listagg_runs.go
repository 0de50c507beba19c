package aggregate

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/fn/function"
	"github.com/weft/weft/types"
)

// A run is the joined text of the rows that one batch has for a group. If they are joined in the order of
// the input, no other row comes between them, so a run does the work of them all.

// runsOf returns a batch's runs as the columns that are held, and their groups. It returns none if
// that would gain little. Their text lasts until the buffer is next used.
func (j *joining) runsOf(in *function.Input, groups []int32) (runs *vec.Batch, owners []int32) {
	const mostBytes, longRow = 2 * vec.BatchBytes, 16 << 10
	if j.isSorted || in.Orders != nil || 2*len(j.gauge.sizes) > in.Len {
		return nil, nil
	}
	a, values, separator := in.Arena, vec.Values[string](in.Args[0]), j.separator
	ends, firsts := vec.Alloc[int](a, len(j.gauge.sizes)), vec.Alloc[int32](a, len(j.gauge.sizes))
	for row, group := range slices.Backward(groups) {
		ends[group] += len(values[row]) + len(separator)
		firsts[group] = int32(row) + 1
	}
	size := 0
	for group, own := range ends {
		ends[group], size = size, size+own
	}
	switch {
	case size/in.Len >= longRow: // each is a run as it is
		return j.keptOf(in), groups
	case size > mostBytes:
		return nil, nil
	}
	j.buffer = slices.Grow(j.buffer[:0], size)[:size]
	for row, group := range groups {
		ends[group] = put(j.buffer, ends[group], values[row], separator)
	}

	texts, orders := vec.Scratch[string](a, len(ends))[:0], vec.Scratch[uint64](a, len(ends))[:0]
	owners = vec.Scratch[int32](a, len(ends))[:0]
	start := 0
	for group, first := range firsts {
		if first > 0 {
			texts = append(texts, vec.StringOf(j.buffer[start:ends[group]-len(separator)]))
			orders, owners = append(orders, in.OrderOf(int(first-1))), append(owners, int32(group))
		}
		start = ends[group]
	}
	return vec.NewBatch(a, len(texts), vec.Of(a, j.gauge.result, texts, nil), vec.Of(a, types.BigIntType, orders, nil)), owners
}

// put copies a value and the separator, and returns where they end.
func put(text []byte, at int, value, separator string) int {
	at += copy(text[at:], value)
	if len(separator) == 1 {
		text[at] = separator[0]
		return at + 1
	}
	return at + copy(text[at:], separator)
}

// addRuns holds those of short groups, and puts the others aside as bare text.
func (j *joining) addRuns(runs *vec.Batch, owners []int32) {
	a, texts, orders := runs.Arena(), vec.Values[string](runs.Col(0)), vec.Values[uint64](runs.Col(1))
	held := vec.Scratch[int32](a, runs.Len)[:0]
	for i, group := range owners {
		if j.gauge.sizes[group] > mostHeld && !j.hasNoDisk {
			written, err := j.write(vec.BytesOf(texts[i]))
			if err == nil {
				j.wait(group, block{SectionReader: written, order: orders[i]})
				continue
			}
			j.hasNoDisk = true
		}
		held = append(held, int32(i))
	}
	if len(held) > 0 {
		j.add(runs.Take(held), vec.Pick(a, owners, held), nil)
	}
}

// joinRuns returns the text of a group that has runs on disk. Its held rows must be in order.
func (j *joining) joinRuns(a *vec.Arena, group int32) (string, error) {
	held, rows, runs := j.rows.Chunk().Cols, j.members[group], j.waiting[group]
	slices.SortFunc(runs, func(x, y block) int { return cmp.Compare(x.order, y.order) })
	size := int(j.gauge.sizes[group])
	text := a.Text(size)[:size]
	for at := 0; len(rows)+len(runs) > 0; {
		if len(runs) == 0 || len(rows) > 0 && vec.At[uint64](held[1], int(rows[0])) < runs[0].order {
			at, rows = put(text, at, vec.At[string](held[0], int(rows[0])), j.separator), rows[1:]
			continue
		}
		end := at + int(runs[0].Size())
		if _, err := runs[0].ReadAt(text[at:end], 0); err != nil && end > at {
			return "", fmt.Errorf("reading spilled rows: %w", err)
		}
		a.Spend(end - at)
		at, runs = put(text, end, "", j.separator), runs[1:]
	}
	return a.Seal(text[:size-len(j.separator)]), nil
}
