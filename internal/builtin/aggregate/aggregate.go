// Package aggregate holds the built-in aggregate functions.
package aggregate

import "github.com/weft/weft/internal/function"

// Functions returns the family.
func Functions() []*function.Function { return nil }
