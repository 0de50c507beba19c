package excel

import (
	"bytes"
	"io"
	"strconv"
	"unicode/utf16"
)

// blockBytes is the size of the blocks that text is kept in, so that it is never moved to grow.
const blockBytes = 1 << 20

// sharedStrings are those that cells refer to by number, as fields of CSV. They are read only as far
// as a cell needs them, so a sheet that is refused, or is one of many, doesn't wait for them all.
type sharedStrings struct {
	xml     *scanner // nil if the workbook has none
	blocks  [][]byte
	places  []place
	scratch []byte
}

// A place is where a string ends. It starts where the one before it ends, or else with its block.
type place struct{ block, end uint32 }

// has reads up to a string, if there is one of that number.
func (t *sharedStrings) has(i int) (bool, error) {
	for t.xml != nil && i >= len(t.places) {
		if !t.xml.next(0) {
			return false, t.xml.failure()
		}
		if string(t.xml.name) != "si" {
			continue
		}
		t.scratch = appendRuns(t.scratch[:0], t.xml)
		if err := t.xml.failure(); err != nil {
			return false, err
		}
		t.add(unescape(t.scratch))
	}
	return i >= 0 && i < len(t.places), nil
}

func (t *sharedStrings) add(text []byte) {
	size, isQuoted := len(text), classOf(text)&needsQuotes != 0
	if isQuoted {
		size += 2 + bytes.Count(text, []byte{'"'})
	}
	last := len(t.blocks) - 1
	if last < 0 || len(t.blocks[last])+size > cap(t.blocks[last]) {
		const first = 4 << 10
		t.blocks = append(t.blocks, make([]byte, 0, max(size, min(first<<min(len(t.blocks), 8), blockBytes))))
		last++
	}
	if isQuoted {
		t.blocks[last] = appendQuoted(t.blocks[last], text)
	} else {
		t.blocks[last] = append(t.blocks[last], text...)
	}
	t.places = append(t.places, place{uint32(last), uint32(len(t.blocks[last]))})
}

// field returns a string that has been read. It is in quotes only if it can't do without.
func (t *sharedStrings) field(i int) []byte {
	at, start := t.places[i], uint32(0)
	if i > 0 && t.places[i-1].block == at.block {
		start = t.places[i-1].end
	}
	return t.blocks[at.block][start:at.end]
}

// verify unpacks the rest, so that the part's checksum counts.
func (t *sharedStrings) verify() error {
	if t.xml == nil {
		return nil
	}
	_, err := io.Copy(io.Discard, t.xml.part)
	return t.xml.part.failure(err)
}

// appendRuns reads a string, which may be in runs of different fonts, and have a guide to its sound.
func appendRuns(dst []byte, s *scanner) []byte {
	for depth := s.depth; s.next(depth); {
		switch string(s.name) {
		case "t":
			dst = s.appendContent(dst)
		case "rPh":
			s.skip()
		}
	}
	return dst
}

func unescape(text []byte) []byte {
	if bytes.IndexByte(text, '_') < 0 || !bytes.Contains(text, []byte("_x")) {
		return text
	}
	var units []uint16
	from := 0
	for _, at := range escapes.FindAllIndex(text, -1) {
		unit, _ := strconv.ParseUint(string(text[at[0]+2:at[1]-1]), 16, 16) // the pattern has checked it
		units, from = append(append(units, utf16.Encode(bytes.Runes(text[from:at[0]]))...), uint16(unit)), at[1]
	}
	return append([]byte(string(utf16.Decode(units))), text[from:]...)
}

func appendQuoted(dst, text []byte) []byte {
	dst = append(dst, '"')
	for {
		at := bytes.IndexByte(text, '"')
		if at < 0 {
			return append(append(dst, text...), '"')
		}
		dst, text = append(append(dst, text[:at]...), `""`...), text[at+1:]
	}
}
