package frame

import (
	"context"
	"maps"

	"github.com/samber/lo"

	"github.com/weft/weft/internal/base/fault"
	"github.com/weft/weft/internal/engine"
	"github.com/weft/weft/internal/engine/option"
	"github.com/weft/weft/internal/query/plan"
	"github.com/weft/weft/internal/query/sql"
	"github.com/weft/weft/source"
)

// A view that is cached is a [plan.Cached] of its definition.

func uncached(view plan.Node) plan.Node {
	if cached, ok := view.(*plan.Cached); ok {
		return cached.Input
	}
	return view
}

func (s *Session) cache(ctx context.Context, st *sql.Cache, text string) error {
	if st.Query != nil {
		if err := s.createView(ctx, &sql.CreateView{Creation: sql.Creation{Name: st.Name, Temporary: true}}, s.frameOf(st.Query, text)); err != nil {
			return err
		}
	}
	env := s.environment()
	if st.Name == "" {
		return s.uncache(lo.Keys(env.views)...)
	}
	key, err := env.existingKey(st.Name)
	if err != nil {
		return lo.Ternary(st.IfExists, nil, err)
	}
	cached, isCached := env.views[key].(*plan.Cached)
	switch {
	case st.Action == sql.Release:
		return s.uncache(key)
	case st.Action == sql.Refresh && !isCached, st.Action == sql.Keep && isCached && cached.IsCurrent():
		return nil
	case env.tables[key] != nil && env.tables[key].rows.Load() != nil: // they are kept already
		return nil
	}
	if err := s.uncache(key); err != nil {
		return err
	}
	return s.keep(ctx, key, text)
}

func (s *Session) uncache(keys ...string) error {
	return s.changeTables(func(env environment) (environment, error) {
		for _, key := range keys {
			if cached, ok := env.views[key].(*plan.Cached); ok {
				env = env.put(key, cached.Input, nil)
				cached.Rows.Source.(*engine.Cache).Release()
			}
		}
		return env, nil
	})
}

// keep caches a view, until the session changes anything that it has read.
func (s *Session) keep(ctx context.Context, key, text string) error {
	then := s.environment()
	rowsOf := func(t *sessionTable, _ string) source.Source {
		if t.rows.Load() == nil {
			return nil
		}
		return t.rows.Load().Rows()
	}
	rowsThen, read := lo.MapValues(then.tables, rowsOf), map[string]bool{}
	job := s.frameOf(then.views[key], text).job(new(option.Settings))
	job.OnView = func(key string) { read[key] = true }
	rows, err := job.Cache(ctx)
	if err != nil {
		return err
	}
	views, tables, variables, routines := lo.PickByKeys(then.views, lo.Keys(read)), lo.PickByKeys(rowsThen, lo.Keys(read)), then.variables, then.routines
	isCurrent := func() bool {
		now := s.environment()
		holds := rows.IsHeld() && maps.Equal(variables, lo.PickByKeys(now.variables, lo.Keys(variables))) && maps.Equal(routines, lo.PickByKeys(now.routines, lo.Keys(routines)))
		for key, view := range views {
			holds = holds && uncached(now.views[key]) == uncached(view) && (tables[key] == nil || rowsOf(now.tables[key], key) == tables[key])
			if cached, ok := view.(*plan.Cached); ok { // which hid what it reads
				holds = holds && cached.IsCurrent()
			}
		}
		if !holds {
			rows.Release()
		}
		return holds
	}
	return s.changeTables(func(env environment) (environment, error) {
		if env.views[key] != then.views[key] {
			rows.Release()
			return env, fault.New("TABLE_OR_VIEW_NOT_FOUND", "the view %q was dropped or replaced while it was being cached", key)
		}
		return env.put(key, &plan.Cached{Rows: &plan.Read{Source: rows}, Input: then.views[key], IsCurrent: isCurrent}, nil), nil
	})
}
