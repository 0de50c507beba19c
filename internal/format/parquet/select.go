package parquet

import (
	"cmp"
	"slices"

	"github.com/samber/lo"

	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/format/native"
	"github.com/weft/weft/source"
)

// mostWindowRows is how many rows are tested at once while few of them pass.
const mostWindowRows = 4 * vec.BatchRows

// A selector reads a partition a window of rows at a time, and materialises them late. It puts
// each condition's columns to the test in turn, and reads the next only for the rows that are left.
// What it learns of the conditions comes from counts, so a partition is always read the same way.
type selector struct {
	*partition
	arena                *vec.Arena
	readers              [][]*chunkReader // of each column
	all                  []int            // the columns
	tests                []*test          // the most worthwhile first
	rows                 int64            // of the partition
	windowRows, mostRows int

	// The current window.
	first  int64
	size   int
	listed []int32      // the rows that are left, or nil for all
	batch  *vec.Batch   // of those rows, in the columns that have been read
	places []int        // in the batch, of each column; -1 until it is read
	loaded []*vec.Batch // the memory of load's list
}

// A test is a condition, and what has been learnt of it.
type test struct {
	source.Condition
	columns []int   // among the scan's
	cost    float64 // of reading a row of them
	passes  float64 // the share of rows, of late
	// One that most rows pass rests for some windows, and for longer each time.
	rest, lastRest int

	entries  *vec.Vector // of a dictionary
	verdicts []int32     // of each entry, and then of NULL: -1 if it passes
}

func (p *partition) newSelector(a *vec.Arena, readers []*chunkReader, own span, mostRows int) *selector {
	s := &selector{
		partition: p, arena: a, all: lo.Range(len(p.columns)), rows: own.to - own.from,
		windowRows: min(mostRows, vec.BatchRows), mostRows: mostRows, places: make([]int, len(p.columns)),
	}
	for _, n := range p.columns {
		s.readers, readers = append(s.readers, readers[:len(n.leaves)]), readers[len(n.leaves):]
	}
	for _, c := range p.request.Conditions {
		s.tests = append(s.tests, s.newTest(c))
	}
	return s
}

func (s *selector) newTest(c source.Condition) *test {
	const bytesOfRow = 4 // that would take as long to decompress as a row takes to test
	t := &test{Condition: c, cost: bytesOfRow, passes: 0.5}
	for _, column := range c.Columns {
		i := slices.Index(s.request.Columns, column)
		t.columns = append(t.columns, i)
		for _, r := range s.readers[i] {
			t.cost += float64(r.chunk.Meta.Bytes) / float64(s.Rows)
		}
	}
	return t
}

// rank is what it costs to be rid of a row.
func (t *test) rank() float64 { return t.cost / (1.01 - t.passes) }

// read emits those of some rows that may matter, if there are any.
func (s *selector) read(first int64, n int, emit func(*vec.Batch) error) error {
	a := s.arena
	defer a.Release(a.Open())
	s.first, s.size, s.listed, s.batch = first, n, s.file.liveRows(a, s.firstRow+first, n), vec.NewBatch(a, n)
	if s.listed != nil {
		s.batch = s.batch.Take(s.listed)
	}
	vec.Fill(s.places, -1)
	slices.SortStableFunc(s.tests, func(x, y *test) int { return cmp.Compare(x.rank(), y.rank()) })
	for _, t := range s.tests {
		if s.batch.Len == 0 {
			break
		}
		if err := s.apply(t); err != nil {
			return err
		}
	}
	s.resize()
	if s.request.Dropped != nil && s.batch.Len < n {
		s.request.Dropped(n - s.batch.Len)
	}
	if s.batch.Len == 0 {
		return nil
	}
	if err := s.load(s.all, false); err != nil {
		return err
	}
	return emit(s.pick(s.all))
}

// resize widens the window while few of its rows are left, so that batches don't get tiny.
func (s *selector) resize() {
	switch {
	case s.batch.Len > vec.BatchRows:
		s.windowRows = min(vec.BatchRows, s.mostRows)
	case s.batch.Len <= vec.BatchRows/4 && s.listed != nil:
		s.windowRows = min(2*s.windowRows, s.mostRows)
	}
}

// apply drops the rows that fail a test, if that is worth its while.
func (s *selector) apply(t *test) error {
	const longestRest = 31
	if t.rest > 0 {
		t.rest--
		return nil
	}
	unread := len(s.columns) - s.batch.Width()
	for _, column := range t.columns {
		if s.places[column] < 0 {
			unread--
		}
	}
	if unread == 0 {
		return nil // it would spare nothing
	}
	if err := s.load(t.columns, len(t.columns) == 1 && !t.Tightens); err != nil {
		return err
	}
	passed := s.run(t)
	t.passes = (t.passes + float64(len(passed))/float64(s.batch.Len)) / 2
	if 3*len(passed) > 2*s.batch.Len {
		t.rest, t.lastRest = t.lastRest, min(2*t.lastRest+1, longestRest)
		return nil
	}
	t.lastRest, s.batch = 0, s.batch.Take(passed)
	if s.listed == nil {
		s.listed = vec.Clone(s.arena, passed) // which is not nil
	} else {
		s.listed = vec.Pick(s.arena, s.listed, passed)
	}
	return nil
}

