package csv

import (
	"math/bits"
	"slices"
	"strings"

	"github.com/weft/weft/internal/format"
)

// A dialect is the bytes that end a field and a line.
type dialect struct{ separator, lineEnd byte }

func (d dialect) isDelimiter(c byte) bool { return c == d.separator || c == d.lineEnd }

func (d dialect) isPadding(c byte) bool {
	return (c == ' ' || c == '\t' || c == '\r' || c == '\n') && !d.isDelimiter(c)
}

// opensField reports whether only padding precedes a quote in its field. Any other
// quote outside quotes is plain text, as in 5" pipe.
func (d dialect) opensField(text string, at int) bool {
	for at > 0 && d.isPadding(text[at-1]) {
		at--
	}
	return at == 0 || d.isDelimiter(text[at-1])
}

// endsField reports whether only padding is left of a field.
func (d dialect) endsField(text string, at int) bool {
	for at < len(text) && d.isPadding(text[at]) {
		at++
	}
	return at >= len(text) || d.isDelimiter(text[at])
}

// An index finds the delimiters of some lines, 64 bytes at a time. A line here is a row,
// and so may have line breaks within quotes.
type index struct {
	dialect
	text   string
	padded []byte

	ends  []int32 // the offset before the first line, then that of each delimiter
	lines []int32 // 0, then for each line the place in ends of its last delimiter
	flaws []int32 // the offsets of text that follows a closing quote

	// These carry over from one word of the masks to the next.
	inside, afterBreak, afterClose uint64
}

// A stop is why an index could go no further than its lines.
type stop uint8

const (
	noStop stop = iota
	unclosedQuote
	tooWide
)

// count returns the number of lines.
func (x *index) count() int { return len(x.lines) - 1 }

// start returns the offset of a line, which may be the one after the last.
func (x *index) start(line int) int { return min(int(x.ends[x.lines[line]])+1, len(x.text)) }

// scan indexes up to so many lines from an offset: at least one, unless it stops.
func (x *index) scan(from, lines int) stop {
	const step, enoughFields = 1024, 1 << 19
	x.ends, x.lines, x.flaws = append(x.ends[:0], int32(from-1)), append(x.lines[:0], 0), x.flaws[:0]
	x.inside, x.afterBreak, x.afterClose = 0, 1, 0
	var buffer [step / 64]masks
	for ; from < len(x.text); from += step {
		size := min(step, len(x.text)-from)
		words := buffer[:(size+63)/64]
		classify(words, x.padded[from:from+64*len(words)], x.separator, x.lineEnd)
		if tail := size % 64; tail != 0 {
			last, keep := &words[len(words)-1], uint64(1)<<tail-1
			*last = masks{last.separators & keep, last.lineEnds & keep, last.quotes & keep}
		}
		x.record(words, from)
		if x.count() >= lines || x.count() > 0 && len(x.ends) > enoughFields {
			x.lines = x.lines[:min(len(x.lines), lines+1)]
			return noStop
		}
		if len(x.ends)-int(x.lines[x.count()]) > format.MaxColumns+step {
			return tooWide
		}
	}
	if x.inside != 0 {
		return unclosedQuote
	}
	if x.start(x.count()) < len(x.text) {
		x.ends, x.lines = append(x.ends, int32(len(x.text))), append(x.lines, int32(len(x.ends)))
	}
	return noStop
}

func (x *index) record(words []masks, offset int) {
	n := len(x.ends)
	ends := slices.Grow(x.ends, 64*len(words)+8)
	ends = ends[:cap(ends)]
	for i, m := range words {
		base, delimiters := int32(offset+64*i), m.separators|m.lineEnds
		if m.quotes|x.inside|x.afterClose != 0 {
			delimiters &^= x.quoted(m.quotes, delimiters, int(base))
		} else {
			x.afterBreak = delimiters >> 63
		}
		for e := m.lineEnds & delimiters; e != 0; e &= e - 1 {
			x.lines = append(x.lines, int32(n-1+bits.OnesCount64(delimiters&(e^(e-1)))))
		}
		// Writing in fours, past the count, spares a branch that is hard to predict.
		at := n
		for n += bits.OnesCount64(delimiters); at < n; at += 4 {
			four := (*[4]int32)(ends[at:])
			four[0], delimiters = base+int32(bits.TrailingZeros64(delimiters)), delimiters&(delimiters-1)
			four[1], delimiters = base+int32(bits.TrailingZeros64(delimiters)), delimiters&(delimiters-1)
			four[2], delimiters = base+int32(bits.TrailingZeros64(delimiters)), delimiters&(delimiters-1)
			four[3], delimiters = base+int32(bits.TrailingZeros64(delimiters)), delimiters&(delimiters-1)
		}
	}
	x.ends = ends[:n]
}

