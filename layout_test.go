package weft_test

import (
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/weft/weft"

// layers lists the folders from the top down. A package may import from its own
// row or a later one, and belongs to the nearest listed folder that holds it.
var layers = [][]string{
	{"examples", "benchmarks", "docs", "tools"},
	{"cmd/weft", "cli"},
	{"connect"},
	{"interop/gota", "interop/arrow", "sandbox", "spark", "sqldriver", "internal/sqltest"},
	{"internal/cursor", "frametest", "sourcetest", "source/parquet"},
	{"frame", "udftest"},
	{"internal/engine", "internal/cluster"},
	{"internal/exec", "internal/format", "source/infer"},
	{"internal/query/physical", "internal/query/optimize", "internal/query/analyze"},
	{"internal/fn/eval", "internal/fn/builtin"},
	{"udf", "agg", "explode", "genrt", "internal/fn/gofunc"},
	{"expr", "internal/query/sql"},
	{"internal/query/plan", "internal/query/stats", "internal/fn/function", "internal/format/inmem", "internal/format/native"},
	{"source"},
	{"internal/data/growth", "internal/data/hashtable", "internal/data/sortkey"},
	{"column", "internal/data/vec", "internal/data/codec", "internal/data/jsontext", "internal/data/variant"},
	{"internal/data/kernel", "internal/base/memory", "internal/base/sched"},
	{"types", "parallel"},
	{"internal/base/decimal", "internal/base/calendar", "internal/base/numtext", "internal/base/uuid", "internal/base/fault", "internal/base/settings", "internal/base/inject", "internal/base/temp", "internal/base/filelock", "internal/base/wait", "internal/base/usertype", "internal/base/typedesc", "internal/testenv"},
}

// layerOf returns the row of layers that dir belongs to, or -1.
func layerOf(dir string) int {
	for ; dir != "."; dir = path.Dir(dir) {
		for row, folders := range layers {
			if slices.Contains(folders, dir) {
				return row
			}
		}
	}
	return -1
}

// sourceFiles lists the non-test Go files below the root, whatever their build tags.
func sourceFiles(t *testing.T) []string {
	t.Helper()
	var files []string
	err := fs.WalkDir(os.DirFS("."), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || name == ".":
			return err
		case entry.IsDir() && (entry.Name() == "testdata" || strings.HasPrefix(entry.Name(), ".")):
			return fs.SkipDir
		case path.Dir(name) != "." && path.Ext(name) == ".go" && !strings.HasSuffix(name, "_test.go"):
			files = append(files, name)
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return files
}

func TestImportsPointDown(t *testing.T) {
	for _, name := range sourceFiles(t) {
		row := layerOf(path.Dir(name))
		if row < 0 {
			t.Errorf("%s: its folder has no place in layers", name)
			continue
		}
		file, err := parser.ParseFile(token.NewFileSet(), name, nil, parser.ImportsOnly)
		if err != nil {
			t.Fatal(err)
		}
		for _, spec := range file.Imports {
			dir, ours := strings.CutPrefix(strings.Trim(spec.Path.Value, "\"`"), module+"/")
			if ours && layerOf(dir) < row {
				t.Errorf("%s imports %s, which is not in its layer or below", name, dir)
			}
		}
	}
}

func TestLightPackagesStayLight(t *testing.T) {
	edges := []string{
		"github.com/go-gota/gota", "github.com/apache/arrow-go", "github.com/tetratelabs/wazero",
		"google.golang.org/grpc", "github.com/spf13/cobra", "github.com/apache/iceberg-go", "github.com/RoaringBitmap/roaring", "gocloud.dev", "github.com/aws",
		"github.com/jackc", "github.com/go-sql-driver", "modernc.org",
	}
	engine := []string{
		module + "/internal/engine", module + "/internal/exec", module + "/internal/format",
		module + "/internal/query/optimize", module + "/internal/query/analyze", module + "/internal/fn/eval",
		module + "/internal/fn/builtin",
	}
	banned := map[string][]string{
		module + "/frame":   edges,
		module + "/udf":     engine,
		module + "/agg":     engine,
		module + "/explode": engine,

		module + "/connect/s3":    {"cloud.google.com/go/storage", "github.com/Azure"},
		module + "/connect/gcs":   {"github.com/aws", "github.com/Azure"},
		module + "/connect/azure": {"github.com/aws", "cloud.google.com/go/storage"},
		module + "/connect/web":   edges,

		module + "/connect/database": slices.Concat(engine, edges),
		module + "/connect/postgres": {"github.com/go-sql-driver", "modernc.org"},
		module + "/connect/mysql":    {"github.com/jackc", "modernc.org"},
		module + "/connect/sqlite":   {"github.com/jackc", "github.com/go-sql-driver"},

		module + "/sandbox/guest": slices.Concat(engine, edges),
	}
	list := exec.CommandContext(t.Context(), "go", "list", "-f", `{{.ImportPath}} {{join .Deps " "}}`, "./...")
	list.Stderr = t.Output()
	out, err := list.Output()
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(out)) {
		pkg, deps, _ := strings.Cut(line, " ")
		for dep := range strings.FieldsSeq(deps) {
			for _, tree := range banned[pkg] {
				if strings.HasPrefix(dep+"/", tree+"/") {
					t.Errorf("%s links %s", pkg, dep)
				}
			}
		}
	}
}
