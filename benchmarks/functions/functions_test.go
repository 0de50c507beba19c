package functions_test

import (
	"regexp"
	"strings"
	"testing"

	"github.com/weft/weft/benchmarks/functions"
	"github.com/weft/weft/benchmarks/measure"
)

func TestEveryContenderAgrees(t *testing.T) {
	config := measure.Config{Rows: 20_000, Rounds: 1, Workers: 2, Only: regexp.MustCompile(""), Peers: true}
	table, err := functions.Run(t.Context(), config)
	if err != nil {
		t.Fatal(err)
	}
	if !strings.Contains(table.String(), "split into rows") {
		t.Errorf("the report lacks its last workload:\n%s", table)
	}
}
