package testenv_test

import (
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"testing"

	"github.com/weft/weft/internal/testenv"
)

// recorder notes how a test would have ended.
type recorder struct {
	testing.TB
	outcome string
}

func (r *recorder) Fatalf(string, ...any) { r.outcome = "fail"; runtime.Goexit() }
func (r *recorder) Skipf(string, ...any)  { r.outcome = "skip"; runtime.Goexit() }

func outcomeOf(t *testing.T, f func(testing.TB)) string {
	r := &recorder{TB: t, outcome: "pass"}
	var done sync.WaitGroup
	done.Go(func() { f(r) })
	done.Wait()
	return r.outcome
}

func TestPathsFromNestedModule(t *testing.T) {
	dir := t.TempDir()
	for name, text := range map[string]string{
		"weft/go.mod":            "module github.com/weft/weft\r\n",
		"weft/benchmarks/go.mod": "module github.com/weft/weft/benchmarks\n\nrequire github.com/weft/weft v0.0.0\n",
		"shared/data/a.csv":      "",
	} {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	t.Setenv("CI", "true")
	t.Chdir(filepath.Join(dir, "weft", "benchmarks"))
	if got, want := testenv.Root(t), filepath.Join(dir, "weft"); got != want {
		t.Errorf("Root = %s, want %s", got, want)
	}
	if got, want := testenv.Shared(t, "data", "a.csv"), filepath.Join(dir, "shared", "data", "a.csv"); got != want {
		t.Errorf("Shared = %s, want %s", got, want)
	}
}

func TestMissingNeedSkipsButFailsInCI(t *testing.T) {
	needs := map[string]func(testing.TB){
		"file":   func(t testing.TB) { testenv.Shared(t, "no such file") },
		"module": func(t testing.TB) { testenv.Python(t, "json", "no_such_module") },
	}
	for ci, want := range map[string]string{"": "skip", "true": "fail"} {
		t.Setenv("CI", ci)
		for name, need := range needs {
			if got := outcomeOf(t, need); got != want {
				t.Errorf("CI=%s, missing %s: got %s, want %s", ci, name, got, want)
			}
		}
	}
}

func TestPythonFollowsEnvironment(t *testing.T) {
	testenv.Python(t, "json")
	t.Setenv("CI", "true")
	t.Setenv("WEFT_PYTHON", filepath.Join(t.TempDir(), "python"))
	if got := outcomeOf(t, func(t testing.TB) { testenv.Python(t) }); got != "fail" {
		t.Errorf("with WEFT_PYTHON naming no file: got %s, want fail", got)
	}
}
