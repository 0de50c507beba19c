package format

import (
	"context"
	"sync"

	"github.com/weft/weft/source"
	"github.com/weft/weft/types"
)

// A whole gives Schema and Scan to a source that would rather be asked for some of its columns.
type whole struct {
	infer func(context.Context, source.Need) (source.Source, error)

	mu    sync.Mutex
	table source.Source // with all the types, once either has asked
}

func (w *whole) load(ctx context.Context) (_ source.Source, err error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.table == nil {
		w.table, err = w.infer(ctx, source.Need{AllColumns: true})
	}
	return w.table, err
}

func (w *whole) Schema(ctx context.Context) (types.Schema, error) {
	t, err := w.load(ctx)
	if err != nil {
		return nil, err
	}
	return t.Schema(ctx)
}

func (w *whole) Scan(ctx context.Context, r *source.Request) (source.Scanner, error) {
	t, err := w.load(ctx)
	if err != nil {
		return nil, err
	}
	return t.Scan(ctx, r)
}
