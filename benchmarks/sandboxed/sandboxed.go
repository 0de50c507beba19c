// Package sandboxed times functions in the sandbox, beside the same ones run natively.
package sandboxed

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/weft/weft/benchmarks/measure"
	"github.com/weft/weft/benchmarks/report"
	"github.com/weft/weft/benchmarks/sandboxed/workloads"
	"github.com/weft/weft/frame"
	"github.com/weft/weft/internal/testenv"
	"github.com/weft/weft/sandbox"
)

// Run uses one worker, since a loop inside a guest has one thread.
func Run(ctx context.Context, c measure.Config) (*report.Table, error) {
	path := filepath.Join(c.Data, "plugin.wasm")
	if err := os.MkdirAll(c.Data, 0o755); err != nil {
		return nil, err
	}
	if err := testenv.BuildPlugin(ctx, "github.com/weft/weft/benchmarks/sandboxed/plugin", path); err != nil {
		return nil, err
	}
	functions, err := sandbox.Load(ctx, path, sandbox.TimeLimit(time.Hour))
	if err != nil {
		return nil, err
	}
	confined, input := frame.Functions(functions...), frame.View("t", frame.FromStructs(workloads.Rows(c.Rows)))
	contender := func(name, query string, functions frame.Option) measure.Contender {
		return measure.Contender{Name: name, Run: func() (measure.Answer, error) {
			result, err := frame.SQL(query, input, functions, frame.Workers(1)).Collect(ctx)
			return func() ([]float64, error) { return measure.Numbers(result) }, err
		}}
	}
	table := &report.Table{Suite: "sandbox", Columns: []string{"native", "inside the guest", "sandboxed"}}
	for _, w := range workloads.All() {
		if !c.Only.MatchString(w.Name) {
			continue
		}
		times, err := c.Race(contender("native", w.Query, frame.Functions(w.Call)),
			contender("inside", fmt.Sprintf("SELECT %s_inside(%d)", w.Name, c.Rows), confined), contender("sandboxed", w.Query, confined))
		if err != nil {
			return nil, fmt.Errorf("%s: %w", w.Name, err)
		}
		row := report.Row{Name: w.Name, Ratio: float64(times[2]) / float64(times[1])}
		for _, took := range times {
			row.Cells = append(row.Cells, report.Milliseconds(took))
		}
		table.Rows = append(table.Rows, row)
	}
	least, err := c.Race(contender("start", "SELECT add(1, 2)", confined))
	if err != nil {
		return nil, err
	}
	table.Notes = []string{"A query of one row takes " + report.Milliseconds(least[0]) + " ms, most of it to start the guest."}
	return table, nil
}
