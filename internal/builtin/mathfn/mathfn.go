// Package mathfn holds the built-in mathematical functions.
package mathfn

import "github.com/weft/weft/internal/function"

// Functions returns the family.
func Functions() []*function.Function { return nil }
