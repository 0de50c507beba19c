package excel

import (
	"bytes"
	"encoding/xml"
	"errors"
	"io"
	"slices"
	"unicode/utf8"
)

// A scanner reads the XML of a large part. It takes tags and plain text from its buffer as they
// lie there, which is ten times as fast as package xml, and leaves everything else to that.
// After an error it is at the end of every element.
type scanner struct {
	part   *part
	buffer []byte
	rest   []byte // of the buffer, still to be scanned
	err    error

	depth   int // how many elements are open
	hasRoot bool
	// These are of the latest start tag, and last until the scanner moves. Names have no prefix.
	name       []byte
	attributes []attribute
	isEmpty    bool // it is its own end tag
}

type attribute struct{ name, value []byte }

// next moves to the next element within the one that is open at a depth, or in the whole part for 0.
func (s *scanner) next(depth int) bool {
	for s.err == nil && s.depth >= depth {
		if s.step(nil) {
			return true
		}
	}
	return false
}

// skip moves to the end of the element that has just started.
func (s *scanner) skip() {
	for depth := s.depth; s.err == nil && s.depth >= depth; {
		s.step(nil)
	}
}

// appendContent is skip, and keeps the text.
func (s *scanner) appendContent(dst []byte) []byte {
	for depth := s.depth; s.err == nil && s.depth >= depth; {
		s.step(&dst)
		if len(dst) > maxTextBytes {
			s.err = errLong
		}
	}
	return dst
}

// failure returns nil at the proper end of the part.
func (s *scanner) failure() error {
	if s.err == nil || s.err == io.EOF && s.hasRoot && s.depth == 0 { //nolint:errorlint // a reader's own
		return nil
	}
	return s.part.failure(s.err)
}

// attribute returns nil if the latest start tag lacks it.
func (s *scanner) attribute(name string) []byte {
	for _, a := range s.attributes {
		if string(a.name) != name {
			continue
		}
		if classOf(a.value)&special != 0 {
			return s.appendText(nil, a.value)
		}
		return a.value
	}
	return nil
}

// step passes some text and the markup after it, and reports whether an element has started.
func (s *scanner) step(text *[]byte) (starts bool) {
	if s.isEmpty {
		s.isEmpty = false
		s.depth--
		return false
	}
	if len(s.rest) == 0 || s.rest[0] != '<' {
		s.passText(text)
	}
	for s.err == nil {
		size := 0
		switch {
		case len(s.rest) < 2:
		case s.rest[1] == '/':
			size = s.passEndTag()
		case s.rest[1] == '!', s.rest[1] == '?':
			size = s.passOther(text)
		default:
			size, starts = s.passStartTag(), true
		}
		if size > 0 {
			s.rest = s.rest[size:]
			return starts
		}
		s.fill()
	}
	return false
}

// fill adds to what is left, which is less than a whole token.
func (s *scanner) fill() {
	const usual = 64 << 10
	if s.err == nil && len(s.rest) > maxTextBytes {
		s.err = errLong
	}
	if s.err != nil {
		return
	}
	if size := max(2*len(s.rest), usual); size > len(s.buffer) {
		s.buffer = make([]byte, size)
	}
	kept := copy(s.buffer, s.rest)
	n := kept
	var err error
	for n < len(s.buffer) && err == nil {
		var more int
		more, err = s.part.Read(s.buffer[n:])
		n += more
	}
	s.rest = s.buffer[:n]
	switch {
	case err != io.EOF: //nolint:errorlint // a reader's own
		s.err = err
	case n == kept && kept > 0 && s.rest[0] == '<':
		s.err = io.ErrUnexpectedEOF
	case n == kept:
		s.err = io.EOF
	}
}

func (s *scanner) passText(text *[]byte) {
	size := bytes.IndexByte(s.rest, '<')
	for size < 0 && s.err == nil {
		if text == nil { // so it may have any length
			s.rest = nil
		}
		s.fill()
		size = bytes.IndexByte(s.rest, '<')
	}
	if size <= 0 {
		return
	}
	if text != nil {
		*text = s.appendText(*text, s.rest[:size])
	}
	s.rest = s.rest[size:]
}

