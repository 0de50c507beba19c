package aggregate_test

import (
	"testing"

	"github.com/weft/weft/internal/sqltest"
)

// The groups lie on both sides of the size at which a list becomes a sketch, in each task and in all.
func TestDistinctEstimatesDontDependOnHowRowsAreDivided(t *testing.T) {
	const query = "SELECT size, approx_count_distinct(id div 2 % size) FROM range(6000) " +
		"LATERAL VIEW explode(array(1, 200, 256, 257, 400, 3000)) AS size GROUP BY size ORDER BY size"
	var first string
	for _, mode := range sqltest.AllModes {
		s := mode.Session(t)
		if first == "" {
			rows, err := sqltest.Collect(t.Context(), s.SQL(query))
			if err != nil {
				t.Fatal(err)
			}
			first = rows.String()
			const isOff = "abs(n - size) > if(size > 256, size / 20, 0)"
			sqltest.Want(t, s.SQL("SELECT * FROM ("+query+") AS t(size, n) WHERE "+isOff), "")
		}
		t.Run(mode.Name, func(t *testing.T) { sqltest.Want(t, s.SQL(query), first) })
	}
}
