package excel

import (
	"bytes"
	"encoding/binary"
	"io"
	"slices"
)

// A shorthand is the text of a sheet, in which a mark and a number stand for whatever a few bytes of
// XML can make long. So it takes no more memory than its XML, and is measured before it is spelt out.
type shorthand struct {
	blocks [][]byte // that are full
	last   []byte
	sealed int64 // the bytes in blocks
	saved  int64 // by the marks
}

// The marks are bytes that UTF-8 never has.
const (
	commasMark = 0xFC + iota
	zerosMark
	stringMark
	quotedStringMark
)

func (t *shorthand) len() int64 { return t.sealed + int64(len(t.last)) }

// spelledLen is the size of the text that it stands for.
func (t *shorthand) spelledLen() int64 { return t.len() + t.saved }

// addMark adds one that stands for so many bytes.
func (t *shorthand) addMark(mark byte, number, size int) {
	before := len(t.last)
	t.last = binary.AppendUvarint(append(t.last, mark), uint64(number))
	t.saved += int64(size - (len(t.last) - before))
}

// endField lets a new block start.
func (t *shorthand) endField() {
	const spare = 4 << 10 // for the field that fills it
	if len(t.last) >= blockBytes-spare {
		t.blocks, t.sealed = append(t.blocks, t.last), t.len()
		t.last = make([]byte, 0, blockBytes)
	}
}

// lines gives a line for each row, so that an error's line is the row's number. A row with no values
// is an empty line, which CSV skips, unless weft wrote it.
type lines struct {
	*grid
	unread [][]byte
	number int32
	left   int64 // of the first row's shorthand, if it has been started
	ready  bytes.Buffer
}

func (l *lines) Read(p []byte) (int, error) {
	for l.ready.Len() < len(p) && len(l.rows) > 0 {
		l.ready.Write(l.appendMore(l.ready.AvailableBuffer()))
	}
	if l.ready.Len() == 0 {
		return 0, io.EOF
	}
	return l.ready.Read(p)
}

// appendMore appends a line, or a part of a long one.
func (l *lines) appendMore(line []byte) []byte {
	r := l.rows[0]
	switch {
	case r.number != l.number:
	case r.first >= 0:
		if l.left == 0 {
			line, l.left = appendRepeated(line, ',', int(r.first)-l.first), r.size
		}
		for l.left > 0 {
			if len(line) > blockBytes {
				return line
			}
			line = l.spell(line)
		}
		line, l.rows = appendRepeated(line, ',', l.last-int(r.last)), l.rows[1:]
	case l.book.isOurs:
		line, l.rows = appendRepeated(line, ',', l.last-l.first), l.rows[1:]
	default:
		l.rows = l.rows[1:]
	}
	l.number++
	return append(line, "\r\n"...)
}

// spell appends the row's text up to its next mark, and what that stands for.
func (l *lines) spell(line []byte) []byte {
	if len(l.unread[0]) == 0 {
		l.unread = l.unread[1:]
	}
	text := l.unread[0][:min(int64(len(l.unread[0])), l.left)]
	used := slices.IndexFunc(text, func(c byte) bool { return c >= commasMark })
	if used < 0 {
		line, used = append(line, text...), len(text)
	} else {
		number, size := binary.Uvarint(text[used+1:])
		line = l.appendMarked(append(line, text[:used]...), text[used], int(number))
		used += 1 + size
	}
	l.unread[0], l.left = l.unread[0][used:], l.left-int64(used)
	return line
}

func (l *lines) appendMarked(line []byte, mark byte, number int) []byte {
	switch mark {
	case commasMark:
		return appendRepeated(line, ',', number)
	case zerosMark:
		return appendRepeated(line, '0', number)
	case stringMark:
		return append(line, l.book.strings.field(number)...)
	}
	return appendQuoted(line, l.book.strings.field(number))
}

func appendRepeated(dst []byte, c byte, n int) []byte {
	for range n {
		dst = append(dst, c)
	}
	return dst
}
