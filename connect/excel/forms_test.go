package excel_test

import (
	"archive/zip"
	"bytes"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/samber/lo"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"

	"github.com/weft/weft/frame"
	"github.com/weft/weft/internal/sqltest"
)

func TestCellsAsProgramsWriteThem(t *testing.T) {
	const styles = `<cellXfs><xf/><xf numFmtId="14"/><xf numFmtId="22"/><xf numFmtId="21"/><xf numFmtId="46"/></cellXfs>`
	const plain, date, timestamp, clock, elapsed = 0, 1, 2, 3, 4
	cells := func(attributes string, values ...string) (all string) {
		for _, value := range values {
			all += "<row><c " + attributes + "><v>" + value + "</v></c></row>"
		}
		return all
	}
	iso := func(style int, values ...string) string { return cells(fmt.Sprintf(`t="d" s="%d"`, style), values...) }
	for _, c := range [][2]string{
		{iso(date, "2024-02-29", "2024-03-01T00:00:00", "2024-03-02T00:00:00.000Z", "1899-12-30"), "[date] 2024-02-29; 2024-03-01; 2024-03-02; 1899-12-30 ["},
		{iso(plain, "2024-02-29"), "[date] 2024-02-29 ["},
		{iso(timestamp, "2024-02-29T11:29:59.99999999999680725", "2024-03-01"), "[timestamp] 2024-02-29 11:30:00; 2024-03-01 00:00:00 ["},
		{iso(timestamp, "2024-02-29T11:30:00.25+01:00"), "[timestamp] 2024-02-29 10:30:00.25 ["},
		{iso(clock, "11:29:59.99999999999680725", "T10:00:00", "1899-12-30T00:00:00"), "[string] 11:30:00; 10:00:00; 00:00:00 ["},
		{iso(elapsed, "PT36H0M0.000S", "-PT1M", "12:00:00"), "[interval day to second] INTERVAL '1 12:00:00' DAY TO SECOND; INTERVAL '-0 00:01:00' DAY TO SECOND; INTERVAL '0 12:00:00'"},
		{iso(date, "1900-02-29"), "[string] 1900-02-29 ["},
		{cells(`t="b"`, " 0 ", "FALSE", "1", "true"), "[boolean] false; false; true; true ["},
		{`<row xmlns:r="x" r="2"><c xmlns:s="y" xmlns:e="z" e:t="b" s="1"><v>45351</v></c></row>`, "[date] 2024-02-29 ["},
		{`<row><c t="inlineStr"><v>a</v><is><t>a</t></is></c></row><row><c><is><t>b</t></is></c></row>`, "[string] a; b ["},
		{cells(`r="a2"`, "1"), "[n] [bigint] 1 ["},
		{cells(`r="A_2"`, "1"), `the cell "A_2" is out of place`},
	} {
		if got := read(t, "book.xlsx", frame.Input(bytes.NewBuffer(packed(styles, "", "", header+c[0])))); !strings.Contains(got, c[1]) {
			t.Errorf("%s: got %q, want %q", c[0], got, c[1])
		}
	}
}

func TestPartsMayBeInUTF16(t *testing.T) {
	plain := packed("", "", "<si><t>é&amp;ü</t></si>", header+strings.Repeat("<row>"+shared(0)+"</row>", 20_000))
	encoded := func(name string, e encoding.Encoding) *frame.DataFrame {
		var file bytes.Buffer
		archive := zip.NewWriter(&file)
		for _, part := range lo.Must(zip.NewReader(bytes.NewReader(plain), int64(len(plain)))).File {
			text := `<?xml version="1.0" encoding="` + name + `"?>` + string(lo.Must(io.ReadAll(lo.Must(part.Open()))))
			lo.Must(io.WriteString(lo.Must(archive.Create(part.Name)), lo.Must(e.NewEncoder().String(text))))
		}
		check(t, archive.Close())
		return frame.SQL("SELECT n, count(*) FROM t GROUP BY n", frame.View("t", frame.Read("book.xlsx", frame.Input(&file), frame.Header(true))))
	}
	for _, order := range []unicode.Endianness{unicode.LittleEndian, unicode.BigEndian} {
		sqltest.Want(t, encoded("UTF-16", unicode.UTF16(order, unicode.UseBOM)), "é&ü, 20000")
	}
	sqltest.Want(t, encoded("utf-8", unicode.UTF8BOM), "é&ü, 20000")
	sqltest.WantError(t, encoded("windows-1252", charmap.Windows1252), "must be in UTF-8 or UTF-16")
}
