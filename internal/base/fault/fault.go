// Package fault builds the errors that a query ends with: each carries Spark's
// name for the condition, plain words, and the place in the query text.
package fault

import "fmt"

// An Error is a failure of a known kind.
type Error struct {
	Condition string // such as DIVIDE_BY_ZERO
	Err       error
}

// New returns an error of the given condition. The format may use %w.
func New(condition, format string, args ...any) error {
	return &Error{Condition: condition, Err: fmt.Errorf(format, args...)}
}

func (e *Error) Error() string { return "[" + e.Condition + "] " + e.Err.Error() }
func (e *Error) Unwrap() error { return e.Err }

// A Final error took long to meet, and another try would only meet it again.
type Final struct{ Err error }

func (e Final) Error() string { return e.Err.Error() }
func (e Final) Unwrap() error { return e.Err }

// Shorten cuts s to about limit characters, so that a message stays short. It masks the secrets of URLs.
func Shorten(s string, limit int) string {
	s = maskSecrets(s)
	for offset := range s {
		limit--
		if limit < 0 {
			return s[:offset] + "…"
		}
	}
	return s
}
