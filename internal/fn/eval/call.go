package eval

import (
	"time"

	"github.com/weft/weft/internal/base/fault"
	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/fn/function"
)

// A callState is one worker's side of a call.
type callState struct {
	*step
	owner    *Evaluator
	kernel   function.Kernel
	input    function.Input
	thunks   []*thunk
	constant *vec.Vector
	memos    *memoHistory
	work     int // about the bytes and elements of the input, if that is a built-in's
}

func newCallState(owner *Evaluator, st *step) *callState {
	c := &callState{step: st, owner: owner, memos: st.memos}
	c.input.Args = make([]*vec.Vector, len(st.args))
	if st.lazy != nil {
		c.input.Lazy, c.input.Light = make([]function.Thunk, len(st.lazy)), isLight(st.call)
	}
	for i, closure := range st.lazy {
		if closure != nil {
			t := &thunk{closure: closure, owner: owner, caller: &c.input}
			c.thunks, c.input.Lazy[i] = append(c.thunks, t), t.evaluate
		}
	}
	return c
}

// evaluate returns the call's value for every row of the batch, running the
// function on as few rows as give that.
func (c *callState) evaluate() (*vec.Vector, error) {
	b := c.owner.batch
	if c.depends == onNothing {
		if c.constant == nil {
			v, err := c.invoke([]int32{0})
			if err != nil {
				return nil, err
			}
			c.constant = lastingRow(b.Arena(), v)
		}
		return vec.Repeat(b.Arena(), c.constant, b.Len), nil
	}
	if c.depends >= 0 && c.worthRemembering() {
		switch coded := b.Col(c.depends); {
		case coded.Encoding() == vec.Constant && coded.Layout().IsNested(): // which would be copied for each row
			v, err := c.invoke([]int32{0})
			if err != nil {
				return nil, err
			}
			return vec.Repeat(b.Arena(), v, b.Len), nil
		case coded.Encoding() == vec.Dictionary:
			if c.memos == nil {
				c.memos = newMemoHistory(c.owner.program.query, 1)
			}
			return c.memos.of(coded.Base(), c.call.Type()).lookUp(b.Arena(), coded, c.invoke)
		}
	}
	return c.invoke(nil)
}

// lastingRow takes a vector of one row out of the arena. The bytes of a string last as they are.
func lastingRow(a *vec.Arena, v *vec.Vector) *vec.Vector {
	if v.Layout() == vec.String && !v.IsNull(0) {
		return vec.Scalar(v.Type, vec.At[string](v, 0))
	}
	return vec.Slice(nil, vec.Store(a, v), 0, 1)
}

// worthRemembering leaves out built-ins over numbers, which are no dearer than a look-up,
// and calls with lazy arguments, whose inner calls remember for themselves.
func (c *callState) worthRemembering() bool {
	if c.lazy != nil {
		return false
	}
	for i, at := range c.args {
		if c.call.Bound.Mode(i).IsEager() && !c.owner.value(at).Layout().IsFixed() {
			return true
		}
	}
	return !c.call.Bound.Func.Builtin
}

// invoke computes the listed rows of the batch, or all of them if the list is nil.
func (c *callState) invoke(rows []int32) (*vec.Vector, error) {
	c.load(rows)
	if c.mayTakeLong() {
		return c.invokeInStints(rows)
	}
	return c.invokeLoaded(rows)
}

// load makes the listed rows the input.
func (c *callState) load(rows []int32) {
	e, bound, in := c.owner, c.call.Bound, &c.input
	a := e.batch.Arena()
	in.Ctx, in.Arena, in.Order, in.Orders, in.Len = e.ctx, a, e.order, e.ordersOf(rows), e.batch.Len
	if rows != nil {
		in.Len = len(rows)
	}
	for i, at := range c.args {
		if bound.Mode(i) < function.Lazy {
			in.Args[i] = e.value(at)
			if rows != nil {
				in.Args[i] = vec.Take(a, in.Args[i], rows)
			}
		}
	}
}

func (c *callState) invokeLoaded(rows []int32) (*vec.Vector, error) {
	e, bound, in := c.owner, c.call.Bound, &c.input
	a := in.Arena
	if pieces := c.piecesNeeded(); pieces > 1 {
		return c.invokeInPieces(rows, pieces)
	}
	n := in.Len
	admitted := Admit(bound, in)
	if in.Len == 0 {
		return vec.AllNull(a, bound.Result, n), nil
	}
	in.Kept = e.kept && c.isOutput && rows == nil && admitted == nil
	if admitted != nil && e.program.isVolatile {
		in.Orders = pickOrders(in, admitted)
	}
	for _, t := range c.thunks {
		t.captured = takeUnlessNil(takeUnlessNil(e.assemble(t.captures), rows), admitted)
	}
	out, err := c.runCharged()
	if err != nil {
		return nil, fault.At(c.call.Pos, err)
	}
	if admitted != nil {
		return vec.Scatter(a, bound.Result, n, vec.Piece{Values: out, Rows: admitted}), nil
	}
	return vec.WithNulls(a, out, in.Skip), nil
}

