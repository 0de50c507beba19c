//go:build !purego

package kernel

import "math"

func wholeBlocks(rows int) int {
	if !hasAVX2 {
		return 0
	}
	return rows / blockRows
}

// simdLookUp leaves it to Go to fail on an index outside the table. All is negative if any value found is.
func simdLookUp[I int32 | uint64](out, table []int32, indexes []I) (done int, all int32) {
	blocks := wholeBlocks(len(indexes))
	if blocks == 0 || len(table) == 0 || len(table) > math.MaxInt32 {
		return 0, 0
	}
	var signs uint32
	var strays uint64
	last := uint32(len(table) - 1)
	table = atLeastAVector(table, new([8]int32))
	switch first := any(&indexes[0]).(type) {
	case *int32:
		signs, strays = lookUpInt32(&out[0], &table[0], first, last, blocks)
	case *uint64:
		signs, strays = lookUpUint64(&out[0], &table[0], first, last, blocks)
	}
	if strays != 0 {
		return 0, 0
	}
	return blocks * blockRows, -int32(signs)
}

func simdPack[T Integer](words []uint64, values []T, base uint64, shift int) (done int, all uint64) {
	if blocks := wholeBlocks(len(values)); blocks > 0 {
		switch first := any(&values[0]).(type) {
		case *int32:
			return blocks * blockRows, packInt32(&words[0], first, base, uint64(shift), blocks)
		case *int64:
			return blocks * blockRows, packInt64(&words[0], first, base, uint64(shift), blocks)
		}
	}
	return 0, 0
}

func simdSelectSet[T int32 | int64 | uint64](rows []int32, bitmap []uint32, values []T, base uint64) (done, selected int) {
	blocks := wholeBlocks(len(values))
	if blocks == 0 || len(bitmap) > math.MaxUint32/32 {
		return 0, 0
	}
	bitmap = atLeastAVector(bitmap, new([8]uint32))
	last := uint32(len(bitmap)*32 - 1)
	switch first := any(&values[0]).(type) {
	case *int32:
		selected = testBitsInt32(&rows[0], &bitmap[0], first, base, last, &setBits, blocks)
	case *int64:
		selected = testBitsInt64(&rows[0], &bitmap[0], first, base, last, &setBits, blocks)
	case *uint64:
		selected = testBitsUint64(&rows[0], &bitmap[0], first, base, last, &setBits, blocks)
	}
	return blocks * blockRows, selected
}

// atLeastAVector pads a short table with zeros, so that assembly may load a vector of it.
func atLeastAVector[T int32 | uint32](table []T, room *[8]T) []T {
	if len(table) >= len(room) {
		return table
	}
	copy(room[:], table)
	return room[:]
}

func simdSumHalves[T Integer](values []T) (done int, high, low int64) {
	blocks := wholeBlocks(len(values))
	if blocks == 0 {
		return 0, 0, 0
	}
	var whole, upper uint64
	switch first := any(&values[0]).(type) {
	case *int32:
		whole, upper = sumInt32(first, blocks)
	case *int64:
		whole, upper = sumInt64(first, blocks)
	default:
		return 0, 0, 0
	}
	done = blocks * blockRows
	high = int64(upper) - int64(done)<<31 // AVX2 has no signed shift of words, so each half came with 1<<31 added
	return done, high, int64(whole) - high<<32
}

func simdSumFloats(lanes *[8]float64, values []float64) (done int) {
	blocks := wholeBlocks(len(values))
	if blocks > 0 {
		sumFloat64(lanes, &values[0], blocks)
	}
	return blocks * blockRows
}

func simdConvert[To, From Number](out []To, values []From) (done int) {
	blocks := wholeBlocks(len(out))
	if blocks == 0 {
		return 0
	}
	to, toDoubles := any(&out[0]).(*float64)
	from, fromInts := any(&values[:len(out)][0]).(*int32)
	if !toDoubles || !fromInts {
		return 0
	}
	convertInt32(to, from, blocks)
	return blocks * blockRows
}
