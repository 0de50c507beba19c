package plan

import (
	"maps"
	"slices"

	"github.com/weft/weft/internal/base/calendar"
	"github.com/weft/weft/internal/base/fault"
	"github.com/weft/weft/internal/data/growth"
	"github.com/weft/weft/internal/fn/function"
	"github.com/weft/weft/source"
)

// A Relation names a view or a common table expression.
type Relation struct {
	Name string
	Pos  fault.Pos
}

func (n *Relation) describe(p *printer) { p.write("Table ", label(n.Name)) }

// A Read is every column of a source.
type Read struct {
	Source source.Source
}

func (n *Read) describe(p *printer) { p.write("Read ", label(n.Source.String())) }

// A Scope gives its input views and functions to find by name: those that a frame was
// built with. Names from outside, other than Collect's, are not seen in it.
type Scope struct {
	Input     Node
	Views     map[string]Node // by name in lower case
	Functions *function.Registry
	Variables map[string]*Variable // by name in lower case
	Database  string               // in which a plain name is sought last; empty for the default
	User      string               // that current_user gives; empty for none
	// Catalog, if not nil, is where the views came from. A run takes them from there afresh.
	Catalog Catalog
	// Defines, if not empty, says that Input is the catalog's view of that name. Within it the
	// name keeps the meaning that Views gave it, so a view may build on the one that it replaces.
	Defines string
	// Fixed says that within Input, at any depth, each name keeps the meaning that Views gave it.
	Fixed bool
	// Zone, unless it is the zero one, is the time zone of Input, whatever that of the query around it.
	Zone calendar.Zone
}

// A Catalog is a set of views that may change between runs. It must be comparable.
type Catalog interface {
	// Views returns a map that never changes, by name in lower case.
	Views() map[string]Node
	// Definitions returns the rest, with the functions under the names that they have within a database.
	Definitions(database string) Definitions
}

// Definitions are what SQL has declared besides views. A statement takes them as they were when
// it was parsed, and a view or a function as they are when it runs.
type Definitions struct {
	Variables map[string]*Variable
	Routines  []*function.Function
}

// A Variable is the value that a session's variable has been given.
type Variable struct {
	Value *Literal
	Chain *growth.Chain // of the statement that made it
}

func (n *Scope) describe(p *printer) { p.line(n.Input) }

// A With defines tables for its input. Each sees those before it.
type With struct {
	Tables []*Named
	Input  Node
	// Recursive lets each table read itself too.
	Recursive bool
	MaxLevels map[*Named]int64 // of those that have MAX RECURSION LEVEL
}

func (n *With) describe(p *printer) {
	p.write("With")
	p.writeIf(n.Recursive, " recursive")
	for _, table := range n.Tables {
		p.below(table)
	}
	p.below(n.Input)
}

// A Named gives its input a table name, and perhaps new column names.
type Named struct {
	Input   Node
	Name    string // may be empty
	Columns []string
	Pos     fault.Pos
}

func (n *Named) describe(p *printer) {
	p.write("As")
	p.naming(n.Name, n.Columns)
	p.below(n.Input)
}

// Rows is a VALUES list.
type Rows struct {
	Rows [][]Expr
	Pos  fault.Pos
}

func (n *Rows) describe(p *printer) { p.write("Values ", commas(n.Rows)) }

// A TableCall is a table function in FROM, range among them.
type TableCall struct {
	Call *Invoke
}

func (n *TableCall) describe(p *printer) { p.write("Call ", n.Call) }

// A Select is one SELECT block. The verbs Select, Filter, GroupBy and Distinct are blocks too.
type Select struct {
	From     Node   // nil for a single row of no columns
	Items    []Expr // nil passes From's columns on, table names and all
	Distinct bool
	Where    Expr
	GroupBy  *Grouping
	Having   Expr
	Qualify  Expr
	Windows  map[string]*WindowSpec // by name in lower case
	// KeepsOrder promises the order of From's rows, and lets Where hold a window, as the verbs do.
	// SQL promises only the order of an ORDER BY.
	KeepsOrder bool
	// KeepsHidden passes on the keys of USING that only a qualified name reaches, as pipes do.
	KeepsHidden bool
	Pos         fault.Pos
}

func (n *Select) describe(p *printer) {
	p.write("Select")
	p.writeIf(n.Distinct, " DISTINCT")
	p.writeIf(len(n.Items) > 0, " ", commas(n.Items))
	p.writeIf(n.Where != nil, " WHERE ", n.Where)
	if g := n.GroupBy; g != nil {
		p.write(" GROUP BY ", commas(g.Sets))
		p.writeIf(g.All, "ALL")
	}
	p.writeIf(n.Having != nil, " HAVING ", n.Having)
	p.writeIf(n.Qualify != nil, " QUALIFY ", n.Qualify)
	for _, name := range slices.Sorted(maps.Keys(n.Windows)) {
		p.write(" WINDOW ", label(name), " AS", n.Windows[name])
	}
	if n.From != nil {
		p.below(n.From)
	}
}

// A Grouping is a GROUP BY clause.
type Grouping struct {
	All bool // GROUP BY ALL
	// Sets lists the grouping sets, with ROLLUP and CUBE written out; a plain GROUP BY has one.
	Sets [][]Expr
	// Keys is every expression of the clause, in the order written.
	Keys []Expr
	// Multiple says that ROLLUP, CUBE or GROUPING SETS was written, even if it made one set.
	Multiple bool
	// Verb says that Items holds only the aggregates: the keys, which may have
	// aliases, come first in the result. Integers are then not ordinals.
	Verb bool
	// Piped says that they are after all, but count the input's columns.
	Piped bool
}

