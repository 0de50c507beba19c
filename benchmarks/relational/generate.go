package relational

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"

	"github.com/weft/weft/column"
	"github.com/weft/weft/frame"
)

// A generator makes the columns of one table, the same at every run.
type generator struct {
	*rand.Rand
	rows int
}

// generate writes a table to a folder of its suite, unless it is there.
func generate(ctx context.Context, folder, name string, rows int, columns func(generator) []*column.Column, categories ...string) (table, error) {
	t := table{Name: name, Path: filepath.Join(folder, name+".parquet"), Categories: categories}
	if _, err := os.Stat(t.Path); err == nil {
		return t, nil
	}
	if err := os.MkdirAll(folder, 0o755); err != nil {
		return t, err
	}
	g := generator{rand.New(rand.NewPCG(uint64(rows), uint64(len(name)))), rows}
	return t, frame.New(columns(g)...).WriteParquet(ctx, t.Path)
}

func values[T any](n int, next func(row int) T) []T {
	all := make([]T, n)
	for row := range all {
		all[row] = next(row)
	}
	return all
}

// integers are uniform from 1 to most.
func (g generator) integers(most int) []int32 {
	return values(g.rows, func(int) int32 { return 1 + g.Int32N(int32(max(most, 1))) })
}

// measures are uniform below 100, with six places.
func (g generator) measures() []float64 {
	return values(g.rows, func(int) float64 { return math.Round(g.Float64()*1e8) / 1e6 })
}

func labels(format string, numbers []int32) []string {
	return values(len(numbers), func(row int) string { return fmt.Sprintf(format, numbers[row]) })
}
