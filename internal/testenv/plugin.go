package testenv

import (
	"context"
	"fmt"
	"os"
	"os/exec"
)

// BuildPlugin builds the main package at a path for the sandbox.
func BuildPlugin(ctx context.Context, pkg, output string) error {
	build := exec.CommandContext(ctx, "go", "build", "-trimpath", "-buildvcs=false", "-buildmode=c-shared", "-o", output, pkg)
	build.Env = append(os.Environ(), "GOOS=wasip1", "GOARCH=wasm", "GOFLAGS=")
	if out, err := build.CombinedOutput(); err != nil {
		return fmt.Errorf("building %s: %w\n%s", pkg, err, out)
	}
	return nil
}
