package expr

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/weft/weft/internal/query/plan"
	"github.com/weft/weft/types"
)

// Cols stands for each of the named columns, or for each column if none is named. An expression
// that holds such a selector is computed for each, under that one's name. In [Expr.As], a * is that name.
//
//	df.WithColumn(expr.Numbers().Except("id").Round(2))
//	df.Agg(agg.Max(expr.Matching("^price_")).As("max_*"))
//
// In a frame's Filter and Check, every selected column must meet the condition, and selecting none is
// an error. Sort, GroupBy and Drop take selectors too.
func Cols(names ...string) Expr {
	return wrap(&plan.Selector{Names: append([]string(nil), names...), Text: fmt.Sprintf("Cols(%q)", names)})
}

// Matching is [Cols] for those whose name has a match of a Go regular expression.
func Matching(pattern string) Expr {
	compiled, err := regexp.Compile(pattern)
	if err != nil {
		return invalid("Matching: %w", err)
	}
	return wrap(&plan.Selector{Pattern: compiled, Text: fmt.Sprintf("Matching(%q)", pattern)})
}

// Numbers is [Cols] for the integers, floats and decimals.
func Numbers() Expr { return wrap(&plan.Selector{OfType: plan.IsNumber, Text: "Numbers()"}) }

// OfType is [Cols] for those of some types. Parameters don't count, so one decimal type stands for all.
func OfType(models ...types.Type) Expr {
	models = slices.Clone(models)
	return wrap(&plan.Selector{
		OfType: func(t types.Type) bool {
			return slices.ContainsFunc(models, func(model types.Type) bool { return plan.HasKindOf(model)(t) })
		},
		Text: "OfType(" + strings.Join(lo.Map(models, func(t types.Type, _ int) string { return t.String() }), ", ") + ")",
	})
}

// Except leaves some columns out of a selector.
func (e Expr) Except(names ...string) Expr {
	switch s := e.syntax().(type) {
	case *plan.Invalid:
		return e
	case *plan.Selector:
		fewer := *s
		fewer.Except, fewer.Text = slices.Concat(s.Except, names), fmt.Sprintf("%s.Except(%q)", s.Text, names)
		return wrap(&fewer)
	}
	return invalid("Except must follow Cols, Matching, Numbers or OfType")
}
