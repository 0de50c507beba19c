package analyze

import (
	"strings"

	"github.com/samber/lo"

	"github.com/weft/weft/internal/base/fault"
	"github.com/weft/weft/internal/query/analyze/bind"
	"github.com/weft/weft/internal/query/plan"
)

// An outline finds from syntax alone a size that a query is sure to reach. That takes a moment for
// each step, where analysis takes one for each of its columns. It counts no more than
// [analyzer.node] does, and takes what it can't tell for nothing.
type outline struct {
	root plan.Node
	// widths has the visible columns of the wide tables that have been analysed, by node or [viewName].
	widths  map[any]int
	extents map[plan.Node]extent
	drawnAt int // the query's size so far, when that was last done
}

// An extent is the least that some syntax has of visible columns, and of size.
type extent struct{ width, size int }

type viewName struct {
	scope *plan.Scope
	name  string
}

// outlineNames are what a table's name may mean.
type outlineNames struct {
	scope *plan.Scope
	// The latest table of a WITH clause, if outer is not nil.
	name  string
	width int
	outer *outlineNames
}

// note follows the analysis of a table.
func (o *outline) note(key any, t *table) {
	const wide = 64
	if len(t.fields) < wide {
		return
	}
	if o.widths == nil {
		o.widths = map[any]int{}
	}
	o.widths[key] = lo.CountBy(t.fields, func(f field) bool { return !f.hidden })
}

// checkOutline refuses a large query early. It looks again whenever that has doubled, as more widths are known by then.
func (a *analyzer) checkOutline() {
	o := &a.outline
	if a.total < max(maxSize/64, 2*o.drawnAt) || a.common != nil { // what several results share counts once
		return
	}
	o.drawnAt = a.total
	a.foresee(o.leastSize() - a.total)
}

// verifyOutline fails, if the settings ask for it, where the outline of an analysed query counts too much.
func (a *analyzer) verifyOutline() {
	if a.Query.Settings.Verify && a.common == nil && a.outline.leastSize() > a.total {
		bind.Fail(fault.Pos{}, "INTERNAL_ERROR", "a query of size %d has an outline of %d", a.total, a.outline.leastSize())
	}
}

func (o *outline) leastSize() int {
	o.extents = map[plan.Node]extent{}
	return o.of(o.root, new(outlineNames)).size
}

func (o *outline) of(node plan.Node, in *outlineNames) extent {
	whole, isKnown := o.extents[node]
	if isKnown {
		return whole
	}
	whole, isChained := o.below(node, in)
	whole.width = max(whole.width, o.widths[node])
	if whole.width > maxColumns {
		whole.width = 0 // analysis has a refusal of its own for that
	}
	whole.size += stepSize
	if !isChained {
		whole.size += whole.width
	}
	whole.size = min(whole.size, maxSize+1)
	o.extents[node] = whole
	return whole
}

// below returns a node's width, and the size of all but its own step. It reports whether that may join a [verbChain].
func (o *outline) below(node plan.Node, in *outlineNames) (_ extent, isChained bool) {
	switch n := node.(type) {
	case *plan.Scope:
		return o.of(n.Input, &outlineNames{scope: n}), false
	case *plan.With:
		return o.with(n, in), false
	case *plan.Relation:
		return extent{width: o.widthOf(n.Name, in)}, false
	case *plan.Named:
		if _, isOneStep := n.Input.(*plan.TableCall); isOneStep {
			return extent{}, false
		}
		return o.of(n.Input, in), false
	case *plan.Select:
		return o.block(n, in), n.KeepsOrder
	case *plan.OrderBy:
		if block, ok := n.Input.(*plan.Select); ok {
			return o.block(block, in), false // the two may be one step
		}
		return o.of(n.Input, in), false
	case *plan.Page:
		return o.of(n.Input, in), false
	case *plan.LateralView:
		input := o.of(n.Input, in)
		return extent{input.width + 1, input.size}, false
	case *plan.Derived:
		return extent{size: o.of(n.Input, in).size}, true
	case *plan.SetOp:
		left := o.of(n.Left, in)
		return extent{left.width, left.size + o.of(n.Right, in).size}, false
	case *plan.JoinClause:
		left, right := o.of(n.Left, in), o.of(n.Right, in)
		if !n.Kind.IsExistence() && !n.Natural && n.AsOf == nil {
			left.width += max(right.width-len(n.Using), 0)
		}
		return extent{left.width, left.size + right.size}, false
	}
	return extent{}, false
}

func (o *outline) with(n *plan.With, in *outlineNames) extent {
	size := 0
	for _, named := range n.Tables {
		own := &outlineNames{scope: in.scope, name: named.Name, outer: in}
		if !n.Recursive {
			table := o.of(named, in)
			own.width, size = table.width, size+table.size
		}
		in = own
	}
	result := o.of(n.Input, in)
	return extent{result.width, size + result.size}
}

func (o *outline) widthOf(name string, in *outlineNames) int {
	for ; in.outer != nil; in = in.outer {
		if strings.EqualFold(in.name, name) {
			return in.width
		}
	}
	return o.widths[viewName{in.scope, name}]
}

func (o *outline) block(n *plan.Select, in *outlineNames) extent {
	input := o.of(n.From, in)
	if n.Items == nil && n.GroupBy == nil {
		return input
	}
	result := extent{size: input.size}
	for _, item := range n.Items {
		width := 1
		if star, ok := item.(*plan.Star); ok {
			width = max(o.starWidth(star, n.From)-len(star.Except), 0)
		} else if plan.HasSelector(item) {
			continue
		}
		result.width += width
		if !n.KeepsOrder {
			result.size += width
		}
	}
	return result
}

// starWidth looks for a star's table among the last few that are joined.
func (o *outline) starWidth(star *plan.Star, from plan.Node) int {
	const fewJoins = 8
	if len(star.Qualifier) == 0 {
		return o.extents[from].width
	}
	for range fewJoins {
		last := from
		join, isJoin := from.(*plan.JoinClause)
		if isJoin {
			last, from = join.Right, join.Left
		}
		var name string
		switch n := last.(type) {
		case *plan.Relation:
			name = n.Name
		case *plan.Named:
			name = n.Name
		}
		if qualifies(star.Qualifier, name) && (!isJoin || !join.Kind.IsExistence()) {
			return o.extents[last].width
		}
		if !isJoin {
			break
		}
	}
	return 0
}
