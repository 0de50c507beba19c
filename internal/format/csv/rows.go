package csv

import (
	"cmp"
	"fmt"
	"strings"
	"sync"

	"github.com/weft/weft/internal/base/numtext"
	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/format"
	"github.com/weft/weft/internal/format/infer"
)

// A reader goes through one block, a batch of rows at a time.
type reader struct {
	*syntax
	block      *format.Block
	index      index
	rows       []int32 // for each, the place in index.Ends that precedes its first field
	footer     int     // the offset of what may be one, or the end of the text
	footerSign string  // what shows that it is one

	cells     []cell // of one column
	hasSpaces bool   // it may matter whether they were taken with the spaces around them
}

var readers = sync.Pool{New: func() any {
	return &reader{cells: make([]cell, vec.BatchRows)}
}}

// each calls visit for each batch of a block's rows that have the right fields.
func (s *syntax) each(b *format.Block, visit func(*reader) error) error {
	r := readers.Get().(*reader)
	x := &r.index
	r.syntax, r.block, x.dialect, x.text, x.padded = s, b, s.dialect, b.Text, b.Padded()
	defer func() {
		r.syntax, r.block, x.text, x.padded = nil, nil, "", nil
		readers.Put(r)
	}()
	r.footer, r.footerSign = len(b.Text), ""
	if b.Last && s.options.SkipLines == nil {
		r.findEnd()
	}
	for from := 0; from < len(x.text); from = x.start(x.count()) {
		stop := x.scan(from, vec.BatchRows)
		if err := r.selectRows(); err != nil {
			return x.withOtherQuotings(err, s.options)
		}
		if len(r.rows) > 0 {
			if err := visit(r); err != nil {
				return err
			}
		}
		if err := stop.failure(b, x.start(x.count())); err != nil {
			return x.withOtherQuotings(err, s.options)
		}
	}
	return nil
}

func (s stop) failure(b *format.Block, offset int) error {
	switch s {
	case unclosedQuote:
		return b.Fail(offset, "a quote is never closed"+quoteAdvice)
	case tooWide:
		return b.Fail(offset, fmt.Sprintf("the row has more than the limit of %d columns", format.MaxColumns))
	case noStop:
	}
	return nil
}

func (r *reader) selectRows() error {
	x, width := &r.index, int32(len(r.names))
	r.rows = r.rows[:0]
	if err := r.checkQuotes(); err != nil {
		return err
	}
	// Only a line's first byte and its size are looked at, unless they arouse suspicion.
	hash, headerSize := cmp.Or(r.options.Comment, '#'), int32(len(r.header))+1
	nearEnd := x.start(x.count()) > r.footer
	flaws := x.flaws
	for line, last := range x.Lines[1:] {
		first, flawed := x.Lines[line], false
		for ; len(flaws) > 0 && flaws[0] < x.Ends[last]; flaws = flaws[1:] {
			flawed = true
		}
		before := x.Ends[first]
		initial := x.padded[before+1]
		likeHeader := uint32(x.Ends[last]-before-headerSize) < 2 && r.header != "" && initial == r.header[0] // with or without a CR
		if last-first == width && !flawed && initial != hash && !likeHeader && !nearEnd {
			r.rows = append(r.rows, first)
		} else if err := r.examine(line, flawed); err != nil {
			return err
		}
	}
	return nil
}

// examine selects, passes or rejects a line that may be no ordinary row.
func (r *reader) examine(line int, flawed bool) error {
	x, width := &r.index, len(r.names)
	first, last := x.Lines[line], x.Lines[line+1]
	fields := int(last - first)
	filled := fields
	for filled > 0 && isNull(x.cell(first+int32(filled)-1)) {
		filled--
	}
	inFooter := x.start(line) >= r.footer
	var reason string
	switch {
	case x.isComment(line), filled == 0 && (fields != width || inFooter):
		return nil
	case inFooter:
		reason = "the line " + r.footerSign + ", and looks like a footer" + footerAdvice +
			", and the skip lines option, even at 0, makes it a row"
	case flawed:
		reason = flawedQuote + r.hint(line)
	case fields < width || filled > width:
		reason = fmt.Sprintf("the row has %s where %d are expected, with %q as the separator", numtext.Plural(fields, "field"), width, r.separator) + r.hint(line)
	case r.options.Comment == 0 && r.looksLikeComment(line):
		reason = "the line starts with # and doesn't look like a row" + commentAdvice
	case r.header != "" && x.line(line) == r.header:
		reason = "the line repeats the header, as if files were joined; the skip bad rows option leaves it out"
	default:
		r.rows = append(r.rows, first)
		return nil
	}
	return r.block.Reject(x.start(line), x.start(line+1), reason)
}

