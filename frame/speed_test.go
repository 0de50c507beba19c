package frame_test

import (
	"testing"

	"github.com/weft/weft/frame"
)

// BenchmarkSmallQuery times all of a query on 100 rows, from its text on.
func BenchmarkSmallQuery(b *testing.B) {
	rows, err := frame.SQL("SELECT id, string(id % 7) AS k, id * 0.5D AS v FROM range(100)").Collect(b.Context())
	if err != nil {
		b.Fatal(err)
	}
	s := frame.NewSession(frame.View("t", rows.Frame()))
	for name, query := range map[string]string{
		"filter": "SELECT id, v * 2 + 1 FROM t WHERE v > 10 AND k != '3'",
		"group":  "SELECT k, sum(v), count(*) FROM t WHERE id > 5 GROUP BY k ORDER BY k",
		"join":   "SELECT a.k, max(b.v) FROM t a JOIN t b ON a.id = b.id GROUP BY a.k",
	} {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				if _, err := s.SQL(query).Collect(b.Context()); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
