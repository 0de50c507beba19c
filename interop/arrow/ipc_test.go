package arrow_test

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/weft/weft/frame"
	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/data/vec/vectest"
	"github.com/weft/weft/internal/testenv"
	"github.com/weft/weft/interop/arrow"
	"github.com/weft/weft/types"
)

const rewriteAsStreams = `
import pathlib, sys, pyarrow as pa
for path in list(pathlib.Path(sys.argv[1]).iterdir()):
    table = pa.ipc.open_file(path).read_all()
    table.validate(full=True)
    with pa.ipc.new_stream(f"{path}.stream", table.schema) as out:
        out.write_table(table, max_chunksize=77)
`

func TestPyarrowReadsAndRewritesOurFiles(t *testing.T) {
	python, folder, tables := testenv.Python(t, "pyarrow"), t.TempDir(), map[string]vec.Chunk{}
	for seed := range uint64(30) {
		r := rand.New(rand.NewPCG(seed, 1))
		schema, path := vectest.Schema(r, 2), filepath.Join(folder, fmt.Sprint(seed))
		tables[path] = vectest.Rows(r, schema, r.IntN(300))
		check(t, arrow.WriteIPC(t.Context(), frameOf(schema, tables[path]), path))
	}
	if out, err := exec.CommandContext(t.Context(), python, "-c", rewriteAsStreams, folder).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	for path, want := range tables {
		vectest.Equal(t, collect(t, arrow.ReadIPC(path+".stream")), want)
	}
}

func TestVariantsAndEmptyValuesComeBack(t *testing.T) {
	df := frame.SQL(`SELECT parse_json('{"a": [1, null]}') AS v, array(parse_json('"x"'), NULL) AS vs, map() AS m, array() AS a, NULL AS n`)
	for _, name := range []string{"t.parquet", "t.arrow"} {
		path := filepath.Join(t.TempDir(), name)
		check(t, df.Write(t.Context(), path))
		vectest.Equal(t, collect(t, frame.Read(path)), collect(t, df))
	}
}

// The sums are those that pyarrow gives.
func TestFlights(t *testing.T) {
	flights := frame.Read(testenv.Shared(t, "data", "real", "flights", "flights-200k.arrow"))
	got, err := frame.ToStructs[[]any](t.Context(), frame.SQL("SELECT count(*), sum(delay), sum(distance) FROM t", frame.View("t", flights)))
	if check(t, err); fmt.Sprint(got) != "[[200000 1500159 145847125]]" {
		t.Errorf("got %v", got)
	}
}

func encode(t testing.TB, columnTypes ...types.Type) []byte {
	var schema types.Schema
	for i, columnType := range columnTypes {
		schema = append(schema, types.Field{Name: fmt.Sprint("c", i), Type: columnType, Nullable: true})
	}
	var out bytes.Buffer
	check(t, arrow.WriteIPC(t.Context(), frameOf(schema, vectest.Rows(rand.New(rand.NewPCG(1, 0)), schema, 20)), "", frame.Output(&out)))
	return out.Bytes()
}

func decode(data []byte) *frame.DataFrame {
	return arrow.ReadIPC("t.arrow", frame.InputAt(bytes.NewReader(data), int64(len(data))))
}

func TestUserTypesThatNoLongerFit(t *testing.T) {
	data := encode(t, vectest.Route)
	for _, c := range []struct{ old, edited, want string }{
		{`"route"`, `"other"`, "c0 struct<Stops:array<point>,Host:address>"},
		{`"route"`, `"point"`, "c0 struct<Stops:array<point>,Host:address>"},
		{`"version":1`, `"version":2`, "format version 2, and this weft reads up to 1"},
	} {
		schema, err := decode(bytes.ReplaceAll(data, []byte(c.old), []byte(c.edited))).Schema()
		if got := fmt.Sprint(schema, err); !strings.Contains(got, c.want) {
			t.Errorf("with %s: got %s, want %s", c.edited, got, c.want)
		}
	}
}

func TestDamagedFiles(t *testing.T) {
	data := encode(t, vectest.Route, types.BooleanType, types.MapType(types.IntType, types.DecimalType(9, 2)))
	for _, size := range []int{0, 5, 100, len(data) - 1} {
		if _, err := decode(data[:size]).Collect(t.Context()); err == nil || !strings.HasPrefix(err.Error(), "weft: t.arrow: ") {
			t.Errorf("cut at %d: got %v", size, err)
		}
	}
	r := rand.New(rand.NewPCG(1, 0))
	for range 500 {
		damaged := bytes.Clone(data)
		damaged[r.IntN(len(data))] = byte(r.Uint32())
		if _, err := decode(damaged).Collect(t.Context()); err != nil && !strings.HasPrefix(err.Error(), "weft: t.arrow: ") {
			t.Fatal(err)
		}
	}
}

func TestACompressedBufferThatClaimsMuchIsRefused(t *testing.T) {
	for codec, magic := range map[string]string{"zstd": "\x28\xb5\x2f\xfd", "lz4": "\x04\x22\x4d\x18"} {
		for _, rows := range []int{4000, 3_500_000} { // the second make over 16 MiB
			t.Run(fmt.Sprint(codec, rows), func(t *testing.T) {
				if !testenv.Alone(t) {
					return
				}
				var out bytes.Buffer
				df := frame.SQL(fmt.Sprintf("SELECT xxhash64(id) & 1099511627775 AS n FROM range(%d)", rows), frame.Workers(1))
				check(t, arrow.WriteIPC(t.Context(), df, "", frame.Output(&out), frame.Compression(codec)))
				binary.LittleEndian.PutUint64(out.Bytes()[bytes.Index(out.Bytes(), []byte(magic))-8:], 1<<29)
				testenv.Cap(t)
				if _, err := decode(out.Bytes()).Collect(t.Context()); err == nil || !strings.Contains(err.Error(), "claims 536870912 bytes") {
					t.Errorf("got %v", err)
				}
			})
		}
	}
}

func FuzzReadIPC(f *testing.F) {
	f.Add(encode(f, types.StringType, types.ArrayType(types.DoubleType)))
	f.Add(encode(f, vectest.Route, types.BooleanType, types.MapType(types.IntType, types.DecimalType(9, 2))))
	f.Fuzz(func(t *testing.T, data []byte) {
		if _, err := decode(data).Limit(10_000).Collect(t.Context(), frame.Workers(1)); err != nil && !strings.HasPrefix(err.Error(), "weft: t.arrow: ") {
			t.Fatal(err)
		}
	})
}
