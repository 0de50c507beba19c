package docs_test

import (
	"fmt"
	"io/fs"
	"log"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/samber/lo"

	"github.com/weft/weft/cli"
)

var (
	root    string // of the checkout
	scratch string // the working folder of all the manual's code, which starts as a copy of testdata
)

func TestMain(m *testing.M) {
	if filepath.Base(os.Args[0]) == "weft" {
		cli.Main()
	}
	root, scratch = must(filepath.Abs("..")), must(os.MkdirTemp("", "weft-manual"))
	check(os.CopyFS(scratch, os.DirFS("testdata")))
	check(os.Chdir(scratch))
	m.Run()
	check(os.Chdir(root))
	check(os.RemoveAll(scratch))
}

func check(err error) {
	if err != nil {
		log.Panic(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

// read returns the text of the checkout's files that match any of the patterns, by path.
func read(patterns ...string) map[string]string {
	files := map[string]string{}
	for _, pattern := range patterns {
		for _, name := range must(fs.Glob(os.DirFS(root), pattern)) {
			files[name] = strings.ReplaceAll(string(must(os.ReadFile(filepath.Join(root, name)))), "\r\n", "\n")
		}
	}
	return files
}

func pages() map[string]string { return read("*.md", "docs/*.md", "examples/*.md") }

// checkedElsewhere lists how each line of an sh block may begin, and what runs its like.
var checkedElsewhere = map[string]string{
	"go run ./examples/":                      "the example's test",
	"go get -tool github.com/weft/":  ".ci/install",
	"go test ":                                ".ci/run",
	"go generate ./":                          ".ci/run",
	"spark/dev-cluster stop":                  ".ci/run",
	"address=$(spark/dev-cluster start)":      ".ci/run",
	"WEFT_SPARK=$address go test ":            ".ci/run",
	".ci/api":                                 ".ci/run",
	".ci/full":                                "whoever changes how lake tables are met",
	".ci/run":                                 "CI",
	"go install github.com/weft/":    ".ci/install",
	"go get github.com/weft/":        ".ci/install",
	"go mod init ":                            ".ci/install",
	"GOOS=wasip1 GOARCH=wasm go build -build": "TestPlugin",
}

// notRun lists the indented blocks, by page and first words, and why no test runs them.
var notRun = map[string]string{
	"docs/architecture.md: SQL text or verbs": "a diagram",
	"docs/performance.md: go run . SUITE":     "it takes many minutes",
}

var (
	fenced   = regexp.MustCompile("(?ms)^ *```([^\n]*)\n(.*?)^ *```$")
	indented = regexp.MustCompile(`\n\n(?:    |\t)\s*(.*)`)
	printed  = regexp.MustCompile(`(?s)// Output:\n.*?\n}`)
)

// squeeze makes the layout of code immaterial.
func squeeze(code string) string { return strings.Join(strings.Fields(code), " ") }

func hasPrefixIn(list map[string]string, text string) bool {
	return slices.ContainsFunc(lo.Keys(list), func(prefix string) bool { return strings.HasPrefix(text, prefix) })
}

// TestBlocks holds every block of code to the rule for its language:
//
//   - go: paragraphs from the tests in docs or from examples, which compile and run. With a path
//     after the language, a passage of that file.
//   - console: commands with their exact output. They run in a copy of testdata.
//   - text, csv: part of a tested example's output, or of its data.
//   - sh: commands that checkedElsewhere lists.
func TestBlocks(t *testing.T) {
	join := func(texts []string) string { return squeeze(strings.Join(texts, "\x00")) }
	tested := join(lo.Values(read("docs/*_test.go", "examples/*/*.go")))
	outputs := join(printed.FindAllString(strings.Join(lo.Values(read("docs/example*_test.go", "examples/*/*_test.go")), "\n"), -1))
	outputs = strings.ReplaceAll(outputs, "// ", "")
	data := join(lo.Values(read("docs/testdata/*.*", "examples/*/*.csv")))

	for name, page := range pages() {
		for _, block := range fenced.FindAllStringSubmatch(page, -1) {
			language, file, _ := strings.Cut(block[1], " ")
			excerptOf := func(source, what string) {
				for part := range strings.SplitSeq(block[2], "\n\n") {
					if !strings.Contains(source, squeeze(part)) {
						t.Errorf("%s: this is not in %s:\n%s", name, what, part)
					}
				}
			}
			switch {
			case file != "":
				if !strings.Contains(squeeze(read(file)[file]), squeeze(block[2])) {
					t.Errorf("%s: this is not in %s:\n%s", name, file, block[2])
				}
			case language == "go":
				excerptOf(tested, "the tests in docs, or in examples")
			case language == "text":
				excerptOf(outputs, "the output of an Example")
			case language == "csv":
				excerptOf(data, "docs/testdata, or an example's data")
			case language == "console":
				if !strings.Contains(block[2], "--plugin") { // TestPlugin runs those
					t.Run(name, func(t *testing.T) { replay(t, block[2]) })
				}
			case language == "sh":
				for line := range strings.Lines(block[2]) {
					if !hasPrefixIn(checkedElsewhere, strings.TrimSpace(line)) {
						t.Errorf("%s: nothing runs %s", name, line)
					}
				}
			default:
				t.Errorf("%s: nothing checks a block in %q:\n%s", name, language, block[2])
			}
		}
		for _, block := range indented.FindAllStringSubmatch(fenced.ReplaceAllString(page, "code"), -1) {
			if !hasPrefixIn(notRun, name+": "+block[1]) {
				t.Errorf("%s: nothing checks an indented block; fence it: %s", name, block[1])
			}
		}
	}
}

// replay runs each line that starts with "$ ", and expects the lines below it. This test's binary stands in for weft.
func replay(t *testing.T, session string) {
	if _, err := exec.LookPath("sh"); err != nil {
		t.Skip("needs sh")
	}
	bin := t.TempDir()
	if err := os.Symlink(must(os.Executable()), filepath.Join(bin, "weft")); err != nil {
		t.Skip(err)
	}
	if !strings.HasPrefix(session, "$ ") {
		t.Fatalf("a console block starts with a command:\n%s", session)
	}
	for step := range strings.SplitSeq(strings.TrimPrefix(session, "$ "), "\n$ ") {
		command, want, _ := strings.Cut(step, "\n")
		cmd := exec.CommandContext(t.Context(), "sh", "-c", command)
		cmd.Env = append(os.Environ(), fmt.Sprintf("PATH=%s%c%s", bin, os.PathListSeparator, os.Getenv("PATH")), "XDG_CACHE_HOME="+scratch)
		got, err := cmd.CombinedOutput()
		if fails := strings.HasPrefix(want, "weft: "); fails != (err != nil) || strings.TrimSpace(string(got)) != strings.TrimSpace(want) {
			t.Errorf("%s gives %v and prints\n%s\nwant\n%s", command, err, got, want)
		}
	}
}

var (
	link        = regexp.MustCompile(`\]\(([^)#:]*)(?:#([^)]*))?\)`)
	heading     = regexp.MustCompile(`(?m)^#+ (.*)`)
	inlineCode  = regexp.MustCompile("`[^`\n]*`")
	punctuation = regexp.MustCompile(`[^\w -]`)
)

func TestLinks(t *testing.T) {
	all := pages()
	for name, page := range all {
		if path.Dir(name) == "docs" && !strings.Contains(all["README.md"], "("+name+")") {
			t.Errorf("the README has no link to %s", name)
		}
		for _, found := range link.FindAllStringSubmatch(inlineCode.ReplaceAllString(fenced.ReplaceAllString(page, ""), ""), -1) {
			target := lo.Ternary(found[1] == "", name, path.Join(path.Dir(name), found[1]))
			isAnchor := func(title []string) bool {
				return strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(title[1]), ""), " ", "-") == found[2]
			}
			if _, err := os.Stat(filepath.Join(root, target)); err != nil {
				t.Errorf("%s: %v", name, err)
			} else if found[2] != "" && !slices.ContainsFunc(heading.FindAllStringSubmatch(all[target], -1), isAnchor) {
				t.Errorf("%s: %s has no heading for #%s", name, target, found[2])
			}
		}
	}
}

// TestPaths keeps the recipes and the map of packages true as files move.
func TestPaths(t *testing.T) {
	named := regexp.MustCompile("`((?:internal|docs|tools|cmd|\\.ci)/[\\w/.-]+)`")
	for name, page := range pages() {
		for _, found := range named.FindAllStringSubmatch(page, -1) {
			if _, err := os.Stat(filepath.Join(root, found[1])); err != nil {
				t.Errorf("%s: %v", name, err)
			}
		}
	}
}
