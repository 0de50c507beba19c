package analyze

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/samber/lo"

	"github.com/weft/weft/internal/query/plan"
	"github.com/weft/weft/types"
)

// keyIdentities numbers expressions as [plan.Identities] does, but gives one number to all the
// ways to write a grouping key that differ in the order of operands: (a + b) * c and c * (b + a).
type keyIdentities struct {
	plain     plan.Identities
	byAddress map[plan.Expr]int
	byShape   map[keyShape]int
}

type keyShape struct {
	function string
	result   types.Type
	operands string
}

var (
	commutative = lo.Keyify([]string{plan.Eq, plan.Ne, plan.EqNull})
	// These commute too. They associate only where they don't round.
	associative = lo.Keyify([]string{plan.Plus, plan.Multiply, plan.And, plan.Or, plan.BitAnd, plan.BitOr, plan.BitXor, "greatest", "least"})
	mirrors     = map[string]string{plan.Gt: plan.Lt, plan.Ge: plan.Le}
)

func (ids *keyIdentities) of(e plan.Expr) int {
	if id, ok := ids.byAddress[e]; ok {
		return id
	}
	if ids.byAddress == nil {
		ids.byAddress, ids.byShape = map[plan.Expr]int{}, map[keyShape]int{}
	}
	shape := ids.shapeOf(e)
	id, ok := ids.byShape[shape]
	if !ok {
		id = len(ids.byShape)
		ids.byShape[shape] = id
	}
	ids.byAddress[e] = id
	return id
}

func (ids *keyIdentities) all(exprs []plan.Expr) []int {
	return lo.Map(exprs, func(e plan.Expr, _ int) int { return ids.of(e) })
}

func (ids *keyIdentities) shapeOf(e plan.Expr) keyShape {
	call, ok := e.(*plan.Call)
	if !ok || call.Bound.Func.Volatile {
		return keyShape{operands: strconv.Itoa(ids.plain.Of(e))}
	}
	f := call.Bound.Func
	name, operands := f.Name, ids.all(call.Args)
	switch {
	case !f.Builtin:
		name = fmt.Sprintf("%p", f)
	case lo.HasKey(associative, name):
		operands = ids.all(chain(call))
		slices.Sort(operands)
	case lo.HasKey(commutative, name):
		slices.Sort(operands)
	case name == plan.In:
		slices.Sort(operands[1:])
	case mirrors[name] != "":
		name = mirrors[name]
		slices.Reverse(operands)
	}
	return keyShape{name, call.Type(), numbersKey(operands...)}
}

// chain returns a, b and c of a + (b + c).
func chain(call *plan.Call) []plan.Expr {
	const longest = 64 // so that a long sum takes time in proportion
	t, operands := call.Type(), slices.Clone(call.Args)
	if !t.Kind().IsInteger() && t != types.BooleanType {
		return operands
	}
	for i := 0; i < len(operands) && len(operands) < longest; {
		if inner, ok := plan.AsBuiltin(operands[i], call.Bound.Func.Name); ok && inner.Type() == t {
			operands = slices.Replace(operands, i, i+1, inner.Args...)
		} else {
			i++
		}
	}
	return operands
}
