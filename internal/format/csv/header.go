package csv

import (
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/samber/lo"

	"github.com/weft/weft/internal/format/infer"
)

// A verdict is what a row holds, to judge by the rows below it.
type verdict uint8

const (
	unknown  verdict = iota // nothing speaks for either
	names                   // of columns
	data                    // like the rest
	doubtful                // something speaks for data, but not enough
)

// isMarked reports whether a row's quotes set it apart as the header: it has them on every
// field, and the rows below don't. That is how weft writes a header that looks like data.
func (s *sample) isMarked(row int) bool {
	header, below := s.rows[row], s.rows[row+1:]
	if !header.isAllQuoted() || !header.needless && s.hasValue(header) {
		return false
	}
	return slices.ContainsFunc(below, func(r sampleRow) bool { return r.bare }) ||
		!slices.ContainsFunc(below, func(r sampleRow) bool { return r.needless })
}

// hasRowNames reports whether a row is the header of R's write.table, which puts a name in
// quotes before every row, and none in the header.
func (s *sample) hasRowNames(row int) bool {
	header := s.rows[row]
	if !header.isAllQuoted() || row+1 == len(s.rows) || s.options.Header != nil && !*s.options.Header {
		return false
	}
	seen, filled := map[string]bool{}, false
	for _, r := range s.rows[row+1:] {
		if r.isEmpty() {
			continue
		}
		_, quoted := between(r.fields[0], s.quote)
		if r.flawed || len(r.cells) != len(header.cells)+1 || !quoted || seen[r.cells[0]] {
			return false
		}
		seen[r.cells[0]] = true
		filled = filled || used(r.cells) == len(r.cells)
	}
	// Or else it is a title, in a file that quotes its text.
	next := s.rows[row+1]
	isTitle := next.isAllQuoted() && !s.hasValue(next) && (s.titlesValues(row+1) || len(header.cells) == 1 && isProse(header.cells[0]))
	return filled && !isTitle
}

// judge compares a row with those below it.
func (s *sample) judge(row int) verdict {
	if !slices.ContainsFunc(s.rows[row+1:], func(r sampleRow) bool { return r.filled > 0 }) {
		return s.judgeAlone(row)
	}
	var words, values, years []int // columns of values, by what the row has in them
	hasBlank := false
	for column, text := range s.rows[row].cells {
		below := s.below(row, column)
		evidence := s.evidence(below...)
		switch {
		case text == "" || !evidence.HasValues():
		case s.options.IsMissing(text) || strings.EqualFold(text, "inf"):
			hasBlank = true
		case s.isDate(text) && evidence.Allows(infer.Numbers):
			return names
		case !fitsAmongValues(text, s.readings, s.options), s.isBoolean(text) && !evidence.Allows(infer.Boolean):
			words = append(words, column)
		case isYear(text) && slices.ContainsFunc(below, func(text string) bool { return !isYear(text) }):
			years = append(years, column)
		default:
			values = append(values, column)
		}
	}
	switch {
	case len(words) > 0:
		// A row of data with a slip in it, such as 1,?,20, unless the names are id,1,2 or 0,1,label.
		if len(values) > len(words) && values[0] < words[len(words)-1] && !s.counts(row, values) {
			return doubtful
		}
		return names
	case len(values) > 0:
		return data
	case len(years) > 0:
		if s.counts(row, years) || !s.isOverYears(row, years) {
			return names
		}
		return doubtful
	case hasBlank || s.resemblesText(row):
		return doubtful
	}
	return unknown
}

func (s *sample) looksLikeData(row int) bool {
	v := s.judge(row)
	return v == data || v == doubtful
}

func (s *sample) judgeAlone(row int) verdict {
	words, years, values := 0, 0, 0
	for _, text := range s.rows[row].cells {
		switch {
		case isYear(text):
			years++
		case s.isValue(text):
			values++
		case !fitsAmongValues(text, s.readings, s.options):
			words++
		}
	}
	switch {
	case words == 0 && years+values > 0:
		return data
	case values > 0:
		return doubtful
	}
	return unknown
}

