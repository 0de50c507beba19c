package excel

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"unicode"
	"unicode/utf8"

	"github.com/samber/lo"

	"github.com/weft/weft/source"
)

// A grid is a sheet's rows as lines of CSV. They are padded to one width once that is known.
type grid struct {
	book *book
	name string
	text shorthand
	rows []row
	// first and last are the columns that have values.
	first, last int
	filled      int // the rows that have any

	row, column int   // of the latest cell
	rowStart    int64 // in the text, when that is spelt out
	value       []byte
	faults      int // cells that show an error
	firstFault  string
	isGlance    bool // reading stops at the first value

	firstFormula string
	hasResult    bool // some formula has one other than 0
}

// A row has the fields from one column to another, which are none if the first is -1.
type row struct {
	number      int32
	first, last int16
	size        int64 // of its shorthand
}

var errSeen = errors.New("the sheet has a value")

// readSheet only finds out whether there are cells, if it is to glance.
func (b *book) readSheet(s sheetEntry, isGlance bool) (*grid, error) {
	g := &grid{book: b, name: s.Name, first: maxColumns, last: -1, row: -1, isGlance: isGlance}
	xml, err := b.scan(s.part)
	if xml != nil {
		err = g.readRows(xml)
	}
	if err != nil && !errors.Is(err, errSeen) {
		return nil, fmt.Errorf("sheet %q: %w", s.Name, err)
	}
	return g, nil
}

