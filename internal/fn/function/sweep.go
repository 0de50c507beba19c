package function

import (
	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/types"
)

// A Sweep describes an aggregate whose states keep all their values, but which could be
// computed in one pass over those in order. They can then be sorted on disk.
type Sweep struct {
	Type       types.Type // of the values, as a state keeps them
	Descending bool
	// Weighted says that each value counts some number of times. Otherwise weights are nil.
	Weighted bool
	// Values lends each the values of one of an accumulator's groups, some at a time. It only reads the accumulator.
	Values func(a *vec.Arena, acc Accumulator, group int32, each func(values *vec.Vector, weights []int64) error) error
	// Start begins a pass over values whose weights come to n.
	Start func(n int64) Pass
}

// A Pass computes one group's result from its values in order.
type Pass interface {
	// Add takes the next values, which are flat and at least one.
	Add(a *vec.Arena, values *vec.Vector, weights []int64)
	// Skip moves past the next n values, if it needs none of them, and reports whether it did.
	Skip(n int64) bool
	// Finish returns a vector of one row.
	Finish(a *vec.Arena) *vec.Vector
}
