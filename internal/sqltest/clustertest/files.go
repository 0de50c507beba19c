package clustertest

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/weft/weft/frame"
	"github.com/weft/weft/internal/sqltest"
	_ "github.com/weft/weft/interop/arrow" // for its format
)

// Awkward is text that would do harm in SQL or in a shell, and that a file's name may have.
const Awkward = "it's \"a\" $(touch pwned) `touch pwned`; --\n\t\\ ${x} %s é"

func awkwardDir(t *testing.T) string {
	dir := filepath.Join(t.TempDir(), Awkward)
	must(t, os.Mkdir(dir, 0o700))
	return dir
}

func sample(rows int) *frame.DataFrame {
	return frame.NewSession().SQL(fmt.Sprintf("SELECT id, if(id %% 9 = 0, NULL, ? || id %% 11) AS s, id / 4 AS x, id %% 3 AS k FROM range(%d)", rows), Awkward)
}

func read(t *testing.T, df *frame.DataFrame) sqltest.Result {
	t.Helper()
	result, err := sqltest.Collect(t.Context(), df)
	must(t, err)
	return result
}

func listing(t *testing.T, dir string) (names []string) {
	entries, err := os.ReadDir(dir)
	must(t, err)
	for _, e := range entries {
		names = append(names, e.Name())
	}
	return names
}

// RoundTrip has the cluster write a file or, if the name has no extension, a folder of
// partitions, and then read it.
func RoundTrip(t *testing.T, cluster frame.Option, name string, rows int) {
	var opts []frame.Option
	write := (*frame.DataFrame).Write
	if filepath.Ext(name) == "" {
		opts, write = []frame.Option{frame.PartitionBy("k", "s")}, (*frame.DataFrame).WriteParquet
	}
	local, remote := filepath.Join(awkwardDir(t), name), filepath.Join(awkwardDir(t), name)
	must(t, write(sample(rows), t.Context(), local, opts...))
	must(t, write(sample(rows), t.Context(), remote, append(opts, cluster)...))
	if left := listing(t, filepath.Dir(remote)); !slices.Equal(left, []string{name}) {
		t.Errorf("the write left %q", left)
	}
	must(t, Agree(t, frame.Read(remote, frame.OnWarning(func(string) {})), cluster, true).Diff(read(t, frame.Read(local, frame.OnWarning(func(string) {}))), true))
}

