package frame_test

import (
	"errors"
	"iter"
	"math"
	"strings"
	"testing"

	"github.com/weft/weft/frame"
)

type streamedRow struct {
	ID   int
	Tags []int
}

// streamRows reuses the slice in its rows, and ends with an error if it is given one.
func streamRows(n int, end error, stopped *bool) iter.Seq2[streamedRow, error] {
	return func(yield func(streamedRow, error) bool) {
		defer func() { *stopped = true }()
		tags := make([]int, 1)
		for i := range n {
			if tags[0] = -i; !yield(streamedRow{i, tags}, nil) {
				return
			}
		}
		if end != nil {
			yield(streamedRow{}, end)
		}
	}
}

func TestFromSeqKeepsEveryRowInOrderOnce(t *testing.T) {
	for _, n := range []int{0, 1, 2, 3, 4096, 20_001} {
		df := frame.FromSeq(streamRows(n, nil, new(bool)))
		if _, err := df.Explain(); err != nil { // which is no run
			t.Fatal(err)
		}
		rows, err := frame.ToStructs[streamedRow](t.Context(), df)
		if err != nil || len(rows) != n {
			t.Fatalf("got %d rows of %d, %v", len(rows), n, err)
		}
		for i, row := range rows {
			if row.ID != i || row.Tags[0] != -i {
				t.Fatalf("row %d is %v", i, row)
			}
		}
		if _, err := df.Collect(t.Context()); err == nil || !strings.Contains(err.Error(), "only once") {
			t.Errorf("a second run gave %v", err)
		}
	}
}

func TestFromSeqScannedTwiceInOneQuery(t *testing.T) {
	for _, query := range []string{"SELECT * FROM t UNION ALL SELECT * FROM t", "SELECT a.* FROM t a JOIN t b ON a.id % 2 = b.id % 2"} {
		table, err := frame.SQL(query, frame.View("t", frame.FromSeq(streamRows(4, nil, new(bool))))).Collect(t.Context())
		if err == nil && table.NumRows() != 8 || err != nil && !strings.Contains(err.Error(), "only once") {
			t.Errorf("%s: got %v, %v", query, table, err)
		}
	}
}

func TestFromSeqStops(t *testing.T) {
	var stopped bool
	table, err := frame.FromSeq(streamRows(math.MaxInt, nil, &stopped)).Limit(3).Collect(t.Context())
	if err != nil || table.NumRows() != 3 || !stopped {
		t.Errorf("got %v, %v; stopped: %v", table, err, stopped)
	}
}

func TestFromSeqFailures(t *testing.T) {
	broken := errors.New("broken")
	if _, err := frame.FromSeq(streamRows(5, broken, new(bool))).Collect(t.Context()); !errors.Is(err, broken) {
		t.Errorf("got %v", err)
	}
	_, err := frame.FromSeq(func(func(streamedRow, error) bool) { panic("oh") }).Collect(t.Context())
	if err == nil || !strings.Contains(err.Error(), "oh") {
		t.Errorf("got %v", err)
	}
	if _, err := frame.FromSeq(func(func(int, error) bool) {}).Schema(); err == nil {
		t.Error("rows of int have columns")
	}
}
