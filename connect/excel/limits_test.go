package excel_test

import (
	"archive/zip"
	"bytes"
	"fmt"
	"html"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/klauspost/compress/flate"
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
	return frame.Read("book.xlsx", frame.Input(bytes.NewBuffer(packed(styles, workbook, sharedStrings, sheetData))))
}

func packed(styles, workbook, sharedStrings, sheetData string) []byte {
	var file bytes.Buffer
	archive := zip.NewWriter(&file)
	archive.RegisterCompressor(zip.Deflate, func(w io.Writer) (io.WriteCloser, error) { return flate.NewWriter(w, 2) })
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
	return file.Bytes()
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

func shared(i int) string { return fmt.Sprintf(`<c t="s"><v>%d</v></c>`, i) }

func TestLongSheetsHaveAllTheirText(t *testing.T) {
	const n = 30_000
	var strs, cells strings.Builder
	for i := range n {
		fmt.Fprintf(&strs, `<si><t>%s</t></si>`, lo.Ternary(i%3 == 0, `&quot;a,`, "b")+strings.Repeat("x", 50)+fmt.Sprint(i))
		fmt.Fprintf(&cells, `<row><c><v>%d</v></c>%s<c t="str"><v>%s%[1]d</v></c><c r="Z" s="1"><v>%[1]d</v></c></row>`, i, shared(n-1-i), strings.Repeat("y", 50))
	}
	const styles = `<numFmts><numFmt numFmtId="164" formatCode="00000000000000000000"/></numFmts><cellXfs><xf/><xf numFmtId="164"/></cellXfs>`
	book := frame.Read("book.xlsx", frame.Input(bytes.NewBuffer(packed(styles, "", strs.String(), cells.String()))), frame.Header(false))
	sqltest.Want(t, frame.SQL(`SELECT count_if(_c1 = if((29999 - _c0) % 3 = 0, '"a,', 'b') || repeat('x', 50) || (29999 - _c0)
		AND _c2 = repeat('y', 50) || _c0 AND _c25 = lpad(string(_c0), 20, '0')) FROM t`, frame.View("t", book)), "30000")

	long, wide := "<si><t>"+strings.Repeat("x", 30_000)+"</t></si>", "<row>"+strings.Repeat(shared(0), 100)+"</row>"
	book = frame.Read("book.xlsx", frame.Input(bytes.NewBuffer(packed("", "", long, strings.Repeat(wide, 6)))), frame.Header(false))
	sqltest.Want(t, frame.SQL("SELECT count(*), sum(length(_c0 || _c99)) FROM t", frame.View("t", book)), "6, 360000")
}

func TestDamagedXMLIsRefused(t *testing.T) {
	for _, cells := range []string{`<row><c r=A2/></row>`, `<row><c t="str"><v>&no;</v></c></row>`, "<row><c t=\"str\"><v>\xff</v></c></row>", "<row>", "<\x00r\x00>", "<!-- "} {
		sqltest.WantError(t, handmade("", "", header+cells), "damaged: sheet.xml")
	}
	sqltest.WantError(t, handmade("", "<si><t>&no;</t></si>", "<row>"+shared(0)+"</row>"), "damaged: strings.xml")
	unread := packed("", "", "<si><t>a</t></si><si><t>unread</t></si>", header)
	sqltest.WantError(t, frame.Read("book.xlsx", frame.Input(bytes.NewBuffer(bytes.Replace(unread, []byte("unread"), []byte("spoilt"), 1)))), "damaged: strings.xml", "checksum")
}

func TestRefusalsToReadAreQuickAndSmall(t *testing.T) {
	const last = 500_000
	// These are 60 MB, and pack into enough for a sheet to have 2 GiB.
	many := func() string {
		var all []byte
		for i := range uint64(last) {
			all = strconv.AppendUint(append(all, "<si><t>"...), i*0x9E3779B97F4A7C15, 10)
			all = strconv.AppendUint(all, i*i*0xC2B2AE3D27D4EB4F, 10)
			all = append(all, " is one of the many different texts that the cells of this book have</t></si>"...)
		}
		return string(all) + "<si><t>" + strings.Repeat("x", 30_000) + "</t></si>"
	}
	repeated := func(rows int) string { return strings.Repeat("<row>"+shared(last)+"</row>", rows) }
	const far = `<c r="XFD"><v>1</v></c>`
	// vast repeats a piece for 200 MB, with enough noise to be no zip bomb.
	vast := func(piece string) string {
		var all strings.Builder
		all.Grow(210e6)
		before, after, _ := strings.Cut(piece, "?")
		for random := rand.New(rand.NewPCG(1, 2)); all.Len() < 200e6; {
			all.WriteString(before + strconv.FormatUint(random.Uint64(), 36) + strings.Repeat("x", 1500) + after)
		}
		return all.String()
	}
	inRow := func(before, piece, after string) func() []byte {
		return func() []byte { return packed("", "", "", header+"<row>"+before+vast(piece)+after+"</row>") }
	}
	const tooLong = "a text or a tag is longer than the limit of 4 MiB"
	for name, c := range map[string]struct {
		book func() []byte
		want string
	}{
		"text": {func() []byte { return packed("", "", many(), repeated(80_000)) }, "limit of 2 GiB"},
		"stray cell": {func() []byte {
			return packed("", "", many(), strings.Repeat(header, 200_000)+"<row>"+shared(last)+far+"</row>")
		}, "nearly empty"},
		"far column":   {func() []byte { return packed("", "", many(), strings.Repeat("<row>"+shared(0)+far+"</row>", 140_000)) }, "2 GiB"},
		"vast cell":    {inRow(`<c t="str"><v>`, "?", "</v></c>"), "cell A2: " + tooLong},
		"vast in runs": {inRow(`<c><is>`, "<r><t>?</t></r>", "</is></c>"), "cell A2: " + tooLong},
		"vast comment": {inRow("<!--", "<?", "-->"), "sheet.xml: " + tooLong},
		"vast string": {func() []byte {
			return packed("", "", "<si><t>"+vast("?")+"</t></si>", "<row>"+shared(0)+"</row>")
		}, "cell A1: strings.xml: " + tooLong},
		"vast style": {func() []byte { return packed(`<numFmt formatCode="`+vast("?")+`"/>`, "", "", header) }, "styles.xml: " + tooLong},
		"vast row": {func() []byte {
			return packed("", "", many(), "<row>"+strings.Repeat(shared(last), 7000)+"</row>")
		}, "the row has more text than the limit of 128 MiB"},
		"repeats": {func() []byte {
			return packed("", "", "<si><t>"+strings.Repeat("x", 30_000)+"</t></si>", strings.Repeat("<row>"+shared(0)+"</row>", 3000))
		}, "zip bomb"},
		"ratio": {func() []byte {
			return packed(strings.Repeat("<a/>", 5<<20), "", strings.Repeat("<si/>", 5<<20), strings.Repeat("<c/>", 6<<20))
		}, "zip bomb"},
	} {
		t.Run(name, func(t *testing.T) {
			if !testenv.Alone(t) {
				return
			}
			path := filepath.Join(t.TempDir(), "book.xlsx")
			check(t, os.WriteFile(path, c.book(), 0o600))
			testenv.Cap(t)
			sqltest.WantError(t, frame.Read(path), c.want)
		})
	}
}

func TestRefusalsToWriteAreQuickAndSmall(t *testing.T) {
	const columns = "id, id / 3, id / 7, id / 11, id / 13, id / 17, id / 19, id / 23, id / 29, DATE '2020-01-01'"
	for name, c := range map[string][2]string{
		"rows":      {"SELECT " + columns + " FROM range(2000000)", "at most 1,048,575 rows"},
		"columns":   {"SELECT 1" + strings.Repeat(", 1", 1<<14), "at most 16384 columns"},
		"late cell": {"SELECT " + columns + ", space(if(id < 1000000, 1, 40000)) AS s FROM range(1000009)", `row 1000002, column "s": a cell holds`},
		"vast cell": {"SELECT space(130000000 + id) AS s FROM range(1)", `row 2, column "s": a cell holds`},
	} {
		t.Run(name, func(t *testing.T) {
			if !testenv.Alone(t) {
				return
			}
			testenv.Cap(t)
			if err := frame.SQL(c[0]).Write(t.Context(), filepath.Join(t.TempDir(), "out.xlsx")); !strings.Contains(fmt.Sprint(err), c[1]) {
				t.Errorf("gives %.300v", err)
			}
		})
	}
}

func TestACellMayBeFarLongerThanExcels(t *testing.T) {
	book := handmade("", "", header+`<row><c t="str"><v>`+strings.Repeat("x", 4<<20)+"</v></c></row>")
	sqltest.Want(t, frame.SQL("SELECT length(n) FROM t", frame.View("t", book)), "4194304")
}

// Writers list the cells of a validation or a conditional format one by one.
func TestWhatIsNotReadMayBeLong(t *testing.T) {
	var cells []byte
	for row := range int64(1 << 20) {
		cells = strconv.AppendInt(append(cells, " AB"...), row+1, 10)
	}
	const row = "<row><c><v>1</v></c></row>"
	for _, unread := range []string{
		`<dataValidation type="list" sqref="?" allowBlank="1"/>`, "<extLst><ext><xm:sqref>?</xm:sqref></ext></extLst>", strings.Repeat("\r\n", 5<<20),
	} {
		sqltest.Want(t, handmade("", "", header+row+strings.Replace(unread, "?", string(cells), 1)+row), "1; 1")
	}
	sqltest.WantError(t, handmade("", "", header+`<dataValidation sqref="`+string(cells)), "damaged: sheet.xml")
}

func TestManyWorkbooksNeedFewDescriptors(t *testing.T) {
	if !testenv.Alone(t) {
		return
	}
	folder := t.TempDir()
	for i := range 200 {
		rows := strings.Repeat(fmt.Sprintf("<row><c><v>%d</v></c></row>", 1000+i), lo.Ternary(i%50 == 0, 100_000, 1))
		check(t, os.WriteFile(filepath.Join(folder, fmt.Sprint(i, ".xlsx")), packed("", "", "", header+rows), 0o600))
	}
	testenv.CapFiles(t, 64)
	sums := frame.SQL("SELECT count(*), sum(n) FROM t", frame.View("t", frame.Read(filepath.Join(folder, "*.xlsx"))))
	for range 2 {
		sqltest.Want(t, sums, "400196, 430215600")
	}
}

func TestAWriteNeedsNoDisk(t *testing.T) {
	folder := t.TempDir()
	path := filepath.Join(folder, "out.xlsx")
	for _, room := range []frame.Option{frame.SpillTo(folder, 1), frame.SpillTo(folder, 200<<10)} {
		check(t, frame.SQL("SELECT id, 'n' || id AS s FROM range(30000)").Write(t.Context(), path, room))
		const query = "SELECT count_if(id = at AND s = 'n' || id) FROM (SELECT *, row_number() OVER (ORDER BY monotonically_increasing_id()) - 1 AS at FROM t)"
		sqltest.Want(t, frame.SQL(query, frame.View("t", frame.Read(path))), "30000")
	}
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
