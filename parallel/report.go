package parallel

import (
	"fmt"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"
	"unicode"
)

// An Outcome is what became of one job.
type Outcome struct {
	Name     string
	Rows     int64         // 0 unless it succeeded
	Attempts int           // 0 if it was skipped
	Time     time.Duration // from the start of the first attempt to the end of the last
	Err      error         // of the last attempt
}

// A Report has an outcome for each job of a batch.
type Report []Outcome

// String lays the report out as a table, with the first line of each error.
func (r Report) String() string {
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	fmt.Fprint(table, "job\trows\tattempts\ttime\tresult")
	for _, o := range r {
		result := "ok"
		if o.Err != nil {
			result, _, _ = strings.Cut(o.Err.Error(), "\n")
		}
		fmt.Fprintf(table, "\n%s\t%d\t%d\t%v\t%s", cell(o.Name), o.Rows, o.Attempts, o.Time.Round(time.Millisecond), cell(result))
	}
	_ = table.Flush() // a Builder never fails
	return text.String()
}

// cell quotes text that could steer a terminal or break the table.
func cell(text string) string {
	if strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsPrint(r) || r == unicode.ReplacementChar }) {
		return strconv.Quote(text)
	}
	return text
}
