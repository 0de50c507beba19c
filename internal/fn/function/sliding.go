package function

// A Compact accumulator's states stay small however many rows they take, so a window
// may copy one for each frame.
type Compact interface {
	Accumulator
	// Compact only marks the type.
	Compact()
}
