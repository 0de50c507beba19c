package function

import "github.com/weft/weft/internal/data/vec"

// A Compact accumulator's states stay small however many rows they take, so a window
// may copy one for each frame.
type Compact interface {
	Accumulator
	// Compact only marks the type.
	Compact()
}

// A Gauged accumulator has results that may be too large. A window knows all its frames beforehand, and so takes it apart.
type Gauged interface {
	// Parts returns a [Compact] accumulator that only refuses such results, and one that makes them unchecked.
	Parts() (gauge, results Accumulator)
}

// A Slider follows frames whose ends never move back, and forgets the rows that they leave. It
// serves an aggregate whose states are dear to merge.
type Slider interface {
	// Expect starts on the next frames, which are at least one.
	Expect(frames []Span)
	// Add takes the next of their rows, which [Input.Orders] numbers.
	Add(in *Input)
	// Results has one for each of the frames, once all their rows were added.
	Results(a *vec.Arena) *vec.Vector
	// Size returns the bytes that it holds.
	Size() int64
}
