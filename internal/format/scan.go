package format

import (
	"context"
	"errors"
	"slices"

	"github.com/samber/lo"

	"github.com/weft/weft/internal/base/fault"
	"github.com/weft/weft/internal/base/sched"
	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/format/native"
	"github.com/weft/weft/source"
)

// A scanner reads a table's files one after another.
type scanner struct {
	*table
	columns []origin        // a field is now a place among own's columns
	own     *source.Request // of the contents
	bad     *badRows
	caller  *sched.Worker // that opened it
	waits   bool          // for the user, since a file is a stream
	skip    func(source.Bounded) bool
	ahead   *headStart
	skipped map[int]bool // the files that have been ruled out

	opened  []source.Scanner
	file    int
	current source.Scanner
}

func (t *table) Scan(ctx context.Context, r *source.Request) (source.Scanner, error) {
	s := &scanner{table: t, file: -1, bad: &badRows{options: &t.options}, caller: sched.Current(ctx), skip: r.Skip, skipped: map[int]bool{}}
	s.waits = slices.ContainsFunc(t.files, func(e *entry) bool { return e.once })
	s.own = restate(r, func(column int) counterpart {
		if from := t.origins[column]; from.ByFile == nil {
			return counterpart{column: from.Field, isSame: true}
		}
		return counterpart{column: -1}
	})
	next := 0
	for _, column := range r.Columns {
		from := t.origins[column]
		s.columns = append(s.columns, origin{from.ByFile, next})
		if from.ByFile == nil {
			next++
		}
	}
	if r.Limit == 0 {
		s.ahead = newHeadStart(ctx, t.files, s.startFile)
	}
	// Text is read in order to be divided, and a file that has failed may yet be pruned.
	hasFailed := func(e *entry) bool { return e.failure != nil }
	if len(r.Order) == 0 || t.format.Sniff != nil || s.waits || slices.ContainsFunc(t.files, hasFailed) {
		return s, nil
	}
	splits, err := native.List(ctx, s)
	if err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return listedScanner{source.Splits(splits...), s}, nil
}

// A listedScanner has all of a table's splits at hand, so that a top-k can choose among them.
type listedScanner struct {
	source.Counted
	files *scanner
}

func (s listedScanner) Close() error { return s.files.Close() }

func (s *scanner) Next(ctx context.Context) (part source.Split, err error) {
	if !s.waits && s.files[0].object == nil {
		return s.next(ctx)
	}
	err = sched.Current(ctx).Await(func() error {
		part, err = s.next(ctx)
		return err
	})
	return part, err
}

func (s *scanner) next(ctx context.Context) (source.Split, error) {
	for {
		if s.current != nil {
			switch part, err := s.current.Next(ctx); {
			case err != nil:
				return nil, fault.InFile(s.files[s.file].name, 0, err)
			case part != nil:
				return forwardPrefetch(&fileSplit{part, s.table, s.columns, s.file}, part), nil
			}
			s.current = nil
		}
		if s.file+1 == len(s.files) {
			return nil, nil
		}
		s.file++
		if s.skips(s.file) {
			continue
		}
		s.ahead.reach(s.file)
		if err := errors.Join(s.files[s.file].failure, ctx.Err()); err != nil {
			return nil, err
		}
		opened, err := s.contents.open(ctx, s.file, s.own, s.bad)
		if err != nil {
			return nil, fault.InFile(s.files[s.file].name, 0, err)
		}
		s.current = opened
		if !s.format.NeedsNoClose {
			s.opened = append(s.opened, opened)
		}
	}
}

// skips rules a file out by its path. The query counts that, so it is asked only once.
func (s *scanner) skips(file int) bool {
	if !s.skipped[file] && s.skip != nil && len(s.own.Columns) < len(s.columns) && s.skip(&fileSplit{table: s.table, file: file}) {
		s.skipped[file] = true
	}
	return s.skipped[file]
}

type boundedSplit interface {
	source.Split
	source.Bounded
}

// forwardPrefetch makes a split a [source.Prefetcher] if the one that it wraps is.
func forwardPrefetch(outer boundedSplit, inner source.Split) source.Split {
	if far, ok := inner.(source.Prefetcher); ok {
		return farSplit{outer, far}
	}
	return outer
}

type farSplit struct {
	boundedSplit
	inner source.Prefetcher
}

func (p farSplit) Prefetch(ctx context.Context) (int64, func()) { return p.inner.Prefetch(ctx) }

func (s *scanner) Close() (err error) {
	s.ahead.close()
	for _, opened := range s.opened {
		err = errors.Join(err, opened.Close())
	}
	s.bad.report()
	s.warnings.tell(s.caller)
	return err
}

// A fileSplit adds the columns from a file's path to a part of the file. With no part, it
// has the bounds of the whole.
type fileSplit struct {
	source.Split
	table   *table
	columns []origin
	file    int
}

func (p *fileSplit) Read(ctx context.Context, out *source.Output) error {
	a, emit := native.Unpack(out)
	var constants []*vec.Vector
	places, next := make([]int, len(p.columns)), lo.CountBy(p.columns, func(c origin) bool { return c.ByFile == nil })
	for i, c := range p.columns {
		places[i] = c.Field
		if c.ByFile != nil {
			places[i] = next + len(constants)
			constants = append(constants, vec.Slice(nil, c.ByFile, p.file, p.file+1))
		}
	}
	var refusal error // is no fault of the file's
	err := native.Read(ctx, p.Split, a, nil, func(b *vec.Batch) error {
		if constants != nil {
			more := a.Vectors(len(constants))
			for i, value := range constants {
				more[i] = vec.Repeat(a, value, b.Len)
			}
			b = b.With(more...).Pick(places)
		}
		refusal = emit(b)
		return refusal
	})
	if refusal != nil || ctx.Err() != nil {
		return err
	}
	return fault.InFile(p.table.files[p.file].name, 0, err)
}

func (p *fileSplit) Bounds(column int) source.Bounds {
	from := p.table.origins[column]
	if from.ByFile == nil {
		return native.BoundsOf(p.Split, from.Field)
	}
	return boundsAt(from.ByFile, p.file)
}

// boundsAt returns those of one row.
func boundsAt(v *vec.Vector, row int) source.Bounds {
	if v.IsNull(row) {
		return source.Bounds{NoValues: true}
	}
	value := native.Value(vec.Slice(nil, v, row, row+1))
	return source.Bounds{Min: value, Max: value, NoNulls: true}
}
