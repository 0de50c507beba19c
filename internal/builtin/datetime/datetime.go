// Package datetime holds the built-in functions of dates and times.
package datetime

import "github.com/weft/weft/internal/function"

// Functions returns the family.
func Functions() []*function.Function { return nil }
