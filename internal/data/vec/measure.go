package vec

import "math"

// CopySize returns about the bytes that a flat copy of v would take, with its text.
// That is far more than v holds if its rows repeat a large value.
func (v *Vector) CopySize() int64 {
	values, bytes := v.Measure(0, v.Len)
	return sizeOfValue*values + bytes
}

// RoughSize guesses what a pass over all of v's strings and lists would read, from a sample of its rows.
func (v *Vector) RoughSize() (bytes int64) {
	const stride = 61
	switch {
	case v.layout.IsFixed():
		return 0
	case v.encoding == Constant:
		return v.roughSizeAt(0) * int64(v.Len)
	}
	for row := 0; row < v.Len; row += stride {
		bytes += v.roughSizeAt(row) * int64(min(stride, v.Len-row))
	}
	return bytes
}

func (v *Vector) roughSizeAt(row int) (bytes int64) {
	if v.layout.IsFixed() || v.IsNull(row) {
		return 0
	}
	v, row = v.Resolve(row)
	switch v.layout {
	case String:
		return int64(len(At[string](v, row)))
	case List:
		from, to := int(v.Offsets()[row]), int(v.Offsets()[row+1])
		if from == to {
			return 0
		}
		return int64(to-from) * (sizeOfValue + v.children[0].roughSizeAt(from))
	}
	for _, field := range v.children {
		bytes += field.roughSizeAt(row)
	}
	return bytes
}

// sizeOfValue stands for a number, an offset or a view.
const sizeOfValue = 8

func (v *Vector) sizeOfRows(rows []int32) int64 {
	values, bytes := v.measureRows(rows, nil)
	return sizeOfValue*values + bytes
}

// Measure counts what a copy of rows lo up to hi would hold, at any depth: its values, and the
// bytes of its strings, which until then may be views of the same few.
func (v *Vector) Measure(lo, hi int) (values, bytes int64) {
	switch {
	case lo == hi || v.layout.IsFixed():
	case v.encoding == Constant:
		values, bytes = v.base.Measure(0, 1)
		values, bytes = values*int64(hi-lo), bytes*int64(hi-lo)
	case v.encoding == Dictionary:
		values, bytes = v.base.measureRows(v.Codes()[lo:hi], v.nullsIn(lo, hi))
	case v.encoding == packed:
		offsets := v.packedOffsets()
		bytes = int64(offsets[hi] - offsets[lo])
	case v.layout == String && v.Nulls == nil:
		for _, s := range Values[string](v)[lo:hi] {
			bytes += int64(len(s))
		}
	case v.layout == String:
		for i, s := range Values[string](v)[lo:hi] {
			if !v.Nulls[lo+i] {
				bytes += int64(len(s))
			}
		}
	default:
		from, to := lo, hi
		if v.layout == List {
			from, to = int(v.Offsets()[lo]), int(v.Offsets()[hi])
		}
		for _, child := range v.children {
			more, text := child.Measure(from, to)
			values, bytes = values+more, bytes+text
		}
	}
	return max(values, int64(hi-lo)), bytes
}

// measureRows is [Vector.Measure] for a selection, less the rows that are negative or marked.
func (v *Vector) measureRows(rows []int32, skip []bool) (values, bytes int64) {
	if v.encoding == packed {
		offsets := v.packedOffsets()
		for i, row := range rows {
			if row >= 0 && (skip == nil || !skip[i]) {
				bytes += int64(offsets[row+1] - offsets[row])
			}
		}
		return int64(len(rows)), bytes
	}
	if v.encoding == Flat && v.layout == String && v.Nulls == nil {
		strings := Values[string](v)
		for i, row := range rows {
			if row >= 0 && (skip == nil || !skip[i]) {
				bytes += int64(len(strings[row]))
			}
		}
		return int64(len(rows)), bytes
	}
	var more, text int64
	last := int32(-1)
	for i, row := range rows {
		if row < 0 || skip != nil && skip[i] {
			continue
		}
		if row != last {
			more, text = v.Measure(int(row), int(row)+1)
			last = row
		}
		values, bytes = values+more, bytes+text
	}
	return values, bytes
}

func (v *Vector) nullsIn(lo, hi int) []bool {
	if v.Nulls == nil {
		return nil
	}
	return v.Nulls[lo:hi]
}

// stringBound returns a length that each of v's strings is below, or 0.
func (v *Vector) stringBound() int {
	if v.encoding == Dictionary {
		v = v.base
	}
	return int(v.shorter)
}

func (v *Vector) boundStrings(longest int) {
	if longest < math.MaxUint16 {
		v.shorter = uint16(longest + 1)
	}
}

// longestString returns a length that none of some flat or stored strings is above.
func (v *Vector) longestString() (longest int) {
	switch {
	case v.shorter > 0:
		return int(v.shorter) - 1
	case v.encoding == packed:
		offsets := v.packedOffsets()
		for i, end := range offsets[1:] {
			longest = max(longest, end-offsets[i])
		}
	default:
		for _, s := range Values[string](v) {
			longest = max(longest, len(s))
		}
	}
	return longest
}

// AsEntries returns lasting values as the entries of a dictionary. It measures them once, which
// spares whatever copies rows of the dictionary the measuring of those.
func AsEntries(v *Vector) *Vector {
	entries := *Flatten(nil, v)
	if entries.layout == String {
		entries.boundStrings(entries.longestString())
	}
	return &entries
}

// AsDistinctEntries returns stored values, of which no two are equal, as the entries of a dictionary.
func AsDistinctEntries(v *Vector) *Vector {
	entries := *v
	entries.distinct = true
	return &entries
}

// IsDistinct reports whether a dictionary's entries are known to differ from each other.
func (v *Vector) IsDistinct() bool { return v.distinct }
