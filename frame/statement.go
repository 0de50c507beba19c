package frame

import (
	"cmp"
	"context"
	stdsql "database/sql"
	"strings"

	"github.com/samber/lo"

	"github.com/weft/weft/internal/base/calendar"
	"github.com/weft/weft/internal/base/fault"
	"github.com/weft/weft/internal/base/sched"
	"github.com/weft/weft/internal/data/growth"
	"github.com/weft/weft/internal/engine"
	"github.com/weft/weft/internal/engine/option"
	"github.com/weft/weft/internal/format/inmem"
	"github.com/weft/weft/internal/query/plan"
	"github.com/weft/weft/internal/query/sql"
	"github.com/weft/weft/types"
)

// SQL returns the frame of one statement. Args give the values of its ? markers in
// order, and those made by sql.Named give its :name markers; they are never read as SQL.
//
// DESCRIBE and SHOW give rows, as a query does. SET, CREATE, INSERT and the rest act at once,
// and give a frame with no columns, or with their error; [Session.Exec] is the plainer way to
// run them. Until such a frame is used, a failed CREATE VIEW also fails the queries that name
// its view, and any other but DROP the next query.
func (s *Session) SQL(query string, args ...any) *DataFrame {
	return s.SQLContext(context.Background(), query, args...)
}

// SQLContext is [Session.SQL] with a context for what it does at once: parsing, and carrying out
// a statement that gives no rows. The frame doesn't keep the context.
func (s *Session) SQLContext(ctx context.Context, query string, args ...any) *DataFrame {
	df, statement := s.statement(ctx, query, parameters(args))
	if invalid, failed := df.node.(*plan.Invalid); failed {
		df.env.failure = s.remember(statement, invalid.Err)
	}
	return df
}

// Exec runs one statement, with arguments as for [Session.SQL], and drops any rows.
func (s *Session) Exec(ctx context.Context, query string, args ...any) error {
	df, _ := s.statement(ctx, query, parameters(args))
	return ours(df.job(new(option.Settings)).Discard(ctx))
}

// statement parses SQL, and carries it out unless it gives rows. The context stops that work.
func (s *Session) statement(ctx context.Context, query string, params sql.Params) (*DataFrame, sql.Statement) {
	sched.GrowStack()
	if s.err != nil {
		return s.frameOf(nil, query), nil
	}
	statement, err := s.parse(ctx, query, params)
	if err != nil {
		return s.frameOf(&plan.Invalid{Err: err}, query), statement
	}
	return s.carryOut(ctx, statement, query), statement
}

func (s *Session) parse(ctx context.Context, query string, params sql.Params) (sql.Statement, error) {
	env := s.environment()
	if env.open != nil {
		params.Open, params.OpenAs = func(path string) plan.Node { return env.open(path) }, env.openAs
	}
	params.Ctx, params.Attached = ctx, env.attachedTable
	params.Evaluate = func(e plan.Expr) (*plan.Literal, error) { return s.evaluate(ctx, e, query) }
	return sql.Parse(query, params)
}

func (s *Session) carryOut(ctx context.Context, statement sql.Statement, query string) *DataFrame {
	env := s.environment()
	if rows := env.catalog(statement); rows != nil {
		df := s.frameOf(rows, query)
		df.env.streams = nil // it reads no rows
		return df
	}
	ctx = growth.WithChain(ctx)
	if st, ok := statement.(*sql.Execute); ok {
		return s.execute(ctx, st, query)
	}
	if _, isQuery := statement.(*sql.Query); s.restriction != nil && !isQuery {
		return failed(fault.New("INSUFFICIENT_PERMISSIONS", "a restricted session runs only queries"))
	}
	err := env.keepsAttached(statement)
	if err != nil {
		return failed(err)
	}
	switch st := statement.(type) {
	case *sql.Query:
		return s.frameOf(st.Node, query)
	case *sql.Explain:
		inner := s.frame(st.Node)
		if st.Mode == sql.Analyze {
			inner = s.frameOf(st.Node, query)
		}
		return inner.derive(&plan.Read{Source: &engine.Explanation{Job: inner.job(new(option.Settings)), Mode: st.Mode}})
	case *sql.Set:
		err = s.change(func(env environment) (environment, error) {
			err := env.config.Set(st.Key, st.Value)
			return env, err
		})
	case *sql.CreateView:
		err = s.createView(ctx, st, s.frameOf(st.Node, query))
	case *sql.CreateTable:
		err = s.createTable(ctx, st, query)
	case *sql.AddColumns:
		err = s.addColumns(ctx, st)
	case *sql.Insert, *sql.Export:
		err = s.store(ctx, query, st)
	case *sql.Inserts:
		err = s.store(ctx, query, st.Each...)
	case *sql.Cache:
		err = s.cache(ctx, st, query)
	case *sql.CreateFunction:
		err = s.createFunction(ctx, st)
	case *sql.Declare:
		err = s.declare(ctx, st, query)
	case *sql.SetVariables:
		err = s.setVariables(ctx, st.Names, st.Query, query)
	case *sql.Upkeep:
		_, err = s.frame(st.Table).schema(ctx)
	case *sql.CreateDatabase:
		err = s.change(func(env environment) (environment, error) { return env.createDatabase(st) })
	case *sql.Use:
		err = s.change(func(env environment) (environment, error) { return env.use(st.Database) })
	case *sql.Rename:
		err = s.changeTables(func(env environment) (environment, error) { return env.rename(st) })
	case *sql.Drop:
		err = s.changeTables(func(env environment) (environment, error) { return env.drop(st) })
	}
	return s.outcome(err)
}

// outcome returns the frame of a statement that gives no rows.
func (s *Session) outcome(err error) *DataFrame {
	if err != nil {
		return failed(err)
	}
	return s.frame(&plan.Read{Source: inmem.NewTable(nil)})
}

func parameters(args []any) (params sql.Params) {
	for _, arg := range args {
		named, ok := arg.(stdsql.NamedArg)
		if !ok {
			params.Positional = append(params.Positional, plan.Operand(arg))
			continue
		}
		if params.Named == nil {
			params.Named = map[string]plan.Expr{}
		}
		params.Named[named.Name] = plan.Operand(named.Value)
	}
	return params
}

func (s *Session) createView(ctx context.Context, st *sql.CreateView, query *DataFrame) error {
	key, err := query.env.newKey(st.Creation)
	if st.Alters {
		key, err = query.env.existingKey(st.Name)
	}
	if err != nil || st.IfNotExists && query.env.views[key] != nil {
		return err
	}
	query.env.config.TimeZone = cmp.Or(query.env.config.TimeZone, calendar.UTC) // a later SET doesn't change the view
	view := query.env.define(query.scoped(), key)
	if err := query.derive(view).job(new(option.Settings)).Check(ctx); err != nil {
		return err
	}
	return s.changeTables(func(env environment) (environment, error) {
		var table *sessionTable
		if st.IsTable {
			table = new(sessionTable)
		}
		if isFree, err := env.checkFree(key, st.Creation, st.IsTable); !isFree {
			return env, err
		}
		env = env.put(key, view, table)
		env.unseenViews = lo.OmitByKeys(env.unseenViews, []string{strings.ToLower(st.Name)})
		env.viewStreams = engine.Overlay(env.viewStreams, map[string]streams{strings.ToLower(st.Name): query.env.streams})
		return env, nil
	})
}

func (df *DataFrame) schema(ctx context.Context) (types.Schema, error) {
	return df.job(new(option.Settings)).Schema(ctx)
}
