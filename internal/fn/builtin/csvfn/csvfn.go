// Package csvfn holds the built-in functions that read and write one record of CSV.
//
// They have Spark's options and defaults, so a backslash escapes a quote. The reader of files doubles it.
package csvfn

import (
	"cmp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/samber/lo"

	"github.com/weft/weft/internal/base/fault"
	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/fn/builtin/factory"
	"github.com/weft/weft/internal/fn/builtin/jsonfn"
	"github.com/weft/weft/internal/fn/builtin/scalar"
	"github.com/weft/weft/internal/fn/function"
	"github.com/weft/weft/types"
	"github.com/weft/weft/udf"
)

var str = types.StringType

// Functions returns the family.
func Functions() []udf.Function {
	return []udf.Function{
		factory.Scalar("from_csv", "csv, schema, [options]", scalar.Choose(chooseFrom),
			udf.Doc("Reads a record of CSV as a struct; what doesn't fit is NULL, unless the mode is FAILFAST."),
			udf.Example(`from_csv('1,"a,b"', 'n int, s string')`, "{1, a,b}")),
		factory.Scalar("to_csv", "struct, [options]", scalar.Choose(chooseTo),
			udf.Doc("Writes a struct as a record of CSV."), udf.Example("to_csv(struct(1, 'a;b'), map('sep', ';'))", `1;"a;b"`)),
		factory.Scalar("schema_of_csv", "csv, [options]", scalar.Choose(chooseSchema),
			udf.Doc("Describes the type of a constant record of CSV, as from_csv takes it."), udf.Example("schema_of_csv('1,a')", "STRUCT<_c0: INT, _c1: STRING>")),
	}
}

// The options that are true or false, and the others. Those from header and from maxColumns on concern only files.
const (
	flags  = "ignoreLeadingWhiteSpace ignoreTrailingWhiteSpace quoteAll escapeQuotes preferDate header inferSchema enforceSchema"
	others = "sep delimiter quote escape comment nullValue emptyValue nanValue positiveInf negativeInf maxColumns maxCharsPerColumn"
)

// A dialect is how a record is spelt.
type dialect struct {
	separator              string
	quote, escape, comment string // a character each, or nothing
	null, empty            string
	trimsStart, trimsEnd   bool
}

var separatorEscapes = strings.NewReplacer(`\t`, "\t", `\r`, "\r", `\b`, "\b", `\f`, "\f", `\"`, `"`, `\'`, "'", `\\`, `\`, `\u0000`, "\x00")

func dialectOf(args []function.Arg, writing bool) (d dialect, o jsonfn.Options, err error) {
	o, err = jsonfn.OptionsOf(args, flags, others)
	if err != nil {
		return d, o, err
	}
	character := func(key, fallback string) string {
		c := o.Text(key, fallback)
		if utf8.RuneCountInString(c) > 1 {
			err = fault.New("INVALID_OPTIONS", "the option %s is one character, and not %q", key, fault.Shorten(c, 20))
		}
		return strings.TrimPrefix(c, "\x00")
	}
	d = dialect{
		separator: separatorEscapes.Replace(o.Text("sep", o.Text("delimiter", ","))),
		quote:     character("quote", `"`), escape: character("escape", `\`), comment: character("comment", lo.Ternary(writing, "#", "")),
		null: o.Text("nullValue", ""), empty: o.Text("emptyValue", lo.Ternary(writing, `""`, "")),
		trimsStart: o.Flag("ignoreLeadingWhiteSpace", writing), trimsEnd: o.Flag("ignoreTrailingWhiteSpace", writing),
	}
	if d.separator == "" {
		err = fault.New("INVALID_DELIMITER_VALUE", "the separator can't be empty")
	}
	return d, o, err
}

func starts(s, mark string) bool {
	return mark != "" && s != "" && s[0] == mark[0] && strings.HasPrefix(s, mark)
}

// skipBlanks stops at a separator, which may be a tab.
func (d *dialect) skipBlanks(s string) string {
	for s != "" && s[0] <= ' ' && !starts(s, d.separator) {
		s = s[1:]
	}
	return s
}

func (d *dialect) trimEnd(s string) string {
	for d.trimsEnd && s != "" && s[len(s)-1] <= ' ' {
		s = s[:len(s)-1]
	}
	return s
}

// hasRecord reports whether a text is neither empty nor a comment.
func (d *dialect) hasRecord(text string) bool { return text != "" && !starts(text, d.comment) }

// cut takes the first field from a record, and reports whether another follows. One that is absent is the text for NULL.
func (d *dialect) cut(a *vec.Arena, record string) (field, rest string, more bool) {
	if d.trimsStart {
		record = d.skipBlanks(record)
	}
	if starts(record, d.quote) {
		field, rest, more = d.cutQuoted(a, record[len(d.quote):])
		return cmp.Or(field, d.empty), rest, more
	}
	field, rest, more = strings.Cut(record, d.separator)
	return cmp.Or(d.trimEnd(field), d.null), rest, more
}

// cutQuoted reads what follows an opening quote, and takes malformed text as Spark does. If text follows
// the closing quote, the field runs on to the next separator and keeps its quotes.
func (d *dialect) cutQuoted(a *vec.Arena, s string) (field, rest string, more bool) {
	if s == "" {
		return d.quote, "", false
	}
	value := a.Text(len(s) + len(d.quote))
	for s != "" {
		size, isEscape, after := 1, starts(s, d.escape), strings.TrimPrefix(s, d.escape)
		if starts(s, d.quote) && !starts(s[len(d.quote):], d.quote) {
			break // at the last of a run of quotes
		}
		switch {
		case !isEscape:
		case starts(after, d.quote):
			s, size = after, len(d.quote)
		case starts(after, d.escape):
			s, size = after, len(d.escape)
		case after == "":
			s, size = "", 0
		}
		value, s = append(value, s[:size]...), s[size:]
	}
	after := d.skipBlanks(strings.TrimPrefix(s, d.quote))
	if after == "" || starts(after, d.separator) {
		rest, more = strings.CutPrefix(after, d.separator)
		return a.Seal(value), rest, more
	}
	tail, rest, more := strings.Cut(s, d.separator)
	return a.Seal(append(slices.Insert(value, 0, vec.BytesOf(d.quote)...), d.trimEnd(tail)...)), rest, more
}
