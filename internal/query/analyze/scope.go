package analyze

import (
	"errors"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/weft/weft/internal/base/fault"
	"github.com/weft/weft/internal/query/analyze/bind"
	"github.com/weft/weft/internal/query/plan"
	"github.com/weft/weft/types"
)

// A scope is what an expression can see and may hold.
type scope struct {
	namespace
	table  *table
	params []plan.Column // of the lambdas around, the innermost last
	clause string        // for messages
	block  *block        // takes aggregates and windows; nil where there can be none
	// aliases says how names reach the block's select list.
	aliases    aliasRule
	aggregates bool
	windows    bool
}

type aliasRule uint8

const (
	noAliases    aliasRule = iota
	afterColumns           // the select list itself, and window functions anywhere
	inlined                // GROUP BY: after columns, and standing for their expressions
	afterKeys              // HAVING: before the columns that are not grouped by
	outputsFirst           // ORDER BY
)

func (in namespace) over(t *table, clause string) scope {
	return scope{namespace: in, table: t, clause: clause}
}

// nested returns the namespace of a subquery in s.
func (s scope) nested() namespace {
	in := s.namespace
	in.outer = &s
	return in
}

func (a *analyzer) ident(id *plan.Ident, s scope) plan.Expr {
	for level := &s; level != nil; level = level.outer {
		e, used := a.lookup(id, level)
		if e != nil {
			return a.fieldsIn(e, id, used)
		}
	}
	if e, used := s.arguments.find(id); e != nil {
		return a.fieldsIn(e, id, used)
	}
	if id.Otherwise != nil {
		return a.expr(id.Otherwise, s.over(nil, "a default"))
	}
	if e, used := a.sessionValue(id, s.namespace); e != nil {
		return a.fieldsIn(e, id, used)
	}
	name := strings.Join(id.Parts, ".")
	if strings.EqualFold(name, "grouping__id") { // Hive's spelling
		return a.grouping(&plan.Invoke{Name: "grouping_id", Pos: id.Pos}, s)
	}
	if lower := strings.ToLower(name); slices.Contains([]string{"current_date", "current_time", "current_timestamp", "current_user", "session_user"}, lower) {
		return a.invoke(&plan.Invoke{Name: lower, Pos: id.Pos}, s)
	}
	bind.Fail(id.Pos, "UNRESOLVED_COLUMN", "there is no column named %s%s", quoteName(id.Parts...), s.hint(id))
	return nil
}

// fieldsIn follows the parts of a name that are left once some have found e.
func (a *analyzer) fieldsIn(e plan.Expr, id *plan.Ident, used int) plan.Expr {
	for _, name := range id.Parts[used:] {
		e = a.CallAt(id.Pos, plan.GetField, e, plan.Lit(types.StringType, name))
	}
	return e
}

// orElse analyses a clause in which a name may mean a column of the input or of the select list.
// If its first meaning is ambiguous, or lacks the field that is asked of it, it has the other.
func orElse[T any](s scope, other aliasRule, analyse func(scope) T) T {
	result, err := bind.Catch(func() T { return analyse(s) })
	cause, ok := errors.AsType[*fault.Error](err)
	if ok && slices.Contains([]string{"AMBIGUOUS_REFERENCE", "INVALID_EXTRACT_BASE_FIELD_TYPE", "FIELD_NOT_FOUND"}, cause.Condition) {
		s.aliases = other
		if second, again := bind.Catch(func() T { return analyse(s) }); again == nil {
			return second
		}
	}
	bind.Check(fault.Pos{}, err)
	return result
}

// hint says what an unknown name might have meant. Dots that were taken the wrong way come
// first, since the nearest name would then look the same as the one given.
func (s *scope) hint(id *plan.Ident) string {
	name, isPath, inSQL := strings.Join(id.Parts, "."), len(id.Parts) > 1, id.Pos.Text != nil
	known := func(want string, qualified bool) bool {
		return slices.ContainsFunc(s.names(qualified), func(n string) bool { return strings.EqualFold(n, want) })
	}
	first, _, dotted := strings.Cut(name, ".")
	switch {
	case isPath && known(name, false):
		return "; one column has that whole name, which " + lo.Ternary(inSQL, "needs backquotes around it", "expr.Col takes")
	case !isPath && dotted && (known(first, false) || known(name, true)):
		return "; for a field or a table's column, " + lo.Ternary(inSQL, "leave the dots outside the backquotes", "give the parts to expr.Path")
	}
	return fault.Suggest(name, s.names(isPath))
}

// lookup returns what a name starts with at one level, and how many parts that took.
func (a *analyzer) lookup(id *plan.Ident, s *scope) (e plan.Expr, used int) {
	for _, p := range slices.Backward(s.params) {
		if strings.EqualFold(p.Name, id.Parts[0]) {
			return plan.Ref(p), 1
		}
	}
	if s.aliases == outputsFirst && len(id.Parts) == 1 {
		if out := s.block.find(id, false); out != nil {
			return a.refer(s.block, out), 1
		}
	}
	f, used := s.table.find(id)
	mayBeAlias := used == 0 || used == 1 && (s.aliases == outputsFirst || s.aliases == afterKeys && !s.block.groupsBy(f.Column))
	if s.aliases != noAliases && mayBeAlias {
		if s.clause == "GROUP BY" { // which takes the first of several
			if out, ok := lo.Find(s.block.outputs, func(out *output) bool { return strings.EqualFold(out.name, id.Parts[0]) }); ok {
				return out.expr, 1
			}
		}
		switch out := s.block.find(id, s.aliases == afterColumns); {
		case out == nil:
		case s.aliases == inlined:
			return out.expr, 1
		default:
			return a.refer(s.block, out), 1
		}
	}
	if used == 0 {
		return nil, 0
	}
	return plan.Ref(f.Column), used
}

