package frame

import (
	"context"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/samber/lo"

	"github.com/weft/weft/internal/base/calendar"
	"github.com/weft/weft/internal/base/fault"
	"github.com/weft/weft/internal/data/growth"
	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/engine"
	"github.com/weft/weft/internal/exec/spill"
	"github.com/weft/weft/internal/format/inmem"
	"github.com/weft/weft/internal/query/plan"
	"github.com/weft/weft/internal/query/sql"
	"github.com/weft/weft/source"
	"github.com/weft/weft/types"
)

// A sessionTable is one that CREATE TABLE made. Only its rows ever change.
type sessionTable struct {
	columns    []plan.Slot
	partitions int                           // of the last columns
	rows       atomic.Pointer[spill.Growing] // nil if they are in files
}

func newSessionTable(columns []plan.Slot, partitions int) *sessionTable {
	t := &sessionTable{columns: columns, partitions: partitions}
	t.rows.Store(spill.NewGrowing(schemaOfSlots(columns)))
	return t
}

func schemaOfSlots(slots []plan.Slot) types.Schema {
	return lo.Map(slots, func(s plan.Slot, _ int) types.Field {
		return types.Field{Name: s.Name, Type: s.Type, Nullable: !s.NotNull}
	})
}

func (t *sessionTable) view() plan.Node { return &plan.Read{Source: t} }

func (t *sessionTable) String() string { return "the session's table" }

func (t *sessionTable) Schema(ctx context.Context) (types.Schema, error) {
	return t.rows.Load().Rows().Schema(ctx)
}

func (t *sessionTable) Snapshot(ctx context.Context) (source.Source, error) {
	rows := t.rows.Load()
	growth.ChainOf(ctx).Continue(&rows.Chain)
	return rows.Rows(), nil
}

func (t *sessionTable) Scan(ctx context.Context, r *source.Request) (source.Scanner, error) {
	return t.rows.Load().Rows().Scan(ctx, r)
}

// staged are rows on their way into a table.
type staged struct{ rows *spill.Table }

func (st *staged) close() {
	if st.rows != nil {
		st.rows.Close()
	}
}

// stage returns the target for a frame's rows, which have been fitted to t's columns.
func (t *sessionTable) stage(df *DataFrame, into *staged) Target {
	return t.guard(Target{df: df, start: func(context.Context, calendar.Zone) (engine.NewSink, error) {
		return engine.Staging(func(rows *spill.Table) { into.rows = rows }), nil
	}})
}

// fill adds a frame's rows.
func (t *sessionTable) fill(ctx context.Context, df *DataFrame) error {
	var st staged
	defer st.close()
	if err := WriteAll(ctx, []Target{t.stage(df, &st)}); err != nil {
		return err
	}
	return t.rows.Load().Append(ctx, st.rows)
}

func (s *Session) createTable(ctx context.Context, st *sql.CreateTable, text string) error {
	env := s.environment()
	key, err := env.newKey(st.Creation)
	if err != nil {
		return err
	}
	if isFree, err := env.checkFree(key, st.Creation, true); !isFree {
		return err
	}
	t, err := s.layOut(ctx, st)
	if err == nil && st.Query != nil && !st.Like {
		err = t.fill(ctx, s.frameOf(&plan.Assign{Input: st.Query, Slots: t.columns, ByName: true}, text))
	}
	if err != nil {
		return err
	}
	return s.changeTables(func(env environment) (environment, error) {
		if isFree, err := env.checkFree(key, st.Creation, true); !isFree {
			return env, err
		}
		env.unseenViews = lo.OmitByKeys(env.unseenViews, []string{strings.ToLower(st.Name)})
		return env.put(key, t.view(), t), nil
	})
}

// layOut returns the table that a statement describes, without rows.
func (s *Session) layOut(ctx context.Context, st *sql.CreateTable) (*sessionTable, error) {
	env := s.environment()
	if name, ok := st.Query.(*plan.Relation); ok && st.Like {
		if model := env.tables[keyIn(env.views, name.Name, env.database)]; model != nil && model.rows.Load() != nil {
			return newSessionTable(model.columns, model.partitions), nil
		}
	}
	columns := slices.Clone(st.Columns)
	if st.Query != nil {
		schema, err := s.frame(st.Query).schema(ctx)
		if err != nil {
			return nil, err
		}
		columns = lo.Map(vec.DeclaredSchema(schema), func(f types.Field, _ int) plan.Slot { return plan.Slot{Name: f.Name, Type: f.Type} })
	}
	for _, name := range st.PartitionBy {
		at := plan.FindSlot(columns, name)
		if at < 0 {
			return nil, fault.New("COLUMN_NOT_DEFINED_IN_TABLE", "there is no column %q to partition by", name)
		}
		columns = slices.Concat(columns[:at], columns[at+1:], columns[at:at+1])
	}
	if len(columns) == 0 {
		return nil, fault.New("INVALID_SQL_SYNTAX", "a table needs a column")
	}
	return newSessionTable(columns, len(lo.UniqBy(st.PartitionBy, strings.ToLower))), s.checkColumns(ctx, columns)
}

