package format

import (
	"context"
	"fmt"

	"github.com/weft/weft/internal/format/native"
	"github.com/weft/weft/source"
	"github.com/weft/weft/types"
)

// A Fitted is one file as a table.
type Fitted interface {
	source.Statistics
	source.Selector
	source.Summarizer
}

// Fit gives an opened file a schema, unless that is nil. Where the file lacks a column, it takes
// the constant of that name, or else NULL.
func Fit(ctx context.Context, f *Format, name string, file source.Statistics, schema types.Schema, constants map[string]source.Value) (Fitted, error) {
	t := &table{name: name, format: f, options: Options{Schema: schema}, files: []*entry{{version: &version{name: name, table: file}}}}
	if err := t.describe(ctx, 1); err != nil {
		return nil, err
	}
	typed := t.contents.(*typedFiles)
	typed.columnsMatch.Store(true) // a table may well have dropped all that an old file has
	places, err := typed.placesIn(typed.described[0])
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	for i, column := range t.schema {
		switch value := constants[column.Name]; {
		case value.IsZero() || places[i] >= 0:
		case value.Type() != column.Type:
			return nil, fmt.Errorf("%s: column %q is %v, but its constant is %v", name, column.Name, column.Type, value.Type())
		default:
			t.origins[i].ByFile = native.Vector(value)
		}
	}
	return t, nil
}
