package frame

import (
	"cmp"
	"strings"

	"github.com/samber/lo"

	"github.com/weft/weft/internal/fn/function"
)

var classNames = [...]string{
	function.Scalar: "scalar", function.Aggregate: "aggregate", function.Generator: "table", function.Window: "window",
}

// ListFunctions returns a row for each name that the session's queries can call, in
// order. Its columns are name, kind (scalar, aggregate, table or window), builtin,
// description and example.
func (s *Session) ListFunctions() *DataFrame {
	type row struct {
		Name        string `weft:"name"`
		Kind        string `weft:"kind"`
		Builtin     bool   `weft:"builtin"`
		Description string `weft:"description"`
		Example     string `weft:"example"`
	}

	registry := s.frame(nil).env.callable()
	var rows []row
	for _, name := range registry.Names() {
		overloads := registry.Lookup(name)[0]
		docs := lo.Compact(lo.UniqMap(overloads, func(f *function.Function, _ int) string { return f.Doc }))
		examples := lo.FlatMap(overloads, func(f *function.Function, _ int) []string { return examplesOf(f) })
		rows = append(rows, row{name, classNames[overloads[0].Class], overloads[0].Builtin, strings.Join(docs, " "), cmp.Or(examples...)})
	}
	return s.frame(FromStructs(rows).input())
}
