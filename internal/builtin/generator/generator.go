// Package generator holds the built-in table functions.
package generator

import "github.com/weft/weft/internal/function"

// Functions returns the family.
func Functions() []*function.Function { return nil }
