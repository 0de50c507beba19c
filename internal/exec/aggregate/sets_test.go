package aggregate_test

import (
	"fmt"
	"testing"

	"github.com/weft/weft/frame"
	"github.com/weft/weft/internal/sqltest"
)

func TestSetsHaveEachValueWhereItFirstCame(t *testing.T) {
	for _, value := range []string{"v", "tinyint(v)", "string(v)"} {
		sqltest.Want(t, frame.SQL(fmt.Sprintf(`
			SELECT every(got = array_distinct(list)), max(size(got))
			FROM (SELECT collect_set(%s) AS got, collect_list(%[1]s) AS list
				FROM (SELECT id %% 100 AS k, nullif(pmod(hash(id), 1 + id %% 100), 7) AS v FROM range(200000)) GROUP BY k)`, value), frame.Workers(3)), "true, 99")
	}
}

func TestALargeSetHasEachValueWhereItFirstCame(t *testing.T) {
	for _, value := range []string{"v", "if(v = 7, '', string(v))"} {
		for _, keys := range []string{"", "GROUP BY id % 3"} {
			sqltest.Want(t, frame.SQL(fmt.Sprintf(`
				SELECT every(got = array_distinct(list) AND size(got) > 10000)
				FROM (SELECT collect_set(%s) AS got, collect_list(%[1]s) AS list
					FROM (SELECT id, pmod(hash(id), 50000) AS v FROM range(200000)) %s)`, value, keys), frame.Workers(3)), "true")
		}
	}
}
