// Package limit bounds the size of the values that built-in functions make, so that
// a request for gigabytes is refused before any memory is taken.
package limit

import (
	"cmp"
	"errors"

	"github.com/weft/weft/internal/base/fault"
	"github.com/weft/weft/internal/data/vec"
)

// The limits on one value.
const (
	MaxBytes    = vec.MaxValueBytes // of a string or a binary value
	MaxElements = 1 << 24           // of an array or a map
)

// BitmapBits is the size of the bitmaps that aggregates make.
const BitmapBits = 1 << 15

// A Tally checks the values that one function makes for one batch.
type Tally struct {
	Function string
	total    int64
}

// Bytes admits a string of n bytes.
func (t *Tally) Bytes(n int64) error {
	return t.admit(n, MaxBytes, vec.MaxBatchBytes, "EXCEED_LIMIT_LENGTH", "bytes")
}

// Elements admits an array of n elements.
func (t *Tally) Elements(n int64) error {
	return t.admit(n, MaxElements, vec.MaxBatchElements, "COLLECTION_SIZE_LIMIT_EXCEEDED", "elements")
}

// Total returns the sum of the sizes admitted.
func (t *Tally) Total() int { return int(t.total) }

func (t *Tally) admit(n, most, mostInAll int64, condition, unit string) error {
	if n > most {
		return fault.New(condition, "%s would make a value of %d %s; the limit is %d", t.Function, n, unit, most)
	}
	t.total += n
	if t.total > mostInAll {
		return fault.New(condition, "%s would make %d %s for one batch of rows; the limit is %d",
			t.Function, t.total, unit, mostInAll)
	}
	return nil
}

// A Total checks all that a function makes for one batch, where that is not divided into values.
type Total struct {
	Function      string
	values, bytes int64
}

// Add admits some more of it.
func (t *Total) Add(v *vec.Vector) error {
	values, bytes := v.Measure(0, v.Len)
	t.values, t.bytes = t.values+values, t.bytes+bytes
	return CheckBatch(t.Function, t.values, t.bytes)
}

// CheckBatch refuses too many elements, or too many bytes of strings, from one function for one batch.
func CheckBatch(function string, elements, bytes int64) error {
	return cmp.Or((&Tally{function, elements}).Elements(0), (&Tally{function, bytes}).Bytes(0))
}

// IsOfSize reports whether an error is one that fewer rows might not meet.
func IsOfSize(err error) bool {
	refusal, ok := errors.AsType[*fault.Error](err)
	return ok && (refusal.Condition == "EXCEED_LIMIT_LENGTH" || refusal.Condition == "COLLECTION_SIZE_LIMIT_EXCEEDED")
}

// CheckWritten refuses a nested value that would be too long as text, since its strings may all be views of one.
func CheckWritten(function string, v *vec.Vector) error {
	if !v.Layout().IsNested() || v.Len > vec.BatchRows/8 && v.RoughSize() < MaxBytes/8 {
		return nil
	}
	tally := Tally{Function: function}
	for row := range v.Len {
		_, bytes := v.Measure(row, row+1)
		if err := tally.Bytes(bytes); err != nil {
			return err
		}
	}
	return nil
}

// CheckPattern refuses a pattern or a format that would take long to compile.
func CheckPattern(text string) error {
	const mostBytes = 256 << 10
	if len(text) > mostBytes {
		return fault.New("LIMIT_EXCEEDED", "a pattern has %d bytes; the limit is %d", len(text), mostBytes)
	}
	return nil
}
