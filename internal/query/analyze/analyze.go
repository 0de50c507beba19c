// Package analyze turns syntax into operators: it resolves names, overloads and
// types by the rules of Spark SQL 4 in ANSI mode. It describes sources and folds constants,
// but reads no rows for the result, and runs no user code unless a pivot must find its values.
package analyze

import (
	"context"
	"errors"
	"slices"
	"strconv"

	"github.com/samber/lo"

	"github.com/weft/weft/internal/base/calendar"
	"github.com/weft/weft/internal/base/fault"
	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/fn/function"
	"github.com/weft/weft/internal/query/analyze/bind"
	"github.com/weft/weft/internal/query/plan"
	"github.com/weft/weft/types"
)

// An Env is what a plan is analysed in.
type Env struct {
	IDs   *plan.IDs
	Query *function.Query
	// Views, by name in lower case, and Functions override those of every [plan.Scope].
	Views       map[string]plan.Node
	Functions   []*function.Function
	Snapshots   *Snapshots       // gets those that are taken, which the caller must release
	ReadsRows   bool             // this process is about to scan the sources
	HoldsResult bool             // and to collect the result in memory
	OnlyChecks  bool             // the plan will be dropped, so parts that repeat may be left out of it
	Conditions  Conditions       // may be nil
	OnView      func(key string) // unless nil, is told of each that is read
	// Collect runs a part of the query, for a pivot that finds or prints its values.
	Collect func(plan.Operator) ([]vec.Chunk, error)
}

// Run analyses a plan. It may read files, and runs user code only through [Env.Collect].
func Run(ctx context.Context, node plan.Node, env Env) (plan.Operator, error) {
	ctx = calendar.NewContext(ctx, env.Query.Settings.TimeZone)
	ids, catalogs, shared := *env.IDs, map[plan.Catalog]map[string]plan.Node{}, new(inference)
	var sharing *common
	for maySketch := true; ; {
		a := &analyzer{common: sharing, Binder: bind.Binder{IDs: env.IDs, Query: env.Query}, ctx: ctx, env: env, catalogs: catalogs, inference: shared}
		a.sketches.isAllowed = maySketch && sharing == nil
		root, err := bind.Catch(func() plan.Operator { return a.root(node) })
		if ended := ctx.Err(); ended != nil { // a constant that it stopped may have passed for no constant
			return nil, ended
		}
		if sharing != nil || a.total > maxSize && err != nil || a.sketches.isUsed && env.OnlyChecks && err == nil {
			return root, err
		}
		if a.sketches.isUsed { // so the query is within the limit
			*env.IDs, maySketch = ids, false
			continue
		}
		if env.HoldsResult && err == nil {
			a.usage.collected, _ = belowProjections(root).(*plan.Scan)
		}
		if shared.round == withDrafts && err == nil {
			shared.prune(&a.usage, root, env.Conditions)
		}
		isRepeated := shared.round != withDrafts && shared.recheck(root, err)
		if !isRepeated && !shared.next(&a.usage, err) {
			sharing = a.common.next()
			if sharing == nil || err != nil {
				return root, err
			}
		}
		*env.IDs = ids
	}
}

type analyzer struct {
	bind.Binder
	ctx context.Context
	env Env
	size
	sketches   sketches
	outline    outline
	order      rowOrder
	usage      usage
	inference  *inference
	common     *common                               // nil unless the query has several results
	repeatable map[plan.Operator]bool                // definitions in WITH
	catalogs   map[plan.Catalog]map[string]plan.Node // each as it was when first asked
	declared   map[declaredKey]plan.Definitions      // likewise
	loops      plan.LoopID                           // the last recursion
	verbs      int                                   // that go row by row, on the longest path below the node in hand
}

func (a *analyzer) root(node plan.Node) plan.Operator {
	a.outline.root = node
	op := a.exact(a.node(node, a.enter(&plan.Scope{}, enclosing{})))
	a.verifyOutline()
	a.usage.use(op.Columns()...)
	return a.keepOrder(op)
}

