// Package text holds the built-in functions of strings.
package text

import "github.com/weft/weft/internal/function"

// Functions returns the family.
func Functions() []*function.Function { return nil }
