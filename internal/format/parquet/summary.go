package parquet

import (
	"math"
	"strings"
	"unicode/utf8"

	"github.com/parquet-go/parquet-go/encoding/thrift"

	"github.com/weft/weft/internal/data/vec"
)

// maxBoundBytes is the length at which the bound of a string is cut.
const maxBoundBytes = 128

// A summary gathers the statistics of a page or a column chunk.
type summary struct {
	nulls    int64
	min, max *vec.Vector
}

// add takes flat values, at least one and none of them NULL.
func (s *summary) add(v *vec.Vector) {
	low, high := vec.Extremes(v)
	if s.min == nil || vec.Compare(v, low, s.min, 0) < 0 {
		s.min = vec.Take(nil, v, []int32{int32(low)})
	}
	if s.max == nil || vec.Compare(v, high, s.max, 0) > 0 {
		s.max = vec.Take(nil, v, []int32{int32(high)})
	}
}

func (s *summary) merge(other *summary) {
	s.nulls += other.nulls
	if other.min != nil {
		s.add(other.min)
		s.add(other.max)
	}
}

func (s *summary) isFloat() bool { return s.min.Type.Kind().IsFloat() }

// isDense reports whether so many integers fill much of their range.
func (s *summary) isDense(count int64) bool {
	const sparse = 16
	if s.min == nil || s.min.Layout() != vec.Int32 && s.min.Layout() != vec.Int64 {
		return false
	}
	return uint64(s.max.IntAt(0)-s.min.IntAt(0)) < uint64(sparse*count)
}

// bounds returns the values that the file may have as such. There are none beside a NaN,
// since readers disagree on what they would mean.
func (s *summary) bounds() (low, high *vec.Vector, ok bool) {
	switch {
	case s.min == nil || isNaN(s.max):
		return nil, nil, false
	case s.min.Layout() == vec.String:
		above, ok := cutAbove(vec.At[string](s.max, 0))
		return vec.Scalar(s.min.Type, cutBelow(vec.At[string](s.min, 0))), vec.Scalar(s.max.Type, above), ok
	}
	return signZero(s.min, -1), signZero(s.max, +1), true
}

func (s *summary) statistics() statistics {
	stats := statistics{Nulls: thrift.New(s.nulls)}
	low, high, ok := s.bounds()
	if !ok {
		return stats
	}
	stats.Min, stats.MinExact = thrift.New(boundBytes(low)), thrift.New(vec.Compare(low, 0, s.min, 0) == 0)
	stats.Max, stats.MaxExact = thrift.New(boundBytes(high)), thrift.New(vec.Compare(high, 0, s.max, 0) == 0)
	if s.isFloat() {
		stats.NaNs.Set(0)
	}
	return stats
}

// boundBytes encodes a bound plainly, but a string without its length.
func boundBytes(v *vec.Vector) string {
	if v.Layout() == vec.String {
		return vec.At[string](v, 0)
	}
	return string(appendPlain(nil, v))
}

// signZero gives a bound of zero the sign that the format asks for.
func signZero(v *vec.Vector, sign float64) *vec.Vector {
	switch zero := math.Copysign(0, sign); {
	case v.Layout() == vec.Float32 && vec.At[float32](v, 0) == 0:
		return vec.Scalar(v.Type, float32(zero))
	case v.Layout() == vec.Float64 && vec.At[float64](v, 0) == 0:
		return vec.Scalar(v.Type, zero)
	}
	return v
}

// cutBelow returns a short copy of the start of s, in whole characters.
func cutBelow(s string) string {
	end := min(len(s), maxBoundBytes)
	for end > 0 && end < len(s) && !utf8.RuneStart(s[end]) {
		end--
	}
	return strings.Clone(s[:end])
}

// cutAbove returns a short string that is not less than s, if there is one.
func cutAbove(s string) (string, bool) {
	start := cutBelow(s)
	if len(start) == len(s) {
		return start, true
	}
	for start != "" {
		last, size := utf8.DecodeLastRuneInString(start)
		start = start[:len(start)-size]
		if last != utf8.RuneError && utf8.ValidRune(last+1) {
			return start + string(last+1), true
		}
	}
	return "", false
}