func (g *grid) readRows(xml *scanner) (err error) {
	for err == nil && xml.next(0) {
		switch string(xml.name) {
		case "row":
			err = g.startRow(xml.attribute("r"))
		case "c":
			err = g.readCell(xml)
		case "extLst", "AlternateContent": // whose anchors have rows of their own
			xml.skip()
		}
	}
	if errors.Is(err, errLong) { // which names the cell
		return err
	}
	return cmp.Or(xml.failure(), err, g.check())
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

func (g *grid) startRow(given []byte) error {
	number := g.row + 1
	if len(given) > 0 {
		number, _ = strconv.Atoi(string(given)) // 0 is out of order
		number--
	}
	if number <= g.row || number >= maxRows {
		return fmt.Errorf("the workbook is damaged: row %d follows row %d", number+1, g.row+1)
	}
	g.row, g.column, g.rowStart = number, -1, g.text.spelledLen()
	g.rows = append(g.rows, row{number: int32(number), first: -1})
	return nil
}

func (g *grid) place() string { return string(appendReference(nil, g.column, g.row)) }

func (g *grid) moveTo(reference []byte) error {
	column := g.column + 1
	if len(reference) > 0 {
		letters := len(reference)
		for letters > 0 && reference[letters-1] >= '0' && reference[letters-1] <= '9' {
			letters--
		}
		column = -1
		for _, c := range reference[:letters] {
			const lowerCase = 'a' - 'A'
			letter := int((c | lowerCase) - 'a')
			column = min((column+1)*26+letter, maxColumns)
			if letter >= 26 {
				column = maxColumns
			}
		}
	}
	if column <= g.column || column >= maxColumns || g.row < 0 {
		return fmt.Errorf("the workbook is damaged: the cell %.20q is out of place", reference)
	}
	g.column = column
	return nil
}

// A kind is what a cell's attribute t says of its value.
type kind uint8

const (
	numberKind kind = iota
	sharedKind
	textKind
	booleanKind
	dateKind
	errorKind
)

func kindOf(t []byte) kind {
	switch string(t) {
	case "s":
		return sharedKind
	case "str", "inlineStr":
		return textKind
	case "b":
		return booleanKind
	case "d":
		return dateKind
	case "e":
		return errorKind
	}
	return numberKind
}

func (b *book) styleAt(given []byte) (s style) {
	index := 0
	if len(given) > 0 {
		index, _ = strconv.Atoi(string(given))
	}
	if index >= 0 && index < len(b.styles) {
		s = b.styles[index]
	}
	s.isNumber = b.isOurs && index == spelledStyle
	return s
}

func (g *grid) readCell(xml *scanner) error {
	if err := g.moveTo(xml.attribute("r")); err != nil {
		return err
	}
	k, s := kindOf(xml.attribute("t")), g.book.styleAt(xml.attribute("s"))
	var hasFormula, hasValue bool
	g.value = g.value[:0]
	for depth := xml.depth; xml.next(depth); {
		switch string(xml.name) {
		case "v":
			g.value, hasValue = xml.appendContent(g.value), true
		case "is":
			copied := len(g.value) // some writers put the text in both
			g.value, hasValue = appendRuns(g.value, xml), true
			if len(g.value) > copied {
				g.value, k = slices.Delete(g.value, 0, copied), textKind
			}
		case "f":
			hasFormula = true
		}
	}
	hasValue = hasValue && (len(g.value) > 0 || k == textKind)
	switch {
	case errors.Is(xml.err, errLong):
		return fmt.Errorf("cell %s: %w", g.place(), errLong)
	case !hasValue && !hasFormula:
		return nil
	case g.isGlance:
		g.last = g.column
		return errSeen
	case !hasValue:
		return uncalculated(g.place())
	case hasFormula:
		if g.firstFormula == "" {
			g.firstFormula = g.place()
		}
		g.hasResult = g.hasResult || string(g.value) != "0" || k != numberKind
	}
	if err := g.addCell(k, s); err != nil {
		return fmt.Errorf("cell %s: %w", g.place(), err)
	}
	return g.checkPadding()
}

func (g *grid) addCell(k kind, s style) (err error) {
	before := g.text.len()
	switch k {
	case numberKind:
		err = g.addNumber(bytes.TrimSpace(g.value), s)
	case sharedKind:
		err = g.addShared(g.value, s)
	case textKind:
		g.addText(unescape(g.value), s)
	case booleanKind:
		g.startField()
		word := bytes.TrimSpace(g.value)
		g.text.last = strconv.AppendBool(g.text.last, string(word) != "0" && !bytes.EqualFold(word, []byte("false")))
	case dateKind:
		g.addText(appendISO(g.value[:0], string(bytes.TrimSpace(g.value)), s), style{})
	case errorKind:
		if g.faults == 0 {
			g.firstFault = string(g.value) + " in " + g.place()
		}
		g.faults++
		g.startField()
	}
	g.rows[len(g.rows)-1].size += g.text.len() - before
	g.text.endField()
	switch size := g.text.spelledLen(); {
	case size > maxPartBytes:
		return fmt.Errorf("the sheet has more text than the limit of %d GiB", maxPartBytes>>30)
	case size > g.book.mostBytes:
		return errGrowth
	case size-g.rowStart > maxRowBytes:
		return fmt.Errorf("the row has more text than the limit of %d MiB", maxRowBytes>>20)
	}
	return err
}

// shortRun is the most of one character that gain nothing by a mark.
const shortRun = 8

// startField adds the commas that lead to the latest cell.
func (g *grid) startField() {
	r := &g.rows[len(g.rows)-1]
	if r.first < 0 {
		r.first, r.last = int16(g.column), int16(g.column)
		g.filled++
	}
	commas := g.column - int(r.last)
	r.last, g.first, g.last = int16(g.column), min(g.first, g.column), max(g.last, g.column)
	if commas > shortRun {
		g.text.addMark(commasMark, commas, commas)
	} else {
		g.text.last = appendRepeated(g.text.last, ',', commas)
	}
}

func (g *grid) addNumber(raw []byte, s style) error {
	g.startField()
	if s == (style{}) && isShortest(raw) {
		g.text.last = append(g.text.last, raw...)
		return nil
	}
	spelt, err := g.book.appendNumber(g.value[:0], string(raw), s)
	g.value = spelt
	if zeros := len(spelt) - len(bytes.TrimLeft(spelt, "0")); zeros > shortRun {
		g.text.addMark(zerosMark, zeros, zeros)
		spelt = spelt[zeros:]
	}
	g.text.last = append(g.text.last, spelt...)
	return err
}

func (g *grid) addShared(number []byte, s style) error {
	i, err := strconv.Atoi(string(bytes.TrimSpace(number)))
	if err != nil {
		i = -1
	}
	exists, err := g.book.strings.has(i)
	if !exists {
		return cmp.Or(err, fmt.Errorf("the workbook is damaged: it has no string %.20q", number))
	}
	field := g.book.strings.field(i)
	if g.isNothing(field) {
		return nil
	}
	g.startField()
	if g.isMeantAsText(field, s) && !bytes.HasPrefix(field, []byte{'"'}) {
		g.text.addMark(quotedStringMark, i, len(field)+2)
	} else {
		g.text.addMark(stringMark, i, len(field))
	}
	return nil
}

func (g *grid) addText(text []byte, s style) {
	if g.isNothing(text) {
		return
	}
	g.startField()
	if g.isMeantAsText(text, s) || classOf(text)&needsQuotes != 0 {
		g.text.last = appendQuoted(g.text.last, text)
	} else {
		g.text.last = append(g.text.last, text...)
	}
}

// isNothing takes an empty string for no value, as formulas mean it, unless weft wrote it.
func (g *grid) isNothing(text []byte) bool { return len(text) == 0 && !g.book.isOurs }

func (g *grid) isMeantAsText(text []byte, s style) bool {
	return !s.isNumber && (g.book.isOurs || s.isText && mayBeValue(text))
}

// mayBeValue reports whether CSV might take bare text for a number or a boolean. A spreadsheet
// leaves other words bare, and the rules for titles and headers count on that.
func mayBeValue(text []byte) bool {
	initial, _ := utf8.DecodeRune(text)
	return !unicode.IsLetter(initial) ||
		slices.ContainsFunc([]string{"true", "false", "nan", "inf", "infinity"}, func(word string) bool { return bytes.EqualFold(text, []byte(word)) })
}

func (g *grid) sheet() *source.Sheet {
	s := &source.Sheet{CSV: &lines{grid: g, unread: append(g.text.blocks, g.text.last)}, IsTable: g.book.isOurs}
	if g.faults > 0 {
		s.Warnings = []string{fmt.Sprintf("cells that show an error are read as NULL: %d of them, starting with %s", g.faults, g.firstFault)}
	}
	for len(g.rows) > 0 && g.rows[len(g.rows)-1].first < 0 && !g.book.isOurs {
		g.rows = g.rows[:len(g.rows)-1] // they have only a format
	}
	return s
}
