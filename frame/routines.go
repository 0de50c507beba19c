package frame

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/samber/lo"

	"github.com/weft/weft/internal/base/calendar"
	"github.com/weft/weft/internal/base/fault"
	"github.com/weft/weft/internal/engine"
	"github.com/weft/weft/internal/engine/option"
	"github.com/weft/weft/internal/fn/builtin"
	"github.com/weft/weft/internal/fn/function"
	"github.com/weft/weft/internal/query/plan"
	"github.com/weft/weft/internal/query/sql"
)

func (e environment) registerInGo(functions []*function.Function) (_ environment, err error) {
	if e.functions == nil {
		e.functions, err = builtin.Registry().With(functions...)
	} else {
		e.functions, err = e.functions.Growing(functions...)
	}
	if err != nil {
		return e, err
	}
	return e.register()
}

// register returns e with a registry of its functions: those in SQL, over Go's, over the built-ins.
func (e environment) register() (_ environment, err error) {
	inGo := cmp.Or(e.functions, builtin.Registry())
	for _, r := range e.routines {
		if layers := inGo.Lookup(r.Name); layers != nil && !layers[0][0].Builtin {
			return e, fault.New("ROUTINE_ALREADY_EXISTS", "a function in SQL and one in Go can't both be named %q", r.Name)
		}
	}
	e.registry, err = inGo.With(e.routinesIn(e.database)...)
	return e, err
}

// routinesIn returns the functions that are written in SQL. Those in a database go by their plain names too.
func (e environment) routinesIn(database string) []*function.Function {
	if len(e.routines) == 0 {
		return nil
	}
	return lo.Map(slices.Sorted(maps.Keys(e.routines)), func(key string, _ int) *function.Function {
		r := e.routines[key]
		f := &function.Function{
			Name: key, Class: lo.Ternary(r.Query != nil, function.Generator, function.Scalar), Definition: r, Doc: r.Comment,
			Params: func() string {
				return strings.Join(lo.Map(r.Params, func(p plan.Slot, _ int) string { return p.Name + " " + p.Type.String() }), ", ")
			},
		}
		if plain := strings.ToLower(r.Name); key == plan.Qualify(plain, database) && e.routines[plain] == nil {
			f.Name, f.Aliases = plain, []string{key}
		}
		return f
	})
}

func (s *Session) createFunction(ctx context.Context, st *sql.CreateFunction) error {
	env, r := s.environment(), new(st.Routine)
	r.Names = env.scope(nil).(*plan.Scope)
	r.Names.Zone = cmp.Or(r.Names.Zone, calendar.UTC) // a later SET doesn't change the function
	key, err := env.newKey(st.Creation)
	if err != nil || st.IfNotExists && env.routines[key] != nil {
		return err
	}
	add := func(env environment) (environment, error) {
		if env.routines[key] != nil && !st.Replace {
			return env, fault.New("ROUTINE_ALREADY_EXISTS", "there is already a function named %q; use CREATE OR REPLACE", st.Name)
		}
		env.routines = engine.Overlay(env.routines, map[string]*plan.Routine{key: r})
		return env.register()
	}
	trial, err := add(env)
	if err != nil {
		return err
	}
	// As an override, it is seen by the functions that it calls too, so a cycle shows now.
	override := &option.Settings{Functions: lo.Filter(trial.routinesIn(trial.database), func(f *function.Function, _ int) bool { return plan.RoutineOf(f) == r })}
	if err := (&DataFrame{trialOf(key, r), trial}).job(override).Check(ctx); err != nil {
		return err
	}
	return s.change(add)
}

// trialOf returns a query that calls a function with any arguments, and again with its defaults.
func trialOf(key string, r *plan.Routine) plan.Node {
	var nulls, args []plan.Expr
	for i, p := range r.Params {
		nulls, args = append(nulls, plan.Null(p.Type)), append(args, &plan.Ident{Parts: []string{"argument", "col" + strconv.Itoa(i+1)}})
	}
	var query plan.Node = &plan.Named{Input: &plan.Rows{Rows: [][]plan.Expr{nulls}}, Name: "argument"}
	required := lo.CountBy(r.Params, func(p plan.Slot) bool { return p.Default == nil })
	for _, given := range lo.Uniq([]int{len(args), required}) {
		call := &plan.Invoke{Name: key, Args: args[:given], Spelt: true}
		var result plan.Node = &plan.Select{Items: []plan.Expr{call}}
		if r.Query != nil {
			result = &plan.TableCall{Call: call}
		}
		query = &plan.JoinClause{Left: query, Right: result, Lateral: true}
	}
	return query
}

func (e environment) dropFunction(st *sql.Drop) (environment, error) {
	key := lo.Ternary(st.Temporary, strings.ToLower(st.Name), plan.Qualify(st.Name, e.database))
	if e.routines[key] == nil && !st.Temporary {
		key = strings.ToLower(st.Name)
	}
	if e.routines[key] == nil && !st.IfExists {
		return e, fault.New("ROUTINE_NOT_FOUND", "there is no %sfunction in SQL named %q", lo.Ternary(st.Temporary, "temporary ", ""), st.Name)
	}
	e.routines = lo.OmitByKeys(e.routines, []string{key})
	return e.register()
}
