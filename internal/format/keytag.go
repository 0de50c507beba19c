package format

import (
	"net/url"
	"path"
	"strings"

	"github.com/samber/lo"

	"github.com/weft/weft/internal/data/codec"
	"github.com/weft/weft/types"
)

// A keyTag is what a file's name records of one of the keys that it lies under, beyond what the
// folder's name can say. The tags end the name, outermost key first:
//
//	day=2024-01-02/price=1.50/part-….keys-date-decimal_9_2.csv
//
// There they are committed, copied and deleted with the rows, in every format, and come with the
// listing. A file of their own would go stale, and Polars refuses a folder that has one.
type keyTag struct {
	typ     types.Type
	isEmpty bool // the value is the empty string, though the folder's is NULL
}

const (
	tagsPrefix = ".keys"
	emptyTag   = "empty" // in place of string
)

var tagSpelling = strings.NewReplacer("(", "_", ",", "_", ")", "", " ", "_")

// nameSpelling escapes what else in a Go type's import path would end a tag.
var nameSpelling = strings.NewReplacer(".", "%2E", "-", "%2D", "~", "%7E")

// spellTags returns the part of a file's name that records its keys. A user-defined
// type is its stored type, then ~ and its name.
func spellTags(keys types.Schema, values []keyValue) string {
	text := tagsPrefix
	for i, key := range keys {
		if values[i] == (keyValue{}) {
			text += "-" + emptyTag
		} else {
			text += "-" + tagSpelling.Replace(key.Type.Stored().String())
		}
		if name := key.Type.Name(); name != "" {
			text += "~" + nameSpelling.Replace(url.QueryEscape(name))
		}
	}
	return text
}

// A tagReader reads the tags in files' names, of which most are the same.
type tagReader map[string][]keyTag

// at returns the tag of the key whose folder is so many above the file's own, if it has one.
func (r tagReader) at(file string, above int) (keyTag, bool) {
	_, text, found := strings.Cut(path.Base(file), tagsPrefix+"-")
	if !found {
		return keyTag{}, false
	}
	text, _, _ = strings.Cut(text, ".")
	tags, known := r[text]
	if !known {
		tags = parseTags(text)
		r[text] = tags
	}
	if above >= len(tags) {
		return keyTag{}, false
	}
	return tags[len(tags)-1-above], true
}

// parseTags returns nil for text that only looks like tags.
func parseTags(text string) (tags []keyTag) {
	for word := range strings.SplitSeq(text, "-") {
		stored, name, _ := strings.Cut(word, "~")
		tag := keyTag{isEmpty: stored == emptyTag}
		switch digits, isDecimal := strings.CutPrefix(stored, "decimal_"); {
		case tag.isEmpty:
			stored = "string"
		case isDecimal:
			stored = "decimal(" + strings.Replace(digits, "_", ",", 1) + ")"
		case strings.HasPrefix(stored, "time_"):
			stored = strings.Replace(stored, "_", "(", 1) + ")"
		case strings.HasPrefix(stored, "interval_"):
			stored = strings.ReplaceAll(stored, "_", " ")
		}
		var err error
		tag.typ, err = types.Parse(stored)
		if err != nil || !canBeKey(tag.typ) {
			return nil
		}
		name, _ = url.QueryUnescape(name)
		if defined, err := codec.Named(name, tag.typ); err == nil && defined.Stored() == tag.typ {
			tag.typ = defined
		}
		tags = append(tags, tag)
	}
	return tags
}

func canBeKey(t types.Type) bool {
	return !t.Kind().IsNested() && t.Kind() != types.KindBinary && t.Kind() != types.KindVariant && t.Kind() != types.KindCalendarInterval
}

// valueIn returns the value of a file that has this tag, or the zero one, in a folder that has v.
func (tag keyTag) valueIn(v keyValue) keyValue {
	if tag.isEmpty && v.isNull {
		return keyValue{}
	}
	return v
}

// values returns the keys of a file whose folders have these, outermost first.
func (r tagReader) values(file string, folders []keyValue) []keyValue {
	return lo.Map(folders, func(v keyValue, i int) keyValue {
		tag, _ := r.at(file, len(folders)-1-i)
		return tag.valueIn(v)
	})
}
