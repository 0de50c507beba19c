package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/weft/weft/internal/sql"
)

// A statement is one part of a script.
type statement struct {
	text               string
	number             int // 0 if it is the only one
	isQuery, isExplain bool
}

// blame says which statement failed, since lines are counted within each.
func (s statement) blame(err error) error {
	if s.number == 0 || errors.Is(err, errOutputClosed) {
		return err
	}
	return fmt.Errorf("statement %d: %s", s.number, strings.TrimPrefix(err.Error(), prefix))
}

// parseScript reads all the statements first, so that none runs if a later one is misspelt.
func parseScript(script string) ([]statement, error) {
	texts := sql.Split(script)
	if len(texts) == 0 {
		return nil, errors.New("there is no statement")
	}
	statements := make([]statement, len(texts))
	for i, text := range texts {
		s := statement{text: text}
		if len(texts) > 1 {
			s.text, s.number = strings.TrimSpace(text), i+1
		}
		parsed, err := sql.Parse(s.text, sql.Params{})
		if err != nil {
			return nil, s.blame(err)
		}
		_, s.isQuery = parsed.(*sql.Query)
		_, s.isExplain = parsed.(*sql.Explain)
		statements[i] = s
	}
	return statements, nil
}

// readScript returns the SQL in the arguments or else in a file.
func readScript(ctx context.Context, args []string, path string) (string, error) {
	switch {
	case len(args) > 1:
		return "", fmt.Errorf("expected one query, but found %d arguments; put quotes around it, and = before the value of a flag that needs none", len(args))
	case (len(args) == 1) == (path != ""):
		return "", errors.New("give either a query or --file")
	case len(args) == 1:
		return args[0], nil
	}
	var source io.Reader
	if path == stdinPath {
		source = stdin(ctx)
	} else {
		file, err := os.Open(path)
		if err != nil {
			return "", err
		}
		defer file.Close()
		source = file
	}
	text, err := io.ReadAll(transform.NewReader(source, unicode.BOMOverride(encoding.UTF8Validator)))
	if err != nil {
		return "", fmt.Errorf("reading %s: %w", path, err)
	}
	return string(text), nil
}
