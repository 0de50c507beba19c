package physical

import (
	"slices"

	"github.com/samber/lo"

	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/query/plan"
	"github.com/weft/weft/internal/query/stats"
)

// A cutter turns an optimised plan into stages.
type cutter struct {
	*planner
	cluster   Cluster
	into      *Distributed
	exchanges int
	shared    map[*plan.SharedResult]*Exchange
	received  map[*plan.Scan]*Exchange
}

func newCutter(options Options, cluster Cluster, into *Distributed) *cutter {
	p := newPlanner(options)
	p.buildsLeft = map[*plan.Join]bool{}
	return &cutter{planner: p, cluster: cluster, into: into, shared: map[*plan.SharedResult]*Exchange{}, received: map[*plan.Scan]*Exchange{}}
}

// A relation is an operator's rows, spread over tasks: those of each fragment in turn.
type relation struct {
	fragments []fragment
	// by, unless nil, has columns whose equal values are all in one task.
	by       []plan.ColumnID
	isSorted bool
}

// A fragment is a stage that may still grow.
type fragment struct {
	plan  plan.Operator
	tasks int
}

func spread(n plan.Operator, tasks int) relation { return relation{fragments: []fragment{{n, tasks}}} }

func (r relation) columns() []plan.Column { return r.fragments[0].plan.Columns() }
func (r relation) tasks() int             { return lo.SumBy(r.fragments, func(f fragment) int { return f.tasks }) }

// each has every task apply a function to its own rows.
func (r relation) each(apply func(plan.Operator) plan.Operator) relation {
	r.fragments = lo.Map(r.fragments, func(f fragment, _ int) fragment { return fragment{apply(f.plan), f.tasks} })
	return r
}

// under has every task run n, an operator of one input, on its own rows.
func (r relation) under(n plan.Operator) relation {
	return r.each(func(input plan.Operator) plan.Operator { return plan.WithInput(n, input) })
}

// only drops the columns that were added for an exchange.
func (r relation) only(cols []plan.Column) relation {
	if len(r.columns()) == len(cols) {
		return r
	}
	return r.each(func(input plan.Operator) plan.Operator { return &plan.Project{Input: input, Items: plan.Keep(cols)} })
}

// cut returns rows with exactly n's columns.
func (c *cutter) cut(n plan.Operator) relation {
	switch n := n.(type) {
	case *plan.Scan:
		return c.scan(n, plan.NoLimit)
	case *plan.Shared:
		return c.readShared(n)
	case *plan.Generate:
		r := c.cut(n.Input).under(n)
		r.by = nil // the rows that it gives at its close have NULL there
		return r
	case *plan.Union:
		return c.union(n)
	case *plan.Recursion:
		return c.recursion(n)
	case *plan.Limit:
		return c.limit(n)
	case *plan.Sort:
		return c.sort(n)
	case *plan.Aggregate:
		return c.aggregate(n)
	case *plan.Join:
		return c.join(n)
	case *plan.AsOfJoin:
		return c.asOfJoin(n)
	}
	traits := plan.TraitsOf(n)
	switch traits.Needs {
	case plan.OneRow:
		r := c.cut(plan.Inputs(n)[0]).under(n)
		r.isSorted = r.isSorted && traits.KeepsOrder
		return r
	case plan.RowsOfKey:
		return c.byKey(c.cut(plan.Inputs(n)[0]), n, traits.Keys)
	case plan.AllRows:
	}
	isSorted := false
	gathered := spread(plan.MapInputs(n, func(input plan.Operator) plan.Operator {
		r := c.cut(input)
		isSorted = r.isSorted && traits.KeepsOrder
		return c.gather(r).fragments[0].plan
	}), 1)
	gathered.isSorted = isSorted
	return gathered
}

// send ends a relation's fragments as stages that write to some new exchanges, and returns the first.
func (c *cutter) send(r relation, outputs ...*Exchange) *Exchange {
	for _, x := range outputs {
		c.exchanges++
		x.Number = c.exchanges
		if x.Cols == nil {
			x.Cols = r.columns()
		}
	}
	rank := 0
	for _, f := range r.fragments {
		s := &Stage{Number: len(c.into.Stages), Plan: c.lowerAll(f.plan), Tasks: f.tasks, Outputs: outputs, Rank: rank}
		c.into.Stages, rank = append(c.into.Stages, s), rank+f.tasks
		read := c.exchangesIn(f.plan)
		for _, x := range outputs {
			x.Writers, read = append(x.Writers, s), append(read, x.Sample)
		}
		for _, x := range lo.Uniq(lo.Compact(read)) {
			x.Readers = append(x.Readers, s)
		}
	}
	return outputs[0]
}

// exchangesIn lists the exchanges that a fragment reads, with repeats.
func (c *cutter) exchangesIn(root plan.Operator) (read []*Exchange) {
	for n := range plan.Operators(root) {
		if scan, ok := n.(*plan.Scan); ok && c.received[scan] != nil {
			read = append(read, c.received[scan])
		}
		if hoisted, ok := n.(*plan.Shared); ok {
			read = append(read, c.exchangesIn(hoisted.Result.Input)...)
		}
	}
	return read
}

