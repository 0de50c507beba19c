// Package testenv finds what some tests need beyond Go: the shared data, Python and Spark.
//
// A test whose need is missing is skipped. Under CI=true it fails instead,
// so that a broken setup can't pass for a green run.
package testenv

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

const modulePath = "github.com/weft/weft"

// Root returns the folder of weft's own go.mod, from a nested module too.
// It walks up from the working directory, as -trimpath hides source paths.
func Root(t testing.TB) string {
	t.Helper()
	dir, err := os.Getwd()
	if err != nil {
		t.Fatal(err)
	}
	for !isRoot(dir) {
		parent := filepath.Dir(dir)
		if parent == dir {
			t.Fatalf("the working directory is outside %s", modulePath)
		}
		dir = parent
	}
	return dir
}

func isRoot(dir string) bool {
	text, err := os.ReadFile(filepath.Join(dir, "go.mod"))
	if err != nil {
		return false
	}
	for line := range strings.Lines(string(text)) {
		if slices.Equal(strings.Fields(line), []string{"module", modulePath}) {
			return true
		}
	}
	return false
}

// Shared returns the path of a file or folder under "shared", which lies beside [Root].
func Shared(t testing.TB, elem ...string) string {
	t.Helper()
	path := filepath.Join(Root(t), "..", "shared", filepath.Join(elem...))
	if _, err := os.Stat(path); err != nil {
		missing(t, "needs the shared test data: %v", err)
	}
	return path
}

// Python returns the path of an interpreter that can import the given modules:
// $WEFT_PYTHON if that is set, and otherwise python3 on the PATH.
func Python(t testing.TB, modules ...string) string {
	t.Helper()
	python, err := exec.LookPath(cmp.Or(os.Getenv("WEFT_PYTHON"), "python3"))
	if err != nil {
		missing(t, "needs Python (set WEFT_PYTHON): %v", err)
	}
	const importArguments = "import sys\nfor name in sys.argv[1:]: __import__(name)"
	args := append([]string{"-c", importArguments}, modules...)
	if out, err := exec.CommandContext(t.Context(), python, args...).CombinedOutput(); err != nil {
		missing(t, "needs a Python with %v (set WEFT_PYTHON): %s: %v\n%s", modules, python, err, out)
	}
	return python
}

// Spark returns $WEFT_SPARK, the address of a cluster.
func Spark(t testing.TB) string {
	t.Helper()
	address := os.Getenv("WEFT_SPARK")
	if address == "" {
		missing(t, "needs the address that spark/dev-cluster start prints in WEFT_SPARK")
	}
	return address
}

func missing(t testing.TB, format string, args ...any) {
	t.Helper()
	if os.Getenv("CI") == "true" {
		t.Fatalf(format, args...)
	}
	t.Skipf(format, args...)
}
