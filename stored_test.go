package weft_test

import (
	"archive/zip"
	"os"
	"path/filepath"
	"reflect"
	"testing"
	"time"

	"github.com/weft/weft/frame"
	"github.com/weft/weft/internal/sqltest"
	_ "github.com/weft/weft/interop/arrow"
	"github.com/weft/weft/types"
)

// A box is a user-defined type that is stored as an S.
type box[S any] struct{ value S }

func boxed[S any](value S) *box[S] { return &box[S]{value} }

func defineBox[S any](name string) types.Type {
	return types.Define(name, func(b box[S]) S { return b.value }, func(s S) (box[S], error) { return box[S]{s}, nil })
}

type (
	tag    = box[string]
	parcel struct {
		Price types.Decimal `weft:"price,decimal(10,2)"`
		Tags  []*tag
	}
)

var _ = []types.Type{
	defineBox[bool]("as_boolean"), defineBox[int8]("as_tinyint"), defineBox[int16]("as_smallint"), defineBox[int32]("as_int"),
	defineBox[int64]("as_bigint"), defineBox[uint64]("as_unsigned"), defineBox[float32]("as_float"), defineBox[float64]("as_double"),
	defineBox[types.Decimal]("as_decimal"), defineBox[string]("tag"), defineBox[[]byte]("as_binary"), defineBox[types.Date]("as_date"),
	defineBox[time.Time]("as_timestamp"), defineBox[types.LocalTime]("as_local"), defineBox[time.Duration]("as_interval"),
	defineBox[[2]float64]("as_pair"), defineBox[[]tag]("as_array"), defineBox[map[tag]*parcel]("as_map"), types.DefineStruct[parcel]("parcel"),
}

// everyForm has a user-defined type for each stored form, and then each place where one can lie.
type everyForm struct {
	Boolean   *box[bool]
	TinyInt   *box[int8]
	SmallInt  *box[int16]
	Int       *box[int32]
	BigInt    *box[int64]
	Unsigned  *box[uint64]
	Float     *box[float32]
	Double    *box[float64]
	Decimal   *box[types.Decimal]
	String    *tag
	Binary    *box[[]byte]
	Date      *box[types.Date]
	Timestamp *box[time.Time]
	Local     *box[types.LocalTime]
	Interval  *box[time.Duration]
	Pair      *box[[2]float64]
	Array     *box[[]tag]
	Map       *box[map[tag]*parcel]
	Struct    *parcel

	InArrays [][]*tag
	InMap    map[tag]*box[types.Date]
	InStruct *struct{ Element, Value *parcel }
}

var (
	aParcel    = &parcel{types.NewDecimal(-1250, 2), []*tag{{"fragile"}, nil}}
	storedRows = []everyForm{
		{
			boxed(true), boxed[int8](-128), boxed[int16](32767), boxed[int32](-7), boxed[int64](1<<53 + 1), boxed[uint64](1<<64 - 1),
			boxed[float32](1.5), boxed(-0.1), boxed(types.NewDecimal(1500000000000000001, 18)), boxed("né"), boxed([]byte{0, 0xff}),
			boxed[types.Date](-1), boxed(time.Date(2024, 2, 29, 13, 5, 0, 123456000, time.UTC)), boxed[types.LocalTime](86_400_000_001),
			boxed(-90 * time.Minute), boxed([2]float64{59.9, 10.7}), boxed([]tag{{"a"}, {""}}),
			boxed(map[tag]*parcel{{"full"}: aParcel, {"none"}: nil}), aParcel,
			[][]*tag{{{"x"}, nil}, {}, nil}, map[tag]*box[types.Date]{{"due"}: {19782}, {"sent"}: nil},
			&struct{ Element, Value *parcel }{Value: aParcel},
		},
		{}, // all NULL
		{String: boxed(""), Binary: boxed([]byte{}), Array: boxed([]tag{}), Map: boxed(map[tag]*parcel{}), InArrays: [][]*tag{}},
	}
)

