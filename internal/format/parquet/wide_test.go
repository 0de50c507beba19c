package parquet_test

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"strings"
	"testing"

	"github.com/samber/lo"

	"github.com/weft/weft/frame"
	"github.com/weft/weft/internal/base/memory"
	"github.com/weft/weft/internal/base/temp"
	"github.com/weft/weft/internal/format"
	"github.com/weft/weft/internal/format/parquet"
	"github.com/weft/weft/internal/sqltest"
	"github.com/weft/weft/internal/testenv"
	"github.com/weft/weft/types"
)

// wide returns a table with an id, and so many columns that take turns at some kinds.
func wide(rows, columns int, kinds ...string) *frame.DataFrame {
	list := lo.Times(columns, func(i int) string { return fmt.Sprintf(kinds[i%len(kinds)]+" AS c%[1]d", i) })
	return frame.SQL(fmt.Sprintf("SELECT id, %s FROM range(%d)", strings.Join(list, ", "), rows))
}

func TestRowGroupsOfManyColumnsDoNotShrinkWithTheLimit(t *testing.T) {
	df := wide(9000, 60, "nullif(xxhash64(id, %d), xxhash64(7L, %[1]d))", "if(id %% 5 > 0, string(id * %d), NULL)", "repeat(string(id %% 3 + %d), 4)",
		"named_struct('a', id + %d, 'b', TIMESTAMP '2026-01-01 00:00:00.000000001')", "if(id %% 7 > 0, array(id, NULL, %d), NULL)")
	path, tight := filepath.Join(t.TempDir(), "wide.parquet"), frame.MemoryLimit(4<<20)
	check(t, df.WriteParquet(t.Context(), path, tight))
	if groups := len(footerOf(t, readFile(t, path)).RowGroups); groups < 2 || groups > 5 { // what fits in memory makes about 50
		t.Errorf("there are %d row groups", groups)
	}
	const query = "SELECT count(*), bit_xor(xxhash64(*)) FROM (SELECT *, lag(id) OVER (ORDER BY 0) FROM t)"
	want, err := sqltest.Collect(t.Context(), frame.SQL(query, frame.View("t", df)))
	check(t, err)
	sqltest.Want(t, frame.SQL(query, frame.View("t", frame.Read(path))), want.String())

	err = df.WriteParquet(t.Context(), path, tight, frame.SpillTo(t.TempDir(), 1<<10))
	if err == nil || !strings.Contains(err.Error(), "SPILL_LIMIT") {
		t.Errorf("past the cap on spill files it gave %v", err)
	}
}

func TestALongFooterStaysOnDisk(t *testing.T) {
	const groups, columns = 300, 100
	part := encode(t, wide(2, columns, "id + %d"))
	schema := types.Schema{{Name: "id", Type: types.BigIntType, Nullable: true}}
	for i := range columns {
		schema = append(schema, types.Field{Name: fmt.Sprint("c", i), Type: types.BigIntType, Nullable: true})
	}
	join := func(out io.Writer, pool *memory.Pool) (held int64) {
		before := testenv.LiveBytes()
		sink, err := parquet.Format.NewSink(out, schema, &format.Options{Memory: pool})
		check(t, err)
		for range groups {
			check(t, sink.(format.Joiner).Join(&format.File{Size: int64(len(part)), ReaderAt: bytes.NewReader(part)}))
		}
		held = testenv.LiveBytes() - before
		check(t, sink.Commit())
		return held
	}
	file, err := os.Create(filepath.Join(t.TempDir(), "long.parquet"))
	check(t, err)
	defer file.Close()
	if held := join(file, memory.NewPool(16<<20)); held > 2<<20 { // of 4 MiB, or 16 as structs
		t.Errorf("the writer holds %d KiB", held>>10)
	}
	var unlimited, diskless bytes.Buffer
	pool := memory.NewPool(16 << 20)
	pool.Overflow = &temp.Space{Dir: filepath.Join(t.TempDir(), "absent")}
	join(&diskless, pool)
	join(&unlimited, nil)
	data := readFile(t, file.Name())
	if !bytes.Equal(data, unlimited.Bytes()) || !bytes.Equal(data, diskless.Bytes()) {
		t.Error("the limit changes the file")
	}
	check(t, parquet.CheckDecoders(data))
	check(t, parquet.CheckEncoder(data))

	s, before := frame.NewSession(frame.MemoryLimit(16<<20), frame.View("t", frame.Read(file.Name()))), testenv.LiveBytes()
	sqltest.Want(t, s.SQL("SELECT count(*), min(c7), max(c99) FROM t"), "600, 7, 100")
	sqltest.Want(t, s.SQL("SELECT sum(c50) FROM t WHERE c1 = 2"), "15300")
	if held := testenv.LiveBytes() - before; held > 1<<20 { // of 2 MiB, or 12 as structs
		t.Errorf("the reader holds %d KiB", held>>10)
	}
	runtime.KeepAlive(s)
	runtime.KeepAlive(&unlimited)
	runtime.KeepAlive(&diskless)

	middle := len(data) - int(binary.LittleEndian.Uint32(data[len(data)-8:]))/2
	copy(data[middle:], bytes.Repeat([]byte{0xff}, 200))
	_, err = frame.Read("t.parquet", frame.Input(bytes.NewReader(data))).Collect(t.Context(), frame.MemoryLimit(16<<20))
	if err == nil || !strings.Contains(err.Error(), "is damaged") {
		t.Errorf("a damaged footer gave %v", err)
	}
}

