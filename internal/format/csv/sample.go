package csv

import (
	"math"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/weft/weft/internal/format"
	"github.com/weft/weft/internal/format/infer"
)

// A sample is the first rows of a file, as one separator divides them.
type sample struct {
	index
	options  *format.Options
	readings infer.Readings
	rows     []sampleRow
	first    int // the row that starts the table
	stop     stop
}

type sampleRow struct {
	from, to int
	text     string   // as it is written, less its line end
	fields   []string // as they are written
	cells    []string
	filled   int // cells that aren't NULL
	flawed   bool
	bare     bool // a cell that isn't NULL has no quotes
	needless bool // a cell has quotes that it could do without
	spaced   bool // a space follows its first separator, as in prose
	aside    bool // it may be no row, and so says nothing of the columns
}

func (r sampleRow) isEmpty() bool { return r.filled == 0 }

// isLone reports whether only the first cell is filled.
func (r sampleRow) isLone() bool { return used(r.cells) == 1 }

func (r sampleRow) isAllQuoted() bool { return !r.bare && !r.flawed && r.filled == len(r.cells) }

func (r sampleRow) startsWithHash() bool { return strings.HasPrefix(r.text, "# ") }

func newSample(x index, from int, whole bool, o *format.Options) *sample {
	const rows = 100
	s := &sample{index: x, options: o, readings: infer.Boolean | infer.Point | infer.Dates}
	switch {
	case o.DecimalComma != nil && *o.DecimalComma:
		s.readings ^= infer.Point | infer.Comma
	case o.DecimalComma == nil && x.separator == ';':
		s.readings |= infer.Comma
	}
	s.stop = s.scan(from, rows)
	s.rows = make([]sampleRow, 0, s.count())
	for line := range s.count() {
		if !s.isComment(line) && (whole || s.start(line+1) < len(s.text)) {
			s.rows = append(s.rows, s.row(line))
		}
	}
	s.setAside()
	s.first = s.findTable()
	return s
}

func (s *sample) row(line int) sampleRow {
	r := sampleRow{from: s.start(line), to: s.start(line + 1), text: s.line(line), cells: s.contents(line)}
	r.fields = make([]string, len(r.cells))
	for column, text := range r.cells {
		i := s.Lines[line] + int32(column)
		r.fields[column] = s.field(i)
		c := s.cell(i)
		if isNull(c) {
			continue
		}
		r.filled++
		r.bare = r.bare || !s.isQuoted(c)
		r.needless = r.needless || s.isQuoted(c) && !mayNeedQuotes(text)
	}
	r.flawed = slices.ContainsFunc(s.flaws, func(at int32) bool { return r.from <= int(at) && int(at) < r.to })
	r.spaced = len(r.fields) > 1 && strings.HasPrefix(r.fields[1], " ")
	return r
}

// mayNeedQuotes reports whether a writer that quotes only where it must might quote text.
func mayNeedQuotes(text string) bool {
	return text == "" || text[0] <= ' ' || text[len(text)-1] <= ' ' || strings.ContainsAny(text, separators+"\"\r\n#\\")
}

// setAside marks what may be comments, a footer, or the header over again.
func (s *sample) setAside() {
	top := slices.IndexFunc(s.rows, func(r sampleRow) bool { return r.filled > 1 && !r.startsWithHash() })
	for i := 1; i < len(s.rows); i++ {
		r, above := &s.rows[i], s.rows[i-1]
		isFooter := i+footerLines >= len(s.rows) && (above.isEmpty() || above.aside) && isRemark(r.cells[0])
		isComment := r.startsWithHash() || strings.HasPrefix(r.text, "#") && r.spaced && strings.Contains(r.cells[0], " ")
		isHeader := 0 <= top && top < i && r.text == s.rows[top].text && !s.hasValue(*r)
		r.aside = isComment || isFooter || isHeader
	}
}

// score is higher the more rows the separator divides alike.
func (s *sample) score() int {
	if len(s.rows) == 0 {
		return 0
	}
	if s.hasRowNames(s.first) {
		return 4 * (len(s.rows) - s.first)
	}
	if len(s.rows[s.first].cells) < 2 {
		return 0
	}
	if s.rows[s.first].flawed {
		return 1
	}
	if s.first == 0 && s.isMarked(0) && s.fitsMost(0) { // no other separator could stand between those quotes
		return math.MaxInt
	}
	score := 4 * (1 + s.alike(s.first))
	if s.separator == '\t' || s.separator == ';' {
		score += 3 - strings.IndexByte(separators, s.separator)
	}
	return score
}

// alike counts the rows after one that have as many fields.
func (s *sample) alike(row int) int {
	head := s.rows[row]
	return lo.CountBy(s.rows[row+1:], func(r sampleRow) bool {
		return !r.flawed && r.filled > 0 && used(r.cells) <= len(head.cells) && len(r.cells) >= used(head.cells) && len(r.cells) > 1
	})
}

// fitsMost reports whether most of the rows after one have as many fields.
func (s *sample) fitsMost(row int) bool {
	return 2*s.alike(row) > lo.CountBy(s.rows[row+1:], func(r sampleRow) bool { return !r.isEmpty() })
}

// used returns the number of cells up to the last that isn't empty.
func used(cells []string) (n int) {
	for n = len(cells); n > 0 && cells[n-1] == ""; {
		n--
	}
	return n
}

// below returns what a column holds after a row, less its empty cells.
func (s *sample) below(row, column int) []string {
	texts := make([]string, 0, len(s.rows))
	for _, r := range s.rows[row+1:] {
		if column < len(r.cells) && r.cells[column] != "" && !r.aside && len(r.cells) > min(1, len(s.rows[row].cells)-1) {
			texts = append(texts, r.cells[column])
		}
	}
	return texts
}

func (s *sample) evidence(texts ...string) *infer.Column {
	var c infer.Column
	for i := 0; i < len(texts) && !c.IsText(); i++ {
		c.Observe(texts[i], s.readings, &s.options.Rules)
	}
	return &c
}

// isValue reports whether text is a number, a date or a boolean.
func (s *sample) isValue(text string) bool {
	if len(text) <= len("yes") && !strings.ContainsAny(text, digits) { // No, NA and inf are titles too
		return false
	}
	return s.evidence(text).HasValues()
}

const digits = "0123456789"

func (s *sample) hasValue(r sampleRow) bool { return slices.ContainsFunc(r.cells, s.isValue) }

// isOverValues reports whether a column has values, and no text, after a row.
func (s *sample) isOverValues(row, column int) bool {
	return s.evidence(s.below(row, column)...).HasValues()
}

// fitsAmongValues reports whether text is a value, or one of the words that stand among them: NA or NaN.
func fitsAmongValues(text string, readings infer.Readings, o *format.Options) bool {
	if text == "" || o.IsMissing(text) {
		return true
	}
	var c infer.Column
	c.Observe("1", infer.Point, new(infer.Rules))
	c.Observe(text, readings, &o.Rules)
	return c.HasValues()
}
