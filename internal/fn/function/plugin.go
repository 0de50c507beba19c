package function

import (
	"context"

	"github.com/weft/weft/internal/base/typedesc"
	"github.com/weft/weft/internal/data/codec"
	"github.com/weft/weft/types"
)

// A Plugin is functions and types that were loaded at run time. Another process lacks
// them, so it is sent their origin.
type Plugin struct {
	Origin Origin

	Functions []*Function
	Types     map[string]types.Type
}

// An Origin is what a plugin was loaded from. Its type is registered with package gob.
type Origin interface {
	// Load keeps compiled code in a folder, unless that is "".
	Load(ctx context.Context, cacheDir string) (*Plugin, error)
}

// NewType returns a type whose Go type is in the plugin. Its printer may be nil.
func (p *Plugin) NewType(name string, stored types.Type, printer codec.Printer) types.Type {
	storedAs := func() typedesc.Handle { return typedesc.Handle(stored) }
	return types.Type(typedesc.New(typedesc.User{Name: name, Stored: storedAs, Foreign: true, Home: home{printer, p}}))
}

type home struct {
	codec.Printer
	plugin *Plugin
}

// PluginOf returns the plugin that made a user-defined type, or nil.
func PluginOf(t types.Type) *Plugin {
	h, _ := typedesc.UserOf(t).Home.(home)
	return h.plugin
}
