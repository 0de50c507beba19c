package sqltest_test

import (
	"cmp"
	"os"
	"testing"

	"github.com/weft/weft/internal/sqltest"
)

func TestCases(t *testing.T) {
	sqltest.Run(t, cmp.Or(os.Getenv("WEFT_CASES"), "testdata/cases/*.jsonl"))
}

func TestDiff(t *testing.T) {
	of := func(typ string, cells ...*string) sqltest.Result {
		result := sqltest.Result{Types: []string{typ}}
		for _, cell := range cells {
			result.Rows = append(result.Rows, sqltest.Row{cell})
		}
		return result
	}
	a, b := new("1.0"), new("1.0000000001")
	for name, c := range map[string]struct {
		got, want      sqltest.Result
		ordered, agree bool
	}{
		"near doubles":       {of("double", a), of("double", b), true, true},
		"far doubles":        {of("double", a), of("double", new("1.00001")), true, false},
		"infinity":           {of("double", a), of("double", new("Infinity")), true, false},
		"near text":          {of("string", a), of("string", b), true, false},
		"NULL and its name":  {of("string", nil), of("string", new("NULL")), true, false},
		"types":              {of("float", a), of("double", a), true, false},
		"shuffled":           {of("string", a, nil, b), of("string", b, a, nil), false, true},
		"shuffled, in order": {of("string", a, b), of("string", b, a), true, false},
		"multiplicity":       {of("string", a, a, b), of("string", a, b, b), false, false},
	} {
		if err := c.got.Diff(c.want, c.ordered); (err == nil) != c.agree {
			t.Errorf("%s: Diff gives %v", name, err)
		}
	}
}
