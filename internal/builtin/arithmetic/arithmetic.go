// Package arithmetic holds the built-in arithmetic, on numbers, dates and intervals.
package arithmetic

import "github.com/weft/weft/internal/function"

// Functions returns the family.
func Functions() []*function.Function { return nil }
