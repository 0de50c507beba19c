package clustertest

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/weft/weft/frame"
	"github.com/weft/weft/internal/testenv"
)

// tpchTables have TPC-H's columns and about a hundredth of its rows. The values are not
// dbgen's: they are drawn so that every query finds rows. Each {n} is another random number.
var tpchTables = map[string]string{
	"region": `SELECT id AS r_regionkey, elt(int(id) + 1, 'AMERICA', 'ASIA', 'EUROPE', 'MIDDLE EAST') AS r_name FROM range(4)`,
	"nation": `SELECT id AS n_nationkey, id DIV 2 AS n_regionkey,
		elt(int(id) + 1, 'BRAZIL', 'CANADA', 'INDIA', 'JAPAN', 'FRANCE', 'GERMANY', 'IRAN', 'SAUDI ARABIA') AS n_name FROM range(8)`,
	"supplier": `SELECT id AS s_suppkey, 'Supplier#' || id AS s_name, hex({n}) AS s_address, id % 8 AS s_nationkey, string({n}) AS s_phone,
		decimal({n} % 9000) AS s_acctbal, if(id % 17 = 0, 'Customer has Complaints', 'fine') AS s_comment FROM range(100)`,
	"customer": `SELECT id AS c_custkey, 'Customer#' || id AS c_name, hex({n}) AS c_address, {n} % 8 AS c_nationkey,
		({n} % 25 + 10) || '-555' AS c_phone, CAST({n} % 900000 / 100 AS decimal(15,2)) AS c_acctbal,
		elt({n} % 3 + 1, 'BUILDING', 'HOUSEHOLD', 'MACHINERY') AS c_mktsegment, hex({n}) AS c_comment FROM range(1500)`,
	"part": `SELECT id AS p_partkey, elt({n} % 4 + 1, 'forest ', 'pale green ', 'navy ', 'ivory ') || id AS p_name, 'Maker#' || id % 5 AS p_mfgr,
		'Brand#' || elt({n} % 4 + 1, '12', '23', '34', '45') AS p_brand, {n} % 16 + 1 AS p_size,
		elt({n} % 4 + 1, 'ECONOMY ANODIZED STEEL', 'PROMO PLATED BRASS', 'MEDIUM POLISHED TIN', 'SMALL BRUSHED COPPER') AS p_type,
		elt({n} % 3 + 1, 'SM CASE', 'MED BOX', 'LG PACK') AS p_container FROM range(2000)`,
	"partsupp": `SELECT id DIV 4 AS ps_partkey, (id DIV 4 + id % 4 * 25) % 100 AS ps_suppkey, {n} % 9999 AS ps_availqty,
		CAST({n} % 100000 / 100 AS decimal(15,2)) AS ps_supplycost FROM range(8000)`,
	"orders": `SELECT id AS o_orderkey, {n} % 1000 AS o_custkey, elt({n} % 2 + 1, 'F', 'O') AS o_orderstatus,
		CAST({n} % 50000000 / 100 AS decimal(15,2)) AS o_totalprice, DATE '1992-01-01' + int(id * 7919 % 2400) AS o_orderdate,
		elt({n} % 3 + 1, '1-URGENT', '2-HIGH', '5-LOW') AS o_orderpriority, 0 AS o_shippriority,
		if(id % 11 = 0, 'special packing requests', 'plain') AS o_comment FROM range(8000)`,
	"lineitem": `SELECT *, (l_partkey + {n} % 4 * 25) % 100 AS l_suppkey, l_shipdate + {n} % 90 - 5 AS l_commitdate, l_shipdate + {n} % 30 AS l_receiptdate
		FROM (SELECT id, id DIV 8 AS l_orderkey, {n} % 2000 AS l_partkey, CAST({n} % 50 + 1 AS decimal(15,2)) AS l_quantity,
		CAST({n} % 10000000 / 100 AS decimal(15,2)) AS l_extendedprice, CAST({n} % 11 / 100 AS decimal(15,2)) AS l_discount,
		CAST({n} % 9 / 100 AS decimal(15,2)) AS l_tax, elt({n} % 3 + 1, 'A', 'N', 'R') AS l_returnflag, elt({n} % 2 + 1, 'F', 'O') AS l_linestatus,
		DATE '1992-01-01' + int(id DIV 8 * 7919 % 2400) + {n} % 120 AS l_shipdate, elt({n} % 2 + 1, 'DELIVER IN PERSON', 'NONE') AS l_shipinstruct,
		elt({n} % 4 + 1, 'AIR', 'MAIL', 'SHIP', 'RAIL') AS l_shipmode FROM range(64000))`,
}

// TPCH compares the answers of the numbered queries with the local ones.
func TPCH(t *testing.T, cluster frame.Option, numbers ...int) {
	queries, dir, s := testenv.Shared(t, "data", "tpch"), t.TempDir(), frame.NewSession()
	for name, query := range tpchTables {
		for seed := 0; strings.Contains(query, "{n}"); seed++ {
			query = strings.Replace(query, "{n}", fmt.Sprintf("pmod(hash(id, %d), 1000000007)", seed), 1)
		}
		path := filepath.Join(dir, name+".parquet")
		must(t, s.SQL(query).WriteParquet(t.Context(), path))
		s.CreateView(name, frame.ReadParquet(path))
	}
	for _, number := range numbers {
		t.Run(fmt.Sprint("q", number), func(t *testing.T) {
			text, err := os.ReadFile(filepath.Join(queries, fmt.Sprintf("q%02d.sql", number)))
			must(t, err)
			const hasTies = 11
			if got := Agree(t, s.SQL(string(text)), cluster, number != hasTies); len(got.Rows) == 0 || got.Rows[0][0] == nil {
				t.Errorf("the tables give the query nothing to find: %v", got)
			}
		})
	}
}
