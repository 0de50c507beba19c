package format

import (
	"fmt"
	"slices"
	"strings"

	"github.com/samber/lo"
)

// A Headed syntax takes its columns' names from a file's first row, if that isn't data.
type Headed interface {
	// Titles returns the names as they are written, or nil if the first row is data.
	Titles() []string
}

// checkHeaders refuses a file that shares no name with the table's other files. It is most
// likely a later part of one that was cut up, whose first row is no header.
func (t *textFiles) checkHeaders(surveys []*survey) error {
	if t.options.Header != nil {
		return nil
	}
	var files []int
	holders := map[string]int{} // how many files have each name
	for i, s := range surveys {
		if t.files[i].failure == nil && s.headed && len(s.table.Fields()) > 0 {
			files = append(files, i)
			for _, name := range s.titles {
				holders[name]++
			}
		}
	}
	if len(files) < 2 || len(holders) == 0 {
		return nil
	}
	for _, i := range slices.Backward(files) {
		if !slices.ContainsFunc(surveys[i].titles, func(name string) bool { return holders[name] > 1 }) {
			return fmt.Errorf("%s has no column names in common with the other files of %s, so its first row may be no header; "+
				"a given schema reads parts that have none, and the header option says that all files have one, or that none has", t.files[i].name, t.name)
		}
	}
	return nil
}

// distinctTitles returns a header's names, each once and in lower case.
func distinctTitles(h Headed) []string {
	return lo.UniqMap(lo.Compact(h.Titles()), func(title string, _ int) string { return strings.ToLower(title) })
}
