package functions

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/go-gota/gota/dataframe"
	"github.com/go-gota/gota/series"
	"github.com/samber/lo"

	"github.com/weft/weft/benchmarks/measure"
	"github.com/weft/weft/column"
)

// A workload is one query over a table t.
type workload struct {
	name  string
	query string
	// duckQuery is DuckDB's form, if it differs. It has no aggregates in Go, so it runs
	// its own, and splits through a function that returns a list.
	duckQuery string
	// The most that weft may take, as a multiple of the hand loop.
	target, generatedTarget float64
	grouped                 bool // the result's rows are in no order
	scaling                 bool // time one worker too
	slowInDuckDB            bool
	data                    func(r *rand.Rand, rows int) dataset
}

// A dataset is a workload's input, and the contenders that read it as Go slices.
type dataset struct {
	columns []*column.Column
	hand    func(workers int) measure.Answer
	gota    func() measure.Contender // nil if gota can't express it
}

var workloads = []workload{
	{name: "a*b+1", query: "SELECT mul_add(a, b) FROM t", target: 1.8, generatedTarget: 1.25, data: mulAddData},
	{name: "haversine", query: "SELECT haversine(a, b, c, d) FROM t", target: 1.15, generatedTarget: 1.15, scaling: true, data: haversineData},
	{name: "host of a URL", query: "SELECT url_host(s) FROM t", target: 1.5, generatedTarget: 1.5, data: hostData},
	{name: "string to integer", query: "SELECT to_int(s) FROM t", target: 1.5, generatedTarget: 1.5, data: toIntData},
	{name: "point + point", query: "SELECT add_points(a, b) FROM t", target: 5, generatedTarget: 1.25, slowInDuckDB: true, data: pointData},
	average("average, dense keys", func(k int64) int64 { return k }),
	average("average, sparse keys", func(k int64) int64 { return int64(uint64(k) * 0x9e3779b97f4a7c15) }),
	{
		name: "split into rows", query: "SELECT commas(s) FROM t", duckQuery: "SELECT unnest(commas(s)) FROM t",
		target: 1.4, generatedTarget: 1.4, slowInDuckDB: true, data: splitData,
	},
}

// inParallel gives each worker an equal share of n rows.
func inParallel(workers, n int, work func(worker, lo, hi int)) {
	var wg sync.WaitGroup
	for w := range workers {
		wg.Go(func() { work(w, w*n/workers, (w+1)*n/workers) })
	}
	wg.Wait()
}

func answer[T any](values []T, number func(T) float64) measure.Answer {
	return func() ([]float64, error) { return lo.Map(values, func(v T, _ int) float64 { return number(v) }), nil }
}

func floats(r *rand.Rand, rows int, limit float64) []float64 {
	return lo.Times(rows, func(int) float64 { return (2*r.Float64() - 1) * limit })
}

// A goType is how gota and an answer see values of one.
type goType[T any] struct {
	kind   series.Type
	values func(series.Series) []T
	number func(T) float64
}

var (
	asFloat  = goType[float64]{series.Float, series.Series.Float, func(x float64) float64 { return x }}
	asString = goType[string]{series.String, series.Series.Records, measure.Fingerprint}
	asInt    = goType[int]{kind: series.Int, number: func(n int) float64 { return float64(n) }}
)

// rowData is a dataset with one result for each row. Its columns are named by letters. Gota
// computes from whole columns, which is its fastest way.
func rowData[T, R any](letters string, in [][]T, from goType[T], to goType[R], loop func(out []R, in [][]T)) dataset {
	names, rows := strings.Split(letters, ""), len(in[0])
	return dataset{
		columns: lo.ZipBy2(names, in, column.Of[T]),
		hand: func(workers int) measure.Answer {
			out := make([]R, rows)
			inParallel(workers, rows, func(_, first, end int) {
				loop(out[first:end], lo.Map(in, func(values []T, _ int) []T { return values[first:end] }))
			})
			return answer(out, to.number)
		},
		gota: func() measure.Contender {
			df := dataframe.New(lo.ZipBy2(names, in, func(name string, values []T) series.Series { return series.New(values, from.kind, name) })...)
			return measure.Contender{Name: "gota", Run: func() (measure.Answer, error) {
				out := make([]R, rows)
				loop(out, lo.Map(names, func(name string, _ int) []T { return from.values(df.Col(name)) }))
				result := dataframe.New(series.New(out, to.kind, "out"))
				return func() ([]float64, error) {
					if to.kind == series.String {
						return answer(result.Col("out").Records(), measure.Fingerprint)()
					}
					return result.Col("out").Float(), nil
				}, result.Err
			}}
		},
	}
}

func mulAddData(r *rand.Rand, rows int) dataset {
	return rowData("ab", [][]float64{floats(r, rows, 100), floats(r, rows, 100)}, asFloat, asFloat, func(out []float64, in [][]float64) {
		a, b := in[0], in[1]
		for i := range out {
			out[i] = mulAdd(a[i], b[i])
		}
	})
}

