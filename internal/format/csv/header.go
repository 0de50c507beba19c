package csv

import (
	"slices"
	"strings"

	"github.com/weft/weft/internal/format"
	"github.com/weft/weft/internal/format/infer"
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
	for row := first + 1; o.SkipLines == nil && row < min(len(s.rows), mostAbove); row++ {
		if s.startsTable(first, row) {
			return row
		}
	}
	return first
}

// startsTable reports whether a row is a header, and those from top down to it are none.
func (s *sample) startsTable(top, row int) bool {
	header := s.rows[row]
	width, below := used(header.cells), 0
	for _, r := range s.rows[row+1:] {
		below += min(r.filled, 1)
	}
	if width < 2 || header.filled < width-1 || header.filled < 2 || header.flawed || below == 0 || 2*s.alike(row) <= below ||
		slices.ContainsFunc(header.cells, s.isValue) || header.spaced && strings.HasPrefix(header.cells[0], "# ") {
		return false
	}
	overValues := false
	for column := range header.cells {
		overValues = overValues || header.cells[column] != "" && s.holdsValues(row+1, column)
	}
	setApart := s.rows[row-1].filled == 0
	return !slices.ContainsFunc(s.rows[top:row], func(r sampleRow) bool {
		narrow := len(r.cells) < width
		sparse := 2*r.filled <= width && r.cells[0] != ""
		switch {
		case r.filled == 0, strings.HasPrefix(r.cells[0], "#") && (narrow || sparse || overValues && r.spaced):
			return false
		case len(r.cells) == 1:
			return header.spaced && !overValues
		}
		return !narrow && !sparse || !setApart && !overValues
	})
}

// isValue reports whether text is a number, a date or a boolean.
func (s *sample) isValue(text string) bool {
	if len(text) <= len("yes") && !strings.ContainsAny(text, "0123456789") { // No, NA and inf are titles too
		return false
	}
	var c infer.Column
	c.Observe(text, s.readings, &s.options.Rules)
	return c.HasValues()
}

func (s *sample) isDate(text string) bool {
	var c infer.Column
	c.Observe(text, s.readings, &s.options.Rules)
	return c.Allows(infer.Dates) && !c.Allows(infer.Numbers)
}

// holdsValues reports whether a column has values, and no text, from a row on.
func (s *sample) holdsValues(row, column int) bool { return s.evidence(row, column).HasValues() }

func (s *sample) evidence(row, column int) *infer.Column {
	var c infer.Column
	for _, r := range s.rows[row:] {
		if column < len(r.cells) && r.cells[column] != "" && len(r.cells) > min(1, len(s.rows[row-1].cells)-1) {
			c.Observe(r.cells[column], s.readings, &s.options.Rules)
		}
	}
	return &c
}

// hasHeader reports whether the first row holds names. It does unless it looks like the rest.
func (s *sample) hasHeader() bool {
	o, cells := s.options, s.rows[s.first].cells
	if o.Header != nil {
		return *o.Header
	}
	if o.Schema != nil {
		names := format.NamesOf(o.Schema)
		return slices.ContainsFunc(cells, func(title string) bool { _, found := names.Find(title); return found }) ||
			!s.fits(cells) && !slices.ContainsFunc(cells, s.isValue)
	}
	alone, likeData := s.first+1 == len(s.rows), false
	for column, text := range cells {
		switch isValue, overValues := s.isValue(text), s.holdsValues(s.first+1, column); {
		case !isValue && (overValues || alone) && text != "" && !o.IsMissing(text):
			return true
		case isValue && overValues && s.isDate(text) && s.evidence(s.first+1, column).Allows(infer.Numbers): // dates over numbers
			return true
		case isValue && (overValues || alone) && !s.isYearOverOthers(column):
			likeData = true
		}
	}
	return !likeData
}

// isYearOverOthers recognises a header such as country,2023,2024.
func (s *sample) isYearOverOthers(column int) bool {
	isYear := func(r sampleRow) bool {
		return column < len(r.cells) && len(r.cells[column]) == 4 && "1800" <= r.cells[column] && r.cells[column] < "2200"
	}
	below := s.rows[s.first+1:]
	return isYear(s.rows[s.first]) && slices.ContainsFunc(below, func(r sampleRow) bool { return r.filled > 0 && !isYear(r) })
}
