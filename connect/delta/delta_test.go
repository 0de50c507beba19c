package delta_test

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/RoaringBitmap/roaring/v2"
	"github.com/samber/lo"

	"github.com/weft/weft/connect/delta"
	"github.com/weft/weft/connect/internal/laketest"
	"github.com/weft/weft/frame"
	"github.com/weft/weft/internal/cluster"
	"github.com/weft/weft/internal/cluster/inprocess"
	"github.com/weft/weft/internal/engine/option"
	"github.com/weft/weft/internal/testenv"
	"github.com/weft/weft/source"
	"github.com/weft/weft/sourcetest"
)

var check, query = laketest.Check, laketest.Query

// A table is built by hand, one commit after another.
type table struct {
	testing.TB
	dir  string
	next int
}

func newTable(t testing.TB, actions ...string) *table {
	tb := &table{TB: t, dir: t.TempDir()}
	tb.commit(actions...)
	return tb
}

func (t *table) logFile(version int, suffix string) string {
	return filepath.Join(t.dir, "_delta_log", fmt.Sprintf("%020d.%s", version, suffix))
}

func (t *table) commit(actions ...string) {
	laketest.WriteFile(t, t.logFile(t.next, "json"), []byte(strings.Join(actions, "\n")))
	t.next++
}

// add writes a file, and returns its action, which may have more fields.
func (t *table) add(name, sql, more string, ids ...int32) string {
	_, size := laketest.WriteParquet(t, filepath.Join(t.dir, name), sql, ids...)
	return fmt.Sprintf(`{"add": {"path": %q, "size": %d %s}}`, (&url.URL{Path: name}).EscapedPath(), size, more)
}

func (t *table) read(opts ...frame.Option) *frame.DataFrame { return frame.Read(t.dir, opts...) }

func quote(text string) string { return string(lo.Must(json.Marshal(text))) }

func protocol(features ...string) string {
	return fmt.Sprintf(`{"protocol": {"minReaderVersion": 3, "readerFeatures": %s}}`, lo.Must(json.Marshal(features)))
}

func field(name, typ, metadata string) string {
	if typ[0] != '{' {
		typ = quote(typ)
	}
	return fmt.Sprintf(`{"name": %q, "type": %s, "metadata": {%s}}`, name, typ, metadata)
}

func structOf(fields ...string) string {
	return `{"type": "struct", "fields": [` + strings.Join(fields, ",") + `]}`
}

func metadata(more string, fields ...string) string {
	return fmt.Sprintf(`{"metaData": {"format": {"provider": "parquet"}, "schemaString": %s %s}}`, quote(structOf(fields...)), more)
}

func stats(text string) string { return `, "stats": ` + quote(text) }

var numbers = metadata("", field("n", "long", ""))

