package format

import (
	"context"
	"errors"
	"runtime"
	"strings"

	"github.com/samber/lo"

	"github.com/weft/weft/internal/base/memory"
	"github.com/weft/weft/internal/base/sched"
	"github.com/weft/weft/internal/format/infer"
	"github.com/weft/weft/source"
	"github.com/weft/weft/types"
)

// A listing is the files that one run has found, before it asks for their columns. If
// they are text whose types must be inferred, it is the run's snapshot.
type listing struct {
	whole
	from     *pathSource
	find     func(context.Context) ([]*entry, error)
	listed   *table // is never described, and holds the files open
	attempts int
}

var _ source.Inferrer = (*listing)(nil)

func (s *pathSource) newListing(ctx context.Context, find func(context.Context) ([]*entry, error)) (*listing, error) {
	l := &listing{from: s, find: find}
	l.infer = l.Infer
	return l, l.list(ctx)
}

// list starts again if a file is replaced or removed meanwhile.
func (l *listing) list(ctx context.Context) error {
	for {
		l.listed = &table{name: l.from.input.name, warnings: l.from.warnings}
		err := l.from.fill(ctx, l.listed, l.find)
		if err == nil {
			return nil
		}
		_ = l.listed.Close()
		if !l.triesAgain(ctx, err) {
			return err
		}
	}
}

// triesAgain takes any change for a replacement, since a new file may get the number of the old.
func (l *listing) triesAgain(ctx context.Context, failure error) bool {
	const mostAttempts = 10
	l.attempts++
	return l.attempts < mostAttempts && errors.Is(failure, errChanged) && ctx.Err() == nil
}

// newTable returns one that has yet to be described.
func (l *listing) newTable() *table {
	t := *l.listed
	t.held = nil
	t.files = lo.Map(t.files, func(e *entry, _ int) *entry { return new(*e) })
	return &t
}

// describe lists the files anew if one is replaced or removed before it has their columns.
func (l *listing) describe(ctx context.Context, projection Projection, need source.Need) (*table, error) {
	pool, workers := memory.FromContext(ctx), runtime.GOMAXPROCS(0)
	if pool != nil {
		workers = pool.Workers
	}
	defer l.from.warnings.tell(sched.Current(ctx))
	for {
		t := l.newTable()
		t.projection = projection
		if need.AllRows && !t.options.SkipBadRows {
			t.keeper = newKeeper(pool, t.files, need.Collected)
		}
		err := l.from.describe(ctx, t, workers)
		if err == nil {
			l.from.remember(t)
			return t, nil
		}
		_ = t.Close()
		if !l.triesAgain(ctx, err) {
			return nil, err
		}
		_ = l.listed.Close()
		if err := l.list(ctx); err != nil {
			return nil, err
		}
	}
}

// intoTable ends the listing, and returns a table that has all the types and holds the files.
func (l *listing) intoTable(ctx context.Context) (*table, error) {
	t, err := l.describe(ctx, nil, source.Need{})
	if err != nil {
		_ = l.Close()
		return nil, err
	}
	t.held, l.listed.held = l.listed.held, nil
	return t, nil
}

func (l *listing) String() string { return l.from.String() }

func (l *listing) Close() error { return l.listed.Close() }

func (l *listing) Infer(ctx context.Context, need source.Need) (source.Source, error) {
	var projection Projection
	if !need.AllColumns {
		projection = lo.SliceToMap(need.Columns, func(name string) (string, bool) { return strings.ToLower(name), true })
	}
	t, err := l.describe(ctx, projection, need)
	if err != nil {
		return nil, err
	}
	return t, nil
}

// Draft goes by the first rows of the first file.
func (l *listing) Draft(ctx context.Context) (types.Schema, error) {
	t := *l.listed
	own, err := t.draft(ctx)
	if err != nil {
		return nil, err
	}
	fromPaths, err := t.pathColumns()
	if err != nil {
		return nil, err
	}
	return t.arrange(own, fromPaths)
}

func (t *table) draft(ctx context.Context) (schema types.Schema, err error) {
	const sample = 64 << 10
	e, o := t.files[0], t.options
	if earlier := e.draft.Load(); earlier != nil {
		return *earlier, nil
	}
	o.Warn = nil // a pass may read the file in another way
	found := Observation{Table: infer.NewTable()}
	err = sched.Work(ctx, func(context.Context, *sched.Worker) error {
		blocks, err := openBlocks(ctx, t.format, e, &o, nil, nil)
		if err != nil {
			return err
		}
		defer blocks.Close()
		defer blocks.rest.release()
		head, _ := blocks.peek(sample)
		return blocks.syntax.Observe(head, &found)
	})
	if err != nil {
		return nil, err
	}
	schema = infer.Schema(found.Table.Plans(func(string, string) {}))
	e.draft.Store(&schema)
	return schema, nil
}
