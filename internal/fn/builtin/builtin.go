// Package builtin gathers the built-in functions, which live one family to a folder
// and are made and registered as users' functions are.
//
// A family may use udf, vectors and the helpers beside it, but no analyzer, operator or file.
package builtin

import (
	"slices"
	"sync"

	"github.com/weft/weft/internal/fn/builtin/aggregate"
	"github.com/weft/weft/internal/fn/builtin/arithmetic"
	"github.com/weft/weft/internal/fn/builtin/boolean"
	"github.com/weft/weft/internal/fn/builtin/cast"
	"github.com/weft/weft/internal/fn/builtin/collection"
	"github.com/weft/weft/internal/fn/builtin/comparison"
	"github.com/weft/weft/internal/fn/builtin/control"
	"github.com/weft/weft/internal/fn/builtin/csvfn"
	"github.com/weft/weft/internal/fn/builtin/datetime"
	"github.com/weft/weft/internal/fn/builtin/generator"
	"github.com/weft/weft/internal/fn/builtin/hashes"
	"github.com/weft/weft/internal/fn/builtin/jsonfn"
	"github.com/weft/weft/internal/fn/builtin/lambda"
	"github.com/weft/weft/internal/fn/builtin/mathfn"
	"github.com/weft/weft/internal/fn/builtin/ranking"
	"github.com/weft/weft/internal/fn/builtin/regex"
	"github.com/weft/weft/internal/fn/builtin/text"
	"github.com/weft/weft/internal/fn/builtin/variant"
	"github.com/weft/weft/internal/fn/function"
	"github.com/weft/weft/udf"
)

// A Family is the functions of one folder.
type Family struct {
	Name      string
	Functions []*function.Function
}

var folders = []struct {
	name      string
	functions func() []udf.Function
}{
	{"aggregate", aggregate.Functions},
	{"arithmetic", arithmetic.Functions},
	{"boolean", boolean.Functions},
	{"cast", cast.Functions},
	{"collection", collection.Functions},
	{"comparison", comparison.Functions},
	{"control", control.Functions},
	{"csv", csvfn.Functions},
	{"datetime", datetime.Functions},
	{"generator", generator.Functions},
	{"hash", hashes.Functions},
	{"json", jsonfn.Functions},
	{"lambda", lambda.Functions},
	{"math", mathfn.Functions},
	{"window", ranking.Functions},
	{"regexp", regex.Functions},
	{"string", text.Functions},
	{"variant", variant.Functions},
}

// Families returns every built-in function. They are made at first use.
var Families = sync.OnceValue(func() (families []Family) {
	for _, folder := range folders {
		families = append(families, Family{folder.name, asBuiltins(folder.functions())})
	}
	return families
})

func asBuiltins(declared []udf.Function) []*function.Function {
	all := make([]*function.Function, len(declared))
	for i, f := range declared {
		all[i] = function.Of(f)
		all[i].Builtin = true
	}
	return all
}

// Registry returns the layer that users' functions are put on top of.
var Registry = sync.OnceValue(func() *function.Registry {
	var all []*function.Function
	for _, family := range Families() {
		all = append(all, family.Functions...)
	}
	registry, err := (*function.Registry)(nil).With(all...)
	if err != nil {
		panic(err) // only user functions can clash
	}
	return registry
})

// Planner returns [Registry] with the functions that plans call and users can't.
var Planner = sync.OnceValue(func() *function.Registry {
	planned := asBuiltins(append(slices.Concat(cast.Planned(), text.Planned(), lambda.Planned()), ranking.Position(), lambda.Let(), collection.Steps()))
	registry, _ := Registry().With(planned...) // built-ins never clash
	return registry
})