// An analysed node stands in syntax for a table that has been through the analyzer.
type analysed struct {
	plan.Node
	table *table
}

func (a *analyzer) node(node plan.Node, in namespace) *table {
	if found := a.useSketch(node); found != nil {
		return found.table(a.IDs)
	}
	before := a.total
	t := a.closed(a.openNode(node, in))
	a.noteSketch(node, sketch{size: a.total - before, fields: t.fields})
	a.outline.note(node, t)
	return t
}

// openNode may return a chain, which only a verb can go on with.
func (a *analyzer) openNode(node plan.Node, in namespace) *table {
	a.Poll()
	beside := a.verbs
	a.verbs = 0
	t := a.commonStep(node, in)
	a.verbs = max(a.verbs, beside)
	a.grow(stepSize)
	return t
}

func (a *analyzer) closed(t *table) *table {
	if t.chain != nil {
		t = t.chain.finish()
	}
	checkWidth(len(t.fields), fault.Pos{})
	a.grow(len(t.fields))
	a.usage.trace(t.op)
	return t
}

func (a *analyzer) step(node plan.Node, in namespace) *table {
	switch n := node.(type) {
	case nil:
		return tableOf(bind.OneRow())
	case *analysed:
		return n.table
	case plan.Operator:
		return tableOf(n)
	case *plan.Invalid:
		bind.Check(fault.Pos{}, n.Err)
	case *plan.Scope:
		defer a.enterZone(n.Zone)()
		return a.node(n.Input, a.enter(n, in.enclosing))
	case *plan.Relation:
		return a.relation(n, in)
	case *plan.With:
		return a.node(n.Input, a.commonTables(n, in))
	case *plan.Assign:
		return a.assign(n, in)
	case *plan.Named:
		if call, ok := n.Input.(*plan.TableCall); ok {
			return a.tableCall(call.Call, len(n.Columns), in).named(n)
		}
		return a.node(n.Input, in).named(n)
	case *plan.Read:
		return a.read(a.env.Snapshots.inZone(n, a.zone()))
	case *plan.Rows:
		return a.rows(n, in)
	case *plan.TableCall:
		return a.tableCall(n.Call, 0, in)
	case *plan.LateralView:
		return a.lateralView(n, in)
	case *plan.Select:
		if n.KeepsOrder {
			return a.selectVerb(n, in)
		}
		return a.selectBlock(n, nil, in)
	case *plan.OrderBy:
		return a.orderBy(n, in)
	case *plan.Page:
		return a.page(n, in)
	case *plan.JoinClause:
		return a.join(n, in)
	case *plan.SetOp:
		return a.setOp(n, in)
	case *plan.Pivot:
		return a.pivot(n, in)
	case *plan.Unpivot:
		return a.unpivot(n, in)
	case *plan.Derived:
		return a.derived(n, in)
	case *plan.Several:
		return a.several(n, in)
	case *plan.Assertion:
		return a.assertion(n, in)
	case *plan.Upsample:
		return a.upsample(n, in)
	case *plan.Cached:
		return a.cached(n, in)
	}
	bind.Fail(fault.Pos{}, "UNSUPPORTED_FEATURE", "a %T is not a table", node)
	return nil
}

func (a *analyzer) derived(n *plan.Derived, in namespace) *table {
	input, isDone := a.verb(n.Input, in, func(c *verbChain) bool { return c.addDerived(n) })
	if isDone {
		return input
	}
	var refs []*plan.ColumnRef
	for _, f := range input.visible() {
		refs = append(refs, plan.Ref(f.Column))
		if !n.Columnwise {
			a.usage.use(f.Column)
		}
	}
	syntax, err := n.Build(&analysed{input.op, input}, refs)
	bind.Check(fault.Pos{}, err)
	return a.node(syntax, in)
}

