package plan

// An Operator is an analysed node. All that the plan knows of one stands in its own file.
//
// An operator reads its inputs only through its expressions, which find columns by id. So
// a rule may add columns to an input, reorder them, or drop those that nothing reads.
type Operator interface {
	Node
	// Columns lists its output, in order. The caller must not change the slice.
	Columns() []Column
	// input returns its ith input, or nil past the last.
	input(i int) Operator
	// rebuild returns a copy in which each input and each expression has been through r.
	rebuild(r rebuilder) Operator
	traits() Traits
	// accept calls the method of v that is for this operator.
	accept(v Visitor) error
}

// A Visitor has a method for each operator. What can't do without knowing them all, as the
// executor can't, is a Visitor, and so fails to compile until it knows a new one.
type Visitor interface {
	Aggregate(*Aggregate) error
	AsOfJoin(*AsOfJoin) error
	Check(*Check) error
	Expand(*Expand) error
	Extend(*Extend) error
	Filter(*Filter) error
	Generate(*Generate) error
	GenerateByKey(*GenerateByKey) error
	Join(*Join) error
	LastLevel(*LastLevel) error
	Limit(*Limit) error
	Project(*Project) error
	Recursion(*Recursion) error
	Scan(*Scan) error
	Shared(*Shared) error
	Sort(*Sort) error
	Union(*Union) error
	Values(*Values) error
	Window(*Window) error
}

// Visit calls the method of v that is for n.
func Visit(n Operator, v Visitor) error { return n.accept(v) }

// Traits tell the rules, the physical planner and a cluster how to treat an operator that they
// have no case for. The zero value promises nothing, and so is safe.
type Traits struct {
	Needs  Extent
	Keys   []Expr // for RowsOfKey
	Purity Purity // of its own work, whatever its expressions do
	// PassesColumns says that it gives all the columns of its one input, before any of its own.
	PassesColumns bool
	// KeepsOrder says that its rows come in the order of the input's rows that they stem from.
	KeepsOrder bool
	// HoldsRows says that it stores its inputs' rows, so a column that nothing reads is dear.
	HoldsRows bool
}

// TraitsOf returns what n declares.
func TraitsOf(n Operator) Traits { return n.traits() }

// An Extent is how much of its input an operator must see at once.
type Extent uint8

// The extents. Only an operator of one input can do with less than all the rows.
//
// On a cluster, the input is gathered in one task for AllRows and shuffled for RowsOfKey, while
// OneRow runs where the rows are. In a subquery that reads the outer query's columns, an operator
// that has only its traits to go by is refused, unless it needs OneRow and PassesColumns.
const (
	AllRows   Extent = iota
	RowsOfKey        // those that are equal in [Traits.Keys]
	OneRow
)

// Purity says what may come of running an operator again, or on other rows.
type Purity uint8

// The degrees of purity.
const (
	Volatile Purity = iota // the same rows may give another result
	Fallible               // it may fail, or run user code
	Harmless
)

func nth(i int, inputs ...Operator) Operator {
	if i >= len(inputs) {
		return nil
	}
	return inputs[i]
}

// appendColumns fills one slice for a whole chain of operators that add to their inputs' columns.
func appendColumns(cols []Column, n Operator) []Column {
	if n, ok := n.(interface{ appendColumns([]Column) []Column }); ok {
		return n.appendColumns(cols)
	}
	return append(cols, n.Columns()...)
}
