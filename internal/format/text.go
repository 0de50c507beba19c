package format

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"

	"github.com/samber/lo"

	"github.com/weft/weft/internal/base/sched"
	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/format/infer"
	"github.com/weft/weft/internal/format/native"
	"github.com/weft/weft/source"
	"github.com/weft/weft/types"
)

// textFiles are the contents of files of text. Their types are inferred as if they were one.
type textFiles struct {
	format     *Format
	name       string
	files      []*entry
	options    *Options
	projection Projection // the columns to infer the types of
	keeper     *keeper
	plans      []infer.Plan

	quotings  []Quoting // of each file, if they were surveyed
	keysMatch atomic.Bool
}

func (t *textFiles) describe(ctx context.Context, workers int) (description, error) {
	if given := t.options.Schema; given != nil {
		var rows int64
		const usualFieldBytes = 8
		for _, f := range given {
			t.plans = append(t.plans, infer.Plan{Name: f.Name, Type: f.Type})
		}
		for _, e := range t.files {
			if e.once {
				return description{schema: given}, nil
			}
			rows += e.size / int64(usualFieldBytes*max(len(given), 1))
		}
		return description{given, source.About(rows)}, nil
	}
	table, rows, err := t.unite(ctx, t.projection, workers)
	if err == nil && t.projection != nil && slices.ContainsFunc(table.Fields(), (*infer.Shape).DependsOnOthers) {
		table, rows, err = t.unite(ctx, nil, workers)
	}
	if err != nil {
		return description{}, err
	}
	t.plans = table.Plans(func(path, message string) { t.options.Warnf("%s: column %q %s", t.name, path, message) })
	for i, p := range t.plans {
		if !t.projection.Has(p.Name) {
			t.plans[i] = infer.Plan{Name: p.Name, Type: types.VoidType, Unread: true}
		}
	}
	if len(t.plans) == 0 && rows == 0 {
		t.options.Warnf("%s is empty, and so has no columns", t.name)
	}
	return description{infer.Schema(t.plans), source.About(rows)}, nil
}

// unite returns all the files' columns, with the evidence of those that are wanted.
func (t *textFiles) unite(ctx context.Context, projection Projection, workers int) (table *infer.Shape, rows int64, err error) {
	surveys := make([]*survey, len(t.files))
	err = describeEach(ctx, t.format, t.files, workers, func(ctx context.Context, i, workers int) (err error) {
		surveys[i], err = t.survey(ctx, i, projection, workers)
		return err
	})
	if err != nil {
		return nil, 0, err
	}
	if err := t.checkHeaders(surveys); err != nil {
		return nil, 0, err
	}
	table, names := infer.NewTable(), Names{}
	t.quotings = make([]Quoting, len(surveys))
	for i := range surveys {
		if t.files[i].failure != nil {
			continue
		}
		for _, field := range surveys[i].table.Fields() {
			name := field.Name
			if earlier, found := names.Find(name); found && !t.format.ExactNames {
				name = table.Fields()[earlier].Name
			}
			into, place := table.Field(name, 0)
			if projection.Has(name) {
				into.Merge(field)
			}
			names.Add(name, place)
		}
		rows += surveys[i].rows
		t.quotings[i] = surveys[i].quoting
	}
	return table, rows, checkWidth(t.name, table)
}

func (t *textFiles) open(ctx context.Context, file int, r *source.Request, bad *badRows) (source.Scanner, error) {
	plans := lo.Map(r.Columns, func(column, _ int) infer.Plan { return narrowed(t.plans[column], r.Fields[column]) })
	if kept := t.keeper.take(file); kept != nil {
		if kept.fits(plans) {
			return &keptScanner{keptFile: kept, table: t, file: file, plans: plans}, nil
		}
		t.keeper.free(kept.size)
	}
	blocks, err := t.openBlocks(ctx, file, bad)
	if err != nil {
		return nil, err
	}
	if err := t.checkKeys(ctx, file, blocks); err != nil {
		return nil, errors.Join(err, blocks.Close())
	}
	s := &textScanner{blockReader: blocks, plans: plans}
	// Which rows are skipped must not depend on which columns a query reads.
	if t.options.SkipBadRows && (t.options.Schema != nil || t.format.ExactNames) {
		s.plans, s.pick = t.plans, append([]int{}, r.Columns...)
	}
	return s, nil
}

// openBlocks starts a scan of one file.
func (t *textFiles) openBlocks(ctx context.Context, file int, bad *badRows) (*blockReader, error) {
	var known *preface
	if s := t.files[file].survey.Load(); s != nil {
		known = &s.preface
	}
	return openBlocks(ctx, t.format, t.files[file], t.optionsOf(file), bad, known)
}

// narrowed returns a plan that reads only the fields at the ends of some paths, or all if there are none.
func narrowed(p infer.Plan, paths []source.Path) infer.Plan {
	if len(paths) == 0 || !p.Type.Kind().IsNested() || p.Type.Name() != "" || slices.ContainsFunc(paths, func(path source.Path) bool { return len(path) == 0 }) {
		return p
	}
	p.Children = slices.Clone(p.Parts())
	if last := len(p.Children) - 1; p.Type.Kind() != types.KindStruct {
		p.Children[last] = narrowed(p.Children[last], paths)
		return p
	}
	for i, field := range p.Children {
		within := lo.FilterMap(paths, func(path source.Path, _ int) (source.Path, bool) { return path[1:], path[0] == field.Name })
		p.Children[i] = narrowed(field, within)
		p.Children[i].Unread = len(within) == 0
	}
	return p
}

type textScanner struct {
	*blockReader
	plans []infer.Plan
	pick  []int // of the decoded columns; nil for all
}

func (s *textScanner) Next(context.Context) (source.Split, error) {
	b, err := s.next()
	if b == nil || err != nil {
		return nil, err
	}
	return textSplit{s, b}, nil
}

type textSplit struct {
	scanner *textScanner
	block   *Block
}

func (p textSplit) Read(ctx context.Context, out *source.Output) error {
	a, emit := native.Unpack(out)
	defer p.block.release()
	p.block.worker = sched.Current(ctx)
	if err := p.block.checkEncoding(); err != nil {
		return err
	}
	return p.scanner.syntax.Decode(p.block, p.scanner.plans, a, func(b *vec.Batch) error {
		if p.scanner.pick != nil {
			b = b.Pick(p.scanner.pick)
		}
		return emit(b)
	})
}
