// Package workloads has the functions that are timed natively and in the sandbox.
package workloads

import (
	"math"
	"math/rand/v2"
	"strconv"
	"strings"

	"github.com/weft/weft/udf"
)

// A Row is one row of input.
type Row struct {
	X, Y float64
	Text string
}

// period is how often the rows repeat, so that a guest can make its own in no time.
const period = 2048

// Rows returns the first n rows.
func Rows(n int) []Row {
	random, rows := rand.New(rand.NewPCG(1, 2)), make([]Row, n)
	for i := range rows {
		if i >= period {
			rows[i] = rows[i-period]
			continue
		}
		rows[i] = Row{90 * random.Float64(), 180 * random.Float64(), "Customer#" + strconv.Itoa(random.IntN(1e9))}
	}
	return rows
}

// A Workload is a function, and a twin that runs the same loop over so many rows that it
// makes itself.
type Workload struct {
	Name, Query string
	Call, Loop  udf.Function
}

// All returns the workloads.
func All() []Workload {
	return []Workload{
		numeric("add", func(x, y float64) float64 { return x + y }),
		numeric("haversine", haversine),
		textual("upper", strings.ToUpper),
	}
}

func haversine(lat, lon float64) float64 {
	const radians, diameter = math.Pi / 180, 12742
	a, b := math.Sin(lat*radians/2), math.Sin(lon*radians/2)
	return diameter * math.Asin(math.Sqrt(a*a+math.Cos(lat*radians)*b*b))
}

func numeric(name string, f func(x, y float64) float64) Workload {
	return Workload{name, "SELECT sum(" + name + "(X, Y)) FROM t", udf.Func2(name, f), udf.Func1(name+"_inside", func(n int) (sum float64) {
		for rows := Rows(period); n > 0; n -= period {
			for i := range rows[:min(n, period)] {
				sum += f(rows[i].X, rows[i].Y)
			}
		}
		return sum
	})}
}

func textual(name string, f func(string) string) Workload {
	return Workload{name, "SELECT sum(octet_length(" + name + "(Text))) FROM t", udf.Func1(name, f), udf.Func1(name+"_inside", func(n int) (sum int) {
		for rows := Rows(period); n > 0; n -= period {
			for i := range rows[:min(n, period)] {
				sum += len(f(rows[i].Text))
			}
		}
		return sum
	})}
}
