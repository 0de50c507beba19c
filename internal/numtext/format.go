package numtext

import (
	"bytes"
	"math"
	"strconv"
)

// AppendDouble writes f as Java's Double.toString does: 1.5, 1.0E7, NaN, -Infinity.
func AppendDouble(dst []byte, f float64) []byte { return appendFloat(dst, f, 64) }

// AppendFloat writes f as Java's Float.toString does.
func AppendFloat(dst []byte, f float32) []byte { return appendFloat(dst, float64(f), 32) }

func appendFloat(dst []byte, f float64, size int) []byte {
	if math.IsNaN(f) {
		return append(dst, "NaN"...)
	}
	if math.Signbit(f) {
		dst, f = append(dst, '-'), -f
	}
	switch {
	case math.IsInf(f, 0):
		return append(dst, "Infinity"...)
	case f < 1e7 && f == math.Trunc(f):
		return append(strconv.AppendInt(dst, int64(f), 10), ".0"...)
	case 1e-3 <= f && f < 1e7:
		return strconv.AppendFloat(dst, f, 'f', -1, size)
	}
	var buf [32]byte
	text := strconv.AppendFloat(buf[:0], f, 'e', -1, size)
	if text[1] == 'e' {
		// Java writes at least two digits, and the nearest two: 4.9E-324.
		text = strconv.AppendFloat(buf[:0], f, 'e', 1, size)
	}
	e := bytes.IndexByte(text, 'e')
	dst = append(append(dst, text[:e]...), 'E')
	if text[e+1] == '-' {
		dst = append(dst, '-')
	}
	return append(dst, bytes.TrimLeft(text[e+2:], "0")...)
}
