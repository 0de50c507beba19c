// Package ranking holds the built-in ranking and offset functions of windows.
package ranking

import "github.com/weft/weft/internal/function"

// Functions returns the family.
func Functions() []*function.Function { return nil }
