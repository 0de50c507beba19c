// Package lazy has a source that stands for another, which it finds when that is needed.
package lazy

import (
	"context"
	"fmt"

	"github.com/weft/weft/source"
	"github.com/weft/weft/types"
)

// A Loader gives Schema and Scan to a source that must first find its table.
type Loader func(context.Context) (source.Source, error)

// Schema implements [source.Source].
func (load Loader) Schema(ctx context.Context) (types.Schema, error) {
	t, err := load(ctx)
	if err != nil {
		return nil, err
	}
	return t.Schema(ctx)
}

// Scan implements [source.Source].
func (load Loader) Scan(ctx context.Context, r *source.Request) (source.Scanner, error) {
	t, err := load(ctx)
	if err != nil {
		return nil, err
	}
	return t.Scan(ctx, r)
}

// Source returns whichever one load finds at each run. The name is for plans, and goes before errors.
func Source(name string, load Loader) source.Snapshotter {
	return &changing{name, func(ctx context.Context) (source.Source, error) {
		t, err := load(ctx)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		return t, nil
	}}
}

type changing struct {
	name string
	Loader
}

func (c *changing) String() string { return c.name }

func (c *changing) Snapshot(ctx context.Context) (source.Source, error) { return c.Loader(ctx) }
