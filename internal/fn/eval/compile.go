// Package eval computes analysed expressions over batches.
//
// Expressions compile to a list of steps, one for each distinct call, so identical
// calls run once. A lazy argument compiles to a list of its own, which runs only on
// the rows that its function asks for and borrows what the outer list has anyway.
package eval

import (
	"fmt"
	"slices"

	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/fn/function"
	"github.com/weft/weft/internal/query/plan"
	"github.com/weft/weft/types"
)

// A Program is compiled expressions. Workers share it, and each has an [Evaluator].
type Program struct {
	query   *function.Query
	steps   []step
	outputs []slot
	// stops, in a predicate, has the number of steps that must have run for each conjunct.
	stops []int
	light []bool // by conjunct
	// fields of the input's structs are read as further columns, after its width.
	fields []vec.FieldPath
	width  int

	traits
}

// traits are what is true of any of a program's calls, or of those in its lazy arguments.
type traits struct {
	hasUserCode, hasLargeResults, isVolatile bool
	concurrency                              int
}

// A slot is where a value is found: a step's result, or a column of the input.
type slot struct {
	isStep bool
	index  int
}

// What a value depends on, if not on the one input column of that index.
const (
	onNothing = -1
	onSeveral = -2
)

type step struct {
	literal  *vec.Vector
	call     *plan.Call
	args     []slot     // by argument; unused for those that are lazy or consumed
	lazy     []*closure // by argument; nil if none is lazy
	reads    []slot     // its eager arguments, and what the lazy ones capture
	isOutput bool
	depends  int
	lastUse  int          // the last step, or conjunct's stop, that reads it
	memos    *memoHistory // shared by the workers, for user code

	hasCounted uint32 // towards the query's growth; the workers set it atomically
}

func (st *step) runsUserCode() bool {
	return !st.call.Bound.Func.Builtin || slices.ContainsFunc(st.lazy, func(c *closure) bool { return c != nil && c.program.hasUserCode })
}

// A closure is a lazy argument. Its program's input is its parameters, then its captures.
type closure struct {
	program  *Program
	captures []slot
	result   types.Type
}

// A scope compiles one program.
type scope struct {
	*closure
	ids     *plan.Identities
	outer   *scope
	params  int
	columns map[plan.ColumnID]int
	done    map[int]slot      // by identity
	certain map[int]plan.Expr // calls that every row of this scope will need
}

func newScope(q *function.Query, ids *plan.Identities, outer *scope, input []plan.Column) *scope {
	return &scope{
		closure: &closure{program: &Program{query: q, width: len(input)}}, ids: ids, outer: outer, params: len(input),
		columns: plan.Positions(input),
	}
}

// Compile prepares expressions over the given columns, for [Evaluator.Project].
func Compile(q *function.Query, input []plan.Column, exprs ...plan.Expr) *Program {
	s := newScope(q, new(plan.Identities), nil, input)
	s.addOutputs(exprs...)
	return s.program
}

// CompilePredicate prepares conditions for [Evaluator.Select]. Each guards the next.
func CompilePredicate(q *function.Query, input []plan.Column, conjuncts ...plan.Expr) *Program {
	s := newScope(q, new(plan.Identities), nil, input)
	for _, conjunct := range conjuncts {
		s.addOutputs(conjunct)
		s.program.stops = append(s.program.stops, len(s.program.steps))
		s.program.light = append(s.program.light, isLight(conjunct))
	}
	return s.program
}

func (s *scope) addOutputs(exprs ...plan.Expr) {
	for _, e := range exprs {
		s.noteCertain(e)
	}
	earlier := len(s.program.steps)
	s.program.outputs = slices.Grow(s.program.outputs, len(exprs))
	for _, e := range exprs {
		at := s.compile(e)
		if at.index < earlier {
			s.use(at) // a conjunct that an earlier one has computed
		}
		if at.isStep {
			s.program.steps[at.index].isOutput = true
		}
		s.program.outputs = append(s.program.outputs, at)
	}
}

func (s *scope) noteCertain(e plan.Expr) {
	call, ok := e.(*plan.Call)
	if !ok || s.certain[s.ids.Of(e)] != nil {
		return
	}
	if s.certain == nil { // a list of plain columns needs neither
		s.done, s.certain = map[int]slot{}, map[int]plan.Expr{}
	}
	s.certain[s.ids.Of(e)] = e
	for i, arg := range call.Args {
		if call.Bound.Mode(i) < function.Lazy {
			s.noteCertain(arg)
		}
	}
}

