package parquet

import (
	"context"
	"fmt"
	"slices"

	"github.com/samber/lo"

	"github.com/weft/weft/internal/base/usertype"
	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/format"
	"github.com/weft/weft/source"
	"github.com/weft/weft/types"
)

// Table formats keep their rows in Parquet files, and know more of each than it says itself.
// Package source/parquet lends them what is here.

// A FieldID numbers a column or a nested field, and its children. Zero is no number.
type FieldID struct {
	ID       int32
	Names    []string // unless nil, stand in for its name where either side has no ID
	Children []FieldID
}

// A Membership is what a table knows of one of its files. The zero value is that of a file on its own.
type Membership struct {
	IDs      []FieldID // of the given schema's columns
	Position string    // names a column of the rows' numbers
	Deleted  []int64   // numbers of rows, in order
}

// A Member is a file that is read as a part of a table.
type Member struct {
	source.Statistics
	IDs      []FieldID // of the file's own columns
	Metadata map[string]string
}

// OpenMember reads a file's footer. Given a schema, it finds the columns by their IDs, but doesn't convert them.
func OpenMember(ctx context.Context, input *format.File, given types.Schema, m Membership) (*Member, error) {
	s := &fileSource{input: input, given: given, membership: m}
	if _, err := s.Schema(ctx); err != nil {
		return nil, err
	}
	metadata := lo.Associate(s.file.KeyValues, func(pair keyValue) (string, string) { return pair.Key, pair.Value })
	return &Member{s, idsOf(s.file.columns), metadata}, nil
}

func idsOf(nodes []*node) (ids []FieldID) {
	for _, n := range nodes {
		ids = append(ids, FieldID{ID: lo.FromPtr(n.id), Children: idsOf(n.children)})
	}
	return ids
}

// followIDs gives the fields within n the names that their IDs have in a type. One whose name has
// gone to another ID gets a name that matches nothing. Where either side has no ID, names decide.
func (n *node) followIDs(given types.Type, ids []FieldID) {
	if !given.Kind().IsNested() || given.Kind() != n.typ.Kind() || n.typ.Name() != "" || len(ids) == 0 {
		return
	}
	if given.Kind() == types.KindStruct {
		for _, child := range n.children {
			child.name = nameByID(child, given.Fields(), ids)
		}
		n.typ = n.groupType()
	}
	children := vec.ChildTypes(given)
	for i, place := range format.MatchChildren(n.typ, given) {
		if place >= 0 && i < len(ids) {
			n.children[place].followIDs(children[i], ids[i].Children)
		}
	}
	n.followChildren()
}

func nameByID(n *node, fields types.Schema, ids []FieldID) string {
	own := lo.FromPtr(n.id)
	for i, field := range fields[:min(len(fields), len(ids))] {
		id := ids[i]
		isByID := own != 0 && id.ID != 0
		if isByID && id.ID == own || !isByID && slices.Contains(id.Names, n.name) {
			return field.Name
		}
	}
	for i, field := range fields[:min(len(fields), len(ids))] {
		isTaken := own != 0 && ids[i].ID != 0 || ids[i].Names != nil
		if isTaken && usertype.Fold(field.Name) == usertype.Fold(n.name) {
			return fmt.Sprintf("%s (field %d)", n.name, own)
		}
	}
	return n.name
}

// join applies the rest of a membership to a file whose columns are known.
func (f *file) join(m Membership) error {
	for i, row := range m.Deleted {
		if row < 0 || row >= f.Rows || i > 0 && row <= m.Deleted[i-1] {
			return fmt.Errorf("the deleted rows must be in rising order and below %d, but %d is not", f.Rows, row)
		}
	}
	f.deleted = m.Deleted
	if m.Position == "" {
		return nil
	}
	if slices.ContainsFunc(f.columns, func(n *node) bool { return n.name == m.Position }) {
		return fmt.Errorf("it has a column %q already: give the column of positions another name", m.Position)
	}
	f.columns = append(f.columns, &node{name: m.Position, typ: types.BigIntType, numbers: &rangeIndex{Step: 1}})
	return nil
}

// liveRows lists those of n rows that are not deleted, counting from a row of the file, or returns nil for all.
func (f *file) liveRows(a *vec.Arena, first int64, n int) []int32 {
	from, _ := slices.BinarySearch(f.deleted, first)
	to, _ := slices.BinarySearch(f.deleted, first+int64(n))
	if from == to {
		return nil
	}
	isDeleted := vec.Alloc[bool](a, n)
	for _, row := range f.deleted[from:to] {
		isDeleted[row-first] = true
	}
	return vec.Where(a, isDeleted, false)
}
