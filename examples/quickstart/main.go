// Quickstart asks where each seismic network's earthquakes lie, with one user-defined
// type and one function of each kind, once fluently and once in SQL.
//
//	go run ./examples/quickstart
//
// quakes.csv is an extract of the US Geological Survey's public-domain feed for a week
// of 2018: the events of magnitude 2.5 and up that regional networks led.
package main

import (
	"context"
	"embed"
	"fmt"
	"log"
	"strings"

	"github.com/weft/weft/agg"
	"github.com/weft/weft/explode"
	"github.com/weft/weft/expr"
	"github.com/weft/weft/frame"
	"github.com/weft/weft/types"
	"github.com/weft/weft/udf"
)

//go:embed quakes.csv
var files embed.FS

// A Point is a place on Earth. Defining it makes it a column type.
type Point struct{ Lat, Lon float64 }

func (p Point) String() string { return fmt.Sprintf("(%.1f, %.1f)", p.Lat, p.Lon) }

var _ = types.DefineStruct[Point]("point")

// A scalar function gives one value for each row.
var point = udf.Func2("point", func(lat, lon float64) Point { return Point{lat, lon} })

// A table function gives any number of rows for each row.
var items = explode.Func1("items", func(list string, yield func(string) bool) {
	strings.SplitSeq(strings.Trim(list, ","), ",")(yield)
})

// An aggregate gives one value for each group. Workers fill buffers, which are then merged.
type (
	meanPoint struct{}
	sums      struct{ Lat, Lon, N float64 }
)

func (meanPoint) NewBuffer() sums            { return sums{} }
func (m meanPoint) Iterate(s *sums, p Point) { m.Merge(s, &sums{p.Lat, p.Lon, 1}) }
func (meanPoint) Merge(s, from *sums)        { s.Lat += from.Lat; s.Lon += from.Lon; s.N += from.N }
func (meanPoint) Terminate(s *sums) Point    { return Point{s.Lat / s.N, s.Lon / s.N} }

var centre = agg.Func1("centre", meanPoint{})

func main() {
	quakes := frame.ReadCSV("quakes.csv", frame.InputFS(files))

	fluent := quakes.
		WithColumn(udf.Apply(point, "latitude", "longitude").As("place")).
		Explode(explode.Apply(items, "networks").As("network")).
		Filter(expr.Col("network").Ne("us")).
		GroupBy("network").
		Agg(agg.Count("*").As("quakes"), agg.Max("magnitude").As("strongest"), agg.Apply(centre, "place").As("centre")).
		Sort(expr.Col("quakes").Desc(), "network").
		Limit(4)

	query := frame.SQL(`
		SELECT network, count(*) AS quakes, max(magnitude) AS strongest, centre(point(latitude, longitude)) AS centre
		FROM quakes LATERAL VIEW items(networks) t AS network
		WHERE network != 'us'
		GROUP BY network
		ORDER BY quakes DESC, network
		LIMIT 4`,
		frame.View("quakes", quakes), frame.Functions(point, items, centre))

	for _, df := range []*frame.DataFrame{fluent, query} {
		table, err := df.Collect(context.Background())
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(table)
	}
}
