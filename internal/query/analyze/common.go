package analyze

import (
	"slices"

	"github.com/samber/lo"

	"github.com/weft/weft/internal/format/inmem"
	"github.com/weft/weft/internal/query/analyze/bind"
	"github.com/weft/weft/internal/query/plan"
)

// common finds the steps that the results of one query have in common, so that each runs once.
// One round of analysis counts the visits to each piece of syntax, and one more shares those that had several.
type common struct {
	visits    map[plan.Node]*visits
	isSharing bool
	repeating int   // the repeated visits that are under way
	meanings  []any // what the names that were met have stood for
}

type visits struct {
	count     int // but for those within a repeated visit, since that will not run
	all       int
	meanings  []any
	zone      string
	ambiguous bool // its names have stood for different things
	fields    []field
	result    *plan.SharedResult
}

func (v *visits) isShared() bool { return v != nil && v.count > 1 && !v.ambiguous }

// note records what a name has stood for, such as a view's definition.
func (c *common) note(meaning any) {
	if c != nil {
		c.meanings = append(c.meanings, meaning)
	}
}

// next follows the round that would have been the last, and returns the state for one more, if that is needed.
func (c *common) next() *common {
	if c == nil {
		return nil
	}
	visited := lo.Values(c.visits)
	if lo.SomeBy(visited, func(v *visits) bool { return v.ambiguous }) { // then repeated visits may run after all
		for _, v := range visited {
			v.count = v.all
		}
	}
	if !lo.SomeBy(visited, (*visits).isShared) {
		return nil
	}
	return &common{visits: c.visits, isSharing: true}
}

func (a *analyzer) several(n *plan.Several, in namespace) *table {
	if a.common == nil {
		a.common = &common{visits: map[plan.Node]*visits{}, meanings: []any{}}
	}
	outputs := new(plan.Outputs)
	for _, input := range n.Inputs {
		op := a.exact(a.node(input, in))
		outputs.Inputs, outputs.Items = append(outputs.Inputs, op), append(outputs.Items, plan.Keep(op.Columns()))
	}
	return tableOf(outputs)
}

// commonStep is [analyzer.step] in a query of several results.
func (a *analyzer) commonStep(node plan.Node, in namespace) *table {
	c := a.common
	if c == nil || in.outer != nil || in.ctes != nil || len(in.routines) > 0 || !isWorthSharing(node) {
		return a.step(node, in)
	}
	v := c.visits[node]
	switch {
	case !c.isSharing:
		return a.countVisit(node, in)
	case !v.isShared():
		return a.step(node, in)
	case v.result == nil:
		t := a.closed(a.step(node, in))
		stored := lo.Map(t.fields, func(f field, _ int) plan.Item { return a.IDs.Item(f.Name, plan.Ref(f.Column)) })
		v.fields, v.result = t.fields, &plan.SharedResult{Input: &plan.Project{Input: t.op, Items: stored}}
	}
	reader := &plan.Shared{Result: v.result, Fields: lo.Range(len(v.fields))}
	fields := slices.Clone(v.fields)
	for i, f := range fields {
		fields[i].Column = a.IDs.New(f.Name, f.Type, f.Nullable)
		fields[i].copyOf = lo.CoalesceOrEmpty(f.copyOf, f.ID)
		reader.Cols = append(reader.Cols, fields[i].Column)
	}
	return &table{op: reader, fields: fields}
}

func isWorthSharing(node plan.Node) bool {
	switch n := node.(type) {
	case nil, *analysed, plan.Operator, *plan.Cached:
		return false
	case *plan.Scope, *plan.Relation: // what they stand for has a visit of its own
		return false
	case *plan.Read:
		_, isInMemory := n.Source.(*inmem.Table)
		return !isInMemory
	}
	return true
}

func (a *analyzer) countVisit(node plan.Node, in namespace) *table {
	c := a.common
	v, isRepeated := c.visits[node]
	if !isRepeated {
		v = new(visits)
		c.visits[node] = v
	}
	v.all++
	if c.repeating == 0 || !isRepeated {
		v.count++
	}
	if isRepeated {
		c.repeating++
		defer func() { c.repeating-- }()
	}
	start := len(c.meanings)
	t := a.step(node, in)
	meanings, zone := c.meanings[start:], a.zone().String()
	v.ambiguous = v.ambiguous || v.meanings != nil && (v.zone != zone || !slices.Equal(v.meanings, meanings))
	v.meanings, v.zone = slices.Clip(meanings), zone
	return t
}

// sortApart sorts the result of a block that other results may read too. It returns nil if
// the keys need more of the block than its result.
func (a *analyzer) sortApart(n *plan.OrderBy, in namespace) *table {
	if a.common == nil || !n.Verb {
		return nil
	}
	t, _ := bind.Catch(func() *table { return a.selectBlock(&plan.Select{From: n.Input}, n, in) })
	return t
}
