// Package bucket makes a [source.Store] of a bucket of gocloud.dev/blob.
package bucket

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"
	"sync"

	"gocloud.dev/blob"

	"github.com/weft/weft/connect/internal/request"
	"github.com/weft/weft/source"
)

// As reaches the types of a cloud's own client, as the methods of that name in package blob do.
type As = func(any) bool

// A Cloud is what package blob leaves to each service.
type Cloud struct {
	// Variables are the prefixes of those in the environment that Open goes by.
	Variables []string
	// Open returns a bucket whose client repeats requests that are throttled. It lasts as long as the process.
	Open func(ctx context.Context, name string) (*blob.Bucket, error)
	// Answer returns the HTTP status and the gist of an error that the service sent, or 0.
	Answer func(err error) (status int, gist string)
	// Version returns that of a listed object, its attributes or its reader.
	Version func(as As) string
	// BeforeWrite makes an upload depend on a version, unless that is empty.
	BeforeWrite func(as As, version string) error
	// SendParts, unless nil, makes a large upload in the client's place. It is given what BeforeWrite was.
	SendParts func(ctx context.Context, b *blob.Bucket, as As, parts *Parts) error
	// BeforeRead and BeforeCopy may be nil.
	BeforeRead, BeforeCopy func(as As) error

	mu     sync.Mutex
	stores map[string]*store
}

// OpenStore is that of a [source.Driver].
func (c *Cloud) OpenStore(ctx context.Context, u *url.URL) (source.Store, error) {
	if u.User != nil || u.Host == "" || u.Port() != "" || u.RawQuery != "" {
		return nil, fmt.Errorf("a URL must be %s://BUCKET/PATH; the endpoint and the credentials come from the environment", u.Scheme)
	}
	settings := slices.DeleteFunc(os.Environ(), func(pair string) bool {
		return !slices.ContainsFunc(c.Variables, func(prefix string) bool { return strings.HasPrefix(pair, prefix) })
	})
	key := strings.Join(append(settings, u.Host), "\x00")
	c.mu.Lock()
	defer c.mu.Unlock()
	if s := c.stores[key]; s != nil {
		return s, nil
	}
	b, err := c.Open(context.Background(), u.Host) //nolint:contextcheck // clients keep it, to renew their credentials
	if err != nil {
		return nil, c.public(err)
	}
	const most = 64 // SQL may name any number; the connections of those that are dropped time out
	if c.stores == nil || len(c.stores) == most {
		c.stores = map[string]*store{}
	}
	c.stores[key] = &store{c, b}
	return c.stores[key], ctx.Err()
}

func (c *Cloud) status(err error) int {
	status, _ := c.Answer(err)
	return status
}

func (c *Cloud) public(err error) error {
	if err == nil {
		return nil
	}
	status, gist := c.Answer(err)
	if status < http.StatusMultipleChoices {
		return request.Public(err, err.Error(), nil)
	}
	kinds := map[int]error{http.StatusNotFound: fs.ErrNotExist, http.StatusUnauthorized: fs.ErrPermission, http.StatusForbidden: fs.ErrPermission}
	return request.Public(nil, fmt.Sprintf("the store answers %d, %s", status, gist), kinds[status])
}

type store struct {
	*Cloud
	bucket *blob.Bucket
}

func (s *store) attributes(ctx context.Context, name string) (a *blob.Attributes, err error) {
	err = request.Do(ctx, request.Patience, func(ctx context.Context) (err error) {
		a, err = s.bucket.Attributes(ctx, name)
		return err
	})
	return a, s.public(err)
}

func (s *store) Stat(ctx context.Context, name string) (source.Object, error) {
	a, err := s.attributes(ctx, name)
	if err != nil {
		return source.Object{}, err
	}
	return source.Object{Name: name, Size: a.Size, Modified: a.ModTime, Version: s.Version(a.As)}, nil
}

func (s *store) List(ctx context.Context, prefix string, depth source.Depth) iter.Seq2[source.Object, error] {
	const pageSize = 1000
	options := &blob.ListOptions{Prefix: prefix}
	if depth == source.Shallow {
		options.Delimiter = "/"
	}
	return func(yield func(source.Object, error) bool) {
		for token := blob.FirstPageToken; len(token) > 0; {
			var page []*blob.ListObject
			var next []byte
			err := request.Do(ctx, request.Patience, func(ctx context.Context) (err error) {
				page, next, err = s.bucket.ListPage(ctx, token, pageSize, options)
				return err
			})
			if err != nil {
				yield(source.Object{}, s.public(err))
				return
			}
			for _, o := range page {
				if !yield(source.Object{Name: o.Key, Size: o.Size, Modified: o.ModTime, Version: s.Version(o.As)}, nil) {
					return
				}
			}
			token = next
		}
	}
}

// ReadRange checks each answer's version itself, since not every server of S3's protocol heeds If-Match.
func (s *store) ReadRange(ctx context.Context, o source.Object, offset, length int64) (io.ReadCloser, error) {
	return request.Resume(ctx, func(ctx context.Context, done int64) (io.ReadCloser, error) {
		if done == length {
			return http.NoBody, nil
		}
		r, err := s.bucket.NewRangeReader(ctx, o.Name, offset+done, length-done, &blob.ReaderOptions{BeforeRead: s.BeforeRead})
		switch status := s.status(err); {
		case status == http.StatusRequestedRangeNotSatisfiable, status == http.StatusNotFound && o.Version != "":
			return nil, source.ErrChanged
		case status != 0:
			return nil, s.public(err)
		case err != nil:
			return nil, err
		}
		if o.Version == "" {
			o.Version = s.Version(r.As) // which any rest must have too
		}
		if s.Version(r.As) != o.Version || r.Size() != o.Size {
			return nil, errors.Join(source.ErrChanged, r.Close())
		}
		return r, nil
	}), nil
}

func (s *store) Copy(ctx context.Context, from, to string) error {
	return s.public(request.Do(ctx, 10*request.Patience, func(ctx context.Context) error {
		return s.bucket.Copy(ctx, to, from, &blob.CopyOptions{BeforeCopy: s.BeforeCopy})
	}))
}

func (s *store) Delete(ctx context.Context, name string) error {
	err := request.Do(ctx, request.Patience, func(ctx context.Context) error { return s.bucket.Delete(ctx, name) })
	if s.status(err) == http.StatusNotFound {
		return nil
	}
	return s.public(err)
}
