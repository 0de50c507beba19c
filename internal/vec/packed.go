package vec

// Packed returns the memory of stored strings: row i is text[offsets[i]:offsets[i+1]].
// It reports false for a vector that is laid out in any other way.
func (v *Vector) Packed() (text string, offsets []int, ok bool) {
	if v.encoding != packed {
		return "", nil, false
	}
	return v.packedText(), v.packedOffsets(), true
}
