package sqldb

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/weft/weft/source"
	"github.com/weft/weft/types"
)

// A Mode says what a write does about a table that exists.
type Mode uint8

// The modes.
const (
	Create Mode = iota
	Append
	Replace
	Upsert
	// Recreate is a Replace of a table that has other columns. See [Write.Match].
	Recreate
)

// A Write is rows on their way to a table.
type Write struct {
	Name
	// Mode is Create if there is no table.
	Mode   Mode
	Schema types.Schema
	// Columns has the quoted name of each, as the table spells it.
	Columns []string
	// Key is the places of an upsert's key, also when it creates the table.
	Key []int

	typeNames []string // of the columns of a new table
	quote     func(string) string
	checks    []check
}

// Destination returns that of a write to a table.
func (db *DB) Destination(parts []string, mode Mode, key []string) source.Destination {
	return func(ctx context.Context, schema types.Schema) (source.Sink, error) {
		s := &sink{label: db.label(parts)}
		w, err := db.plan(ctx, parts, mode, key, schema)
		if err != nil {
			return nil, s.blame(err)
		}
		if s.Sink, err = db.Start(ctx, w); err != nil {
			return nil, s.blame(err)
		}
		s.write = w
		return s, nil
	}
}

func (db *DB) plan(ctx context.Context, parts []string, mode Mode, key []string, schema types.Schema) (*Write, error) {
	w := &Write{Mode: mode, Schema: schema, quote: db.Quote}
	if len(schema) == 0 {
		return nil, errors.New("the rows have no columns")
	}
	var names []string
	for _, f := range schema {
		if isNoName(f.Name) || slices.Contains(names, f.Name) {
			return nil, fmt.Errorf("each column needs a name of its own, and %q is none", f.Name)
		}
		names, w.Columns = append(names, f.Name), append(w.Columns, db.Quote(f.Name))
	}
	if mode == Upsert && len(key) == 0 {
		return nil, errors.New("an upsert needs a key")
	}
	for _, name := range key {
		i, err := findColumn(names, name)
		if err != nil {
			return nil, err
		}
		if i < 0 || slices.Contains(w.Key, i) {
			return nil, fmt.Errorf("the key %s must name different columns of the rows, which have %s", strings.Join(key, ", "), someOf(names))
		}
		w.Key, w.checks = append(w.Key, i), append(w.checks, check{i, hasNoNulls})
	}
	name, tables, err := db.resolve(ctx, parts)
	switch {
	case err != nil && !errors.Is(err, ErrNoFile):
		return nil, err
	case !slices.Contains(tables, name.Table):
		w.Mode = Create
	case mode == Create:
		return nil, existsError{}
	}
	w.Name = name
	return w, nil
}

type existsError struct{}

func (existsError) Error() string { return "it exists; choose a mode: append, replace or upsert" }
func (existsError) Unwrap() error { return fs.ErrExist }

// ErrNoFile is the error of a database that a write would create.
var ErrNoFile = fmt.Errorf("%w", fs.ErrNotExist)

func findColumn(names []string, name string) (int, error) {
	if i, err := find(names, name, strings.ToLower); i >= 0 || err != nil {
		return i, err
	}
	return find(names, name, func(name string) string { return strings.ReplaceAll(strings.ToLower(name), "_", "") })
}

// Match returns the place of each column among those of a table that exists. Values are checked
// against the types of those, unless they are void. It returns nil if the mode becomes Recreate.
func (w *Write) Match(table types.Schema) ([]int, error) {
	names := lo.Map(table, func(f types.Field, _ int) string { return f.Name })
	var places []int
	for _, f := range w.Schema {
		i, err := findColumn(names, f.Name)
		switch {
		case err != nil:
			return nil, err
		case w.Mode == Replace && (i < 0 || slices.Contains(places, i) || len(table) != len(w.Schema)):
			w.Mode = Recreate
			return nil, nil
		case i < 0:
			return nil, fmt.Errorf("it has no column %q; it has %s", f.Name, someOf(names))
		case slices.Contains(places, i):
			return nil, fmt.Errorf("two columns of the rows meet its column %q", names[i])
		}
		places = append(places, i)
	}
	for i, place := range places {
		w.Columns[i] = w.quote(names[place])
		if test := exactness(w.Schema[i].Type, table[place].Type); test != nil {
			w.checks = append(w.checks, check{i, test})
		}
	}
	return places, nil
}

// SparesOthers fails if removing the table's rows would harm another's. The query gives the name
// of each table that has a foreign key to this one, and what that does on a delete.
func (w *Write) SparesOthers(ctx context.Context, q Querier, query string, args ...any) error {
	references, err := q.Texts(ctx, query, args...)
	if err != nil {
		return err
	}
	for _, r := range references {
		if isChecked := r[1] == "NO ACTION" || r[1] == "RESTRICT"; w.Mode == Recreate || w.Mode == Replace && !isChecked {
			return fmt.Errorf("replacing it would harm the table %s, which has a foreign key to it; upsert instead", r[0])
		}
	}
	return nil
}

// A sink checks rows before the driver's sees them, and names the table in errors.
type sink struct {
	source.Sink
	label string
	write *Write
}

func (s *sink) blame(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("can't write the %s: %w", s.label, err)
}

func (s *sink) Commit() error            { return s.blame(s.Sink.Commit()) }
func (s *sink) NewWriter() source.Writer { return writer{s.Sink.NewWriter(), s} }

type writer struct {
	source.Writer
	sink *sink
}

func (w writer) Add(b source.Batch) (bool, error) {
	for _, c := range w.sink.write.checks {
		if err := c.test(b, c.column); err != nil {
			return false, w.sink.blame(w.sink.write.Blame(c.column, err))
		}
	}
	full, err := w.Writer.Add(b)
	return full, w.sink.blame(err)
}

func (w writer) Flush() (source.Piece, error) {
	piece, err := w.Writer.Flush()
	return source.Piece{Bytes: piece.Bytes, Write: func() error { return w.sink.blame(piece.Write()) }}, w.sink.blame(err)
}

// Blame names the column of an error.
func (w *Write) Blame(column int, err error) error {
	return fmt.Errorf("column %q: %w", w.Schema[column].Name, err)
}

// Encoders returns the way to write each column. It asks encoderOf for that and for the column's type
// in a new table, which is empty if the database has none.
func Encoders[E any](w *Write, encoderOf func(t types.Type, isKey bool) (typeName string, _ E)) ([]E, error) {
	return lo.MapErr(w.Schema, func(f types.Field, i int) (E, error) {
		name, encoder := encoderOf(f.Type, slices.Contains(w.Key, i))
		if name == "" {
			remedy := lo.Ternary(f.Type.Kind().IsNested(), "write to_json of it", "cast it to string")
			return encoder, w.Blame(i, fmt.Errorf("the database has no type for %v; %s", f.Type, remedy))
		}
		w.typeNames = append(w.typeNames, name)
		return encoder, nil
	})
}

// KindOf returns the kind as which a type is written. An IP address is its text, and not its stored bytes.
func KindOf(t types.Type) types.Kind {
	if t.Name() == "net/netip.Addr" {
		return types.KindString
	}
	return t.Kind()
}
