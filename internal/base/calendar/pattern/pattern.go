// Package pattern formats and parses timestamps with Spark's datetime patterns, such as yyyy-MM-dd HH:mm.
//
// Names are English. A compiled pattern is safe for concurrent use.
package pattern

import (
	"fmt"
	"strings"

	"github.com/weft/weft/internal/base/fault"
)

// A Pattern is a compiled datetime pattern.
type Pattern struct {
	text   string
	parts  []part
	hasEra bool
	fixed  *layout // nil unless its text has one
}

// A part is a run of one pattern letter, literal text or an optional section.
type part struct {
	letter      byte // 0 for literal text, '[' for a section
	count       int
	text        string
	section     []part
	names       []string // the words for its values in order, if it is written in words
	least, most int      // digits that it parses, if it is a number
	reserved    int      // digits to leave for the fixed-width numbers that follow at once
}

// longestRun holds the letters of the pattern language, and how often each may repeat.
var longestRun = [128]int{
	'G': 4, 'y': 6, 'Q': 4, 'q': 4, 'M': 4, 'L': 4, 'D': 3, 'd': 2, 'E': 4, 'F': 1,
	'a': 1, 'H': 2, 'k': 2, 'h': 2, 'K': 2, 'm': 2, 's': 2, 'S': 9,
	'V': 2, 'z': 4, 'O': 4, 'X': 5, 'x': 5, 'Z': 5,
}

const (
	maxDepth  = 32 // of optional sections
	maxLength = 256 << 10
)

// Compile prepares a pattern for formatting and parsing.
func Compile(text string) (*Pattern, error) {
	c := compiler{Pattern: &Pattern{text: text}, rest: text}
	if len(text) > maxLength {
		return nil, fault.New("LIMIT_EXCEEDED", "a pattern has %d bytes; the limit is %d", len(text), maxLength)
	}
	var err error
	if c.parts, err = c.sequence(0); err != nil {
		return nil, err
	}
	c.fixed = layoutOf(c.parts)
	return c.Pattern, nil
}

// CompileParser is [Compile], but also refuses the letters that can only be formatted.
func CompileParser(text string) (*Pattern, error) {
	p, err := Compile(text)
	if err != nil {
		return nil, err
	}
	for i, unquoted := range strings.Split(text, "'") {
		if at := strings.IndexAny(unquoted, "EFQq"); i%2 == 0 && at >= 0 {
			return nil, p.refuse("%c can be formatted but not parsed", unquoted[at])
		}
	}
	return p, nil
}

// String returns the text of the pattern.
func (p *Pattern) String() string { return p.text }

// Spark has one condition for the patterns that only its old formatter accepted, and one for the rest.
const (
	outdated = "INCONSISTENT_BEHAVIOR_CROSS_VERSION"
	invalid  = "INVALID_DATETIME_PATTERN"
)

func (p *Pattern) refuse(format string, args ...any) *fault.Error {
	e := &fault.Error{Condition: outdated, Err: fmt.Errorf("the datetime pattern %q is not valid: %s", fault.Shorten(p.text, 100), fmt.Sprintf(format, args...))}
	pieces := strings.Split(p.text, "'")
	for i := 0; i < len(pieces); i += 2 {
		unknown := strings.ContainsFunc(pieces[i], func(r rune) bool {
			return r < 128 && isLetter(byte(r)) && !strings.ContainsRune("GyMdkHmsSEDFwWahKzZYuXL", r)
		})
		if unknown || len(pieces)%2 == 0 || strings.Contains(pieces[i], "XXXX") {
			e.Condition = invalid
		}
	}
	return e
}

func isLetter(c byte) bool { return (c|0x20)-'a' < 26 }

type compiler struct {
	*Pattern
	rest string
}

// sequence compiles up to the end of the pattern, or of the section that is open.
func (c *compiler) sequence(depth int) (parts []part, err error) {
	for c.rest != "" {
		var next part
		switch first := c.rest[0]; {
		case isLetter(first):
			next, err = c.run()
		case first == '\'':
			next, err = c.quoted()
		case first == '[' && depth < maxDepth:
			next.letter, c.rest = first, c.rest[1:]
			next.section, err = c.sequence(depth + 1)
		case first == ']' && depth > 0:
			c.rest = c.rest[1:]
			return reserveDigits(parts), nil
		case strings.IndexByte("[]{}#", first) >= 0:
			err = c.refuse("%c must be quoted here", first)
		default:
			next.text, c.rest = c.rest[:1], c.rest[1:]
		}
		if err != nil {
			return nil, err
		}
		parts = append(parts, next)
	}
	return reserveDigits(parts), nil
}

func (c *compiler) run() (part, error) {
	letter := c.rest[0]
	rest := strings.TrimLeft(c.rest, c.rest[:1])
	count := len(c.rest) - len(rest)
	c.rest, c.hasEra = rest, c.hasEra || letter == 'G'
	switch {
	case strings.IndexByte("YWwuec", letter) >= 0:
		e := c.refuse("%c is based on weeks; write y for the year, or use extract", letter)
		e.Condition = outdated
		return part{}, e
	case longestRun[letter] == 0:
		return part{}, c.refuse("%c is not a pattern letter; put literal text in single quotes", letter)
	case count > longestRun[letter], letter == 'V' && count == 1, letter == 'O' && count != 1 && count != 4:
		return part{}, c.refuse("%c cannot be written %d times", letter, count)
	}
	p := part{letter: letter, count: count}
	p.names = p.words()
	p.least, p.most = p.width()
	return p, nil
}

func (c *compiler) quoted() (part, error) {
	for i := 1; i < len(c.rest); i++ {
		if strings.HasPrefix(c.rest[i:], "''") {
			i++
		} else if c.rest[i] == '\'' {
			text := strings.ReplaceAll(c.rest[1:i], "''", "'")
			c.rest = c.rest[i+1:]
			if text == "" {
				text = "'"
			}
			return part{text: text}, nil
		}
	}
	return part{}, c.refuse("a quote is not closed")
}

// width returns the least and the most digits that a part parses, or zeros if it is not a number.
func (p *part) width() (least, most int) {
	switch {
	case p.letter == 'S':
		return 1, p.count
	case p.letter == 'y' && p.count != 2:
		return p.count, 10
	case p.letter == 'D' && p.count > 1:
		return p.count, 3
	case p.count > 2 || strings.IndexByte("yQqMLDdFHkhKms", p.letter) < 0:
		return 0, 0
	case p.count == 1:
		return 1, 10
	}
	return 2, 2
}

// reserveDigits lets yyyyMMdd parse, by stopping the year short of the last four digits.
func reserveDigits(parts []part) []part {
	following := 0
	for i := len(parts) - 1; i >= 0; i-- {
		if least := parts[i].least; least > 0 && least == parts[i].most {
			following += least
		} else {
			parts[i].reserved, following = following, 0
		}
	}
	return parts
}
