package csv

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/weft/weft/internal/base/fault"
	"github.com/weft/weft/internal/base/numtext"
	"github.com/weft/weft/internal/format"
)

// findTable returns the first row after any title, notes and empty rows.
func (s *sample) findTable() int {
	const mostAbove = 30
	o := s.options
	first := max(slices.IndexFunc(s.rows, func(r sampleRow) bool { return r.filled > 0 }), 0)
	if o.Header != nil && !*o.Header {
		// Every row is data, and in a file of one column so is an empty line.
		if wide := slices.IndexFunc(s.rows, func(r sampleRow) bool { return len(r.cells) > 1 }); wide >= 0 && wide <= first {
			return wide
		}
		return 0
	}
	if len(s.rows) == 0 || o.SkipLines != nil || s.hasRowNames(first) || s.isMarked(first) && s.fitsMost(first) {
		return first
	}
	for row := first + 1; row < min(len(s.rows), mostAbove); row++ {
		if s.startsTable(first, row) {
			return row
		}
	}
	return first
}

// startsTable reports whether a row is a header, and those from top down to it are none.
func (s *sample) startsTable(top, row int) bool {
	header, above := s.rows[row], s.rows[top:row]
	width := used(header.cells)
	isFull := func(r sampleRow) bool {
		return len(r.cells) >= width && 2*r.filled > width && !strings.HasPrefix(r.text, "#")
	}
	if header.filled < max(width-1, 2) || header.flawed || slices.ContainsFunc(above, isFull) || !s.fitsMost(row) ||
		header.spaced && header.startsWithHash() {
		return false
	}
	if s.hasValue(header) && !s.namesPeriods(top, row) {
		return false
	}
	overValues, setApart := s.titlesValues(row), s.rows[row-1].isEmpty()
	for _, r := range above {
		narrow := len(r.cells) < width
		sparse := 2*r.filled <= width && r.cells[0] != ""
		var isNote bool
		switch {
		case r.isEmpty(), strings.HasPrefix(r.cells[0], "#") && (narrow || sparse || r.spaced && (overValues || !header.spaced)):
			isNote = true
		case len(r.cells) == 1:
			isNote = !header.spaced || overValues
		case setApart || overValues:
			isNote = narrow || sparse
		default: // a spreadsheet pads a title with separators
			isNote = r.filled == 1 && header.filled == width &&
				(width > 2 || r.isLone() && (isProse(r.cells[0]) || !slices.ContainsFunc(s.rows[row:], sampleRow.isLone)))
		}
		if !isNote {
			return false
		}
	}
	return true
}

// namesPeriods reports whether a row below notes has years or dates for names, and no other values.
func (s *sample) namesPeriods(top, row int) bool {
	isOther := func(text string) bool { return s.isValue(text) && !isYear(text) && !s.isDate(text) }
	isWide := func(r sampleRow) bool { return r.filled > 1 }
	return !slices.ContainsFunc(s.rows[row].cells, isOther) &&
		(s.rows[row-1].isEmpty() || s.rows[row-1].startsWithHash() || !slices.ContainsFunc(s.rows[top:row], isWide)) &&
		s.judge(row) == names
}

// titlesValues reports whether a row has a cell over a column of values.
func (s *sample) titlesValues(row int) bool {
	for column, text := range s.rows[row].cells {
		if text != "" && s.isOverValues(row, column) {
			return true
		}
	}
	return false
}

func isProse(text string) bool { return len(strings.Fields(text)) > 2 || strings.Contains(text, ":") }

// skipTitle tells of the lines above the table, and fails if they may be more than notes.
func (s *sample) skipTitle(head *format.Block) error {
	above := slices.DeleteFunc(slices.Clone(s.rows[:s.first]), func(r sampleRow) bool { return r.isEmpty() })
	if len(above) == 0 {
		return nil
	}
	title := fault.Shorten(cmp.Or(above[0].cells...), 40)
	if s.mayBeData(above, head.File) {
		advice := ""
		if len(above[0].cells) == 1 {
			advice = "; if the file has one column, give the separator option a character that it lacks"
		}
		return head.Fail(above[0].from, fmt.Sprintf("%q may be a title or part of the table; the skip lines option says how many lines precede the header, "+
			"%d if it is a title%s", title, s.first, advice))
	}
	s.options.Warnf("%s: skipped %s above the header, starting with %q; the skip lines option overrides this",
		head.File, numtext.Plural(s.first, "line"), title)
	return nil
}

// mayBeData reports whether the lines above the table could as well be a header and its rows.
func (s *sample) mayBeData(above []sampleRow, file string) bool {
	above = slices.DeleteFunc(slices.Clone(above), func(r sampleRow) bool { return strings.HasPrefix(r.cells[0], "#") })
	if len(above) == 0 {
		return false
	}
	if s.isTable(above) {
		return true
	}
	if s.rows[s.first-1].isEmpty() || s.titlesValues(s.first) {
		return false
	}
	if s.options.Header == nil && s.judge(s.first) == doubtful {
		return true
	}
	// The lines stand right above a table of text. A title has a capital.
	title := above[0]
	initial, _ := utf8.DecodeRuneInString(cmp.Or(title.cells...))
	isLower := unicode.IsLower(initial)
	hasProse := slices.ContainsFunc(above, func(r sampleRow) bool { return isProse(r.cells[0]) })
	if len(title.cells) > 1 {
		return !hasProse && (isLower || len(title.cells) == 2 && (len(above) > 1 || !strings.Contains(title.cells[0], " ")))
	}
	// Or else there is one column, whose values are lists. A writer would have put them in quotes
	// if they had commas, and tabs are in no list.
	switch {
	case s.options.Separator == 0 && s.sharesText(s.first):
		return true
	case s.options.Separator != 0 || s.separator == '\t' && format.IsTabbed(file):
		return !hasProse && (isLower || len(above) > 1)
	}
	return !hasProse || s.separator != ','
}

// sharesText reports whether a row's text comes up again below it, in any column.
func (s *sample) sharesText(row int) bool {
	return slices.ContainsFunc(s.rows[row+1:], func(r sampleRow) bool {
		return slices.ContainsFunc(s.rows[row].cells, func(text string) bool { return text != "" && recurs(text, r.cells) })
	})
}

// isTable reports whether some rows are a header over a column of values.
func (s *sample) isTable(rows []sampleRow) bool {
	if len(rows) < 3 || rows[0].filled < 2 || s.hasValue(rows[0]) {
		return false
	}
	for column := range rows[0].cells {
		if !slices.ContainsFunc(rows[1:], func(r sampleRow) bool { return column >= len(r.cells) || !s.isValue(r.cells[column]) }) {
			return true
		}
	}
	return false
}
