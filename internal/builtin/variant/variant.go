// Package variant holds the built-in functions of the variant type.
package variant

import "github.com/weft/weft/internal/function"

// Functions returns the family.
func Functions() []*function.Function { return nil }
