package plan

import (
	"regexp"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/weft/weft/internal/base/fault"
	"github.com/weft/weft/types"
)

// ColumnRefs are the columns of a verb's input, which are known only in analysis.
type ColumnRefs []*ColumnRef

// Exprs returns a select list that passes the columns on.
func (refs ColumnRefs) Exprs() []Expr {
	return lo.Map(refs, func(ref *ColumnRef, _ int) Expr { return ref })
}

// Names returns each one's.
func (refs ColumnRefs) Names() []string {
	return lo.Map(refs, func(ref *ColumnRef, _ int) string { return ref.Column.Name })
}

// Find returns the places of a name, ignoring case unless some column has just that spelling.
func (refs ColumnRefs) Find(name string) []int {
	var exact, folded []int
	for i, ref := range refs {
		if ref.Column.Name == name {
			exact = append(exact, i)
		} else if strings.EqualFold(ref.Column.Name, name) {
			folded = append(folded, i)
		}
	}
	return lo.Ternary(exact != nil, exact, folded)
}

// Places returns where the named columns are, or every place if there are no names.
func (refs ColumnRefs) Places(names []string) (places []int, err error) {
	if len(names) == 0 {
		return lo.Range(len(refs)), nil
	}
	for _, name := range names {
		found := refs.Find(name)
		if found == nil {
			return nil, fault.New("UNRESOLVED_COLUMN", "there is no column named %q%s", fault.Shorten(name, 64), fault.Suggest(name, refs.Names()))
		}
		places = append(places, found...)
	}
	return places, nil
}

// A Selector stands for each of some columns in turn, so an expression that holds one is many.
type Selector struct {
	isExpr
	Names   []string       // nil for any
	Pattern *regexp.Regexp // nil for any
	OfType  func(types.Type) bool
	Except  []string
	Text    string // how it was written
	Pos     fault.Pos
}

// IsNumber picks the numbers, but not users' types that are stored as one.
func IsNumber(t types.Type) bool { return t.Kind().IsNumber() && t.Name() == "" }

// HasKindOf picks the types that differ from one only in their parameters, such as every decimal.
func HasKindOf(model types.Type) func(types.Type) bool {
	return func(t types.Type) bool { return t.Kind() == model.Kind() && t.Name() == model.Name() }
}

// SelectorIn returns the selector in an expression, or nil.
func SelectorIn(e Expr) *Selector {
	found, _ := FindSyntax(e, func(part Expr) bool { _, ok := part.(*Selector); return ok }).(*Selector)
	return found
}

// HasSelector reports whether any of the expressions holds one.
func HasSelector(exprs ...Expr) bool {
	return slices.ContainsFunc(exprs, func(e Expr) bool { return SelectorIn(e) != nil })
}

// picks returns its columns: in the order of its names, or else in their own.
func (s *Selector) picks(all ColumnRefs) (ColumnRefs, error) {
	if _, err := all.Places(slices.Concat(s.Names, s.Except)); err != nil {
		return nil, fault.At(s.Pos, err)
	}
	places := lo.Range(len(all))
	if s.Names != nil {
		places = each(s.Names, func(name string) int { return all.Find(name)[0] })
	}
	places = lo.Without(places, slices.Concat(each(s.Except, all.Find)...)...)
	return lo.FilterMap(places, func(at, _ int) (*ColumnRef, bool) {
		c := all[at].Column
		return all[at], (s.Pattern == nil || s.Pattern.MatchString(c.Name)) && (s.OfType == nil || s.OfType(c.Type))
	}), nil
}

// ExpandSelectors writes each expression that holds a selector out for each of its columns. If they
// are named, one that is computed takes its column's name, or its alias with that in place of a *.
func ExpandSelectors(exprs []Expr, columns []*ColumnRef, named bool) ([]Expr, error) {
	expanded := make([]Expr, 0, len(exprs))
	for _, e := range exprs {
		s := SelectorIn(e)
		if s == nil {
			expanded = append(expanded, e)
			continue
		}
		picked, err := s.picks(columns)
		if err != nil {
			return nil, err
		}
		for _, column := range picked {
			one := ReplaceSyntax(e, func(part Expr) Expr {
				if other, ok := part.(*Selector); ok && other.Text == s.Text {
					return column
				}
				return part
			})
			if other := SelectorIn(one); other != nil {
				return nil, fault.At(other.Pos, fault.New("UNSUPPORTED_FEATURE", "one expression can't hold both %s and %s", s.Text, other.Text))
			}
			if alias, ok := one.(*Alias); ok && len(picked) > 1 && !strings.Contains(alias.Names[0], "*") {
				return nil, fault.At(s.Pos, fault.New("COLUMN_ALREADY_EXISTS", "%d columns would be named %q; put a * in it for each one's own name", len(picked), alias.Names[0]))
			}
			expanded = append(expanded, nameAfter(one, column.Column.Name, named))
		}
	}
	return expanded, nil
}

// SortExprs returns what each key sorts by.
func SortExprs(keys []SortKey) []Expr { return each(keys, func(key SortKey) Expr { return key.Expr }) }

// ExpandSortKeys is [ExpandSelectors] for the keys of a sort.
func ExpandSortKeys(keys []SortKey, columns []*ColumnRef) (expanded []SortKey, err error) {
	for _, key := range keys {
		exprs, err := ExpandSelectors([]Expr{key.Expr}, columns, false)
		if err != nil {
			return nil, err
		}
		for _, e := range exprs {
			expanded = append(expanded, SortKey{Expr: e, Direction: key.Direction})
		}
	}
	return expanded, nil
}

// ForAll returns the condition that each column of its selectors meets cond. A selector that picks
// none is refused, since every row would then pass.
func ForAll(cond Expr, columns []*ColumnRef) (Expr, error) {
	s := SelectorIn(cond)
	if s == nil {
		return cond, nil
	}
	if call, ok := cond.(*Invoke); ok && call.Name == And {
		both := *call
		both.Args = make([]Expr, len(call.Args))
		for i, part := range call.Args {
			var err error
			if both.Args[i], err = ForAll(part, columns); err != nil {
				return nil, err
			}
		}
		return &both, nil
	}
	all, err := ExpandSelectors([]Expr{cond}, columns, false)
	if err != nil {
		return nil, err
	}
	if len(all) == 0 {
		return nil, s.PicksNone()
	}
	return NewInvoke(And, append(all, Lit(types.BooleanType, true))...), nil
}

// PicksNone is the error of a selector that has no column where one is needed.
func (s *Selector) PicksNone() error {
	return fault.At(s.Pos, fault.New("UNRESOLVED_COLUMN", "%s picks no column, so there is nothing to test", s.Text))
}

func nameAfter(e Expr, column string, named bool) Expr {
	if alias, ok := e.(*Alias); ok {
		return &Alias{Expr: alias.Expr, Names: each(alias.Names, func(name string) string { return strings.ReplaceAll(name, "*", column) })}
	}
	if _, isColumn := e.(*ColumnRef); isColumn || !named {
		return e
	}
	return &Alias{Expr: e, Names: []string{column}}
}
