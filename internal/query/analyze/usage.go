package analyze

import (
	"slices"

	"github.com/weft/weft/internal/query/plan"
	"github.com/weft/weft/source"
)

// A usage is the columns whose types or values matter to a query. That is all but those which
// are only passed on, by a star or by name, until they are dropped. The finished plan doesn't
// tell: typeof(x) leaves no trace of x there.
type usage struct {
	isPartial bool // some source has given less than all its types; until then nothing is noted
	reads     []partialRead

	used   map[plan.ColumnID]bool
	copyOf map[plan.ColumnID]plan.ColumnID
	traced map[plan.Operator]bool
	peeked map[*plan.Scan]bool // only its first rows are read

	collected *plan.Scan // whose rows are those of a result that is held in memory, or nil
}

type partialRead struct {
	node *plan.Read
	scan *plan.Scan
}

func (u *usage) start() {
	if !u.isPartial {
		*u = usage{
			isPartial: true, used: map[plan.ColumnID]bool{}, copyOf: map[plan.ColumnID]plan.ColumnID{},
			traced: map[plan.Operator]bool{}, peeked: map[*plan.Scan]bool{},
		}
	}
}

func (u *usage) isUsed(c plan.Column) bool { return u.used[c.ID] }

// use notes columns, and those that they are copies of.
func (u *usage) use(cols ...plan.Column) {
	if !u.isPartial {
		return
	}
	for _, c := range cols {
		for id, more := c.ID, true; more && !u.used[id]; id, more = u.copyOf[id] {
			u.used[id] = true
		}
	}
}

// read notes the columns in e, and returns it.
func (u *usage) read(e plan.Expr) plan.Expr {
	if u.isPartial {
		for c := range plan.References(e) {
			u.use(c)
		}
	}
	return e
}

func (u *usage) copied(to, from plan.Column) {
	if to.ID != from.ID {
		u.copyOf[to.ID] = from.ID
	}
	if u.isUsed(to) {
		u.use(from)
	}
}

// trace notes what n and the operators below it read, unless it has already.
func (u *usage) trace(n plan.Operator) {
	if !u.isPartial || u.traced[n] {
		return
	}
	u.traced[n] = true
	for _, input := range plan.Inputs(n) {
		u.trace(input)
	}
	switch n := n.(type) {
	case *plan.Project:
		u.traceItems(n.Items)
	case *plan.Extend:
		u.traceItems(n.Items)
		for _, t := range n.Tests {
			u.read(t.Cond)
		}
	case *plan.Shared:
		from := n.Result.Input.Columns()
		for i, c := range n.Cols {
			u.copied(c, from[n.Fields[i]])
		}
	case *plan.Union: // whose inputs' types must agree
		for _, input := range n.Inputs {
			u.use(input.Columns()...)
		}
	case *plan.Limit:
		if scan, ok := belowProjections(n.Input).(*plan.Scan); ok && n.Rows != plan.NoLimit {
			u.peeked[scan] = true
		}
	default:
		for _, e := range plan.Exprs(n) {
			u.read(e)
		}
	}
}

func (u *usage) traceItems(items []plan.Item) {
	for _, item := range items {
		if ref, ok := item.Expr.(*plan.ColumnRef); ok {
			u.copied(item.Column, ref.Column)
		} else {
			u.read(item.Expr)
		}
	}
}

func belowProjections(n plan.Operator) plan.Operator {
	if project, ok := n.(*plan.Project); ok {
		return belowProjections(project.Input)
	}
	return n
}

// needs returns what is wanted of each source that gave a draft.
func (u *usage) needs() map[*plan.Read]source.Need {
	needs := map[*plan.Read]source.Need{}
	for _, r := range u.reads {
		need := needs[r.node]
		need.AllRows = need.AllRows || !u.peeked[r.scan]
		need.Collected = need.Collected || r.scan == u.collected
		for _, c := range r.scan.Cols {
			if u.isUsed(c) {
				need.Columns = append(need.Columns, c.Name)
			}
		}
		slices.Sort(need.Columns)
		need.Columns = slices.Compact(need.Columns)
		need.AllColumns = len(need.Columns) == len(r.scan.Cols) // as by a star, which takes those that the draft lacks too
		needs[r.node] = need
	}
	return needs
}