// The first release wrote these files, from storedRows and a variant. Never write them again.
func TestFilesOfTheFirstRelease(t *testing.T) {
	const columns = "Boolean as_boolean, TinyInt as_tinyint, SmallInt as_smallint, Int as_int, BigInt as_bigint, Unsigned as_unsigned, " +
		"Float as_float, Double as_double, Decimal as_decimal, String tag, Binary as_binary, Date as_date, Timestamp as_timestamp, " +
		"Local as_local, Interval as_interval, Pair as_pair, Array as_array, Map as_map, Struct parcel, InArrays array<array<tag>>, " +
		"InMap map<tag,as_date>, InStruct struct<Element:parcel,Value:parcel>, Variant variant"
	for _, path := range []string{"testdata/version1.parquet", "testdata/version1.arrow"} {
		df := frame.Read(path)
		if schema, err := df.Schema(); err != nil || schema.String() != columns {
			t.Errorf("%s has the columns %v, %v", path, schema, err)
		}
		if rows, err := frame.ToStructs[everyForm](t.Context(), df); err != nil || !reflect.DeepEqual(rows, storedRows) {
			t.Errorf("%s has the rows %+v, %v", path, rows, err)
		}
		const variant = `{"a":[1,null]}`
		if texts, err := frame.ToStructs[string](t.Context(), df.Select("Variant")); err != nil || !reflect.DeepEqual(texts, []string{variant, variant, variant}) {
			t.Errorf("%s has the variants %q, %v", path, texts, err)
		}
	}
}

// Each release wrote the tables in its archive. Never write them again.
func TestTablesOfEachRelease(t *testing.T) {
	const (
		firstColumns, secondColumns = "id, city, city IS NULL, day, shop", "id, code, code IS NULL, at, price"
		firstRows                   = "1, Oslo, false, 2024-02-29, 7; 2, a/b=c %, false, 2024-02-29, 7; 3, NULL, true, NULL, -1; " +
			"4, NULL, false, 1969-12-31, NULL; 5, né, false, 2024-03-01, 7"
		secondRows = "1, 007, false, 2024-02-29 01:02:03.5, 1.10; 2, NULL, false, NULL, 1.10; 3, NULL, true, NULL, NULL; " +
			"4, , false, NULL, -2.00; 5, US, false, NULL, NULL; 6, us, false, NULL, NULL"
		typedColumns = "at, nanos, ats, took, age, clock, typeof(id), id, doc, schema_of_variant(dated), hex(bytes)"
		typedRow     = "2024-02-29 01:02:03.123456789, 2024-02-29 01:02:03.123456789, [0001-01-01 00:00:00.000000001, null], " +
			"INTERVAL '1 02:03:04.000000005' DAY TO SECOND, INTERVAL '1-2' YEAR TO MONTH, 23:59:59.5, " +
			`uuid, 123e4567-e89b-12d3-a456-426614174000, {"a":[1.5,null]}, DATE, 00FF`
	)
	for _, c := range []struct{ archive, table, columns, rows string }{
		{"version1.zip", "keys.parquet", firstColumns, firstRows},
		{"version1.zip", "keys.csv", firstColumns, firstRows},
		{"version2.zip", "keys.parquet", secondColumns, secondRows},
		{"version2.zip", "keys.csv", secondColumns, secondRows},
		{"version2.zip", "types.parquet", typedColumns, typedRow},
		{"version2.zip", "types.arrow", typedColumns, typedRow},
	} {
		t.Run(c.archive+"/"+c.table, func(t *testing.T) {
			table := frame.Read(filepath.Join(unpacked(t, c.archive), c.table))
			sqltest.Want(t, frame.SQL("SELECT "+c.columns+" FROM t ORDER BY id", frame.View("t", table)), c.rows)
		})
	}
}

func unpacked(t *testing.T, name string) string {
	t.Helper()
	archive, err := zip.OpenReader(filepath.Join("testdata", name))
	if err != nil {
		t.Fatal(err)
	}
	defer archive.Close()
	dir := t.TempDir()
	if err := os.CopyFS(dir, archive); err != nil {
		t.Fatal(err)
	}
	return dir
}
