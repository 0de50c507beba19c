package shell

import (
	"os"
	"strings"
	"testing"

	"github.com/weft/weft/frame"
	"github.com/weft/weft/udf"
)

func TestCompletion(t *testing.T) {
	t.Chdir(t.TempDir())
	if err := os.Mkdir("data", 0o700); err != nil {
		t.Fatal(err)
	}
	if err := frame.SQL("SELECT 1 AS zone").WriteCSV(t.Context(), "data/it's.csv"); err != nil {
		t.Fatal(err)
	}
	session := frame.NewSession(frame.AllowFiles(), frame.Functions(udf.Func1("shout", strings.ToUpper)),
		frame.View("people", frame.SQL("SELECT 1 AS Zip, 2 AS `Body mass`, 3 AS `Body fat`, 4 AS `z\x1b`, 5 AS 名前")),
		frame.View("pets", frame.SQL("SELECT 1 AS zoo")))
	// The cursor is at the last bar.
	for typed, want := range map[string]string{
		"sel|":                                "select",
		"SELECT 1 UNI|":                       "UNION",
		"select shou|":                        "shout",
		"describe function SHOU|":             "SHOUT",
		"from pe|":                            "people pets",
		"select zo| from pets":                "zoo",
		"select zo| from people":              "",
		"select zo|":                          "zoo",
		"from pets; select zo| from people":   "",
		"select 名|":                           "名前",
		"select b.| from people a, pets as b": "zoo",
		"select zo| from pets join 'data' using (x)": "zoo zone",
		"from 'data/*.csv' as d\n|> select d.z|":     "zone",
		"select bod|":                                "`body mass` `body fat`",
		"select `Body m| from people":                "`Body mass`",
		"select `z| from people":                     "Zip",
		"select * from 'da|":                         "data/",
		"select * from people, 'data/|":              `it\'s.csv'`,
		"select 'da|":                                "",
		"select 1 -- sel|":                           "",
		"select 1 /* sel|":                           "",
		"select 'one\ntwo|":                          "",
		".he|":                                       ".help",
	} {
		cursor := strings.LastIndex(typed, "|")
		line := strings.LastIndex(typed[:cursor], "\n") + 1
		s := &Shell{Session: session}
		s.pending.WriteString(typed[:line])
		if _, got := s.complete(t.Context(), typed[line:cursor], typed[cursor+1:]); strings.Join(got, " ") != want {
			t.Errorf("%q gives %q, want %q", typed, got, want)
		}
	}
}
