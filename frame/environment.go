package frame

import (
	"cmp"
	"os"
	"slices"

	"github.com/samber/lo"

	"github.com/weft/weft/internal/engine"
	"github.com/weft/weft/internal/engine/option"
	"github.com/weft/weft/internal/fn/function"
	"github.com/weft/weft/internal/query/plan"
	"github.com/weft/weft/source"
)

// An environment is the names and settings that a frame or a session keeps. Its parts
// are never changed, so copies may share them.
type environment struct {
	config    engine.Config
	views     map[string]plan.Node
	session   *Session                                           // if not nil, a run takes the views from it afresh
	functions *function.Registry                                 // those in Go, over the built-ins; nil if there are none
	registry  *function.Registry                                 // those in SQL, over them; nil likewise
	open      func(path string, more ...option.Option) plan.Node // nil unless SQL may name files
	writable  []string                                           // the folders in which SQL may write
	attached  map[string]source.Catalog

	// What SQL has declared. Each table is a view too, under the same key.
	database  string // empty for the default
	databases map[string]bool
	tables    map[string]*sessionTable
	routines  map[string]*plan.Routine
	variables map[string]*plan.Variable
	defaults  map[string]plan.Slot // of the variables

	streams     streams            // that a frame is built on
	viewStreams map[string]streams // that each view is built on

	failure       *failure            // that a frame reports
	unseenSetting *failure            // of the latest statement that failed, other than CREATE VIEW
	unseenViews   map[string]*failure // of CREATE VIEW, by the view's name
}

// with returns e after some options.
func (e environment) with(s *option.Settings) (environment, error) {
	e.config = s.Config.Or(e.config)
	e.views = engine.Overlay(e.views, lo.MapValues(s.Views, e.define))
	e.viewStreams = engine.Overlay(e.viewStreams, s.ViewStreams)
	if len(e.unseenViews) > 0 {
		e.unseenViews = lo.OmitByKeys(e.unseenViews, lo.Keys(s.Views))
	}
	e.attached = engine.Overlay(e.attached, s.Attached)
	if s.Open != nil {
		e.open = s.Open
	}
	e.writable = append(slices.Clip(e.writable), s.Writable...)
	if len(e.tables) > 0 {
		e.tables = lo.OmitByKeys(e.tables, lo.Keys(s.Views))
	}
	if len(s.Functions) > 0 {
		return e.registerInGo(s.Functions)
	}
	return e, nil
}

func (e environment) scope(node plan.Node) plan.Node {
	scope := &plan.Scope{Input: node, Views: e.views, Functions: e.registry, Variables: e.variables, Database: e.database, Zone: e.config.TimeZone}
	if e.session != nil {
		scope.Catalog = sessionViews{e.session}
	}
	if e.open != nil && (e.session == nil || e.session.restriction == nil) { // other SQL learns nothing of the machine
		scope.User = cmp.Or(os.Getenv("USER"), os.Getenv("USERNAME"))
	}
	return scope
}

// define marks a frame's plan as the session's view of a name.
func (e environment) define(view plan.Node, name string) plan.Node {
	if e.session == nil {
		return view
	}
	return &plan.Scope{Input: view, Catalog: sessionViews{e.session}, Defines: name}
}

// currentConfig returns e's settings, with the resources that its session's views have brought since.
func (e environment) currentConfig() engine.Config {
	if e.session == nil {
		return e.config
	}
	config, now := e.config, e.session.environment().config
	config.Files, config.Tables = engine.Overlay(config.Files, now.Files), engine.Overlay(config.Tables, now.Tables)
	return config
}

// sessionViews is a session as a [plan.Catalog].
type sessionViews struct{ session *Session }

func (v sessionViews) Views() map[string]plan.Node {
	env := v.session.environment()
	for name, failed := range env.unseenViews {
		if !failed.seen.Load() {
			env.views = engine.Overlay(env.views, map[string]plan.Node{name: failed.node()})
		}
	}
	return env.views
}

func (v sessionViews) Definitions(database string) plan.Definitions {
	env := v.session.environment()
	return plan.Definitions{Variables: env.variables, Routines: env.routinesIn(database)}
}

// newFrame returns the frame of a source, which keeps the options that it was read with.
func newFrame(src source.Source, s *option.Settings) *DataFrame {
	env, err := environment{}.with(s)
	if err != nil {
		return failed(err)
	}
	return &DataFrame{&plan.Read{Source: src}, env}
}
