package analyze

import (
	"cmp"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/weft/weft/internal/base/fault"
	"github.com/weft/weft/internal/fn/builtin"
	"github.com/weft/weft/internal/fn/function"
	"github.com/weft/weft/internal/query/analyze/bind"
	"github.com/weft/weft/internal/query/plan"
)

// A namespace is what a node can see around itself.
type namespace struct {
	names     *plan.Scope
	functions *function.Registry
	variables map[string]*plan.Variable
	arguments *routineCall // of the function whose body this is, if any
	ctes      *cte
	outer     *scope // of the enclosing query, if this is a subquery
	enclosing
}

// enclosing is the views that are being analysed, from the outermost.
type enclosing struct {
	overrides   []string        // Collect's: they don't see themselves
	definitions []*plan.Scope   // catalogs'
	routines    []*plan.Routine // and the functions
	fixed       bool            // one of them is [plan.Scope.Fixed]
}

// A cte is a table of a WITH clause.
type cte struct {
	syntax    *plan.Named
	namespace namespace     // its ctes are the earlier ones
	define    func() *table // analyses it afresh
	unused    *table        // the definition, until a reference takes it
	shared    *plan.SharedResult
	self      *selfReference // if this is the table as its own definition sees it
}

func (a *analyzer) enter(n *plan.Scope, within enclosing) namespace {
	if n.Defines != "" {
		within.definitions = append(slices.Clip(within.definitions), n)
	}
	within.fixed = within.fixed || n.Fixed
	declared := plan.Definitions{Variables: n.Variables}
	if n.Catalog != nil && !within.fixed && len(within.definitions)+len(within.routines) > 0 {
		declared = a.definitionsOf(n)
	}
	functions, err := cmp.Or(n.Functions, builtin.Registry()).With(declared.Routines...)
	bind.Check(fault.Pos{}, err)
	functions, err = functions.With(a.env.Functions...)
	bind.Check(fault.Pos{}, err)
	return namespace{names: n, functions: functions, variables: declared.Variables, enclosing: within}
}

type declaredKey struct {
	catalog  plan.Catalog
	database string
}

func (a *analyzer) definitionsOf(n *plan.Scope) plan.Definitions {
	key := declaredKey{n.Catalog, n.Database}
	if a.declared == nil {
		a.declared = map[declaredKey]plan.Definitions{}
	}
	if !lo.HasKey(a.declared, key) {
		a.declared[key] = n.Catalog.Definitions(n.Database)
	}
	return a.declared[key]
}

// commonTables returns the namespace that has those of a WITH clause.
func (a *analyzer) commonTables(n *plan.With, in namespace) namespace {
	if a.repeatable == nil {
		a.repeatable = map[plan.Operator]bool{}
	}
	for _, named := range n.Tables {
		outer := in
		c := &cte{syntax: named, namespace: in, define: func() *table { return a.node(named, outer) }}
		if n.Recursive {
			c.define = func() *table { return a.recursiveTable(named, n.MaxLevels[named], outer) }
		}
		c.unused = c.define()
		if op := c.unused.op; plan.IsRepeatableGiven(op, a.repeatable) {
			a.repeatable[op] = true
		} else if in.outer == nil || len(plan.OuterColumns(op)) == 0 {
			// The optimizer inlines a shared result that turns out to have one reader.
			c.shared = &plan.SharedResult{Input: a.exact(c.unused)}
		}
		in.ctes = c
	}
	return in
}

func (a *analyzer) useCTE(c *cte, n *plan.Relation) *table {
	switch t := c.unused; {
	case c.self != nil:
		return a.lastLevel(c, n)
	case c.shared != nil:
		cols := a.newColumns(plan.Schema(c.shared.Input.Columns()))
		shared := &plan.Shared{Result: c.shared, Cols: cols, Fields: lo.Range(len(cols))}
		return tableOf(shared).named(&plan.Named{Name: c.syntax.Name})
	case t != nil:
		c.unused = nil
		return t
	}
	return c.define()
}

