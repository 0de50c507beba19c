// Package shell reads statements from a terminal or a pipe, and has them run one at a time.
package shell

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"time"

	"github.com/weft/weft/frame"
	"github.com/weft/weft/internal/query/sql"
	"github.com/weft/weft/parallel"
)

// A Shell is what [Shell.Run] needs of its command.
type Shell struct {
	Session *frame.Session // whose names are completed
	// Execute runs a statement. Its number counts from 1 in a pipe, and is 0 in a terminal.
	Execute func(ctx context.Context, statement string, number int) error
	// Settings are changed by a line such as ".format csv".
	Settings []Setting
	// Report tells of a failure, after which the shell goes on.
	Report func(error)

	In          io.Reader // unused if lines can be edited
	Out         io.Writer // for help
	Notes       Notes     // for prompts and remarks
	Interactive bool      // the input is a terminal
	History     string    // a file's path, or empty

	interrupts chan os.Signal // nil unless Interactive
	pending    strings.Builder
	statements int
	failures   int
}

// Notes is where messages go.
type Notes interface {
	io.Writer
	// Hold keeps them back, so that they don't break into a line that is being edited.
	Hold() (release func())
}

var (
	// ErrInterrupted is the failure of a statement that Ctrl-C has stopped.
	ErrInterrupted = errors.New("interrupted")
	// ErrOutputClosed says that whatever reads the results has had enough. It ends the shell, and is no failure.
	ErrOutputClosed = errors.New("standard output is closed")
)

var (
	errQuit    = errors.New("the shell was left")
	errStuck   = errors.New("a function doesn't return, so the query can't be stopped")
	errTooLong = fmt.Errorf("a statement may be %d MiB long at most", sql.MaxLength>>20)
)

const (
	firstPrompt = "weft> "
	nextPrompt  = "  ... "
)

// Run returns at the end of the input or of ctx. In a terminal it takes over Ctrl-C. Elsewhere
// it fails if any statement did.
func (s *Shell) Run(ctx context.Context) error {
	if s.Interactive {
		s.interrupts = make(chan os.Signal, 1)
		signal.Notify(s.interrupts, os.Interrupt)
		defer signal.Stop(s.interrupts)
		fmt.Fprintln(s.Notes, "End a statement with a semicolon. Type .help for help, and Ctrl-D to leave.")
	}
	in := s.open(ctx)
	defer in.close()
	for {
		prompt := firstPrompt
		if s.pending.Len() > 0 {
			prompt = nextPrompt
		}
		line, err := in.read(ctx, prompt)
		switch {
		case err == nil:
			err = s.take(ctx, line, in)
		case errors.Is(err, io.EOF) && s.Interactive:
			fmt.Fprintln(s.Notes)
			return nil
		case errors.Is(err, io.EOF):
			if err = s.run(ctx, s.pending.String()); err == nil {
				err = errQuit
			}
		}
		switch {
		case ctx.Err() != nil:
			return ErrInterrupted
		case errors.Is(err, ErrInterrupted):
			s.pending.Reset()
		case errors.Is(err, errQuit) && (s.Interactive || s.failures == 0):
			return nil
		case errors.Is(err, errQuit):
			return fmt.Errorf("%d of %d statements failed", s.failures, s.statements)
		case err != nil:
			return err
		}
	}
}

// take obeys a command, or adds a line to the statement and runs whatever that ends.
func (s *Shell) take(ctx context.Context, line string, in input) error {
	if s.pending.Len() == 0 && isCommand(line) {
		in.remember(strings.TrimSpace(line))
		err := s.obey(line)
		if err != nil && !errors.Is(err, errQuit) {
			s.statements++
			s.fail(err)
			return nil
		}
		return err
	}
	s.pending.WriteString(line + "\n")
	if s.pending.Len() > sql.MaxLength {
		return errTooLong
	}
	ended, rest := "", s.pending.String()
	if strings.Contains(line, ";") {
		ended, rest = sql.Cut(rest)
	}
	if blank := sql.IsBlank(rest); blank || ended != "" {
		s.pending.Reset()
		if !blank {
			s.pending.WriteString(rest)
		}
	}
	if ended == "" {
		return nil
	}
	in.remember(sql.OneLine(ended))
	return s.run(ctx, ended)
}

// run executes statements, and returns only an error that keeps the rest from running.
func (s *Shell) run(ctx context.Context, script string) error {
	for _, statement := range sql.Split(script) {
		s.statements++
		number := s.statements
		if s.Interactive {
			number = 0
		}
		switch err := s.attend(ctx, strings.TrimSpace(statement), number); {
		case ctx.Err() != nil, errors.Is(err, ErrOutputClosed):
			return err
		case errors.Is(err, ErrInterrupted), errors.Is(err, errStuck):
			s.Report(err)
			return err
		case err != nil:
			s.fail(err)
		}
	}
	return nil
}

func (s *Shell) fail(err error) {
	s.failures++
	s.Report(err)
}

// attend executes a statement until Ctrl-C. Another Ctrl-C, well after the first, gives up waiting for it.
func (s *Shell) attend(ctx context.Context, statement string, number int) error {
	const patience = 3 * time.Second
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	done := make(chan error, 1)
	go func() { // Workers turns a panic into an error
		done <- parallel.Workers(ctx, 1, func(ctx context.Context, _ int) error { return s.Execute(ctx, statement, number) })
	}()
	var cancelled time.Time
	for {
		select {
		case err := <-done:
			if err != nil && ctx.Err() != nil {
				return ErrInterrupted
			}
			return err
		case <-s.interrupts:
			if cancelled.IsZero() {
				cancelled = time.Now()
				cancel()
			} else if time.Since(cancelled) > patience {
				return errStuck
			}
		}
	}
}
