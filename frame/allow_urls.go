package frame

import (
	"context"
	"slices"

	"github.com/weft/weft/internal/engine/option"
	"github.com/weft/weft/internal/format"
	"github.com/weft/weft/internal/query/plan"
	"github.com/weft/weft/source"
)

// AllowURLs is an option of [AllowFiles] that lets SQL name URLs too: those that are or lie under
// one of the prefixes, or any if none is given. Importing a driver never does that by itself.
// The files that a table's log names, and the targets of redirects, must be allowed too.
//
//	frame.AllowFiles(frame.AllowURLs("s3://logs/public", "https://"))
func AllowURLs(prefixes ...string) Option {
	prefixes = slices.Clone(prefixes)
	isWellFormed := !slices.ContainsFunc(prefixes, func(prefix string) bool { return !format.IsURL(prefix) })
	return newOption("AllowURLs", option.AllowFiles, func(s *option.Settings) error {
		s.URLs = append(s.URLs, prefixes...)
		if len(prefixes) == 0 {
			s.URLs = append(s.URLs, "")
		}
		return unless(isWellFormed, "a prefix must start with a scheme and ://")
	})
}

// within confines the source of a frame that has just been opened, unless reach is nil.
func (df *DataFrame) within(reach *source.Reach) *DataFrame {
	read, ok := df.node.(*plan.Read)
	if !ok || reach == nil {
		return df
	}
	changing, ok := read.Source.(source.Snapshotter)
	if !ok {
		return df
	}
	return &DataFrame{&plan.Read{Source: &confined{changing, reach}}, df.env}
}

type confined struct {
	source.Snapshotter
	reach *source.Reach
}

func (c *confined) Snapshot(ctx context.Context) (source.Source, error) {
	return c.Snapshotter.Snapshot(source.WithReach(ctx, c.reach))
}
