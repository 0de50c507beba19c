package excel

import (
	"archive/zip"
	"bufio"
	"cmp"
	"context"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/klauspost/compress/flate"
	"github.com/samber/lo"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/weft/weft/source"
)

// These bound what a small archive may make us parse and hold. Real sheets shrink some tenfold.
const (
	maxPartBytes = 2 << 30
	maxGrowth    = 250
	freeBytes    = 64 << 20 // to which any workbook may grow
	// maxTextBytes bounds a cell's text and each token of XML that is held. It is 128 bytes for each character that Excel's cells hold.
	maxTextBytes = 4 << 20
	maxRowBytes  = 128 << 20 // as in CSV
)

var (
	errGrowth = fmt.Errorf("it would grow to over %d times the workbook's size, as a zip bomb does", maxGrowth)
	errLong   = fmt.Errorf("a text or a tag is longer than the limit of %d MiB", maxTextBytes>>20)
)

// A book is an opened workbook.
type book struct {
	ctx      context.Context
	parts    map[string]*zip.File // by name in lower case
	sheets   []sheetEntry
	strings  sharedStrings
	styles   []style
	related  relations // to the workbook
	from1904 bool
	isOurs   bool
	// isStale says that its writer has asked for the formulas to be calculated as it is opened.
	isStale bool

	mostBytes int64 // of all the parts that are read, and of a sheet's text
	unpacked  int64

	pipes     []*io.PipeReader
	unpacking sync.WaitGroup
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
	defer b.close()
	if name != "" {
		i := slices.IndexFunc(b.sheets, func(s sheetEntry) bool { return strings.EqualFold(s.Name, name) })
		if i < 0 {
			return nil, fmt.Errorf("it has no sheet %q; it has %s", name, names(b.sheets))
		}
		b.sheets = b.sheets[i : i+1]
		b.sheets[0].State = "" // it may be hidden
	}
	if err := b.prepare(); err != nil {
		return nil, err
	}
	sheet, err := b.firstSheet()
	if err != nil {
		return nil, err
	}
	return sheet, b.strings.verify()
}

// prepare opens what the sheets refer to, once the archive's directory has shown that they all may be unpacked.
func (b *book) prepare() error {
	styles, shared := b.related.ofType("styles"), b.related.ofType("sharedStrings")
	if err := cmp.Or(b.admit(styles), b.admit(shared)); err != nil {
		return err
	}
	for _, s := range b.sheets {
		if err := b.admit(s.part); err != nil {
			return fmt.Errorf("sheet %q: %w", s.Name, err)
		}
	}
	if err := b.readStyles(styles); err != nil {
		return err
	}
	var err error
	b.strings.xml, err = b.scan(shared)
	return err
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
	archive.RegisterDecompressor(zip.Deflate, flate.NewReader)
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
	b.related = related
	return nil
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

// unmarshal, like the methods below, does nothing if the name is empty.
func (b *book) unmarshal(name string, into any) error {
	if err := b.admit(name); err != nil {
		return err
	}
	return b.decode(name, into)
}

// admit counts a part that is to be read.
func (b *book) admit(name string) error {
	file := b.parts[strings.ToLower(name)]
	switch {
	case name == "":
		return nil
	case file == nil:
		return fmt.Errorf("the workbook is damaged: it lacks %s", name)
	case file.UncompressedSize64 > maxPartBytes:
		return fmt.Errorf("its part %s unpacks to more than the limit of %d GiB", name, maxPartBytes>>30)
	}
	b.unpacked += int64(file.UncompressedSize64) // which package zip holds the part to
	if b.unpacked > b.mostBytes {
		return fmt.Errorf("%s: %w", name, errGrowth)
	}
	return nil
}

func (b *book) decode(name string, into any) error {
	p, err := b.openPart(name)
	if p == nil {
		return err
	}
	text := &io.LimitedReader{R: p}
	return p.failure(xml.NewTokenDecoder(shortTokens{newDecoder(text), text}).Decode(into))
}

// shortTokens refuses a long token before its decoder has gathered it all.
type shortTokens struct {
	decoder *xml.Decoder
	text    *io.LimitedReader // which that reads
}

func (t shortTokens) Token() (xml.Token, error) {
	t.text.N = maxTextBytes
	token, err := t.decoder.RawToken()
	if t.text.N == 0 {
		return nil, errLong
	}
	return token, err
}

// newDecoder takes the text of a part, which is UTF-8 by now. A package may have no third encoding.
func newDecoder(r io.Reader) *xml.Decoder {
	d := xml.NewDecoder(r)
	d.CharsetReader = func(name string, same io.Reader) (io.Reader, error) {
		if !strings.HasPrefix(strings.ToLower(name), "utf-16") {
			return nil, errors.New("a workbook must be in UTF-8 or UTF-16")
		}
		return same, nil
	}
	return d
}

// openPart takes one that has been admitted. It holds nothing that needs closing.
func (b *book) openPart(name string) (*part, error) {
	if name == "" {
		return nil, nil
	}
	r, err := b.parts[strings.ToLower(name)].Open()
	if err != nil {
		return nil, err
	}
	return &part{b.ctx, name, transform.NewReader(r, unicode.BOMOverride(transform.Nop))}, nil
}

// scan has a large part unpacked ahead of its scanner, until the book is closed.
func (b *book) scan(name string) (*scanner, error) {
	const aheadBytes, mostAhead = 256 << 10, 4
	p, err := b.openPart(name)
	if p == nil {
		return nil, err
	}
	if b.parts[strings.ToLower(name)].UncompressedSize64 > 4*aheadBytes && len(b.pipes) < mostAhead {
		r, w := io.Pipe()
		packed, ahead := p.data, bufio.NewWriterSize(w, aheadBytes)
		b.unpacking.Go(func() {
			_, err := ahead.ReadFrom(packed)
			w.CloseWithError(cmp.Or(err, ahead.Flush()))
		})
		p.data, b.pipes = bufio.NewReaderSize(r, aheadBytes), append(b.pipes, r)
	}
	return &scanner{part: p}, nil
}

func (b *book) close() {
	for _, pipe := range b.pipes {
		_ = pipe.Close()
	}
	b.unpacking.Wait()
}

// A part is one that is being unpacked.
type part struct {
	ctx  context.Context
	name string
	data io.Reader
}

func (p *part) Read(into []byte) (int, error) {
	if err := p.ctx.Err(); err != nil {
		return 0, err
	}
	return p.data.Read(into)
}

// failure explains an error in reading it, and passes nil on.
func (p *part) failure(err error) error {
	_, isSyntax := errors.AsType[*xml.SyntaxError](err)
	_, isCorrupt := errors.AsType[flate.CorruptInputError](err)
	is := func(target error) bool { return errors.Is(err, target) }
	if isSyntax || isCorrupt || is(errTag) || is(io.EOF) || is(io.ErrUnexpectedEOF) || is(zip.ErrChecksum) || is(zip.ErrFormat) {
		return fmt.Errorf("the workbook is damaged: %s: %w", p.name, err)
	}
	if is(errLong) {
		return fmt.Errorf("%s: %w", p.name, err)
	}
	return err
}
