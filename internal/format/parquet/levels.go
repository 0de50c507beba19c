package parquet

import (
	"cmp"
	"fmt"
	"slices"
	"sort"

	spec "github.com/parquet-go/parquet-go/format"

	"github.com/weft/weft/internal/data/vec"
)

// A leaf's levels say which of its values belong to which row. Here a reader follows them.

// maxBatchValues limits the elements that the arrays of one batch hold in one leaf.
const maxBatchValues = 1 << 26

func (r *chunkReader) startBatch() {
	r.defLevels, r.repLevels, r.parts, r.levels = r.defLevels[:0], r.repLevels[:0], r.parts[:0], 0
}

// read loads the levels and values of so many rows, from one on that it hasn't passed.
func (r *chunkReader) read(a *vec.Arena, first int64, rows int) error {
	r.startBatch()
	if r.slot.rep > 0 {
		if err := r.seekRepeated(a, first); err != nil {
			return err
		}
		return r.walkRepeated(a, rows, taking)
	}
	for end := first + int64(rows); first < end; first = r.row {
		if err := r.seek(a, first); err != nil {
			return err
		}
		n := min(int(end-first), r.left)
		if err := r.take(a, n); err != nil {
			return err
		}
		r.row += int64(n)
	}
	return nil
}

// readListed is read for some rows of a leaf that is not repeated. They count from first.
func (r *chunkReader) readListed(a *vec.Arena, first int64, rows []int32) error {
	r.startBatch()
	for len(rows) > 0 {
		if err := r.seek(a, first+int64(rows[0])); err != nil {
			return err
		}
		listed := vec.Scratch[int32](a, sort.Search(len(rows), func(i int) bool { return int(rows[i]-rows[0]) >= r.left }))
		for i, row := range rows[:len(listed)] {
			listed[i] = row - rows[0]
		}
		n := int(listed[len(listed)-1]) + 1
		if err := r.takeListed(a, n, listed); err != nil {
			return err
		}
		r.row, rows = r.row+int64(n), rows[len(listed):]
	}
	return nil
}

// seek moves a leaf that is not repeated on to a row, which is then in the current page.
func (r *chunkReader) seek(a *vec.Arena, row int64) error {
	if row >= r.row+int64(r.left) {
		r.row, r.left = r.row+int64(r.left), 0
		if err := r.jump(row); err != nil {
			return err
		}
		if err := r.nextPage(row); err != nil {
			return err
		}
	}
	n := int(row - r.row)
	r.row = row
	return r.pass(a, n)
}

func (r *chunkReader) seekRepeated(a *vec.Arena, row int64) error {
	if err := r.jump(row); err != nil || row == r.row {
		return err
	}
	return r.walkRepeated(a, int(row-r.row), passing)
}

// jump moves on to the page that has a row, if that is a later one and an index says where it is.
func (r *chunkReader) jump(row int64) error {
	const nearRows = 256 // are passed sooner than the index is read
	if !r.knowsIndex && row-r.row > nearRows {
		r.index, r.knowsIndex = r.file.pageLocations(&r.chunk, r.group.Rows), true
	}
	i := sort.Search(len(r.index), func(i int) bool { return r.index[i].FirstRow > row }) - 1
	if i < 0 || r.index[i].FirstRow <= r.row || r.index[i].Offset < r.pages.at {
		return nil
	}
	if r.entries == nil && r.pages.at < r.index[0].Offset {
		h, err := r.pages.header()
		if err == nil && h.Type == spec.DictionaryPage {
			err = r.readDictionary(h)
		}
		if err != nil {
			return err
		}
	}
	page, last := r.index[i], r.index[len(r.index)-1]
	if page.Offset < r.pages.at {
		return fmt.Errorf("its index has a page at byte %d, within another", page.Offset)
	}
	r.pages.seek(page.Offset)
	r.pages.end = min(r.pages.end, last.Offset+int64(last.Bytes)) // since the levels that are left are no longer known
	r.row, r.left, r.ahead = page.FirstRow, 0, nil
	return nil
}

// A walk is what becomes of the levels of some rows.
type walk uint8

const (
	taking walk = iota
	passing
	counting // and passing, to learn if they are too many to take
)

var errLongArrays = fmt.Errorf("a run of arrays is longer than the limit of %d elements", maxBatchValues)

// walkRepeated goes over some rows, up to the start of the next, which may be pages on.
func (r *chunkReader) walkRepeated(a *vec.Arena, rows int, how walk) error {
	const manyLevels, levelBytes = 1 << 21, 24
	first, all, levels, inRow := r.row, rows, 0, 0
	r.row += int64(rows)
	for rows > 0 || r.left > 0 || r.hasPages() {
		if err := cmp.Or(r.ctx.Err(), r.nextPage(0)); err != nil {
			return err
		}
		if len(r.ahead) == 0 {
			r.window = extend(r.window[:0], min(r.left, 4*vec.BatchRows))
			if err := r.reps.read(r.window); err != nil {
				return err
			}
			r.ahead = r.window
		}
		var n int
		var err error
		n, rows = findRow(r.ahead, rows)
		if how == taking && levels < manyLevels && levels+n >= manyLevels {
			if err := r.scout(a, first, all); err != nil {
				return err
			}
		}
		levels += n
		if how == counting {
			inRow = levelsOfLastRow(r.ahead[:n], inRow)
		}
		switch {
		case how != passing && levels > maxBatchValues:
			err = errLongArrays
		case levelBytes*int64(inRow) > r.room:
			err = r.lacksRoom("a row")
		case how != taking:
			err = r.pass(a, n)
		default:
			r.repLevels = append(r.repLevels, r.ahead[:n]...)
			err = r.take(a, n)
		}
		r.ahead = r.ahead[n:]
		if err != nil || len(r.ahead) > 0 {
			return err
		}
	}
	return nil
}

