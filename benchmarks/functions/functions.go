// Package functions times Go functions in weft against the same functions in a loop
// written by hand, as duckdb-go UDFs and in gota. Each contender builds a new result.
package functions

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"strings"
	"time"

	"github.com/samber/lo"

	"github.com/weft/weft/benchmarks/measure"
	"github.com/weft/weft/benchmarks/report"
	"github.com/weft/weft/frame"
	"github.com/weft/weft/udf"
)

// A Result is one workload's best times. Those of contenders that didn't run are zero.
type Result struct {
	Hand, General, Generated time.Duration
	// OneWorker is General with a single worker, for haversine only.
	OneWorker time.Duration
	// Gota is always scaled up from a tenth of the rows, and DuckDB if DuckDBScaled.
	DuckDB, Gota time.Duration
	DuckDBScaled bool
}

// Run measures the workloads, and holds each of weft's two forms against the hand loop.
func Run(ctx context.Context, c measure.Config) (*report.Table, error) {
	stop, err := measure.StartProfile(c.Profile)
	if err != nil {
		return nil, err
	}
	defer stop()
	t := &report.Table{
		Suite: "functions", Columns: []string{"hand loop", "weft", "duckdb-go", "gota", "target"},
		Notes: []string{"† Scaled up from a tenth of the rows. DuckDB's average is its own `avg`."},
	}
	for _, w := range workloads {
		if !c.Only.MatchString(w.name) {
			continue
		}
		r, err := (&race{c, ctx, w}).run()
		if err != nil {
			return nil, fmt.Errorf("%s: %w", w.name, err)
		}
		t.Rows = append(t.Rows, r.row(w.name, r.General, w.target), r.row(w.name+", generated", r.Generated, w.generatedTarget))
		if r.OneWorker > 0 {
			t.Notes = append(t.Notes, fmt.Sprintf("On %s, %d workers are %.2f times as fast as one.", w.name, c.Workers, float64(r.OneWorker)/float64(r.General)))
		}
	}
	return t, nil
}

func (r Result) row(name string, took time.Duration, target float64) report.Row {
	peer := func(d time.Duration, scaled bool) string {
		return report.Milliseconds(d) + lo.Ternary(scaled && d > 0, "†", "")
	}
	ratio := float64(took) / float64(r.Hand)
	return report.Row{Name: strings.ReplaceAll(name, "*", "×"), Ratio: ratio, Cells: []string{
		report.Milliseconds(r.Hand), report.Milliseconds(took), peer(r.DuckDB, r.DuckDBScaled), peer(r.Gota, true),
		fmt.Sprint(target, lo.Ternary(ratio <= target, "", ", missed")),
	}}
}

// A race is one workload being measured.
type race struct {
	measure.Config
	ctx context.Context
	workload
}

func (r *race) dataOf(rows int) dataset { return r.data(rand.New(rand.NewPCG(1, 2)), rows) }

func (r *race) run() (Result, error) {
	data := r.dataOf(r.Rows)
	contenders := []measure.Contender{r.byHand(data), r.inWeft(data, general, false, r.Workers), r.inWeft(data, generated, true, r.Workers)}
	if r.scaling {
		contenders = append(contenders, r.inWeft(data, general, false, 1))
	}
	times, err := r.Race(contenders...)
	if err != nil {
		return Result{}, err
	}
	result := Result{Hand: times[0], General: times[1], Generated: times[2], OneWorker: lo.NthOrEmpty(times, 3), DuckDBScaled: r.slowInDuckDB}
	if r.Peers {
		err = r.runPeers(data, &result)
	}
	return result, err
}

func (r *race) runPeers(data dataset, result *Result) (err error) {
	small := r.dataOf(max(r.Rows/10, 1))
	if small.gota != nil {
		if result.Gota, err = r.timePeer(small, small.gota()); err != nil {
			return err
		}
	}
	if r.slowInDuckDB {
		data = small
	}
	db, err := r.OpenDuckDB(r.ctx)
	if err != nil {
		return err
	}
	defer db.Close()
	if err := cmp.Or(registerInDuckDB(db.Conn), db.Load(r.ctx, "t", frame.New(data.columns...))); err != nil {
		return err
	}
	result.DuckDB, err = r.timePeer(data, db.Contender(r.ctx, cmp.Or(r.duckQuery, r.query), r.answer))
	return err
}

// timePeer takes fewer rounds, and scales the time up to the full number of rows.
func (r *race) timePeer(data dataset, peer measure.Contender) (time.Duration, error) {
	brief := r.Config
	brief.Rounds = min(brief.Rounds, 3)
	times, err := brief.Race(r.byHand(data), peer)
	if err != nil {
		return 0, err
	}
	return time.Duration(float64(times[1]) * float64(r.Rows) / float64(data.columns[0].Len())), nil
}

func (r *race) byHand(data dataset) measure.Contender {
	return measure.Contender{Name: "the hand loop", Run: func() (measure.Answer, error) { return data.hand(r.Workers), nil }}
}

// inWeft times all of a query, from its text on.
func (r *race) inWeft(data dataset, functions []udf.Function, wantGenerated bool, workers int) measure.Contender {
	session := frame.NewSession(frame.View("t", frame.New(data.columns...)), frame.Functions(functions...), frame.Workers(workers))
	return measure.Contender{Name: "weft", Run: func() (measure.Answer, error) {
		df := session.SQL(r.query)
		table, err := df.Collect(r.ctx)
		return func() ([]float64, error) {
			if plan, err := df.Explain(); err != nil || strings.Contains(plan, "generated") != wantGenerated {
				return nil, cmp.Or(err, fmt.Errorf("the plan has the wrong loops; run go generate\n%s", plan))
			}
			return r.answer(table.Frame())()
		}, err
	}}
}

func (r *race) answer(df *frame.DataFrame) measure.Answer {
	if r.grouped {
		df = df.Sort("k")
	}
	return func() ([]float64, error) {
		table, err := df.Collect(r.ctx)
		if err != nil {
			return nil, err
		}
		return measure.Numbers(table)
	}
}
