package csv

import (
	"encoding/binary"
	"math/bits"
)

var powersOfTen = [16]int64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15}

// readShortNumbers sets the mantissa and the scale of each cell that is a plain number of
// up to 15 digits, and gives the others a negative scale. It returns the most digits
// before a point. Leading zeros and negative zero are left to the general parser.
func (r *reader) readShortNumbers(cells []cell) (mostWhole int) {
	text, mantissas, scales := r.index.padded, r.mantissas[:len(cells)], r.scales[:len(cells)]
	for i, c := range cells {
		scales[i] = -1
		var negative int64
		if text[c.from] == '-' {
			negative = 1
		}
		at, end := int(c.from)+int(negative), int(c.to)
		w, whole := digitsAt(text, at)
		if whole == 0 || uint8(w) == 0 && whole > 1 {
			continue
		}
		n, scale := valueOf(w, whole), 0
		if at+whole != end {
			if whole == 8 {
				w, more := digitsAt(text, at+8)
				n, whole = n*powersOfTen[more&15]+valueOf(w, more), whole+more
			}
			if at += whole + 1; at < end && text[at-1] == '.' {
				w, scale = digitsAt(text, at)
				n = n*powersOfTen[scale&15] + valueOf(w, scale)
				if scale == 8 && at+8 < end {
					w, more := digitsAt(text, at+8)
					n, scale = n*powersOfTen[more&15]+valueOf(w, more), scale+more
				}
				at += scale + 1
			}
			if at-1 != end || whole+scale > 15 {
				continue
			}
		}
		if n >= negative {
			mantissas[i], scales[i], mostWhole = n^-negative+negative, int8(scale), max(mostWhole, whole)
		}
	}
	return mostWhole
}

// digitsAt returns the values of the next 8 bytes as digits, and how many start with one.
func digitsAt(text []byte, at int) (w uint64, count int) {
	w = binary.LittleEndian.Uint64(text[at:at+8]) ^ '0'*ones
	return w, bits.TrailingZeros64((w+0x76*ones|w)&highs) >> 3
}

// valueOf combines the first count digits of w: in pairs, then fours, then all eight.
func valueOf(w uint64, count int) int64 {
	w <<= uint(64 - 8*count)
	w = w * (1 + 10<<8) >> 8 & 0x00ff00ff00ff00ff
	w = w * (1 + 100<<16) >> 16 & 0x0000ffff0000ffff
	return int64(w * (1 + 10000<<32) >> 32)
}
