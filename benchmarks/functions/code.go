package functions

//go:generate go tool weft gen

import (
	"math"
	"strconv"
	"strings"

	"github.com/weft/weft/agg"
	"github.com/weft/weft/explode"
	"github.com/weft/weft/types"
	"github.com/weft/weft/udf"
)

// The Go code that every contender runs.

func mulAdd(a, b float64) float64 { return a*b + 1 }

func haversine(lat1, lon1, lat2, lon2 float64) float64 {
	const radians, earthKm = math.Pi / 180, 6371
	sinLat, sinLon := math.Sin((lat2-lat1)*radians/2), math.Sin((lon2-lon1)*radians/2)
	return 2 * earthKm * math.Asin(math.Sqrt(sinLat*sinLat+math.Cos(lat1*radians)*math.Cos(lat2*radians)*sinLon*sinLon))
}

func host(url string) string {
	_, rest, _ := strings.Cut(url, "://")
	name, _, _ := strings.Cut(rest, "/")
	return name
}

func toInt(s string) (int, error) { return strconv.Atoi(s) }

type point struct{ X, Y float64 }

var _ = types.Define("point",
	func(p point) [2]float64 { return [2]float64{p.X, p.Y} },
	func(xy [2]float64) (point, error) { return point{xy[0], xy[1]}, nil })

func addPoints(a, b point) point { return point{a.X + b.X, a.Y + b.Y} }

type (
	mean  struct{}
	total struct {
		Sum   float64
		Count int64
	}
)

func (mean) NewBuffer() total            { return total{} }
func (mean) Iterate(t *total, x float64) { t.Sum += x; t.Count++ }
func (mean) Merge(into, from *total)     { into.Sum += from.Sum; into.Count += from.Count }
func (mean) Terminate(t *total) float64  { return t.Sum / float64(t.Count) }

func commas(s string, yield func(string) bool) {
	for part := range strings.SplitSeq(s, ",") {
		if !yield(part) {
			return
		}
	}
}

// generated has the functions that weft_gen.go holds loops for.
var generated = []udf.Function{
	udf.Func2("mul_add", mulAdd),
	udf.Func4("haversine", haversine),
	udf.Func1("url_host", host),
	udf.TryFunc1("to_int", toInt),
	udf.Func2("add_points", addPoints),
	agg.Func1("average", mean{}),
	explode.Func1("commas", commas),
}

// general has the same functions behind values that weft gen can't see through, so
// they run as they would in a package with no generated file.
//
//nolint:gocritic // a named function would be recognised, and get its generated loop
var general = []udf.Function{
	udf.Func2("mul_add", opaque(func(a, b float64) float64 { return mulAdd(a, b) })),
	udf.Func4("haversine", opaque(func(a, b, c, d float64) float64 { return haversine(a, b, c, d) })),
	udf.Func1("url_host", opaque(func(url string) string { return host(url) })),
	udf.TryFunc1("to_int", opaque(func(s string) (int, error) { return toInt(s) })),
	udf.Func2("add_points", opaque(func(a, b point) point { return addPoints(a, b) })),
	agg.Func1("average", opaque[agg.Aggregator1[float64, total, float64]](&mean{})),
	explode.Func1("commas", opaque(func(s string, yield func(string) bool) { commas(s, yield) })),
}

func opaque[T any](value T) T { return value }
