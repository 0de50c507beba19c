package format

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"sync"

	"github.com/samber/lo"

	"github.com/weft/weft/internal/base/calendar"
	"github.com/weft/weft/internal/base/fault"
	"github.com/weft/weft/internal/base/sched"
	"github.com/weft/weft/source"
	"github.com/weft/weft/types"
)

// A pathSource is the table at a path, for as long as a frame lasts. Each run lists its files
// anew, and makes a [table] of them. What was learnt of a file stays with its [version].
type pathSource struct {
	input      Input
	options    Options
	recognizer recognizer
	format     *Format // nil if the files are to tell
	optionsFor func(*Format) (Options, error)
	warnings   *warnings     // nil if nobody listens
	inferring  chan struct{} // is full while a run infers types, so that others wait for its findings

	mu       sync.Mutex
	versions map[string]*version // of the latest listing
	history  history
}

// NewSource returns the table in the files at a path, without reading them yet. It knows
// the files of the other formats for what they are.
func NewSource(f *Format, path string, o Options, others ...*Format) source.Source {
	s := newPathSource(append([]*Format{f}, others...), path, o, func(*Format) (Options, error) { return o, nil })
	s.format = f
	return s
}

// Detect is [NewSource] for whichever format each run finds at the path. Of o it uses what
// all formats share, and it asks optionsFor for the rest.
func Detect(formats []*Format, path string, o Options, optionsFor func(*Format) (Options, error)) source.Source {
	return newPathSource(formats, path, o, optionsFor)
}

func newPathSource(formats []*Format, path string, o Options, optionsFor func(*Format) (Options, error)) *pathSource {
	var held *warnings
	if o.Warn != nil {
		held = &warnings{warn: o.Warn, seen: map[string]bool{}}
		o.Warn = held.add
	}
	return &pathSource{
		input: o.input(path), options: o, optionsFor: optionsFor, warnings: held, inferring: make(chan struct{}, 1),
		recognizer: recognizer{formats: formats, encoded: o.Encoding != nil},
	}
}

func (s *pathSource) String() string { return s.kind() + " " + s.input.name }

// kind names the format, as far as that is known without a look at the files.
func (s *pathSource) kind() string {
	if s.format != nil {
		return s.format.Name
	}
	if f := s.recognizer.byExtension(s.input.name); f != nil {
		return f.Name
	}
	return "data"
}

// Schema and Scan are for a caller that takes no snapshot.
func (s *pathSource) Schema(ctx context.Context) (types.Schema, error) {
	t, err := s.snapshot(ctx)
	if err != nil {
		return nil, err
	}
	return t.schema, t.Close()
}

func (s *pathSource) Scan(ctx context.Context, r *source.Request) (source.Scanner, error) {
	t, err := s.snapshot(ctx)
	if err != nil {
		return nil, err
	}
	defer t.Close()
	return t.Scan(ctx, r)
}

func (s *pathSource) Snapshot(ctx context.Context) (source.Source, error) {
	if s.input.url != "" {
		return s.snapshotStore(ctx)
	}
	return s.snapshotOf(ctx, s.input.list)
}

func (s *pathSource) snapshotOf(ctx context.Context, find func(context.Context) ([]*entry, error)) (source.Source, error) {
	l, err := s.newListing(ctx, find)
	if err != nil {
		return nil, err
	}
	// Which rows are skipped must not depend on which columns a query reads.
	if o := &l.listed.options; l.listed.format.Sniff != nil && o.Schema == nil && !o.SkipBadRows {
		return l, nil
	}
	t, err := l.intoTable(ctx)
	if err != nil {
		return nil, err
	}
	return t, nil
}

func (s *pathSource) snapshot(ctx context.Context) (*table, error) {
	l, err := s.newListing(ctx, s.input.list)
	if err != nil {
		return nil, err
	}
	return l.intoTable(ctx)
}

