// Package jsonfn holds the built-in functions of JSON text.
package jsonfn

import "github.com/weft/weft/internal/function"

// Functions returns the family.
func Functions() []*function.Function { return nil }
