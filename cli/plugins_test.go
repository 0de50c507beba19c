package cli_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/weft/weft/internal/testenv"
)

func TestPlugin(t *testing.T) {
	if testing.Short() {
		t.Skip("compiles a plugin")
	}
	dir := folder(t)
	if err := testenv.BuildPlugin(t.Context(), "../examples/plugin", filepath.Join(dir, "p.wasm")); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct{ flags, query, stdout, failure string }{
		{"", "SELECT hottest(celsius(w)) AS t FROM words('12C 98.6F 300K') AS t(w)", "t\n37.0°C\n", ""},
		{"", "SELECT typeof(celsius('1C')) AS a, CAST(struct(2D) AS temperature) AS b, celsius('3C').Degrees AS c", "a,b,c\ntemperature,2.0°C,3.0\n", ""},
		{"-o t.parquet", "SELECT array(celsius('5C')) AS a", "", ""},
		{"-t t=t.parquet", "SELECT hottest(a[0]) AS t FROM t", "t\n5.0°C\n", ""},
		{"", "SELECT celsius('warm')", "", "celsius('warm'): not a number"},
		{"--plugin people.csv", "SELECT 1", "", "plugin people.csv: it is not a WebAssembly module"},
		{"--plugin-memory-limit 1KiB", "SELECT 1", "", "memory limit of 1.0 KiB"},
		{"--plugin-time-limit -1s", "SELECT 1", "", "must be positive"},
	} {
		cmd, stderr := command(t, dir, sqlArgs("--plugin p.wasm --format csv "+c.flags, c.query)...)
		cmd.Env = append(cmd.Env, "XDG_CACHE_HOME="+dir, "HOME="+dir, "LocalAppData="+dir)
		stdout, _ := cmd.Output()
		status, said := cmd.ProcessState.ExitCode(), stderr.String()
		if c.failure == "" && (status != 0 || string(stdout) != c.stdout) || c.failure != "" && (status != 1 || !strings.Contains(said, c.failure)) {
			t.Errorf("%s %s: status %d, %q\n%s", c.flags, c.query, status, stdout, said)
		}
	}
}