func TestVersions(t *testing.T) {
	tb := newTable(t, protocol(), numbers)
	tb.commit(tb.add("a b%.parquet", "SELECT 1L AS n", ""), `{"commitInfo": {"timestamp": "any"}}`, `{"txn": {"version": 3}}`)
	tb.commit(tb.add("b.parquet", "SELECT 2L AS n", ""))
	tb.commit(tb.add("c.parquet", "SELECT 3L AS n, 'x' AS s", ""), metadata("", field("n", "long", ""), field("s", "string", "")),
		fmt.Sprintf(`{"remove": {"path": "file:///%s/a%%20b%%25.parquet"}}`, strings.TrimPrefix(filepath.ToSlash(tb.dir), "/")))
	tb.add("uncommitted.parquet", "SELECT 9L AS n", "")
	start := time.Date(2024, 1, 1, 0, 0, 0, 0, time.UTC)
	for version, want := range []string{"", "1", "1 | 2", "2, | 3,x"} {
		check(t, tb.read(frame.AtVersion(version)), want)
		lo.Must0(os.Chtimes(tb.logFile(version, "json"), start, start.AddDate(0, 0, version)))
	}
	latest := tb.read()
	check(t, latest, "2, | 3,x")
	check(t, frame.SQL(fmt.Sprintf("FROM '%s'", filepath.ToSlash(tb.dir)), frame.AllowFiles(frame.AtVersion(1), frame.Separator(';'))), "1")
	check(t, tb.read(frame.AtTime(start.AddDate(0, 0, 2))), "1 | 2")
	check(t, tb.read(frame.AtTime(start.AddDate(0, 0, 2).Add(-time.Second))), "1")
	check(t, tb.read(frame.AtTime(start.Add(-time.Second))), "error: no version as early as")
	check(t, tb.read(frame.AtVersion(4)), "error: the latest is 3")

	later := start.AddDate(1, 0, 0)
	stated := func(t time.Time) string {
		return fmt.Sprintf(`{"commitInfo": {"inCommitTimestamp": %d}}`, t.UnixMilli())
	}
	tb.commit(stated(later), `{"remove": {"path": "b.parquet"}}`)
	tb.commit(stated(later.Add(time.Hour)), `{"remove": {"path": "c.parquet"}}`)
	check(t, tb.read(frame.AtTime(later.Add(time.Minute))), "3,x")
	check(t, tb.read(frame.AtTime(later.Add(-time.Minute))), "2, | 3,x")
	check(t, latest, "")

	lo.Must0(os.Remove(filepath.Join(tb.dir, "b.parquet")))
	check(t, tb.read(frame.AtVersion(2)), "error: b.parquet")
	lo.Must0(os.Remove(tb.logFile(2, "json")))
	check(t, latest, "error: lacks commit 2")
}

func TestOnlyReadTakesATable(t *testing.T) {
	tb := newTable(t, protocol(), numbers)
	tb.commit(tb.add("k/a.parquet", "SELECT 1L AS n", ""))
	for _, df := range []*frame.DataFrame{
		frame.ReadParquet(tb.dir), frame.Read(filepath.Join(tb.dir, "k")), frame.Read(filepath.Dir(tb.dir)), frame.Read(".", frame.InputFS(os.DirFS(tb.dir))),
	} {
		check(t, df, "error: is a Delta table")
	}
	check(t, tb.read(frame.Schema("n int")), "error: neither a Schema")
	check(t, tb.read(frame.Separator(';')), "error: Separator does not apply")
	check(t, frame.Read(filepath.Join(tb.dir, "k", "a.parquet"), frame.AtVersion(1)), "error: AtVersion does not apply")
	t.Chdir(tb.dir)
	check(t, frame.Read("."), "1")
}

func TestCheckpoints(t *testing.T) {
	add := func(name string) string {
		return fmt.Sprintf(`SELECT named_struct('path', '%s', 'size', 1L, 'partitionValues', map('k', 'v'), 'other', 1) AS add`, name)
	}
	head := fmt.Sprintf(`SELECT named_struct('minReaderVersion', 1) AS protocol, NULL AS metaData UNION ALL
		SELECT NULL, named_struct('format', named_struct('provider', 'parquet'), 'schemaString', '%s')`, structOf(field("n", "long", "")))
	const id = "checkpoint.80a083e8-7026-4e79-81be-64bd76c43a11"
	for name, write := range map[string]func(*table){
		"single": func(tb *table) {
			laketest.WriteParquet(t, tb.logFile(5, "checkpoint.parquet"), fmt.Sprintf(
				"SELECT *, NULL AS add FROM (%s) UNION ALL SELECT NULL, NULL, * FROM (%s UNION ALL %s)", head, add("a.parquet"), add("b.parquet")))
		},
		"in parts": func(tb *table) {
			for i, sql := range []string{add("a.parquet"), head, add("b.parquet")} {
				laketest.WriteParquet(t, tb.logFile(5, fmt.Sprintf("checkpoint.%010d.0000000003.parquet", i+1)), sql)
			}
		},
		"with sidecars": func(tb *table) {
			laketest.WriteParquet(t, filepath.Join(tb.dir, "_delta_log", "_sidecars", "s.parquet"), add("a.parquet")+" UNION ALL "+add("b.parquet"))
			laketest.WriteFile(t, tb.logFile(5, id+".json"), []byte(protocol("v2Checkpoint")+numbers+`{"sidecar": {"path": "s.parquet", "sizeInBytes": 1}}`))
		},
	} {
		t.Run(name, func(t *testing.T) {
			tb := &table{TB: t, dir: t.TempDir(), next: 6}
			tb.add("a.parquet", "SELECT 1L AS n", "")
			tb.add("b.parquet", "SELECT 2L AS n", "")
			write(tb)
			check(t, tb.read(), "1 | 2")
			tb.commit(tb.add("c.parquet", "SELECT 3L AS n", ""), `{"remove": {"path": "a.parquet"}}`)
			laketest.WriteParquet(t, tb.logFile(6, "checkpoint.0000000001.0000000002.parquet"), head) // its other part never came
			check(t, tb.read(), "2 | 3")
			check(t, tb.read(frame.AtVersion(5)), "1 | 2")
			check(t, tb.read(frame.AtVersion(4)), "error: can't be rebuilt")
		})
	}
}

