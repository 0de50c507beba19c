package testenv

import (
	"os"
	"os/exec"
	"regexp"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"testing"

	"github.com/samber/lo"
)

const aloneVariable = "WEFT_TEST_ALONE"

// Alone runs a test again in a process of its own, and fails it if that fails. It reports
// whether the caller is that process, and should go on to call [Cap] or [CapTime].
func Alone(t *testing.T) bool {
	t.Helper()
	if os.Getenv(aloneVariable) != "" {
		return true
	}
	build, _ := debug.ReadBuildInfo()
	if runtime.GOOS != "linux" || runtime.GOARCH != "amd64" || build != nil && slices.Contains(build.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		t.Skip("the caps are for linux/amd64, without the race detector")
	}
	t.Parallel()
	parts := lo.Map(strings.Split(t.Name(), "/"), func(part string, _ int) string { return "^" + regexp.QuoteMeta(part) + "$" })
	child := exec.CommandContext(t.Context(), os.Args[0], "-test.v", "-test.run", strings.Join(parts, "/"))
	child.Env = append(os.Environ(), aloneVariable+"=1", "GOMAXPROCS=2")
	out, err := child.CombinedOutput()
	if err != nil || !strings.Contains(string(out), "--- PASS: "+t.Name()+" ") {
		t.Fatalf("%v, which is a kill if it ran out of time:\n%.2000s", err, out)
	}
	t.Logf("it took %v of processor time", child.ProcessState.UserTime()+child.ProcessState.SystemTime())
	return false
}
