// Package lazy has a source that stands for another, which it finds when that is needed.
package lazy

import (
	"context"
	"fmt"

	"github.com/weft/weft/source"
	"github.com/weft/weft/types"
)

// A Source is whichever one Load finds at each run.
type Source struct {
	Name string // for plans, and before errors
	Load func(context.Context) (source.Source, error)
}

func (s *Source) String() string { return s.Name }

// Snapshot implements [source.Snapshotter].
func (s *Source) Snapshot(ctx context.Context) (source.Source, error) {
	t, err := s.Load(ctx)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", s.Name, err)
	}
	return t, nil
}

// Schema implements [source.Source], for a caller that takes no snapshot.
func (s *Source) Schema(ctx context.Context) (types.Schema, error) {
	t, err := s.Snapshot(ctx)
	if err != nil {
		return nil, err
	}
	return t.Schema(ctx)
}

// Scan implements [source.Source], for a caller that takes no snapshot.
func (s *Source) Scan(ctx context.Context, r *source.Request) (source.Scanner, error) {
	t, err := s.Snapshot(ctx)
	if err != nil {
		return nil, err
	}
	return t.Scan(ctx, r)
}
