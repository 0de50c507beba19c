// Command api compares weft's public packages with their record, and fails if they
// differ. With -update it records the differences that apidiff finds compatible.
//
// The record is Go source without bodies or private parts. Unlike export data, it can
// be reviewed and is tied to no version of Go.
package main

import (
	"errors"
	"flag"
	"fmt"
	"go/types"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/exp/apidiff"
)

const module = "github.com/weft/weft"

// An api has the declarations of each package, by import path.
type api map[string]string

func main() {
	update := flag.Bool("update", false, "record compatible changes")
	flag.Parse()
	if err := run("..", "api/record", *update); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(root, record string, update bool) error {
	compiled, public, err := load(root)
	if err != nil {
		return err
	}
	current, err := declareAll(compiled, public)
	if err != nil {
		return err
	}
	recorded, err := read(record)
	if err != nil {
		return err
	}
	broken, err := incompatible(compiled, recorded, current)
	switch {
	case err != nil:
		return err
	case len(broken) > 0:
		return fmt.Errorf("these changes would break users' programs:\n\t%s", strings.Join(broken, "\n\t"))
	case update:
		return write(record, current)
	case !maps.Equal(recorded, current):
		return errors.New("the API has changed compatibly; run .ci/api -update and commit the record")
	}
	return nil
}

// incompatible lists the changes from before to after that can stop a program compiling.
func incompatible(compiled importerFunc, before, after api) (changes []string, err error) {
	old, current := before.importer(compiled), after.importer(compiled)
	for _, path := range slices.Sorted(maps.Keys(before)) {
		if _, ok := after[path]; !ok {
			changes = append(changes, path+": removed")
			continue
		}
		was, oldErr := old(path)
		is, newErr := current(path)
		if err := errors.Join(oldErr, newErr); err != nil {
			return nil, err
		}
		for _, change := range apidiff.Changes(was, is).Changes {
			if !change.Compatible {
				changes = append(changes, was.Name()+": "+change.Message)
			}
		}
		for _, name := range was.Scope().Names() {
			if from, to := constraints(was, name), constraints(is, name); from != nil && to != nil && !slices.Equal(from, to) {
				changes = append(changes, fmt.Sprintf("%s: %s: changed its constraints from %v to %v", was.Name(), name, from, to))
			}
		}
	}
	return changes, nil
}

// constraints spells those of a generic function, which apidiff doesn't compare.
func constraints(pkg *types.Package, name string) (all []string) {
	if f, ok := pkg.Scope().Lookup(name).(*types.Func); ok {
		for param := range f.Signature().TypeParams().TypeParams() {
			all = append(all, param.Constraint().String())
		}
	}
	return all
}

// read returns a record, in which sandbox.guest.txt holds package sandbox/guest.
func read(record string) (api, error) {
	files, err := os.ReadDir(record)
	if err != nil {
		return nil, err
	}
	a := api{}
	for _, file := range files {
		text, err := os.ReadFile(filepath.Join(record, file.Name()))
		if err != nil {
			return nil, err
		}
		a[module+"/"+strings.ReplaceAll(strings.TrimSuffix(file.Name(), ".txt"), ".", "/")] = string(text)
	}
	return a, nil
}

func write(record string, a api) error {
	for path, text := range a {
		name := strings.ReplaceAll(strings.TrimPrefix(path, module+"/"), "/", ".") + ".txt"
		if err := os.WriteFile(filepath.Join(record, name), []byte(text), 0o644); err != nil {
			return err
		}
	}
	return nil
}
