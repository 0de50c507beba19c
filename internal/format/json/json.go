// Package json reads JSON Lines, JSON arrays and runs of JSON values, and writes JSON Lines.
package json

import (
	"errors"
	"io"
	"strings"

	"github.com/weft/weft/internal/base/fault"
	"github.com/weft/weft/internal/data/codec"
	"github.com/weft/weft/internal/data/jsontext"
	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/format"
	"github.com/weft/weft/internal/format/infer"
	"github.com/weft/weft/source"
	"github.com/weft/weft/types"
)

// Format is JSON.
var Format = &format.Format{
	Name: "json", Extensions: []string{".jsonl", ".ndjson", ".json"}, Sniff: sniff, ExactNames: true, NewSink: newSink,
}

// A layout is how a file sets its records apart.
type layout uint8

const (
	lines    layout = iota // mostly one on each line, and none over two
	run                    // one after another, over any lines
	elements               // of one array
)

const blanks = " \t\r\n"

// A syntax is how one file is written.
type syntax struct {
	layout  layout
	bare    bool
	lineEnd byte
	options *format.Options
	rules   infer.Rules
}

func sniff(head *format.Block, o *format.Options) (format.Syntax, error) {
	if !strings.Contains(head.Text, "\n") && strings.Count(head.Text, "\r") > 1 {
		head.LineEnd = '\r'
	}
	s := &syntax{lineEnd: head.LineEnd, options: o, rules: o.Rules}
	if s.rules.NullWords == nil {
		s.rules.NullWords = []string{} // JSON has its own null, so "NA" is text
	}
	text := strings.TrimLeft(head.Text, blanks)
	if !head.Last && isOneOpenObject(text, s.lineEnd) {
		return nil, nil
	}
	var scanner jsontext.Scanner
	scanner.Reset(text)
	kind, first := scanner.Peek(), scanner.Skip()
	failure, failed := errors.AsType[*jsontext.SyntaxError](scanner.Err())
	// A failure this near the end may only be where the head was cut.
	cutShort := failed && !head.Last && failure.Offset >= len(text)-len("-Infinity")
	rest := strings.TrimLeft(text[len(first):], blanks)
	switch {
	case kind == jsontext.Array && (failed || rest == ""):
		scanner.Reset(text)
		scanner.Enter()
		s.layout, kind = elements, scanner.Peek()
		head.Drop(len(head.Text) - len(text) + 1)
	case cutShort:
		return nil, nil
	case failed && !strings.HasPrefix(text, "{\n") && !strings.HasPrefix(text, "{\r\n"):
		kind = jsontext.Object
	case failed || strings.IndexByte(first, s.lineEnd) >= 0 || startsAnother(first, text[len(first):]):
		s.layout = run
	}
	s.bare = kind != jsontext.Object && kind != jsontext.Null && kind != jsontext.Invalid
	return s, nil
}

// isOneOpenObject spares a long head its parsing, which is slow, while its brackets show that the first record goes on.
// Shorter heads have been parsed, so a line end early in it is not that of a broken line.
func isOneOpenObject(text string, lineEnd byte) bool {
	const long = 2 << 20
	if len(text) < long || text[0] != '{' || strings.IndexByte(text, lineEnd) > long/8 {
		return false
	}
	return (&syntax{layout: run, lineEnd: lineEnd}).Cut(text) == 0
}

// startsAnother reports whether an object or an array is followed on its line by one more.
func startsAnother(record, rest string) bool {
	rest = strings.TrimLeft(rest, " \t")
	return rest != "" && (rest[0] == '{' || rest[0] == '[') && strings.HasPrefix(record, rest[:1])
}

// Cut ends a block of an array before a comma, which the next block starts with.
func (s *syntax) Cut(text string) (end int) {
	if s.layout == lines {
		return strings.LastIndexByte(text, s.lineEnd) + 1
	}
	for at, depth := 0, 0; at < len(text); at++ {
		switch text[at] {
		case '"':
			for at++; at < len(text) && text[at] != '"'; at++ {
				if text[at] == '\\' {
					at++
				}
			}
		case '{', '[':
			depth++
			if depth > jsontext.MaxDepth {
				return at + 1 // for the scanner to refuse
			}
		case '}', ']':
			depth--
			if depth == 0 && s.layout == run {
				end = at + 1
			}
		case ',':
			if depth == 0 && s.layout == elements && strings.TrimLeft(text[:at], blanks) != "" {
				end = at
			}
		case s.lineEnd:
			if depth == 0 && s.layout == run {
				end = at + 1
			}
		}
	}
	return end
}

