package cli

import (
	"cmp"
	"fmt"
	"runtime"
	"runtime/debug"
)

const module = "github.com/weft/weft"

// version tells what was built. A user's own command gives weft's version after its own.
func version() string {
	const unknown = "(devel)"
	own, engine := unknown, ""
	if info, ok := debug.ReadBuildInfo(); ok {
		own = cmp.Or(info.Main.Version, unknown)
		for _, dep := range info.Deps {
			if dep.Path == module {
				engine = "weft " + cmp.Or(cmp.Or(dep.Replace, dep).Version, unknown) + ", "
			}
		}
	}
	return fmt.Sprintf("%s (%s%s, %s/%s)", own, engine, runtime.Version(), runtime.GOOS, runtime.GOARCH)
}
