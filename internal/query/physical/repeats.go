package physical

import (
	"math"

	"github.com/weft/weft/internal/base/fault"
	"github.com/weft/weft/internal/query/analyze/bind"
	"github.com/weft/weft/internal/query/plan"
)

const mostRepeats = 1 << 24

// ErrRepeats refuses a shared result that has too many rows for those of its sources.
var ErrRepeats = fault.New("LIMIT_EXCEEDED", "a table that is read several times repeats its rows too often, by unions or joins; "+
	"the limit is %d times, by the end of a chain of such tables", mostRepeats)

// A leastSize is the rows that a plan is sure to have, and those of the largest table that they come from.
type leastSize struct{ rows, source float64 }

// checkRepeats refuses to hold a result that is sure to be vast. Tables that each read the one
// before twice are quick to plan, and would stop only when memory and disk were full.
func (p *planner) checkRepeats(reader *plan.Shared) {
	if size := p.leastSizeOf(reader); size.rows > mostRepeats*max(size.source, 1) {
		bind.Check(fault.Pos{}, ErrRepeats)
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

// A chain is shared results that each read those before at least twice. With filters or join
// conditions between them, only their run shows whether they multiply their rows.
type chain struct {
	links  int
	reads  int   // of shared results, by the last link
	source int64 // the most rows of the tables that it starts from, as far as those are known
}

// A Link is a shared result in a long chain.
type Link struct {
	// Repeats is how often it may repeat its largest source. Past that, at its rate so far, the chain would pass the limit.
	Repeats float64
	// Source has at least the rows of each source whose size is known.
	Source int64
}

// link returns nil if a chain of so many is too short to matter.
func (c chain) link(links int) *Link {
	const fewestLinks, fewestRepeats = 10, 64 // a few doublings say nothing of the rest
	if links < fewestLinks {
		return nil
	}
	return &Link{Repeats: max(math.Pow(mostRepeats, float64(c.links)/float64(links)), fewestRepeats), Source: c.source}
}

func (p *planner) chainOf(op plan.Operator) (c chain) {
	switch op := op.(type) {
	case *plan.Shared:
		if p.chains == nil {
			p.chains = map[*plan.SharedResult]chain{}
		}
		if _, isKnown := p.chains[op.Result]; !isKnown {
			c = p.chainOf(op.Result.Input)
			p.chains[op.Result] = chain{links: c.links + min(c.reads/2, 1), reads: 1, source: c.source}
		}
		return p.chains[op.Result]
	case *plan.Project, *plan.Extend, *plan.Filter, *plan.Window, *plan.Sort, *plan.Union, *plan.Join:
		for _, input := range plan.Inputs(op) {
			part := p.chainOf(input)
			c = chain{max(c.links, part.links), c.reads + part.reads, max(c.source, part.source)}
		}
		return c
	}
	if rows := p.options.Stats.Bounds(op).AtMost; rows < math.MaxInt64 {
		c.source = rows
	}
	return c
}

// lowerResult plans a shared result, which is a link of the chain in hand or the end of another.
func (p *planner) lowerResult(reader *plan.Shared) *Node {
	p.checkRepeats(reader)
	c, outer := p.chainOf(reader), p.links
	p.links = max(c.links, outer)
	n := p.lower(reader.Result.Input, nil)
	n.Link, p.links = c.link(p.links), outer
	return n
}