// quoted marks the bytes of a word that are within quotes. Each quote flips the state,
// except for one that would open where no field starts.
func (x *index) quoted(quotes, delimiters uint64, base int) (inside uint64) {
	for checked := uint64(0); ; {
		inside = prefixXor(quotes) ^ x.inside
		unusual := quotes & inside &^ ((delimiters|quotes)<<1 | x.afterBreak | checked)
		if unusual == 0 {
			break
		}
		if bit := unusual & -unusual; x.opensField(x.text, base+bits.TrailingZeros64(bit)) {
			checked |= bit
		} else {
			quotes &^= bit
		}
	}
	closers := quotes &^ inside
	for after := (closers<<1 | x.afterClose) &^ (delimiters | quotes); after != 0; after &= after - 1 {
		if at := base + bits.TrailingZeros64(after); !x.endsField(x.text, at) {
			x.flaws = append(x.flaws, int32(at))
		}
	}
	x.inside, x.afterBreak, x.afterClose = -(inside >> 63), (delimiters|quotes)>>63, closers>>63
	return inside
}

// prefixXor sets each bit to the parity of the bits up to it.
func prefixXor(w uint64) uint64 {
	w ^= w << 1
	w ^= w << 2
	w ^= w << 4
	w ^= w << 8
	w ^= w << 16
	return w ^ w<<32
}

// A cell is a field's content, without padding or quotes. The zero cell is NULL.
type cell struct{ from, to int32 }

func (c cell) isNull() bool { return c.to == 0 }

// cell returns the field that follows ends[i].
func (x *index) cell(i int32) cell {
	from, to := x.ends[i]+1, x.ends[i+1]
	for from < to && x.isPadding(x.text[to-1]) {
		to--
	}
	for from < to && x.isPadding(x.text[from]) {
		from++
	}
	switch {
	case from == to:
		return cell{}
	case x.text[from] == '"' && to-from > 1:
		return cell{from + 1, to - 1}
	}
	return cell{from, to}
}

// content returns a cell's text, which is a view unless it has doubled quotes.
func (x *index) content(c cell) string {
	if c.from > 0 && x.text[c.from-1] == '"' {
		return strings.ReplaceAll(x.text[c.from:c.to], `""`, `"`)
	}
	return x.text[c.from:c.to]
}

// lastLineEnd returns the offset after the last line end that is outside quotes, or 0.
func (d dialect) lastLineEnd(text string) int {
	if !strings.Contains(text, `"`) {
		return strings.LastIndexByte(text, d.lineEnd) + 1
	}
	for reach := 4 << 10; reach < len(text); reach *= 8 {
		if end := d.lastLineEndFrom(text, d.firstOutside(text, len(text)-reach)); end > 0 {
			return end
		}
	}
	return d.lastLineEndFrom(text, 0)
}

// firstOutside returns an offset past from that is outside quotes whatever came before,
// or the end. A lone quote after plain text gives one: it either closes, or is plain too.
func (d dialect) firstOutside(text string, from int) int {
	for {
		i := strings.IndexByte(text[from:], '"')
		if from += i + 1; i < 0 || from == len(text) {
			return len(text)
		}
		if before := text[from-2]; before != '"' && text[from] != '"' && !d.isDelimiter(before) && !d.isPadding(before) {
			return from
		}
	}
}

func (d dialect) lastLineEndFrom(text string, at int) (end int) {
	for closed := -1; ; {
		plain, _, found := strings.Cut(text[at:], `"`)
		if i := strings.LastIndexByte(plain, d.lineEnd); i >= 0 {
			end = at + i + 1
		}
		if !found {
			return end
		}
		quote := at + len(plain)
		if at = quote + 1; quote == closed || d.opensField(text, quote) {
			i := strings.IndexByte(text[at:], '"')
			if i < 0 {
				return end
			}
			at += i + 1
			closed = at
		}
	}
}
