package text

import (
	"encoding/hex"
	"net/netip"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/weft/weft/internal/base/fault"
	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/fn/builtin/factory"
	"github.com/weft/weft/internal/fn/builtin/scalar"
	"github.com/weft/weft/types"
	"github.com/weft/weft/udf"
)

func urls() []udf.Function {
	parse := func(try bool) (ops []scalar.Op) {
		for _, params := range [][]types.Type{{str, str}, {str, str, str}} {
			op := scalar.NewFallible(parseURL, str, params...).OrNull().Lenient(try)
			op.Fallible = !try
			ops = append(ops, op)
		}
		return ops
	}
	return []udf.Function{
		factory.Scalar("url_encode", "string", scalar.Of(scalar.Piecewise(str, appendURLEncoded)),
			udf.Doc("Encodes a string for a web form or a URL's query."), udf.Example("url_encode('a b/c')", "a+b%2Fc")),
		udf.TryAppend1("url_decode", appendURLDecoded, udf.Doc("Reverses url_encode."), udf.Example("url_decode('a+b%2Fc')", "a b/c")),
		udf.TryAppend1("try_url_decode", appendURLDecoded, udf.NullOnError(nil), udf.Infallible(),
			udf.Doc("Is url_decode, but gives NULL for a malformed escape."), udf.Example("try_url_decode('%') IS NULL", "true")),
		factory.Scalar("parse_url", "url, part, [key]", scalar.Of(parse(false)...),
			udf.Doc("Returns a URL's PROTOCOL, AUTHORITY, USERINFO, HOST, PATH, QUERY, FILE or REF, or one key of its QUERY."),
			udf.Example("parse_url('https://example.com/a?x=1', 'QUERY', 'x')", "1")),
		factory.Scalar("try_parse_url", "url, part, [key]", scalar.Of(parse(true)...),
			udf.Doc("Is parse_url, but gives NULL for a malformed URL."), udf.Example("try_parse_url('a b', 'PATH') IS NULL", "true")),
	}
}

// A charset is a set of ASCII characters.
type charset [256]bool

func newCharset(chars string) (set charset) {
	for i := range len(chars) {
		set[chars[i]] = true
	}
	return set
}

func (set *charset) holdsAll(s string) bool {
	for i := range len(s) {
		if !set[s[i]] {
			return false
		}
	}
	return true
}

const (
	digits       = "0123456789"
	letters      = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
	unreserved   = digits + letters + "-_.!~*'()"
	segmentChars = unreserved + ":@&=+$,;"
)

var (
	digitSet     = newCharset(digits)
	letterSet    = newCharset(letters)
	formSet      = newCharset(digits + letters + "-_.*")
	schemeSet    = newCharset(digits + letters + "+-.")
	labelSet     = newCharset(digits + letters + "-")
	pathSet      = newCharset(segmentChars + "/")
	uriSet       = newCharset(segmentChars + "/?[]")
	authoritySet = newCharset(segmentChars)
)

func appendURLEncoded(dst []byte, s string) []byte {
	const hexDigits = "0123456789ABCDEF"
	for i := range len(s) {
		switch c := s[i]; {
		case formSet[c]:
			dst = append(dst, c)
		case c == ' ':
			dst = append(dst, '+')
		default:
			dst = append(dst, '%', hexDigits[c>>4], hexDigits[c&15])
		}
	}
	return dst
}

var (
	errEscape = fault.New("CANNOT_DECODE_URL", "a %% is not followed by two hexadecimal digits (use try_url_decode to get NULL instead)")
	errURL    = fault.New("INVALID_URL", "the URL is malformed (use try_parse_url to get NULL instead)")
)

// unescape reads the two digits after the % that s starts with.
func unescape(s string) (c byte, ok bool) {
	var one [1]byte
	if len(s) < 3 {
		return 0, false
	}
	_, err := hex.Decode(one[:], vec.BytesOf(s[1:3]))
	return one[0], err == nil
}

func appendURLDecoded(dst []byte, s string) ([]byte, error) {
	for i := 0; i < len(s); i++ {
		c := s[i]
		switch c {
		case '+':
			c = ' '
		case '%':
			var ok bool
			c, ok = unescape(s[i:])
			if !ok {
				return nil, errEscape
			}
			i += 2
		}
		dst = append(dst, c)
	}
	if !utf8.Valid(dst) {
		dst = []byte(string([]rune(string(dst)))) // each bad byte becomes U+FFFD
	}
	return dst, nil
}

