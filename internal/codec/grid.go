package codec

import (
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/text/width"

	"github.com/weft/weft/internal/vec"
	"github.com/weft/weft/types"
)

// Grid lays out rows under a header, as Spark's show does. Where user code fails, it
// writes the stored form, and returns the first such failure too.
func (p *Printout) Grid(schema types.Schema, chunks []vec.Chunk) (string, error) {
	const narrowest = 3
	cells, widths := make([][]string, len(schema)), make([]int, len(schema))
	var text []byte
	writer := textWriter{printout: p, display: true}
	for c, field := range schema {
		cells[c] = []string{Printable(field.Name)}
		for _, chunk := range chunks {
			for row := range chunk.Len {
				text = writer.append(text[:0], chunk.Cols[c], row)
				cells[c] = append(cells[c], Printable(string(text)))
			}
		}
		widths[c] = narrowest
		for _, cell := range cells[c] {
			widths[c] = max(widths[c], Width(cell))
		}
	}
	dashes, lines := make([]string, len(widths)), 1
	for c, w := range widths {
		dashes[c] = strings.Repeat("-", w)
	}
	for _, chunk := range chunks {
		lines += chunk.Len
	}
	rule := "+" + strings.Join(dashes, "+") + "+"
	var b strings.Builder
	for line := range lines {
		if line == 0 {
			b.WriteString(rule + "\n")
		}
		b.WriteByte('|')
		for c, w := range widths {
			if c > 0 {
				b.WriteByte('|')
			}
			b.WriteString(strings.Repeat(" ", w-Width(cells[c][line])))
			b.WriteString(cells[c][line])
		}
		if b.WriteString("|\n"); line == 0 {
			b.WriteString(rule + "\n")
		}
	}
	return b.String() + rule, writer.err
}

// Printable escapes what would move a terminal's cursor or reorder its text.
func Printable(s string) string {
	steers := func(r rune) bool {
		return unicode.IsControl(r) || unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
	}
	s = strings.ToValidUTF8(s, string(unicode.ReplacementChar))
	if !strings.ContainsFunc(s, steers) {
		return s
	}
	var b strings.Builder
	for _, r := range s {
		if steers(r) {
			b.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}

// Width returns how many cells of a terminal printable text takes.
func Width(s string) (cells int) {
	for _, r := range s {
		switch kind := width.LookupRune(r).Kind(); {
		case r > unicode.MaxASCII && unicode.In(r, unicode.Mn, unicode.Me, unicode.Cf):
		case kind == width.EastAsianWide || kind == width.EastAsianFullwidth:
			cells += 2
		default:
			cells++
		}
	}
	return cells
}
