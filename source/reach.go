package source

import (
	"context"
	"net/url"
	"slices"
	"strings"

	"github.com/weft/weft/internal/base/fault"
)

// A Reach says where a source may go on to from the URL that SQL has named: to the files that
// a table's log lists, or after a redirect. It is plain data, so that a [Portable]'s shards can carry it.
type Reach struct {
	URLs  []string // the prefixes of those allowed; an empty one allows all
	Files bool     // whether local files are
}

type reachKey struct{}

// WithReach returns a context for [Snapshotter.Snapshot], and so for [Driver.OpenStore], that confines the source.
func WithReach(ctx context.Context, r *Reach) context.Context {
	return context.WithValue(ctx, reachKey{}, r)
}

// ReachOf returns a context's, which a snapshot must keep for its scans. It is nil if the program itself named the source.
func ReachOf(ctx context.Context) *Reach {
	r, _ := ctx.Value(reachKey{}).(*Reach)
	return r
}

// Check fails unless a URL is within reach. A local file's starts with file:///. A nil Reach allows all.
func (r *Reach) Check(rawURL string) error {
	switch {
	case r == nil:
		return nil
	case strings.HasPrefix(rawURL, "file:///"):
		if !r.Files {
			return fault.New("INSUFFICIENT_PERMISSIONS", "SQL may read no local file outside its InputFS")
		}
	case !slices.ContainsFunc(r.URLs, func(prefix string) bool { return prefix == "" || liesUnder(rawURL, prefix) }):
		return fault.New("INSUFFICIENT_PERMISSIONS", "SQL may read %s only in a session whose AllowFiles has AllowURLs for it", Redact(rawURL))
	}
	return nil
}

func liesUnder(rawURL, prefix string) bool {
	// A server may resolve .. however it is spelt.
	plain, err := url.PathUnescape(rawURL)
	if err != nil {
		plain = strings.NewReplacer("%2e", ".", "%2E", ".", "%2f", "/", "%2F", "/", "%5c", "/", "%5C", "/").Replace(rawURL)
	}
	goesUp := slices.Contains(strings.FieldsFunc(plain, func(r rune) bool { return strings.ContainsRune(`/\?#;`, r) }), "..")
	rest, starts := strings.CutPrefix(rawURL, prefix)
	return starts && !goesUp && (rest == "" || strings.HasSuffix(prefix, "/") || rest[0] == '/')
}
