package cli

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"github.com/weft/weft/frame"
)

// rejects holds the rows that readers skip, for each path that --rejects names.
type rejects struct {
	mu   sync.Mutex
	rows map[string][]frame.BadRow
}

func (r *rejects) flag() fileFlag {
	r.rows = map[string][]frame.BadRow{}
	return fileFlag{"rejects", "skip rows that can't be read, and list them in a file at `PATH`", "", from(verbatim, r.option)}
}

func (r *rejects) option(path string) frame.Option {
	r.rows[path] = nil
	return frame.Rejects(func(row frame.BadRow) error {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.rows[path] = append(r.rows[path], row)
		return nil
	})
}

// around saves the rows after run, even if that fails. It saves before as well, so that
// no output is committed whose rejects have nowhere to go.
func (r *rejects) around(ctx context.Context, run func() error) error {
	if err := r.save(ctx); err != nil {
		return err
	}
	err := run()
	return cmp.Or(err, r.save(ctx))
}

// save lists each row once, however many scans met it.
func (r *rejects) save(ctx context.Context) error {
	for path, rows := range r.rows {
		slices.SortFunc(rows, func(a, b frame.BadRow) int {
			return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Text, b.Text))
		})
		if err := frame.FromStructs(slices.Compact(rows)).Write(ctx, path); err != nil {
			return err
		}
	}
	return nil
}
