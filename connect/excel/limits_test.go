package excel_test

import (
	"archive/zip"
	"bytes"
	"html"
	"io"
	"strings"
	"testing"

	"github.com/samber/lo"

	"github.com/weft/weft/frame"
	"github.com/weft/weft/internal/sqltest"
	"github.com/weft/weft/internal/testenv"
)

// handmade reads a workbook of one sheet, given what some of its elements hold.
func handmade(workbook, sharedStrings, sheetData string) *frame.DataFrame {
	return styled("", workbook, sharedStrings, sheetData)
}

func styled(styles, workbook, sharedStrings, sheetData string) *frame.DataFrame {
	var file bytes.Buffer
	archive := zip.NewWriter(&file)
	for name, text := range map[string]string{
		"_rels/.rels": `<Relationships><Relationship Type="/officeDocument" Target="book.xml"/></Relationships>`,
		"_rels/book.xml.rels": `<Relationships><Relationship Id="1" Type="/worksheet" Target="sheet.xml"/>` +
			`<Relationship Id="2" Type="/sharedStrings" Target="strings.xml"/><Relationship Id="3" Type="/styles" Target="styles.xml"/></Relationships>`,
		"book.xml":    `<workbook><sheets><sheet name="a" id="1"/></sheets>` + workbook + `</workbook>`,
		"styles.xml":  `<styleSheet>` + styles + `</styleSheet>`,
		"strings.xml": `<sst>` + sharedStrings + `</sst>`,
		"sheet.xml":   `<worksheet><dimension ref="A1:XFD1048576"/><sheetData>` + sheetData + `</sheetData></worksheet>`,
	} {
		lo.Must(io.WriteString(lo.Must(archive.CreateHeader(&zip.FileHeader{Name: name, Method: lo.Ternary(len(text) > 1<<12, zip.Deflate, zip.Store)})), text))
	}
	lo.Must0(archive.Close())
	return frame.Read("book.xlsx", frame.Input(&file))
}

const header = `<row><c t="str"><v>n</v></c></row>`

func TestZeroMayStandForNoResult(t *testing.T) {
	const stale, zero = `<calcPr fullCalcOnLoad="1"/>`, `<row><c><f>1+1</f><v>0</v></c></row>`
	sqltest.WantError(t, handmade(stale, "", header+zero), "A2 has never been calculated")
	sqltest.Want(t, handmade("", "", header+zero), "0")
	sqltest.Want(t, handmade(stale, "", header+zero+`<row><c><f>1+2</f><v>3</v></c></row>`), "0; 3")
	sqltest.Want(t, handmade(stale, "", header+`<row><c><v>0</v></c></row>`), "0")
}

func TestSmallWorkbooksStaySmall(t *testing.T) {
	long := "<si><t>" + strings.Repeat("x", 30_000) + "</t></si>"
	sqltest.WantError(t, handmade("", long, strings.Repeat(`<row><c t="s"><v>0</v></c></row>`, 3000)), "zip bomb")
	sqltest.WantError(t, handmade("", "", `<row><c r="XFD1"><v>1</v></c></row>`+strings.Repeat(header, 5000)+`<row r="1"/>`), "from column A to XFD")
	if !testing.Short() {
		sqltest.WantError(t, handmade("", strings.Repeat("<si/>", 14<<20), header), "strings.xml", "zip bomb")
	}
}

func TestRepeatedStringsAreCountedBeforeTheyAreKept(t *testing.T) {
	repeated := func(rows int) *frame.DataFrame {
		return handmade("", "<si><t>"+strings.Repeat("x", 30_000)+"</t></si>", header+strings.Repeat(`<row><c t="s"><v>0</v></c></row>`, rows))
	}
	t.Run("within the limit", func(t *testing.T) {
		sqltest.Want(t, frame.SQL("SELECT count(*), sum(length(n)) FROM t", frame.View("t", repeated(600))), "600, 18000000")
	})
	t.Run("past it", func(t *testing.T) {
		if testenv.Alone(t) {
			testenv.Cap(t)
			sqltest.WantError(t, repeated(3000), "zip bomb")
		}
	})
}

func FuzzWorkbook(f *testing.F) {
	const strs = `<si><t>a_x000D_</t></si><si><r><t>b</t></r><rPh><t>c</t></rPh></si>`
	for _, format := range []string{`yyyy\-mm\-dd hh:mm`, `[h]:mm:ss.000`, `"x"00000;[Red]0.0%`, `@`} {
		f.Add(format, `<workbookPr date1904="1"/>`, strs, header+`<row r="3"><c r="A3" s="1"><v>45000.25</v></c></row><row><c s="0"><v>-1E-3</v></c></row>`)
	}
	f.Add("", "", strs, `<row><c t="s"><v>1</v></c><c r="C1" t="inlineStr"><is><t>x</t></is></c></row>`+
		`<row><c t="b"><v>1</v></c><c t="e"><f>1/0</f><v>#DIV/0!</v></c><c t="d"><v>2024-01-02T03:04:05Z</v></c></row>`)
	f.Fuzz(func(t *testing.T, format, workbook, sharedStrings, sheetData string) {
		styles := `<numFmts><numFmt numFmtId="164" formatCode="` + html.EscapeString(format) + `"/></numFmts><cellXfs><xf numFmtId="14"/><xf numFmtId="164"/></cellXfs>`
		_, err := styled(styles, workbook, sharedStrings, sheetData).Collect(t.Context(), frame.Workers(1))
		if err != nil && (!strings.Contains(err.Error(), "book.xlsx") || strings.Contains(err.Error(), "runtime error")) {
			t.Fatal(err)
		}
	})
}
