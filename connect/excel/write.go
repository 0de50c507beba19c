package excel

import (
	"archive/zip"
	"cmp"
	"encoding/xml"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/klauspost/compress/flate"

	"github.com/weft/weft/source"
	"github.com/weft/weft/types"
)

// A sink writes a workbook of one sheet, as the rows come.
type sink struct {
	schema  types.Schema
	columns []cellsOf
	archive *zip.Writer
	sheet   io.Writer
	rows    int // written, with the header
	buffer  []byte
}

func newSink(w io.Writer, schema types.Schema, sheet source.NewSheet) (source.Sink, error) {
	name := cmp.Or(sheet.Name, "Sheet1")
	if length(name) > maxNameLength || strings.ContainsAny(name, `\/?*[]:`) || strings.Trim(name, "'") != name || strings.ContainsFunc(name, needsEscape) {
		return nil, fmt.Errorf(`a sheet can't be named %q: Excel allows %d characters, none of \ / ? * [ ] : and no ' at an end`, name, maxNameLength)
	}
	if len(schema) > maxColumns {
		return nil, fmt.Errorf("a sheet holds at most %d columns, and there are %d", maxColumns, len(schema))
	}
	s := &sink{schema: schema, archive: zip.NewWriter(w)}
	for _, f := range schema {
		cells, err := cellsFor(f.Type, sheet)
		if err != nil {
			return nil, fmt.Errorf("column %q: %w", f.Name, err)
		}
		s.columns = append(s.columns, cells)
	}
	s.archive.RegisterCompressor(zip.Deflate, func(w io.Writer) (io.WriteCloser, error) { return flate.NewWriter(w, 5) })
	if err := s.start(name); err != nil {
		return nil, err
	}
	return s, nil
}

func (s *sink) start(name string) (err error) {
	// The sheet's part comes last, and is left open.
	for _, part := range append(fixedParts(name), [2]string{"xl/worksheets/sheet1.xml", s.sheetStart()}) {
		if s.sheet, err = s.archive.Create(part[0]); err != nil {
			return err
		}
		if _, err := io.WriteString(s.sheet, xml.Header+part[1]); err != nil {
			return err
		}
	}
	header := make([]appendCell, len(s.schema))
	for i, f := range s.schema {
		header[i] = func(dst []byte, _ int) ([]byte, error) { return appendText(dst, f.Name, headerStyle) }
	}
	return s.writeRows(1, header)
}

// sheetStart keeps the header in view, and makes room for dates, which would show as ####.
func (s *sink) sheetStart() string {
	var b strings.Builder
	b.WriteString(`<worksheet xmlns="` + mainSpace + `"><sheetViews><sheetView workbookViewId="0">` +
		`<pane ySplit="1" topLeftCell="A2" activePane="bottomLeft" state="frozen"/></sheetView></sheetViews><cols>`)
	for i, f := range s.schema {
		width := 13
		if f.Type.Kind().IsDatetime() && f.Type != types.DateType || f.Type.Kind() == types.KindString {
			width = 20
		}
		fmt.Fprintf(&b, `<col min="%d" max="%[1]d" width="%d" customWidth="1"/>`, i+1, min(max(width, length(f.Name)+3), 60))
	}
	return strings.Replace(b.String()+"</cols><sheetData>", "<cols></cols>", "", 1)
}

func (s *sink) NewWriter() source.Writer { return source.InOrder(s.schema, s.write) }

// checkCells finds the first row with a text that is too long.
func checkCells(schema types.Schema, b source.Batch) (first int, refusal error) {
	first = b.Len()
	for column, f := range schema {
		if kind := f.Type.Kind(); kind != types.KindString && kind != types.KindVariant {
			continue
		}
		texts, nulls, err := source.Values[string](b, column)
		if err != nil {
			return 0, fmt.Errorf("column %.60q: %w", f.Name, err)
		}
		for row, text := range texts[:first] {
			if isTooLong(text) && (nulls == nil || !nulls[row]) {
				first, refusal = row, fmt.Errorf("column %.60q: %w", f.Name, tooLong(text))
				break
			}
		}
	}
	return first, refusal
}

func (s *sink) write(b source.Batch) (err error) {
	cells := make([]appendCell, len(s.columns))
	for i, bind := range s.columns {
		if cells[i], err = bind(b, i); err != nil {
			return fmt.Errorf("column %q: %w", s.schema[i].Name, err)
		}
	}
	return s.writeRows(b.Len(), cells)
}

