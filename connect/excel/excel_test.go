package excel_test

import (
	"archive/zip"
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/xuri/excelize/v2"

	_ "github.com/weft/weft/connect/excel"
	"github.com/weft/weft/frame"
	"github.com/weft/weft/internal/sqltest"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

type (
	rows [][]any
	// A shown value has a format.
	shown struct {
		value  any
		format string
	}
	// A raw cell is XML after its attribute r, which excelize can't be made to write.
	raw string
)

// save has excelize write a workbook, with a sheet for each set of rows.
func save(t *testing.T, from1904 bool, sheets ...rows) string {
	t.Helper()
	f := excelize.NewFile()
	check(t, f.SetWorkbookProps(&excelize.WorkbookPropsOptions{Date1904: &from1904}))
	var replacements []string
	for i, sheet := range sheets {
		name := fmt.Sprint("Sheet", i+1)
		_, err := f.NewSheet(name)
		check(t, err)
		for r, row := range sheet {
			for c, value := range row {
				cell, _ := excelize.CoordinatesToCellName(c+1, r+1)
				switch special := value.(type) {
				case shown:
					style, err := f.NewStyle(&excelize.Style{CustomNumFmt: &special.format})
					check(t, err)
					check(t, f.SetCellStyle(name, cell, cell, style))
					value = special.value
				case raw:
					value, replacements = 424242, append(replacements, `"`+cell+`"><v>424242</v>`, `"`+cell+`"`+string(special))
				}
				check(t, f.SetCellValue(name, cell, value))
			}
		}
	}
	saved, err := f.WriteToBuffer()
	check(t, err)
	path := filepath.Join(t.TempDir(), "book.xlsx")
	check(t, os.WriteFile(path, rewritten(t, saved.Bytes(), strings.NewReplacer(replacements...)), 0o600))
	return path
}

func rewritten(t *testing.T, archive []byte, r *strings.Replacer) []byte {
	from, err := zip.NewReader(bytes.NewReader(archive), int64(len(archive)))
	check(t, err)
	var out bytes.Buffer
	to := zip.NewWriter(&out)
	for _, part := range from.File {
		var text bytes.Buffer
		file, err := part.Open()
		check(t, err)
		_, err = text.ReadFrom(file)
		check(t, err)
		w, err := to.Create(part.Name)
		check(t, err)
		_, err = r.WriteString(w, text.String())
		check(t, err)
	}
	check(t, to.Close())
	return out.Bytes()
}

// read spells a table's columns, rows and warnings, or its error.
func read(t *testing.T, path string, opts ...frame.Option) string {
	var warnings []string
	result, err := sqltest.Collect(t.Context(), frame.Read(path, append(opts, frame.OnWarning(func(w string) { warnings = append(warnings, w) }))...))
	if err != nil {
		return err.Error()
	}
	return fmt.Sprint(result.Names, result.Types, " ", result, " ", warnings)
}

func TestSheetsAsPeopleMakeThem(t *testing.T) {
	header, ada, bo := []any{"name", "age"}, []any{"ada", 36}, []any{"bo", 41}
	const clean = "[name age] [string bigint] ada, 36; bo, 41 ["
	column := func(values ...any) (all rows) {
		for _, value := range append([]any{"x"}, values...) {
			all = append(all, []any{value})
		}
		return all
	}
	for name, c := range map[string]struct {
		sheet rows
		want  string
	}{
		"clean":           {rows{header, ada, bo}, clean + "]"},
		"a title":         {rows{{"Our people"}, {"As of: today"}, {}, header, ada, bo}, clean},
		"a margin":        {rows{{}, {nil, "name", "age"}, {nil, "ada", 36}, {nil, "bo", 41}}, clean + "]"},
		"empty rows":      {rows{header, ada, {}, {"", ""}, bo, {nil, nil, nil}}, clean + "]"},
		"totals":          {rows{header, ada, bo, {"Total", 77}}, "line 4"},
		"no header":       {rows{ada, bo}, "[_c0 _c1] [string bigint] ada, 36; bo, 41"},
		"some text":       {rows{header, ada, {"bo", " 41"}}, clean + "]"},
		"all text":        {column("36", "41"), "[bigint] 36; 41"},
		"meant as text":   {column(shown{"36", "@"}, shown{"41", "@"}), "[string] 36; 41"},
		"missing":         {column(1.5, "n/a", nil, 2), "[double] 1.5; NULL; NULL; 2.0"},
		"marks":           {column("a,\"b\"\nc", " d ", "# e f"), "[string] a,\"b\"\nc;  d ; # e f"},
		"booleans":        {column(true, false), "[boolean] true; false"},
		"17 digits":       {column(raw("><v>1.1000000000000001</v>"), raw("><v>1E+20</v>")), "[double] 1.1; 1.0E20"},
		"formats":         {column(shown{0.5, "0%"}, shown{3, `0.0 "days"`}, shown{4, "[Red]0.00E+00"}), "[double] 0.5; 3.0; 4.0"},
		"codes":           {column(shown{417, "00000"}, shown{10115, "00000"}), "[string] 00417; 10115"},
		"dates":           {column(shown{45351, "dd/mm/yy"}, shown{59, "mmm-yy"}, shown{61, "[$-409]d"}), "[date] 2024-02-29; 1900-02-28; 1900-03-01"},
		"timestamps":      {column(time.Date(2024, 2, 29, 23, 59, 59, 0, time.UTC), shown{45351.9999999999, "d h:mm"}), "[timestamp] 2024-02-29 23:59:59; 2024-03-01 00:00:00"},
		"times":           {column(shown{0.5, "h:mm AM/PM"}), "[string] 12:00:00"},
		"durations":       {column(shown{1.5, "[h]:mm"}), "[interval day to second] INTERVAL '1 12:00:00'"},
		"formulas":        {column(raw("><f>1+1</f><v>2</v>"), raw(` t="str"><f>""</f><v></v>`), 3), "[bigint] 2; NULL; 3 []"},
		"rich text":       {column(raw(` t="inlineStr"><is><r><rPr><b/></rPr><t>a</t></r><r><t>b_x000A_</t></r><rPh><t>c</t></rPh></is>`)), "[string] ab\n []"},
		"not calculated":  {column(raw("><f>1+1</f><v/>")), "the formula in A2 has never been calculated"},
		"errors":          {column(1, raw(` t="e"><f>1/0</f><v>#DIV/0!</v>`), 2), "[bigint] 1; NULL; 2 ["},
		"errors are told": {column(1, raw(` t="e"><v>#N/A</v>`)), "read as NULL: 1 of them, starting with #N/A in A3"},
		"a lost string":   {column(raw(` t="s"><v>99</v>`)), "cell A2: the workbook is damaged"},
		"nothing":         {nil, "is empty"},
	} {
		if got := read(t, save(t, false, c.sheet)); !strings.Contains(got, c.want) {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
	sqltest.Want(t, frame.Read(save(t, true, column(shown{43889, "yyyy-mm-dd"}, shown{0, "yyyy-mm-dd"}))), "2024-02-29; 1904-01-01")
	sqltest.Want(t, frame.Read(save(t, false, rows{header, ada, bo, {"Total", 77}}), frame.SkipBadRows(1), frame.Schema("age int"), frame.OnWarning(func(string) {})), "36; 41")
}

func TestSeveralSheetsAndFiles(t *testing.T) {
	path := save(t, false, nil, rows{{"a", "z"}, {1, 0}}, nil, rows{{"b"}, {2}})
	data, err := os.ReadFile(path)
	check(t, err)
	for _, c := range [][2]string{
		{read(t, path), `[a z] [bigint bigint] 1, 0 [` + path + `: the sheet "Sheet2" was read, and not "Sheet4"`},
		{read(t, save(t, false, rows{{"Read me"}}, rows{{"a"}, {1}})), `may be only notes; the sheet option picks it or another: "Sheet2"`},
		{read(t, path, frame.Sheet("sheet4")), "[b] [bigint] 2 []"},
		{read(t, path+"#Sheet4"), "[b] [bigint] 2 []"},
		{read(t, path+"#March"), `it has no sheet "March"; it has "Sheet1", `},
		{read(t, "upload.xlsx#Sheet4", frame.Input(bytes.NewBuffer(data))), "[b] [bigint] 2 []"},
		{read(t, "upload.xlsx#Sheet4", frame.Input(bytes.NewBuffer(data)), frame.Schema("b int")), "[b] [int] 2 []"},
		{read(t, "cut.xlsx", frame.Input(bytes.NewBuffer(data[:500]))), "cut.xlsx: the workbook is damaged or cut short"},
		{read(t, "text.xlsx", frame.Input(strings.NewReader("a,b\n"))), "it is no Excel workbook"},
		{read(t, "locked.xlsx", frame.Input(strings.NewReader("\xd0\xcf\x11\xe0"))), "it has a password"},
	} {
		if !strings.Contains(c[0], c[1]) {
			t.Errorf("got %q, want %q", c[0], c[1])
		}
	}
	for _, name := range []string{"copy.xlsx", "~$book.xlsx"} {
		check(t, os.WriteFile(filepath.Join(filepath.Dir(path), name), data, 0o600))
	}
	sqltest.Want(t, frame.SQL("SELECT sum(b) FROM '"+filepath.ToSlash(filepath.Dir(path))+"/*.xlsx#Sheet4'", frame.AllowFiles()), "4")
}

func TestWhatIsWrittenComesBack(t *testing.T) {
	path := filepath.Join(t.TempDir(), "out.xlsx")
	for _, query := range []string{
		"SELECT * FROM VALUES (1L, 0.1D + 0.2D, true), (9007199254740993, 1e300D, false), (NULL, NULL, NULL) AS t(`1`, `=a`, `true`)",
		"SELECT * FROM VALUES (DATE'2024-02-29', TIMESTAMP'2024-02-29 01:02:03.456789'), (DATE'1899-01-01', TIMESTAMP'9999-12-31 23:59:59.999999')",
		"SELECT * FROM VALUES ('007', '12', 'true'), ('=1+1', '13', 'false'), (' a\\r\\nb\\u0001<&>\"', NULL, NULL), ('', NULL, NULL), ('_x0041__x0042\\u0002', NULL, NULL)",
		"SELECT * FROM VALUES ('b2', 1L), ('c3', 2L), ('Total', 3L) AS t(a1, `2`)",
		"SELECT * FROM VALUES (INTERVAL '1 02:03:04.5' DAY TO SECOND), (NULL), (-INTERVAL '0 00:00:01' DAY TO SECOND), (NULL)",
		"SELECT * FROM VALUES (double('NaN')), (double('-Infinity')), (1.5D)",
		"SELECT * FROM VALUES (1234567890123456789, double('NaN'), '1234567890123456789'), (-1234567890123456788, NULL, '2')",
		"SELECT id, string(id) AS word FROM range(5000)",
	} {
		check(t, frame.SQL(query).Write(t.Context(), path))
		want, err := sqltest.Collect(t.Context(), frame.SQL(query))
		check(t, err)
		if got := read(t, path); !strings.HasPrefix(got, fmt.Sprint(want.Names, want.Types, " ", want, " [")) {
			t.Errorf("%s\n got %.400q\nwant %.400q", query, got, want)
		}
	}
}

func TestTimestampsAreInTheSessionsZone(t *testing.T) {
	path, oslo := filepath.Join(t.TempDir(), "out.xlsx"), frame.TimeZone("Europe/Oslo")
	// The clocks show 02:30 at both.
	check(t, frame.SQL("SELECT * FROM VALUES (TIMESTAMP'2024-10-27 00:30:00Z'), (TIMESTAMP'2024-10-27 01:30:00Z') AS t(at)", oslo).Write(t.Context(), path))
	sqltest.Want(t, frame.SQL("SELECT unix_seconds(at) FROM t", frame.View("t", frame.Read(path)), oslo), "1729989000; 1729992600")
	sqltest.Want(t, frame.Read(path).Limit(1), "2024-10-27 02:30:00")
}

func TestOthersSeeTypedCells(t *testing.T) {
	path := filepath.Join(t.TempDir(), "out.xlsx")
	const query = "SELECT '=1+1' AS a, '007' AS b, 12.50 AS c, 1234567890123456789 AS d, true AS e, DATE'2024-02-29' AS f, TIMESTAMP'2024-02-29 13:05:00' AS g, TIME'13:05:00' AS h"
	check(t, frame.SQL(query).Write(t.Context(), path+"#Q1 & more"))
	f, err := excelize.OpenFile(path)
	check(t, err)
	defer f.Close()
	var got []string
	for _, letter := range "ABCDEFGH" {
		cell := string(letter) + "2"
		text, _ := f.GetCellValue("Q1 & more", cell)
		kind, _ := f.GetCellType("Q1 & more", cell)
		formula, _ := f.GetCellFormula("Q1 & more", cell)
		got = append(got, formula+map[excelize.CellType]string{excelize.CellTypeInlineString: "text ", excelize.CellTypeBool: "boolean "}[kind]+text)
	}
	if want := []string{"text =1+1", "text 007", "12.5", "text 1234567890123456789", "boolean TRUE", "2024-02-29", "2024-02-29 13:05:00", "13:05:00"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestLimitsLeaveTheEarlierFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "out.xlsx")
	check(t, frame.SQL("SELECT 1 AS n").Write(t.Context(), path))
	for _, c := range [][3]string{
		{"SELECT NULL AS n FROM range(1000000000000)", "", "at most 1,048,575 rows"},
		{"SELECT repeat('😀', 16384) AS long", "", `row 2, column "long": a cell holds at most 32,767`},
		{"SELECT array(1) AS list", "", "to_json"},
		{"SELECT 1", "#a:b", "can't be named"},
	} {
		if err := frame.SQL(c[0]).Write(t.Context(), path+c[1]); !strings.Contains(fmt.Sprint(err), c[2]) {
			t.Errorf("%s: got %v, want %s", c[0], err, c[2])
		}
	}
	sqltest.Want(t, frame.Read(path), "1")
}
