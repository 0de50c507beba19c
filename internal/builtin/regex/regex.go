// Package regex holds the built-in pattern matching.
package regex

import "github.com/weft/weft/internal/function"

// Functions returns the family.
func Functions() []*function.Function { return nil }
