// Package bind makes typed calls, for the analyzer and the optimizer alike.
//
// As in a parser, the first failure ends the work: it unwinds to [Catch].
package bind

import (
	"cmp"

	"github.com/weft/weft/internal/base/calendar"
	"github.com/weft/weft/internal/base/fault"
	"github.com/weft/weft/internal/base/settings"
	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/fn/builtin"
	"github.com/weft/weft/internal/fn/eval"
	"github.com/weft/weft/internal/fn/function"
	"github.com/weft/weft/internal/query/plan"
	"github.com/weft/weft/types"
)

type failure struct{ err error }

// Check unwinds to [Catch] if there is an error.
func Check(pos fault.Pos, err error) {
	if err != nil {
		panic(failure{fault.At(pos, err)})
	}
}

// Fail unwinds to [Catch] with an error of the given condition.
func Fail(pos fault.Pos, condition, format string, args ...any) {
	Check(pos, fault.New(condition, format, args...))
}

// Catch returns f's result, or the error that it failed with.
func Catch[T any](f func() T) (result T, err error) {
	defer func() {
		switch r := recover().(type) {
		case nil:
		case failure:
			err = r.err
		default:
			panic(r)
		}
	}()
	return f(), nil
}

// A Binder makes the calls of one query. Those that it finds by name are always
// built-ins, which users can't shadow.
type Binder struct {
	IDs   *plan.IDs
	Query *function.Query

	zoned *settings.Settings // nil outside [Binder.InZone]
	casts map[conversion]*caster
}

// Poll unwinds to [Catch] if the query's context has ended.
func (b *Binder) Poll() {
	if ctx := b.Query.Ctx; ctx != nil {
		Check(fault.Pos{}, ctx.Err())
	}
}

// MapInputs is [plan.MapInputs], but polls around each input, so whatever recurses through it can be stopped.
func (b *Binder) MapInputs(n plan.Operator, f func(plan.Operator) plan.Operator) plan.Operator {
	return plan.MapInputs(n, func(input plan.Operator) plan.Operator {
		b.Poll()
		input = f(input)
		b.Poll()
		return input
	})
}

// Settings returns those that calls are bound with.
func (b *Binder) Settings() *settings.Settings { return cmp.Or(b.zoned, &b.Query.Settings) }

// InZone has calls bound in another time zone than the query's, until leave is called.
func (b *Binder) InZone(zone calendar.Zone) (leave func()) {
	outer, casts, inner := b.zoned, b.casts, *b.Settings()
	inner.TimeZone = zone
	b.zoned, b.casts = &inner, nil
	return func() { b.zoned, b.casts = outer, casts }
}

// Arg describes an expression to the function that it is passed to.
func (b *Binder) Arg(e plan.Expr) function.Arg {
	arg := function.Arg{Type: plan.TypeOf(e), Nullable: plan.IsNullable(e)}
	if ref, ok := e.(*plan.ColumnRef); ok {
		arg.Name = ref.Column.Name
		return arg
	}
	_, arg.Literal = e.(*plan.Literal)
	arg.Fold = func(t types.Type) *vec.Vector {
		if !plan.IsConstant(e) {
			return nil
		}
		value, _ := Catch(func() *vec.Vector { return b.Fold(b.Cast(e, t, fault.Pos{})) })
		return value
	}
	return arg
}

// Fold returns the value of a constant, or nil if e is not one or fails.
func (b *Binder) Fold(e plan.Expr) *vec.Vector {
	if literal, ok := e.(*plan.Literal); ok {
		return literal.Value
	}
	if !plan.IsConstant(e) {
		return nil
	}
	value, err := eval.Constant(b.Query, e)
	if err != nil {
		return nil // the failure belongs to the first row that reaches e
	}
	return value
}