func (a *analyzer) read(n *plan.Read) *table {
	s, schema, isPartial, err := a.describe(n)
	_, isFinal := errors.AsType[fault.Final](err)
	a.inference.failed = isFinal || err != nil && !isPartial
	if isPartial {
		a.usage.start()
	}
	bind.Check(fault.Pos{}, err)
	scan := &plan.Scan{Source: s, Cols: a.newColumns(schema), Fields: lo.Range(len(schema))}
	if isPartial {
		a.usage.reads = append(a.usage.reads, partialRead{n, scan})
	}
	return tableOf(scan)
}

func (a *analyzer) newColumns(schema types.Schema) []plan.Column {
	return lo.Map(schema, func(f types.Field, _ int) plan.Column { return a.IDs.New(f.Name, f.Type, f.Nullable) })
}

func (a *analyzer) page(n *plan.Page, in namespace) *table {
	input := a.node(n.Input, in)
	count := func(e plan.Expr, clause string, absent int64) int64 {
		if e == nil {
			return absent
		}
		rows, ok := a.integer(e, in.over(input, clause))
		if !ok || rows < 0 {
			bind.Fail(n.Pos, "INVALID_LIMIT_LIKE_EXPRESSION", "%s needs a constant integer that is not negative, not %s", clause, a.quote(e))
		}
		return rows
	}
	return input.on(&plan.Limit{Input: input.op, Rows: count(n.Limit, "LIMIT", plan.NoLimit), Offset: count(n.Offset, "OFFSET", 0)})
}

// integer returns the value of a constant integer that is not NULL.
func (a *analyzer) integer(e plan.Expr, s scope) (int64, bool) {
	value := a.Fold(a.expr(e, s))
	if value == nil || !value.Type.Kind().IsInteger() || value.IsNull(0) {
		return 0, false
	}
	return value.IntAt(0), true
}

func (a *analyzer) rows(n *plan.Rows, in namespace) *table {
	values := &plan.Values{Rows: make([][]plan.Expr, len(n.Rows))}
	s := in.over(nil, "VALUES")
	for i, row := range n.Rows {
		if len(row) != len(n.Rows[0]) {
			bind.Fail(n.Pos, "INVALID_INLINE_TABLE", "row %d has %d values, but the first has %d", i+1, len(row), len(n.Rows[0]))
		}
		values.Rows[i] = a.exprs(row, s)
	}
	for j, first := range lo.FirstOrEmpty(n.Rows) {
		name := "col" + strconv.Itoa(j+1)
		if alias, ok := first.(*plan.Alias); ok {
			name = aliasName(alias)
		}
		col, ok := a.unify(name, values.Rows, j, n.Pos)
		if !ok {
			bind.Fail(n.Pos, "INVALID_INLINE_TABLE", "the values of column `%s` have no type in common", name)
		}
		values.Cols = append(values.Cols, col)
	}
	if slices.ContainsFunc(plan.Exprs(values), func(e plan.Expr) bool { return plan.HasSubquery(e) || readsAny(e, anyColumn) }) {
		// These become joins, which need an input.
		return tableOf(&plan.Expand{Input: bind.OneRow(), Cols: values.Cols, Rows: values.Rows})
	}
	return tableOf(values)
}

// unify casts the jth value of each row to their common type, and returns a column
// for them. Unlike in a comparison, strings don't mix with other types.
func (a *analyzer) unify(name string, rows [][]plan.Expr, j int, pos fault.Pos) (plan.Column, bool) {
	common, nullable := types.VoidType, false
	for _, row := range rows {
		t := plan.TypeOf(row[j])
		if t != types.VoidType && common != types.VoidType && (t == types.StringType) != (common == types.StringType) {
			return plan.Column{}, false
		}
		var ok bool
		common, ok = function.CommonType(common, t)
		if !ok {
			return plan.Column{}, false
		}
	}
	for _, row := range rows {
		row[j] = a.Cast(row[j], common, pos)
		nullable = nullable || plan.IsNullable(row[j])
	}
	return a.IDs.New(name, common, nullable), true
}
