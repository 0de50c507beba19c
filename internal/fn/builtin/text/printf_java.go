package text

import (
	"bytes"
	"fmt"
	"math"
	"strconv"
	"sync"

	"github.com/samber/lo"

	"github.com/weft/weft/internal/base/calendar"
	"github.com/weft/weft/internal/base/calendar/pattern"
	"github.com/weft/weft/internal/base/numtext"
	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/fn/builtin/hashes"
	"github.com/weft/weft/types"
)

// appendHexFloat writes as Java does: with at least one digit after the point, and a plain exponent.
func appendHexFloat(dst []byte, x float64, digits int) []byte {
	const fractionDigits = 13
	if (digits < 0 || digits >= fractionDigits) && x > 0 && x < 0x1p-1022 {
		dst = fmt.Appendf(dst, "0x0.%0*x", fractionDigits, math.Float64bits(x))
		if digits < 0 {
			dst = bytes.TrimRight(dst, "0")
		}
		return append(padAt(dst, len(dst), digits-fractionDigits, '0'), "p-1022"...)
	}
	var room [32]byte
	mantissa, exponent, _ := bytes.Cut(strconv.AppendFloat(room[:0], x, 'x', lo.Ternary(digits == 0, 1, digits), 64), []byte{'p'})
	dst = append(dst, mantissa...)
	if bytes.IndexByte(mantissa, '.') < 0 {
		dst = append(dst, ".0"...)
	}
	power, _ := numtext.ParseInt(string(exponent))
	return strconv.AppendInt(append(dst, 'p'), power, 10)
}

// hashInJava returns the hashCode of the object in which Spark holds a scalar.
func hashInJava(v *vec.Vector, row int) uint32 {
	var word uint64
	switch kind := v.Type.Kind(); {
	case kind == types.KindString:
		return hashes.OfString(vec.At[string](v, row))
	case kind == types.KindBoolean:
		return lo.Ternary[uint32](vec.At[bool](v, row), 1231, 1237)
	case kind == types.KindFloat:
		x := vec.At[float32](v, row) // Java hashes one NaN, where each processor makes its own
		return lo.Ternary(math.IsNaN(float64(x)), 0x7fc00000, math.Float32bits(x))
	case kind == types.KindDouble:
		x := vec.At[float64](v, row)
		word = lo.Ternary(math.IsNaN(x), 0x7ff8<<48, math.Float64bits(x))
	case v.Layout() == vec.Int64:
		word = uint64(v.IntAt(row))
	default:
		return uint32(v.IntAt(row))
	}
	return uint32(word ^ word>>32)
}

// timePatterns has those letters that may follow %t which are patterns of date_format.
var timePatterns = sync.OnceValue(func() map[byte]*pattern.Pattern {
	return lo.MapValues(map[byte]string{
		'H': "HH", 'I': "hh", 'k': "H", 'l': "h", 'M': "mm", 'S': "ss", 'L': "SSS", 'N': "SSSSSSSSS", 'p': "a", 'z': "xx", 'Z': "z",
		'B': "MMMM", 'b': "MMM", 'h': "MMM", 'A': "EEEE", 'a': "EEE", 'Y': "yyyy", 'C': "yyyy", 'y': "yy", 'j': "DDD", 'm': "MM", 'd': "dd", 'e': "d",
		'R': "HH:mm", 'T': "HH:mm:ss", 'r': "hh:mm:ss a", 'D': "MM/dd/yy", 'F': "yyyy-MM-dd", 'c': "EEE MMM dd HH:mm:ss z yyyy",
	}, func(text string, _ byte) *pattern.Pattern { return lo.Must(pattern.Compile(text)) })
})

// appendTime takes a date, a timestamp, or a bigint that counts milliseconds.
func (d *directive) appendTime(dst []byte, zone calendar.Zone, v *vec.Vector, row int) ([]byte, error) {
	var micros, nanos int64
	switch kind := v.Type.Kind(); {
	case kind == types.KindBigInt && v.IntAt(row)*1000/1000 == v.IntAt(row):
		micros = v.IntAt(row) * 1000
	case kind == types.KindDate && v.IntAt(row)*calendar.MicrosPerDay/calendar.MicrosPerDay == v.IntAt(row):
		micros, zone = v.IntAt(row)*calendar.MicrosPerDay, calendar.UTC
	case kind == types.KindTimestamp || kind == types.KindTimestampNTZ:
		micros, nanos = v.TimeAt(row)
		zone = lo.Ternary(kind == types.KindTimestamp, zone, calendar.UTC)
	default:
		return dst, badFormat("%%t writes a date, a timestamp or a bigint of milliseconds, within a timestamp's range")
	}
	if d.field == 's' || d.field == 'Q' {
		return strconv.AppendInt(dst, calendar.FloorDiv(micros, lo.Ternary[int64](d.field == 's', calendar.MicrosPerSecond, 1000)), 10), nil
	}
	dst = timePatterns()[d.field].Append(dst, micros, nanos, zone)
	switch last := dst[len(dst)-min(len(dst), 2):]; d.field {
	case 'C':
		dst = dst[:len(dst)-2]
	case 'p':
		last[0], last[1] = last[0]|0x20, last[1]|0x20
	}
	return dst, nil
}