// Fit casts arguments to the parameters of the function that was chosen for them.
func (b *Binder) Fit(bound *function.Bound, args []plan.Expr, pos fault.Pos) plan.Application {
	fitted := make([]plan.Expr, len(args))
	for i, arg := range args {
		if bound.Compares && bound.Mode(i) != function.Lazy {
			fitted[i] = b.CastToCompare(arg, bound.Params[i], pos)
		} else {
			fitted[i] = b.Cast(arg, bound.Params[i], pos)
		}
	}
	return plan.Application{Bound: bound, Args: fitted, Pos: pos}
}

// Apply binds a function of any class.
func (b *Binder) Apply(pos fault.Pos, name string, args ...plan.Expr) plan.Application {
	b.Poll()
	req := &function.Request{Name: name, Settings: b.Settings(), Args: make([]function.Arg, len(args))}
	for i, arg := range args {
		req.Args[i] = b.Arg(arg)
	}
	bound, err := builtin.Planner().Resolve(req)
	Check(pos, err)
	return b.Fit(bound, args, pos)
}

// CallAt calls a scalar function for a place in the query.
func (b *Binder) CallAt(pos fault.Pos, name string, args ...plan.Expr) plan.Expr {
	call := b.Apply(pos, name, args...)
	return plan.NewCall(call.Bound, call.Args, pos)
}

// Call calls a scalar function.
func (b *Binder) Call(name string, args ...plan.Expr) plan.Expr {
	return b.CallAt(fault.Pos{}, name, args...)
}

// Measure calls an aggregate or window function.
func (b *Binder) Measure(name string, args ...plan.Expr) plan.Measure {
	call := b.Apply(fault.Pos{}, name, args...)
	return plan.Measure{Column: b.IDs.New(name, call.Bound.Result, call.Bound.Nullable), Application: call}
}

// RowNumber numbers the rows of each partition from 1, and returns that column.
func (b *Binder) RowNumber(input plan.Operator, partition []plan.Expr, order []plan.SortKey) (*plan.Window, plan.Expr) {
	m := b.Measure("row_number")
	m.Frame = &plan.Frame{End: plan.Bound{Kind: plan.CurrentRow}}
	return &plan.Window{Input: input, PartitionBy: partition, OrderBy: order, Measures: []plan.Measure{m}}, plan.Ref(m.Column)
}

// And joins conditions in order, passing over nil ones. It returns nil for none.
func (b *Binder) And(conds ...plan.Expr) plan.Expr {
	var flat []plan.Expr
	for _, cond := range conds {
		flat = append(flat, plan.Conjuncts(cond)...)
	}
	return b.connect(plan.And, flat)
}

// Or joins one or more conditions in order.
func (b *Binder) Or(conds ...plan.Expr) plan.Expr { return b.connect(plan.Or, conds) }

func (b *Binder) connect(name string, conds []plan.Expr) plan.Expr {
	switch len(conds) {
	case 0:
		return nil
	case 1:
		return conds[0]
	}
	return b.Call(name, conds...)
}

// Filter keeps the rows that meet every condition.
func (b *Binder) Filter(input plan.Operator, conds ...plan.Expr) plan.Operator {
	if cond := b.And(conds...); cond != nil {
		return &plan.Filter{Input: input, Cond: cond}
	}
	return input
}

// Guarded returns e for the rows that meet cond, and NULL for the others. A nil cond is true.
func (b *Binder) Guarded(cond, e plan.Expr) plan.Expr {
	if cond == nil {
		return e
	}
	return b.Call(plan.Case, cond, e)
}

// Extend returns input's columns, then the items.
func Extend(input plan.Operator, items ...plan.Item) plan.Operator {
	if len(items) == 0 {
		return input
	}
	return &plan.Project{Input: input, Items: append(plan.Keep(input.Columns()), items...)}
}

// Distinct returns each of input's rows once.
func Distinct(input plan.Operator) plan.Operator {
	if cols := input.Columns(); len(cols) > 0 {
		return &plan.Aggregate{Input: input, Keys: plan.Keep(cols)}
	}
	return &plan.Limit{Input: input, Rows: 1}
}

// OneRow returns the table of one row and no columns.
func OneRow() plan.Operator { return &plan.Values{Rows: [][]plan.Expr{nil}} }
