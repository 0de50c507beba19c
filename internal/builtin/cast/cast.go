// Package cast holds the built-in conversions between types.
package cast

import "github.com/weft/weft/internal/function"

// Functions returns the family.
func Functions() []*function.Function { return nil }
