//go:build spark && linux

package spark_test

import (
	"fmt"
	"regexp"
	"strconv"
	"testing"
	"time"

	"github.com/samber/lo"

	"github.com/weft/weft/frame"
	"github.com/weft/weft/spark"
)

// warm runs a query a few times, for the JVMs' compilers, and returns the last run's time.
func warm(b *testing.B, df *frame.DataFrame, times int) (last time.Duration) {
	for range times {
		start := time.Now()
		lo.Must(df.Collect(b.Context(), cluster(b)))
		last = time.Since(start)
	}
	return last
}

func BenchmarkOverhead(b *testing.B) {
	for _, c := range [][2]string{
		{"one wave", "SELECT id FROM range(100)"},
		{"two waves", "SELECT count(*) FROM range(100)"},
		{"three waves", "SELECT max(n) FROM (SELECT count(*) AS n FROM range(100) GROUP BY id)"},
	} {
		b.Run(c[0], func(b *testing.B) {
			df := frame.SQL(c[1])
			for warm(b, df, 10); b.Loop(); {
				warm(b, df, 1)
			}
		})
	}
	b.Run("new session", func(b *testing.B) {
		for b.Loop() {
			lo.Must(frame.SQL("SELECT id FROM range(100)").Collect(b.Context(), spark.Cluster(address(b))))
		}
	})
}

// BenchmarkShuffle sends rows of four random bigints, which don't compress, to a join with
// almost nothing. The rate counts making and reading them, but not the overhead of the waves.
func BenchmarkShuffle(b *testing.B) {
	const query = `SELECT bit_xor(a ^ b ^ c ^ d) FROM (SELECT xxhash64(id) AS a, xxhash64(id, 1) AS b, xxhash64(id, 2) AS c, xxhash64(id, 3) AS d
		FROM range(%d)) FULL JOIN range(2) ON a = id`
	df, empty := frame.SQL(fmt.Sprintf(query, 8_000_000)), frame.SQL(fmt.Sprintf(query, 2))
	bytes := 0
	for _, sent := range regexp.MustCompile(`sent=(\d+)`).FindAllStringSubmatch(lo.Must(df.ExplainAnalyze(b.Context(), cluster(b))), -1) {
		bytes += lo.Must(strconv.Atoi(sent[1]))
	}
	overhead := warm(b, empty, 3)
	for b.Loop() {
		warm(b, df, 1)
	}
	b.ReportMetric(float64(bytes)/1e6, "MB")
	b.ReportMetric(float64(bytes)/1e6/(b.Elapsed()/time.Duration(b.N)-overhead).Seconds(), "MB/s")
}