// names lists what a mistyped name might have meant.
func (s *scope) names(qualified bool) (names []string) {
	for ; s != nil; s = s.outer {
		for _, p := range s.params {
			names = append(names, p.Name)
		}
		if s.aliases != noAliases {
			for _, out := range s.block.outputs {
				names = append(names, out.name)
			}
		}
		if s.table == nil {
			continue
		}
		for _, f := range s.table.fields {
			names = append(names, lo.Ternary(qualified && f.qualifier != "", f.qualifier[strings.LastIndex(f.qualifier, ".")+1:]+"."+f.Name, f.Name))
		}
	}
	return names
}

// star returns the columns or struct fields that a star stands for.
func (a *analyzer) star(star *plan.Star, s scope) []*output {
	outputs := a.starTarget(star, s)
	a.grow(len(outputs))
	for i, id := range star.Except {
		for _, earlier := range star.Except[:i] {
			if n := min(len(id.Parts), len(earlier.Parts)); slices.Equal(id.Parts[:n], earlier.Parts[:n]) {
				bind.Fail(id.Pos, "EXCEPT_OVERLAPPING_COLUMNS", "%s is left out twice", quoteName(lo.Ternary(len(id.Parts) > n, id, earlier).Parts...))
			}
		}
		outputs = a.except(outputs, id, id.Parts)
	}
	if star.Replace != nil {
		id := &plan.Ident{Parts: star.Replace.Names, Pos: star.Pos}
		f, used := s.table.find(id)
		if used == 0 {
			bind.Fail(id.Pos, "UNRESOLVED_COLUMN", "there is no column named %s%s", quoteName(id.Parts...), s.hint(id))
		}
		at := slices.IndexFunc(s.table.visible(), func(other field) bool { return other.ID == f.ID })
		outputs[at] = &output{name: id.Parts[0], syntax: star.Replace.Expr, expr: a.selected(star.Replace.Expr, s), pos: star.Pos}
	}
	return outputs
}

func (a *analyzer) starTarget(star *plan.Star, s scope) (outputs []*output) {
	for level := &s; level != nil; level = level.outer {
		for _, f := range lo.FromPtr(level.table).fields {
			if len(star.Qualifier) == 0 && !f.hidden || qualifies(star.Qualifier, f.qualifier) {
				outputs = append(outputs, &output{name: f.Name, qualifier: f.qualifier, expr: plan.Ref(f.Column), pos: star.Pos})
			}
		}
		if len(outputs) > 0 || len(star.Qualifier) == 0 {
			return outputs
		}
	}
	id := &plan.Ident{Parts: star.Qualifier, Pos: star.Pos}
	e, err := bind.Catch(func() plan.Expr { return a.ident(id, s) })
	if cause, ok := errors.AsType[*fault.Error](err); ok && cause.Condition == "UNRESOLVED_COLUMN" {
		bind.Fail(star.Pos, "CANNOT_RESOLVE_STAR_EXPAND", "there is no table or struct named %s", quoteName(id.Parts...))
	}
	bind.Check(star.Pos, err)
	return a.structFields(e, id)
}

func (a *analyzer) structFields(e plan.Expr, id *plan.Ident) []*output {
	t := plan.TypeOf(e)
	if t.Kind() != types.KindStruct {
		bind.Fail(id.Pos, "CANNOT_RESOLVE_STAR_EXPAND", "%s needs a struct where there is %v", quoteName(id.Parts...), t)
	}
	return lo.Map(t.Fields(), func(f types.Field, _ int) *output {
		return &output{name: f.Name, expr: a.CallAt(id.Pos, plan.GetField, e, plan.Lit(types.StringType, f.Name)), pos: id.Pos}
	})
}

// except removes the column or the nested field at path.
func (a *analyzer) except(outputs []*output, id *plan.Ident, path []string) []*output {
	at := slices.IndexFunc(outputs, func(o *output) bool {
		return len(path) > 1 && qualifies(path[:1], o.qualifier) && strings.EqualFold(o.name, path[1])
	})
	if at >= 0 {
		path = path[1:]
	} else {
		at = slices.IndexFunc(outputs, func(o *output) bool { return o.name == path[0] })
	}
	if at < 0 {
		at = slices.IndexFunc(outputs, func(o *output) bool { return strings.EqualFold(o.name, path[0]) })
	}
	if at < 0 {
		names := lo.Map(outputs, func(o *output, _ int) string { return o.name })
		bind.Fail(id.Pos, "UNRESOLVED_COLUMN", "there is no column named %s%s", quoteName(id.Parts...), fault.Suggest(path[0], names))
	}
	if len(path) == 1 {
		return slices.Delete(outputs, at, at+1)
	}
	var args []plan.Expr
	for _, o := range a.except(a.structFields(outputs[at].expr, id), id, path[1:]) {
		args = append(args, plan.Lit(types.StringType, o.name), o.expr)
	}
	outputs[at].expr = a.CallAt(id.Pos, "named_struct", args...)
	return outputs
}

func anyColumn(plan.Column) bool { return true }

// readsAny reports whether e reads a column that meets a test.
func readsAny(e plan.Expr, test func(plan.Column) bool) bool {
	for c := range plan.Reads(e) {
		if test(c) {
			return true
		}
	}
	return false
}

// among returns a test for membership of cols.
func among(cols []plan.Column) func(plan.Column) bool {
	places := plan.Positions(cols)
	return func(c plan.Column) bool { _, ok := places[c.ID]; return ok }
}
