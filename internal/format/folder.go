package format

import (
	"fmt"
	"net/url"
	"strings"
	"unicode/utf8"

	"github.com/samber/lo"
	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
)

// nullFolder is the value that stands for NULL in a folder's name, as in Hive and Spark.
const nullFolder = "__HIVE_DEFAULT_PARTITION__"

// A folder is a path's part of the form key=value.
type folder struct {
	key string
	keyValue
}

// A keyValue is the value of a partition key, as text.
type keyValue struct {
	value  string
	isNull bool
}

var nullKey = keyValue{isNull: true}

// inFolder returns the value that the name of v's folder has. Spark refuses a name that ends
// in =, so the empty string shares NULL's folder, and its files' names tell it apart.
func (v keyValue) inFolder() keyValue {
	if v.value == "" {
		return nullKey
	}
	return v
}

func (v keyValue) String() string {
	if v.isNull {
		return "NULL"
	}
	return fmt.Sprintf("%q", v.value)
}

func parseFolder(name string) (folder, bool) {
	key, value, ok := strings.Cut(name, "=")
	f := folder{unescapePath(key), nullKey}
	if value != nullFolder {
		f.keyValue = keyValue{value: unescapePath(value)}
	}
	return f, ok && key != ""
}

func isPartitionName(name string) bool { return strings.IndexByte(name, '=') > 0 }

func unescapePath(s string) string {
	if plain, err := url.PathUnescape(s); err == nil {
		return plain
	}
	return s
}

// escapePath escapes what a file system or a reader would take for more than text, and so many
// characters besides. Those of ASCII go first, since Spark decodes the escapes of no others.
func escapePath(text string, besides int) string {
	// DuckDB reads null, in any case, as NULL.
	isWord := strings.EqualFold(text, nullFolder) || strings.EqualFold(text, "null")
	mustEscape := func(i int, r rune) bool {
		atStart := i == 0 && (r == '.' || isWord)
		atEnd := i == len(text)-1 && (r == '.' || r == ' ') // Windows drops these
		isInvalid := r == utf8.RuneError && !strings.HasPrefix(text[i:], string(utf8.RuneError))
		return r < ' ' || strings.ContainsRune("\"#%'*/:<=>?[\\]^{|}\x7f", r) || atStart || atEnd || isInvalid
	}
	ascii := 0
	for i, r := range text {
		if ascii < besides && r < utf8.RuneSelf && !mustEscape(i, r) {
			ascii++
		}
	}
	others := besides - ascii
	var escaped []byte
	for i, r := range text {
		_, size := utf8.DecodeRuneInString(text[i:])
		switch {
		case mustEscape(i, r):
		case r < utf8.RuneSelf && ascii > 0:
			ascii--
		case r >= utf8.RuneSelf && others > 0:
			others--
		default:
			escaped = append(escaped, text[i:i+size]...)
			continue
		}
		for _, c := range []byte(text[i : i+size]) {
			escaped = fmt.Appendf(escaped, "%%%02X", c)
		}
	}
	return string(escaped)
}

// folderNames are the names in one folder, as a file system compares them that ignores case
// and normalisation. They are kept apart on every system, since folders are copied.
type folderNames map[string]bool

// add reports whether the name was free.
func (taken folderNames) add(name string) bool {
	if strings.ContainsFunc(name, func(r rune) bool { return r >= utf8.RuneSelf }) {
		name = norm.NFD.String(cases.Fold().String(norm.NFD.String(name)))
	}
	name = strings.ToUpper(name) // as NTFS does, for which ı is i
	isFree := !taken[name]
	taken[name] = true
	return isFree
}

// spell returns a free name for a value's folder in dir, with no more escapes than that takes.
// The key is escaped already.
func (taken folderNames) spell(dir, key string, v keyValue) (name string, err error) {
	for besides := range len(v.value) + 1 {
		name = key + "=" + lo.Ternary(v.isNull, nullFolder, escapePath(v.value, besides))
		if taken.add(name) {
			return name, nil
		}
	}
	return "", fmt.Errorf("%s has a folder that differs from %s only in case: rename it", dir, name)
}
