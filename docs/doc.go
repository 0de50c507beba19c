// Package docs holds the manual, and the tests that run the code in it.
package docs

//go:generate go run ./internal/reference builtins.md