func haversineData(r *rand.Rand, rows int) dataset {
	places := [][]float64{floats(r, rows, 90), floats(r, rows, 180), floats(r, rows, 90), floats(r, rows, 180)}
	return rowData("abcd", places, asFloat, asFloat, func(out []float64, in [][]float64) {
		a, b, c, d := in[0], in[1], in[2], in[3]
		for i := range out {
			out[i] = haversine(a[i], b[i], c[i], d[i])
		}
	})
}

func hostData(r *rand.Rand, rows int) dataset {
	urls := lo.Times(rows, func(int) string {
		return fmt.Sprintf("https://www.site%d.example/items/%d", r.IntN(100_000), r.IntN(1_000_000))
	})
	return rowData("s", [][]string{urls}, asString, asString, func(out []string, in [][]string) {
		for i, url := range in[0] {
			out[i] = host(url)
		}
	})
}

func toIntData(r *rand.Rand, rows int) dataset {
	numbers := lo.Times(rows, func(int) string { return strconv.Itoa(r.IntN(1_000_000_000)) })
	return rowData("s", [][]string{numbers}, asString, asInt, func(out []int, in [][]string) {
		for i, text := range in[0] {
			n, err := toInt(text)
			if err != nil {
				panic(err) // every row is a number
			}
			out[i] = n
		}
	})
}

func pointData(r *rand.Rand, rows int) dataset {
	random := func(int) point { return point{r.Float64(), r.Float64()} }
	a, b := lo.Times(rows, random), lo.Times(rows, random)
	return dataset{
		columns: []*column.Column{column.Of("a", a), column.Of("b", b)},
		hand: func(workers int) measure.Answer {
			out := make([]point, rows)
			inParallel(workers, rows, func(_, lo, hi int) {
				out, a, b := out[lo:hi], a[lo:hi], b[lo:hi]
				for i := range out {
					out[i] = addPoints(a[i], b[i])
				}
			})
			return func() (all []float64, _ error) {
				for _, p := range out {
					all = append(all, p.X, p.Y)
				}
				return all, nil
			}
		},
	}
}

func average(name string, spread func(int64) int64) workload {
	const groups = 100_000
	return workload{
		name: name, query: "SELECT k, average(x) FROM t GROUP BY k", duckQuery: "SELECT k, avg(x) FROM t GROUP BY k",
		target: 1, generatedTarget: 1, grouped: true,
		data: func(r *rand.Rand, rows int) dataset {
			keys := lo.Times(rows, func(int) int64 { return spread(r.Int64N(groups)) })
			values := lo.Times(rows, func(int) float64 { return r.Float64() })
			return dataset{
				columns: []*column.Column{column.Of("k", keys), column.Of("x", values)},
				hand:    func(workers int) measure.Answer { return averageByHand(workers, keys, values) },
			}
		},
	}
}

func averageByHand(workers int, keys []int64, values []float64) measure.Answer {
	parts := make([]map[int64]*total, workers)
	inParallel(workers, len(keys), func(w, lo, hi int) {
		totals := map[int64]*total{}
		for i := lo; i < hi; i++ {
			t := totals[keys[i]]
			if t == nil {
				t = new(total)
				totals[keys[i]] = t
			}
			mean{}.Iterate(t, values[i])
		}
		parts[w] = totals
	})
	all := parts[0]
	for _, part := range parts[1:] {
		for key, t := range part {
			if all[key] == nil {
				all[key] = t
			} else {
				mean{}.Merge(all[key], t)
			}
		}
	}
	return func() ([]float64, error) {
		sorted := slices.Sorted(maps.Keys(all))
		return append(lo.Map(sorted, func(key int64, _ int) float64 { return float64(key) }),
			lo.Map(sorted, func(key int64, _ int) float64 { return mean{}.Terminate(all[key]) })...), nil
	}
}

func splitData(r *rand.Rand, rows int) dataset {
	const mostParts = 5
	words := strings.Fields("go sql wasm arrow spark parquet json csv index vector kernel plan")
	lists := lo.Times(rows, func(int) string {
		return strings.Join(lo.Times(1+r.IntN(mostParts), func(int) string { return words[r.IntN(len(words))] }), ",")
	})
	return dataset{
		columns: []*column.Column{column.Of("s", lists)},
		hand: func(workers int) measure.Answer {
			parts := make([][]string, workers)
			inParallel(workers, rows, func(w, lo, hi int) {
				out := make([]string, 0, (hi-lo)*(mostParts+2)/2) // enough, so that it never grows
				for _, list := range lists[lo:hi] {
					commas(list, func(part string) bool {
						out = append(out, part)
						return true
					})
				}
				parts[w] = out
			})
			return func() ([]float64, error) { return answer(slices.Concat(parts...), measure.Fingerprint)() }
		},
	}
}
