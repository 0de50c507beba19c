package main

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/weft/weft/parallel"
)

func TestABadDayFailsAloneAndNothingDoubles(t *testing.T) {
	in, out := t.TempDir(), t.TempDir()
	bad := filepath.Join(in, "2026-03-04.csv")
	if err := errors.Join(os.CopyFS(in, os.DirFS("daily")), os.WriteFile(bad, []byte("id,item,price\n10,tea,$4\n"), 0o600)); err != nil {
		t.Fatal(err)
	}
	checkRows := func(report parallel.Report, want ...int64) {
		t.Helper()
		if !slices.EqualFunc(report, want, func(o parallel.Outcome, rows int64) bool { return o.Rows == rows }) {
			t.Fatalf("want the rows %v:\n%v", want, report)
		}
	}

	report, err := run(t.Context(), in, out)
	checkRows(report, 3, 2, 4, 0, 0)
	if err == nil || !strings.Contains(err.Error(), "cents('$4')") || report[3].Attempts != 2 || !errors.Is(report[4].Err, parallel.ErrSkipped) {
		t.Fatalf("got %v\n%v", err, report)
	}

	if err := os.WriteFile(bad, []byte("id,item,price\n10,tea,$4.00\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	report, err = run(t.Context(), in, out)
	checkRows(report, 3, 2, 4, 1, 5)
	totals, readErr := os.ReadFile(filepath.Join(out, "totals.csv"))
	if want := "item,cents\ncocoa,1200\ncoffee,950\ngreen tea,900\nscone,550\ntea,400\n"; string(totals) != want || err != nil {
		t.Errorf("got %q, %v, %v; want %q", totals, err, readErr, want)
	}
}
