package format

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"sync/atomic"

	"github.com/samber/lo"

	"github.com/weft/weft/internal/base/fault"
	"github.com/weft/weft/internal/base/memory"
	"github.com/weft/weft/internal/format/infer"
	"github.com/weft/weft/internal/format/inmem"
	"github.com/weft/weft/internal/format/remote"
	"github.com/weft/weft/source"
	"github.com/weft/weft/types"
)

// Pinned is a table of files with all that was found out about them, so that other
// processes read it just as this one would, and list and infer nothing.
type Pinned struct {
	Format   *Format
	Options  Options
	Files    []pinnedFile
	Origins  []origin
	Plans    []infer.Plan // of text
	Quotings []Quoting    // of each file of text, if they were surveyed
	Schema   types.Schema // of the others' contents

	bad      *badRows  `ship:"-"`
	warnings *warnings `ship:"-"`
}

type pinnedFile struct {
	Name, Path string
	Store      string        // the URL of the one that it is in, if any
	Reach      *source.Reach // of its redirects
	Version    string        // in the store
	Stamp      stamp
	Extent     *extent // of text that isn't pruned
	Weight     int64   // its part of the work: 0 if it is pruned
}

// Pin returns nil unless s, which has been described, is files that have paths. Some tasks
// are to share a scan, less the files that are ruled out.
func Pin(s source.Source, tasks int, pool *memory.Pool, rulesOut func(source.Bounded) bool) (*Pinned, error) {
	t, ok := s.(*table)
	if !ok {
		return nil, nil
	}
	p := &Pinned{Format: t.format, Origins: t.origins, bad: &badRows{options: &t.options}, warnings: t.warnings}
	switch c := t.contents.(type) {
	case *textFiles:
		p.Options, p.Plans, p.Quotings = *c.options, c.plans, c.quotings
	case *typedFiles:
		p.Options, p.Schema = *c.options, c.schema
	}
	for i, e := range t.files {
		if !e.onHost && e.object == nil {
			return nil, nil
		}
		f, err := pinFile(e, t.format, rulesOut(&fileSplit{table: t, file: i}))
		if err != nil {
			return nil, err
		}
		p.Files = append(p.Files, f)
	}
	// Tasks tell their blocks of text apart by counting, so all must cut them alike.
	const blocksOfTask, smallest = 4, 4 << 10
	p.Options.BlockSize = cmp.Or(p.Options.BlockSize, int(pool.Buffer(min(max(p.weight()/int64(blocksOfTask*tasks), smallest), maxBlock))))
	return p, nil
}

func pinFile(e *entry, f *Format, pruned bool) (pinnedFile, error) {
	if o := e.object; o != nil {
		return pinnedFile{
			Name: e.name, Path: o.Name, Store: e.foundIn.url, Reach: e.foundIn.reach, Version: o.Version,
			Stamp: e.listed, Weight: lo.Ternary(pruned, 0, e.size+1),
		}, nil
	}
	path, err := filepath.Abs(e.name)
	pinned := pinnedFile{Name: e.name, Path: path, Stamp: e.listed}
	if err != nil || pruned {
		return pinned, err
	}
	pinned.Weight = e.size + 1
	if e.failure != nil || f.Sniff == nil {
		return pinned, e.failure
	}
	// All tasks must stop at one length, if the file grows.
	pinned.Extent = e.extent.Load()
	if pinned.Extent != nil {
		return pinned, nil
	}
	h, err := e.open()
	if err != nil {
		return pinned, e.named(err)
	}
	defer h.Close()
	pinned.Extent, err = e.measure(h)
	return pinned, e.named(err)
}

func (p *Pinned) weight() int64 {
	return lo.SumBy(p.Files, func(f pinnedFile) int64 { return f.Weight })
}

// A Remark is a warning or a skipped row, from a scan in another process.
type Remark struct {
	Warning string
	Row     *BadRow
}

// Hear deals with a remark as the table's own scan would have.
func (p *Pinned) Hear(r Remark) error {
	if r.Row != nil {
		return p.bad.record(*r.Row)
	}
	p.bad.options.Warnf("%s", r.Warning)
	return nil
}

// SumUp follows the last remark.
func (p *Pinned) SumUp() {
	p.bad.report()
	p.warnings.tell(nil)
}

