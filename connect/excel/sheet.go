package excel

import (
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/samber/lo"

	"github.com/weft/weft/source"
)

// A grid is a sheet's rows as lines of CSV. They are padded to one width once that is known.
type grid struct {
	book    *book
	name    string
	text    []byte
	rows    []row
	mayDrop bool
	dropped int64 // bytes of text
	// first and last are the columns that have values.
	first, last int
	filled      int // the rows that have any

	row, column int // of the latest cell
	value       []byte
	faults      int // cells that show an error
	firstFault  string
	isGlance    bool // reading stops at the first value

	firstFormula string
	hasResult    bool // some formula has one other than 0
}

// A row has the fields from one column to another, which are none if the first is -1.
type row struct{ number, first, last, end int }

var errSeen = errors.New("the sheet has a value")

// readSheet only finds out whether there are cells, if it is to glance.
//
// Text that outgrows its XML, by repeating shared strings, is only counted at first, so that a refusal takes little memory.
func (b *book) readSheet(s sheetEntry, isGlance bool) (*grid, error) {
	unpacked := b.unpacked
	g, err := b.readInto(&grid{isGlance: isGlance, mayDrop: true}, s)
	if err != nil || g.dropped == 0 {
		return g, err
	}
	b.unpacked = unpacked
	return b.readInto(&grid{text: make([]byte, 0, g.dropped+int64(len(g.text)))}, s)
}

func (b *book) readInto(g *grid, s sheetEntry) (*grid, error) {
	g.book, g.name, g.first, g.last, g.row = b, s.Name, maxColumns, -1, -1
	err := b.decode(s.part, func(d *xml.Decoder) error {
		return descendants(d, func(e xml.StartElement) (enter bool, _ error) {
			switch e.Name.Local {
			case "row":
				return true, g.startRow(e)
			case "c":
				return false, g.readCell(d, e)
			case "extLst", "AlternateContent": // whose anchors have rows of their own
				return false, children(d, func(xml.StartElement) (bool, error) { return true, nil })
			}
			return true, nil
		})
	})
	if err == nil {
		err = g.check()
	}
	if err != nil && !errors.Is(err, errSeen) {
		return g, fmt.Errorf("sheet %q: %w", s.Name, err)
	}
	return g, nil
}

// check follows the last cell.
func (g *grid) check() error {
	if g.book.isStale && g.firstFormula != "" && !g.hasResult { // XlsxWriter and its like save 0 for every result
		return uncalculated(g.firstFormula)
	}
	return g.checkPadding()
}

func (g *grid) checkPadding() error {
	padded := lo.Ternary(g.book.isOurs, len(g.rows), g.filled)
	if int64(padded)*int64(g.last-g.first) > min(g.book.mostBytes, maxPartBytes) {
		return fmt.Errorf("%d of its rows reach from column %s to %s, and are nearly empty; delete any stray cells",
			padded, appendLetters(nil, g.first), appendLetters(nil, g.last))
	}
	return nil
}

func uncalculated(place string) error {
	return fmt.Errorf("the formula in %s has never been calculated; open the workbook in a spreadsheet and save it", place)
}

func (g *grid) hasCells() bool { return len(g.rows) > 0 && g.last >= 0 }

func attribute(e xml.StartElement, name string) string {
	for _, a := range e.Attr {
		if a.Name.Local == name {
			return a.Value
		}
	}
	return ""
}

func (g *grid) startRow(e xml.StartElement) error {
	number := g.row + 1
	if given := attribute(e, "r"); given != "" {
		number, _ = strconv.Atoi(given) // 0 is out of order
		number--
	}
	if number <= g.row || number >= maxRows {
		return fmt.Errorf("the workbook is damaged: row %d follows row %d", number+1, g.row+1)
	}
	g.row, g.column = number, -1
	g.rows = append(g.rows, row{number: number, first: -1, end: len(g.text)})
	return nil
}

func (g *grid) place() string { return string(appendReference(nil, g.column, g.row)) }

func (g *grid) moveTo(reference string) error {
	column := g.column + 1
	if reference != "" {
		column = -1
		for _, c := range strings.TrimRight(reference, "0123456789") {
			column = min((column+1)*26+int(c-'A'), maxColumns)
		}
	}
	if column <= g.column || column >= maxColumns || g.row < 0 {
		return fmt.Errorf("the workbook is damaged: the cell %.20q is out of place", reference)
	}
	g.column = column
	return nil
}

func (g *grid) readCell(d *xml.Decoder, e xml.StartElement) error {
	if err := g.moveTo(attribute(e, "r")); err != nil {
		return err
	}
	var hasFormula, hasValue bool
	g.value = g.value[:0]
	err := children(d, func(child xml.StartElement) (enter bool, err error) {
		switch child.Name.Local {
		case "v":
			hasValue = true
			g.value, err = appendContent(g.value, d)
		case "is":
			hasValue = true
			g.value, err = appendRuns(g.value, d)
		default:
			hasFormula, enter = hasFormula || child.Name.Local == "f", true
		}
		return enter, err
	})
	kind := attribute(e, "t")
	hasValue = hasValue && (len(g.value) > 0 || kind == "str" || kind == "inlineStr")
	switch {
	case err != nil || !hasValue && !hasFormula:
		return err
	case g.isGlance:
		g.last = g.column
		return errSeen
	case !hasValue:
		return uncalculated(g.place())
	case hasFormula:
		if g.firstFormula == "" {
			g.firstFormula = g.place()
		}
		g.hasResult = g.hasResult || string(g.value) != "0" || kind != "" && kind != "n"
	}
	if err := g.addCell(kind, attribute(e, "s")); err != nil {
		return fmt.Errorf("cell %s: %w", g.place(), err)
	}
	return g.checkPadding()
}