func TestPartitionValues(t *testing.T) {
	for _, c := range [][3]string{
		{"string", "a=b/c", "'a=b/c'"}, {"byte", "-3", "-3Y"}, {"long", "9007199254740993", "9007199254740993"}, {"boolean", "true", "true"},
		{"float", "0.1", "0.1F"}, {"double", "NaN", "double('NaN')"}, {"decimal(30,8)", "1.0E-7", "CAST(0.0000001 AS decimal(30,8))"},
		{"date", "0001-01-01", "DATE '0001-01-01'"}, {"binary", "ab", "X'6162'"},
		{"timestamp", "2024-03-01 12:00:00.123456", "TIMESTAMP '2024-03-01 12:00:00.123456'"},
		{"timestamp", "2024-03-01T12:00:00+01:00", "TIMESTAMP '2024-03-01 11:00:00'"},
		{"timestamp_ntz", "2024-03-01 12:00:00", "TIMESTAMP_NTZ '2024-03-01 12:00:00'"},
	} {
		tb := newTable(t, protocol("timestampNtz"), metadata(`, "partitionColumns": ["k"]`, field("k", c[0], ""), field("n", "long", "")))
		tb.commit(tb.add("a.parquet", "SELECT 1L AS n, 'stale' AS k", `, "partitionValues": {"k": `+quote(c[1])+`}`),
			tb.add("b.parquet", "SELECT 2L AS n", `, "partitionValues": {"k": null}`), tb.add("c.parquet", "SELECT 3L AS n", `, "partitionValues": {"k": ""}`))
		laketest.Same(t, tb.read(), frame.SQL("VALUES ("+c[2]+", 1), (NULL, 2), (NULL, 3)"))
		lo.Must0(os.Remove(filepath.Join(tb.dir, "b.parquet")))
		check(t, query(tb.read(), "SELECT n FROM t WHERE k = "+c[2]), "1")
	}
}

func TestStatisticsSkipFilesButLoseNoRow(t *testing.T) {
	tb := newTable(t, protocol(), metadata("", field("n", "long", ""), field("s", "string", ""), field("ts", "timestamp", ""),
		field("x", "double", ""), field("d", "decimal(20,0)", "")))
	tb.commit(
		tb.add("a.parquet", "SELECT 1L AS n, 'abc😀' AS s, TIMESTAMP '2024-01-01 00:00:00.0009' AS ts, double('NaN') AS x, 9007199254740993BD AS d",
			stats(`{"numRecords":1,"minValues":{"n":1,"s":"abc"},"nullCount":{"n":0},
				"maxValues":{"n":1,"s":"abc\ufffd","ts":"2024-01-01T00:00:00.000Z","x":0,"d":9007199254740992.0}}`)),
		`{"add": {"path": "absent.parquet", "size": 9`+stats(`{"minValues":{"n":5},"maxValues":{"n":9,"s":"aa","ts":"2023-01-01T00:00:00.000Z"},
			"nullCount":{"n":0,"x":7,"d":7},"numRecords":7}`)+`}}`)
	for _, condition := range []string{"n < 5", "s = 'abc😀'", "ts > '2024-01-01 00:00:00.0005'", "x > 1", "d > 9007199254740992", "n IS NULL OR n = 1"} {
		check(t, query(tb.read(), "SELECT n FROM t WHERE "+condition), "1")
	}
	check(t, query(tb.read(), "SELECT count(*) FROM t"), "8")
	check(t, query(tb.read(), "SELECT n FROM t WHERE n = 6"), "error: absent.parquet")
}

