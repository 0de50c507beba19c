package sql

import (
	"slices"

	"github.com/weft/weft/internal/query/plan"
)

// groupingSets is a list of sets of keys.
type groupingSets = [][]plan.Expr

// grouping reads what follows GROUP BY. Its items multiply: a, ROLLUP(b) is (a, b) and (a).
func (p *parser) grouping() *plan.Grouping {
	if p.acceptAll() {
		return &plan.Grouping{All: true}
	}
	g := &plan.Grouping{Sets: groupingSets{nil}}
	for more := true; more; more = p.accept(",") {
		sets := p.groupingOperator(g)
		switch {
		case sets != nil:
			g.Sets = p.product(g.Sets, sets)
		case !p.accept("(", ")"):
			key := p.groupingKey(g)
			p.repeat(len(g.Sets))
			for i := range g.Sets {
				g.Sets[i] = append(g.Sets[i], key)
			}
		}
	}
	if g.Multiple {
		return g
	}
	singles := slices.Collect(slices.Chunk(g.Keys, 1))
	switch {
	case p.accept("WITH", "ROLLUP"):
		g.Sets, g.Multiple = p.rollup(singles), true
	case p.accept("WITH", "CUBE"):
		g.Sets, g.Multiple = p.cube(singles), true
	case p.is("GROUPING", "SETS"):
		g.Sets = p.groupingOperator(g)
	}
	return g
}

func (p *parser) groupingKey(g *plan.Grouping) plan.Expr {
	key := p.notOrdinal(p.expr())
	g.Keys = append(g.Keys, key)
	return key
}

// groupingSet reads a key, or any number of them in brackets.
func (p *parser) groupingSet(g *plan.Grouping) []plan.Expr {
	key := func() plan.Expr { return p.groupingKey(g) }
	switch {
	case p.accept("(", ")"):
		return nil
	case p.isBracketedList():
		return bracketed(p, key)
	}
	return []plan.Expr{key()}
}

// groupingOperator reads ROLLUP, CUBE or GROUPING SETS, or returns nil.
func (p *parser) groupingOperator(g *plan.Grouping) (sets groupingSets) {
	defer p.leave(p.enter())
	least := 0 // sets, so that a long list is refused as it is read
	set := func() []plan.Expr {
		least++
		p.checkSets(least)
		return p.groupingSet(g)
	}
	switch {
	case p.is("ROLLUP", "("):
		p.next()
		sets = p.rollup(bracketed(p, set))
	case p.is("CUBE", "("):
		p.next()
		sets = p.cube(bracketed(p, set))
	case p.accept("GROUPING", "SETS"):
		sets = slices.Concat(bracketed(p, func() groupingSets {
			if nested := p.groupingOperator(g); nested != nil {
				least += len(nested)
				p.checkSets(least)
				return nested
			}
			return groupingSets{set()}
		})...)
	default:
		return nil
	}
	g.Multiple = true
	return sets
}

func (p *parser) checkSets(n int) {
	if n > maxGroupingSets {
		p.fail(p.pos(), limitExceeded, "GROUP BY may have %d grouping sets at most", maxGroupingSets)
	}
}

// merge joins sets into a new one, counting its keys towards the statement's size.
func (p *parser) merge(parts ...[]plan.Expr) []plan.Expr {
	set := slices.Concat(parts...)
	p.repeat(len(set))
	return set
}

func (p *parser) rollup(parts groupingSets) (sets groupingSets) {
	p.checkSets(len(parts) + 1)
	for n := len(parts); n >= 0; n-- {
		sets = append(sets, p.merge(parts[:n]...))
	}
	return sets
}

func (p *parser) cube(parts groupingSets) groupingSets {
	sets := groupingSets{nil}
	for _, part := range parts {
		sets = p.product(sets, groupingSets{part, nil})
	}
	return sets
}

func (p *parser) product(left, right groupingSets) (sets groupingSets) {
	p.checkSets(len(left) * len(right))
	for _, l := range left {
		for _, r := range right {
			sets = append(sets, p.merge(l, r))
		}
	}
	return sets
}

// pipeKey reads a key of the pipe operator AGGREGATE, which has no grouping sets.
func (p *parser) pipeKey() plan.Expr {
	if p.is("ROLLUP", "(") || p.is("CUBE", "(") || p.is("GROUPING", "SETS", "(") {
		p.unsupported("ROLLUP, CUBE or GROUPING SETS after |> AGGREGATE")
	}
	return p.item()
}
