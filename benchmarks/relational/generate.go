package relational

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"

	"github.com/samber/lo"

	"github.com/weft/weft/column"
	"github.com/weft/weft/frame"
)

// A generator makes the columns of one table, the same at every run.
type generator struct {
	*rand.Rand
	rows int
}

// writeOnce writes a frame to a file, unless that is there.
func writeOnce(ctx context.Context, path string, rows func() *frame.DataFrame) error {
	if _, err := os.Stat(path); err == nil {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return rows().Write(ctx, path)
}

// generate writes a table to a folder of its suite.
func generate(ctx context.Context, folder, name string, rows int, columns func(generator) []*column.Column, categories ...string) (table, error) {
	t := table{Name: name, Path: filepath.Join(folder, name+".parquet"), Categories: categories}
	g := generator{rand.New(rand.NewPCG(uint64(rows), uint64(len(name)))), rows}
	return t, writeOnce(ctx, t.Path, func() *frame.DataFrame { return frame.New(columns(g)...) })
}

// integers are uniform from 1 to most.
func (g generator) integers(most int) []int32 {
	return lo.Times(g.rows, func(int) int32 { return 1 + g.Int32N(int32(max(most, 1))) })
}

// measures are uniform below 100, with six places.
func (g generator) measures() []float64 {
	return lo.Times(g.rows, func(int) float64 { return math.Round(g.Float64()*1e8) / 1e6 })
}

func labels(format string, numbers []int32) []string {
	return lo.Times(len(numbers), func(row int) string { return fmt.Sprintf(format, numbers[row]) })
}
