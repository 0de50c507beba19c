// Package limit bounds the size of the values that built-in functions make, so that
// a request for gigabytes is refused before any memory is taken.
package limit

import "github.com/weft/weft/internal/fault"

// The limits on one value.
const (
	MaxBytes    = 1 << 28 // of a string or a binary value
	MaxElements = 1 << 24 // of an array or a map
)

// valuesPerBatch is how many values of the largest size one batch may hold.
const valuesPerBatch = 4

// A Tally checks the values that one function makes for one batch.
type Tally struct {
	Function string
	total    int64
}

// Bytes admits a string of n bytes.
func (t *Tally) Bytes(n int64) error {
	return t.admit(n, MaxBytes, "EXCEED_LIMIT_LENGTH", "bytes")
}

// Elements admits an array of n elements.
func (t *Tally) Elements(n int64) error {
	return t.admit(n, MaxElements, "COLLECTION_SIZE_LIMIT_EXCEEDED", "elements")
}

// Total returns the sum of the sizes admitted.
func (t *Tally) Total() int { return int(t.total) }

func (t *Tally) admit(n, most int64, condition, unit string) error {
	if n > most {
		return fault.New(condition, "%s would make a value of %d %s; the limit is %d", t.Function, n, unit, most)
	}
	if t.total += n; t.total > valuesPerBatch*most {
		return fault.New(condition, "%s would make %d %s for one batch of rows; the limit is %d",
			t.Function, t.total, unit, valuesPerBatch*most)
	}
	return nil
}
