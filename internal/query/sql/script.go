package sql

import (
	"errors"
	"fmt"
	"io"
	"strings"
)

// Split divides a script at its semicolons, leaving out empty statements. Text that
// can't be divided, such as an open quote, stays in the last one for [Parse] to report.
func Split(script string) (statements []string) {
	for found := true; found; {
		var statement string
		statement, script, found = cutStatement(script)
		if !IsBlank(statement) {
			statements = append(statements, statement)
		}
	}
	return statements
}

// Cut divides text after the last semicolon that ends a statement.
func Cut(text string) (ended, rest string) {
	for after, found := text, true; found; {
		rest = after
		_, after, found = cutStatement(rest)
	}
	return text[:len(text)-len(rest)], rest
}

// cutStatement is [strings.Cut] at the first semicolon outside quotes and comments.
func cutStatement(text string) (statement, after string, found bool) {
	for at, semicolon := 0, -1; ; {
		if at > semicolon { // the tokens after the last one need no reading
			semicolon = at + strings.IndexByte(text[at:], ';')
		}
		rest, closed := skipBlanks(text[at:])
		_, size := measure(rest)
		if semicolon < at || !closed || size <= 0 {
			return text, "", false
		}
		at = len(text) - len(rest)
		if rest[0] == ';' {
			return text[:at], rest[1:], true
		}
		at += size
	}
}

// ReadScript reads any number of statements, but not all of one that is far too long.
func ReadScript(r io.Reader) (string, error) {
	var script strings.Builder
	for start := 0; ; {
		more := max(MaxLength+MaxLength/8, script.Len()-start) // so that a vast comment is scanned only a few times
		_, err := io.CopyN(&script, r, int64(more))
		if errors.Is(err, io.EOF) {
			return script.String(), nil
		}
		if err != nil {
			return "", err
		}
		text := script.String()
		_, rest := Cut(text[start:])
		start = len(text) - len(rest)
		rest, closed := skipBlanks(rest) // comments alone are no statement
		if closed && len(strings.TrimSpace(rest)) > MaxLength {
			return "", fmt.Errorf("line %d: %w", 1+strings.Count(text[:len(text)-len(rest)], "\n"), errTooLong)
		}
	}
}