func TestColumnMapping(t *testing.T) {
	mapped := func(name, typ, physical string, id int) string {
		return field(name, typ, fmt.Sprintf(`"delta.columnMapping.id": %d, "delta.columnMapping.physicalName": %q`, id, physical))
	}
	// Two columns have swapped their names, and c was dropped and added again.
	schema := []string{mapped("b", "long", "a", 1), mapped("a", "long", "b", 2), mapped("c", "long", "col-5", 5), mapped("k", "string", "col-4", 4)}
	with := func(mode string) string {
		return `, "partitionColumns": ["k"], "configuration": {"delta.columnMapping.mode": "` + mode + `"}`
	}
	const more = `, "partitionValues": {"col-4": "v"}, "stats": "{\"minValues\":{\"a\":1,\"b\":2},\"maxValues\":{\"a\":1,\"b\":2}}"`

	tb := newTable(t, protocol("columnMapping"), metadata(with("name"), append(schema, mapped("s", structOf(mapped("new", "long", "old", 7)), "col-6", 6))...))
	tb.commit(tb.add("a.parquet", "SELECT 1L AS a, 2L AS b, 3L AS c, named_struct('new', 0L, 'old', 4L) AS `col-6`", more, 9, 1, 5, 2))
	check(t, query(tb.read(), "SELECT b, a, c, k, s.new FROM t WHERE b = 1"), "1,2,,v,4")

	tb = newTable(t, protocol("columnMapping"), metadata(with("id"), schema...))
	tb.commit(tb.add("a.parquet", "SELECT 2L AS x, 1L AS y, 3L AS c", more, 2, 1, 3))
	check(t, query(tb.read(), "SELECT * FROM t WHERE a = 2"), "1,2,,v")
	tb.commit(tb.add("b.parquet", "SELECT 1L AS a", more))
	check(t, tb.read(), "error: no field IDs")
}

func TestTypeWidening(t *testing.T) {
	for _, c := range [][4]string{
		{"byte", "long", "7Y", "7"}, {"integer", "double", "7", "7.0"}, {"float", "double", "0.1F", "0.10000000149011612"},
		{"date", "timestamp_ntz", "DATE '2024-01-02'", "2024-01-02 00:00:00"}, {"long", "decimal(22,2)", "7L", "7.00"},
		{"decimal(2,1)", "decimal(30,3)", "1.5", "1.500"}, {"long", "double", "7L", `error: from "long" to "double"`},
	} {
		changed := field("v", c[1], fmt.Sprintf(`"delta.typeChanges": [{"fromType": %q, "toType": %q}]`, c[0], c[1]))
		tb := newTable(t, protocol("typeWidening"), metadata("", changed))
		tb.commit(tb.add("a.parquet", "SELECT "+c[2]+" AS v", ""))
		check(t, query(tb.read(), "SELECT string(v) FROM t"), c[3])
	}
}

// inline is the bitmap of the rows 3, 4, 7, 11, 18 and 29.
const inline = `"deletionVector": {"storageType": "i", "pathOrInlineDv": "^Bg9^0rr910000000000iXQKl0rr91000f55c8Xg0@@D72lkbi5=-{L", "sizeInBytes": 44, "cardinality": 6}`