func (s *scanner) appendText(dst, raw []byte) []byte {
	if class := classOf(raw); class&special == 0 && (class&notASCII == 0 || utf8.Valid(raw)) {
		return append(dst, raw...)
	}
	token, err := xml.NewDecoder(bytes.NewReader(raw)).RawToken()
	if err != nil {
		s.err = err
	}
	text, _ := token.(xml.CharData)
	return append(dst, text...)
}

// These return the size of the markup, or 0 if the buffer lacks its end or it is malformed.

func (s *scanner) passEndTag() int {
	for i, c := range s.rest {
		if c == '>' {
			s.depth = max(s.depth-1, 0)
			return i + 1
		}
	}
	return 0
}

// passOther takes a comment, CDATA, a declaration or the like.
func (s *scanner) passOther(text *[]byte) int {
	d := newDecoder(bytes.NewReader(s.rest))
	token, err := d.RawToken()
	if err != nil {
		if d.InputOffset() < int64(len(s.rest)) {
			s.err = err
		}
		return 0
	}
	if data, ok := token.(xml.CharData); ok && text != nil {
		*text = append(*text, data...)
	}
	return int(d.InputOffset())
}

var errTag = errors.New("a tag is malformed")

func (s *scanner) passStartTag() int {
	data := s.rest
	name, at := nameAt(data, 1)
	s.name, s.attributes = name, s.attributes[:0]
	for len(name) > 0 {
		at = afterSpace(data, at)
		if at < len(data) && data[at] == '>' || at+1 < len(data) && data[at] == '/' && data[at+1] == '>' {
			s.isEmpty, s.hasRoot = data[at] == '/', true
			s.depth++
			if s.isEmpty {
				at++
			}
			return at + 1
		}
		start := at
		name, at = nameAt(data, at)
		hasPrefix := at-start > len(name)
		at = afterSpace(data, at)
		if at == len(data) || data[at] != '=' {
			break
		}
		at = afterSpace(data, at+1)
		if at == len(data) || data[at] != '"' && data[at] != '\'' {
			break
		}
		size := slices.Index(data[at+1:], data[at])
		if size < 0 {
			if string(name) == "sqref" { // a list of cells, which nothing reads and may have any length
				s.rest = data[:at+1]
			}
			return 0
		}
		if !hasPrefix { // or else it is an extension's, or declares a namespace
			s.attributes = append(s.attributes, attribute{name, data[at+1:][:size]})
		}
		at += size + 2
	}
	if at+1 < len(data) {
		s.err = errTag
	}
	return 0
}

func nameAt(data []byte, start int) (name []byte, end int) {
	for end = start; end < len(data) && classes[data[end]]&inName != 0; end++ {
		if data[end] == ':' {
			start = end + 1
		}
	}
	return data[start:end], end
}

func afterSpace(data []byte, at int) int {
	for at < len(data) && classes[data[at]]&space != 0 {
		at++
	}
	return at
}

// The classes of bytes.
const (
	inName = 1 << iota
	space
	special // in XML's text, it doesn't stand for itself
	notASCII
	needsQuotes // in CSV
)

var classes = func() (all [256]uint8) {
	mark := func(class uint8, members string) {
		for _, c := range members {
			all[c] |= class
		}
	}
	for c := range all {
		switch {
		case c >= utf8.RuneSelf:
			all[c] = inName | notASCII
		case c >= 'a' && c <= 'z', c >= 'A' && c <= 'Z', c >= '0' && c <= '9':
			all[c] = inName
		case c < ' ' && c != '\t' && c != '\n':
			all[c] = special
		}
	}
	mark(inName, ":_-.")
	mark(space, " \t\r\n")
	mark(special, "&")
	mark(needsQuotes, ",\"\r\n=#")
	return all
}()

// classOf returns all the classes of some bytes.
func classOf(text []byte) (class uint8) {
	for _, c := range text {
		class |= classes[c]
	}
	return class
}
