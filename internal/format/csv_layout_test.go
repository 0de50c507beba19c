package format_test

import (
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/samber/lo"

	"github.com/weft/weft/column"
	"github.com/weft/weft/frame"
	"github.com/weft/weft/internal/sqltest"
)

// checkSiblings reads each case with every separator in place of ¦, and every line end.
func checkSiblings(t *testing.T, cases []reading) {
	t.Helper()
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			for _, separator := range []string{",", ";", "\t", "|"} {
				for _, end := range []string{"\n", "\r\n"} {
					text := strings.NewReplacer("¦", separator, "\n", end, "↵", "\n").Replace(c.text)
					df := frame.ReadCSV("t.csv", append(c.opts, quietly, frame.InputFS(files("t.csv", text)))...)
					check(t, df, strings.ReplaceAll(c.want, "¦", separator))
					if t.Failed() {
						t.Fatalf("in %q", text)
					}
				}
			}
		})
	}
}

func TestCSVQuoting(t *testing.T) {
	const columns = "id bigint, s string | "
	const strays = "id¦s¦n\n1¦\"shelf¦4\n2¦hook¦9\n3¦rule 12\"¦7\n"
	checkSiblings(t, []reading{
		{name: "backslashes", text: "id¦s\n1¦\"a \\\"b\\\" c\"\n2¦\"12\\\"¦ x\\\\\"\n3¦C:\\x\n", want: columns + `1, a "b" c; 2, 12"¦ x\; 3, C:\x`},
		{name: "a backslash before the last quote", text: "id¦s\n1¦\"12\\\"\"\n", want: columns + `1, 12"`},
		{name: "Windows paths", text: "id¦s\n1¦\"C:\\a\\\"\n2¦\"\\\\b\\\"\n", want: columns + `1, C:\a\; 2, \\b\`},
		{name: "no escape, as told", text: "id¦s\n1¦\"a \\\"b\\\" c\"\n", opts: with(frame.Escape(0)), want: "error: escape option"},
		{name: "a given escape", text: "id¦s\n1¦\"a^\"b^^\"\n", opts: with(frame.Escape('^')), want: columns + `1, a"b^`},
		{name: "a quoted word", text: "id¦s\n1¦\"Jaws\" and more\n2¦x\n", want: columns + `1, "Jaws" and more; 2, x`},
		{name: "a slip in a file that quotes", text: "id¦s\n1¦\"Jaws\" and more\n2¦\"a \"\"b\"\"\"\n", want: "error: line 2: text follows a closing quote"},
		{name: "a slip below a quoted header", text: "\"id\"¦\"s\"\n1¦\"Jaws\" and more\n", want: "error: line 2: text follows a closing quote"},
		{name: "strays", text: strays, want: "error: line 2: a quote opens here and closes on a later line"},
		{name: "strays, as told", text: strays, opts: with(frame.Quote(0)), want: `id bigint, s string, n bigint | 1, "shelf, 4; 2, hook, 9; 3, rule 12", 7`},
		{name: "no strays, as told", text: "id¦s¦n\n1¦\"a¦4↵2¦b\"¦7\n", opts: with(frame.Quote('"')), want: "id bigint, s string, n bigint | 1, a¦4\n2¦b, 7"},
		{name: "line breaks", text: "id¦s\n1¦\"Dear Ann↵well¦ thanks\"\n2¦x\n", want: columns + "1, Dear Ann\nwell¦ thanks; 2, x"},
		{name: "apostrophes", text: "id¦s\n1¦'it''s¦↵so'\n2¦\"x\n", opts: with(frame.Quote('\'')), want: columns + "1, it's¦\nso; 2, \"x"},
		{name: "a letter", text: "a\n", opts: with(frame.Quote('q')), want: "error: punctuation"},
	})
}

func TestCSVComments(t *testing.T) {
	const clean = "id bigint, n bigint | 1, 2; 3, 4"
	checkSiblings(t, []reading{
		{name: "among numbers", text: "id¦n\n1¦2\n# reset¦ twice\n3¦4\n", want: "error: line 3: the line starts with #"},
		{name: "beside text", text: "k¦n\nx¦2\n#new battery¦ at last\ny¦4\n", want: "error: comment option"},
		{name: "last", text: "id¦n\n1¦2\n# the end\n", want: "error: comment option"},
		{name: "short", text: "id¦n\n1¦2\n#reset\n3¦4\n", want: "error: comment option"},
		{name: "among text", text: "# notes¦ more\na¦b\nx¦y\n# again¦ so\n", want: "error: line 4: the line starts with #"},
		{name: "over one column", text: "# notes\nn\n1\n", want: "error: comment option"},
		{name: "as told", text: strings.Repeat("# a¦\"b\n\n", 200) + "id¦n\n1¦2\n#¦\"\n3¦4\n#", opts: with(frame.Comment('#')), want: clean},
		{name: "within quotes", text: "a¦b\n\"x↵%y\"¦1\n%z\n", opts: with(frame.Comment('%')), want: "a string, b bigint | x\n%y, 1"},
		{name: "none, as told", text: "id¦n\n1¦2\n# a¦b\n", opts: with(frame.Comment(0)), want: "id string, n string | 1, 2; # a, b"},
		{name: "rows", text: "k¦n\n#ff0000¦1\n# of cats¦2\n#1 fan¦3\n", want: "k string, n bigint | #ff0000, 1; # of cats, 2; #1 fan, 3"},
		{name: "a header", text: "#¦n\n1¦2\n", want: "`#` bigint, n bigint | 1, 2"},
	})
}

func TestCSVFooters(t *testing.T) {
	const table, clean = "k¦n¦m\nx¦1¦2\ny¦3¦4\n", "k string, n bigint, m bigint | x, 1, 2; y, 3, 4"
	checkSiblings(t, []reading{
		{name: "a count", text: table + "\n(2 rows affected)\n", want: "error: line 5: the line follows an empty one at the end of the file"},
		{name: "no gap", text: table + "(2 rows)\n", want: "error: footer"},
		{name: "padded", text: table + "¦¦\n\"Source: us, and them\"¦¦\nPrinted today¦¦\n", want: "error: footer"},
		{name: "one word", text: table + "\nConfidential¦¦\n", want: "error: footer"},
		{name: "full", text: table + "\nExported by Ann¦ Monday¦ early\n", want: "error: footer"},
		{name: "below one column", text: "n\n1\n2\n\n(2 rows affected)\n", want: "error: footer"},
		{name: "totals", text: table + "\nTotal¦4¦6\n", want: "error: footer"},
		{name: "totals with no gap", text: table + "Total¦4¦6\n", want: "error: line 4: the line has totals"},
		{name: "totals, skipped", text: table + "Grand total¦¦6.0\n", opts: with(frame.SkipBadRows(1)), want: clean},
		{name: "totals of many blocks", text: table + strings.Repeat("z¦1¦1\n", 200_000) + "Total¦200004¦\n", want: "error: the line has totals"},
		{name: "a firm", text: table + "Total¦9¦1\n", want: clean + "; Total, 9, 1"},
		{name: "a padded count", text: table + "2 rows exported¦¦\n", want: "error: the line is a remark"},
		{name: "below text", text: "a¦b\nx¦y\n\nExported on Monday¦ by Ann\n", want: "error: footer"},
		{name: "below one column of text", text: "a\nx\n\n1 row selected.\n", want: "error: footer"},
		{name: "skipped", text: table + "¦¦\nSource: us¦¦\n", opts: with(frame.SkipBadRows(1)), want: clean},
		{name: "a row, as told", text: table + "\nSource: us¦¦\n", opts: with(frame.SkipLines(0)), want: clean + "; Source: us, NULL, NULL"},
		{name: "a row after a gap", text: table + "\nz z¦5¦6\n", want: clean + "; z z, 5, 6"},
		{name: "a sparse row", text: table + "New York¦¦\n", want: clean + "; New York, NULL, NULL"},
		{name: "the header again", text: table + table, want: "error: line 4: the line repeats the header"},
	})
}

func TestAStreamKeepsItsLastRowsOfNulls(t *testing.T) {
	for _, c := range []struct{ rows, text string }{
		{"('x', 1), (NULL, NULL), (NULL, NULL)", "k,n\nx,1\n,\n,"},
		{"(NULL, NULL), ('x', NULL)", "k,n\n,\nx,\n"},
		{"(NULL, 1), ('x,\n', NULL)", "k,n\n,1\n\"x,\n\",\n"},
		{"(NULL, NULL), (NULL, NULL)", "k,n\n,\n,\n"},
	} {
		df := frame.SQL("SELECT * FROM VALUES " + c.rows + " AS t(k, n)")
		var out strings.Builder
		must(t, df.WriteCSV(t.Context(), "t.csv", frame.Output(&out)))
		if out.String() != c.text {
			t.Errorf("got %q, want %q", out.String(), c.text)
		}
		sqltest.Want(t, frame.ReadCSV(writeFiles(t, "t.csv", out.String())), lo.Must(sqltest.Collect(t.Context(), df)).String())
	}
	for _, name := range []string{"t.csv", "t.csv.gz"} { // whole pieces of NULLs, after the only value
		var out strings.Builder
		must(t, frame.SQL("SELECT if(id = 0, 1, NULL) AS a, if(id = 0, 2, NULL) AS b FROM range(1200000)").WriteCSV(t.Context(), name, frame.Output(&out)))
		sqltest.Want(t, query("SELECT count(*) FROM t", frame.ReadCSV(writeFiles(t, name, out.String()))), "1200000")
	}
}

func TestAStreamOfTotalsIsPlain(t *testing.T) {
	var out strings.Builder
	must(t, frame.SQL("SELECT * FROM VALUES ('x', 1), ('y', 2), ('Total', 3) AS t(k, n)").WriteCSV(t.Context(), "t.csv", frame.Output(&out)))
	if want := "k,n\nx,1\ny,2\nTotal,3\n"; out.String() != want {
		t.Errorf("got %q, want %q", out.String(), want)
	}
}

func TestCSVHeaders(t *testing.T) {
	const doubt = "error: may be the header or data"
	checkSiblings(t, []reading{
		{name: "NaN", text: "1¦NaN\n2¦3\n", want: "_c0 bigint, _c1 double | 1, NaN; 2, 3.0"},
		{name: "an infinity", text: "x¦-inf\ny¦3\n", want: "_c0 string, _c1 double | x, -Infinity; y, 3.0"},
		{name: "NA", text: "x¦NA\ny¦3\n", want: doubt},
		{name: "a slip", text: "1¦?¦5\n2¦3¦4\n", want: doubt},
		{name: "one row", text: "7¦Ann\n", want: doubt},
		{name: "codes", text: "TK-10¦Ann\nTK-11¦Bob\n", want: doubt},
		{name: "addresses", text: "Ann¦a@x.org\nBob¦b.c@y.com\n", want: doubt},
		{name: "categories", text: "Ann¦north\nBob¦south\nCy¦north\nDi¦south\n", want: doubt},
		{name: "a value again", text: "Ann¦Norway\nBob¦Italy\nCy¦Norway\n", want: doubt},
		{name: "a series", text: "A1¦red\nA2¦blue\n", want: doubt},
		{name: "amounts like years", text: "Ann¦1999\nBob¦2010\nCy¦750\n", want: doubt},
		{name: "as told", text: "TK-10¦Ann\nTK-11¦Bob\n", opts: with(frame.Header(false)), want: "_c0 string, _c1 string | TK-10, Ann; TK-11, Bob"},
		{name: "a list of columns", text: "name¦type\nid¦int\nname¦text\n", want: "name string, type string | id, int; name, text"},
		{name: "a name among the values", text: "user¦status\nroot¦on\nuser¦off\n", want: "user string, status string | root, on; user, off"},
		{name: "a name like the codes", text: "ICD10¦short_name\nA00¦Cholera\n", want: "ICD10 string, short_name string | A00, Cholera"},
		{name: "a centred title", text: "¦Rooms¦\na¦b¦c\nx¦y¦z\n", want: "a string, b string, c string | x, y, z"},
		{name: "a title over sparse rows", text: "Rooms¦¦\na¦b¦c\nx¦¦\n", want: "a string, b string, c string | x, NULL, NULL"},
		{name: "numbered names", text: "col1¦col2\nval1¦val2\n", want: "col1 string, col2 string | val1, val2"},
		{name: "numbers for names", text: "0¦1¦label\n5¦6¦7\n", want: "0 bigint, 1 bigint, label bigint | 5, 6, 7"},
		{name: "row names", text: "\"a\"¦\"b\"\n\"r1\"¦\"x\"¦NA\n\"r2\"¦\"y\"¦2\n", want: "_c0 string, a string, b bigint | r1, x, NULL; r2, y, 2"},
		{name: "row names and one column", text: "\"a\"\n\"r1\"¦5\n\"r2\"¦6\n", want: "_c0 string, a bigint | r1, 5; r2, 6"},
		{name: "row names and spaces", text: "\"a\" \"b\"\n\"r1\" \"x y\" 1\n", want: "_c0 string, a string, b bigint | r1, x y, 1"},
		{name: "a padded title", text: "Rooms¦¦\na¦b¦c\nx¦y¦z\n", want: "a string, b string, c string | x, y, z"},
		{name: "two padded titles", text: "Rooms¦¦\nEast wing¦¦\na¦b¦c\nx¦y¦z\n", want: "a string, b string, c string | x, y, z"},
		{name: "lists that share a word", text: "Tags\nred¦big\nold¦red\n", want: "error: if the file has one column"},
		{name: "a title over two columns", text: "Our rooms¦\na¦b\nx¦y\n", want: "a string, b string | x, y"},
		{name: "a title or a name", text: "Name¦\nAnn¦x\nBob¦y\n", want: "error: may be a title"},
		{name: "unnamed columns", text: "Name¦\nAnn¦x\nBob¦\n", want: "Name string, _c1 string | Ann, x; Bob, NULL"},
		{name: "years below notes", text: "Harvest¦¦\nUnit: t¦¦\nland¦2021¦2022\nx¦1¦2\n", want: "land string, 2021 bigint, 2022 bigint | x, 1, 2"},
		{name: "dates below notes", text: "Harvest\n\nland¦2021-01-01\nx¦1\n", want: "land string, `2021-01-01` bigint | x, 1"},
		{name: "one column of lists", text: "tags\nred¦big\nblue¦small\n", want: "error: if the file has one column"},
		{name: "one column, as told", text: "tags\nred¦big\n", opts: with(frame.Separator(':')), want: "tags string | red¦big"},
		{name: "two tables", text: "a¦b\nx¦1\ny¦2\n\nc¦d¦e\n1¦2¦3\n", want: "error: may be a title or part of the table"},
	})
}

func TestCSVSpaces(t *testing.T) {
	const clean = "s string, n bigint, t string | Ann, 1, x; Robert, 22, yy"
	checkReadings(t, "t.csv", []reading{
		{name: "part of the text", text: "s ,n,t\r\n a, 1,  \r\nb,2 ,c \r\nd, ,e\r\n", want: "s string, n bigint, t string |  a, 1,   ; b, 2, c ; d, NULL, e"},
		{name: "in one row", text: "n,s\n1, a \n", want: "n bigint, s string | 1,  a "},
		{name: "after every separator", text: "s, n, t\nAnn, 1, x\nRobert, 22, \"yy\"\n", want: clean},
		{name: "but not before quotes", text: "s, n, t\nAnn, 1, x\nRobert, 22,\"yy\"\n", want: clean},
		{name: "but not in the header", text: "s,n,t\nAnn, 1, x\nRobert, 22, yy\n", want: clean},
		{name: "at every line's end", text: "s,n,t \nAnn,1,x \nRobert,22,yy \n", want: clean},
		{name: "aligned separators", text: "s     ,n ,t\nAnn   , 1,x\nRobert,22,yy\n", want: clean},
		{name: "aligned text", text: "s,     n, t\nAnn,   1, x\nRobert,22,yy\n", want: clean},
	})
}

func TestTheTellingLineMayComeLate(t *testing.T) {
	const rows = 40_000 // past the head, and in a later block
	filler := strings.Repeat("1\tplain\n", rows)
	last := func(files ...string) *frame.DataFrame {
		return query("SELECT s FROM t WHERE id > 1", frame.Read(writeFiles(t, files...), quietly))
	}
	for late, want := range map[string]string{
		"3\t\"b\\\"c\"\n" + filler:         `s string | a; b"c`,
		"3\t\"b\" c\n" + filler:            `s string | "a"; "b" c`,
		"3\t\"b\n4\tc\"\n" + filler:        "error: a quote opens here",
		"# a\tb\n" + filler:                "error: comment option",
		"\t\nSource: us\t\n":               "error: footer",
		"3\t\"b\\\"c\"\n" + filler + "4\n": fmt.Sprintf("error: line %d: text follows", rows+3),
	} {
		text := "id\ts\n2\t\"a\"\n" + filler + late
		check(t, last("t.tsv", text), want)
		check(t, last("t.tsv.gz", gzipped(t, text)), want)
	}
	plain := writeFiles(t, "t.csv", "id,s\n2,\"Jaws\" too\n"+strings.Repeat("1,plain\n", rows)+"3,\"b\"\n")
	check(t, frame.Read(plain, frame.Schema("id int, s string")), fmt.Sprintf("error: line %d: a field is in quotes", rows+3))
	check(t, last("1.csv", "id,s\n2,\"a\\\"\n", "2.csv", "id,s\n3,\"a\\\"b\"\n"), `s string | a\; a"b`)
	check(t, last("t.json", strings.Repeat(`{"id":1,"s":"}{"}`, rows)+`{"id":2,"s":"z"}`), "s string | z")
	sparse := writeFiles(t, "t.jsonl", strings.Repeat("{\"a\":1}\n", rows)+`{"late":2}`)
	check(t, query("SELECT sum(late) AS n FROM t", frame.Read(sparse, frame.Schema("late int"))), "n bigint | 2")
	check(t, frame.Read(sparse, frame.Schema("never int")), "error: none of the schema's names")
}

func TestPartsWithoutHeaders(t *testing.T) {
	numbers := writeFiles(t, "0.csv", "k,n\nx,1\n", "1.csv", "y,2\nz,3\n", "2.csv", "v,4\nw,5\n")
	check(t, frame.Read(numbers, quietly), "error: 2.csv has no column names in common")
	check(t, frame.Read(numbers, frame.Schema("n int, k string")), "error: is not of type int")
	check(t, frame.Read(numbers, frame.Schema("k string, n int")), "k string, n int | x, 1; y, 2; z, 3; v, 4; w, 5")
	check(t, frame.Read(filepath.Join(numbers, "[12].csv"), quietly), "_c0 string, _c1 bigint | y, 2; z, 3; v, 4; w, 5")
	text := writeFiles(t, "0.csv", "a,b\np,q\n", "1.csv", "c,d\nr,s\n")
	check(t, frame.Read(text), "error: 1.csv has no column names in common")
	check(t, frame.Read(text, frame.Header(true)), "a string, b string, c string, d string | p, q, NULL, NULL; NULL, NULL, r, s")
}

func TestASchemaMeetsFoldersByName(t *testing.T) {
	check(t, frame.Read(writeFiles(t, "user_id=7/t.csv", "n\n1\n"), frame.Schema("UserID int, n int")), "UserID int, n int | 7, 1")
}

func TestASchemaMeetsParquetByName(t *testing.T) {
	dir := t.TempDir()
	must(t, frame.SQL("SELECT 1 AS other").WriteParquet(t.Context(), filepath.Join(dir, "0.parquet")))
	must(t, frame.SQL("SELECT named_struct('zip_code', 2) AS home_town, 3 AS user_id").WriteParquet(t.Context(), filepath.Join(dir, "1.parquet")))
	const schema = "UserID int, HomeTown struct<ZipCode:int>"
	check(t, frame.Read(dir, frame.Schema(schema)), schema+" | NULL, NULL; 3, {2}")
	check(t, frame.Read(dir, frame.Schema("a int")), `error: it has "other", and the schema has "a"`)
}

// TestTablesSurviveARoundTrip writes small tables whose names and rows are easily mistaken
// for one another, or for titles, comments and footers.
func TestTablesSurviveARoundTrip(t *testing.T) {
	texts := []string{"a", "b", "north", "Staff list", "TK-10", "TK-11", "# note", "Source: us", "#1", " a", "b ", "", "x|y", "p;q", "r,s", "t\tu", "v\nw", `"q" r`, `C:\`, `\"`, "x@y.z"}
	names := append([]string{"2021", "2022", "1", "2.5", "2024-01-01", "true", "NaN", "NA", "sep=;"}, texts...)
	r, dir := rand.New(rand.NewPCG(5, 6)), t.TempDir()
	for range 600 {
		rows, few := r.IntN(7), r.Perm(len(texts))[:3]
		isNull := func(row int) bool { return row > 0 && r.IntN(3) == 0 }
		var columns []*column.Column
		for _, n := range r.Perm(len(names))[:1+r.IntN(3)] {
			if i := slices.Index(texts, names[n]); i >= 0 {
				few[0] = i
			}
			numbers, words := make([]*int64, rows), make([]*string, rows)
			for row := range rows {
				if !isNull(row) {
					numbers[row], words[row] = new(int64(2015+r.IntN(10))>>(8*r.IntN(2))), &texts[few[r.IntN(3)]]
				}
			}
			switch {
			case names[n] == "":
			case r.IntN(3) == 0:
				columns = append(columns, column.Of(names[n], numbers))
			default:
				columns = append(columns, column.Of(names[n], words))
			}
		}
		if columns == nil {
			continue
		}
		df := frame.New(columns...)
		for _, name := range []string{"t.csv", "t.tsv"} {
			var out strings.Builder
			must(t, df.Write(t.Context(), name, frame.Output(&out)))
			text := out.String()
			if strings.HasSuffix(text, ",\n") || strings.HasSuffix(text, "\t\n") { // only a file marks its last rows
				path := filepath.Join(dir, name)
				must(t, df.Write(t.Context(), path))
				text = readFile(t, path)
			}
			got, want := outcome(t.Context(), frame.Read(name, quietly, frame.InputFS(files(name, text)))), outcome(t.Context(), df)
			if rows == 0 { // nothing shows the types
				want = strings.ReplaceAll(want, " bigint", " string")
			}
			if got != want {
				t.Errorf("%q:\n got %q\nwant %q", text, got, want)
			}
		}
	}
}
