package cli

import (
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/samber/lo"
	"github.com/schollz/progressbar/v3"

	"github.com/weft/weft/frame"
)

// A console is where messages go. Its last line may be a progress bar, which makes way for them.
type console struct {
	mu  sync.Mutex
	out io.Writer
	bar *progressbar.ProgressBar // nil unless one is showing

	holding bool
	held    []string
}

var messages = &console{out: os.Stderr}

func (c *console) Write(p []byte) (int, error) {
	defer c.makeWay()()
	if c.holding {
		c.held = append(c.held, string(p))
		return len(p), nil
	}
	return c.out.Write(p)
}

// Hold keeps messages back until its result is called, which writes each different one.
func (c *console) Hold() (release func()) {
	defer c.makeWay()()
	c.holding = true
	return func() {
		defer c.makeWay()()
		fmt.Fprint(c.out, strings.Join(lo.Uniq(c.held), ""))
		c.holding, c.held = false, nil
	}
}

// makeWay keeps the bar off the terminal until its result is called.
func (c *console) makeWay() (done func()) {
	c.mu.Lock()
	c.clear()
	return c.mu.Unlock
}

func (c *console) clear() {
	if c.bar != nil {
		_ = c.bar.Clear() // a bar that can't be drawn is no failure of the query
		c.bar = nil
	}
}

// show draws a query's progress: a bar while its share of the input is known, else a spinner.
func (c *console) show(p frame.Progress) {
	const patience, steps, spinner = 500 * time.Millisecond, 1000, -1
	c.mu.Lock()
	defer c.mu.Unlock()
	length, filled := spinner, 0
	if p.RowsRead < p.RowsToRead {
		length, filled = steps, min(int(float64(p.RowsRead)/float64(p.RowsToRead)*steps), steps-1)
	}
	if c.bar != nil && (c.bar.State().Max == steps) != (length == steps) || p.Done {
		c.clear()
	}
	if p.Done || p.Elapsed < patience {
		return
	}
	if c.bar == nil {
		c.bar = progressbar.NewOptions(length, progressbar.OptionSetWriter(c.out), progressbar.OptionSetWidth(20),
			progressbar.OptionSetPredictTime(false), progressbar.OptionSetElapsedTime(false), progressbar.OptionSetSpinnerChangeInterval(0))
	}
	_ = c.bar.Set(filled)
	c.bar.Describe(describe(p))
}

func describe(p frame.Progress) string {
	rows := func(n int64) string { return strings.ReplaceAll(humanize.SIWithDigits(float64(n), 1, ""), " ", "") }
	text := fmt.Sprintf("%v, %s rows in, %s out", p.Elapsed.Round(time.Second), rows(p.RowsRead), rows(p.RowsWritten))
	if p.Spilled > 0 {
		text += ", " + humanize.IBytes(uint64(p.Spilled)) + " spilled"
	}
	return text
}

// progressBar returns the option that draws a bar, if standard error is a terminal. Rows that
// are printed to a pipe may reach that too, and the bar couldn't make way for them.
func progressBar(printsRows bool) (option frame.Option) {
	stdout, err := os.Stdout.Stat()
	if isTerminal(os.Stderr) && (!printsRows || isTerminal(os.Stdout) || err == nil && stdout.Mode().IsRegular()) {
		option = frame.OnProgress(messages.show)
	}
	return option
}