func (s *scope) compile(e plan.Expr) slot {
	switch e := e.(type) {
	case *plan.Literal:
		return s.add(step{literal: e.Value, depends: onNothing})
	case *plan.ColumnRef:
		return s.column(e.Column)
	case *plan.Call:
		if at, ok := s.field(e); ok {
			return at
		}
		if s.program.query.Settings.NoReuse {
			return s.add(s.compileCall(e))
		}
		id := s.ids.Of(e)
		at, ok := s.done[id]
		if !ok {
			if s.outer.provides(id) {
				at = s.capture(s.outer.compile(e))
			} else {
				at = s.add(s.compileCall(e))
			}
			s.done[id] = at
		}
		return at
	}
	panic(fmt.Sprintf("eval: a %T is left in an analysed plan", e))
}

// provides reports whether s, or a scope around it, computes a call for all its rows.
func (s *scope) provides(id int) bool {
	return s != nil && (s.certain[id] != nil || s.outer.provides(id))
}

func (s *scope) column(c plan.Column) slot {
	index, ok := s.columns[c.ID]
	if !ok {
		if s.outer == nil {
			panic(fmt.Sprintf("eval: column %s#%d is not in the input", c.Name, c.ID))
		}
		index = s.capture(s.outer.column(c)).index
		s.columns[c.ID] = index
	}
	return slot{index: index}
}

// field returns the slot of a field of one of the outermost input's columns, if e is that.
func (s *scope) field(e plan.Expr) (slot, bool) {
	var fields []int
	record := e
	for {
		of, field, ok := plan.AsField(record)
		if !ok || plan.TypeOf(of).Kind() != types.KindStruct {
			break
		}
		record, fields = of, slices.Insert(fields, 0, field)
	}
	ref, ok := record.(*plan.ColumnRef)
	if !ok {
		return slot{}, false
	}
	column, isKnown := s.columns[ref.Column.ID]
	if s.outer != nil {
		if isKnown && column < s.params {
			return slot{}, false
		}
		at, ok := s.outer.field(e)
		if ok {
			at = s.capture(at)
		}
		return at, ok
	}
	p := s.program
	i := slices.IndexFunc(p.fields, func(f vec.FieldPath) bool { return f.Column == column && slices.Equal(f.Fields, fields) })
	if i < 0 {
		i, p.fields = len(p.fields), append(p.fields, vec.FieldPath{Column: column, Fields: fields})
	}
	return slot{index: p.width + i}, isKnown
}

func (s *scope) capture(outer slot) slot {
	s.captures = append(s.captures, outer)
	return slot{index: s.params + len(s.captures) - 1}
}

func (s *scope) compileCall(call *plan.Call) step {
	st := step{call: call, args: make([]slot, len(call.Args)), depends: onNothing}
	for i, arg := range call.Args {
		switch call.Bound.Mode(i) {
		case function.Consumed:
		case function.Lazy:
			if st.lazy == nil {
				st.lazy = make([]*closure, len(call.Args))
			}
			st.lazy[i] = s.compileLazy(arg)
			st.reads = append(st.reads, st.lazy[i].captures...)
			if plan.IsVolatile(arg) {
				st.depends = onSeveral
			}
		case function.Strict, function.Nullable:
			st.args[i] = s.compile(arg)
			st.reads = append(st.reads, st.args[i])
		}
	}
	for _, read := range st.reads {
		st.depends = joinDependence(st.depends, s.dependence(s.use(read)))
	}
	if call.Bound.Func.Volatile {
		st.depends = onSeveral
	}
	if !call.Bound.Func.Builtin {
		st.memos = newMemoHistory(s.program.query, sharedMemos)
	}
	s.noteTraits(call.Bound)
	return st
}

func (s *scope) noteTraits(b *function.Bound) {
	for ; s != nil; s = s.outer {
		t := &s.program.traits
		t.hasUserCode = t.hasUserCode || !b.Func.Builtin
		t.hasLargeResults = t.hasLargeResults || !vec.LayoutOf(b.Result).IsFixed()
		t.isVolatile = t.isVolatile || b.Func.Volatile
		t.concurrency = max(t.concurrency, b.Concurrency)
	}
}

func (s *scope) compileLazy(arg plan.Expr) *closure {
	var params []plan.Column
	if lambda, ok := arg.(*plan.Lambda); ok {
		params, arg = lambda.Params, lambda.Body
	}
	inner := newScope(s.program.query, s.ids, s, params)
	inner.result = plan.TypeOf(arg)
	inner.addOutputs(arg)
	return inner.closure
}

func (s *scope) add(st step) slot {
	s.program.steps = append(s.program.steps, st)
	return slot{isStep: true, index: len(s.program.steps) - 1}
}

// use notes that the next step, or the end of the current conjunct, reads a slot.
func (s *scope) use(at slot) slot {
	if at.isStep {
		s.program.steps[at.index].lastUse = len(s.program.steps)
	}
	return at
}

func (s *scope) dependence(at slot) int {
	if at.isStep {
		return s.program.steps[at.index].depends
	}
	return at.index
}

func joinDependence(a, b int) int {
	switch {
	case a == onNothing:
		return b
	case b == onNothing, a == b:
		return a
	}
	return onSeveral
}
