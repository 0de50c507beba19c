package frame

import (
	"context"
	"slices"

	"github.com/samber/lo"

	"github.com/weft/weft/internal/base/fault"
	"github.com/weft/weft/internal/data/growth"
	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/engine"
	"github.com/weft/weft/internal/engine/option"
	"github.com/weft/weft/internal/query/plan"
	"github.com/weft/weft/internal/query/sql"
	"github.com/weft/weft/types"
)

// locally returns df's job for this process, even in a session that has a cluster.
func (df *DataFrame) locally() engine.Job {
	job := df.job(new(option.Settings))
	job.Cluster = nil
	return job
}

// onlyRow returns the values of a query's one row, or NULLs if it has none.
func onlyRow(ctx context.Context, job engine.Job) ([]*plan.Literal, error) {
	job.Node = &plan.Page{Input: job.Node, Limit: plan.Lit(types.IntType, int32(2))}
	rows, err := job.Collect(ctx, nil)
	switch {
	case err != nil:
		return nil, err
	case rows.Len > 1:
		return nil, fault.New("ROW_SUBQUERY_TOO_MANY_ROWS", "a query that gives values to variables may have one row at most")
	}
	chunk, found := lo.Find(rows.Chunks, func(c vec.Chunk) bool { return c.Len > 0 })
	return lo.Map(rows.Columns, func(f types.Field, i int) *plan.Literal {
		if !found {
			return plan.Null(f.Type)
		}
		return &plan.Literal{Value: vec.Flatten(nil, vec.Slice(nil, chunk.Cols[i], 0, 1))}
	}), nil
}

// evaluate returns the value of an expression in some SQL.
func (s *Session) evaluate(ctx context.Context, e plan.Expr, text string) (*plan.Literal, error) {
	if literal, ok := e.(*plan.Literal); ok && literal.Spelling == "" { // or else it depends on the time zone
		return literal, nil
	}
	df := s.frameOf(&plan.Rows{Rows: [][]plan.Expr{{e}}}, text)
	df.env.streams = nil // they are for the statement itself
	values, err := onlyRow(ctx, df.locally())
	return lo.FirstOrEmpty(values), err
}

func (s *Session) declare(ctx context.Context, st *sql.Declare, text string) error {
	first := lo.CoalesceOrEmpty[plan.Expr](st.Default, plan.Null(types.VoidType))
	if st.Type != nil {
		first = plan.NewInvoke(plan.Cast, first, plan.Null(*st.Type))
	}
	value, err := s.evaluate(ctx, first, text)
	if err != nil {
		return err
	}
	return s.change(func(env environment) (environment, error) {
		for _, name := range st.Names {
			if env.variables[name] != nil && !st.Replace {
				return env, fault.New("VARIABLE_ALREADY_EXISTS", "there is already a variable named %q; use DECLARE OR REPLACE", name)
			}
		}
		env.defaults = engine.Overlay(env.defaults, lo.SliceToMap(st.Names, func(name string) (string, plan.Slot) {
			return name, plan.Slot{Name: name, Type: vec.Declared(value.Type()), Default: st.Default}
		}))
		return env.assign(st.Names, slices.Repeat([]*plan.Literal{value}, len(st.Names)), growth.ChainOf(ctx))
	})
}

func (e environment) checkVariables(names []string, condition string) error {
	for _, name := range names {
		if e.variables[name] == nil {
			return fault.New(condition, "there is no variable named %q%s", name, fault.Suggest(name, lo.Keys(e.variables)))
		}
	}
	return nil
}

func (s *Session) setVariables(ctx context.Context, names []string, query plan.Node, text string) error {
	const unknown = "UNRESOLVED_VARIABLE"
	env := s.environment()
	if err := env.checkVariables(names, unknown); err != nil {
		return err
	}
	slots := lo.Map(names, func(name string, _ int) plan.Slot { return env.defaults[name] })
	values, err := onlyRow(ctx, s.frameOf(&plan.Assign{Input: query, Slots: slots, Casts: true}, text).job(new(option.Settings)))
	if err != nil {
		return err
	}
	return s.change(func(env environment) (environment, error) {
		if err := env.checkVariables(names, unknown); err != nil {
			return env, err
		}
		return env.assign(names, values, growth.ChainOf(ctx))
	})
}

func (e environment) assign(names []string, values []*plan.Literal, chain *growth.Chain) (environment, error) {
	variables := map[string]*plan.Variable{}
	for i, name := range names {
		kept, err := chain.Assign(growth.SizeOfRow(values[i].Value))
		if err != nil {
			return e, err
		}
		variables[name] = &plan.Variable{Value: values[i], Chain: kept}
	}
	e.variables = engine.Overlay(e.variables, variables)
	return e, nil
}

func (e environment) dropVariable(st *sql.Drop) (environment, error) {
	names := []string{st.Name}
	err := e.checkVariables(names, "VARIABLE_NOT_FOUND")
	e.variables, e.defaults = lo.OmitByKeys(e.variables, names), lo.OmitByKeys(e.defaults, names)
	return e, lo.Ternary(st.IfExists, nil, err)
}

// execute runs the statement of an EXECUTE IMMEDIATE.
func (s *Session) execute(ctx context.Context, st *sql.Execute, outer string) *DataFrame {
	text, statement, err := s.prepare(ctx, st, outer)
	query, isQuery := statement.(*sql.Query)
	_, isNested := statement.(*sql.Execute)
	switch {
	case err != nil:
	case isNested:
		err = fault.New("NESTED_EXECUTE_IMMEDIATE", "EXECUTE IMMEDIATE can't run another")
	case st.Into == nil:
		return s.carryOut(ctx, statement, text)
	case !isQuery:
		err = fault.New("INVALID_STATEMENT_FOR_EXECUTE_INTO", "INTO needs a query")
	default:
		err = s.setVariables(ctx, st.Into, query.Node, text)
	}
	return s.outcome(err)
}

func (s *Session) prepare(ctx context.Context, st *sql.Execute, outer string) (text string, _ sql.Statement, _ error) {
	value, err := s.evaluate(ctx, st.Text, outer)
	switch {
	case err != nil:
		return "", nil, err
	case value.Type() != types.StringType || value.Nullable():
		return "", nil, fault.New("INVALID_EXPR_TYPE_FOR_QUERY_EXECUTE_IMMEDIATE", "EXECUTE IMMEDIATE needs a string that is not NULL")
	}
	text = vec.At[string](value.Value, 0)
	params := sql.Params{Named: map[string]plan.Expr{}, Spare: true}
	for _, arg := range st.Using {
		value, err := s.evaluate(ctx, arg, outer)
		if err != nil {
			return "", nil, err
		}
		params.Positional = append(params.Positional, value)
		name := markerName(arg)
		if _, isAlias := arg.(*plan.Alias); isAlias && params.Named[name] != nil {
			return "", nil, fault.New("EXEC_IMMEDIATE_DUPLICATE_ARGUMENT_ALIASES", "USING gives %q twice", name)
		}
		params.Named[name] = value
	}
	statement, err := s.parse(ctx, text, params)
	return text, statement, err
}

// markerName returns an argument's alias, or a variable's name, or else nothing.
func markerName(arg plan.Expr) string {
	switch arg := arg.(type) {
	case *plan.Alias:
		return arg.Names[0]
	case *plan.Ident:
		return arg.Parts[len(arg.Parts)-1]
	}
	return ""
}
