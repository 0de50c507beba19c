package excel

import (
	"archive/zip"
	"context"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"

	"github.com/samber/lo"

	"github.com/weft/weft/source"
)

// These bound what a small archive may make us parse and hold. Real sheets shrink some tenfold.
const (
	maxPartBytes = 2 << 30
	maxGrowth    = 250
	freeBytes    = 64 << 20 // to which any workbook may grow
)

var errGrowth = fmt.Errorf("it would grow to over %d times the workbook's size, as a zip bomb does", maxGrowth)

// A book is an opened workbook.
type book struct {
	ctx      context.Context
	parts    map[string]*zip.File // by name in lower case
	sheets   []sheetEntry
	strings  []string
	styles   []style
	from1904 bool
	isOurs   bool
	// isStale says that its writer has asked for the formulas to be calculated as it is opened.
	isStale bool

	mostBytes int64 // of all the parts that are read, and of a sheet's text
	unpacked  int64
}

type sheetEntry struct {
	Name  string `xml:"name,attr"`
	State string `xml:"state,attr"`
	ID    string `xml:"id,attr"`
	part  string
}

func (s sheetEntry) isHidden() bool { return s.State != "" && s.State != "visible" }

func read(ctx context.Context, file *io.SectionReader, name string) (*source.Sheet, error) {
	b, err := open(ctx, file)
	if err != nil {
		return nil, err
	}
	if name != "" {
		i := slices.IndexFunc(b.sheets, func(s sheetEntry) bool { return strings.EqualFold(s.Name, name) })
		if i < 0 {
			return nil, fmt.Errorf("it has no sheet %q; it has %s", name, names(b.sheets))
		}
		g, err := b.readSheet(b.sheets[i], false)
		return g.sheet(), err
	}
	return b.firstSheet()
}

// firstSheet passes over those that are hidden or empty, and tells of the others that have cells.
func (b *book) firstSheet() (*source.Sheet, error) {
	first := &grid{book: b}
	var others []sheetEntry
	for _, s := range b.sheets {
		isOther := s.isHidden() || first.hasCells()
		g, err := b.readSheet(s, isOther)
		switch {
		case err != nil:
			return nil, err
		case !isOther:
			first = g
		case g.hasCells():
			others = append(others, s)
		}
	}
	sheet := first.sheet()
	switch {
	case others == nil:
	case !first.hasCells():
		return nil, fmt.Errorf("only hidden sheets have cells: %s; the sheet option picks one", names(others))
	case first.first == first.last:
		return nil, fmt.Errorf("the first sheet, %q, has one column and may be only notes; the sheet option picks it or another: %s", first.name, names(others))
	default:
		sheet.Warnings = append(sheet.Warnings, fmt.Sprintf("the sheet %q was read, and not %s; the sheet option picks one", first.name, names(others)))
	}
	return sheet, nil
}

func names(sheets []sheetEntry) string {
	return strings.Join(lo.Map(sheets, func(s sheetEntry, _ int) string { return strconv.Quote(s.Name) }), ", ")
}

