// Package exec runs a physical plan: it turns each node into a stream, and drains the
// roots into sinks. The larger operators have a folder each.
//
// An operator follows its node's strategy. It chooses only among the node's alternatives,
// and tells the profile which it took.
package exec

import (
	"github.com/weft/weft/internal/exec/aggregate"
	"github.com/weft/weft/internal/exec/bykey"
	"github.com/weft/weft/internal/exec/generate"
	"github.com/weft/weft/internal/exec/join"
	"github.com/weft/weft/internal/exec/limit"
	"github.com/weft/weft/internal/exec/order"
	"github.com/weft/weft/internal/exec/pipeline"
	"github.com/weft/weft/internal/exec/spill"
	"github.com/weft/weft/internal/exec/window"
	"github.com/weft/weft/internal/query/physical"
	"github.com/weft/weft/internal/query/plan"
	"github.com/weft/weft/source"
)

// Run writes the rows of each of a plan's roots, in order, through the encoders that its sink makes.
func Run(q *pipeline.Query, p *physical.Plan, sinks ...func() source.Writer) error {
	e := &executor{q: q}
	if p.RuntimeFilters > 0 {
		e.filters = make(pipeline.RuntimeFilters, p.RuntimeFilters+1)
	}
	expectRows(q, p)
	for i, root := range p.Roots {
		e.steps = append(e.steps, func() error { return e.stream(root)(counting(&q.Tally.Written, pipeline.Encode(q, sinks[i]))) })
	}
	for _, result := range p.Teed {
		e.steps = append(e.steps, func() error { return e.tee(result) })
	}
	defer func() {
		for _, rows := range e.kept {
			rows.Close()
		}
	}()
	return e.runSteps()
}

// runSteps runs those that have not been started.
func (e *executor) runSteps() error {
	for len(e.steps) > 0 {
		step := e.steps[0]
		e.steps = e.steps[1:]
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}

// An executor has what the streams of one plan share.
type executor struct {
	q       *pipeline.Query
	filters pipeline.RuntimeFilters
	steps   []func() error

	shared   map[*physical.Node]source.Source
	loops    map[plan.LoopID]*loop
	kept     map[*physical.Node]*spill.Table
	chain    chain
	branches map[*physical.Node][]branch
}

// stream does no work until it is started, which some never are.
func (e *executor) stream(n *physical.Node) pipeline.Stream {
	run := func(out pipeline.Consumer) error {
		if err := e.q.Functions.Ctx.Err(); err != nil { // a long plan takes long to start
			return err
		}
		return plan.Visit(n.Op, &operator{e, n, out})
	}
	if e.q.Profile != nil {
		return e.q.Profile.Measure(n, run)
	}
	return run
}

// An operator is one run of a node. As a [plan.Visitor] it has a method for each kind,
// which pushes all the node's rows to out.
type operator struct {
	*executor
	node *physical.Node
	out  pipeline.Consumer
}

func (o *operator) input(i int) pipeline.Stream {
	if len(o.node.Guards) > 0 {
		return guarded(o.q, o.node.Inputs[i].Op.Columns(), o.filters.Of(o.node.Guards), o.stream(o.node.Inputs[i]))
	}
	return o.stream(o.node.Inputs[i])
}

func (o *operator) Scan(n *plan.Scan) error {
	filters, out := o.filters.Of(n.RuntimeFilters), o.out
	if !n.Selects() {
		out = runtimeFiltered(o.q, n.Cols, filters, out)
	}
	return scan(o.q, n, filters)(counting(&o.q.Tally.Read, out))
}

func (o *operator) Union(*plan.Union) error {
	for i := range o.node.Inputs {
		if err := o.input(i)(o.out); err != nil {
			return err
		}
	}
	return nil
}

func (o *operator) Aggregate(n *plan.Aggregate) error {
	if o.node.Strategy == physical.FirstDistinct {
		return limit.FirstDistinct(o.q, n, o.node.StopAfter, o.input(0))(o.out)
	}
	return aggregate.New(o.q, n, o.node.Alternatives, o.input(0))(o.out)
}

func (o *operator) Sort(n *plan.Sort) error {
	if o.node.Strategy == physical.TopK {
		var pilot pipeline.Stream
		if len(o.node.Inputs) > 1 {
			pilot = o.input(1)
		}
		return order.TopK(o.q, n, o.filters, o.node.RuntimeFilter, o.input(0), pilot)(o.out)
	}
	return order.New(o.q, n, o.input(0))(o.out)
}

func (o *operator) Limit(n *plan.Limit) error {
	return limit.New(o.q, n, o.node.Strategy, o.input(0))(o.out)
}

func (o *operator) Join(n *plan.Join) error {
	return join.New(o.q, n, o.node.Join, o.filters, o.input(0), o.input(1))(o.out)
}

func (o *operator) AsOfJoin(n *plan.AsOfJoin) error {
	return join.NewAsOf(o.q, n, o.input(0), o.input(1))(o.out)
}

func (o *operator) Window(n *plan.Window) error { return window.New(o.q, n, o.node, o.input(0))(o.out) }

func (o *operator) Generate(n *plan.Generate) error { return generate.New(o.q, n, o.input(0))(o.out) }

func (o *operator) GenerateByKey(n *plan.GenerateByKey) error {
	return bykey.New(o.q, n, o.input(0))(o.out)
}