// run lists the rows that pass. It tests a dictionary's entries in their place, unless
// those outnumber the rows that it can expect to meet.
func (s *selector) run(t *test) []int32 {
	if len(t.columns) > 1 || t.Tightens || s.columns[t.columns[0]].leaf() == nil {
		return t.Test(native.Batch(s.pick(t.columns)))
	}
	a, b := s.arena, s.batch
	v := b.Col(s.places[t.columns[0]])
	if v.Encoding() != vec.Dictionary || v.Base() != t.entries && int64(v.Base().Len)*int64(s.size) > s.rows*int64(b.Len) {
		return t.Test(native.Batch(s.pick(t.columns)))
	}
	if v.Base() != t.entries {
		t.judge(a, v.Base())
	}
	return vec.WhereSign(a, vec.Pick(a, t.verdicts, v.DistinctCodes(a)), true)
}

// judge tests each of a dictionary's entries, and NULL.
func (t *test) judge(a *vec.Arena, entries *vec.Vector) {
	t.entries, t.verdicts = entries, make([]int32, entries.Len+1)
	for lo := 0; lo < entries.Len; lo += vec.BatchRows {
		scope := a.Open()
		some := vec.Slice(a, entries, lo, min(lo+vec.BatchRows, entries.Len))
		for _, row := range t.Test(native.Batch(vec.NewBatch(a, some.Len, some))) {
			t.verdicts[lo+int(row)] = -1
		}
		a.Release(scope)
	}
	t.verdicts[entries.Len] = -int32(len(t.Test(native.Batch(vec.NewBatch(a, 1, vec.AllNull(a, entries.Type, 1))))))
}

// pick returns some columns of the batch, and looks up the numbers that were left as codes.
func (s *selector) pick(columns []int) *vec.Batch {
	places, looked := vec.Scratch[int](s.arena, len(columns)), s.arena.Vectors(len(columns))
	for i, column := range columns {
		places[i] = s.places[column]
		if own := s.readers[column]; len(own) == 1 && own[0].keepsCodes && vec.LayoutOf(own[0].typ).IsFixed() {
			looked[i] = vec.Flatten(s.arena, s.batch.Col(places[i]))
		}
	}
	return s.batch.Assemble(places, looked)
}

// load adds to the batch those of some columns that it lacks. It adds them together, since each addition copies the list of the others.
func (s *selector) load(columns []int, keepsCodes bool) error {
	s.loaded = s.loaded[:0]
	for _, column := range columns {
		if s.places[column] >= 0 {
			continue
		}
		b, err := s.readColumn(column, keepsCodes)
		if err != nil {
			return err
		}
		s.places[column] = s.batch.Width() + len(s.loaded)
		s.loaded = append(s.loaded, b)
	}
	s.batch = s.batch.Zip(s.loaded...)
	return nil
}

// readColumn returns one column of the rows that are left.
func (s *selector) readColumn(column int, keepsCodes bool) (*vec.Batch, error) {
	a, n := s.arena, s.columns[column]
	first, size, listed := s.first, s.size, s.listed
	// Where the rows of an array lie is known only by decoding, so all are read from the first to the last.
	isWhole := listed == nil || n.numbers != nil || slices.ContainsFunc(n.leaves, (*leaf).isRepeated)
	if isWhole && listed != nil {
		first, size = first+int64(listed[0]), int(listed[len(listed)-1]-listed[0])+1
		listed = vec.Clone(a, listed)
		for i := range listed {
			listed[i] -= s.listed[0]
		}
	}
	for _, r := range s.readers[column] {
		var err error
		r.keepsCodes = keepsCodes && n.leaf() != nil && len(n.leaves) == 1
		r.isDense = 2*s.batch.Len >= s.windowRows
		if isWhole {
			err = r.read(a, first, size)
		} else {
			err = r.readListed(a, first, listed)
		}
		if err != nil {
			return nil, s.fail(r.path(), err)
		}
	}
	if !isWhole {
		size, listed = len(listed), nil
	}
	v, err := s.assemble(column, first, size)
	if err != nil {
		return nil, s.fail(n.name, err)
	}
	loaded := vec.NewBatch(a, size, v)
	if listed != nil {
		loaded = loaded.Take(listed)
	}
	return loaded, nil
}

// assemble returns the rows that a column's readers hold.
func (s *selector) assemble(column int, first int64, rows int) (*vec.Vector, error) {
	n := s.columns[column]
	if n.numbers != nil {
		return n.numbers.values(s.arena, s.firstRow+first, rows), nil
	}
	v, err := assemble(s.arena, n, s.readers[column])
	if err == nil && v.Len != rows {
		return nil, errLevels
	}
	return v, err
}
