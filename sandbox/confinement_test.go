package sandbox_test

import (
	"context"
	"errors"
	"net"
	"os"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/weft/weft/frame"
	"github.com/weft/weft/internal/sqltest"
	"github.com/weft/weft/sandbox"
)

func TestNoFilesProcessesOrSockets(t *testing.T) {
	s := frame.NewSession(guest(t))
	path := writeFile(t, "secret", "#!/bin/sh\n")
	sqltest.WantError(t, s.SQL("SELECT read_file(?)", path), "read_file(")
	sqltest.WantError(t, s.SQL("SELECT write_file(?)", path), "write_file(")
	sqltest.WantError(t, s.SQL("SELECT write_file(?)", path+".new"), "write_file(")
	sqltest.WantError(t, s.SQL("SELECT start(?)", path), "start(", "Not implemented")
	sqltest.Want(t, s.SQL("SELECT surroundings()"), "[]")
	if text, err := os.ReadFile(path); err != nil || string(text) != "#!/bin/sh\n" {
		t.Errorf("the file became %q, %v", text, err)
	}
	if _, err := os.Stat(path + ".new"); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("a file was made: %v", err)
	}

	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	sqltest.WantError(t, s.SQL("SELECT connect(?)", listener.Addr().String()), "connect(")
	if err := listener.SetDeadline(time.Now().Add(50 * time.Millisecond)); err != nil {
		t.Fatal(err)
	}
	if _, err := listener.Accept(); err == nil {
		t.Error("the guest connected")
	}
}

func TestOnlyGrantedResources(t *testing.T) {
	s := frame.NewSession(guest(t, sandbox.Grant("numbers")), frame.FileResource("greeting", writeFile(t, "greeting", "hi")))
	sqltest.WantError(t, s.SQL("SELECT greet('bo')"), "greet(", `no resource named "greeting" is granted`)
	sqltest.WantError(t, s.SQL("SELECT summed(1)"), "summed(", `no table resource named "numbers"`)
}

func TestOutputIsCapped(t *testing.T) {
	var printed journal
	s := frame.NewSession(guest(t, sandbox.Output(&printed)))
	for range 2 {
		sqltest.Want(t, s.SQL("SELECT chatter(s) FROM VALUES 'a', 'b', 'c' AS t(s)"), "true; true; true")
		if got := printed.take(); got != strings.Repeat("a", 15_000)+strings.Repeat("b", 20<<10-15_000) {
			t.Errorf("got %d bytes", len(got))
		}
	}
	sqltest.WantError(t, s.SQL("SELECT stray('lost')"), "stray(", "SANDBOX_CRASH", "panic: lost")
	if got := printed.take(); got != "" {
		t.Errorf("a crash printed %q", got)
	}
}

func TestDefaultLimits(t *testing.T) {
	s := frame.NewSession(guest(t))
	t.Parallel()
	sqltest.WantError(t, s.SQL("SELECT hoard('')"), "hoard(", "SANDBOX_MEMORY_LIMIT", "256 MiB")
	sqltest.WantError(t, s.SQL("SELECT spin('')"), "spin(", "SANDBOX_TIME_LIMIT", "10s")
	sqltest.Want(t, s.SQL("SELECT counter()"), "1")
}

func TestSessionOutlivesItsGuests(t *testing.T) {
	hurried, cramped := frame.NewSession(guest(t, sandbox.TimeLimit(time.Second))), frame.NewSession(guest(t, sandbox.MemoryLimit(32<<20)))
	for _, c := range [][]string{
		{"SELECT quit('')", "quit(", "exit_code(3)"},
		{"SELECT doze('')", "doze(", "time limit of 1s"},
		{"SELECT deaf(1) FROM range(1) WHERE id = 0 ORDER BY 1 / (col - 1) LIMIT 1", "DIVIDE_BY_ZERO"},
		{"SELECT hoard('')", "hoard(", "32 MiB"},
		{"SELECT descend(1)", "descend(", "SANDBOX_MEMORY_LIMIT"},
		{"SELECT kind(repeat('x', 40000000))", "kind(", "32 MiB"},
		{"SELECT abs(1)", "abs(<binding>)", "time limit"}, // and not the built-in instead
		{"SELECT not_text()", "not_text(", "SANDBOX_BAD_REPLY"},
	} {
		s := cramped
		if strings.Contains(c[len(c)-1], "time limit") {
			s = hurried
		}
		sqltest.WantError(t, s.SQL(c[0]), c[1:]...)
		sqltest.Want(t, s.SQL("SELECT counter()"), "1")
	}
}

// The collector stops the world, which a guest that never left for Go would prevent.
func TestCancellationStopsASpinningGuest(t *testing.T) {
	s := frame.NewSession(guest(t, sandbox.TimeLimit(time.Hour)))
	for _, query := range []string{"SELECT spin('')", "SELECT abs(1)", "SELECT string(moody('stuck'))"} {
		ctx, cancel := context.WithCancel(t.Context())
		time.AfterFunc(300*time.Millisecond, func() { runtime.GC(); cancel() })
		if _, err := s.SQL(query).Collect(ctx); !errors.Is(err, context.Canceled) {
			t.Errorf("%s: got %v", query, err)
		}
	}
}

// On Linux a large memory moves as it grows and is unmapped at its end, so a stale view of it would crash the test.
func TestLargeGuestsEndSafely(t *testing.T) {
	s := frame.NewSession(guest(t), frame.Workers(2))
	const large = " FROM range(3) LATERAL VIEW ballast(20) t AS n"
	sqltest.Want(t, s.SQL("SELECT string(cents(n + id))"+large), "$0.20; $0.21; $0.22")
	const grow = "\x41\x80\x04\x40\x00\x1a" // by 32 MiB
	sqltest.Want(t, puppet{code: grow + grow, result: typed("string"), reply: message(1, 0, 0, "kept")}.call(t), "kept")
	sqltest.WantError(t, puppet{code: grow + "\x00"}.call(t), "SANDBOX_CRASH")
	const store = "\x03\x40\x41\x80\x80\x80\x08\x41\x01\x36\x02\x00\x0c\x00\x0b" // for ever, at 16 MiB
	sqltest.WantError(t, puppet{code: grow + store}.call(t, sandbox.TimeLimit(300*time.Millisecond)), "SANDBOX_TIME_LIMIT")
	ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
	defer cancel()
	if _, err := (puppet{code: grow + store}).call(t).Collect(ctx); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v", err)
	}
	sqltest.WantError(t, s.SQL("SELECT quit(kind(repeat('x', 20000000 + id))) FROM range(1)"), "exit_code(3)")
}

func TestInstancesAreBoundedTogether(t *testing.T) {
	s := frame.NewSession(guest(t, sandbox.MemoryLimit(32<<20)), frame.Workers(1))
	ballasted := func(times int) *frame.DataFrame {
		return s.SQL("SELECT count(*) FROM range(1)" + strings.Repeat(" LATERAL VIEW ballast(16) t", times))
	}
	sqltest.WantError(t, ballasted(9), "ballast(", "SANDBOX_MEMORY_LIMIT", "128 MiB together")
	sqltest.Want(t, ballasted(4), "1")
}
