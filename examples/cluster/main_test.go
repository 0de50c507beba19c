package main

import (
	"strings"
	"testing"

	"github.com/weft/weft/frame"
)

// Package spark's tests run it on a cluster.
func TestOnOneMachine(t *testing.T) {
	var out strings.Builder
	if err := run(t.Context(), &out, frame.Option{}); err != nil || !strings.Contains(out.String(), "| 524| 837799|") {
		t.Errorf("got %v and\n%s", err, &out)
	}
}
