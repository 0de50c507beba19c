package parquet

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
	"sync/atomic"

	spec "github.com/parquet-go/parquet-go/format"
	"github.com/samber/lo"

	"github.com/weft/weft/internal/base/memory"
	"github.com/weft/weft/internal/format"
	"github.com/weft/weft/internal/format/remote"
	"github.com/weft/weft/source"
	"github.com/weft/weft/types"
)

var errEncrypted = errors.New("encrypted Parquet is not supported")

// A fileSource is the table in one file.
type fileSource struct {
	input      *format.File
	given      types.Schema
	membership Membership
	latest     *atomic.Value // the *layout of one of its table's files; it may be nil

	mu      sync.Mutex
	file    *file // nil until it is read, and once it is shed
	isKnown bool  // the next two are set
	schema  types.Schema
	rows    int64
}

var _ format.Shedder = (*fileSource)(nil)

func newSource(f *format.File, o *format.Options) source.Statistics {
	return &fileSource{input: f, given: o.Schema, latest: o.Shared}
}

func (s *fileSource) String() string { return "parquet " + s.input.Name }

func (s *fileSource) Schema(ctx context.Context) (types.Schema, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.isKnown {
		f, err := s.read(ctx)
		if err != nil {
			return nil, err
		}
		s.file, s.schema, s.rows, s.isKnown = f, f.schema, f.Rows-int64(len(f.deleted)), true
	}
	return s.schema, nil
}

// Rows, like the other statistics, may be called once Schema has succeeded. Those say nothing
// if the footer can't be read again, and leave the error to the scan.
func (s *fileSource) Rows() source.Count { return source.Exactly(s.rows) }

func (s *fileSource) Distinct(column int) source.Count {
	f, err := s.load(context.Background())
	if err != nil {
		return source.Count{}
	}
	return source.About(f.distinct(f.columns[column]))
}

func (s *fileSource) Bounds(column int) source.Bounds {
	f, err := s.load(context.Background())
	if err != nil {
		return source.Bounds{}
	}
	return f.wholeBounds(f.columns[column])
}

func (s *fileSource) Summarize(columns []int) (source.Count, []source.Summary) {
	if len(columns) == 0 {
		return s.Rows(), nil
	}
	f, err := s.load(context.Background())
	if err != nil {
		return s.Rows(), make([]source.Summary, len(columns))
	}
	return s.Rows(), lo.Map(columns, func(column, _ int) source.Summary { return f.summarize(f.columns[column]) })
}

func (*fileSource) Selects() bool { return true }

func (s *fileSource) Scan(ctx context.Context, r *source.Request) (source.Scanner, error) {
	if _, err := s.Schema(ctx); err != nil {
		return nil, err
	}
	f, err := s.load(ctx)
	if err != nil {
		return nil, err
	}
	if f.object != nil {
		return newRemoteScanner(ctx, f, r), nil
	}
	return newScanner(f, r), nil
}

func (s *fileSource) FooterBytes() int64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.file == nil {
		return 0
	}
	return s.file.heldBytes()
}

func (s *fileSource) Shed() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.file = nil
}

// load returns the file whose schema is known. If that was shed, only the caller holds it.
func (s *fileSource) load(ctx context.Context) (*file, error) {
	s.mu.Lock()
	f := s.file
	s.mu.Unlock()
	if f != nil {
		return f, nil
	}
	f, err := s.read(ctx)
	if err == nil && !slices.Equal(f.schema, s.schema) {
		return nil, fmt.Errorf("%s: its columns have changed since they were first read", f.name)
	}
	return f, err
}

func (s *fileSource) read(ctx context.Context) (*file, error) {
	f := &file{name: s.input.Name, data: s.input, size: s.input.Size, object: s.input.Object}
	defer f.readWithin(ctx)()
	if err := f.load(footerRoom(memory.FromContext(ctx)), s.given, s.membership, s.latest); err != nil {
		return nil, fmt.Errorf("%s: %w", f.name, err)
	}
	return f, nil
}

// A file is what a footer says, once it has been checked.
type file struct {
	name   string
	data   io.ReaderAt
	size   int64
	object *remote.Object // nil unless it is in a store

	footer       // less its schema and its row groups, unless it was read whole
	footerAt     int64
	stored       []byte // the footer; nil if it is left in the file
	outlineBytes int    // of the copy that footer views
	storedSchema string
	ownLeaves    int // in a layout that was made for it

	groups        []storedGroup
	physical      []spec.Type // of the first row group's chunks
	hasRemainders bool

	columns []*node
	schema  types.Schema
	deleted []int64 // rows that its table leaves out
}

// heldBytes is about the memory that f takes.
func (f *file) heldBytes() int64 {
	const ofGroup, ofChunk, ofLeaf = 48, 4, 600
	return int64(len(f.stored) + f.outlineBytes + ofLeaf*f.ownLeaves + len(f.groups)*(ofGroup+ofChunk*len(f.physical)))
}

func (f *file) load(room int64, given types.Schema, m Membership, latest *atomic.Value) error {
	if err := f.readFooter(room, f.decodeForScan); err != nil {
		return err
	}
	l, err := f.findLayout(given, m.IDs, latest)
	if err != nil {
		return err
	}
	f.columns = append(slices.Clip(l.columns), indexColumns(l.metadata[pandasKey], l.columns, f.Rows)...)
	if err := f.join(m); err != nil {
		return err
	}
	f.schema = append(slices.Clip(l.schema), schemaOf(f.columns[len(l.columns):])...)
	return nil
}