func TestADeletionVectorPastTheLimitIsRefusedAtOnce(t *testing.T) {
	if !testenv.Alone(t) {
		return
	}
	const deleted = 1<<26 + 1
	bitmap := roaring.New()
	bitmap.AddRange(0, deleted)
	data := append([]byte{0xd1, 0xd3, 0x39, 0x64, 1, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0}, lo.Must(bitmap.ToBytes())...)
	tb := newTable(t, protocol("deletionVectors"), numbers)
	path := filepath.Join(tb.dir, "vector.bin")
	laketest.WriteFile(t, path, binary.BigEndian.AppendUint32(append(binary.BigEndian.AppendUint32([]byte{1}, uint32(len(data))), data...), crc32.ChecksumIEEE(data)))
	tb.commit(tb.add("a.parquet", "SELECT 1L AS n FROM range(68000000)", fmt.Sprintf(
		`, "deletionVector": {"storageType": "p", "pathOrInlineDv": %q, "offset": 1, "sizeInBytes": %d, "cardinality": %d}`, "file:///"+filepath.ToSlash(path), len(data), deleted)))
	testenv.Cap(t)
	check(t, tb.read(), "error: the limit is 67108864")
}

func TestDeletionVectors(t *testing.T) {
	const rows, counted = "SELECT id AS n FROM range(30)", `, "stats": "{\"numRecords\":30}", `
	tb := newTable(t, protocol("deletionVectors"), numbers)
	tb.commit(tb.add("a.parquet", rows, ""))
	tb.commit(tb.add("a.parquet", rows, counted+inline), `{"remove": {"path": "a.parquet"}}`)
	deleted := query(tb.read(), "FROM range(30) EXCEPT ALL FROM t")
	check(t, deleted, "11 | 18 | 29 | 3 | 4 | 7")
	check(t, query(tb.read(), "SELECT count(*) FROM t"), "24")

	bitmap := append([]byte{0xd1, 0xd3, 0x39, 0x64, 1, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0}, lo.Must(roaring.BitmapOf(0, 5).ToBytes())...)
	stored := binary.BigEndian.AppendUint32(append(binary.BigEndian.AppendUint32([]byte{1}, uint32(len(bitmap))), bitmap...), crc32.ChecksumIEEE(bitmap))
	path := filepath.Join(tb.dir, "ab", "deletion_vector_d2c639aa-8816-431a-aaf6-d3fe2512ff61.bin")
	laketest.WriteFile(t, path, stored)
	vector := func(kind, place string) string {
		return fmt.Sprintf(`"deletionVector": {"storageType": %q, "pathOrInlineDv": %q, "offset": 1, "sizeInBytes": %d, "cardinality": 2}`, kind, place, len(bitmap))
	}
	previous := inline
	for _, next := range []string{vector("u", "ab^-aqEH.-t@S}K{vb[*k^"), vector("p", "file:///"+filepath.ToSlash(path))} {
		tb.commit(`{"remove": {"path": "a.parquet", `+previous+`}}`, tb.add("a.parquet", rows, counted+next))
		check(t, deleted, "0 | 5")
		check(t, deleted, "0 | 5", frame.Option(option.Cluster(&cluster.Driver{Transport: &inprocess.Transport{Width: 3}}, nil)))
		previous = next
	}
	laketest.WriteFile(t, path, bytes.Replace(stored, []byte{5, 0}, []byte{6, 0}, 1))
	check(t, deleted, "error: checksum")
}

