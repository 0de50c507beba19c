package report

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strconv"
	"strings"
)

// The manual's page has a pair of comments around each part that is written here.
var (
	parts = regexp.MustCompile(`(?s)<!-- begin (\w+) -->\n(.*?)<!-- end -->`)
	rows  = regexp.MustCompile(`(?m)^\| (.+?) +\|.* (\d+\.\d\d) \|$`)
	model = regexp.MustCompile(`model name\s*: (.*)`)
)

// Publish replaces a suite's table in performance.md, in the given folder, and draws
// performance.svg from all the tables that are then there.
func Publish(folder string, t *Table) error {
	path := filepath.Join(folder, "performance.md")
	old, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	fresh := map[string]string{t.Suite: t.String(), "machine": machine()}
	var tables []*Table
	page := parts.ReplaceAllStringFunc(string(old), func(part string) string {
		match := parts.FindStringSubmatch(part)
		name, body := match[1], match[2]
		if text, ok := fresh[name]; ok {
			body = text
			delete(fresh, name)
		}
		if table := parse(name, body); len(table.Rows) > 0 {
			tables = append(tables, table)
		}
		return "<!-- begin " + name + " -->\n" + body + "<!-- end -->"
	})
	if _, unplaced := fresh[t.Suite]; unplaced {
		return fmt.Errorf("%s has no place marked for %s", path, t.Suite)
	}
	if err := os.WriteFile(path, []byte(page), 0o644); err != nil {
		return err
	}
	return chart(filepath.Join(folder, "performance.svg"), tables)
}

func parse(suite, markdown string) *Table {
	t := &Table{Suite: suite}
	for _, match := range rows.FindAllStringSubmatch(markdown, -1) {
		ratio, _ := strconv.ParseFloat(match[2], 64) // the pattern admits only numbers
		t.Rows = append(t.Rows, Row{Name: match[1], Ratio: max(ratio, 0.005)})
	}
	return t
}

func machine() string {
	processor := runtime.GOARCH
	if info, err := os.ReadFile("/proc/cpuinfo"); err == nil && model.Match(info) {
		processor = strings.TrimSpace(string(model.FindSubmatch(info)[1]))
	}
	return fmt.Sprintf("Machine: %d threads of %s, %s, %s.\n", runtime.NumCPU(), processor, runtime.GOOS, runtime.Version())
}
