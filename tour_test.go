package weft_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/weft/weft/internal/testenv"
)

// TestTour builds the tour as a user would: in a module of its own, without cgo.
func TestTour(t *testing.T) {
	if testing.Short() {
		t.Skip("compiles the library again")
	}
	read := func(path string) string {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		return string(text)
	}
	dir := t.TempDir()
	// With our own requirements the build needs nothing that is not already downloaded.
	goMod := strings.Replace(read("go.mod"), module, "tour", 1) +
		"\nrequire " + module + " v0.0.0\nreplace " + module + " => " + strconv.Quote(testenv.Root(t)) + "\n"
	for name, text := range map[string]string{
		"go.mod": goMod, "go.sum": read("go.sum"), "tour.go": read(testenv.Shared(t, "api", "tour.go")),
	} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	// Built as this test was, the dependencies come from the build cache.
	info, _ := debug.ReadBuildInfo()
	trimmed := info != nil && slices.Contains(info.Settings, debug.BuildSetting{Key: "-trimpath", Value: "true"})
	cmd := exec.CommandContext(t.Context(), "go", "run", "-trimpath="+strconv.FormatBool(trimmed), ".")
	cmd.Dir, cmd.Env = dir, append(os.Environ(), "CGO_ENABLED=0", "GOWORK=off")
	got, err := cmd.CombinedOutput()
	if want := read(testenv.Shared(t, "api", "tour.out")); err != nil || string(got) != want {
		t.Errorf("the tour gives %v and prints\n%s\nwant\n%s", err, got, want)
	}
}