func open(ctx context.Context, file *io.SectionReader) (*book, error) {
	archive, err := zip.NewReader(file, file.Size())
	if errors.Is(err, zip.ErrFormat) {
		return nil, whyNoWorkbook(file)
	}
	if err != nil {
		return nil, err
	}
	b := &book{ctx: ctx, parts: map[string]*zip.File{}, mostBytes: max(freeBytes, maxGrowth*file.Size())}
	for _, part := range archive.File {
		b.parts[strings.ToLower(strings.ReplaceAll(part.Name, `\`, "/"))] = part
	}
	top, err := b.relations("")
	if err != nil {
		return nil, err
	}
	var about struct{ Application string }
	if err := b.unmarshal(top.ofType("extended-properties"), &about); err != nil {
		return nil, err
	}
	b.isOurs = about.Application == application
	return b, b.readWorkbook(top.ofType("officeDocument"))
}

func whyNoWorkbook(file io.ReaderAt) error {
	var magic [4]byte
	_, _ = file.ReadAt(magic[:], 0) // a short file has neither
	switch string(magic[:]) {
	case "\xd0\xcf\x11\xe0":
		return errors.New("it has a password, or is in the old format .xls: save it as a plain .xlsx")
	case "PK\x03\x04":
		return errors.New("the workbook is damaged or cut short")
	}
	return errors.New("it is no Excel workbook, whatever its name says")
}

func (b *book) readWorkbook(part string) error {
	var workbook struct {
		Properties struct {
			From1904 bool `xml:"date1904,attr"`
		} `xml:"workbookPr"`
		Sheets      []sheetEntry `xml:"sheets>sheet"`
		Calculation struct {
			OnLoad bool `xml:"fullCalcOnLoad,attr"`
		} `xml:"calcPr"`
	}
	if err := b.unmarshal(part, &workbook); err != nil {
		return err
	}
	related, err := b.relations(part)
	if err != nil {
		return err
	}
	byID := lo.KeyBy(related, func(r relation) string { return r.ID })
	for _, s := range workbook.Sheets {
		if r := byID[s.ID]; path.Base(r.Type) == "worksheet" {
			s.part = r.Target
			b.sheets = append(b.sheets, s)
		}
	}
	if len(b.sheets) == 0 {
		return errors.New("it is no Excel workbook with a sheet of cells")
	}
	b.from1904, b.isStale = workbook.Properties.From1904, workbook.Calculation.OnLoad
	if err := b.readStyles(related.ofType("styles")); err != nil {
		return err
	}
	return b.decode(related.ofType("sharedStrings"), b.readStrings)
}

type relation struct {
	ID     string `xml:"Id,attr"`
	Type   string `xml:"Type,attr"`
	Target string `xml:"Target,attr"`
}

type relations []relation

// relations returns those of a part, with the full names of their targets.
func (b *book) relations(part string) (relations, error) {
	folder, name := path.Split(part)
	var list struct {
		All relations `xml:"Relationship"`
	}
	listing := folder + "_rels/" + name + ".rels"
	if b.parts[strings.ToLower(listing)] == nil {
		return nil, nil
	}
	err := b.unmarshal(listing, &list)
	for i, r := range list.All {
		if !path.IsAbs(r.Target) {
			r.Target = path.Join(folder, r.Target)
		}
		list.All[i].Target = strings.TrimPrefix(r.Target, "/")
	}
	return list.All, err
}

func (all relations) ofType(name string) string {
	found, _ := lo.Find(all, func(r relation) bool { return path.Base(r.Type) == name })
	return found.Target
}

func (b *book) unmarshal(name string, into any) error {
	return b.decode(name, func(d *xml.Decoder) error { return d.Decode(into) })
}

// decode does nothing if the name is empty.
func (b *book) decode(name string, use func(*xml.Decoder) error) error {
	part := b.parts[strings.ToLower(name)]
	switch {
	case name == "":
		return nil
	case part == nil:
		return fmt.Errorf("the workbook is damaged: it lacks %s", name)
	case part.UncompressedSize64 > maxPartBytes:
		return fmt.Errorf("its part %s unpacks to more than the limit of %d GiB", name, maxPartBytes>>30)
	}
	b.unpacked += int64(part.UncompressedSize64) // which package zip holds the part to
	if b.unpacked > b.mostBytes {
		return fmt.Errorf("%s: %w", name, errGrowth)
	}
	r, err := part.Open()
	if err != nil {
		return err
	}
	defer r.Close()
	err = use(xml.NewDecoder(cancelable{b.ctx, r}))
	if _, isSyntax := errors.AsType[*xml.SyntaxError](err); isSyntax || errors.Is(err, io.EOF) || errors.Is(err, zip.ErrChecksum) {
		return fmt.Errorf("the workbook is damaged: %s: %w", name, err)
	}
	return err
}

type cancelable struct {
	ctx context.Context
	io.Reader
}

func (c cancelable) Read(p []byte) (int, error) {
	if err := c.ctx.Err(); err != nil {
		return 0, err
	}
	return c.Reader.Read(p)
}

// children calls visit as each child of an element starts, up to that element's end. Visit reads
// the child to its end, or returns enter to have its children visited too.
func children(d *xml.Decoder, visit func(xml.StartElement) (enter bool, err error)) error {
	for depth := 0; depth >= 0; {
		token, err := d.RawToken()
		if err != nil {
			return err
		}
		switch token := token.(type) {
		case xml.StartElement:
			enter, err := visit(token)
			if err != nil {
				return err
			}
			if enter {
				depth++
			}
		case xml.EndElement:
			depth--
		}
	}
	return nil
}

// descendants is children for a whole part, which it reads to the end so that its checksum counts.
func descendants(d *xml.Decoder, visit func(xml.StartElement) (enter bool, err error)) error {
	hasRoot := false
	for {
		token, err := d.RawToken()
		if hasRoot && errors.Is(err, io.EOF) {
			return nil
		}
		if _, starts := token.(xml.StartElement); starts {
			hasRoot, err = true, children(d, visit)
		}
		if err != nil {
			return err
		}
	}
}

// appendContent reads an element that holds only text.
func appendContent(dst []byte, d *xml.Decoder) ([]byte, error) {
	for {
		token, err := d.RawToken()
		if text, ok := token.(xml.CharData); ok {
			dst = append(dst, text...)
		}
		if _, ends := token.(xml.EndElement); ends || err != nil {
			return dst, err
		}
	}
}

// appendRuns reads a string, which may be in runs of different fonts, and have a guide to its sound.
func appendRuns(dst []byte, d *xml.Decoder) ([]byte, error) {
	err := children(d, func(e xml.StartElement) (enter bool, err error) {
		switch e.Name.Local {
		case "t":
			dst, err = appendContent(dst, d)
			return false, err
		case "rPh":
			return false, children(d, func(xml.StartElement) (bool, error) { return true, nil })
		}
		return true, nil
	})
	return dst, err
}

func (b *book) readStrings(d *xml.Decoder) error {
	var text []byte
	return descendants(d, func(e xml.StartElement) (enter bool, err error) {
		if e.Name.Local != "si" {
			return true, nil
		}
		text, err = appendRuns(text[:0], d)
		b.strings = append(b.strings, unescape(string(text)))
		return false, err
	})
}

func unescape(text string) string {
	if !strings.Contains(text, "_x") {
		return text
	}
	var units []uint16
	from := 0
	for _, at := range escapes.FindAllStringIndex(text, -1) {
		unit, _ := strconv.ParseUint(text[at[0]+2:at[1]-1], 16, 16) // the pattern has checked it
		units, from = append(append(units, utf16.Encode([]rune(text[from:at[0]]))...), uint16(unit)), at[1]
	}
	return string(utf16.Decode(units)) + text[from:]
}