func TestRefusals(t *testing.T) {
	for want, actions := range map[string][]string{
		`"catalogManaged"`:             {protocol("deletionVectors", "catalogManaged"), numbers},
		"version 4":                    {`{"protocol": {"minReaderVersion": 4}}`, numbers},
		"lacks the protocol":           {numbers},
		`"orc"`:                        {protocol(), strings.Replace(numbers, "parquet", "orc", 1)},
		`"geometry(4326)"`:             {protocol(), metadata("", field("g", "geometry(4326)", ""))},
		`mapping "hash"`:               {protocol("columnMapping"), metadata(`, "configuration": {"delta.columnMapping.mode": "hash"}`, field("n", "long", ""))},
		"action 3 is damaged":          {protocol(), numbers, `{"add": {"path": "a.par`},
		`storage type "x"`:             {protocol(), numbers, `{"add": {"path": "a", "deletionVector": {"storageType": "x", "sizeInBytes": 1}}}`},
		"twice":                        {protocol(), numbers, `{"add": {"path": "a"}}`, `{"add": {"path": "a", ` + inline + `}}`},
		"to other://bucket/a, which i": {protocol(), numbers, `{"add": {"path": "other://me:secret@bucket/a"}}`},
	} {
		check(t, newTable(t, actions...).read(), "error: "+want)
	}
}

func TestTheContractOfSources(t *testing.T) {
	tb := newTable(t, protocol("deletionVectors"), metadata(`, "partitionColumns": ["k"]`,
		field("n", "long", ""), field("k", "date", ""), field("s", structOf(field("a", "string", ""), field("b", "integer", "")), "")))
	for i, key := range []string{"2024-01-01", "", "2024-01-03"} {
		tb.commit(tb.add(fmt.Sprint(i, ".parquet"), fmt.Sprintf("SELECT nullif(id, 1) AS n, named_struct('a', string(id)) AS s FROM range(%d, %d)", 40*i, 40*i+40),
			fmt.Sprintf(`, "partitionValues": {"k": %q}, %s`, key, inline)+
				stats(fmt.Sprintf(`{"numRecords":40,"minValues":{"n":%d},"maxValues":{"n":%d}}`, 40*i, 40*i+39))))
	}
	if err := sourcetest.Source(t.Context(), delta.Open(tb.dir, source.Version{})); err != nil {
		t.Error(err)
	}
}

// FuzzLog reads a table whose second commit is anything. It must give an error, or as many rows as it counts.
func FuzzLog(f *testing.F) {
	tb := newTable(f, protocol("deletionVectors", "columnMapping"), numbers)
	add := tb.add("a.parquet", "SELECT id AS n FROM range(30)", stats(`{"numRecords":30,"minValues":{"n":0},"maxValues":{"n":29},"nullCount":{"n":0}}`))
	tb.commit(add)
	for _, seed := range []string{
		"", "null", `{"remove": {"path": "a.parquet"}}`, `{"add": {"path": "%zz"}}`, `{"sidecar": {"path": ".."}}`,
		`{"remove": {"path": "a.parquet"}}` + strings.TrimSuffix(add, "}}") + ", " + inline + "}}",
		`{"add": {"path": "a.parquet", "deletionVector": {"storageType": "u", "pathOrInlineDv": "^-aqEH.-t@S}K{vb[*k^", "offset": -1, "sizeInBytes": 9}}}`,
		metadata(`, "partitionColumns": ["k"]`, field("n", "decimal(38,2)", ""), field("k", "timestamp", "")) + `{"add": {"path": "a.parquet", "partitionValues": {"k": "2024-01-01 00:00:00"}}}`,
		metadata(`, "configuration": {"delta.columnMapping.mode": "name"}`, field("n", "long", `"delta.columnMapping.physicalName": "n"`)),
		metadata("", field("n", "long", ""), field("m", `{"type": "map", "keyType": "string", "valueType": {"type": "array", "elementType": "void"}}`, "")),
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, commit string) {
		laketest.WriteFile(t, tb.logFile(2, "json"), []byte(commit))
		rows, err := tb.read().Collect(t.Context())
		filtered := laketest.Text(t.Context(), query(tb.read(), "SELECT * FROM t WHERE n > 3"))
		if failures := fmt.Sprint(err, filtered); strings.Contains(failures, "runtime error") || strings.Contains(failures, "INTERNAL_ERROR") {
			t.Fatal(failures)
		}
		if err == nil {
			check(t, query(tb.read(), "SELECT count(*) FROM t"), fmt.Sprint(rows.NumRows()))
		}
	})
}
