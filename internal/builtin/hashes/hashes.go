// Package hashes holds the built-in hashes and encodings.
package hashes

import "github.com/weft/weft/internal/function"

// Functions returns the family.
func Functions() []*function.Function { return nil }