const (
	commentAdvice = "; the comment option says whether lines that start with # are comments"
	footerAdvice  = "; the skip bad rows option leaves out a footer"
)

// hint names what a broken row may really be.
func (r *reader) hint(line int) string {
	x := &r.index
	switch {
	case r.options.Comment == 0 && (r.commented || strings.HasPrefix(x.line(line), "#")):
		return commentAdvice
	case r.block.Last && int(x.Lines[line+1]-x.Lines[line]) < len(r.names) && strings.IndexByte(x.text[x.start(line+1):], r.separator) < 0:
		return footerAdvice
	}
	return ""
}

// looksLikeComment reports whether a line with the right number of fields is more likely
// prose after a # than a row. #1, #N/A and #ff0000 are values.
func (r *reader) looksLikeComment(line int) bool {
	x := &r.index
	if x.text[x.start(line)] != '#' {
		return false
	}
	cells := x.contents(line)
	if strings.HasPrefix(cells[0], "# ") {
		return r.commented || r.hasMisfit(cells, 0)
	}
	return strings.Contains(cells[0], " ") && r.hasMisfit(cells, 1)
}

// hasMisfit reports whether a row has text, from a column on, where the first rows have values.
func (s *syntax) hasMisfit(cells []string, from int) bool {
	for i := from; i < min(len(cells), len(s.typed)); i++ {
		if s.typed[i] && !fitsAmongValues(cells[i], s.readings, s.options) {
			return true
		}
	}
	return false
}

// contents returns the text of a line's cells.
func (x *index) contents(line int) []string {
	cells := make([]string, 0, x.Lines[line+1]-x.Lines[line])
	for i := x.Lines[line]; i < x.Lines[line+1]; i++ {
		cells = append(cells, x.content(x.cell(i)))
	}
	return cells
}

// column returns the cells of one column, with or without the spaces around unquoted text.
func (r *reader) column(column int, spaced bool) infer.Cells {
	cells, ends, text := r.cells[:len(r.rows)], r.index.Ends[column:], r.index.padded
	r.hasSpaces = false
	if r.index.Dressed == 0 && (r.index.DressedLast == 0 || column < len(r.names)-1) {
		for i, first := range r.rows {
			bounds := ends[first : first+2]
			c := cell{From: bounds[0] + 1, To: bounds[1]}
			if c.From == c.To {
				c = cell{}
			}
			cells[i] = c
		}
		return infer.Cells{Text: text, Spans: cells}
	}
	if !r.quickCells(cells, ends) {
		r.hasSpaces = true
		for i, c := range cells {
			switch place := r.rows[i] + int32(column); {
			case c != doubtfulCell:
			case spaced:
				cells[i] = r.index.spacedCell(place)
			default:
				cells[i] = r.index.cell(place)
			}
		}
	}
	return infer.Cells{Text: text, Spans: cells}
}

var doubtfulCell = cell{From: -1}

// quickCells finds those that are bare or tight in quotes, and reports whether all were. It makes
// no calls, so its loop stays in registers.
func (r *reader) quickCells(cells []cell, ends []int32) (all bool) {
	rows, text, quote, low := r.rows[:len(cells)], r.index.padded, r.quote, r.low()
	all = true
	for i, first := range rows {
		bounds := ends[first:][:2]
		from, to := bounds[0]+1, bounds[1]
		if from == to {
			cells[i] = cell{}
			continue
		}
		head, tail := text[from], text[to-1]
		if tail == '\r' && to-from > 1 {
			to--
			tail = text[to-1]
		}
		switch {
		case head > low && tail > low:
			cells[i] = cell{From: from, To: to}
		case head == quote && tail == quote && to-from > 1:
			cells[i] = cell{From: from + 1, To: to - 1}
		default:
			cells[i], all = doubtfulCell, false
		}
	}
	return all
}