// runCharged counts what a kernel takes from the heap for its result towards the batch's bytes.
func (c *callState) runCharged() (*vec.Vector, error) {
	a := c.input.Arena
	if a == nil || vec.LayoutOf(c.call.Type()).IsFixed() {
		return c.runKernel()
	}
	before := a.Used()
	out, err := c.runKernel()
	switch {
	case err != nil:
	case c.call.Bound.Func.Builtin: // its strings are the arena's, or views of its arguments
		a.Charge(max(out.Size()-(a.Used()-before), 0))
	default:
		a.Charge(max(out.CopySize()-(a.Used()-before), 0))
	}
	return out, err
}

func (c *callState) runKernel() (out *vec.Vector, err error) {
	q, bound, in := c.owner.program.query, c.call.Bound, &c.input
	if c.kernel == nil {
		c.kernel, err = bound.NewKernel(q)
		if err != nil {
			return nil, err
		}
	}
	defer Account(q, bound, in).Stop()
	defer in.Arena.Leave(in.Arena.Enter(in.Ctx, bound.Func.Builtin), &err)
	in.Arena.ReviewAt(c.owner.reviewAt, c.owner)
	in.Arena.Spend(c.work)
	return c.kernel(in)
}

func takeUnlessNil(b *vec.Batch, rows []int32) *vec.Batch {
	if rows == nil {
		return b
	}
	return b.Take(rows)
}

// A thunk evaluates one lazy argument.
type thunk struct {
	*closure
	owner     *Evaluator
	caller    *function.Input
	captured  *vec.Batch // a row for each of the caller's
	evaluator *Evaluator
}

func (t *thunk) evaluate(rows []int32, params ...*vec.Vector) (*vec.Vector, error) {
	b := takeUnlessNil(t.captured, rows)
	if b.Len == 0 {
		return vec.AllNull(b.Arena(), t.result, 0), nil
	}
	if len(params) > 0 {
		b = vec.NewBatch(b.Arena(), b.Len, params...).Zip(b)
	}
	if t.evaluator == nil {
		t.evaluator = t.program.NewEvaluator()
		t.evaluator.outer = t.owner
	}
	orders := t.caller.Orders
	if t.program.isVolatile && rows != nil {
		orders = pickOrders(t.caller, rows)
	}
	out, err := t.evaluator.project(t.caller.Ctx, t.caller.Order, orders, b)
	if err != nil {
		t.evaluator = nil // the caller may try fewer rows, and a kernel may have been stopped anywhere
		return nil, err
	}
	return out.Col(0), nil
}

// Admit makes an input's arguments what its function asked for: flat, and with the
// rows that have a NULL strict argument marked or removed. It returns the rows that
// are left, or nil if all are. If none is, in.Len is 0 and there must be no call.
func Admit(b *function.Bound, in *function.Input) (rows []int32) {
	in.Skip = nil
	for i, arg := range in.Args {
		if b.Mode(i) == function.Strict && arg.HasNulls() {
			in.Skip = vec.Or(in.Arena, in.Skip, arg.Nulls)
		}
	}
	if in.Skip != nil && (!b.Masked || vec.Count(in.Skip) == in.Len) {
		rows = vec.Where(in.Arena, in.Skip, false)
		in.Len, in.Skip = len(rows), nil
	}
	for i, arg := range in.Args {
		if arg == nil {
			continue
		}
		if rows != nil {
			arg = vec.Take(in.Arena, arg, rows)
			if b.Mode(i) == function.Strict {
				arg.Nulls = nil
			}
		}
		if !b.Encoded {
			arg = vec.Flatten(in.Arena, arg)
		}
		in.Args[i] = arg
	}
	return rows
}

// A Timer measures one batch of calls of user code.
type Timer struct {
	profile  *function.Profile
	function *function.Function
	calls    int
	start    time.Time
}

// Account starts a timer, which does nothing unless the query is being profiled.
func Account(q *function.Query, b *function.Bound, in *function.Input) Timer {
	if q.Profile == nil || b.Func.Builtin {
		return Timer{}
	}
	return Timer{q.Profile, b.Func, in.Len - vec.Count(in.Skip), time.Now()}
}

// Stop records the calls.
func (t Timer) Stop() {
	if t.profile != nil {
		t.profile.Add(t.function, t.calls, time.Since(t.start))
	}
}

// Exclude leaves the time until resume is called out of the count.
func (t *Timer) Exclude() (resume func()) {
	if t.profile == nil {
		return func() {}
	}
	paused := time.Now()
	return func() { t.start = t.start.Add(time.Since(paused)) }
}
