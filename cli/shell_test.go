package cli_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestPipedShell(t *testing.T) {
	dir := folder(t)
	for _, c := range []struct {
		flags, stdin, stdout, stderr string
		status                       int
	}{
		{"", "", "", "", 0},
		{"-t p=people.csv", "\ufeffSELECT shout(name) AS n\r\nFROM p -- ;\r\nLIMIT 1; SELECT 'a;\n.quit' AS s; /* ;\n*/\nSELECT 3 AS last", "n\nADA\ns\n\"a;\n.quit\"\nlast\n3\n", "", 0},
		{"-f script.sql", "SHOW TABLES;\n.format jsonl\nFROM v;\nexit\nSELECT 1;", "s\n\"a;b\"\nn\n2\nnamespace,tableName,isTemporary\n\"\",v,true\n{\"s\":\"a;b\"}\n", "", 0},
		{"", ".output 'copy.parquet'\nFROM 'people.csv';\nDESCRIBE 'copy.parquet';", "col_name,data_type,comment\nname,string,\nage,bigint,\n", "", 0},
		{"", "VALUES (1, 2), (NULL, NULL); VALUES (3, 4), (NULL, NULL);", "col1,col2\n1,2\n,\ncol1,col2\n3,4\n,", "", 0},
		{"--null ada", "SELECT count(name) AS n FROM 'people.csv'", "n\n1\n", "", 0},
		{"--timing", ".timing off\nSELECT 1 AS n", "n\n1\n", "", 0},
		{"--timing", "SELECT 1 AS n", "n\n1\n", "Time: ", 0},
		{"", "SELECT explosive('x');\nSELECT 2 AS n;\n.formt\nSELECT 'open", "n\n2\n", "weft: 3 of 4 statements failed", 1},
		{"", "SELECT 1 AS n;\nSELECT '\xff';", "n\n1\n", "invalid UTF-8", 1},
		{"-t t=-", "", "", "only once", 1},
		{"--workers 0", "", "", "Workers", 1},
		{"people.csv", "", "", "-t NAME=PATH", 1},
	} {
		cmd, stderr := command(t, dir, strings.Fields("shell --format csv "+c.flags)...)
		cmd.Stdin = strings.NewReader(c.stdin)
		stdout, _ := cmd.Output()
		if string(stdout) != c.stdout || !strings.Contains(stderr.String(), c.stderr) || c.stderr == "" && stderr.Len() > 0 || cmd.ProcessState.ExitCode() != c.status {
			t.Errorf("%s %q: %v\n got %q\nwant %q\n%s", c.flags, c.stdin, cmd.ProcessState, stdout, c.stdout, stderr)
		}
	}
}

func TestOtherCommands(t *testing.T) {
	dir := folder(t)
	for args, want := range map[string]string{
		"describe people.csv":                 "age     bigint      1         1  36   36   █\n2 rows\n",
		"describe - --null bo --format jsonl": `{"column":"name","type":"string","rows":2,"nulls":1,"distinct":1,"min":"ada","max":"ada","histogram":null,"top":[{"value":"ada","count":1}]}`,
		"describe odd.txt":                    "encoding",
		"describe a.csv b.csv":                "give one path",
		"functions shout --format csv":        "shout,scalar,false,Raises its voice.",
		"--version":                           " (go1.",
		"completion bash":                     "bash completion",
		"__complete sql --format c":           "csv\n",
		"__complete shell -t p=peo":           "p=people.csv\n",
		"__complete describe --encoding w":    "windows-1252\n",
		"__complete describe p":               "parquet\n",
		"__complete functions shou":           "shout\n",
		"help describe":                       "Examples:\n  " + strings.TrimSuffix(filepath.Base(os.Args[0]), ".exe") + " describe",
	} {
		cmd, stderr := command(t, dir, strings.Fields(args)...)
		stdout, _ := cmd.Output()
		if got := string(stdout) + stderr.String(); !strings.Contains(got, want) {
			t.Errorf("%s lacks %q:\n%.500s", args, want, got)
		}
	}
}

func TestAPipeGetsEverything(t *testing.T) {
	const rows = 20_000 // of which the first decide the widths
	cmd, stderr := command(t, t.TempDir(), "sql", "--max-rows=2", "--max-width=20", "SELECT repeat('x', 1000 + id DIV 19999) AS s FROM range(20000)")
	stdout, err := cmd.Output()
	if got := strings.Count(string(stdout), "x"); err != nil || got != rows*1000+1 || strings.Count(string(stdout), "\n") != rows+4 {
		t.Errorf("got %d letters, %v: %s", got, err, stderr)
	}
}
