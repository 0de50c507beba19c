// Package exec runs an optimised plan: it turns each operator into a stream, and
// drains the last one into a sink. The larger operators have a folder each.
package exec

import (
	"fmt"

	"github.com/weft/weft/internal/exec/aggregate"
	"github.com/weft/weft/internal/exec/bykey"
	"github.com/weft/weft/internal/exec/generate"
	"github.com/weft/weft/internal/exec/join"
	"github.com/weft/weft/internal/exec/limit"
	"github.com/weft/weft/internal/exec/order"
	"github.com/weft/weft/internal/exec/pipeline"
	"github.com/weft/weft/internal/exec/window"
	"github.com/weft/weft/internal/plan"
	"github.com/weft/weft/internal/source"
)

// Run writes a plan's rows, in order, through encoders that newEncoder makes.
func Run(q *pipeline.Query, root plan.Operator, newEncoder func() plan.Encoder) error {
	b := &builder{q: q}
	expectRows(q, root)
	return b.stream(root)(counting(&q.Tally.Written, pipeline.Encode(q, newEncoder)))
}

// A builder makes the streams of one query.
type builder struct {
	q      *pipeline.Query
	shared map[*plan.SharedResult]*source.Table
}

// stream puts off building an operator until it is started, since some never are.
func (b *builder) stream(n plan.Operator) pipeline.Stream {
	stream := func(out pipeline.Consumer) error { return b.operator(n)(out) }
	if b.q.Profile != nil {
		return b.q.Profile.Measure(n, stream)
	}
	return stream
}

func (b *builder) operator(n plan.Operator) pipeline.Stream {
	q := b.q
	switch n := n.(type) {
	case *plan.Scan:
		return func(out pipeline.Consumer) error { return scan(q, n)(counting(&q.Tally.Read, out)) }
	case *plan.Values:
		return values(q, n)
	case *plan.Shared:
		return b.readShared(n)
	case *plan.Filter:
		return filter(q, n, b.stream(n.Input))
	case *plan.Project:
		return project(q, n, b.stream(n.Input))
	case *plan.Expand:
		return expand(q, n, b.stream(n.Input))
	case *plan.Union:
		return b.union(n)
	case *plan.Limit:
		return limit.New(q, n, b.stream(n.Input))
	case *plan.Generate:
		return generate.New(q, n, b.stream(n.Input))
	case *plan.Join:
		return join.New(q, n, b.stream(n.Left), b.stream(n.Right))
	case *plan.Window:
		return window.New(q, n, b.stream(n.Input))
	case *plan.GenerateByKey:
		return bykey.New(q, n, b.stream(n.Input))
	case *plan.Sort:
		return order.New(q, n, b.stream(n.Input))
	case *plan.Aggregate:
		return aggregate.New(q, n, b.stream(n.Input))
	}
	panic(fmt.Sprintf("exec: no operator runs a %T", n))
}

func (b *builder) union(n *plan.Union) pipeline.Stream {
	return func(out pipeline.Consumer) error {
		for _, input := range n.Inputs {
			if err := b.stream(input)(out); err != nil {
				return err
			}
		}
		return nil
	}
}
