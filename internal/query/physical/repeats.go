package physical

import (
	"github.com/weft/weft/internal/base/fault"
	"github.com/weft/weft/internal/query/analyze/bind"
	"github.com/weft/weft/internal/query/plan"
)

// A leastSize is the rows that a plan is sure to have, and those of the largest table that they come from.
type leastSize struct{ rows, source float64 }

// checkRepeats refuses to hold a result that is sure to be vast. Tables that each read the one
// before twice are quick to plan, and would stop only when memory and disk were full.
func (p *planner) checkRepeats(reader *plan.Shared) {
	const mostRepeats = 1 << 24
	if size := p.leastSizeOf(reader); size.rows > mostRepeats*max(size.source, 1) {
		bind.Fail(fault.Pos{}, "LIMIT_EXCEEDED", "a table that is read several times repeats its rows too often, by unions or cross joins; "+
			"the limit is %d times", mostRepeats)
	}
}

func (p *planner) leastSizeOf(op plan.Operator) (size leastSize) {
	switch op := op.(type) {
	case *plan.Shared:
		if p.sizes == nil {
			p.sizes = map[*plan.SharedResult]leastSize{}
		}
		if _, isKnown := p.sizes[op.Result]; !isKnown {
			p.sizes[op.Result] = p.leastSizeOf(op.Result.Input)
		}
		return p.sizes[op.Result]
	case *plan.Extend:
		if len(op.Tests) == 0 {
			return p.leastSizeOf(op.Input)
		}
	case *plan.Project, *plan.Window:
		return p.leastSizeOf(plan.Inputs(op)[0])
	case *plan.Union:
		for _, input := range op.Inputs {
			part := p.leastSizeOf(input)
			size = leastSize{size.rows + part.rows, max(size.source, part.source)}
		}
		return size
	case *plan.Join:
		if op.Kind == plan.Inner && op.On == nil {
			left, right := p.leastSizeOf(op.Left), p.leastSizeOf(op.Right)
			return leastSize{left.rows * right.rows, max(left.source, right.source)}
		}
	}
	rows := float64(p.options.Stats.Bounds(op).AtLeast)
	return leastSize{rows, rows}
}
