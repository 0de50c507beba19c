package numtext

import (
	"encoding/binary"
	"math/bits"
	"slices"
)

const (
	eightDigits = 100_000_000
	zeroDigits  = 0x3030303030303030
)

// digitsOf returns the eight digits of n, one to a byte and the first in the lowest.
// It halves all the parts at once, dividing by multiplication.
func digitsOf(n uint64) uint64 {
	fours := n/10000 | n%10000<<32
	hundreds := fours * 10486 >> 20 & 0x0000007f_0000007f
	twos := hundreds | (fours-hundreds*100)<<16
	tens := twos * 103 >> 10 & 0x000f_000f_000f_000f
	return tens | (twos-tens*10)<<8
}

// AppendInt writes n in decimal. Up to eight digits, it doesn't branch on their number.
func AppendInt[T int32 | int64](dst []byte, n T) []byte {
	if uint64(n) >= eightDigits {
		return appendLong(dst, int64(n))
	}
	word, length := shortText(digitsOf(uint64(n)))
	return binary.LittleEndian.AppendUint64(dst, word)[:len(dst)+length]
}

// shortText turns digits into text, less the zeros that lead them.
func shortText(digits uint64) (word uint64, length int) {
	zeroBits := bits.TrailingZeros64(digits|1<<56) & 56
	return (digits | zeroDigits) >> zeroBits, 8 - zeroBits>>3
}

// appendLong writes a number that is negative or has over eight digits.
func appendLong(dst []byte, n int64) []byte {
	magnitude := uint64(n)
	if n < 0 {
		dst, magnitude = append(dst, '-'), -magnitude
	}
	if magnitude < eightDigits {
		return AppendInt(dst, int64(magnitude))
	}
	dst = AppendInt(dst, int64(magnitude/eightDigits))
	return binary.LittleEndian.AppendUint64(dst, digitsOf(magnitude%eightDigits)|zeroDigits)
}

// AppendInts writes numbers end to end, and notes where in dst each ends. It writes nothing for
// those that skip marks, if that is not nil.
func AppendInts[T int32 | int64](dst []byte, numbers []T, skip []bool, ends []int) []byte {
	const longest = len("-9223372036854775808")
	at, ends := len(dst), ends[:len(numbers)]
	dst = slices.Grow(dst, longest*len(numbers)+8)
	dst = dst[:cap(dst)]
	for i, n := range numbers {
		switch {
		case skip != nil && skip[i]:
		case uint64(n) < eightDigits:
			word, length := shortText(digitsOf(uint64(n)))
			binary.LittleEndian.PutUint64(dst[at:at+8], word)
			at += length
		default:
			at = len(appendLong(dst[:at], int64(n)))
		}
		ends[i] = at
	}
	return dst[:at]
}

// appendPlain writes a positive number below 1e7, if eight decimals are enough for it. No two
// decimals of 15 digits are the same double, so one that reads back as f is the shortest.
func appendPlain(dst []byte, f float64) ([]byte, bool) {
	units := int64(float64(f*eightDigits) + 0.5)
	if float64(units)/eightDigits != f {
		return dst, false
	}
	whole, length := shortText(digitsOf(uint64(units) / eightDigits))
	fraction := digitsOf(uint64(units) % eightDigits)
	at := len(dst)
	dst = slices.Grow(dst, 17)
	text := dst[at : at+17]
	binary.LittleEndian.PutUint64(text, whole)
	text[length] = '.'
	binary.LittleEndian.PutUint64(text[length+1:], fraction|zeroDigits)
	return dst[:at+length+9-bits.LeadingZeros64(fraction|1)/8], true
}

// CutDigits splits s after its leading digits.
func CutDigits(s string) (digits, rest string) {
	i := 0
	for i < len(s) && s[i]-'0' <= 9 {
		i++
	}
	return s[:i], s[i:]
}
