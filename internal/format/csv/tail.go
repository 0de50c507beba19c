package csv

import (
	"bytes"
	"cmp"
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/weft/weft/internal/format"
	"github.com/weft/weft/internal/format/infer"
)

// A footer has at most so many lines, of so many bytes each.
const footerLines, footerWidth = 8, 1000

// Cut holds the last lines back, so that a footer, and the empty rows around it, all land in
// the file's last block.
func (s *syntax) Cut(text string) int {
	if len(text) >= format.MaxRowBytes/4 {
		return s.lastLineEnd(text)
	}
	return s.tail(text[:strings.LastIndexByte(text, s.lineEnd)+1])
}

// tail returns the start of a row that precedes all the last lines that could be, or surround, a footer.
func (s *syntax) tail(text string) int {
	end := len(text)
	for filled := 0; end > 0; {
		start := strings.LastIndexByte(text[:end-1], s.lineEnd) + 1
		line := s.trimEmpty(text[start:end])
		// With one column, empty lines are NULLs, of which there may be no end.
		if line != "" || len(s.names) < 2 {
			filled++
		}
		if filled > footerLines || len(line) > footerWidth {
			break
		}
		end = start
	}
	return s.lastLineEnd(text[:end])
}

// trimEmpty removes the empty fields and rows that end text.
func (d dialect) trimEmpty(text string) string {
	end := len(text)
	for end > 0 && (d.isDelimiter(text[end-1]) || d.isPadding(text[end-1])) {
		end--
	}
	return text[:end]
}

// findEnd finds where the table ends in the file's last block.
func (r *reader) findEnd() {
	x := &r.index
	// That is how weft marks last rows that are meant, and a spreadsheet would have left other traces.
	isOpen := !r.sheet && !strings.HasSuffix(x.text, "\n")
	if !isOpen && len(r.names) > 1 {
		r.dropEmptyRows()
	}
	from := r.tail(x.text)
	stop := x.scan(from, len(x.text))
	if stop != noStop || x.start(x.count()) < len(x.text) {
		return
	}
	least := surely // of the rows so far, from the end
	found := false
	for line := x.count() - 1; line >= 0 && least != hardly; line-- {
		switch {
		case x.isComment(line):
		case r.trimEmpty(x.line(line)) != "":
			least, found = min(least, r.likeFooter(x.contents(line))), true
		case found:
			// weft writes a row of NULLs like this, so other gaps say more.
			mayBeNulls := !r.sheet && int(x.Lines[line+1]-x.Lines[line]) == len(r.names)
			if least == surely && (!mayBeNulls || !r.marked) || len(r.names) > 1 && !r.gapped && !mayBeNulls {
				r.footer, r.footerSign = x.start(line), "follows an empty one at the end of the file"
			}
		}
	}
	if r.footerSign == "" && !isOpen && len(r.names) > 1 {
		r.findClosingLine()
	}
}

// findClosingLine looks for a footer of one line, right below the indexed rows.
func (r *reader) findClosingLine() {
	x := &r.index
	last := x.count() - 1
	if last < 0 || x.isComment(last) || strings.HasPrefix(x.line(last), "#") {
		return
	}
	cells, start := x.contents(last), x.start(last)
	switch {
	case used(cells) == 1 && isRemark(cells[0]) && (r.typed[0] || rowCount.MatchString(cells[0])):
		r.footer, r.footerSign = start, "is a remark at the end of the file"
	case isTotal(cmp.Or(cells...)) && r.sumsUp(cells, start):
		r.footer, r.footerSign = start, "has totals at the end of the file"
	}
}

