package parquet

import (
	"slices"

	"github.com/samber/lo"

	"github.com/weft/weft/source"
	"github.com/weft/weft/types"
)

// only returns a copy of n that reads just the fields at some paths. The others have no leaves.
func (n *node) only(paths []source.Path) *node {
	isEnd := func(path source.Path) bool { return len(path) == 0 }
	if !n.typ.Kind().IsNested() || len(paths) == 0 || slices.ContainsFunc(paths, isEnd) {
		return n
	}
	pruned := *n
	pruned.children, pruned.leaves = slices.Clone(n.children), nil
	for i, child := range n.children {
		switch {
		case n.typ.Kind() == types.KindStruct:
			pruned.children[i] = child.onlyField(paths)
		case i == len(n.children)-1: // a map's keys are always read
			pruned.children[i] = child.only(paths)
		}
		pruned.leaves = append(pruned.leaves, pruned.children[i].leaves...)
	}
	if len(pruned.leaves) == 0 {
		return n
	}
	return &pruned
}

// onlyField is only, for paths that start at the struct of which n is a field.
func (n *node) onlyField(paths []source.Path) *node {
	within := lo.FilterMap(paths, func(path source.Path, _ int) (source.Path, bool) { return path[1:], path[0] == n.name })
	if len(within) == 0 {
		return &node{name: n.name, typ: n.typ}
	}
	return n.only(within)
}
