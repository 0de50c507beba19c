package source

import (
	"context"
	"errors"

	"github.com/weft/weft/internal/data/vec"
)

// Each scans s on the calling goroutine, and passes its rows to use, in order. It is for a
// source that reads tables of its own, such as a log or a list of deleted rows. Like the engine, it
// puts each [Bounded] split to [Request.Skip].
func Each(ctx context.Context, s Source, r *Request, use func(Batch) error) (err error) {
	scanner, err := s.Scan(ctx, r)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, scanner.Close()) }()
	out := vec.NewOutput(new(vec.Arena), r.Schema, func(b *vec.Batch) error { return use(Batch(b.Handle())) })
	for {
		split, err := scanner.Next(ctx)
		if split == nil || err != nil {
			return err
		}
		if bounded, ok := split.(Bounded); ok && r.Skip != nil && r.Skip(bounded) {
			continue
		}
		if err := split.Read(ctx, (*Output)(out)); err != nil {
			return err
		}
	}
}
