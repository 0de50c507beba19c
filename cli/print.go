package cli

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"

	"github.com/spf13/pflag"
	"golang.org/x/term"

	"github.com/weft/weft/cli/internal/screen"
	"github.com/weft/weft/frame"
	"github.com/weft/weft/internal/cursor"
	"github.com/weft/weft/internal/data/codec"
	"github.com/weft/weft/internal/data/vec"
)

// A format is the value of --format.
type format string

var formats = []string{"table", "csv", "jsonl"}

var writers = map[format]func(*frame.DataFrame, context.Context, string, ...frame.Option) error{
	"csv": (*frame.DataFrame).WriteCSV, "jsonl": (*frame.DataFrame).WriteJSONL,
}

func (f *format) isTable() bool  { return *f == "table" }
func (f *format) String() string { return string(*f) }
func (*format) Type() string     { return "string" }

func (f *format) Set(text string) error {
	if !slices.Contains(formats, text) {
		return errors.New("it must be table, csv or jsonl")
	}
	*f = format(text)
	return nil
}

// An extent is a number of rows or cells, or 0 for as many as the screen has.
type extent int

var extents = map[string]extent{"screen": 0, "all": screen.Unlimited}

func (*extent) Type() string { return "string" }

func (e *extent) String() string {
	for name, value := range extents {
		if value == *e {
			return name
		}
	}
	return strconv.Itoa(int(*e))
}

func (e *extent) Set(text string) error {
	value, named := extents[text]
	if n, err := strconv.Atoi(text); err == nil && n > 0 {
		value = extent(min(n, screen.Unlimited))
	} else if !named {
		return errors.New("it must be a positive number, all or screen")
	}
	*e = value
	return nil
}

// printFlags say how results reach standard output.
type printFlags struct {
	format            format
	maxRows, maxWidth extent
	chart             chartKind
}

func (p *printFlags) register(flags *pflag.FlagSet) {
	p.format = "table"
	flags.Var(&p.format, "format", "print results in a `FORMAT`: table, csv or jsonl")
	flags.Var(&p.maxWidth, "max-width", "show at most `N` cells across a terminal, or all, or a screen")
}

// room returns the width and the rows that a table may take. Only a terminal limits them.
func (p *printFlags) room() (width, rows int) {
	const usualWidth, usualHeight, fewestRows, around = 80, 24, 5, 3 // the query, its time and the next prompt
	if !isTerminal(os.Stdout) {
		return screen.Unlimited, screen.Unlimited
	}
	width, height, _ := term.GetSize(int(os.Stdout.Fd())) // zeros if it has no size
	rows = max(cmp.Or(height, usualHeight)-screen.Overhead-around, fewestRows)
	return cmp.Or(int(p.maxWidth), width, usualWidth), cmp.Or(int(p.maxRows), rows)
}

// print streams a result to standard output.
func (p *printFlags) print(ctx context.Context, df *frame.DataFrame, kind resultKind, writing []frame.Option) error {
	return whileOutputIsOpen(ctx, func(ctx context.Context) error {
		if p.chart != "" && kind == anyRows {
			return p.draw(ctx, df)
		}
		if p.format.isTable() {
			return p.printTable(ctx, df, kind)
		}
		out := newOutput()
		err := writers[p.format](df, ctx, "standard output", append(writing, frame.Output(out), progressBar(true))...)
		return cmp.Or(err, out.end())
	})
}

func (p *printFlags) printTable(ctx context.Context, df *frame.DataFrame, kind resultKind) error {
	if kind == prose {
		lines, err := frame.ToStructs[string](ctx, df, progressBar(false))
		for i := 0; err == nil && i < len(lines); i++ {
			_, err = fmt.Fprintln(newOutput(), lines[i])
		}
		return err
	}
	rows, err := cursor.Open(ctx, df, progressBar(true))
	if err != nil {
		return err
	}
	defer rows.Close()
	printout := &codec.Printout{Ctx: ctx, Zone: rows.Zone}
	if !isTerminal(os.Stdout) {
		return printGrid(rows, printout.NewGridder(rows.Schema))
	}
	width, maxRows := p.room()
	if kind == listing && p.maxRows == 0 {
		maxRows = screen.Unlimited
	}
	table := screen.NewTable(newOutput(), printout, rows.Schema, width, maxRows)
	err = each(rows, table.Add)
	if err != nil && ctx.Err() == nil {
		return err
	}
	return cmp.Or(table.Close(err == nil), err)
}

func each(rows *cursor.Cursor, take func(vec.Chunk) error) error {
	for {
		chunk, err := rows.Next()
		if err != nil || chunk.Len == 0 {
			return err
		}
		if err := take(chunk); err != nil {
			return err
		}
	}
}

// printGrid prints every row whole. The first rows are held back, to find the columns' widths.
func printGrid(rows *cursor.Cursor, grid *codec.Gridder) error {
	const sampleBytes = 16 << 20
	w := bufio.NewWriterSize(newOutput(), 64<<10)
	flush := func(last string) error {
		for line := range grid.Lines {
			if _, err := w.Write(line); err != nil {
				return err
			}
		}
		fmt.Fprint(w, last)
		return w.Flush()
	}
	seen := 0
	err := each(rows, func(chunk vec.Chunk) error {
		bytes, err := grid.Add(chunk)
		seen += bytes
		if err != nil || seen < sampleBytes {
			return err
		}
		return flush("")
	})
	if err != nil {
		return err
	}
	return flush(grid.Rule() + "\n")
}
