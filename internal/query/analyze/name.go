package analyze

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/samber/lo"

	"github.com/weft/weft/internal/base/fault"
	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/query/analyze/bind"
	"github.com/weft/weft/internal/query/plan"
	"github.com/weft/weft/types"
)

// layouts spell the operators that are not plain infixes, by name and number of arguments.
var layouts = map[lo.Tuple2[string, int]]string{
	{A: plan.Minus, B: 1}: "(- %s)", {A: plan.Plus, B: 1}: "(+ %s)", {A: plan.BitNot, B: 1}: "~%s", {A: plan.Not, B: 1}: "(NOT %s)",
	{A: plan.IsNull, B: 1}: "(%s IS NULL)", {A: plan.IsNotNull, B: 1}: "(%s IS NOT NULL)",
	{A: plan.Ne, B: 2}: "(NOT (%s = %s))", {A: plan.Like, B: 2}: "%s LIKE %s", {A: plan.RLike, B: 2}: "RLIKE(%s, %s)",
	{A: plan.Subscript, B: 2}: "%s[%s]", {A: plan.GetField, B: 2}: "%s.%s", {A: "if", B: 3}: "(IF(%s, %s, %s))",
	{A: "extract", B: 2}: "extract(%s FROM %s)",
}

func quoteName(parts ...string) string {
	quoted := strconv.QuoteToGraphic(fault.Shorten(strings.Join(parts, "."), 64))
	return "`" + quoted[1:len(quoted)-1] + "`"
}

// quote spells an expression for a message.
func (a *analyzer) quote(syntax plan.Expr) string { return quoteName(a.spell(syntax)) }

func aliasName(alias *plan.Alias) string {
	if len(alias.Names) != 1 {
		bind.Fail(posOf(alias), "MULTI_ALIAS_WITHOUT_GENERATOR", "only a table function takes %d names", len(alias.Names))
	}
	return alias.Names[0]
}

// givenName returns the name of a column, a field or an alias, and "" for anything else.
func givenName(syntax plan.Expr) string {
	switch e := syntax.(type) {
	case *plan.Alias:
		return aliasName(e)
	case *plan.Ident:
		return e.Parts[len(e.Parts)-1]
	case *plan.ColumnRef:
		return e.Column.Name
	}
	return ""
}

// fieldName is [givenName] for the argument of a function such as struct, to which x.a and x['a'] are both a.
func fieldName(syntax plan.Expr) string {
	if call, ok := syntax.(*plan.Invoke); ok && (call.Name == plan.GetField || call.Name == plan.Subscript) && len(call.Args) == 2 {
		if key, ok := call.Args[1].(*plan.Literal); ok && key.Type() == types.StringType && !key.Nullable() {
			return vec.At[string](key.Value, 0)
		}
	}
	return givenName(syntax)
}

// columnName names a column of a result as Spark does.
func (a *analyzer) columnName(syntax plan.Expr) string {
	if call, ok := syntax.(*plan.Invoke); ok && (call.Name == plan.Cast || call.Name == plan.TryCast) && len(call.Args) == 2 {
		if name := givenName(call.Args[0]); name != "" {
			return name
		}
	}
	if _, ok := syntax.(*plan.Alias); ok {
		return givenName(syntax)
	}
	if name := givenName(syntax); name != "" {
		return name
	}
	return a.spell(syntax)
}

func (a *analyzer) spell(syntax plan.Expr) string {
	switch e := syntax.(type) {
	case *plan.Literal:
		return a.spellLiteral(e)
	case *plan.Ident, *plan.ColumnRef:
		return givenName(e)
	case *plan.Star:
		return "*"
	case *plan.Alias:
		return a.spell(e.Expr) + " AS " + strings.Join(e.Names, ", ")
	case *plan.Ordering:
		return a.spellKeys([]plan.SortKey{e.Key})
	case *plan.Arrow:
		return "lambdafunction(" + a.spell(e.Body) + ", " + strings.Join(e.Params, ", ") + ")"
	case *plan.Nested:
		if e.Kind == plan.InSubquery {
			return "(" + a.spellList(e.Operands) + " IN (listquery()))"
		}
		return lo.Ternary(e.Kind == plan.ScalarSubquery, "scalarsubquery()", "exists()")
	case *plan.Invoke:
		const longest = 1024 // so that a deep expression takes time in proportion
		return fault.Shorten(a.spellCall(e)+a.spellClauses(e), longest)
	}
	return ""
}