// A cursor goes through the records of one block.
type cursor struct {
	*syntax
	block    *format.Block
	scanner  jsontext.Scanner
	from, to int // of the record; to is known once it has been read
	lineTo   int // where its line ends, if records keep to their lines
	closed   bool
	done     bool // the shredder has read them all
	err      error
}

// next puts the scanner at the next record. At the end, or after a failure, it reports false.
func (c *cursor) next() bool {
	if c.done {
		return false
	}
	text := c.block.Text
	skipBlanks := func() { c.from = len(text) - len(strings.TrimLeft(text[c.from:], blanks)) }
	c.from = c.to
	if c.from+1 < len(text) && text[c.from] == '\n' && text[c.from+1] == '{' {
		c.from++
	} else {
		skipBlanks()
	}
	if c.layout == elements && c.err == nil && c.from < len(text) {
		switch first := c.to == 0 && c.block.First; {
		case text[c.from] == ']':
			c.from++
			skipBlanks()
			if c.from < len(text) {
				c.err = c.block.Fail(c.from, "text follows the end of the JSON array")
			}
			c.closed = true
		case text[c.from] == ',' && !first:
			c.from++
			skipBlanks()
			if c.from == len(text) {
				c.err = c.block.Fail(c.from, "the JSON ends where a value should be")
			}
		case !first:
			c.err = c.block.Fail(c.from, "a comma is missing between the elements of the JSON array")
		}
	}
	c.to = len(text)
	if c.err != nil || c.from == len(text) {
		if c.err == nil && c.layout == elements && c.block.Last && !c.closed {
			c.err = c.block.Fail(len(text), "the JSON array is never closed")
		}
		return false
	}
	if c.layout == lines {
		c.to = c.endOfLine()
	}
	c.rewind()
	return true
}

// endOfLine looks once for the end of a line, however many records that has.
func (c *cursor) endOfLine() int {
	if c.lineTo <= c.from {
		c.lineTo = len(c.block.Text)
		if n := strings.IndexByte(c.block.Text[c.from:], c.lineEnd); n >= 0 {
			c.lineTo = c.from + n
		}
	}
	return c.lineTo
}

func (c *cursor) rewind() { c.scanner.Reset(c.block.Text[c.from:c.to]) }

var (
	errNotObject = &jsontext.Mismatch{Reason: "the record is not a JSON object"}
	errHalfPair  = &jsontext.Mismatch{Reason: `a string has half of a surrogate pair (\ud800 to \udfff), which is no character`}
)

// skipStray passes a record that isn't an object although the file's records are.
func (c *cursor) skipStray() *jsontext.Mismatch {
	if kind := c.scanner.Peek(); c.bare || kind == jsontext.Object || kind == jsontext.Null {
		return nil
	}
	c.scanner.Skip()
	return errNotObject
}

// finish follows the reading of a record, and reports whether it is sound.
func (c *cursor) finish(mismatch *jsontext.Mismatch) bool {
	end := c.from + c.scanner.Offset()
	if c.layout != lines || end < c.to && startsAnother(c.block.Text[c.from:end], c.block.Text[end:c.to]) {
		c.to = end
	} else {
		c.scanner.End()
	}
	if mismatch == nil && c.scanner.SawHalfPair() {
		mismatch = errHalfPair
	}
	err := c.scanner.Err()
	switch {
	case err == nil && mismatch == nil:
		return true
	case err == nil:
		c.err = c.block.Reject(c.from, c.to, mismatch.Error())
	case c.layout == lines:
		c.err = c.block.Reject(c.from, c.to, err.Error())
	default: // there is no telling where the next record starts
		failure, _ := errors.AsType[*jsontext.SyntaxError](err)
		c.err = c.block.Fail(c.from+failure.Offset, failure.Reason)
	}
	return false
}

func newSink(w io.Writer, schema types.Schema, o *format.Options) (source.Sink, error) {
	keys, seen := make([][]byte, len(schema)), map[string]bool{}
	for i, f := range schema {
		if seen[f.Name] {
			return nil, fault.New("COLUMN_ALREADY_EXISTS", "two columns are named %q, and would be one key in JSON: rename one", f.Name)
		}
		keys[i], seen[f.Name] = append(jsontext.AppendString(nil, f.Name), ':'), true
	}
	encoder := codec.JSONEncoder{ForFile: true, Zone: o.Zone}
	return format.NewTextSink(w, schema, format.Layout{}, o, func(dst []byte, b *vec.Batch) ([]byte, error) {
		columns := b.Cols()
		for row := range b.Len {
			dst = append(dst, '{')
			for i, v := range columns {
				if i > 0 {
					dst = append(dst, ',')
				}
				dst = encoder.AppendValue(append(dst, keys[i]...), v, row)
			}
			dst = append(dst, '}', '\n')
		}
		return dst, nil
	})
}
