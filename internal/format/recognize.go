package format

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/samber/lo"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/weft/weft/source"
)

// A signature is how a kind of binary file starts.
type signature struct {
	format     string // its [Format]'s name, if there is one
	what       string
	offset     int
	magic      []string
	extensions []string // for a format that may not be linked
	advice     string   // for when no format reads it
}

var signatures = []signature{
	// Text may start with PAR1, but not with the byte after that.
	{format: "parquet", what: "Parquet", magic: []string{"PAR1\x15", "PAR1\x00"}},
	{
		format: "arrow", what: "Arrow", magic: []string{"ARROW1\x00\x00", "\xff\xff\xff\xff"}, extensions: []string{".arrow", ".feather", ".ipc"},
		advice: `which needs import _ "github.com/weft/weft/interop/arrow"`,
	},
	{what: "an Excel workbook or another office document", magic: []string{"\xd0\xcf\x11\xe0"}, advice: "which weft doesn't read: " + saveAsCSV},
	{what: "an Excel workbook", extensions: []string{".xlsx", ".xlsm"}, advice: needsExcel},
	{what: "a tar archive", offset: 257, magic: []string{"ustar\x00", "ustar  \x00"}, advice: "which weft doesn't read: unpack it first"},
	{what: "Avro", magic: []string{"Obj\x01"}, advice: "which weft doesn't read"},
	{what: "ORC", magic: []string{"ORC\x00", "ORC\x11"}, advice: "which weft doesn't read"},
	{what: "an SQLite database", magic: []string{"SQLite format 3\x00"}, advice: "which is read by attaching it, as with --attach NAME=FILE"},
}

const signatureBytes = 265

func signatureOf(head string) *signature {
	for i, s := range signatures {
		rest := head[min(s.offset, len(head)):]
		if slices.ContainsFunc(s.magic, func(magic string) bool { return strings.HasPrefix(rest, magic) }) {
			return &signatures[i]
		}
	}
	return nil
}

// openText opens a file of text, and undoes its compression.
func (v *version) openText(ctx context.Context) (*unpacked, error) {
	u, err := v.unpack(ctx)
	if err != nil {
		return nil, v.named(err)
	}
	head, err := u.Peek(signatureBytes)
	switch s := signatureOf(string(head)); {
	case err != nil && !errors.Is(err, io.EOF):
		err = v.named(err)
	case s != nil && s.format != "":
		err = fmt.Errorf("%s is %s, and not text: read it by itself, with Read", v.name, s.what)
	case s != nil:
		err = fmt.Errorf("%s is %s, %s", v.name, s.what, s.advice)
	default:
		return u, nil
	}
	return nil, errors.Join(err, u.Close())
}

// A glimpse is the start of a file, once that is unpacked.
type glimpse struct {
	name      string // its own or, in an archive, the member's
	signature *signature
	text      string
}

// look doesn't use up a stream, of which it knows only the name.
func (v *version) look(ctx context.Context) (*glimpse, error) {
	if v.once {
		return &glimpse{name: v.name}, nil
	}
	if g := v.glimpse.Load(); g != nil {
		return g, nil
	}
	u, err := v.unpack(ctx)
	if err != nil {
		return nil, v.named(err)
	}
	defer u.Close()
	head, err := u.Peek(4 << 10)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, v.named(err)
	}
	g := &glimpse{name: u.name, signature: signatureOf(string(head))}
	if g.signature == nil {
		g.text, _, _ = transform.String(unicode.BOMOverride(transform.Nop), string(head)) // what decodes is enough
	}
	v.glimpse.Store(g)
	return g, nil
}

func (g *glimpse) firstLine() string {
	line, _, _ := strings.Cut(g.text, "\n")
	return strings.TrimSpace(line)
}

var (
	startsAsJSON = regexp.MustCompile(`^\s*(\[\s*)?\{\s*("[^\n]*":|"[^"\n]*"\s*:|\})`)
	quoted       = regexp.MustCompile(`"[^"]*"`)
)

// separator returns the character that divides most lines into as many fields, or "".
func (g *glimpse) separator() string {
	lines := strings.FieldsFunc(quoted.ReplaceAllString(g.text, ""), func(r rune) bool { return r == '\n' || r == '\r' })
	if len(lines) > 2 {
		lines = lines[:len(lines)-1] // it may be cut
	}
	for _, separator := range []string{"\t", ";", "|", ","} {
		linesWith := map[int]int{}
		for _, line := range lines {
			n := strings.Count(line, separator)
			linesWith[n]++
			if n > 0 && 2*linesWith[n] > len(lines) {
				return separator
			}
		}
	}
	return ""
}

// baseExtension returns a name's extension in lower case, less a compression's and the numbers of a rotated log.
func baseExtension(name string) string {
	name, _ = cutCompression(name)
	return strings.ToLower(path.Ext(strings.TrimRight(path.Base(name), "0123456789-_.")))
}

// plainExtensions are given to tables of text, and don't say of which format.
var plainExtensions = []string{"", ".txt", ".tab", ".dat", ".psv"}

// A recognizer tells the formats of files: by their first bytes, else by their extensions,
// else by the look of their text.
type recognizer struct {
	formats []*Format
	encoded bool // text is in a given encoding, and may have NULs
}

func (r recognizer) byExtension(name string) *Format {
	return lo.FindOrElse(r.formats, nil, func(f *Format) bool { return f.Holds(name) })
}

