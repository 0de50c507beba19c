package sandbox

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"sync"
)

// A transcript keeps the start of what instances print.
type transcript struct {
	mu   sync.Mutex
	text []byte
}

func (t *transcript) Write(p []byte) (int, error) {
	const most = 20 << 10
	t.mu.Lock()
	defer t.mu.Unlock()
	t.text = append(t.text, p[:min(len(p), most-len(t.text))]...)
	return len(p), nil
}

// explain moves the last words of a Go guest that crashed into its error, less their trace.
func (t *transcript) explain(err error) error {
	if !errors.Is(err, errCrashed) {
		return err
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	at := lastWords.FindIndex(t.text)
	if at == nil {
		return err
	}
	words := string(t.text[at[0]:at[1]])
	t.text = t.text[:at[0]]
	return fmt.Errorf("%w, after %s", err, quote(words))
}

var lastWords = regexp.MustCompile(`(?m)^(panic|fatal error): .*`)

func (t *transcript) flush(w io.Writer) (err error) {
	if len(t.text) > 0 {
		_, err = w.Write(t.text)
	}
	return err
}
