// Package collection holds the built-in functions of arrays, maps and structs.
package collection

import "github.com/weft/weft/internal/function"

// Functions returns the family.
func Functions() []*function.Function { return nil }