func (r recognizer) byName(name string) *Format {
	return lo.FindOrElse(r.formats, nil, func(f *Format) bool { return f.Name == name })
}

// A recognition is what a file is.
type recognition struct {
	*glimpse
	format  *Format // nil if none reads it
	guessed bool    // it is text, and neither its name nor its start is sure to tell of which format
}

func (r recognizer) recognize(ctx context.Context, e *entry) (recognition, error) {
	g, err := e.look(ctx)
	if err != nil {
		return recognition{}, err
	}
	named := r.byExtension(g.name)
	switch {
	case g.signature != nil:
		return recognition{glimpse: g, format: r.byName(g.signature.format)}, nil
	case named != nil || !r.encoded && strings.Contains(g.text, "\x00"):
		return recognition{glimpse: g, format: named}, nil
	case startsAsJSON.MatchString(g.text):
		return recognition{g, r.byName("json"), true}, nil
	}
	return recognition{g, r.byName("csv"), true}, nil
}

// model returns the file that the others must be like: the first with a format's extension.
func (r recognizer) model(files []*entry, f *Format) *entry {
	i := slices.IndexFunc(files, func(e *entry) bool {
		return f == nil && r.byExtension(e.name) != nil || f != nil && f.Holds(e.name)
	})
	return files[max(i, 0)]
}

// choose returns the format of a table.
func (r recognizer) choose(ctx context.Context, files []*entry) (*Format, error) {
	e := r.model(files, nil)
	if f := r.byExtension(e.name); f != nil && (len(e.folders) > 0 || f.Workbook != nil || e.object != nil && f.ReadsRanges) {
		return f, nil // a query may prune the file, and must not depend on it then; and a look at an object is dear
	}
	is, err := r.recognize(ctx, e)
	if err != nil {
		return nil, err
	}
	isTable := !is.guessed || is.format != r.byName("csv") || slices.Contains(plainExtensions, baseExtension(is.name)) ||
		is.separator() != "" && !strings.HasPrefix(is.firstLine(), "<")
	switch {
	case is.format != nil && isTable:
		return is.format, nil
	case is.signature != nil:
		return nil, fmt.Errorf("%s is %s, %s", e.name, is.signature.what, is.signature.advice)
	}
	return nil, UnknownFormat(r.formats, e.name)
}

// UnknownFormat is the error of a file that is of none of the formats.
func UnknownFormat(formats []*Format, name string) error {
	name = source.Redact(name)
	for _, s := range signatures {
		if slices.Contains(s.extensions, baseExtension(name)) {
			return fmt.Errorf("%s is %s, %s", name, s.what, s.advice)
		}
	}
	known := lo.FlatMap(formats, func(f *Format, _ int) []string { return f.Extensions })
	return fmt.Errorf("can't tell the format of %s: its extension is none of %s", name, strings.Join(known, ", "))
}

// check fails unless each file belongs in a table of a format. To leave one out would lose its rows in silence.
// Those that were picked or have the format's extension are not opened, and fail later if they are something else.
func (r recognizer) check(ctx context.Context, files []*entry, f *Format) error {
	if err := glimpseObjects(ctx, files, f); err != nil {
		return err
	}
	var strays []string
	var first string
	model := r.model(files, f)
	for _, e := range files {
		if e.picked || f.Holds(e.name) {
			continue
		}
		if err := ctx.Err(); err != nil {
			return err
		}
		reason, err := r.objection(ctx, e, model, f)
		if err != nil {
			return err
		}
		if reason != "" {
			strays, first = append(strays, e.name), cmp.Or(first, reason)
		}
	}
	if len(strays) == 0 {
		return nil
	}
	others, advice := "", "move it away, or pick the table's files with a glob"
	if len(strays) > 1 {
		others = ", and neither can " + someOf(strays[1:], 5)
	}
	if name := path.Base(model.name); !slices.Contains(strays, model.name) && path.Ext(name) != "" {
		advice += " such as *" + path.Ext(name)
	}
	return fmt.Errorf("%s %s, so it can't be read as part of a table of %s files%s: %s", strays[0], first, f.Name, others, advice)
}

// objection returns why a file can't join the model in a table, or "".
func (r recognizer) objection(ctx context.Context, e, model *entry, f *Format) (string, error) {
	is, err := r.recognize(ctx, e)
	switch {
	case err != nil:
		return "", err
	case e.once:
		return "is no regular file", nil
	case is.format == f && !is.guessed:
		return "", nil
	case is.signature != nil:
		return "is " + is.signature.what, nil
	case is.format == nil:
		return "is binary", nil
	case !is.guessed:
		return "is " + is.format.Name, nil
	case f.Sniff == nil:
		return "is text", nil
	}
	like, err := r.recognize(ctx, model)
	if err != nil {
		return "", err
	}
	var belongs bool
	switch own := baseExtension(is.name); {
	case is.text == "":
		belongs = true
	case own == baseExtension(like.name): // notes are often saved as .txt too
		belongs = (is.format == f || is.format == like.format) && (own != ".txt" || f.Name != "csv" || is.separator() == like.separator())
	case slices.Contains(plainExtensions, own):
		belongs = is.format == f && (f.Name != "csv" || is.firstLine() == like.firstLine())
	}
	if belongs {
		return "", nil
	}
	return "is unlike " + model.name, nil
}

// someOf lists the first few names.
func someOf(names []string, most int) string {
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	return strings.Join(names, ", ")
}
