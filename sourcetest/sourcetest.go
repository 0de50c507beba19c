// Package sourcetest checks that a source, a sink or a store keeps the contract of package
// source. A broken promise may lose rows only under some filter, so an ordinary test can miss it.
//
//	if err := sourcetest.Source(t.Context(), orders); err != nil {
//		t.Error(err)
//	}
//
// Each check returns the first fault that it finds.
package sourcetest

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/samber/lo"

	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/format/native"
	"github.com/weft/weft/source"
	"github.com/weft/weft/types"
)

// Source scans s in many ways, and holds each to a plain scan: with fewer columns, with filters
// and conditions on its own values, with a limit, and stopped early. It checks whatever statistics,
// summaries, bounds, shards and inferred types s offers. The rows are held in memory,
// and should include NULLs and several splits.
func Source(ctx context.Context, s source.Source) error {
	return open(ctx, s, func(t *table) error {
		if t.all.Len == 0 {
			return errors.New("it has no rows to check it on")
		}
		if err := t.check(); err != nil {
			return err
		}
		return t.inferrer()
	})
}

func (t *table) check() error {
	for _, check := range []func() error{t.stops, t.columns, t.fields, t.filters, t.conditions, t.order, t.statistics, t.summaries, t.bounds, t.shards} {
		if err := check(); err != nil {
			return err
		}
	}
	return nil
}

// A table is a source, with what a plain scan of it gave.
type table struct {
	ctx    context.Context
	source source.Source
	schema types.Schema
	splits []splitRows
	all    vec.Chunk
}

// open calls use with s as it is now.
func open(ctx context.Context, s source.Source, use func(*table) error) (err error) {
	defer func(name string) {
		if err != nil {
			err = fmt.Errorf("%s: %w", name, err)
		}
	}(s.String())
	if changing, ok := s.(source.Snapshotter); ok {
		if s, err = changing.Snapshot(ctx); err != nil {
			return err
		}
		if closer, ok := s.(io.Closer); ok {
			defer func() { err = errors.Join(err, closer.Close()) }()
		}
	}
	t := &table{ctx: ctx, source: s}
	if t.schema, err = s.Schema(ctx); err != nil {
		return err
	}
	if t.splits, err = scan(ctx, s, t.everything()); err != nil {
		return err
	}
	t.all = concatenate(t.schema, t.splits)
	return use(t)
}

func (t *table) everything() *source.Request {
	return source.Project(t.schema, lo.Range(len(t.schema))...)
}

// expect checks that a scan gives all of the needed rows, and none but the allowed.
// Both are given by their numbers in the plain scan.
func (t *table) expect(what string, r *source.Request, needed, allowed []int) error {
	splits, err := scan(t.ctx, t.source, r)
	if err == nil {
		err = compare(concatenate(r.Schema, splits), pick(t.all, r.Columns), needed, allowed)
	}
	if err != nil {
		return fmt.Errorf("a scan %s: %w", what, err)
	}
	return nil
}

func (t *table) expectAll(what string, r *source.Request) error {
	return t.expect(what, r, lo.Range(t.all.Len), lo.Range(t.all.Len))
}

var errEnough = errors.New("the query has enough rows")

// stops ends scans early, as a LIMIT or a failure does. The checks after it show any harm done.
func (t *table) stops() error {
	for _, reads := range []bool{false, true} {
		r := t.everything()
		scanner, err := t.source.Scan(t.ctx, r)
		if err != nil {
			return err
		}
		split, err := scanner.Next(t.ctx)
		if reads && split != nil {
			err = errors.Join(err, t.refuse(split, r))
		}
		if err := errors.Join(err, scanner.Close()); err != nil {
			return fmt.Errorf("a scan that is stopped: %w", err)
		}
	}
	return nil
}

func (t *table) refuse(split source.Split, r *source.Request) error {
	batches := 0
	err := native.Read(t.ctx, split, new(vec.Arena), r.Schema, func(*vec.Batch) error {
		batches++
		return errEnough
	})
	switch {
	case batches > 1 || batches == 1 && !errors.Is(err, errEnough):
		return errors.New("a split must return its output's error, and at once")
	case batches == 0:
		return err
	}
	return nil
}

func (t *table) columns() error {
	again, err := t.source.Schema(t.ctx)
	if err != nil {
		return err
	}
	if !slices.Equal(again, t.schema) {
		return fmt.Errorf("its schema was %v, and then %v", t.schema, again)
	}
	reversed := lo.Range(len(t.schema))
	slices.Reverse(reversed)
	for _, columns := range append(lo.Chunk(reversed, 1), reversed, nil) {
		if err := t.expectAll(fmt.Sprintf("of the columns %v", columns), source.Project(t.schema, columns...)); err != nil {
			return err
		}
	}
	return nil
}

// fields asks for each field of each struct alone.
func (t *table) fields() error {
	for column, c := range t.schema {
		for i, field := range c.Type.Fields() {
			r := source.Project(t.schema, column)
			r.Fields = map[int][]source.Path{column: {{field.Name}}}
			only := func(structs *vec.Vector) vec.Chunk {
				return vec.Chunk{Len: structs.Len, Cols: []*vec.Vector{vec.Flatten(nil, structs).Child(i)}}
			}
			splits, err := scan(t.ctx, t.source, r)
			if err == nil {
				all := lo.Range(t.all.Len)
				err = compare(only(concatenate(r.Schema, splits).Cols[0]), only(t.all.Cols[column]), all, all)
			}
			if err != nil {
				return fmt.Errorf("a scan of the field %s.%s: %w", c.Name, field.Name, err)
			}
		}
	}
	return nil
}

// order checks that a wish for an order loses no row.
func (t *table) order() error {
	for column, c := range t.schema {
		for _, descending := range []bool{false, true} {
			r := t.everything()
			r.Order = []source.SortKey{{Column: column, Descending: descending}}
			if err := t.expectAll("in the order of "+c.Name, r); err != nil {
				return err
			}
		}
	}
	return nil
}

func (t *table) shards() error {
	portable, ok := t.source.(source.Portable)
	if !ok {
		return nil
	}
	for _, n := range []int{1, 3} {
		r := t.everything()
		scheme, shards, err := portable.Shards(t.ctx, r, n)
		if err != nil {
			return err
		}
		restore := source.Lookup(scheme).Restore
		if restore == nil {
			return fmt.Errorf("no driver of the scheme %q restores its shards", scheme)
		}
		if len(shards) > n {
			return fmt.Errorf("it gave %d shards, when asked for at most %d", len(shards), n)
		}
		var splits []splitRows
		for _, shard := range shards {
			restored, err := restore(shard)
			if err != nil {
				return fmt.Errorf("restoring a shard: %w", err)
			}
			own, err := scan(t.ctx, restored, r)
			if err != nil {
				return fmt.Errorf("a scan of a shard: %w", err)
			}
			splits = append(splits, own...)
		}
		all := lo.Range(t.all.Len)
		if err := compare(concatenate(t.schema, splits), t.all, all, all); err != nil {
			return fmt.Errorf("its %d shards together: %w", len(shards), err)
		}
	}
	return nil
}