// sumsUp reports whether a number in the last row is the sum of those above it or, where earlier
// blocks have the rest of them, is more than that.
func (r *reader) sumsUp(totals []string, start int) bool {
	x := &r.index
	x.scan(0, len(x.text))
	sums, rows := make([]float64, len(totals)), 0
	for ; rows < x.count() && x.start(rows) < start; rows++ {
		cells := x.contents(rows)
		for i := range min(len(cells), len(sums)) {
			sums[i] += r.amount(cells[i])
		}
	}
	for i, sum := range sums {
		const rounding = 1e-3
		share := sum / r.amount(totals[i]) // of the total; not finite if there is none
		if rows > 1 && share > 0 && share < 1+rounding && (share > 1-rounding || !r.block.First) {
			return true
		}
	}
	return false
}

// amount reads a number as a spreadsheet shows it, or gives 0.
func (s *syntax) amount(text string) float64 {
	if s.readings&infer.Comma != 0 && strings.Contains(text, ",") {
		text = strings.ReplaceAll(strings.ReplaceAll(text, ".", ""), ",", ".")
	}
	n, err := strconv.ParseFloat(strings.ReplaceAll(text, ",", ""), 64)
	if err != nil || math.IsNaN(n) {
		return 0
	}
	return n
}

// mayEndTable reports whether the last line of some rows could be taken for padding or a footer.
func (w *writer) mayEndTable(rows []byte) bool {
	line := rows[:len(rows)-1]
	line = bytes.TrimLeft(line[bytes.LastIndexByte(line, '\n')+1:], string(w.separator))
	label, rest, _ := strings.Cut(strings.TrimRight(string(line), string(w.separator)), string(w.separator))
	label = strings.Trim(label, `"`)
	return len(line) == 0 || isTotal(label) || isRemark(label) && (rest == "" || line[0] == '"')
}

// endsInNulls reports whether the last of some rows has only separators, and notes whether any has more.
func (w *writer) endsInNulls(rows []byte) bool {
	filled := len(bytes.TrimRight(rows, string([]byte{w.separator, '\n'})))
	if filled > 0 {
		w.hasValues.Store(true)
	}
	return filled == 0 || bytes.Count(rows[filled:], []byte{'\n'}) > 1
}

// dropEmptyRows leaves out the rows of bare separators with which a spreadsheet pads its range.
func (r *reader) dropEmptyRows() {
	x := &r.index
	end := len(r.trimEmpty(x.text))
	switch {
	case end > 0:
		end = min(r.endOfLine(x.text, end)+1, len(x.text))
	case !r.sheet: // nothing is padded, as in the result of an aggregate of no rows
		return
	}
	if strings.IndexByte(x.text[end:], r.separator) >= 0 {
		r.options.Warnf("%s: left out the rows at its end that have only separators; with the skip lines option, even at 0, they are rows of NULLs", r.block.File)
	}
	x.text = x.text[:end]
}

// A likelihood is how much a line looks like part of a footer.
type likelihood uint8

const (
	hardly likelihood = iota
	possibly
	surely
)

func (s *syntax) likeFooter(cells []string) likelihood {
	first, lone := cells[0], used(cells) == 1
	switch {
	case len(s.names) == 1:
		if isRemark(first) && (s.typed[0] || rowCount.MatchString(first)) {
			return surely
		}
	case len(cells) < s.named, isRemark(first) && (lone || s.hasMisfit(cells, 0)):
		return surely
	case isRemark(first), isTotal(first), lone && !fitsAmongValues(first, s.readings, s.options):
		return possibly
	}
	return hardly
}

var (
	rowCount = regexp.MustCompile(`(?i)\d (rows?|records?|lines?)\b`)
	remark   = regexp.MustCompile(`(?i)^[(*#]|: |^(generated|exported|printed|created|end of)\b`)
	total    = regexp.MustCompile(`(?i)^((grand )?totals?\b|(sum|count):?$)`)
)

func isTotal(label string) bool { return total.MatchString(label) }

// isRemark reports whether text reads like what exports say below their tables.
func isRemark(text string) bool {
	return strings.Contains(text, " ") && (remark.MatchString(text) || rowCount.MatchString(text))
}
