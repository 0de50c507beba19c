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

	"github.com/weft/weft/cli/internal/shell"
	"github.com/weft/weft/internal/query/plan"
	"github.com/weft/weft/internal/query/sql"
	"github.com/weft/weft/types"
)

// A statement is one part of a script.
type statement struct {
	text   string
	number int // 0 if it is the only one
	result resultKind

	makesTable bool
	isComputed bool // by EXECUTE IMMEDIATE, so it may turn out to have no result
}

// A resultKind is what a statement gives to print.
type resultKind uint8

const (
	noResult resultKind = iota
	anyRows             // perhaps without end
	listing             // rows of which a terminal shows all
	prose               // lines that need no table around them
)

func parseStatement(text string, number int) (statement, error) {
	s := statement{text: text, number: number}
	parsed, err := sql.Parse(text, sql.Params{ // only its form matters yet
		Open:     func(string) plan.Node { return new(plan.Relation) },
		OpenAs:   func(sql.Files) plan.Node { return new(plan.Relation) },
		Evaluate: func(plan.Expr) (*plan.Literal, error) { return plan.Lit(types.StringType, "name"), nil },
	})
	switch parsed := parsed.(type) {
	case *sql.CreateTable:
		s.makesTable = true
	case *sql.Execute:
		s.isComputed = parsed.Into == nil
		if s.isComputed {
			s.result = anyRows
		}
	case *sql.Query:
		s.result = anyRows
	case *sql.Describe, *sql.ShowTables, *sql.ShowDatabases, *sql.ShowFunctions:
		s.result = listing
	case *sql.Explain, *sql.DescribeFunction:
		s.result = prose
	}
	return s, s.blame(err)
}

func (s statement) isTable() bool { return s.result == anyRows || s.result == listing }

// blame says which statement failed, since lines are counted within each.
func (s statement) blame(err error) error {
	if err == nil || s.number == 0 || errors.Is(err, shell.ErrOutputClosed) {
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
		number := 0
		if len(texts) > 1 {
			text, number = strings.TrimSpace(text), i+1
		}
		s, err := parseStatement(text, number)
		if err != nil {
			return nil, err
		}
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
	text, err := sql.ReadScript(decoded(source))
	if err != nil {
		return "", fmt.Errorf("reading %s: %w", path, err)
	}
	return text, nil
}

// decoded reads UTF-8, or what a byte-order mark says.
func decoded(r io.Reader) io.Reader {
	return transform.NewReader(r, unicode.BOMOverride(encoding.UTF8Validator))
}
