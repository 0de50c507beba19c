// Package delta reads Delta tables. Once it is imported, frame.Read and SQL's quoted paths know
// a table by its log:
//
//	import _ "github.com/weft/weft/connect/delta"
//
//	sales := frame.Read("warehouse/sales", frame.AtVersion(12))
//
// Each run reads one version, whole. A table that needs a feature which this reader lacks is refused.
package delta

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/weft/weft/connect/internal/lake"
	"github.com/weft/weft/connect/internal/lazy"
	"github.com/weft/weft/source"
)

func init() { source.Register("delta", source.Driver{OpenTable: Open}) }

// Open returns the table in a folder, which may be in a store, without reading it yet.
func Open(path string, at source.Version) source.Source {
	name := "delta " + source.Redact(path)
	return lazy.Source(name, func(ctx context.Context) (source.Source, error) {
		l, err := listLog(ctx, path)
		if err != nil {
			return nil, err
		}
		version, err := l.pick(ctx, at)
		if err != nil {
			return nil, err
		}
		s, err := l.replay(ctx, version)
		if err != nil {
			return nil, err
		}
		return l.table(fmt.Sprintf("%s, version %d", name, version), s)
	})
}

var readerFeatures = []string{
	"columnMapping", "deletionVectors", "timestampNtz", "v2Checkpoint", "vacuumProtocolCheck",
	"typeWidening", "typeWidening-preview", "variantType", "variantType-preview", "variantShredding", "variantShredding-preview",
}

func (p *protocol) check() error {
	const latestReader = 3
	if p.MinReaderVersion < 1 || p.MinReaderVersion > latestReader {
		return fmt.Errorf("it needs a reader of version %d, and weft is one of version %d", p.MinReaderVersion, latestReader)
	}
	unknown := lo.Without(p.ReaderFeatures, readerFeatures...)
	if len(unknown) > 0 {
		return fmt.Errorf("it needs the reader features %q, which weft lacks", unknown)
	}
	return nil
}

// mappingMode heeds the table's property only where the protocol allows it.
func (s *state) mappingMode() (mappingMode, error) {
	property := s.metadata.Configuration["delta.columnMapping.mode"]
	if property == nil || s.protocol.MinReaderVersion != 2 && !slices.Contains(s.protocol.ReaderFeatures, "columnMapping") {
		return unmapped, nil
	}
	mode := mappingMode(strings.ToLower(*property))
	if mode != unmapped && mode != byName && mode != byID {
		return "", fmt.Errorf("it has the unknown mode of column mapping %q", mode)
	}
	return mode, nil
}

func (l *log) table(name string, s *state) (*lake.Table, error) {
	if s.protocol == nil || s.metadata == nil {
		return nil, errors.New("its log lacks the protocol or the metadata")
	}
	if err := s.protocol.check(); err != nil {
		return nil, err
	}
	if provider := s.metadata.Format.Provider; !strings.EqualFold(provider, "parquet") {
		return nil, fmt.Errorf("its files have the format %q, and weft reads only Parquet", provider)
	}
	mode, err := s.mappingMode()
	if err != nil {
		return nil, err
	}
	fields, columns, err := parseSchema(s.metadata, mode)
	if err != nil {
		return nil, err
	}
	live, err := s.liveFiles()
	if err != nil {
		return nil, err
	}
	files := make([]*lake.File, len(live))
	for i, f := range live {
		files[i], err = l.file(f, columns)
		if err != nil {
			return nil, lake.Named(f.location, err)
		}
	}
	return lake.TableOf(l.storage, lake.Layout{Name: name, Fields: fields, NeedsIDs: mode == byID}, lake.Listing{Files: files})
}

func (l *log) file(f liveFile, columns []column) (_ *lake.File, err error) {
	file := &lake.File{Blob: lake.Blob{Location: f.location, Size: f.Size}, Rows: countRows(f.Stats), Constants: map[string]any{}}
	for _, c := range columns {
		text := f.PartitionValues[c.stored]
		if !c.isPartition || text == nil || *text == "" {
			continue
		}
		file.Constants[c.Name], err = lake.Parse(c.Type, *text)
		if err != nil {
			return nil, fmt.Errorf("the partition's %q is not of the type %v: %q", c.Name, c.Type, *text)
		}
	}
	file.Bounds = boundsOf(file, f.Stats, columns)
	file.Vector, err = l.vector(f.DeletionVector)
	if err != nil {
		return nil, err
	}
	return file, l.storage.CheckReach(l.root, f.location)
}

// resolve returns the location of a URI in the log, which may be relative to a folder.
func resolve(folder, uri string) (string, error) {
	name, err := url.PathUnescape(uri)
	switch {
	case err != nil || uri == "":
		return "", fmt.Errorf("the path %q is malformed", source.Redact(uri))
	case lake.IsAbsolute(uri):
		return lake.Normalize(name), nil
	}
	return folder + "/" + strings.TrimPrefix(name, "./"), nil
}
