package spill_test

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

var resident = flag.Int64("resident", 0, "run processes on 50 times a limit of so many MiB, and check their resident size")

// sortedRows counts the rows of runs in which k and the row's number rise in step, and that each go on from the last.
const sortedRows = `SELECT sum(n) FROM (
	SELECT *, lag(hi, 1, -1) OVER (ORDER BY at) AS before FROM (
		SELECT count_if(k = shuffle) AS n, min(k) AS lo, max(k) AS hi, min(m) AS at
		FROM (SELECT *, monotonically_increasing_id() AS m FROM (FROM shuffled ORDER BY k)) GROUP BY k - m))
	WHERE lo = before + 1 AND n = hi - lo + 1`

// rightSums counts the running sums that are those of an arithmetic series.
const rightSums = `SELECT count_if(k = shuffle AND 2 * total = (k % 100000 + k) * (k DIV 100000 + 1))
	FROM (SELECT *, sum(k) OVER (PARTITION BY k % 100000 ORDER BY k) AS total FROM shuffled)`

func TestResidentSize(t *testing.T) {
	if *resident == 0 {
		t.Skip("it is slow; ask for it with -resident 16")
	}
	dir := t.TempDir()
	out, err := exec.CommandContext(t.Context(), "go", "build", "-o", dir, "./testdata/library", "../../../cmd/weft").CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	limit := *resident << 20
	narrow, wide := 50*limit/16, 50*limit/(256<<10)
	shuffle := fmt.Sprintf("id * 2654435761 %% %d", narrow) // by a prime, so each number comes once
	tables := strings.NewReplacer(
		"shuffled", fmt.Sprintf("(SELECT id, %s AS k FROM range(%d))", shuffle, narrow), "shuffle", shuffle,
		"narrow", fmt.Sprintf("(SELECT id, xxhash64(id) AS k FROM range(%d))", narrow),
		"half", fmt.Sprintf("(SELECT id, xxhash64(id) AS k FROM range(%d))", narrow/2),
		"wide", fmt.Sprintf("(SELECT id, rpad(string(xxhash64(id)), 262144, 'x') AS s FROM range(%d))", wide))
	for _, c := range []struct {
		name, query string
		want        int64
	}{
		{"group", "SELECT count(m) FROM (SELECT max(id) AS m FROM narrow GROUP BY k)", narrow},
		{"join", "SELECT count_if(a.id = b.id) FROM half a JOIN half b USING (k)", narrow / 2},
		{"sort", sortedRows, narrow},
		{"window", rightSums, narrow},
		{"median", "SELECT bigint(2 * median(id) + 1) FROM narrow", narrow},
		{"wide sort", "SELECT count(s) + 1 FROM (FROM wide ORDER BY s OFFSET 1)", wide},
		{"wide top-k", "SELECT count(s) FROM (FROM wide ORDER BY s LIMIT 100)", 100},
		{"wide group", "SELECT count(m) FROM (SELECT max(id) AS m FROM wide GROUP BY s)", wide},
		{"wide join", "SELECT count_if(a.id = b.id) FROM wide a JOIN wide b USING (s)", wide},
		{"wide window", "SELECT count(n) + 1 FROM (SELECT lag(s) OVER (ORDER BY id) AS n FROM wide)", wide},
	} {
		query := tables.Replace(c.query)
		for program, args := range map[string][]string{
			"library": {fmt.Sprint(limit), query},
			"weft":    {"sql", "--format", "csv", "--memory-limit", fmt.Sprint(*resident, "MiB"), query},
		} {
			t.Run(c.name+"/"+program, func(t *testing.T) {
				cmd := exec.CommandContext(t.Context(), filepath.Join(dir, program), args...)
				cmd.Env = append(os.Environ(), "GOMEMLIMIT=", "GOGC=")
				out, err := cmd.CombinedOutput()
				if err != nil || !strings.HasSuffix(string(out), fmt.Sprintf("\n%d\n", c.want)) {
					t.Fatalf("got %s, %v; want %d", out, err, c.want)
				}
				size := cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss << 10
				t.Logf("%d MiB", size>>20)
				if size > max(2*limit, 128<<20) {
					t.Error("that is too much")
				}
			})
		}
	}
}
