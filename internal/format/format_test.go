package format_test

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/weft/weft/frame"
	"github.com/weft/weft/internal/sqltest"
)

// A reading is a file, and what reading it gives.
type reading struct {
	name, text string
	opts       []frame.Option
	// want is "schema | rows" or, after "error: ", part of the message.
	want    string
	warning string // part of one; empty if there must be none
}

func with(opts ...frame.Option) []frame.Option { return opts }

func checkReadings(t *testing.T, file string, cases []reading) {
	t.Helper()
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			var warnings warnings
			path := filepath.Join(writeFiles(t, file, c.text), file)
			check(t, frame.Read(path, append(c.opts, frame.OnWarning(warnings.add))...), c.want)
			if !strings.Contains(warnings.text, c.warning) || c.warning == "" && warnings.text != "" {
				t.Errorf("got the warnings %q, want %q", warnings.text, c.warning)
			}
		})
	}
}

type warnings struct {
	mu   sync.Mutex
	text string
}

func (w *warnings) add(message string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.text += message + "\n"
}

func outcome(ctx context.Context, df *frame.DataFrame) string {
	schema, err := df.Schema()
	if err != nil {
		return "error: " + err.Error()
	}
	result, err := sqltest.Collect(ctx, df)
	if err != nil {
		return "error: " + err.Error()
	}
	return schema.String() + " | " + result.String()
}

func check(t *testing.T, df *frame.DataFrame, want string) {
	t.Helper()
	got := outcome(t.Context(), df)
	if part, fails := strings.CutPrefix(want, "error: "); got != want && (!fails || !strings.HasPrefix(got, "error: ") || !strings.Contains(got, part)) {
		t.Errorf("\n got %q\nwant %q", got, want)
	}
}

func query(sql string, table *frame.DataFrame) *frame.DataFrame {
	return frame.SQL(sql, frame.View("t", table))
}

// writeFiles takes names and contents in turn, and returns the folder that has them.
func writeFiles(t *testing.T, files ...string) string {
	t.Helper()
	dir := t.TempDir()
	for ; len(files) > 0; files = files[2:] {
		path := filepath.Join(dir, files[0])
		must(t, os.MkdirAll(filepath.Dir(path), 0o777))
		must(t, os.WriteFile(path, []byte(files[1]), 0o666))
	}
	return dir
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func readFile(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	must(t, err)
	return string(data)
}
