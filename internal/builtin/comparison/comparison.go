// Package comparison holds the built-in comparisons and tests for NULL.
package comparison

import "github.com/weft/weft/internal/function"

// Functions returns the family.
func Functions() []*function.Function { return nil }