// Scan starts to read one task's part of the table. The parts are runs of about as many bytes.
func (p *Pinned) Scan(ctx context.Context, r *source.Request, task, tasks int, tell func(Remark) error) (source.Scanner, error) {
	o := p.Options
	o.Warn = func(message string) { _ = tell(Remark{Warning: message}) } // the task's next word fails too
	t := &table{format: p.Format, origins: p.Origins}
	c, total := new(sharedContents), uint64(p.weight())
	from, to := int64(inmem.Fraction(total, task, tasks)), int64(inmem.Fraction(total, task+1, tasks))
	files, err := p.versions(ctx)
	if err != nil {
		return nil, err
	}
	for i, f := range p.Files {
		t.files = append(t.files, &entry{version: files[i]})
		c.windows = append(c.windows, window{f.Name, min(max(from, 0), f.Weight), min(max(to, 0), f.Weight), f.Weight})
		from, to = from-f.Weight, to-f.Weight
	}
	t.contents = c
	if p.Format.Sniff != nil {
		c.contents = &textFiles{format: p.Format, files: t.files, options: &o, plans: p.Plans, quotings: p.Quotings}
	} else {
		c.contents = &typedFiles{format: p.Format, files: t.files, options: &o, schema: p.Schema}
	}
	t.options = Options{MaxBadRows: o.MaxBadRows, Rejects: func(row BadRow) error { return tell(Remark{Row: &row}) }}
	return t.Scan(ctx, r)
}

// versions opens the files' store, if they are in one, with this process's own credentials.
func (p *Pinned) versions(ctx context.Context) ([]*version, error) {
	if p.Files[0].Store == "" {
		return lo.Map(p.Files, func(f pinnedFile, _ int) *version { return f.version() }), nil
	}
	store, _, err := source.OpenStore(source.WithReach(ctx, p.Files[0].Reach), p.Files[0].Store)
	if err != nil {
		return nil, err
	}
	footer := new(atomic.Int64)
	return lo.Map(p.Files, func(f pinnedFile, _ int) *version {
		o := source.Object{Name: f.Path, Size: f.Stamp.Size, Version: f.Version}
		return objectVersion(f.Name, &remote.Object{Store: store, Object: o, Footer: footer})
	}), nil
}

func (f pinnedFile) version() *version {
	v := &version{name: f.Name, size: f.Stamp.Size, listed: f.Stamp, open: func() (*handle, error) {
		file, err := os.Open(f.Path)
		if err != nil {
			return nil, unseen(f.Path, err)
		}
		return fileHandle(file), nil
	}}
	v.extent.Store(f.Extent)
	return v
}

func unseen(path string, err error) error {
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		err = failure.Err
	}
	return fault.New("PATH_NOT_FOUND", "an executor can't see %s: %w; the driver and every executor must have it at that path", path, err)
}

// sharedContents open only a window of each file.
type sharedContents struct {
	contents
	windows []window
}

// A window is the bytes of a file from one offset up to another, of its weight in all. A
// partition belongs to the window that it starts in.
type window struct {
	name             string
	from, to, weight int64
}

func (c *sharedContents) open(ctx context.Context, file int, r *source.Request, bad *badRows) (source.Scanner, error) {
	w := c.windows[file]
	if _, compression := cutCompression(w.name); compression != nil {
		w = w.wholeOrNone()
	}
	if w.from == w.to {
		return source.Splits[source.Split](), nil
	}
	opened, err := c.contents.open(ctx, file, r, bad)
	if err != nil {
		return nil, err
	}
	s, own := &windowScanner{Scanner: opened, window: w}, opened
	if fitted, ok := opened.(*fittedScanner); ok {
		own = fitted.Scanner
	}
	switch own := own.(type) {
	case source.Counted:
		s.partitions = int64(own.Remaining())
	case *textScanner:
	default:
		s.window = w.wholeOrNone()
	}
	return s, nil
}

// wholeOrNone is for a file that can't be divided.
func (w window) wholeOrNone() window {
	if w.from == 0 && w.to > 0 {
		w.to = w.weight
		return w
	}
	return window{}
}

type windowScanner struct {
	source.Scanner
	window
	partitions, passed int64 // if they are counted, and then taken to be of one size
	offset             int64
}

func (s *windowScanner) Next(ctx context.Context) (source.Split, error) {
	for s.offset < s.to {
		part, err := s.Scanner.Next(ctx)
		if part == nil || err != nil {
			return nil, err
		}
		isOwn := s.offset >= s.from
		text, isText := part.(textSplit)
		s.passed++
		if isText {
			s.offset += int64(len(text.block.Text))
		} else if s.partitions > 0 {
			s.offset = int64(inmem.Fraction(uint64(s.weight), min(s.passed, s.partitions), s.partitions))
		}
		s.offset = min(s.offset, s.weight-1) // decoded text may be longer than its file
		if isOwn {
			return part, nil
		}
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		if isText {
			text.block.release()
		}
	}
	return nil, nil
}
