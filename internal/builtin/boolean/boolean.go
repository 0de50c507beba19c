// Package boolean holds the built-in AND, OR and NOT.
package boolean

import "github.com/weft/weft/internal/function"

// Functions returns the family.
func Functions() []*function.Function { return nil }