// A uriPart is text that may be absent, which is not the same as empty.
type uriPart struct {
	text    string
	present bool
}

// A uri holds views of a URL, split by RFC 2396 as Java does. It differs from net/url
// in what it refuses, in leaving escapes as they are, and in allocating nothing.
type uri struct{ scheme, authority, userinfo, host, path, query, file, fragment uriPart }

func (u *uri) parse(s string) bool {
	s, u.fragment.text, u.fragment.present = strings.Cut(s, "#")
	if at := strings.IndexAny(s, ":/?"); at >= 0 && s[at] == ':' {
		if !letterSet[s[0]] || !schemeSet.holdsAll(s[:at]) || at == len(s)-1 {
			return false
		}
		u.scheme, s = (uriPart{s[:at], true}), s[at+1:]
		if s[0] != '/' {
			return legal(s, &uriSet) && legal(u.fragment.text, &uriSet)
		}
	}
	if rest, ok := strings.CutPrefix(s, "//"); ok {
		end := strings.IndexAny(rest, "/?")
		if end < 0 {
			end = len(rest)
		}
		s = rest[end:]
		if end > 0 && !u.parseAuthority(rest[:end]) || rest == "" && !u.fragment.present {
			return false
		}
	}
	u.file, u.path.present = uriPart{s, true}, true
	u.path.text, u.query.text, u.query.present = strings.Cut(s, "?")
	return legal(u.path.text, &pathSet) && legal(u.query.text, &uriSet) && legal(u.fragment.text, &uriSet)
}

// parseAuthority accepts an authority that is not user@host:port, but finds no host in it.
func (u *uri) parseAuthority(s string) bool {
	u.authority = uriPart{s, true}
	user, host, hasUser := strings.Cut(s, "@")
	if !hasUser {
		user, host = "", s
	}
	if at := strings.LastIndexByte(host, ':'); at >= 0 && digitSet.holdsAll(host[at+1:]) {
		host = host[:at]
	}
	if !legal(user, &authoritySet) || !isHost(host) {
		return legal(s, &authoritySet)
	}
	u.userinfo, u.host = uriPart{user, hasUser}, uriPart{host, true}
	return true
}

func isHost(s string) bool {
	if inner, ok := strings.CutPrefix(s, "["); ok {
		inner, closed := strings.CutSuffix(inner, "]")
		address, err := netip.ParseAddr(inner)
		return closed && err == nil && address.Is6()
	}
	var last string
	for last = range strings.SplitSeq(strings.TrimSuffix(s, "."), ".") {
		if last == "" || last[0] == '-' || last[len(last)-1] == '-' || !labelSet.holdsAll(last) {
			return false
		}
	}
	if letterSet[last[0]] || len(last) >= len(s)-1 {
		return true
	}
	_, err := netip.ParseAddr(s)
	return err == nil
}

// legal reports whether s has only characters of the set, escapes, and visible characters beyond ASCII.
func legal(s string, set *charset) bool {
	for at, r := range s {
		switch {
		case r >= utf8.RuneSelf:
			if unicode.IsSpace(r) || unicode.IsControl(r) {
				return false
			}
		case r == '%':
			if _, ok := unescape(s[at:]); !ok {
				return false
			}
		case !set[r]:
			return false
		}
	}
	return true
}

func (u *uri) part(name string) uriPart {
	switch name {
	case "PROTOCOL":
		return u.scheme
	case "AUTHORITY":
		return u.authority
	case "USERINFO":
		return u.userinfo
	case "HOST":
		return u.host
	case "PATH":
		return u.path
	case "QUERY":
		return u.query
	case "FILE":
		return u.file
	case "REF":
		return u.fragment
	}
	return uriPart{}
}

func parseURL(c *scalar.Call, args []*vec.Vector) *vec.Vector {
	urls, names, keys := vec.Values[string](args[0]), vec.Values[string](args[1]), vec.Values[string](args[len(args)-1])
	return scalar.Each(c, str, func(row int) (string, error) {
		var u uri
		switch keyed := len(args) > 2; {
		case keyed && names[row] != "QUERY":
		case !u.parse(urls[row]):
			return "", errURL
		case keyed:
			for pair := range strings.SplitSeq(u.query.text, "&") {
				if key, value, ok := strings.Cut(pair, "="); ok && key == keys[row] {
					return value, nil
				}
			}
		default:
			part := u.part(names[row])
			return scalar.Checked(part.text, part.present, scalar.ErrNull)
		}
		return "", scalar.ErrNull
	})
}
