package parquet

import (
	"fmt"
	"math"
	"slices"
	"sync/atomic"

	spec "github.com/parquet-go/parquet-go/format"
	"github.com/samber/lo"

	"github.com/weft/weft/types"
)

// A layout is the columns that a footer's schema and metadata come to. The files of a table
// mostly have the same, and then share it, so it never changes.
type layout struct {
	storedSchema, createdBy string
	pairs                   []keyValue

	metadata map[string]string
	stored   []*leaf // that each row group has a chunk of
	columns  []*node
	schema   types.Schema
}

// findLayout checks the row groups against the layout too. Latest, unless nil, holds that of
// another file that was given the same schema and IDs.
func (f *file) findLayout(given types.Schema, ids []FieldID, latest *atomic.Value) (*layout, error) {
	if latest == nil {
		return f.newLayout(given, ids)
	}
	earlier, _ := latest.Load().(*layout)
	isUsual := !f.hasRemainders // which would make for other types
	if earlier != nil && isUsual && earlier.storedSchema == f.storedSchema && earlier.createdBy == f.CreatedBy && slices.Equal(earlier.pairs, f.KeyValues) {
		return earlier, f.checkGroups(earlier.stored)
	}
	l, err := f.newLayout(given, ids)
	if err != nil {
		return nil, err
	}
	if earlier != nil && slices.Equal(earlier.schema, l.schema) {
		l.schema = earlier.schema // the one part that outlasts a footer that is shed
	}
	if !isUsual { // no footer matches it, but its schema may be shared
		l.storedSchema = ""
	}
	latest.Store(l)
	return l, nil
}

func (f *file) newLayout(given types.Schema, ids []FieldID) (*layout, error) {
	elements, err := decodeSchema(f.storedSchema)
	if err != nil {
		return nil, errSchema
	}
	root, err := parseSchema(elements)
	if err != nil {
		return nil, err
	}
	l := &layout{storedSchema: f.storedSchema, createdBy: f.CreatedBy, pairs: f.KeyValues}
	l.metadata = lo.Associate(f.KeyValues, func(pair keyValue) (string, string) { return pair.Key, pair.Value })
	if err := restoreTypes(root, l.metadata, f.CreatedBy); err != nil {
		return nil, err
	}
	l.stored, f.ownLeaves = root.leaves, len(root.leaves)
	doubtStatistics(l.stored, f.CreatedBy)
	if err := f.checkGroups(l.stored); err != nil {
		return nil, err
	}
	if err := f.findRemainders(root); err != nil {
		return nil, err
	}
	if given != nil {
		root.followIDs(types.StructType(given...), ids)
		root.followSchema(types.StructType(given...))
	}
	l.columns, l.schema = root.children, schemaOf(root.children)
	return l, nil
}

// schemaOf makes a file's columns nullable whatever it says, as Spark does, since the next file's may be.
func schemaOf(columns []*node) (schema types.Schema) {
	for _, n := range columns {
		schema = append(schema, types.Field{Name: n.name, Type: n.typ, Nullable: true})
	}
	return schema
}

// checkGroups counts the file's rows too, since some writers leave that count at zero.
func (f *file) checkGroups(leaves []*leaf) error {
	f.Rows = 0
	typesMatch := slices.EqualFunc(leaves, f.physical, func(l *leaf, t spec.Type) bool { return l.physical == t })
	for i := range f.groups {
		g := &f.groups[i]
		if len(g.starts) != len(leaves)+1 || g.Rows < 0 || g.Rows > math.MaxInt64/2-f.Rows {
			return fmt.Errorf("row group %d doesn't match the schema", i+1)
		}
		if g.isOdd || !typesMatch {
			return f.blameColumn(i, leaves)
		}
		f.Rows += g.Rows
	}
	return nil
}

func (f *file) blameColumn(group int, leaves []*leaf) error {
	g := &f.groups[group]
	for _, l := range leaves {
		c, err := f.chunk(g, l)
		if err != nil {
			return err
		}
		if c.Meta.Type != l.physical || c.Meta.Values < g.Rows {
			return fmt.Errorf("column %q doesn't match row group %d", l.path(), group+1)
		}
	}
	return fmt.Errorf("row group %d doesn't match the schema", group+1)
}
