//go:build spark && linux

package spark_test

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/samber/lo"

	"github.com/weft/weft/frame"
	"github.com/weft/weft/internal/sqltest"
	"github.com/weft/weft/internal/sqltest/clustertest"
	"github.com/weft/weft/spark"
	"github.com/weft/weft/spark/internal/connect"
)

// sparksOwn matches the logs of executors, and the native libraries that the server unpacks.
var sparksOwn = regexp.MustCompile(`/std(out|err)$|\.so(\.lck)?$`)

// clusterFiles lists what dev-cluster's server and executors have on disk.
func clusterFiles() (paths []string) {
	usual := filepath.Join(cmp.Or(os.Getenv("XDG_RUNTIME_DIR"), os.TempDir()), fmt.Sprint("weft-spark-", os.Getuid()))
	_ = filepath.WalkDir(filepath.Join(cmp.Or(os.Getenv("WEFT_SPARK_DIR"), usual), "cluster"), func(path string, e fs.DirEntry, err error) error {
		if err == nil && !e.IsDir() && !sparksOwn.MatchString(path) {
			paths = append(paths, path)
		}
		return nil
	})
	return paths
}

// leavesNoFile returns a check that the cluster has no new file. Spark removes shuffles and blocks in the background.
func leavesNoFile(t *testing.T) func() {
	address(t)
	before := clusterFiles()
	if len(before) == 0 {
		t.Fatal("dev-cluster's folder was not found: set WEFT_SPARK_DIR as it was for that")
	}
	return func() {
		t.Helper()
		var left []string
		for deadline := time.Now().Add(10 * time.Second); time.Now().Before(deadline); time.Sleep(50 * time.Millisecond) {
			left = lo.Without(clusterFiles(), before...)
			if len(left) == 0 {
				return
			}
		}
		t.Errorf("the cluster still has\n%s", strings.Join(left, "\n"))
	}
}

func TestJobsLeaveNoFile(t *testing.T) {
	s := frame.NewSession(frame.Functions(clustertest.Functions...))
	const threeWaves = "SELECT max(n) FROM (SELECT count(refuse(id)) AS n FROM range(?) GROUP BY id)"
	t.Run("success", func(t *testing.T) {
		defer leavesNoFile(t)()
		sqltest.Want(t, s.SQL(threeWaves, 100), "1", spark.Cluster(address(t)))
	})
	t.Run("failure", func(t *testing.T) {
		defer leavesNoFile(t)()
		clustertest.WantError(t, collect(t.Context(), s.SQL(threeWaves, 1000), address(t)), "refuse(700)")
	})
	t.Run("failure of a large result", func(t *testing.T) {
		defer leavesNoFile(t)()
		df := s.SQL("SELECT xxhash64(id), 1 / (id - 2000000) FROM range(1000000000)")
		clustertest.WantError(t, collect(t.Context(), df, address(t)), "DIVIDE_BY_ZERO")
	})
	t.Run("kept session", func(t *testing.T) {
		spark.Disconnect()
		defer leavesNoFile(t)()
		before := clusterFiles()
		sqltest.Want(t, s.SQL(threeWaves, 100), "1", cluster(t))
		sqltest.Want(t, s.SQL(threeWaves, 101), "1", cluster(t))
		if n := lo.CountBy(lo.Without(clusterFiles(), before...), regexp.MustCompile(`/weft-worker-`).MatchString); n != 3 {
			t.Errorf("the server and two executors have %d copies of the program", n)
		}
		spark.Disconnect()
	})
}

// noise returns bytes that don't compress.
func noise(seed, size int64) []byte {
	var key [32]byte
	binary.LittleEndian.PutUint64(key[:], uint64(seed))
	data := make([]byte, size)
	_, _ = rand.NewChaCha8(key).Read(data)
	return data
}

func resultLimit(t *testing.T) (limit string) {
	s := lo.Must(connect.Open(lo.Must(connect.ParseAddress(address(t)))))
	defer s.Close()
	lo.Must0(s.Query(t.Context(), connect.SQL("SELECT '${spark.driver.maxResultSize}'"), func(row string) error {
		limit = strings.Clone(row)
		return nil
	}))
	return limit
}

func TestResultsPastSparksLimitArrive(t *testing.T) {
	if limit := resultLimit(t); limit != "32m" {
		t.Fatalf("the limit is %q, and not dev-cluster's", limit)
	}
	type row struct {
		ID   int64
		Data []byte
	}
	for name, c := range map[string]struct{ rows, size int64 }{"many rows": {50_000, 1000}, "one long row": {1, 30 << 20}, "no task's share": {400_000, 1000}} {
		t.Run(name, func(t *testing.T) {
			if c.rows*c.size > 100<<20 {
				long(t)
			}
			spark.Disconnect()
			defer leavesNoFile(t)()
			s := frame.NewSession(frame.Functions(mishaps...), cluster(t))
			defer spark.Disconnect()
			next := c.rows
			for r, err := range frame.Rows[row](t.Context(), s.SQL("SELECT id, noise(id, ?) AS data FROM (SELECT id FROM range(?) ORDER BY id DESC)", c.size, c.rows)) {
				next--
				if err != nil || r.ID != next || !bytes.Equal(r.Data, noise(next, c.size)) {
					t.Fatalf("got the row %d and %v, want %d", r.ID, err, next)
				}
			}
			if next != 0 {
				t.Errorf("%d rows are missing", next)
			}
		})
	}
}
