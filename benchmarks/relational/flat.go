package relational

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"time"

	"github.com/weft/weft/benchmarks/measure"
	"github.com/weft/weft/benchmarks/report"
)

// wideScan reads every column that is not nested, and holds next to nothing.
const wideScan = "SELECT max(ts), max(visitor), max(user_id), max(url), max(phrase), max(title), max(score), max(price) FROM t"

// A cost is what a scan took.
type cost struct {
	time time.Duration
	peak int64
}

// A growth is a cost at one size and at ten times that.
type growth struct {
	name         string
	small, large table
	figure       func(c cost, size int) float64 // size is 1 or 10
}

// Flat checks that a scan's memory doesn't grow with its rows, nor its time for each file with
// the number of files. The ratio is weft's figure at ten times the size over its first.
func Flat(ctx context.Context, o measure.Config) (*report.Table, error) {
	growths, err := prepareGrowths(ctx, newEventLog(filepath.Join(o.Data, fmt.Sprint(o.Rows)), o.Rows))
	if err != nil {
		return nil, err
	}
	t := &report.Table{Suite: "flat", Columns: []string{"weft", "weft at ten times"}}
	engines := []string{weft}
	if o.Peers {
		engines = append(engines, duckDB)
		t.Columns = append(t.Columns, "DuckDB", "DuckDB at ten times")
	}
	for _, g := range growths {
		if !o.Only.MatchString(g.name) {
			continue
		}
		row := report.Row{Name: g.name}
		for _, engine := range engines {
			small, err := scanAlone(ctx, engine, g.small, o)
			if err != nil {
				return nil, err
			}
			large, err := scanAlone(ctx, engine, g.large, o)
			if err != nil {
				return nil, err
			}
			before, after := g.figure(small, 1), g.figure(large, 10)
			row.Cells = append(row.Cells, fmt.Sprintf("%.0f", before), fmt.Sprintf("%.0f", after))
			if engine == weft {
				row.Ratio = after / before
			}
		}
		t.Rows = append(t.Rows, row)
	}
	_, worst := t.Summary()
	t.Notes = []string{fmt.Sprintf("The worst is %s, at %.2f.", worst.Name, worst.Ratio)}
	return t, nil
}

func prepareGrowths(ctx context.Context, log eventLog) ([]growth, error) {
	files := max(log.rows/4000, 1)
	forms := log.forms()
	parquet, json, csv := forms[0], forms[3], forms[5]
	tenth := func(f form) form { return form{name: f.name + "_tenth", ending: f.ending, rows: f.rows / 10} }
	folder := func(f form) form {
		return form{name: f.name + "_few", ending: f.ending, rows: 100 * files, files: files}
	}
	t, err := log.tables(ctx, tenth(parquet), parquet, tenth(json), json, tenth(csv), csv, folder(parquet), folder(csv))
	if err != nil {
		return nil, err
	}
	memory := func(c cost, _ int) float64 { return float64(c.peak >> 20) }
	growths := []growth{
		{"Parquet, peak MiB", t[0], t[1], memory},
		{"JSON Lines, peak MiB", t[2], t[3], memory},
		{"CSV, peak MiB", t[4], t[5], memory},
	}
	eachFile := func(c cost, size int) float64 { return float64(c.time.Microseconds()) / float64(size*files) }
	for i, name := range []string{"Parquet, µs for each file", "CSV, µs for each file"} {
		many, err := tenCopies(t[6+i])
		if err != nil {
			return nil, err
		}
		growths = append(growths, growth{name, t[6+i], many, eachFile})
	}
	return growths, nil
}

// tenCopies returns a folder with ten copies of each of a table's files.
func tenCopies(t table) (table, error) {
	files, err := filepath.Glob(t.Path)
	if err != nil {
		return t, err
	}
	folder := filepath.Dir(t.Path) + "_tenfold"
	t.Path = filepath.Join(folder, filepath.Base(t.Path))
	if _, err := os.Stat(folder); err == nil {
		return t, nil
	}
	draft := folder + "_draft"
	if err := os.MkdirAll(draft, 0o755); err != nil {
		return t, err
	}
	for _, file := range files {
		data, err := os.ReadFile(file)
		for i := 0; i < 10 && err == nil; i++ {
			err = os.WriteFile(filepath.Join(draft, fmt.Sprint(i, "-", filepath.Base(file))), data, 0o644)
		}
		if err != nil {
			return t, err
		}
	}
	return t, os.Rename(draft, folder)
}

// scanAlone starts a process for one table, so that the peak is that of its scans.
func scanAlone(ctx context.Context, engine string, t table, o measure.Config) (cost, error) {
	t.Name, o.Peers, o.Only = "t", false, regexp.MustCompile("")
	scan := Suite{engine, []string{engine}, func(context.Context, string, int) ([]table, []workload, error) {
		return []table{t}, []workload{{Name: filepath.Base(t.Path), SQL: wideScan}}, nil
	}}
	all, peaks, err := scan.time(ctx, o)
	if err != nil {
		return cost{}, err
	}
	return cost{all[0].times[0], peaks[0]}, nil
}
