// Package control holds the built-in functions that choose among their arguments.
package control

import "github.com/weft/weft/internal/function"

// Functions returns the family.
func Functions() []*function.Function { return nil }