// fill lists a table's files, and finds their format.
func (s *pathSource) fill(ctx context.Context, t *table, find func(context.Context) ([]*entry, error)) error {
	found, err := find(ctx)
	if err != nil {
		return err
	}
	t.unread, t.files = lo.FilterReject(found, func(e *entry, _ int) bool { return e.isUnread })
	if len(t.files) == 0 {
		return fault.New("PATH_NOT_FOUND", "%s has no %s files: %w", t.name, s.kind(), fs.ErrNotExist)
	}
	s.recall(t.files, len(t.unread) > 0)
	if err := s.secure(ctx, t); err != nil {
		return err
	}
	t.format = s.format
	if t.format == nil {
		if t.format, err = s.recognizer.choose(ctx, t.files); err != nil {
			return err
		}
	}
	if err := s.recognizer.check(ctx, t.files, t.format); err != nil {
		return err
	}
	if t.options, err = s.optionsFor(t.format); err != nil {
		return err
	}
	t.options.Warn, t.options.Zone = s.options.Warn, cmp.Or(t.options.Zone, calendar.FromContext(ctx))
	return nil
}

// recall gives each file that hasn't changed the version that earlier runs have learnt of.
func (s *pathSource) recall(files []*entry, isPartial bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	versions := s.versions
	if !isPartial || versions == nil {
		versions = make(map[string]*version, len(files))
	}
	for _, e := range files {
		if earlier := s.versions[e.name]; earlier != nil && earlier.isSame(e.version) {
			e.version = earlier
		}
		versions[e.name] = e.version
	}
	s.versions = versions
}

func (s *pathSource) forget(v *version) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.versions[v.name] == v {
		delete(s.versions, v.name)
	}
}

// maxHeld is the most files that a table may have, and keep them open for a whole run.
const maxHeld = 16

// secure makes sure that the scan will find the files that the schema is learnt from.
func (s *pathSource) secure(ctx context.Context, t *table) (err error) {
	for _, e := range t.files {
		switch learns := s.options.Schema == nil; {
		case e.once && learns:
			e.version, err = e.spooled(ctx)
		case e.onHost && len(t.files) <= maxHeld && (learns || len(e.folders) == 0):
			err = s.hold(t, e.version)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *pathSource) hold(t *table, v *version) error {
	h, err := v.hold()
	if errors.Is(err, errReplaced) {
		return v.named(err)
	}
	if err != nil {
		return nil //nolint:nilerr // whoever reads the file will say so, and it may be pruned
	}
	t.held = append(t.held, h)
	x := v.extent.Load()
	if x == nil {
		_, err = v.measure(h)
		return v.named(err)
	}
	// Clocks are coarse, and copies may keep their times, so a stamp can outlast its content.
	if errors.Is(x.checkEdges(h.at), errChanged) {
		s.forget(v)
		return v.named(errReplaced)
	}
	return nil
}

// describe lets one run infer types at a time, but for a run that may not wait for another.
func (s *pathSource) describe(ctx context.Context, t *table, workers int) error {
	isNew := func(e *entry) bool { return !e.survey.Load().covers(t.projection) }
	if t.format.Sniff == nil || t.options.Schema != nil || !slices.ContainsFunc(t.files, isNew) || sched.IsNested(ctx) {
		return t.describe(ctx, workers)
	}
	select {
	case s.inferring <- struct{}{}:
		defer func() { <-s.inferring }()
		return t.describe(ctx, workers)
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (s *pathSource) remember(t *table) {
	s.mu.Lock()
	defer s.mu.Unlock()
	t.drift = s.history.add(t)
}

// A history is what the latest run found, so that an error can name the files that changed a table's columns.
type history struct {
	schema types.Schema
	files  []*version
	drift  string
}

// add returns what last changed the columns, or "".
func (h *history) add(t *table) string {
	files := lo.Map(t.files, func(e *entry, _ int) *version { return e.version })
	isSame := func(a, b types.Field) bool {
		return a.Name == b.Name && (a.Type == b.Type || a.Type == types.VoidType || b.Type == types.VoidType)
	}
	schema := slices.Clone(t.schema)
	switch {
	case h.files == nil:
	case slices.Equal(h.files, files) && len(h.schema) == len(schema):
		for i, f := range schema {
			if f.Type == types.VoidType { // this run had no use for its type
				schema[i] = h.schema[i]
			}
		}
	case !slices.EqualFunc(h.schema, schema, isSame):
		gone, changed := lo.Difference(h.files, files)
		if len(changed) == 0 {
			changed = gone
		}
		names := lo.Map(changed, func(v *version, _ int) string { return v.name })
		h.drift = fmt.Sprintf("the table's columns have changed since an earlier run, with %s", someOf(names, 5))
	}
	h.schema, h.files = schema, files
	return h.drift
}