func (g *grid) addCell(kind, styleIndex string) (err error) {
	value := string(g.value)
	var s style
	index, _ := strconv.Atoi(styleIndex) // 0 if it has none
	if index >= 0 && index < len(g.book.styles) {
		s = g.book.styles[index]
	}
	s.isNumber = g.book.isOurs && index == spelledStyle
	switch kind {
	case "s":
		i, err := strconv.Atoi(strings.TrimSpace(value))
		if err != nil || i < 0 || i >= len(g.book.strings) {
			return fmt.Errorf("the workbook is damaged: it has no string %.20q", value)
		}
		g.addText(g.book.strings[i], s)
	case "str", "inlineStr":
		g.addText(unescape(value), s)
	case "b":
		g.text = strconv.AppendBool(g.startField(), value != "0" && value != "false")
	case "d":
		g.addText(value, style{})
	case "e":
		if g.faults == 0 {
			g.firstFault = value + " in " + g.place()
		}
		g.faults++
		g.text = g.startField()
	default:
		g.text, err = g.book.appendNumber(g.startField(), strings.TrimSpace(value), s)
	}
	if r := &g.rows[len(g.rows)-1]; r.first >= 0 {
		r.end = len(g.text)
	}
	const shortText, usualGrowth = 16 << 20, 4
	switch size := g.dropped + int64(len(g.text)); {
	case size > maxPartBytes:
		return fmt.Errorf("the sheet has more text than the limit of %d GiB", maxPartBytes>>30)
	case size > g.book.mostBytes:
		return errGrowth
	case g.mayDrop && size > max(shortText, usualGrowth*g.book.unpacked):
		g.dropped, g.text = size, g.text[:0]
	}
	return err
}

// startField returns the text with the commas that lead to the latest cell.
func (g *grid) startField() []byte {
	r := &g.rows[len(g.rows)-1]
	if r.first < 0 {
		r.first, r.last = g.column, g.column
		g.filled++
	}
	commas := g.column - r.last
	r.last, g.first, g.last = g.column, min(g.first, g.column), max(g.last, g.column)
	return appendCommas(g.text, commas)
}

func appendCommas(dst []byte, n int) []byte {
	for range n {
		dst = append(dst, ',')
	}
	return dst
}

// addText takes an empty string for no value, as formulas mean it, unless weft wrote it.
func (g *grid) addText(text string, s style) {
	switch {
	case text == "" && !g.book.isOurs:
	case strings.ContainsAny(text, ",\"\r\n=#"), !s.isNumber && (g.book.isOurs || s.isText && mayBeValue(text)):
		g.text = append(append(append(g.startField(), '"'), strings.ReplaceAll(text, `"`, `""`)...), '"')
	default:
		g.text = append(g.startField(), text...)
	}
}

// mayBeValue reports whether CSV might take bare text for a number or a boolean. A spreadsheet
// leaves other words bare, and the rules for titles and headers count on that.
func mayBeValue(text string) bool {
	initial, _ := utf8.DecodeRuneInString(text)
	return !unicode.IsLetter(initial) ||
		slices.ContainsFunc([]string{"true", "false", "nan", "inf", "infinity"}, func(word string) bool { return strings.EqualFold(text, word) })
}

func (g *grid) sheet() *source.Sheet {
	s := &source.Sheet{CSV: &lines{grid: g}, IsTable: g.book.isOurs}
	if g.faults > 0 {
		s.Warnings = []string{fmt.Sprintf("cells that show an error are read as NULL: %d of them, starting with %s", g.faults, g.firstFault)}
	}
	for len(g.rows) > 0 && g.rows[len(g.rows)-1].first < 0 && !g.book.isOurs {
		g.rows = g.rows[:len(g.rows)-1] // they have only a format
	}
	return s
}

// lines gives a line for each row, so that an error's line is the row's number. A row with no values
// is an empty line, which CSV skips, unless weft wrote it.
type lines struct {
	*grid
	number, start int
	ready         bytes.Buffer
}

func (l *lines) Read(p []byte) (int, error) {
	for l.ready.Len() < len(p) && len(l.rows) > 0 {
		line := l.ready.AvailableBuffer()
		if r := l.rows[0]; r.number == l.number {
			if r.first >= 0 {
				line = appendCommas(append(appendCommas(line, r.first-l.first), l.text[l.start:r.end]...), l.last-r.last)
			} else if l.book.isOurs {
				line = appendCommas(line, l.last-l.first)
			}
			l.rows, l.start = l.rows[1:], r.end
		}
		l.ready.Write(append(line, "\r\n"...))
		l.number++
	}
	if l.ready.Len() == 0 {
		return 0, io.EOF
	}
	return l.ready.Read(p)
}
