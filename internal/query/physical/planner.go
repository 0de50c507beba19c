package physical

import (
	"math"

	"github.com/weft/weft/internal/fn/function"
	"github.com/weft/weft/internal/query/analyze/bind"
	"github.com/weft/weft/internal/query/plan"
	"github.com/weft/weft/internal/query/stats"
)

// Options are what the planner needs besides the plan.
type Options struct {
	IDs       *plan.IDs
	Query     *function.Query
	Stats     *stats.Model
	BatchRows int
	// KeepSides has every join hold its right side.
	KeepSides bool
}

// New plans an optimised query to run in one process.
func New(options Options, query plan.Operator) (*Plan, error) {
	return bind.Catch(func() *Plan { return newPlanner(options).lowerAll(plan.Roots(query)...) })
}

// A planner's failure unwinds to [bind.Catch], as in analysis.
type planner struct {
	bind.Binder
	options Options
	plan    *Plan
	results map[*plan.SharedResult]*Node
	sizes   map[*plan.SharedResult]leastSize
	chains  map[*plan.SharedResult]chain
	links   int // of the chain that is being planned
	// filterAbove has the filter that stands right on a join, if one does.
	filterAbove map[*plan.Join]*plan.Filter
	// buildsLeft is settled while a plan is cut into stages, whose inputs have no estimates.
	buildsLeft map[*plan.Join]bool
}

func newPlanner(options Options) *planner {
	return &planner{Binder: bind.Binder{IDs: options.IDs, Query: options.Query}, options: options}
}

func (p *planner) lowerAll(roots ...plan.Operator) *Plan {
	p.plan, p.results = new(Plan), nil
	for _, root := range roots {
		p.plan.Roots = append(p.plan.Roots, p.lower(root, nil))
	}
	if len(roots) > 1 {
		p.plan.chooseTees()
	}
	return p.plan
}

// lower plans an operator and all below it. Only those of its rows that pass the filters will matter.
func (p *planner) lower(op plan.Operator, filters []runtimeFilter) *Node {
	p.Poll()
	n := &Node{ID: len(p.plan.Nodes), Op: op}
	p.plan.Nodes = append(p.plan.Nodes, n)
	switch op := op.(type) {
	case *plan.Scan:
		p.scan(n, op, filters)
	case *plan.Filter:
		if join, ok := op.Input.(*plan.Join); ok {
			p.filterAbove = map[*plan.Join]*plan.Filter{join: op}
		}
		p.lowerInputs(n, filters)
		p.filterAbove = nil
		p.testEarly(n.Inputs[0], op)
		p.limitRanks(n.Inputs[0], op)
	case *plan.Shared:
		p.shared(n, op)
	case *plan.Join:
		p.join(n, op, filters)
	case *plan.AsOfJoin:
		n.Strategy, n.Alternatives = TimeSearch, ArrayIndex|BitmapIndex|HashIndex|BloomFilter|Spill
		p.lowerInputs(n, nil)
	case *plan.Aggregate:
		p.aggregate(n, op, filters)
	case *plan.Sort:
		p.sort(n, op)
	case *plan.Recursion:
		p.recursion(n, op)
	case *plan.Limit:
		p.limit(n, op)
	case *plan.Window:
		p.window(n, op, filters)
	case *plan.GenerateByKey:
		n.Strategy, n.Alternatives = SortByKey, Spill
		p.lowerInputs(n, filters)
	default:
		p.lowerInputs(n, filters)
	}
	p.Poll()
	return n
}

func (p *planner) lowerInputs(n *Node, filters []runtimeFilter) {
	for i, input := range plan.Inputs(n.Op) {
		pushed := p.pushDown(n, filters, i)
		n.Inputs = append(n.Inputs, p.lower(input, pushed))
		if needsGuards(n.Op) {
			n.Guards = guardsFor(pushed)
		}
	}
}

func (p *planner) shared(n *Node, op *plan.Shared) {
	if p.results == nil {
		p.results = map[*plan.SharedResult]*Node{}
	}
	if p.results[op.Result] == nil {
		p.results[op.Result] = p.lowerResult(op)
	}
	n.Strategy, n.Inputs = Materialise, []*Node{p.results[op.Result]}
}

func (p *planner) sort(n *Node, op *plan.Sort) {
	const mostBatches = 128 // that each worker of a top-k keeps
	if op.Limit == plan.NoLimit || op.Limit > int64(p.Query.Settings.Thresholds.TopKRows.Or(mostBatches*p.options.BatchRows)) || len(op.Keys) == 0 {
		n.Strategy, n.Alternatives = FullSort, Spill
		p.lowerInputs(n, nil)
		return
	}
	n.Strategy, n.Alternatives = TopK, Spill
	n.Inputs = []*Node{p.lower(op.Input, []runtimeFilter{{key: op.Keys[0].Expr, number: &n.RuntimeFilter, order: &op.Keys[0], testsRows: true}})}
	p.addPilot(n, op)
}

func (p *planner) limit(n *Node, op *plan.Limit) {
	mostBuffered := int64(p.Query.Settings.Thresholds.BufferedRows.Or(1 << 16))
	p.lowerInputs(n, nil)
	if scan, ok := n.Inputs[0].Op.(*plan.Scan); ok && op.Rows != plan.NoLimit {
		limited := *scan
		limited.Limit = min(op.Rows, math.MaxInt64-op.Offset) + op.Offset
		n.Inputs[0].Op = &limited
	}
	if op.Rows == plan.NoLimit || op.Rows > mostBuffered {
		n.Strategy = StreamingLimit
		return
	}
	n.Strategy, n.Alternatives = BufferedLimit, Spill
	distinct, ok := op.Input.(*plan.Aggregate)
	if ok && len(distinct.Measures) == 0 && len(distinct.Keys) > 0 && op.Rows <= mostBuffered-op.Offset {
		input := n.Inputs[0]
		input.Strategy, input.StopAfter = FirstDistinct, int(op.Offset+op.Rows)
	}
}
