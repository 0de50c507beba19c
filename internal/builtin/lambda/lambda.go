// Package lambda holds the built-in functions that take a lambda.
package lambda

import "github.com/weft/weft/internal/function"

// Functions returns the family.
func Functions() []*function.Function { return nil }
