package fault

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/cespare/xxhash/v2"
)

// A Pos is a byte offset in a query's text. The zero Pos is nowhere.
type Pos struct {
	Text   *string
	Offset int
}

// A Place is where a failure lies. What is unknown is zero.
type Place struct {
	Line, Column int // in the query's text
	File         string
	FileLine     int64
	Origin       Origin // of the innermost expression that failed
}

// An Origin tells one query's text from another's, in any process.
type Origin uint64

// NoText is the origin of what was not written as SQL.
const NoText Origin = 1

// OriginOf returns the origin of what was parsed from a text.
func OriginOf(text string) Origin { return Origin(xxhash.Sum64String(text)) }

// A Located error tells a program its place. It adds nothing to the text.
type Located struct {
	Place
	Err error
}

func (e *Located) Error() string { return e.Err.Error() }
func (e *Located) Unwrap() error { return e.Err }

// PlaceOf returns all that is known of where err lies.
func PlaceOf(err error) Place {
	if located, ok := errors.AsType[*Located](err); ok {
		return located.Place
	}
	return Place{}
}

// InFile ties err to a file and, unless that is 0, a line. It keeps those that err has already.
func InFile(name string, line int64, err error) error {
	if err == nil {
		return nil
	}
	place := PlaceOf(err)
	place.File, place.FileLine = cmp.Or(place.File, name), cmp.Or(place.FileLine, line)
	return &Located{place, err}
}

// At ties err to a place in the query, unless it is nil or already has one. The text gains
// the line and column, then an excerpt with a caret under the place.
func At(pos Pos, err error) error {
	place := PlaceOf(err)
	if err == nil || place.Line > 0 {
		return err
	}
	if pos.Text == nil {
		place.Origin = NoText
		return &Located{place, err}
	}
	place.Origin = cmp.Or(place.Origin, OriginOf(*pos.Text))
	const reach = 60 // characters shown on each side
	text := *pos.Text
	offset := min(pos.Offset, len(text))
	before := text[strings.LastIndexByte(text[:offset], '\n')+1 : offset]
	after, _, _ := strings.Cut(text[offset:], "\n")
	place.Line, place.Column = 1+strings.Count(text[:offset], "\n"), 1+utf8.RuneCountInString(before)
	line := maskSecrets(before + after)
	before, after = line[:len(before)], line[len(before):]
	if runes := []rune(before[max(len(before)-utf8.UTFMax*(reach+1), 0):]); len(runes) > reach {
		before = "…" + string(runes[len(runes)-reach:])
	}
	return &Located{place, fmt.Errorf("%w (line %d, column %d)\n  %s\n  %*s", err, place.Line, place.Column,
		strings.Map(blankControl, before+Shorten(after, reach)), utf8.RuneCountInString(before)+1, "^")}
}

func blankControl(r rune) rune {
	if unicode.IsControl(r) {
		return ' '
	}
	return r
}
