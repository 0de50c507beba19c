package format

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/weft/weft/source"
	"github.com/weft/weft/types"
)

// SheetFormat returns the format of a kind of workbook, whose sheets csv reads.
func SheetFormat(extension string, book *source.Workbook, csv *Format) *Format {
	return &Format{
		Name: extension, Extensions: []string{"." + extension}, Workbook: book, Sniff: csv.Sniff,
		NewSink: func(w io.Writer, schema types.Schema, o *Options) (source.Sink, error) {
			switch {
			case book.NewSink == nil:
				return nil, fmt.Errorf("weft reads .%s files, but doesn't write them", extension)
			case o.Compression != "":
				return nil, errors.New("a workbook takes no compression")
			}
			sink, err := book.NewSink(w, schema, source.NewSheet{Name: o.Sheet, Local: func(t time.Time) (time.Time, bool) {
				instant := t.UnixMicro()
				local := o.Zone.FromUTC(instant)
				return t.UTC().Add(time.Duration(local-instant) * time.Microsecond), o.Zone.ToUTC(local) == instant
			}})
			if err != nil {
				return nil, err
			}
			return newSheetSink(sink, book, schema, o), nil
		},
	}
}

// A sheetText is a workbook's sheet as CSV, in a copy that all the passes over it share.
type sheetText struct {
	mu       sync.Mutex
	text     *version // nil until it is needed
	isTable  bool
	warnings []string

	// A failure stands for the rest of its run, so that each pass doesn't read the sheet again to meet it.
	failure  error
	failedIn *scans
}

// openAs opens a file of text or a workbook's sheet, and returns the options to read it with.
func (v *version) openAs(ctx context.Context, f *Format, o *Options) (*unpacked, *Options, error) {
	if f.Workbook == nil {
		plain, err := v.openText(ctx)
		return plain, o, err
	}
	s := &v.sheet
	s.mu.Lock()
	defer s.mu.Unlock()
	if run := scansOf(ctx); s.text == nil && s.failedIn != run {
		s.failure, s.failedIn = s.fill(ctx, v, f.Workbook, o), nil
		if s.failure != nil && run != outsideRuns && ctx.Err() == nil {
			s.failedIn = run
		}
	}
	if s.text == nil {
		return nil, nil, v.named(s.failure)
	}
	for _, warning := range s.warnings { // the first pass may have had no listener
		o.Warnf("%s: %s", v.name, warning)
	}
	own := *o
	own.Separator, own.Quoting, own.Encoding, own.DecimalComma = ',', Quoting{Quote: '"', Escape: NoCharacter}, nil, nil
	own.QuotesAreText = true
	if s.isTable && own.Header == nil && own.SkipLines == nil {
		own.Header, own.SkipLines = new(true), new(0)
	}
	plain, err := s.text.openText(ctx)
	return plain, &own, err
}

func (s *sheetText) fill(ctx context.Context, v *version, book *source.Workbook, o *Options) error {
	h, err := v.openInOrder(ctx)
	if err != nil {
		return err
	}
	defer h.Close()
	file := io.NewSectionReader(unchanged{h, v.listed}, 0, v.size)
	if h.at == nil {
		copied, err := copyToTemp(ctx, h)
		if err != nil {
			return err
		}
		defer copied.Close()
		file = copied.All()
	}
	sheet, err := book.Read(ctx, file, o.Sheet)
	if err != nil {
		return err
	}
	s.isTable, s.warnings = sheet.IsTable, sheet.Warnings
	s.text, err = keepCopy(ctx, v.name, sheet.CSV)
	return err
}
