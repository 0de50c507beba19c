package parquet

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/weft/weft/internal/format"
	"github.com/weft/weft/internal/format/native"
	"github.com/weft/weft/source"
	"github.com/weft/weft/types"
)

// A MemberSink writes a file that is to be a part of a table.
type MemberSink struct {
	*sink
	fields []FieldStatistics
}

// NewMemberSink starts a file whose columns have IDs, and whose footer has further metadata.
func NewMemberSink(w io.Writer, schema types.Schema, o *format.Options, ids []FieldID, metadata map[string]string) (*MemberSink, error) {
	started, err := newSink(w, schema, o)
	if err != nil {
		return nil, err
	}
	s := started.(*sink)
	if err := setIDs(s.columns, ids); err != nil {
		return nil, err
	}
	for _, key := range slices.Sorted(maps.Keys(metadata)) {
		if slices.ContainsFunc(s.footer.KeyValues, func(pair keyValue) bool { return pair.Key == key }) {
			return nil, fmt.Errorf("the metadata key %q is one that weft writes itself", key)
		}
		s.footer.KeyValues = append(s.footer.KeyValues, keyValue{key, metadata[key]})
	}
	return &MemberSink{s, s.sumUpFields()}, nil
}

func setIDs(nodes []*node, ids []FieldID) error {
	if len(ids) > 0 && len(ids) != len(nodes) {
		return errors.New("the field IDs don't have the shape of the schema")
	}
	for i, id := range ids {
		*nodes[i].id = id.ID
		if err := setIDs(nodes[i].children, id.Children); err != nil {
			return err
		}
	}
	return nil
}

// FieldStatistics sum up a leaf's chunks.
type FieldStatistics struct {
	ID           int32
	Bytes, Nulls int64
	Bounds       source.Bounds
}

// Statistics describes what has been written: the rows, and the leaves that have an ID and are not repeated.
func (s *MemberSink) Statistics() (rows int64, fields []FieldStatistics) {
	return s.footer.Rows, slices.Clone(s.fields)
}

// sumUpFields returns statistics that each row group will bring up to date.
func (s *sink) sumUpFields() (fields []FieldStatistics) {
	var leaves []*leaf
	for _, column := range s.columns {
		for _, l := range column.leaves {
			if !l.isRemainders && !l.isRepeated() && *l.id != 0 {
				leaves = append(leaves, l)
				fields = append(fields, FieldStatistics{ID: *l.id, Bounds: source.Bounds{NoNulls: true, NoValues: true}})
			}
		}
	}
	written := &file{footer: s.footer}
	s.observe = func(g *rowGroup) {
		for i, l := range leaves {
			f, m := &fields[i], &g.Chunks[l.index].Meta
			f.Bytes, f.Nulls = f.Bytes+m.CompressedBytes, f.Nulls+m.Statistics.Nulls.V
			f.Bounds = format.Cover(f.Bounds, native.Bounds(written.boundsIn(&m.Statistics, g.Rows, l.node)))
		}
	}
	return fields
}