// text returns a constant as CAST(e AS STRING) does.
func (a *analyzer) text(e plan.Expr) (string, bool) {
	value := a.Fold(e)
	if value == nil || value.IsNull(0) {
		return "", false
	}
	if plan.HasUserType(value.Type) {
		return value.Type.String(), true // printing it would run user code
	}
	text, _ := a.Query.Printout().AppendIn(a.zone(), nil, nil, value, 0) // only user code fails
	return string(text), true
}

func (a *analyzer) spellLiteral(e *plan.Literal) string {
	text, ok := a.text(a.literal(e))
	switch kind := e.Type().Kind(); {
	case !ok:
		return "NULL"
	case kind == types.KindBinary:
		return fmt.Sprintf("X'%X'", text)
	case kind.IsDatetime(), kind == types.KindTime, kind == types.KindUUID, kind == types.KindCalendarInterval:
		return strings.ToUpper(kind.String()) + " '" + text + "'"
	}
	return text
}

func (a *analyzer) spellList(list []plan.Expr) string {
	return strings.Join(lo.Map(list, func(e plan.Expr, _ int) string { return a.spell(e) }), ", ")
}

func (a *analyzer) spellCall(call *plan.Invoke) string {
	name := strings.ToLower(call.Name)
	if call.Func != nil && !call.Func.Builtin {
		return call.Func.Name + "(" + lo.Ternary(call.Distinct, "DISTINCT ", "") + a.spellList(call.Args) + ")"
	}
	args := lo.Map(call.Args, func(e plan.Expr, _ int) string { return a.spell(e) })
	if layout, ok := layouts[lo.T2(name, len(args))]; ok {
		return fmt.Sprintf(layout, lo.ToAnySlice(args)...)
	}
	switch infix := plan.Symbol(name); {
	case len(args) == 1 && name == "count" && args[0] == "*" && !call.Distinct:
		return "count(1)"
	case len(args) < 2:
	case infix != "":
		return strings.Repeat("(", len(args)-1) + args[0] + " " + infix + " " + strings.Join(args[1:], ") "+infix+" ") + ")"
	case name == plan.In:
		return "(" + args[0] + " IN (" + strings.Join(args[1:], ", ") + "))"
	case name == plan.Case:
		return spellCase(args)
	case name == plan.Cast || name == plan.TryCast:
		if target, ok := call.Args[1].(*plan.Literal); ok {
			return strings.ToUpper(name) + "(" + args[0] + " AS " + strings.ToUpper(target.Type().String()) + ")"
		}
	}
	return name + "(" + lo.Ternary(call.Distinct, "DISTINCT ", "") + strings.Join(args, ", ") + ")"
}

func spellCase(args []string) string {
	words := []string{"CASE"}
	for ; len(args) > 1; args = args[2:] {
		words = append(words, "WHEN", args[0], "THEN", args[1])
	}
	if len(args) == 1 {
		words = append(words, "ELSE", args[0])
	}
	return strings.Join(words, " ") + " END"
}

func (a *analyzer) spellClauses(call *plan.Invoke) (text string) {
	if len(call.OrderBy) > 0 {
		text += " WITHIN GROUP (ORDER BY " + a.spellKeys(call.OrderBy) + ")"
	}
	if call.Filter != nil {
		text += " FILTER (WHERE " + a.spell(call.Filter) + ")"
	}
	if call.Over == nil {
		return text
	}
	words := lo.Compact([]string{call.Over.Base})
	if len(call.Over.PartitionBy) > 0 {
		words = append(words, "PARTITION BY", a.spellList(call.Over.PartitionBy))
	}
	if len(call.Over.OrderBy) > 0 {
		words = append(words, "ORDER BY", a.spellKeys(call.Over.OrderBy))
	}
	if frame := call.Over.Frame; frame != nil {
		words = append(words, lo.Ternary(frame.Range, "RANGE", "ROWS"), "BETWEEN", a.spellBound(frame.Start), "AND", a.spellBound(frame.End))
	}
	return text + " OVER (" + strings.Join(words, " ") + ")"
}

func (a *analyzer) spellBound(b plan.Bound) string {
	return a.spell(b.Offset) + [...]string{"UNBOUNDED PRECEDING", " PRECEDING", "CURRENT ROW", " FOLLOWING", "UNBOUNDED FOLLOWING"}[b.Kind]
}

func (a *analyzer) spellKeys(keys []plan.SortKey) string {
	return strings.Join(lo.Map(keys, func(k plan.SortKey, _ int) string {
		return a.spell(k.Expr) + lo.Ternary(k.Descending, " DESC", " ASC") + lo.Ternary(k.NullsFirst, " NULLS FIRST", " NULLS LAST")
	}), ", ")
}
