// Command benchmarks times weft beside its peers, on the same data in the same run,
// and checks that the answers agree before a time counts.
//
//	go run . functions
package main

import (
	"context"
	"flag"
	"fmt"
	"maps"
	"os"
	"runtime/pprof"
	"slices"
	"strings"

	"github.com/weft/weft/benchmarks/functions"
	"github.com/weft/weft/benchmarks/measure"
)

// suites lists the subcommands.
var suites = map[string]func(context.Context, measure.Config) error{
	"functions": functions.Run,
}

func main() {
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "benchmarks:", err)
		os.Exit(1)
	}
}

// run runs the suite that the first argument names, or else the functions.
func run(args []string) error {
	name := "functions"
	if len(args) > 0 && !strings.HasPrefix(args[0], "-") {
		name, args = args[0], args[1:]
	}
	suite, ok := suites[name]
	if !ok {
		return fmt.Errorf("there is no suite named %q; there are %v", name, slices.Sorted(maps.Keys(suites)))
	}
	flags := flag.NewFlagSet(name, flag.ExitOnError)
	profile := flags.String("cpuprofile", "", "write a profile to this file")
	config, err := measure.ParseFlags(flags, args)
	if err != nil {
		return err
	}
	if *profile != "" {
		file, err := os.Create(*profile)
		if err != nil {
			return err
		}
		defer file.Close()
		if err := pprof.StartCPUProfile(file); err != nil {
			return err
		}
		defer pprof.StopCPUProfile()
	}
	return suite(context.Background(), config)
}
