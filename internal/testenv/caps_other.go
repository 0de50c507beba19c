//go:build !linux

package testenv

import "testing"

// Cap is never reached here, since [Alone] skips the test.
func Cap(testing.TB) {}

// CapTime is never reached here, since [Alone] skips the test.
func CapTime(testing.TB) {}

// CapFiles is never reached here, since [Alone] skips the test.
func CapFiles(testing.TB, uint64) {}
