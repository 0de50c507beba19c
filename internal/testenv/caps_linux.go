package testenv

import (
	"fmt"
	"os"
	"runtime/debug"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/samber/lo"
)

// Cap is [CapTime], and also has the process crash if it takes 256 MiB more than it has.
func Cap(t testing.TB) {
	t.Helper()
	debug.FreeOSMemory()
	_, rest, _ := strings.Cut(string(lo.Must(os.ReadFile("/proc/self/status"))), "VmData:")
	var kibibytes uint64
	if _, err := fmt.Sscan(rest, &kibibytes); err != nil {
		t.Fatal(err)
	}
	setLimit(t, syscall.RLIMIT_DATA, kibibytes<<10+256<<20)
	CapTime(t)
}

// CapTime has the process killed after one more second on the processors, rounded up to a whole
// second of its life. Unlike the clock's, that time doesn't grow with the machine's load.
func CapTime(t testing.TB) {
	t.Helper()
	var usage syscall.Rusage
	lo.Must0(syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	used := time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
	setLimit(t, syscall.RLIMIT_CPU, uint64(used/time.Second)+2)
}

// CapFiles lets the process have only so many descriptors.
func CapFiles(t testing.TB, most uint64) {
	t.Helper()
	setLimit(t, syscall.RLIMIT_NOFILE, most)
}

func setLimit(t testing.TB, resource int, most uint64) {
	t.Helper()
	if err := syscall.Setrlimit(resource, &syscall.Rlimit{Cur: most, Max: most}); err != nil {
		t.Error(err)
	}
}