// checkColumns refuses two of one name, and a default that can't be computed.
func (s *Session) checkColumns(ctx context.Context, columns []plan.Slot) error {
	if repeated := lo.FindDuplicatesBy(columns, func(c plan.Slot) string { return strings.ToLower(c.Name) }); len(repeated) > 0 {
		return fault.New("COLUMN_ALREADY_EXISTS", "a table can't have two columns named %q", repeated[0].Name)
	}
	if !lo.SomeBy(columns, func(c plan.Slot) bool { return c.Default != nil }) {
		return nil
	}
	return s.frame(&plan.Assign{Slots: columns, ByName: true}).locally().Discard(ctx)
}

func (e environment) table(name string) (key string, t *sessionTable, err error) {
	key, err = e.existingKey(name)
	t = e.tables[key]
	switch {
	case err != nil:
	case t == nil:
		err = fault.New("EXPECT_TABLE_NOT_VIEW", "%q is a view, and only a table that CREATE TABLE made can be changed", name)
	case t.rows.Load() == nil:
		err = fault.New("UNSUPPORTED_FEATURE", "the table %q is only read; write its files with INSERT OVERWRITE DIRECTORY", name)
	}
	return key, t, err
}

// A storing is one INSERT: where its rows go, and what is then left to do, or after a failure to undo.
type storing struct {
	target Target
	finish func() error
	undo   func()
}

// store runs INSERTs as one query. It holds no lock while that runs.
func (s *Session) store(ctx context.Context, text string, statements ...sql.Statement) (err error) {
	var all []storing
	defer func() {
		for _, st := range all {
			if err != nil && st.undo != nil {
				st.undo()
			}
		}
	}()
	for _, statement := range statements {
		var next storing
		switch st := statement.(type) {
		case *sql.Insert:
			next, err = s.insert(ctx, st, text)
		case *sql.Export:
			next, err = s.environment().export(st.Files, s.frameOf(st.Query, text))
		}
		if err != nil {
			return err
		}
		all = append(all, next)
	}
	err = WriteAll(ctx, lo.Map(all, func(st storing, _ int) Target { return st.target }))
	for i := 0; i < len(all) && err == nil; i++ {
		err = all[i].finish()
	}
	return err
}

func (s *Session) insert(ctx context.Context, st *sql.Insert, text string) (storing, error) {
	key, t, err := s.environment().table(st.Table)
	if err != nil {
		return storing{}, err
	}
	replaced, err := t.replacedBy(st)
	fitted := st.Rows
	fitted.Slots = t.columns
	query := s.frameOf(&fitted, text)
	if st.Rows.Input == nil {
		query = fromTable(inmem.NewTable(vec.DeclaredSchema(schemaOfSlots(t.columns))))
	}
	var found staged
	return storing{target: t.stage(query, &found), undo: found.close, finish: func() error {
		defer found.close()
		return s.addRows(ctx, st, key, t, replaced, found.rows)
	}}, err
}

func (s *Session) addRows(ctx context.Context, st *sql.Insert, key string, t *sessionTable, replaced plan.Expr, rows *spill.Table) (err error) {
	s.storing.Lock()
	defer s.storing.Unlock()
	switch {
	case s.environment().tables[key] != t:
		return fault.New("TABLE_OR_VIEW_NOT_FOUND", "the table %q was dropped or altered while rows were being found for it", st.Table)
	case replaced == nil && !st.Overwrites:
		return t.rows.Load().Append(ctx, rows)
	}
	next := newSessionTable(t.columns, t.partitions)
	if replaced != nil {
		stays := plan.NewInvoke("if", replaced, plan.Lit(types.BooleanType, false), plan.Lit(types.BooleanType, true))
		err = next.fill(ctx, s.frame(&plan.Select{From: &plan.Named{Input: t.view(), Name: key}, Where: stays}))
	}
	if err == nil {
		err = next.rows.Load().Append(ctx, rows)
	}
	if err == nil {
		t.rows.Store(next.rows.Load())
	}
	return err
}

// replacedBy returns the condition on the rows that a statement removes, or nil for all or none.
func (t *sessionTable) replacedBy(st *sql.Insert) (plan.Expr, error) {
	replaced := st.Replaces
	for _, given := range st.Rows.Given {
		at := plan.FindSlot(t.columns, given.Names[0])
		if at < len(t.columns)-t.partitions {
			return nil, fault.New("NON_PARTITION_COLUMN", "the table %q is not partitioned by %q", st.Table, given.Names[0])
		}
		if !st.Overwrites {
			continue
		}
		c := t.columns[at]
		matches := plan.NewInvoke(plan.EqNull, &plan.Ident{Parts: []string{c.Name}}, plan.NewInvoke(plan.Cast, given.Expr, plan.Null(c.Type)))
		replaced = lo.Ternary[plan.Expr](replaced == nil, matches, plan.NewInvoke(plan.And, replaced, matches))
	}
	return replaced, nil
}

func (s *Session) addColumns(ctx context.Context, st *sql.AddColumns) error {
	s.storing.Lock()
	defer s.storing.Unlock()
	key, t, err := s.environment().table(st.Table)
	if err != nil {
		return err
	}
	columns := slices.Insert(slices.Clone(t.columns), len(t.columns)-t.partitions, st.Columns...)
	next := newSessionTable(columns, t.partitions)
	err = s.checkColumns(ctx, columns)
	if err == nil {
		err = next.fill(ctx, s.frame(&plan.Assign{Input: t.view(), Slots: columns, ByName: true}))
	}
	return s.change(func(env environment) (environment, error) { return env.put(key, next.view(), next), err })
}
