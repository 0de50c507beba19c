package bind

import (
	"github.com/weft/weft/internal/base/fault"
	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/fn/builtin"
	"github.com/weft/weft/internal/fn/eval"
	"github.com/weft/weft/internal/fn/function"
	"github.com/weft/weft/internal/query/plan"
	"github.com/weft/weft/types"
)

type conversion struct {
	from, to types.Type
	nullable bool
}

// A caster makes one conversion, which a long IN or VALUES list needs many times.
type caster struct {
	bound    *function.Bound
	target   *plan.Literal
	literals *eval.Evaluator // made when the first is cast
}

// Cast returns e as type t. A literal stays one, unless the cast fails.
func (b *Binder) Cast(e plan.Expr, t types.Type, pos fault.Pos) plan.Expr {
	from := plan.TypeOf(e)
	if from == t {
		return e
	}
	if lambda, ok := e.(*plan.Lambda); ok {
		return &plan.Lambda{Params: lambda.Params, Body: b.Cast(lambda.Body, t, pos)}
	}
	literal, isLiteral := e.(*plan.Literal)
	if isLiteral && from == types.VoidType {
		return plan.Null(t)
	}
	if isLiteral && from == types.IntType && !literal.Nullable() { // the commonest are spared a program
		switch n := literal.Value.IntAt(0); t {
		case types.BigIntType:
			return plan.Lit(t, n)
		case types.DoubleType:
			return plan.Lit(t, float64(n))
		}
	}
	c := b.caster(conversion{from, t, plan.IsNullable(e)}, pos)
	if isLiteral && !plan.HasUserType(from) {
		if c.literals == nil {
			input := plan.Column{Type: from, Nullable: true}
			c.literals = eval.Compile(b.Query, []plan.Column{input}, b.Cast(plan.Ref(input), t, pos)).NewEvaluator()
		}
		if out, err := c.literals.Project(b.Query.Ctx, 0, vec.NewBatch(nil, 1, literal.Value)); err == nil {
			return &plan.Literal{Value: vec.Flatten(nil, out.Col(0))}
		}
	}
	return plan.NewCall(c.bound, []plan.Expr{b.Cast(e, c.bound.Params[0], pos), c.target}, pos)
}

// CastToCompare is [Binder.Cast] as [function.Bound.Compares] describes it.
func (b *Binder) CastToCompare(e plan.Expr, t types.Type, pos fault.Pos) plan.Expr {
	if !function.LosesDigits(plan.TypeOf(e), t) {
		return b.Cast(e, t, pos)
	}
	call := b.CallAt(pos, "cast_to_compare", e, plan.Null(t))
	if _, ok := e.(*plan.Literal); ok && !plan.HasUserType(plan.TypeOf(e)) {
		return &plan.Literal{Value: b.Fold(call)}
	}
	return call
}

func (b *Binder) caster(key conversion, pos fault.Pos) *caster {
	if b.casts == nil {
		b.casts = map[conversion]*caster{}
	}
	if b.casts[key] == nil {
		target := plan.Null(key.to)
		bound, err := builtin.Registry().Resolve(&function.Request{Name: plan.Cast, Settings: b.Settings(),
			Args: []function.Arg{{Type: key.from, Nullable: key.nullable}, b.Arg(target)}})
		Check(pos, err)
		b.casts[key] = &caster{bound: bound, target: target}
	}
	return b.casts[key]
}
