package iceberg

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	ice "github.com/apache/iceberg-go"
	"github.com/samber/lo"

	"github.com/weft/weft/connect/internal/lake"
	"github.com/weft/weft/expr"
	"github.com/weft/weft/frame"
	"github.com/weft/weft/source"
)

// An overwrite runs its condition as a query, so that it deletes just the rows that a filter would find.
// Files that hold only such rows leave the table, and those that hold others too are written anew.

// A removal is the files that an overwrite takes out of the table.
type removal struct {
	deletes map[string]string // what had been deleted from each, by its key
	seen    map[string]bool   // all the files that the condition was put to
}

// fileColumn is a name that no table's column is likely to have.
const fileColumn = "_weft_file"

// rowsIn returns the frame of some files of a table, and of their keys in a last column if withKeys.
func (s *sink) rowsIn(v *view, listing lake.Listing, withKeys bool) (*frame.DataFrame, error) {
	layout := v.layout(nameOf(s.path))
	if withKeys {
		layout.Fields = append(layout.Fields, lake.Field{Name: fileColumn, Type: "string", IsRenamed: true})
		for _, f := range listing.Files {
			f.Constants[fileColumn] = f.Key
		}
	}
	t, err := lake.TableOf(v.storage, layout, listing)
	if err != nil {
		return nil, err
	}
	return frame.FromSource(t), nil
}

func (s *sink) zone() frame.Option { return frame.TimeZone(source.TimeZone(s.ctx)) }

// matches counts the rows for which the condition is true, by the keys of the files that have any.
func (s *sink) matches(v *view, listing lake.Listing) (map[string]int64, error) {
	rows, err := s.rowsIn(v, listing, true)
	if err != nil {
		return nil, err
	}
	type match struct {
		File string `weft:"_weft_file"`
		Rows int64  `weft:"rows"`
	}
	counted := rows.Filter(*s.where).GroupBy(fileColumn).Agg(expr.Call("count", 1).As("rows"))
	found, err := frame.ToStructs[match](s.ctx, counted, s.zone())
	if err != nil {
		return nil, fmt.Errorf("the condition: %w", err)
	}
	return lo.SliceToMap(found, func(m match) (string, int64) { return m.File, m.Rows }), nil
}

// planRemoval finds the files with rows to delete, and writes their other rows to new ones.
func (s *sink) planRemoval() (*removal, error) {
	if err := s.checkNewRows(); err != nil {
		return nil, err
	}
	listing, err := s.base.list(s.ctx, new(source.Request))
	if err != nil {
		return nil, err
	}
	counts, err := s.matches(s.base, listing)
	if err != nil {
		return nil, err
	}
	r, mixed := &removal{map[string]string{}, map[string]bool{}}, lake.Listing{Equalities: listing.Equalities}
	for _, f := range listing.Files {
		r.seen[f.Key] = true
		if counts[f.Key] == 0 {
			continue
		}
		r.deletes[f.Key] = deletesOf(f, listing)
		if counts[f.Key] < f.Rows {
			mixed.Files = append(mixed.Files, f)
		}
	}
	rows, err := s.rowsIn(s.base, mixed, false)
	if err != nil {
		return nil, err
	}
	return r, rows.Filter(s.where.EqNullSafe(true).Not()).WriteSink(s.ctx, s.files.sink, s.zone())
}

func (s *sink) checkNewRows() error {
	files, err := lo.MapErr(s.files.written(), func(d ice.DataFile, _ int) (*lake.File, error) { return s.base.file(d, s.base.columns) })
	if err != nil {
		return err
	}
	counts, err := s.matches(s.base, lake.Listing{Files: files})
	if err == nil && slices.ContainsFunc(files, func(f *lake.File) bool { return counts[f.Key] < f.Rows }) {
		return errors.New("the condition of the overwrite is not true of all the new rows, so running it again would repeat them")
	}
	return err
}

// deletesOf spells what applies to a file, in a way that changes if that does.
func deletesOf(f *lake.File, listing lake.Listing) string {
	var names []string
	if f.Vector != nil {
		names = append(names, fmt.Sprint(f.Vector.Location, "@", f.Vector.Offset))
	}
	for _, b := range f.PositionDeletes {
		names = append(names, b.Location)
	}
	for _, i := range f.Equalities {
		for _, e := range listing.Equalities[i].Files {
			names = append(names, e.Location)
		}
	}
	slices.Sort(names)
	return fmt.Sprintf("%q", names)
}

// checkRemoval makes sure that the overwrite would have done the same to a later snapshot.
func (s *sink) checkRemoval(r *removal, now *view) error {
	listing, err := now.list(s.ctx, new(source.Request))
	if err != nil {
		return err
	}
	found, added := map[string]string{}, lake.Listing{Equalities: listing.Equalities}
	for _, f := range listing.Files {
		if _, isRemoved := r.deletes[f.Key]; isRemoved {
			found[f.Key] = deletesOf(f, listing)
		}
		if !r.seen[f.Key] {
			added.Files, r.seen[f.Key] = append(added.Files, f), true
		}
	}
	if !maps.Equal(found, r.deletes) {
		return fmt.Errorf("%w: it has changed the files that hold the rows to overwrite", ErrConflict)
	}
	counts, err := s.matches(now, added)
	if err == nil && len(counts) > 0 {
		return fmt.Errorf("%w: it has added rows that would be overwritten", ErrConflict)
	}
	return err
}