func (s *sink) writeRows(rows int, cells []appendCell) error {
	const bufferBytes = 64 << 10
	var digits [8]byte
	for row := range rows {
		number := append(strconv.AppendInt(digits[:0], int64(s.rows+1), 10), '"')
		dst := append(append(append(s.buffer, `<row r="`...), number...), '>')
		for column, appendCell := range cells {
			opened := append(appendLetters(append(dst, `<c r="`...), column), number...)
			filled, err := appendCell(opened, row)
			if err != nil {
				return fmt.Errorf("row %d, column %.60q: %w", s.rows+1, s.schema[column].Name, err)
			}
			if len(filled) > len(opened) {
				dst = filled
			}
		}
		dst = append(dst, "</row>"...)
		s.buffer, s.rows = dst, s.rows+1
		if len(dst) < bufferBytes {
			continue
		}
		s.buffer = dst[:0]
		if _, err := s.sheet.Write(dst); err != nil {
			return err
		}
	}
	return nil
}

func (s *sink) Commit() error {
	if _, err := s.sheet.Write(append(s.buffer, "</sheetData></worksheet>"...)); err != nil {
		return err
	}
	return s.archive.Close()
}

func (*sink) Abort() {}

const (
	schemas       = "http://schemas.openxmlformats.org/"
	mainSpace     = schemas + "spreadsheetml/2006/main"
	relationSpace = schemas + "officeDocument/2006/relationships"
)

// The styles, by their places in the part.
const (
	plainStyle = iota
	headerStyle
	textStyle // keeps a cell text when it is edited
	dateStyle
	timestampStyle
	timeStyle
	elapsedStyle
	integerStyle // shows long ones without an exponent
	spelledStyle // is textStyle to a spreadsheet, and tells weft that the text is a number
)

// fixedParts returns the name and the text of each part but the sheet's.
func fixedParts(sheet string) [][2]string {
	const office = "application/vnd.openxmlformats-officedocument."
	relations := func(pairs ...string) string {
		var b strings.Builder
		for i := 0; i < len(pairs); i += 2 {
			fmt.Fprintf(&b, `<Relationship Id="rId%d" Type="%s/%s" Target="%s"/>`, i/2+1, relationSpace, pairs[i], pairs[i+1])
		}
		return `<Relationships xmlns="` + schemas + `package/2006/relationships">` + b.String() + `</Relationships>`
	}
	style := func(format, font int) string {
		return fmt.Sprintf(`<xf numFmtId="%d" fontId="%d" fillId="0" borderId="0" xfId="0" applyNumberFormat="1" applyFont="1"/>`, format, font)
	}
	const font = `<sz val="11"/><name val="Calibri"/></font>`
	return [][2]string{
		{"[Content_Types].xml", `<Types xmlns="` + schemas + `package/2006/content-types">` +
			`<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>` +
			`<Default Extension="xml" ContentType="application/xml"/>` +
			`<Override PartName="/docProps/app.xml" ContentType="` + office + `extended-properties+xml"/>` +
			`<Override PartName="/xl/workbook.xml" ContentType="` + office + `spreadsheetml.sheet.main+xml"/>` +
			`<Override PartName="/xl/styles.xml" ContentType="` + office + `spreadsheetml.styles+xml"/>` +
			`<Override PartName="/xl/worksheets/sheet1.xml" ContentType="` + office + `spreadsheetml.worksheet+xml"/></Types>`},
		{"_rels/.rels", relations("officeDocument", "xl/workbook.xml", "extended-properties", "docProps/app.xml")},
		{"docProps/app.xml", `<Properties xmlns="` + schemas + `officeDocument/2006/extended-properties"><Application>` + application + `</Application></Properties>`},
		{"xl/workbook.xml", `<workbook xmlns="` + mainSpace + `" xmlns:r="` + relationSpace + `"><bookViews><workbookView/></bookViews>` +
			`<sheets><sheet name="` + string(appendEscaped(nil, sheet)) + `" sheetId="1" r:id="rId1"/></sheets></workbook>`},
		{"xl/_rels/workbook.xml.rels", relations("worksheet", "worksheets/sheet1.xml", "styles", "styles.xml")},
		{"xl/styles.xml", `<styleSheet xmlns="` + mainSpace + `"><numFmts count="2">` +
			`<numFmt numFmtId="164" formatCode="yyyy\-mm\-dd"/><numFmt numFmtId="165" formatCode="yyyy\-mm\-dd\ hh:mm:ss"/></numFmts>` +
			`<fonts count="2"><font>` + font + `<font><b/>` + font + `</fonts>` +
			`<fills count="2"><fill><patternFill patternType="none"/></fill><fill><patternFill patternType="gray125"/></fill></fills>` +
			`<borders count="1"><border><left/><right/><top/><bottom/><diagonal/></border></borders>` +
			`<cellStyleXfs count="1"><xf numFmtId="0" fontId="0" fillId="0" borderId="0"/></cellStyleXfs><cellXfs count="9">` +
			style(0, 0) + style(49, 1) + style(49, 0) + style(164, 0) + style(165, 0) + style(21, 0) + style(46, 0) + style(1, 0) + style(49, 0) +
			`</cellXfs><cellStyles count="1"><cellStyle name="Normal" xfId="0" builtinId="0"/></cellStyles></styleSheet>`},
	}
}