// levelsOfLastRow returns how many levels the last row has so far, given those of the row that was under way.
func levelsOfLastRow(reps []int32, before int) int {
	for i, level := range slices.Backward(reps) {
		if level == 0 {
			return len(reps) - i
		}
	}
	return before + len(reps)
}

// scout has another reader count the levels of some rows, since a few bytes can stand for more than memory holds.
func (r *chunkReader) scout(a *vec.Arena, first int64, rows int) (err error) {
	if r.scouter == nil {
		r.scouter, err = r.file.newChunkReader(r.leaf, r.group)
		if err != nil {
			return err
		}
		r.scouter.ctx, r.scouter.room = r.ctx, r.room
	}
	if err := r.scouter.seekRepeated(a, first); err != nil {
		return err
	}
	return r.scouter.walkRepeated(a, rows, counting)
}

// findRow returns how many repetition levels come before the start of a row, and how
// many rows are still to start if the levels end first.
func findRow(reps []int32, row int) (n, left int) {
	const block = 64
	for ; n+block <= len(reps) && row >= block; n += block {
		row -= block - countAtLeast(reps[n:n+block], 1)
	}
	for ; n < len(reps); n++ {
		if reps[n] == 0 {
			if row == 0 {
				break
			}
			row--
		}
	}
	return n, row
}

func extend[T any](s []T, n int) []T { return slices.Grow(s, n)[:len(s)+n] }

// pass goes over n definition levels of the current page. Their values wait until a later one is wanted.
func (r *chunkReader) pass(a *vec.Arena, n int) error {
	r.left -= n
	if n == 0 || r.def == 0 || r.defs.skipRun(r.def, n) {
		r.passed += n
		return nil
	}
	defer a.Release(a.Open())
	room := vec.Scratch[int32](a, min(n, vec.BatchRows))
	for ; n > 0; n -= len(room) {
		levels := room[:min(n, len(room))]
		if err := r.defs.read(levels); err != nil {
			return err
		}
		r.passed += countAtLeast(levels, r.def)
	}
	return nil
}

// addLevels returns the room for n more definition levels of the batch.
func (r *chunkReader) addLevels(n int) []int32 {
	skipped := len(r.defLevels)
	r.defLevels = extend(r.defLevels, r.levels+n-skipped)
	fill(r.defLevels[skipped:r.levels], r.def)
	return r.defLevels[r.levels:]
}

// take reads n definition levels of the current page, and the values that they call for.
func (r *chunkReader) take(a *vec.Arena, n int) error {
	present := n
	if r.slot.rep > 0 || r.def > 0 && (len(r.defLevels) > 0 || !r.defs.skipRun(r.def, n)) {
		levels := r.addLevels(n)
		if err := r.defs.read(levels); err != nil {
			return err
		}
		present = countAtLeast(levels, r.def)
	}
	r.levels, r.left = r.levels+n, r.left-n
	return r.takeValues(a, present, nil)
}

// takeListed is take, but keeps only some of the levels. It overwrites their list.
func (r *chunkReader) takeListed(a *vec.Arena, n int, listed []int32) error {
	rows, present := len(listed), n
	if r.def > 0 && (len(r.defLevels) > 0 || !r.defs.skipRun(r.def, n)) {
		levels := vec.Scratch[int32](a, n)
		if err := r.defs.read(levels); err != nil {
			return err
		}
		vec.Gather(r.addLevels(rows), levels, listed)
		listed, present = listValues(levels, r.def, listed)
	}
	r.levels, r.left = r.levels+rows, r.left-n
	return r.takeValues(a, present, listed)
}

// listValues turns a list of levels into one of the values that they have, and counts the values
// of all the levels. It overwrites both.
func listValues(levels []int32, def int32, listed []int32) (values []int32, present int) {
	var count, kept int32
	for i, level := range levels { // each becomes twice the values before it, plus its own
		own := atLeast(level, def)
		levels[i] = 2*count + own
		count += own
	}
	for _, at := range listed {
		listed[kept] = levels[at] >> 1
		kept += levels[at] & 1
	}
	return listed[:kept], int(count)
}

// countAtLeast looks at two levels in a word: adding the bias sets the sign of those that count.
func countAtLeast(levels []int32, least int32) int {
	const halves = 1<<32 + 1
	bias := (1<<31 - uint64(least)) * halves
	var sums uint64
	for words := vec.Reinterpret[uint64](levels); len(words) >= 4; words = words[4:] {
		sums += (words[0]+bias)>>31&halves + (words[1]+bias)>>31&halves + (words[2]+bias)>>31&halves + (words[3]+bias)>>31&halves
	}
	for _, level := range levels[len(levels)&^7:] {
		sums += uint64(atLeast(level, least))
	}
	return int(uint32(sums)) + int(sums>>32)
}
