//go:build !linux

package memory

func dropCode() {}
