package hashes

import (
	"strings"
	"unicode/utf8"

	"github.com/samber/lo"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
	"golang.org/x/text/transform"

	"github.com/weft/weft/internal/base/fault"
	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/fn/builtin/factory"
	"github.com/weft/weft/internal/fn/builtin/scalar"
	"github.com/weft/weft/types"
	"github.com/weft/weft/udf"
)

func charsets() []udf.Function {
	return []udf.Function{
		factory.Scalar("encode", "string, charset", scalar.Of(transcoder(str, bin, (*charset).encode)),
			udf.Doc("Writes a string in US-ASCII, ISO-8859-1, UTF-8, UTF-16, UTF-16BE, UTF-16LE or UTF-32."), udf.Example("hex(encode('é', 'UTF-16BE'))", "00E9")),
		factory.Scalar("decode", "bytes, charset", scalar.Of(decodeText),
			udf.Doc("Reads bytes as a string, in one of encode's charsets."), udf.Example("decode(X'E9', 'ISO-8859-1')", "é")),
	}
}

var decodeText = transcoder(bin, str, (*charset).decode)

// A charset converts with x/text, which replaces what it can't read. Spark fails there
// instead, so decoding is checked by encoding the result again.
type charset struct {
	encoder, decoder transform.Transformer
	asciiOnly        bool
	readsAll         bool                // any bytes are a text
	keeps            func(s string) bool // reports whether a text is the same in UTF-8; it may be nil
	mark             string              // the byte order mark that is written, and may be read
	swapped          *charset
	scratch          []byte
}

func newCharset(name string) (*charset, error) {
	var e encoding.Encoding
	c := new(charset)
	const longestName = 16
	name = strings.ToUpper(name[:min(len(name), longestName)])
	switch name {
	case "US-ASCII", "UTF-8":
		e, c.asciiOnly = unicode.UTF8, name == "US-ASCII"
		c.keeps = lo.Ternary(c.asciiOnly, isASCII, utf8.ValidString)
	case "ISO-8859-1":
		e, c.keeps, c.readsAll = charmap.ISO8859_1, isASCII, true
	case "UTF-16":
		c.mark = "\xfe\xff"
		c.swapped, _ = newCharset("UTF-16LE") // it is known
		fallthrough
	case "UTF-16BE":
		e = unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
	case "UTF-16LE":
		e = unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
	case "UTF-32":
		e = utf32.UTF32(utf32.BigEndian, utf32.IgnoreBOM)
	default:
		return nil, fault.New("INVALID_PARAMETER_VALUE", "the charset must be US-ASCII, ISO-8859-1, UTF-8, UTF-16, UTF-16BE, UTF-16LE or UTF-32")
	}
	c.encoder, c.decoder = e.NewEncoder(), e.NewDecoder()
	return c, nil
}

func isASCII(s string) bool {
	var all byte
	for i := range len(s) {
		all |= s[i]
	}
	return all < utf8.RuneSelf
}

var errCoding = fault.New("MALFORMED_CHARACTER_CODING", "the value has something that the charset doesn't")

func (c *charset) encode(a *vec.Arena, dst []byte, s string) (_ []byte, err error) {
	if s != "" {
		dst = append(dst, c.mark...)
	}
	for s != "" && err == nil {
		var piece string
		piece, s = vec.CutStint(s)
		dst, err = c.encodePiece(a.Writing(dst), piece)
		a.Spend(len(piece))
	}
	return dst, err
}

func (c *charset) encodePiece(dst []byte, s string) ([]byte, error) {
	dst, _, err := transform.Append(c.encoder, dst, vec.BytesOf(s))
	return scalar.Checked(dst, err == nil && (!c.asciiOnly || isASCII(s)), errCoding)
}

func (c *charset) decode(a *vec.Arena, dst []byte, s string) ([]byte, error) {
	const widest = 4 // bytes of a character
	if rest, ok := strings.CutPrefix(s, "\xff\xfe"); ok && c.swapped != nil {
		return c.swapped.decode(a, dst, rest)
	}
	s = strings.TrimPrefix(s, c.mark)
	for end := vec.Stint; len(s) > vec.Stint; a.Spend(end) {
		longer, err := c.decodePiece(dst, s[:end])
		switch {
		case err == nil:
			dst, s, end = a.Writing(longer), s[end:], vec.Stint
		case end == vec.Stint-widest:
			return nil, err
		default:
			end-- // it may have cut a character
		}
	}
	return c.decodePiece(dst, s)
}

func (c *charset) decodePiece(dst []byte, s string) ([]byte, error) {
	start := len(dst)
	dst, _, err := transform.Append(c.decoder, dst, vec.BytesOf(s))
	if err != nil || c.readsAll {
		return scalar.Checked(dst, err == nil, errCoding)
	}
	c.scratch, err = c.encodePiece(c.scratch[:0], vec.StringOf(dst[start:]))
	return scalar.Checked(dst, err == nil && string(c.scratch) == s, errCoding)
}

func transcoder(from, to types.Type, convert func(c *charset, a *vec.Arena, dst []byte, s string) ([]byte, error)) scalar.Op {
	return scalar.NewFallible(func(c *scalar.Call, args []*vec.Vector) *vec.Vector {
		values, names, known := vec.Values[string](args[0]), scalar.Load[string](c.Arena, args[1]), scalar.Memo[*charset]{Make: newCharset}
		return scalar.Composed(c, to, func(dst []byte, row int) ([]byte, error) {
			set, err := known.Get(names[row])
			if err != nil {
				return nil, err
			}
			if set.keeps != nil && set.keeps(values[row]) {
				return append(dst, values[row]...), nil
			}
			return convert(set, c.Arena, dst, values[row])
		})
	}, to, from, str)
}
