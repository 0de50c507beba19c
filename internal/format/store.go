package format

import (
	"context"
	"fmt"
	"io/fs"
	"net/url"
	"regexp"
	"strings"

	"github.com/weft/weft/source"
	"github.com/weft/weft/types"
)

// A scheme has two characters or more, unlike a drive's letter.
var startsAsURL = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9+.-]+://`)

// IsURL reports whether a path is a URL, whether or not its scheme has a driver.
func IsURL(path string) bool { return startsAsURL.MatchString(path) }

// A Location is a URL whose scheme has a driver of tables.
type Location struct {
	*url.URL
	source.Driver
}

// Locate returns nil for a path that names files.
func Locate(path string) (*Location, error) {
	scheme, _, _ := strings.Cut(path, "://")
	driver := source.Lookup(scheme)
	if !IsURL(path) || driver.Open == nil {
		return nil, nil
	}
	u, err := url.Parse(path)
	if err != nil { // which would repeat any password
		return nil, fmt.Errorf("the %s:// URL is malformed", scheme)
	}
	return &Location{u, driver}, nil
}

// A storePath is an object, a folder or a glob in a store.
type storePath struct {
	store source.Store
	reach *source.Reach // to which it was confined
	url   string        // of the store, for another process to open it by; it may hold secrets
	root  string        // as users see it: "s3://bucket/"
	name  string        // in the store, with no slash at its end
	isDir bool          // it had one
	isWeb bool
}

func openStore(ctx context.Context, rawURL string) (*storePath, error) {
	shown := source.Redact(rawURL)
	if table, err := Locate(rawURL); err != nil {
		return nil, err
	} else if table != nil && table.OpenStore == nil {
		return nil, fmt.Errorf("%s is a table, and not files: give it to Read", shown)
	}
	store, name, err := source.OpenStore(ctx, rawURL)
	if err != nil {
		return nil, err
	}
	scheme, rest, _ := strings.Cut(shown, "://")
	host, _, _ := strings.Cut(rest, "/")
	p := &storePath{store: store, reach: source.ReachOf(ctx), url: rawURL, root: scheme + "://" + host + "/", isWeb: source.Lookup(scheme).IsWeb}
	p.name, p.isDir = strings.TrimRight(name, "/"), name == "" || strings.HasSuffix(name, "/")
	if !p.isWeb {
		p.url = strings.TrimSuffix(rawURL, name)
	}
	return p, nil
}

func (p *storePath) String() string { return p.root + p.name }

// within returns the start of the names in a folder.
func within(dir string) string {
	if dir == "" || dir == "." {
		return ""
	}
	return dir + "/"
}

func newStoreSink(ctx context.Context, f *Format, rawURL string, schema types.Schema, o *Options) (source.Sink, error) {
	p, err := openStore(ctx, rawURL)
	if err != nil {
		return nil, err
	}
	if p.isWeb {
		return nil, fmt.Errorf("can't write %s: a web address can only be read", p)
	}
	if !fs.ValidPath(p.name) && p.name != "" {
		return nil, fmt.Errorf("can't write %s: a part of its path is empty, . or .., or is not UTF-8", p)
	}
	if o.PartitionBy != nil {
		return newPartitionedSink(ctx, f, schema, o, func(s *partitionedSink) (staging, error) { return newBucketStage(ctx, p, s) })
	}
	if err := p.checkObjectTarget(ctx, o.Mode); err != nil {
		return nil, err
	}
	upload, err := p.store.Create(ctx, p.name, source.Precondition{Absent: o.Mode == FailIfPresent})
	if err != nil {
		return nil, writeFailure(p.String(), err)
	}
	return newFileSink(upload, p.String(), f, schema, o)
}

// checkObjectTarget refuses before the query runs. A user who may write need not be one who may look.
func (p *storePath) checkObjectTarget(ctx context.Context, mode Mode) error {
	tree := newObjectTree()
	if err := p.lookAround(ctx, tree, ancestors(p.name)[1:]); err != nil {
		return writeFailure(p.String(), err)
	}
	if t := tableAround(tree, p.name); t != nil {
		return p.loggedTableError(t)
	}
	isDir := p.isDir
	for _, err := range p.store.List(ctx, within(p.name), source.Shallow) {
		isDir = isDir || err == nil
		break
	}
	if isDir {
		return fmt.Errorf("can't write %s: it is a folder, which only a partitioned write makes", p)
	}
	if mode != FailIfPresent {
		return nil
	}
	if _, err := p.store.Stat(ctx, p.name); err == nil {
		return alreadyExists(p.String())
	}
	return nil
}

func (p *storePath) loggedTableError(t *loggedTable) error {
	shown := *t
	shown.root = p.root + strings.TrimSuffix(within(t.root), "/")
	return loggedTableError(p.String(), &shown)
}