// An OrderBy sorts its input. Directly over a Select, it sees what SQL's ORDER BY does.
type OrderBy struct {
	Input Node
	Keys  []SortKey
	All   *function.Direction // ORDER BY ALL
	Verb  bool                // integers are not ordinals
}

func (n *OrderBy) describe(p *printer) {
	p.write("Order by ", commas(n.Keys))
	if n.All != nil {
		p.write(SortKey{&Star{}, *n.All})
	}
	p.below(n.Input)
}

// A Page is LIMIT and OFFSET. Either may be nil.
type Page struct {
	Input         Node
	Limit, Offset Expr
	Pos           fault.Pos
}

func (n *Page) describe(p *printer) {
	p.write("Limit")
	p.writeIf(n.Limit != nil, " ", n.Limit)
	p.writeIf(n.Offset != nil, " OFFSET ", n.Offset)
	p.below(n.Input)
}

// A JoinClause is a join as written. A cross join is an inner one with no condition.
type JoinClause struct {
	Kind        JoinKind // Inner to Anti
	Left, Right Node
	On          Expr
	Using       []string
	Natural     bool
	Lateral     bool  // Right sees Left's columns
	AsOf        *AsOf // nil for any other join
	Pos         fault.Pos
	// These fail the join if two rows of that side have the same values for Using.
	UniqueLeft, UniqueRight bool
}

func (n *JoinClause) describe(p *printer) {
	p.join(n.Kind, n.Lateral, n.On)
	p.writeIf(n.Natural, " natural")
	p.writeIf(n.AsOf != nil, " as of")
	p.writeIf(n.UniqueLeft, " unique on the left")
	p.writeIf(n.UniqueRight, " unique on the right")
	p.writeIf(len(n.Using) > 0, " USING ", commas(labels(n.Using)))
	p.below(n.Left, n.Right)
}

// A LateralView adds a generator's columns to its input's. It is the verb Explode too.
type LateralView struct {
	Input   Node
	Call    *Invoke
	Outer   bool
	Name    string
	Columns []string
	// KeepsOrder is as in [Select].
	KeepsOrder bool
}

func (n *LateralView) describe(p *printer) {
	p.write("Explode ")
	p.writeIf(n.Outer, "outer ")
	p.write(n.Call)
	p.naming(n.Name, n.Columns)
	p.below(n.Input)
}

// A SetOp is UNION, INTERSECT or EXCEPT.
type SetOp struct {
	Kind        SetKind
	Left, Right Node
	All         bool
	ByName      bool // match columns by name; one that a side lacks is NULL
	Pos         fault.Pos
}

func (n *SetOp) describe(p *printer) {
	p.write([...]string{"Union", "Intersect", "Except"}[n.Kind])
	p.writeIf(n.All, " all")
	p.writeIf(n.ByName, " by name")
	p.below(n.Left, n.Right)
}

// A SetKind is a set operation.
type SetKind uint8

// The set operations.
const (
	SetUnion SetKind = iota
	SetIntersect
	SetExcept
)

// A Pivot turns values of some columns into columns of aggregates.
type Pivot struct {
	Input      Node
	GroupBy    []Expr // only if Verb; SQL groups by every column that it doesn't mention
	Verb       bool
	Aggregates []Expr
	For        []Expr
	Values     []Expr // constants, or structs of them; each may have an Alias. Nil for all that there are
	Pos        fault.Pos
}

func (n *Pivot) describe(p *printer) {
	p.write("Pivot ", commas(n.Aggregates), " FOR ", n.For, " IN ", n.Values)
	p.writeIf(len(n.GroupBy) > 0, " GROUP BY ", commas(n.GroupBy))
	p.below(n.Input)
}

// An Unpivot turns columns into rows.
type Unpivot struct {
	Input        Node
	NameColumn   string
	ValueColumns []string
	Groups       []UnpivotGroup
	IncludeNulls bool
	Pos          fault.Pos
}

func (n *Unpivot) describe(p *printer) {
	p.write("Unpivot ", commas(labels(n.ValueColumns)), " FOR ", label(n.NameColumn), " IN ", commas(n.Groups))
	p.writeIf(n.IncludeNulls, " INCLUDE NULLS")
	p.below(n.Input)
}

// An UnpivotGroup is the columns that become one row.
type UnpivotGroup struct {
	Columns []Expr
	Label   string // empty for their names
}

func (g UnpivotGroup) print(p *printer) {
	p.write(g.Columns)
	p.writeIf(g.Label != "", " AS ", label(g.Label))
}

// A Derived is syntax that depends on its input's schema, as the verbs WithColumn,
// Drop, Rename, FillNulls and Describe do. Build gets the analysed input, and a
// reference to each of its columns, and returns the syntax to analyse in its place.
type Derived struct {
	Verb  string
	Input Node
	Build func(input Node, columns ColumnRefs) (Node, error)
	// Columnwise promises that a column's type bears only on what Build makes of that column, and
	// not on which columns there are. One that is dropped later then needs no type.
	Columnwise bool
	// Touches, unless empty, names the only columns that Build needs. Given just those, it makes a
	// Select of a value for each and then any new columns, or a filter. A long chain is analysed so.
	Touches []string
}

func (n *Derived) describe(p *printer) {
	p.write(n.Verb)
	p.below(n.Input)
}
