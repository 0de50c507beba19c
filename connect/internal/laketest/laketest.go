// Package laketest has what the tests of Delta and Iceberg share.
package laketest

import (
	"bytes"
	"cmp"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/weft/weft/frame"
	"github.com/weft/weft/source"
	"github.com/weft/weft/source/parquet"
	"github.com/weft/weft/types"
)

// Query runs SQL on a table named t.
func Query(table *frame.DataFrame, sql string) *frame.DataFrame {
	return frame.SQL(sql, frame.View("t", table))
}

// Text returns a frame's rows as sorted lines of CSV, with " | " between them, or else "error: " and its failure.
func Text(ctx context.Context, df *frame.DataFrame, opts ...frame.Option) string {
	var out bytes.Buffer
	if err := df.WriteCSV(ctx, "rows", append(opts, frame.Output(&out), frame.Header(false))...); err != nil {
		return "error: " + err.Error()
	}
	lines := strings.Split(strings.TrimSuffix(out.String(), "\n"), "\n")
	slices.Sort(lines)
	return strings.Join(lines, " | ")
}

// Check compares a frame's [Text] with what is wanted. Of an error, a part will do.
func Check(t testing.TB, df *frame.DataFrame, want string, opts ...frame.Option) {
	t.Helper()
	got := Text(t.Context(), df, opts...)
	part, wantsError := strings.CutPrefix(want, "error: ")
	if got != want && (!wantsError || !strings.HasPrefix(got, "error: ") || !strings.Contains(got, part)) {
		t.Errorf("\n got %s\nwant %s", got, want)
	}
}

// Same checks that two frames have the same rows, and some.
func Same(t testing.TB, got, want *frame.DataFrame, opts ...frame.Option) {
	t.Helper()
	text := Text(t.Context(), want)
	if text == "" || strings.HasPrefix(text, "error: ") {
		t.Errorf("the expected rows are %q", text)
	}
	Check(t, got, text, opts...)
}

// WriteFile also makes the file's folder.
func WriteFile(t testing.TB, path string, data []byte) {
	t.Helper()
	if err := cmp.Or(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, data, 0o600)); err != nil {
		t.Fatal(err)
	}
}

// WriteParquet writes a query's rows, with the given IDs for its columns, and returns the rows and the size.
func WriteParquet(t testing.TB, path, sql string, ids ...int32) (rows, size int64) {
	t.Helper()
	var o parquet.WriteOptions
	for _, id := range ids {
		o.IDs = append(o.IDs, parquet.FieldID{ID: id})
	}
	var data bytes.Buffer
	var sink *parquet.Sink
	err := frame.SQL(sql).WriteSink(t.Context(), func(ctx context.Context, schema types.Schema) (_ source.Sink, err error) {
		sink, err = parquet.NewSink(ctx, &data, schema, o)
		return sink, err
	})
	if err != nil {
		t.Fatal(err)
	}
	WriteFile(t, path, data.Bytes())
	rows, _ = sink.Statistics()
	return rows, int64(data.Len())
}

// Python runs a script with the interpreter that a variable names, and returns what it prints.
func Python(t testing.TB, variable, script string, args ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), cmp.Or(os.Getenv(variable), "python3"), append([]string{"-c", script}, args...)...)
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("the Python of %s: %v\n%s%s", variable, err, out, &stderr)
	}
	return strings.TrimSpace(string(out))
}
