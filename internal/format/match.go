package format

import (
	"context"
	"fmt"
	"slices"
	"strconv"

	"github.com/samber/lo"

	"github.com/weft/weft/internal/base/fault"
	"github.com/weft/weft/internal/base/usertype"
	"github.com/weft/weft/internal/format/infer"
	"github.com/weft/weft/types"
)

// Match returns the place among a file's columns of each field of a schema, or -1. A field
// takes the column of its name, in any case, or else one that no field has and that folds alike.
// If two do, it takes neither, and the places come with an error.
func Match(schema types.Schema, columns []string) (places []int, err error) {
	names := make(Names, 2*len(columns))
	for i, name := range columns {
		names.Add(name, i)
	}
	places, taken := make([]int, len(schema)), make([]bool, len(columns))
	for i, f := range schema {
		places[i] = -1
		place, found := names.Find(f.Name)
		if !found {
			continue
		}
		taken[place] = true
		isExact := func(other types.Field) bool { return other.Name == columns[place] }
		if isExact(f) || !slices.ContainsFunc(schema, isExact) {
			places[i] = place
		}
	}
	if !slices.Contains(places, -1) {
		return places, nil
	}
	free := map[string][]int{}
	for i, name := range columns {
		if !taken[i] {
			free[usertype.Fold(name)] = append(free[usertype.Fold(name)], i)
		}
	}
	for i, f := range schema {
		switch rivals := free[usertype.Fold(f.Name)]; {
		case places[i] >= 0 || len(rivals) == 0:
		case len(rivals) > 1:
			err = fmt.Errorf("the schema's %q could be column %q or %q; spell it as one of them", f.Name, columns[rivals[0]], columns[rivals[1]])
		default:
			places[i] = rivals[0]
		}
	}
	return places, err
}

func matchesAny(schema types.Schema, columns []string) bool {
	places, err := Match(schema, columns)
	return err != nil || len(places) == 0 || slices.Max(places) >= 0
}

// NoneMatch returns the error of a given schema that would read a file as nothing but NULLs.
func NoneMatch(file string, schema types.Schema, columns []string) error {
	return fmt.Errorf("%s has none of the schema's names: it has %s, and the schema has %s", file, listNames(columns), listNames(columnNames(schema)))
}

func columnNames(schema types.Schema) []string {
	return lo.Map(schema, func(f types.Field, _ int) string { return f.Name })
}

func listNames(names []string) string {
	return someOf(lo.Map(names, func(name string, _ int) string { return strconv.Quote(fault.Shorten(name, 40)) }), 8)
}

// checkKeys fails if records have keys, and none of them, in any file, is in the given schema.
// The first rows of the file that is being opened nearly always settle it.
func (t *textFiles) checkKeys(ctx context.Context, file int, blocks *blockReader) error {
	if len(t.options.Schema) == 0 || !t.format.ExactNames || t.keysMatch.Load() {
		return nil
	}
	seen := infer.NewTable()
	// A fault is left to the scan, which names the right line.
	matches := func(syntax Syntax, b *Block) bool {
		err := syntax.Observe(b, &Observation{Table: seen, Projection: Projection{}})
		keys := fieldNames(seen)
		isBare := len(t.options.Schema) == 1 && slices.Equal(keys, []string{BareColumn})
		return err != nil || isBare || matchesAny(t.options.Schema, t.options.Struct.Rename(keys))
	}
	head, whole := blocks.peek(16 << 10)
	found := matches(blocks.syntax, head)
	for i := 0; i < len(t.files) && !found; i++ {
		switch {
		case i == file && whole:
		case t.files[i].once:
			found = true // there is no looking ahead
		default:
			found = t.anyBlock(ctx, i, matches)
		}
	}
	if !found && len(seen.Fields()) > 0 {
		return NoneMatch(t.files[file].name, t.options.Schema, fieldNames(seen))
	}
	t.keysMatch.Store(ctx.Err() == nil)
	return nil
}

// BareColumn holds the records of a JSON file whose records aren't objects.
const BareColumn = "value"

// anyBlock reports whether one of a file's blocks passes a test, or can't be read.
func (t *textFiles) anyBlock(ctx context.Context, file int, test func(Syntax, *Block) bool) bool {
	blocks, err := openBlocks(ctx, t.format, t.files[file], t.options, nil, nil)
	if err != nil {
		return true
	}
	defer blocks.Close()
	for ctx.Err() == nil {
		b, err := blocks.next()
		if b == nil {
			return err != nil
		}
		passed := test(blocks.syntax, b)
		b.release()
		if passed {
			return true
		}
	}
	return true
}

func fieldNames(table *infer.Shape) []string {
	return lo.Map(table.Fields(), func(field *infer.Shape, _ int) string { return field.Name })
}

// checkColumns is checkKeys for files that state their own schemas.
func (t *typedFiles) checkColumns(ctx context.Context, file int, own types.Schema) error {
	if t.options.Schema == nil || len(own) == 0 || t.columnsMatch.Load() {
		return nil
	}
	found := matchesAny(t.schema, t.options.Struct.Rename(columnNames(own)))
	for i := 0; i < len(t.files) && !found; i++ {
		other, err := t.load(ctx, i)
		if err != nil {
			return err
		}
		found = matchesAny(t.schema, t.options.Struct.Rename(columnNames(other.schema)))
	}
	if !found {
		return NoneMatch(t.files[file].name, t.schema, columnNames(own))
	}
	t.columnsMatch.Store(true)
	return nil
}
