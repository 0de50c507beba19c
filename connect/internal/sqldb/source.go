package sqldb

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/weft/weft/connect/internal/lazy"
	"github.com/weft/weft/source"
)

// changing returns the source of a table or a query, whose columns each run learns afresh.
func (db *DB) changing(label string, locate func(context.Context) (Relation, error)) source.Snapshotter {
	return lazy.Source(label, func(ctx context.Context) (source.Source, error) {
		r, err := locate(ctx)
		if err != nil {
			return nil, err
		}
		r.Label = label
		return db.Open(ctx, r)
	})
}

// Table returns the source of a table.
func (db *DB) Table(parts []string) source.Snapshotter {
	return db.changing(db.label(parts), func(ctx context.Context) (Relation, error) {
		name, tables, err := db.resolve(ctx, parts)
		if err == nil && !slices.Contains(tables, name.Table) {
			err = fmt.Errorf("there is no such table; there are %s", someOf(slices.Sorted(slices.Values(tables))))
		}
		return Relation{Name: name}, err
	})
}

func (db *DB) label(parts []string) string {
	return fmt.Sprintf("table %s of %v", strings.Join(parts, "."), db)
}

// Query returns the source of a query. Its text may hold a secret, so plans leave it out.
func (db *DB) Query(query string, args []any) source.Source {
	query = strings.TrimRight(query, "; \t\r\n")
	return db.changing(fmt.Sprint("query of ", db), func(context.Context) (Relation, error) {
		if query == "" {
			return Relation{}, errors.New("it is empty")
		}
		return Relation{Query: query, Args: args}, nil
	})
}
