package exec_test

import (
	"testing"

	"github.com/weft/weft/frame"
)

// The rows of one side would fit each time, but not their index.
func TestJoinIndexesKeepToTheLimit(t *testing.T) {
	s := frame.NewSession(frame.Workers(2), frame.MemoryLimit(16<<20))
	const pair, scattered = "range(110000) l JOIN range(100000) r ON ", "(SELECT transform(sequence(0, 99), n -> int(n * 999983 + id)) a FROM range(5000))"
	for from, want := range map[string]int{
		pair + "greatest(l.id, r.id) < least(l.id + 2, r.id + 2)":                         299999,
		pair + "l.id <= r.id AND r.id < l.id + 2 AND l.id * 2 < r.id * 2 + 9":             199999,
		pair + "l.id IN (r.id, r.id + 1, r.id + 2, r.id + 3, r.id + 4, r.id + 5)":         600000,
		"range(9000) l JOIN " + scattered + " r ON array_contains(a, int(l.id))":          5000,
		"range(9000) l ANTI JOIN " + scattered + " r ON array_contains(a, int(l.id))":     4000,
		scattered + " l LEFT JOIN range(10) r ON array_contains(a, int(r.id * 999983))":   5009,
		"range(10) l JOIN range(10) r ON array_contains(sequence(r.id, 50000), l.id)":     55,
		"range(10) l FULL JOIN range(9) r ON array_contains(sequence(l.id, 50000), r.id)": 46,
	} {
		got, err := frame.ToStructs[int](t.Context(), s.SQL("SELECT count(*) FROM "+from))
		if err != nil || got[0] != want {
			t.Errorf("%s: got %v, %v; want %d", from, got, err, want)
		}
	}
}

// A copy of the other key for each element would be more than a batch may hold.
func TestElementsAreNoKeysBesideArrays(t *testing.T) {
	got, err := frame.ToStructs[int](t.Context(), frame.NewSession().SQL(`SELECT count(*)
		FROM (SELECT sequence(id, id + 9999) a FROM range(2)) l JOIN (SELECT id, sequence(id * 0, 9999) a FROM range(30)) r
		ON array_contains(l.a, r.id) AND l.a = r.a`))
	if err != nil || got[0] != 30 {
		t.Errorf("got %v, %v", got, err)
	}
}
