package plan

import (
	"encoding/binary"
	"slices"

	"github.com/samber/lo"

	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/fn/function"
	"github.com/weft/weft/types"
)

// Identities numbers analysed expressions, so that two have one number exactly when
// they are the same computation. A volatile call or a subquery is only the same as itself.
// The zero value is ready to use.
type Identities struct {
	byShape   map[shape]int
	outermost bindings
}

// bindings are the parameters of the lambdas around an expression, which go by position and not by id.
// One expression may stand within different lambdas, so its number is remembered for each apart.
type bindings struct {
	params    []ColumnID // the innermost first
	byAddress map[Expr]int
}

type shape struct {
	form     byte
	function *function.Function
	typ      types.Type
	zone     string
	unique   Expr
	parts    string
}

// Of returns e's number. The parameter of a lambda that is not part of e counts as a column.
func (ids *Identities) Of(e Expr) int { return ids.within(&ids.outermost, e) }

func (ids *Identities) within(in *bindings, e Expr) int {
	if ref, ok := e.(*ColumnRef); ok {
		if place := slices.Index(in.params, ref.Column.ID); place >= 0 {
			return -2 - 2*place
		}
		return -1 - 2*int(ref.Column.ID)
	}
	if id, ok := in.byAddress[e]; ok {
		return id
	}
	if ids.byShape == nil {
		ids.outermost.byAddress, ids.byShape = map[Expr]int{}, map[shape]int{}
	}
	s := ids.shapeOf(in, e)
	id, ok := ids.byShape[s]
	if !ok {
		id = len(ids.byShape)
		ids.byShape[s] = id
	}
	in.byAddress[e] = id
	return id
}

func (ids *Identities) shapeOf(in *bindings, e Expr) shape {
	parts := make([]byte, 0, 32)
	add := func(n int) { parts = binary.AppendVarint(parts, int64(n)) }
	s := shape{typ: TypeOf(e)}
	switch e := e.(type) {
	case *Literal:
		if e.Value.Layout() == vec.String && !e.Value.IsNull(0) { // which may be too long to copy
			s.form, s.parts = 's', vec.At[string](e.Value, 0)
			return s
		}
		s.form, parts = 'k', vec.AppendIdentity(nil, e.Value, 0)
	case *Lambda:
		s.form = 'l'
		own := lo.Map(e.Params, func(p Column, _ int) ColumnID { return p.ID })
		add(len(own))
		add(ids.within(&bindings{append(own, in.params...), map[Expr]int{}}, e.Body))
	case *Call:
		s.form, s.function, s.zone = 'f', e.Bound.Func, e.Bound.Request.Zone().String()
		for _, arg := range e.Args {
			add(ids.within(in, arg))
		}
		if e.Bound.Func.Volatile {
			s.unique = e
		}
	default:
		s.unique = e
	}
	s.parts = string(parts)
	return s
}
