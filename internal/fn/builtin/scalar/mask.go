package scalar

import "github.com/weft/weft/internal/data/vec"

// Invert negates every element of a mask in place.
func Invert(mask []bool) {
	words := vec.Reinterpret[uint64](mask)
	for i := range words {
		words[i] ^= 0x0101010101010101
	}
	for i := 8 * len(words); i < len(mask); i++ {
		mask[i] = !mask[i]
	}
}

// Not returns the negation of a mask of n rows, which may be nil.
func Not(a *vec.Arena, mask []bool, n int) []bool {
	out := vec.Alloc[bool](a, n)
	copy(out, mask)
	Invert(out)
	return out
}

// Without clears in place the rows of mask that other marks, and returns it. Other may be nil.
func Without(mask, other []bool) []bool {
	words, others := vec.Reinterpret[uint64](mask), vec.Reinterpret[uint64](other)
	for i, word := range others {
		words[i] &^= word
	}
	for i := 8 * len(others); i < len(other); i++ {
		mask[i] = mask[i] && !other[i]
	}
	return mask
}

// RowsOrAll returns a selection from n rows as a thunk takes it best: nil if it has them all.
func RowsOrAll(rows []int32, n int) []int32 {
	if len(rows) == n {
		return nil
	}
	return rows
}