func (s *sample) isDate(text string) bool {
	c := s.evidence(text)
	return c.HasValues() && c.Allows(infer.Dates) && !c.Allows(infer.Numbers)
}

func (s *sample) isBoolean(text string) bool {
	c := s.evidence(text)
	return c.HasValues() && c.Allows(infer.Boolean)
}

func isYear(text string) bool {
	return len(text) == 4 && "1800" <= text && text < "2200" && strings.Trim(text, digits) == ""
}

// counts reports whether some cells of a row, two or more, count up or down by ones.
func (s *sample) counts(row int, columns []int) bool {
	previous := 0
	for i, column := range columns {
		n, err := strconv.Atoi(s.rows[row].cells[column])
		if err != nil || i > 0 && n != previous+1 && n != previous-1 {
			return false
		}
		previous = n
	}
	return len(columns) > 1
}

// isOverYears reports whether much of what some columns hold below a row could be years too.
func (s *sample) isOverYears(row int, columns []int) bool {
	all := lo.FlatMap(columns, func(column, _ int) []string { return s.below(row, column) })
	return 3*lo.CountBy(all, isYear) >= len(all)
}

// resemblesText reports whether more of a row's cells look like the text below them than like names.
func (s *sample) resemblesText(row int) bool {
	likeness := 0
	if slices.ContainsFunc(s.rows[row+1:], func(r sampleRow) bool { return r.aside && r.text == s.rows[row].text }) {
		likeness++
	}
	for column, text := range s.rows[row].cells {
		below := s.below(row, column)
		if text == "" || len(below) == 0 {
			continue
		}
		pattern, areCodes := sharedPattern(below)
		switch {
		case areCodes && isCode(text) && patternOf(text) == pattern, isOfSeries(text, below), recurs(text, below):
			likeness++
		case areCodes && !isCode(text) && len(below) > 1:
			return false
		case isUsualName(text):
			likeness--
		}
	}
	return likeness > 0
}

// usualNames come up as values too, but only where a table lists columns or settings.
var usualNames = []string{
	"category", "city", "code", "column", "country", "desc", "description", "field", "id", "key", "label", "name", "status", "text",
	"title", "type", "value", "word",
}

// isUsualName reports whether text is like name or user_id.
func isUsualName(text string) bool {
	return slices.Contains(usualNames, strings.ToLower(text[strings.LastIndexByte(text, '_')+1:]))
}

// recurs reports whether text is among the values below it, and not by chance.
func recurs(text string, below []string) bool {
	if !slices.Contains(below, text) || isUsualName(text) {
		return false
	}
	return len(text) > 1 || len(lo.Uniq(below)) < len(below)
}

// isOfSeries reports whether text and all below it are one word and a number: A1, A2, A3.
func isOfSeries(text string, below []string) bool {
	stem := strings.TrimRight(text, digits)
	isMember := func(text string) bool { return text != stem && strings.TrimRight(text, digits) == stem }
	return stem != "" && isMember(text) && lo.EveryBy(below, isMember)
}

// isCode reports whether text is more like an identifier or an address than a name such as Q1.
func isCode(text string) bool {
	return lo.CountBy([]rune(text), unicode.IsDigit) > 1 || strings.Contains(text, "@") || strings.Contains(text, "://")
}

// sharedPattern returns the pattern of some texts, if all are codes of one.
func sharedPattern(texts []string) (pattern string, ok bool) {
	pattern = patternOf(texts[0])
	return pattern, !slices.ContainsFunc(texts, func(text string) bool { return !isCode(text) || patternOf(text) != pattern })
}

// patternOf reduces TK-1001 to a-9.
func patternOf(text string) string {
	switch {
	case strings.Contains(text, "://"):
		return "://"
	case strings.Contains(text, "@"):
		return "@"
	case len(text) >= 8 && strings.Trim(text, digits+"abcdefABCDEF-") == "": // a hash or a UUID
		return strconv.Itoa(len(text)) + "x"
	}
	classes := []rune(text)
	for i, c := range classes {
		switch {
		case unicode.IsDigit(c):
			classes[i] = '9'
		case unicode.IsLetter(c):
			classes[i] = 'a'
		}
	}
	return string(slices.Compact(classes))
}
