package sqltest

import (
	"errors"
	"strings"
	"testing"

	"github.com/weft/weft/frame"
)

// Want checks a frame's rows, as [Result.String] spells them.
func Want(t testing.TB, df *frame.DataFrame, rows string, opts ...frame.Option) {
	t.Helper()
	if got, err := Collect(t.Context(), df, opts...); err != nil || got.String() != rows {
		t.Errorf("got %q, %v; want %q", got, err, rows)
	}
}

// WantError checks that a frame fails with a message that has all the parts.
func WantError(t testing.TB, df *frame.DataFrame, parts ...string) {
	t.Helper()
	WantCause(t, df, nil, parts...)
}

// WantCause is [WantError] for an error that also wraps cause, unless that is nil.
func WantCause(t testing.TB, df *frame.DataFrame, cause error, parts ...string) {
	t.Helper()
	got, err := Collect(t.Context(), df)
	if err == nil {
		t.Errorf("got %q, want an error with %q", got, parts)
		return
	}
	if cause != nil && !errors.Is(err, cause) {
		t.Errorf("the error doesn't wrap %v: %v", cause, err)
	}
	for _, part := range parts {
		if !strings.Contains(err.Error(), part) {
			t.Errorf("the error lacks %q: %v", part, err)
		}
	}
}