// Writes checks that a failed write changes nothing, and the modes of a partitioned one.
func Writes(t *testing.T, cluster frame.Option) {
	dir, ctx := awkwardDir(t), t.Context()
	file, folder := filepath.Join(dir, "t.parquet"), filepath.Join(dir, "t")
	rows := func(from, to int) *frame.DataFrame {
		return query(fmt.Sprintf("SELECT refuse(id) AS id, id DIV 2 AS k FROM range(%d, %d)", from, to))
	}
	byKey := frame.PartitionBy("k")
	must(t, errors.Join(rows(0, 3).Write(ctx, file), rows(0, 3).WriteCSV(ctx, folder, byKey)))
	WantError(t, rows(0, 701).Write(ctx, file, cluster), "refuse(700)")
	WantError(t, rows(690, 701).WriteCSV(ctx, folder, byKey, frame.Mode(frame.ReplaceAll), cluster), "refuse(700)")
	WantError(t, rows(0, 1).WriteCSV(ctx, folder, byKey, cluster), "PATH_ALREADY_EXISTS")
	must(t, rows(3, 6).WriteCSV(ctx, folder, byKey, frame.Mode(frame.ReplacePartitions), cluster))
	must(t, rows(0, 1).WriteCSV(ctx, folder, byKey, frame.Mode(frame.Append), cluster))
	WantError(t, rows(0, 3).WriteCSV(ctx, folder, byKey, frame.Replacing(frame.Partition{"k": 0}), cluster), "outside the partitions")
	must(t, rows(8, 9).WriteCSV(ctx, folder, byKey, frame.Replacing(frame.Partition{"k": 4}), cluster))
	must(t, rows(8, 8).WriteCSV(ctx, folder, byKey, frame.Replacing(frame.Partition{"k": 4}), cluster))
	keys, keyed := query("SELECT id, array('', NULL, '1', 'a', 'A', 'NULL')[id % 6] AS k FROM range(30)"), filepath.Join(t.TempDir(), "t")
	must(t, keys.WriteParquet(ctx, keyed, byKey, cluster))
	must(t, Agree(t, frame.Read(keyed).Sort("id"), cluster, true).Diff(read(t, keys), true))
	var piped bytes.Buffer
	must(t, rows(0, 3).WriteCSV(ctx, "piped", frame.Output(&piped), cluster))
	got := fmt.Sprint(read(t, frame.Read(file).Select("id")), " | ", read(t, frame.Read(folder).Select("id")), " | ", listing(t, dir), " | ", &piped)
	if want := "0; 1; 2 | 0; 1; 0; 3; 4; 5 | [t t.parquet] | id,k\n0,0\n1,0\n2,1\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

// Reads checks that tasks read untidy text as the driver found it to be, and what only the driver can read.
func Reads(t *testing.T, cluster frame.Option) {
	dir := awkwardDir(t)
	text := "Preise\n\nid;wann;preis;ort\n"
	for i := range 3000 {
		text += fmt.Sprintf("%d;%02d/03/2024;%d,5;\"K\xf6ln\n%d\"\n", i, i%12+1, i, i)
		if i%700 == 1 {
			text += "1;2\n"
		}
	}
	path := filepath.Join(dir, "prices.csv")
	must(t, os.WriteFile(path, []byte(text+"x;01/01/2024;1;a\n"), 0o600))
	var heard []string
	opts := []frame.Option{
		frame.Encoding("windows-1252"), frame.DateFormat("dd/MM/yyyy"), frame.FileColumn("file"),
		frame.OnWarning(func(message string) { heard = append(heard, message) }),
		frame.Rejects(func(row frame.BadRow) error { heard = append(heard, fmt.Sprint(row)); return nil }),
	}
	hear := func(opt frame.Option) (sqltest.Result, []string) {
		heard = nil
		result, err := sqltest.Collect(t.Context(), frame.ReadCSV(path, opts...).Sort("ort"), opt)
		must(t, err)
		slices.Sort(heard)
		return result, heard
	}
	want, wantHeard := hear(frame.Option{})
	got, gotHeard := hear(cluster)
	must(t, got.Diff(want, true))
	if !slices.Equal(gotHeard, wantHeard) || len(wantHeard) < 6 {
		t.Errorf("heard %q, want %q", gotHeard, wantHeard)
	}
	_, err := frame.ReadCSV(path, append(opts, frame.SkipBadRows(4))...).Collect(t.Context(), cluster)
	WantError(t, err, "more than the 4 bad rows")

	Agree(t, frame.ReadCSV("prices.csv", append(opts, frame.InputFS(os.DirFS(dir)))...), cluster, true)
	endless, err := frame.ToStructs[struct{ N int }](t.Context(), frame.FromSeq(func(yield func(struct{ N int }, error) bool) {
		for n := 0; yield(struct{ N int }{n}, nil); n++ { //nolint:revive // yield is the work
		}
	}).Limit(3), cluster)
	if fmt.Sprint(endless, err) != "[{0} {1} {2}] <nil>" {
		t.Errorf("got %v, %v", endless, err)
	}

	df := frame.ReadCSV(path, opts...)
	// A stream is read for its types after the file, and before any task starts.
	after := func(change func() error) *frame.DataFrame {
		return df.CrossJoin(frame.ReadCSV("late", frame.Input(io.MultiReader(strings.NewReader("late\n1\n"), hook(change)))))
	}
	collectAfter := func(change func() error) error {
		_, err := after(change).Collect(t.Context(), cluster)
		return err
	}
	WantError(t, collectAfter(func() error { return os.WriteFile(path, []byte(strings.ToUpper(text[:100])), 0o600) }), "has changed since")
	must(t, os.WriteFile(path, []byte("n\n1\n2"), 0o600))
	grown, err := sqltest.Collect(t.Context(), after(func() error { return os.WriteFile(path, []byte("n\n1\n23\n"), 0o600) }).Select("n"), cluster)
	if err != nil || grown.String() != "1" {
		t.Errorf("a file that grew gave %v, %v", grown, err)
	}
	WantError(t, collectAfter(func() error { return os.Remove(path) }), "PATH_NOT_FOUND", "an executor can't see "+path)
}

// A hook is an empty stream that is called when it is read.
type hook func() error

func (h hook) Read([]byte) (int, error) { return 0, cmp.Or(h(), io.EOF) }
