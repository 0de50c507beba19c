package vec

import "unicode/utf8"

// longText is the size past which a value is measured before it is made.
const longText = 4 << 20

// Compose returns the string that write appends for a row, to a buffer with some room.
//
// Of a long one it first keeps nothing, and only counts what write passes to [Arena.Writing]. So one
// that is past the limit is refused in little memory. Any other is then written again, to a buffer of its size.
func (a *Arena) Compose(room, row int, write func(dst []byte, row int) ([]byte, error)) (string, error) {
	if a == nil {
		text, err := write(make([]byte, 0, room), row)
		return StringOf(text), err
	}
	a.guard.isMeasuring = true
	text, err := write(a.Text(room), row)
	a.guard.isMeasuring = false
	if a.guard.dropped > 0 {
		const slack = 4 * Stint // for writers that make room for a piece before they know its size
		size := a.guard.dropped + len(text)
		a.guard.dropped = 0
		if err == nil {
			a.Expect(size)
			text, err = write(a.Text(size+slack), row)
		}
	}
	if err != nil {
		return "", err
	}
	return a.Seal(text), nil
}

// Writing is [Arena.Spend] for a loop that appends a value at a time. It also stops a built-in whose text has passed
// the limit. The loop must go on with the buffer that it returns, and may rely only on the last byte of that.
func (a *Arena) Writing(text []byte) []byte {
	const valueWork = 16
	a.Spend(valueWork)
	if len(text) > longText {
		return a.WritingEscaped(text, nil)
	}
	return text
}

// WritingEscaped is [Arena.Writing] for a text that is yet to gain so many bytes of escapes, unless that is nil.
func (a *Arena) WritingEscaped(text []byte, escapes func(text string) int) []byte {
	if len(text) <= longText || a == nil {
		return text
	}
	a.Expect(len(text))
	if !a.guard.isMeasuring {
		return text
	}
	last := len(text) - 1
	a.guard.dropped += last
	if escapes != nil {
		a.guard.dropped += escapes(StringOf(text[:last]))
	}
	a.checkQuota(a.guard.dropped)
	return append(text[:0], text[last])
}

// Expect stops a built-in whose buffer is about to have so many bytes, if that would pass the limit.
func (a *Arena) Expect(bytes int) {
	if a != nil && a.guard.textLimit > 0 && a.guard.dropped+bytes > MaxValueBytes {
		panic(errTooMuchText)
	}
}

// CutStint cuts about a [Stint] of whole characters from the start of s. The rest is empty if s has no more.
func CutStint(s string) (piece, rest string) {
	if len(s) <= Stint+utf8.UTFMax {
		return s, ""
	}
	end := Stint
	for end < Stint+utf8.UTFMax && !utf8.RuneStart(s[end]) {
		end++
	}
	return s[:end], s[end:]
}

// AppendInStints calls f on a long string a piece at a time, with [Arena.Writing] between them.
func (a *Arena) AppendInStints(dst []byte, s string, f func(dst []byte, s string) []byte) []byte {
	for len(s) > Stint+utf8.UTFMax {
		piece, rest := CutStint(s)
		dst, s = a.Writing(f(grow(dst, len(piece)), piece)), rest
		a.Spend(len(piece))
	}
	return f(dst, s)
}
