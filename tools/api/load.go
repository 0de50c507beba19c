package main

import (
	"fmt"
	"go/ast"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"strings"
)

type importerFunc func(path string) (*types.Package, error)

func (f importerFunc) Import(path string) (*types.Package, error) { return f(path) }

// load compiles the module in root, and lists the packages that users can import.
func load(root string) (compiled importerFunc, public []string, err error) {
	list := exec.Command("go", "list", "-export", "-deps", "-f", "{{.ImportPath}} {{.Name}} {{.Export}}", "./...")
	list.Dir, list.Stderr = root, os.Stderr
	out, err := list.Output()
	if err != nil {
		return nil, nil, fmt.Errorf("go list: %w", err)
	}
	exports := map[string]string{}
	for line := range strings.Lines(string(out)) {
		path, rest, _ := strings.Cut(line, " ")
		name, export, _ := strings.Cut(rest, " ")
		exports[path] = strings.TrimSpace(export)
		if strings.HasPrefix(path, module+"/") && name != "main" && exports[path] != "" && !isInternal(path) {
			public = append(public, path)
		}
	}
	open := func(path string) (io.ReadCloser, error) { return os.Open(exports[path]) }
	return importer.ForCompiler(token.NewFileSet(), "gc", open).Import, public, nil
}

func isInternal(path string) bool { return strings.Contains(path+"/", "/internal/") }

// importer type-checks a's packages, and leaves the rest to others.
func (a api) importer(others importerFunc) (self importerFunc) {
	checked := map[string]*types.Package{}
	return func(path string) (*types.Package, error) {
		text, ok := a[path]
		if !ok {
			return others(path)
		}
		if pkg := checked[path]; pkg != nil {
			return pkg, nil
		}
		files := token.NewFileSet()
		file, err := parser.ParseFile(files, path, text, 0)
		if err != nil {
			return nil, err
		}
		config := types.Config{Importer: self, IgnoreFuncBodies: true}
		checked[path], err = config.Check(path, files, []*ast.File{file}, nil)
		return checked[path], err
	}
}