func TestReadingTakesMemoryInProportionToTheColumns(t *testing.T) {
	data := encode(t, wide(2, 3000, "id + %d"))
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	_, err := frame.Read("t.parquet", frame.Input(bytes.NewReader(data))).Collect(t.Context())
	check(t, err)
	runtime.ReadMemStats(&after)
	if took := (after.TotalAlloc - before.TotalAlloc) >> 20; took > 100 { // their square would take 300
		t.Errorf("it took %d MiB", took)
	}
}

func TestWritingNeedsNoSpillFolder(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("TMPDIR", filepath.Join(dir, "absent"))
	df := wide(9000, 100, "id * %d", "string(id + %d)")
	const query = "SELECT count(*), bit_xor(xxhash64(id, c0, c51, c99)) FROM t"
	want, err := sqltest.Collect(t.Context(), frame.SQL(query, frame.View("t", df)))
	check(t, err)
	for name, options := range map[string][]frame.Option{"one.parquet": nil, "parts": {frame.PartitionBy("c0")}} {
		path := filepath.Join(dir, name)
		check(t, df.WriteParquet(t.Context(), path, append(options, frame.MemoryLimit(4<<20))...))
		sqltest.Want(t, frame.SQL(query, frame.View("t", frame.Read(path))), want.String())
	}
}

func TestAFailedWriteClosesItsSpillFiles(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("it lists descriptors in /proc")
	}
	defer debug.SetGCPercent(debug.SetGCPercent(-1)) // the collector would close them
	rows := frame.View("t", wide(9000, 60, "id + %d"))
	for _, c := range []struct {
		lastRow, limit int64
		want           string
	}{{8000, 0, "USER_RAISED_EXCEPTION"}, {9000, 1 << 19, "SPILL_LIMIT"}} {
		df := frame.SQL(fmt.Sprintf("SELECT *, id %% 3 AS k FROM t WHERE assert_true(id <= %d) IS NULL", c.lastRow), rows)
		for _, options := range [][]frame.Option{nil, {frame.PartitionBy("k")}} {
			dir := t.TempDir()
			err := df.WriteParquet(t.Context(), filepath.Join(dir, "out"), append(options, frame.MemoryLimit(4<<20), frame.SpillTo(dir, c.limit))...)
			if err == nil || !strings.Contains(err.Error(), c.want) {
				t.Errorf("got %v, want %s", err, c.want)
			}
			if left := lo.Must(os.ReadDir(dir)); len(left) > 0 {
				t.Errorf("%s leaves %v", c.want, left)
			}
			for _, link := range lo.Must(filepath.Glob("/proc/self/fd/*")) {
				if target, _ := os.Readlink(link); strings.HasPrefix(target, dir) {
					t.Errorf("%s leaves %s open", c.want, target)
				}
			}
		}
	}
}
