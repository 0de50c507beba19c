package frame

import (
	"cmp"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/weft/weft/column"
	"github.com/weft/weft/internal/base/fault"
	"github.com/weft/weft/internal/fn/builtin"
	"github.com/weft/weft/internal/fn/function"
	"github.com/weft/weft/internal/query/plan"
	"github.com/weft/weft/internal/query/sql"
)

// catalog returns the rows of a DESCRIBE or a SHOW, under Spark's names, or nil for another statement.
func (e environment) catalog(statement sql.Statement) plan.Node {
	switch st := statement.(type) {
	case *sql.Describe:
		return describeColumns(st)
	case *sql.DescribeFunction:
		return e.describeFunction(st).input()
	case *sql.ShowTables:
		return e.showTables(st)
	case *sql.ShowDatabases:
		return New(column.Of("namespace", lo.Filter(e.databaseNames(), func(name string, _ int) bool { return st.Pattern.MatchString(name) }))).input()
	case *sql.ShowFunctions:
		registry := e.callable()
		return New(column.Of("function", lo.Filter(registry.Names(), func(name string, _ int) bool {
			wanted := func(layer []*function.Function) bool { return lo.Ternary(layer[0].Builtin, st.System, st.User) }
			return st.Pattern.MatchString(name) && slices.ContainsFunc(registry.Lookup(name), wanted)
		}))).input()
	}
	return nil
}

func (e environment) showTables(st *sql.ShowTables) plan.Node {
	database := databaseKey(strings.Join(st.In, "."))
	names, databases := e.listed(st, database)
	own := New(
		column.Of("namespace", databases),
		column.Of(lo.Ternary(st.Views, "viewName", "tableName"), names),
		column.Of("isTemporary", lo.Map(databases, func(name string, _ int) bool { return name == "" || name == sql.GlobalDatabase })),
	)
	if e.attached[database] == nil && (e.checkDatabase(database) == nil || database == sql.GlobalDatabase) {
		return own.input()
	}
	return e.withAttached(st, own)
}

func (e environment) callable() *function.Registry { return cmp.Or(e.registry, builtin.Registry()) }

func describeColumns(st *sql.Describe) plan.Node {
	return &plan.Derived{Verb: "DescribeColumns", Input: st.Node, Build: func(_ plan.Node, refs columns) (plan.Node, error) {
		names := column.Of("col_name", refs.Names())
		if st.NamesOnly {
			return New(names).input(), nil
		}
		spelt := lo.Map(refs, func(ref *plan.ColumnRef, _ int) string { return ref.Type().String() })
		return New(names, column.Of("data_type", spelt), column.Of("comment", make([]*string, len(refs)))).input(), nil
	}}
}

func (e environment) describeFunction(st *sql.DescribeFunction) *DataFrame {
	layers, err := e.callable().Find(st.Name)
	if err != nil {
		return failed(fault.At(st.Pos, err))
	}
	name := strings.ToLower(st.Name)
	lines := []string{"Function: " + name}
	for _, layer := range layers {
		var kinds, signatures, others, usages, examples []string
		for _, f := range layer {
			kinds = append(kinds, classNames[f.Class]+lo.Ternary(f.Builtin, ", built in", ", user-defined"))
			signatures = append(signatures, name+strings.TrimPrefix(f.Signature(), f.Name))
			others, usages, examples = append(append(others, f.Name), f.Aliases...), append(usages, f.Doc), append(examples, examplesOf(f)...)
		}
		others = lo.Without(lo.Uniq(lo.Map(others, func(other string, _ int) string { return strings.ToLower(other) })), name)
		add := func(label string, texts ...string) {
			for _, text := range lo.Uniq(lo.Compact(texts)) {
				lines = append(lines, label+": "+text)
			}
		}
		add("Kind", kinds...)
		add("Aliases", strings.Join(others, ", "))
		add("Signature", signatures...)
		add("Usage", usages...)
		add("Example", examples...)
	}
	return New(column.Of("function_desc", lines))
}

func examplesOf(f *function.Function) []string {
	return lo.Map(f.Examples, func(e function.Example, _ int) string { return e.SQL + " → " + e.Result })
}