func (a *analyzer) relation(n *plan.Relation, in namespace) *table {
	var known []string
	for c := in.ctes; c != nil; c = c.namespace.ctes {
		if strings.EqualFold(c.syntax.Name, n.Name) {
			return a.useCTE(c, n)
		}
		known = append(known, c.syntax.Name)
	}
	key := a.keyOf(n, in)
	view, within := a.view(n, key, in, known)
	a.common.note(view)
	if a.env.OnView != nil {
		a.env.OnView(key)
	}
	t := a.node(view, a.enter(&plan.Scope{}, within))
	a.outline.note(viewName{in.names, n.Name}, t)
	return t.named(&plan.Named{Name: lo.Ternary(strings.EqualFold(key, n.Name), n.Name, key)})
}

// keyOf returns the key of the view that n means: a temporary one, or else one in a database.
// A name that has meant one keeps to it.
func (a *analyzer) keyOf(n *plan.Relation, in namespace) string {
	plain, qualified := strings.ToLower(n.Name), plan.Qualify(n.Name, in.names.Database)
	before, now := in.names.Views, in.names.Views
	if a.env.Views[plain] != nil {
		return plain
	}
	if !in.fixed {
		now = a.viewsOf(in.names)
	}
	wasQualified := before[plain] == nil && before[qualified] != nil
	if now[qualified] != nil && (wasQualified || now[plain] == nil) || wasQualified && now[plain] == nil {
		return qualified
	}
	return plain
}

// view returns the definition of the view that n names, and what will enclose it.
func (a *analyzer) view(n *plan.Relation, name string, in namespace, ctes []string) (plan.Node, enclosing) {
	if view, ok := a.env.Views[name]; ok && !slices.Contains(in.overrides, name) {
		return view, enclosing{overrides: append(slices.Clip(in.overrides), name)}
	}
	var chain []string
	for _, d := range in.definitions {
		if d.Catalog == in.names.Catalog {
			chain = append(chain, d.Defines)
		}
	}
	earlier, existed := in.names.Views[name]
	if existed && (in.fixed || len(chain) > 0 && chain[len(chain)-1] == name) {
		return earlier, in.enclosing
	}
	views := in.names.Views
	if !in.fixed {
		views = a.viewsOf(in.names)
	}
	view, exists := views[name]
	switch start := slices.Index(chain, name); {
	case exists && start >= 0:
		bind.Fail(n.Pos, "RECURSIVE_VIEW", "the view %s reads itself: %s -> %s", quoteName(n.Name), strings.Join(chain[start:], " -> "), name)
	case !exists && existed:
		bind.Fail(n.Pos, "TABLE_OR_VIEW_NOT_FOUND", "the %s %s has been dropped", lo.Ternary(strings.Contains(name, "."), "table or view", "view"), quoteName(n.Name))
	case !exists:
		known := slices.Concat(ctes, lo.Keys(views), lo.Without(lo.Keys(a.env.Views), in.overrides...))
		for i, key := range known {
			known[i] = strings.TrimPrefix(key, plan.Qualify("", in.names.Database))
		}
		hint := lo.Ternary(strings.Contains(n.Name, "."), "; a file's path goes in single quotes", "")
		bind.Fail(n.Pos, "TABLE_OR_VIEW_NOT_FOUND", "there is no table named %s%s%s", quoteName(n.Name), hint, fault.Suggest(n.Name, known))
	}
	return view, in.enclosing
}

// viewsOf asks each catalog once, so that a view that is replaced meanwhile has one meaning.
func (a *analyzer) viewsOf(n *plan.Scope) map[string]plan.Node {
	if n.Catalog == nil {
		return n.Views
	}
	views, asked := a.catalogs[n.Catalog]
	if !asked {
		views = n.Catalog.Views()
		a.catalogs[n.Catalog] = views
	}
	return views
}
