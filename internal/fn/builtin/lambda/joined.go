package lambda

import (
	"math"
	"slices"

	"github.com/weft/weft/internal/data/kernel"
	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/fn/builtin/limit"
	"github.com/weft/weft/types"
)

// joined are a batch's strings or arrays, while they are added to in order of row.
type joined struct {
	typ      types.Type
	lengths  []int64
	nulls    []bool
	text     []byte
	elements *vec.Builder

	total           limit.Total
	size, mostBytes int64 // past which the additions are only measured
}

func newJoined(a *vec.Arena, starts *vec.Vector, mostBytes int64) *joined {
	j := &joined{
		typ: starts.Type, lengths: vec.Alloc[int64](a, starts.Len), nulls: vec.Alloc[bool](a, starts.Len),
		total: limit.Total{Function: "aggregate"}, mostBytes: mostBytes,
	}
	copy(j.nulls, starts.Nulls)
	if starts.Layout() == vec.List {
		j.elements = vec.NewBuilder(starts.Type.Elem())
	}
	return j
}

// restart makes room for all that has been measured. The rows that proved NULL stay so.
func (j *joined) restart() {
	if j.elements != nil {
		j.elements.Reset()
	} else {
		j.text = make([]byte, 0, j.size)
	}
	clear(j.lengths)
	j.total, j.size, j.mostBytes = limit.Total{Function: "aggregate"}, 0, math.MaxInt64
}

func (j *joined) isMeasuredOnly() bool { return j.size > j.mostBytes }

func (j *joined) add(a *vec.Arena, rows []int32, made *vec.Vector) error {
	if made.Nulls != nil {
		for i, row := range rows {
			j.nulls[row] = j.nulls[row] || made.Nulls[i]
		}
	}
	kept := vec.Where(a, vec.Pick(a, j.nulls, rows), false)
	if len(kept) < len(rows) {
		rows, made = vec.Pick(a, rows, kept), vec.Flatten(a, vec.Take(a, made, kept))
	}
	if j.elements != nil {
		return j.addArrays(a, rows, made)
	}
	return j.addStrings(a, rows, vec.Values[string](made))
}

func (j *joined) addStrings(a *vec.Arena, rows []int32, made []string) error {
	before := j.size
	for i, s := range made {
		j.lengths[rows[i]] += int64(len(s))
		j.size += int64(len(s))
		if length := j.lengths[rows[i]]; length > limit.MaxBytes {
			return (&limit.Tally{Function: "aggregate"}).Bytes(length)
		}
	}
	if !j.isMeasuredOnly() {
		a.Charge(j.size - before)
		at := len(j.text)
		if int(j.size) > cap(j.text) {
			j.text = slices.Grow(j.text, max(int(j.size-before), at)) // doubling leaves less garbage than append's rule
		}
		j.text = j.text[:j.size]
		kernel.Concatenate(j.text[at:], made)
	}
	return limit.CheckBatch("aggregate", 0, j.size)
}

func (j *joined) addArrays(a *vec.Arena, rows []int32, made *vec.Vector) error {
	offsets := made.Offsets()
	for i, row := range rows {
		j.lengths[row] += int64(offsets[i+1] - offsets[i])
		if length := j.lengths[row]; length > limit.MaxElements {
			return (&limit.Tally{Function: "aggregate"}).Elements(length)
		}
	}
	size := made.Child(0).CopySize()
	j.size += size
	if !j.isMeasuredOnly() {
		a.Charge(size)
		j.elements.Append(a, made.Child(0))
	}
	return j.total.Add(made.Child(0))
}

func (j *joined) vector(a *vec.Arena) *vec.Vector {
	offsets := vec.Alloc[int32](a, len(j.lengths)+1)
	for row, length := range j.lengths {
		offsets[row+1] = offsets[row] + int32(length)
	}
	if j.elements != nil {
		elements := vec.Slice(a, j.elements.Vector(), 0, j.elements.Len())
		return vec.WithNulls(a, vec.NewList(a, j.typ, offsets, nil, elements), j.nulls)
	}
	out, values := vec.NewUnset[string](a, j.typ, len(j.lengths))
	for row := range values {
		values[row] = vec.StringOf(j.text[offsets[row]:offsets[row+1]])
	}
	return vec.WithNulls(a, out, j.nulls)
}
