package exec

import (
	"slices"

	"github.com/samber/lo"

	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/exec/pipeline"
	"github.com/weft/weft/internal/query/plan"
)

// A link computes one column of a chain, or tests its rows, from just the columns that it reads.
type link struct {
	given, made []int // their places among the input's columns, and among the earlier links'
	value       pipeline.Projection
	test        *pipeline.Predicate // in place of a value
}

func (o *operator) Extend(n *plan.Extend) error {
	cols := n.Columns()
	places, width := plan.Positions(cols), len(cols)-len(n.Items)
	newLink := func(e plan.Expr) (l link, input []plan.Column) {
		var read []int
		for c := range plan.References(e) {
			read = append(read, places[c.ID])
		}
		slices.Sort(read)
		read = slices.Compact(read)
		for _, place := range read {
			if place < width {
				l.given = append(l.given, place)
			} else {
				l.made = append(l.made, place-width)
			}
		}
		return l, lo.Map(read, func(place, _ int) plan.Column { return cols[place] })
	}
	var links []link
	for done, tests := 0, n.Tests; done < len(n.Items) || len(tests) > 0; {
		if len(tests) > 0 && tests[0].After == done {
			l, input := newLink(tests[0].Cond)
			l.test = new(pipeline.NewPredicate(o.q, input, plan.Conjuncts(tests[0].Cond)...))
			links, tests = append(links, l), tests[1:]
			continue
		}
		l, input := newLink(n.Items[done].Expr)
		l.value = pipeline.NewProjection(o.q, input, n.Items[done].Expr)
		links, done = append(links, l), done+1
	}
	lists := pipeline.NewLocal(o.q, func() *[]madeColumn { return new(make([]madeColumn, 0, len(n.Items))) })
	return o.input(0)(o.out.Through(func(w *pipeline.Worker, b *vec.Batch) error {
		e := extension{w, b, o.out}
		return e.run(links, vec.Sequence(w.Arena, 0, b.Len), *lists.Get(w))
	}))
}

// An extension takes one batch through a chain. A column is narrowed to the rows that are left only
// when it is read, so a test costs nothing for each of the columns before it.
type extension struct {
	worker *pipeline.Worker
	batch  *vec.Batch
	out    pipeline.Consumer
}

// A madeColumn has values for some rows of the batch, which ascend.
type madeColumn struct {
	values *vec.Vector
	rows   []int32
}

// run takes some rows through the links that are left. If a column is too large for them all at
// once, the rest of the chain follows it a run of rows at a time.
func (e *extension) run(links []link, rows []int32, made []madeColumn) error {
	w := e.worker
	if len(links) == 0 {
		return e.out.Push(w, e.narrowed(e.batch, rows, len(made), func(i int) madeColumn { return made[i] }))
	}
	l := &links[0]
	args := e.narrowed(e.batch.Pick(l.given), rows, len(l.made), func(i int) madeColumn { return made[l.made[i]] })
	if l.test == nil {
		return l.value.Each(w, args, func(some, results *vec.Batch) error {
			own := rows[:some.Len]
			rows = rows[some.Len:]
			return e.run(links[1:], own, append(made, madeColumn{results.Col(0), own}))
		})
	}
	passed, kept, err := l.test.Select(w, args)
	if err != nil || passed.Len == 0 {
		return err
	}
	if kept != nil {
		rows = vec.Pick(w.Arena, rows, kept)
	}
	return e.run(links[1:], rows, made)
}

// narrowed returns some rows of b, and of n columns that have been made.
func (e *extension) narrowed(b *vec.Batch, rows []int32, n int, column func(int) madeColumn) *vec.Batch {
	a := e.worker.Arena
	if len(rows) < b.Len {
		b = b.Take(rows)
	}
	cols := a.Vectors(n)
	for i := range cols {
		cols[i] = column(i).at(a, rows)
	}
	return b.With(cols...)
}

func (c madeColumn) at(a *vec.Arena, rows []int32) *vec.Vector {
	if len(rows) == len(c.rows) {
		return c.values
	}
	place, _ := slices.BinarySearch(c.rows, rows[0])
	if c.rows[place+len(rows)-1] == rows[len(rows)-1] {
		return vec.Slice(a, c.values, place, place+len(rows))
	}
	places := vec.Scratch[int32](a, len(rows))
	for i, row := range rows {
		for c.rows[place] < row {
			place++
		}
		places[i] = int32(place)
	}
	return vec.Take(a, c.values, places)
}
