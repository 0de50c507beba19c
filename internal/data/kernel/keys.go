package kernel

// LookUp sets out[i] to table[indexes[i]], and reports whether none of those is negative.
// A uint64 index must be below 1<<32.
func LookUp[I int32 | uint64](out, table []int32, indexes []I) (noneNegative bool) {
	done, all := simdLookUp(out[:len(indexes)], table, indexes)
	indexes = indexes[done:]
	out = out[done:][:len(indexes)]
	for i, index := range indexes {
		out[i] = table[index]
		all |= out[i]
	}
	return all >= 0
}

// Pack shifts each value's distance from base into its word, and returns the union of
// the distances' bits.
func Pack[T Integer](words []uint64, values []T, base uint64, shift int) (all uint64) {
	shift &= 63
	done, all := simdPack(words[:len(values)], values, base, shift)
	values = values[done:]
	words = words[done:][:len(values)]
	for i, x := range values {
		distance := uint64(x) - base
		words[i] |= distance << shift
		all |= distance
	}
	return all
}

// SelectSet lists the places of the values whose distance from base numbers a set bit, and returns
// how many there are. The bitmap's last bit must be clear: it stands for all that lie beyond.
func SelectSet[T int32 | int64 | uint64](rows []int32, bitmap []uint32, values []T, base uint64) (n int) {
	last := uint64(len(bitmap))*32 - 1
	done, n := simdSelectSet(rows[:len(values)], bitmap, values, base)
	for i := done; i < len(values); i++ {
		distance := min(uint64(values[i])-base, last)
		rows[n] = int32(i)
		n += int(bitmap[distance/32] >> (distance % 32) & 1)
	}
	return n
}
