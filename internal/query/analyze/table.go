package analyze

import (
	"cmp"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/weft/weft/internal/query/analyze/bind"
	"github.com/weft/weft/internal/query/plan"
)

// A table is an operator and the names by which its columns are known. The operator
// may have other columns, or have them in another order: see [analyzer.exact].
type table struct {
	op     plan.Operator
	fields []field
	index  nameIndex
	chain  *verbChain // unless nil, it is still being built
	// qualifiers has those that are not empty, once one has been asked for.
	qualifiers map[plan.ColumnID]string
}

// A field is a column under the name that a query knows it by.
type field struct {
	plan.Column
	qualifier string
	copyOf    plan.ColumnID // the column that it selects, if any: two of one are not ambiguous
	hidden    bool          // a key of USING that only a qualified name reaches
}

func tableOf(op plan.Operator) *table { return &table{op: op, fields: fieldsOf(op.Columns(), "")} }

func fieldsOf(cols []plan.Column, qualifier string) []field {
	return lo.Map(cols, func(c plan.Column, _ int) field { return field{Column: c, qualifier: qualifier} })
}

// on returns t's names over an operator that passes its columns on.
func (t *table) on(op plan.Operator) *table { return &table{op: op, fields: t.fields} }

func (t *table) visible() []field {
	return lo.Filter(t.fields, func(f field, _ int) bool { return !f.hidden })
}

func (t *table) named(n *plan.Named) *table {
	fields := t.visible()
	if n.Columns != nil && len(n.Columns) != len(fields) {
		condition := "ASSIGNMENT_ARITY_MISMATCH"
		switch n.Input.(type) {
		case *plan.TableCall:
			condition = "NUM_TABLE_VALUE_ALIASES_MISMATCH"
		case *plan.Rows:
			condition = "INVALID_INLINE_TABLE"
		}
		bind.Fail(n.Pos, condition, "%d names are given to a table of %d columns", len(n.Columns), len(fields))
	}
	for i := range fields {
		fields[i].qualifier = n.Name
		if n.Columns != nil {
			fields[i].Name = n.Columns[i]
		}
	}
	return &table{op: t.op, fields: fields}
}

// padded returns the fields as they are beside rows that may have none of them.
func padded(fields []field) []field {
	return lo.Map(fields, func(f field, _ int) field { f.Nullable = true; return f })
}

// exact returns an operator whose columns are just t's visible fields.
func (a *analyzer) exact(t *table) plan.Operator {
	cols := lo.Map(t.visible(), func(f field, _ int) plan.Column { return f.Column })
	if slices.Equal(cols, t.op.Columns()) {
		return t.op
	}
	return &plan.Project{Input: t.op, Items: plan.Keep(cols)}
}

// find returns the field that a name starts with, and how many of its parts that took.
func (t *table) find(id *plan.Ident) (found field, used int) {
	if t == nil {
		return field{}, 0
	}
	const longest = 3 // a catalog, a database and a table
	for n := min(len(id.Parts)-1, longest); n > 0; n-- {
		qualified := func(f field) bool { return qualifies(id.Parts[:n], f.qualifier) }
		if f, ok := t.only(id, id.Parts[n], qualified); ok {
			return f, n + 1
		}
	}
	if f, ok := t.only(id, id.Parts[0], func(f field) bool { return !f.hidden }); ok {
		return f, 1
	}
	return field{}, 0
}

// qualifies reports whether some parts name a table. Those of its database may be left out.
func qualifies(parts []string, table string) bool {
	if len(parts) == 3 && strings.EqualFold(parts[0], plan.DefaultCatalog) {
		parts = parts[1:]
	}
	given := strings.Join(parts, ".")
	start := len(table) - len(given)
	return given != "" && (strings.EqualFold(table, given) || start > 0 && table[start-1] == '.' && strings.EqualFold(table[start:], given))
}

func (t *table) only(id *plan.Ident, name string, eligible func(field) bool) (field, bool) {
	var matches []field
	for _, i := range t.index.find(name, len(t.fields), func(i int) string { return t.fields[i].Name }) {
		if f := t.fields[i]; eligible(f) {
			matches = append(matches, f)
		}
	}
	if len(matches) > 1 {
		matches = lo.UniqBy(matches, func(f field) plan.ColumnID { return cmp.Or(f.copyOf, f.ID) })
	}
	if len(matches) > 1 {
		// Files may have columns that differ only in case.
		if same := lo.Filter(matches, func(f field, _ int) bool { return f.Name == name }); len(same) == 1 {
			return same[0], true
		}
		if matches[0].String() == matches[1].String() {
			bind.Fail(id.Pos, "AMBIGUOUS_REFERENCE", "there are %d columns named %s; rename one, or give their tables different names",
				len(matches), quoteName(id.Parts...))
		}
		bind.Fail(id.Pos, "AMBIGUOUS_REFERENCE", "%s could be %s or %s", quoteName(id.Parts...), matches[0], matches[1])
	}
	return lo.First(matches)
}

func (t *table) qualifierOf(c plan.Column) string {
	if t.qualifiers == nil {
		t.qualifiers = map[plan.ColumnID]string{}
		for _, f := range t.fields {
			if f.qualifier != "" {
				t.qualifiers[f.ID] = f.qualifier
			}
		}
	}
	return t.qualifiers[c.ID]
}

func (f field) String() string {
	if f.qualifier == "" {
		return quoteName(f.Name)
	}
	return quoteName(f.qualifier, f.Name)
}

// A nameIndex searches a growing list of names, ignoring case.
type nameIndex struct {
	places  map[string][]int
	indexed int
	scans   int
}

// find returns the places of name among the first n.
func (x *nameIndex) find(name string, n int, nameAt func(int) string) (places []int) {
	const short, few = 32, 4 // a map pays only for a long list that is searched often
	x.scans++
	if n <= short || x.scans <= few {
		for i := range n {
			if strings.EqualFold(nameAt(i), name) {
				places = append(places, i)
			}
		}
		return places
	}
	if x.places == nil {
		x.places = make(map[string][]int, n)
	}
	for ; x.indexed < n; x.indexed++ {
		key := strings.ToLower(nameAt(x.indexed))
		x.places[key] = append(x.places[key], x.indexed)
	}
	return x.places[strings.ToLower(name)]
}

// rename is for the name at a place that is about to change. An empty one is left out.
func (x *nameIndex) rename(at int, from, to string) {
	if at >= x.indexed {
		return
	}
	from, to = strings.ToLower(from), strings.ToLower(to)
	x.places[from] = lo.Without(x.places[from], at)
	if to != "" {
		x.places[to] = append(x.places[to], at)
	}
}