// receive returns a scan of what an exchange brings.
func (c *cutter) receive(x *Exchange) *plan.Scan {
	scan := &plan.Scan{Source: c.cluster.Receive(x), Cols: x.Cols, Fields: lo.Range(len(x.Cols))}
	c.received[scan] = x
	return scan
}

// scan divides a source among the tasks. At most so many of its first rows are needed.
func (c *cutter) scan(n *plan.Scan, limit int64) relation {
	tasks := int(min(c.options.Stats.Rows(n), stats.Estimate(c.cluster.Slots)))
	return spread(c.cluster.Divide(n, tasks, limit), tasks)
}

// broadcast returns a scan that gives every task all the rows.
func (c *cutter) broadcast(r relation) *plan.Scan {
	return c.receive(c.send(r, &Exchange{Route: ToAll}))
}

// gather brings all the rows to one task, in order.
func (c *cutter) gather(r relation) relation {
	if r.tasks() == 1 {
		return r
	}
	return spread(c.broadcast(r), 1)
}

// shuffle brings the rows whose keys are equal to one task. With no keys, that is all of them.
func (c *cutter) shuffle(r relation, keys []plan.Column) relation {
	if len(keys) == 0 {
		return c.gather(r)
	}
	r = spread(c.receive(c.send(r, &Exchange{Route: ByHash, Keys: placesOf(keys, r.columns())})), c.cluster.Slots)
	r.by = lo.Map(keys, func(key plan.Column, _ int) plan.ColumnID { return key.ID })
	return r
}

func placesOf(some, among []plan.Column) []int {
	places := plan.Positions(among)
	return lo.Map(some, func(col plan.Column, _ int) int { return places[col.ID] })
}

// hasTogether reports whether rows that are equal in the keys are in one task already.
func (r relation) hasTogether(keys []plan.Expr) bool {
	return r.tasks() == 1 || r.by != nil && lo.EveryBy(r.by, func(id plan.ColumnID) bool {
		return slices.ContainsFunc(keys, func(key plan.Expr) bool { return plan.IsColumn(key, id) })
	})
}

// byKey runs an operator that needs all the rows of each key.
func (c *cutter) byKey(r relation, n plan.Operator, keys []plan.Expr) relation {
	cols := n.Columns()
	if !r.hasTogether(keys) {
		k := c.newKeys()
		hashed := k.addVarying(keys)
		r, n = c.shuffle(k.compute(r), hashed), k.use(n)
	}
	r.isSorted = false
	return r.under(n).only(cols)
}

func (c *cutter) readShared(n *plan.Shared) relation {
	if c.shared[n.Result] == nil {
		c.shared[n.Result] = c.send(c.cut(n.Result.Input), &Exchange{Route: ByWriter})
	}
	x := c.shared[n.Result]
	last := x.Writers[len(x.Writers)-1]
	scan := c.receive(x)
	scan.Cols, scan.Fields = n.Cols, n.Fields
	return spread(scan, last.Rank+last.Tasks)
}

func (c *cutter) union(n *plan.Union) (all relation) {
	for _, input := range n.Inputs {
		items := lo.Map(input.Columns(), func(col plan.Column, i int) plan.Item { return plan.Item{Column: n.Cols[i], Expr: plan.Ref(col)} })
		all.fragments = append(all.fragments, c.cut(input).under(&plan.Project{Input: input, Items: items}).fragments...)
	}
	if all.tasks() > len(n.Inputs) {
		return all
	}
	return spread(&plan.Union{Cols: n.Cols, Inputs: lo.Map(all.fragments, func(f fragment, _ int) plan.Operator { return f.plan })}, 1)
}

// limit has each task keep no more than could be wanted, and one task count those off.
func (c *cutter) limit(n *plan.Limit) relation {
	if n.Rows == 0 {
		return spread(&plan.Values{Cols: n.Columns()}, 1)
	}
	most := plan.AddRows(n.Rows, n.Offset)
	var r relation
	if scan, ok := n.Input.(*plan.Scan); ok {
		r = c.scan(scan, most)
	} else {
		r = c.cut(n.Input)
	}
	if r.tasks() > 1 && most != plan.NoLimit {
		r = r.under(&plan.Limit{Input: n.Input, Rows: most})
	}
	one := c.gather(r).under(n)
	one.isSorted = r.isSorted
	return one
}

// bytesOf estimates the size of an operator's rows.
func (c *cutter) bytesOf(n plan.Operator) float64 {
	const stringBytes, nestedBytes = 24, 64
	width := lo.SumBy(n.Columns(), func(col plan.Column) int {
		if layout := vec.LayoutOf(col.Type); layout.IsFixed() {
			return layout.Width()
		}
		return lo.Ternary(col.Type.Kind().IsNested(), nestedBytes, stringBytes)
	})
	return float64(c.options.Stats.Rows(n)) * float64(max(width, 1))
}
