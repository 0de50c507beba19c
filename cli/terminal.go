package cli

import (
	"bytes"
	"context"
	"io"
	"os"
	"strings"
	"sync/atomic"

	"golang.org/x/term"

	"github.com/weft/weft/cli/internal/shell"
	"github.com/weft/weft/internal/data/codec"
)

func isTerminal(file *os.File) bool { return term.IsTerminal(int(file.Fd())) }

// stdin returns standard input as a reader that stops waiting when ctx ends.
func stdin(ctx context.Context) io.Reader {
	r, w := io.Pipe()
	context.AfterFunc(ctx, func() { w.CloseWithError(ctx.Err()) })
	go func() {
		_, err := io.Copy(w, os.Stdin)
		w.CloseWithError(err)
	}()
	return r
}

// harmless escapes all that could steer a terminal, but for line breaks and tabs.
func harmless(text string) string {
	var b strings.Builder
	for {
		end := strings.IndexAny(text, "\n\t")
		if end < 0 {
			return b.String() + codec.Printable(text)
		}
		b.WriteString(codec.Printable(text[:end]) + text[end:end+1])
		text = text[end+1:]
	}
}

// An output takes one result. A terminal gets it made harmless; a file or a pipe gets it exactly.
type output struct {
	file     io.Writer
	terminal bool
	isOpen   bool   // its last line has no end yet
	partial  []byte // of a line, which may end in the middle of a character
}

func newOutput() *output {
	return &output{file: os.Stdout, terminal: isTerminal(os.Stdout)}
}

// lineIsOpen says that a result has left its last line open, as CSV does after a row of NULLs. Any later one ends it.
var lineIsOpen atomic.Bool

// end follows a result that may have done so.
func (o *output) end() (err error) {
	if o.isOpen && o.terminal {
		_, err = o.Write([]byte{'\n'})
	}
	if o.isOpen {
		lineIsOpen.Store(true)
	}
	return err
}

func (o *output) Write(p []byte) (int, error) {
	if len(p) == 0 {
		return 0, nil
	}
	text := p
	o.isOpen = p[len(p)-1] != '\n'
	if lineIsOpen.Swap(false) {
		text = append([]byte{'\n'}, p...)
	}
	if o.terminal {
		defer messages.makeWay()()
		o.partial = append(o.partial, text...)
		end := bytes.LastIndexByte(o.partial, '\n') + 1
		text, o.partial = []byte(harmless(string(o.partial[:end]))), o.partial[end:]
	}
	switch _, err := o.file.Write(text); {
	case isClosedPipe(err):
		return 0, shell.ErrOutputClosed
	case err != nil:
		return 0, err
	}
	return len(p), nil
}
