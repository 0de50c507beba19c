//go:build unix

package cli_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/creack/pty"
)

const prompt, ctrlC, ctrlD, up = "weft> ", "\x03", "\x04", "\x1b[A"

// A terminal is the command on a pseudo-terminal of 60 columns and 20 lines.
type terminal struct {
	*testing.T
	cmd    *exec.Cmd
	keys   *os.File
	output chan string
	unread string
}

func openTerminal(t *testing.T, dir, kind string, args ...string) *terminal {
	cmd, _ := command(t, dir, args...)
	cmd.Stdin, cmd.Stderr, cmd.Env = nil, nil, append(cmd.Env, "TERM="+kind)
	keys, err := pty.StartWithSize(cmd, &pty.Winsize{Cols: 60, Rows: 20})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = keys.Close() })
	output := make(chan string, 1<<12)
	go func() {
		defer close(output)
		for buffer := make([]byte, 1<<12); ; {
			n, err := keys.Read(buffer)
			if output <- string(buffer[:n]); err != nil {
				return
			}
		}
	}()
	return &terminal{T: t, cmd: cmd, keys: keys, output: output}
}

// press types keys, then waits for each text in turn.
func (t *terminal) press(keys string, texts ...string) {
	t.Helper()
	if _, err := t.keys.WriteString(keys); err != nil && keys != "" {
		t.Fatal(err)
	}
	for _, text := range texts {
		for !strings.Contains(t.unread, text) {
			select {
			case more, open := <-t.output:
				if t.unread += more; open {
					continue
				}
			case <-time.After(time.Minute):
			}
			t.Fatalf("after %q, %q never came:\n%q", keys, text, t.unread)
		}
		_, t.unread, _ = strings.Cut(t.unread, text)
	}
}

func (t *terminal) wantStatus(status int) {
	t.Helper()
	if _ = t.cmd.Wait(); t.cmd.ProcessState.ExitCode() != status {
		t.Errorf("ended with %v", t.cmd.ProcessState)
	}
}

func TestShellInATerminal(t *testing.T) {
	dir := folder(t)
	args := []string{"shell", "-t", "people=people.csv", "--history", "state/history"}
	term := openTerminal(t, dir, "xterm", args...)
	term.press("", prompt)
	term.press("sel\t shou\t(name) AS loud -- why\r", "  ... ")
	term.press("from peo\t;\r", "│ ADA    │", "2 rows", "Time: ", prompt)
	term.press("SELECT nope;\r", "UNRESOLVED_COLUMN", prompt)
	term.press("SELECT 'dropped\r", "  ... ")
	term.press("x", "x") // the editor now has Ctrl-C
	term.press(ctrlC, prompt)
	term.press("FROM range(1000000000000000); SELECT 6 * 7;\r", "│     10 │\r\n└")
	term.press(ctrlC, "at least ", " left out)", "interrupted\r\n"+prompt)
	term.press("SELECT *, 1.5 AS a, 2.5 AS b, 3.5 AS c, 4.5 AS d FROM range(100);\r", "100 rows (89 left out), 5 columns (1 left out)", prompt)
	term.press(".max-rows all\r", prompt)
	term.press(up+up+"\r", "100 rows, 5 columns", prompt)
	term.press(ctrlD)
	term.wantStatus(0)

	path := filepath.Join(dir, "state", "history")
	if info, err := os.Stat(path); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("the history is %v, %v", info, err)
	}
	term = openTerminal(t, dir, "xterm", args...)
	term.press("", prompt)
	term.press("select s"+up, "select shout(name) AS loud from people;")
	if err := term.cmd.Process.Signal(syscall.SIGTERM); err != nil {
		t.Fatal(err)
	}
	term.press("", "interrupted")
	term.wantStatus(130)
}

func TestShellInADumbTerminal(t *testing.T) {
	term := openTerminal(t, t.TempDir(), "dumb", "shell")
	term.press("SELECT 'dropped\n", "  ... ")
	term.press(ctrlC, prompt)
	term.press("SELECT 6 * 7;\n", " 42 │", prompt)
	term.press(ctrlD)
	term.wantStatus(0)
}

func TestCtrlCGivesUpOnAFunctionThatHangs(t *testing.T) {
	if testing.Short() {
		t.Skip("waits out the shell's patience")
	}
	term := openTerminal(t, t.TempDir(), "dumb", "shell")
	term.press("SELECT hang();\n", "hanging")
	go func() {
		for term.cmd.Process.Signal(os.Interrupt) == nil {
			time.Sleep(time.Second)
		}
	}()
	term.press("", "can't be stopped")
	term.wantStatus(130)
}

func TestAClosedPipeStopsAnyQuery(t *testing.T) {
	for _, script := range []string{
		"FROM range(1000000000000000)",
		"SELECT 1; SELECT sum(id % 7) FROM range(1000000000000000)", // which writes nothing more
	} {
		cmd, stdout, stderr := start(t, nil, "", script)
		if err := stdout.Close(); err != nil {
			t.Fatal(err)
		}
		checkEnd(t, cmd, stderr, 0, "")
	}
	cmd, stdout, stderr := start(t, nil, "-o people.csv", "FROM range(1000000000000000); SELECT 7 AS n")
	if err := stdout.Close(); err != nil {
		t.Fatal(err)
	}
	checkEnd(t, cmd, stderr, 0, "")
	if got := sqlOutput(t, cmd.Dir, "", "FROM 'people.csv'"); got != "n\n7\n" {
		t.Errorf("the output is %q", got)
	}
}
