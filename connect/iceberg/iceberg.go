// Package iceberg reads and writes Iceberg tables. Once it is imported, frame.Read and SQL's quoted
// paths know them:
//
//	sales := frame.Read("warehouse/sales", frame.AtTime(yesterday))
//	err := today.WriteSink(ctx, iceberg.Append("warehouse/sales", iceberg.PartitionBy("day(sold)")))
//
// A table is named by its folder, by one of its metadata files, or by a REST catalog's address
// followed by its namespace and name:
//
//	iceberg+https://catalog.example.com/api/shop.sales?warehouse=main&token=TOKEN
//
// Each run reads one snapshot, and each write is one commit. A table that needs a feature which
// this package lacks is refused.
package iceberg

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/apache/iceberg-go/table"

	"github.com/weft/weft/connect/internal/lake"
	"github.com/weft/weft/connect/internal/lazy"
	"github.com/weft/weft/source"
)

func init() {
	for _, scheme := range []string{"iceberg", restScheme + "http", restScheme + "https"} {
		source.Register(scheme, source.Driver{OpenTable: Open})
	}
}

// Open returns the table in a folder, a metadata file or a REST catalog, without reading it yet.
func Open(path string, at source.Version) source.Source {
	name := nameOf(path)
	return lazy.Source(name, func(ctx context.Context) (source.Source, error) {
		c, err := openCatalog(ctx, path)
		if err != nil {
			return nil, err
		}
		defer c.close()
		s, err := c.load(ctx)
		if err != nil {
			return nil, err
		}
		v, err := s.view(ctx, at)
		if err != nil {
			return nil, err
		}
		return lake.NewTable(s.storage, v.layout(name), v.rows(), v.list)
	})
}

func nameOf(path string) string {
	if isREST(path) {
		return source.Redact(path)
	}
	return "iceberg " + source.Redact(path)
}

// pick returns nil for a table that has had no rows yet. It also says whether the snapshot is
// read with the columns that it was written with, and not with the table's present ones.
func (s *state) pick(at source.Version) (_ *table.Snapshot, isPast bool, err error) {
	switch {
	case !at.Time.IsZero():
		snapshot, err := s.snapshotAt(at.Time)
		return snapshot, true, err
	case at.Name == "":
		return s.CurrentSnapshot(), false, nil
	}
	for name, ref := range s.Refs() {
		if snapshot := s.SnapshotByID(ref.SnapshotID); name == at.Name && snapshot != nil {
			return snapshot, ref.SnapshotRefType == table.TagRef, nil
		}
	}
	if id, err := strconv.ParseInt(at.Name, 10, 64); err == nil && s.SnapshotByID(id) != nil {
		return s.SnapshotByID(id), true, nil
	}
	return nil, false, fmt.Errorf("it has no snapshot, tag or branch %s", at.Name)
}

// snapshotAt goes by the log of what was current, which differs from the snapshots' parents after a rollback.
func (s *state) snapshotAt(t time.Time) (*table.Snapshot, error) {
	var found *table.SnapshotLogEntry
	for entry := range s.SnapshotLogs() {
		if entry.TimestampMs <= t.UnixMilli() {
			found = &entry
		}
	}
	if found == nil {
		return nil, fmt.Errorf("it has no snapshot as early as %s", t.Format(time.RFC3339Nano))
	}
	snapshot := s.SnapshotByID(found.SnapshotID)
	if snapshot == nil {
		return nil, errors.New("its snapshot of that time has expired")
	}
	return snapshot, nil
}
