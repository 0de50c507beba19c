// Package web lets weft read a file at an http:// or https:// URL wherever a path goes.
//
//	import _ "github.com/weft/weft/connect/web"
//
// Only the ranges that a query needs are fetched, if the server serves ranges and tells versions
// apart. Otherwise each run copies the file to a temporary one. A URL's password and query are
// sent, and never shown.
package web

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"iter"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/weft/weft/connect/internal/request"
	"github.com/weft/weft/source"
)

func init() {
	driver := source.Driver{IsWeb: true, OpenStore: func(ctx context.Context, u *url.URL) (source.Store, error) {
		return file{u, source.ReachOf(ctx)}, nil
	}}
	source.Register("http", driver)
	source.Register("https", driver)
}

var transport = request.NewTransport()

// A file is a store of one object, under any name.
type file struct {
	url   *url.URL
	reach *source.Reach
}

func (f file) checkRedirect(next *http.Request, via []*http.Request) error {
	const most = 10
	if len(via) >= most {
		return errors.New("it is redirected too often")
	}
	if next.URL.Scheme != "http" && next.URL.Scheme != "https" {
		return errors.New("it is redirected to what is no web address")
	}
	if err := f.reach.Check(next.URL.String()); err != nil {
		return fmt.Errorf("it is redirected: %w", err)
	}
	next.Header.Del("Referer") // which would pass the query on
	return nil
}

// get returns an answer of success, or one that refuses the range. It never uses HEAD, for which a signed URL isn't valid.
func (f file) get(ctx context.Context, byteRange string) (*http.Response, error) {
	r, err := http.NewRequestWithContext(ctx, http.MethodGet, f.url.String(), http.NoBody)
	if err != nil {
		return nil, errors.New("the URL is malformed")
	}
	r.Header.Set("Accept-Encoding", "identity")
	if byteRange != "" {
		r.Header.Set("Range", "bytes="+byteRange)
	}
	client := http.Client{Transport: transport, CheckRedirect: f.checkRedirect}
	response, err := client.Do(r)
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return nil, failure.Err
	} else if err != nil {
		return nil, err
	}
	refusal := errors.New("the server answers " + strconv.Itoa(response.StatusCode) + ", " + http.StatusText(response.StatusCode))
	switch response.StatusCode {
	case http.StatusOK, http.StatusPartialContent, http.StatusRequestedRangeNotSatisfiable:
		return response, nil
	case http.StatusNotFound, http.StatusGone:
		refusal = request.Public(nil, refusal.Error(), fs.ErrNotExist)
	case http.StatusUnauthorized, http.StatusForbidden:
		refusal = request.Public(nil, refusal.Error(), fs.ErrPermission)
	case http.StatusRequestTimeout, http.StatusTooManyRequests, http.StatusInternalServerError, http.StatusBadGateway,
		http.StatusServiceUnavailable, http.StatusGatewayTimeout:
		seconds, _ := strconv.Atoi(response.Header.Get("Retry-After"))
		refusal = &request.Passing{Err: refusal, After: time.Duration(seconds) * time.Second}
	}
	_ = response.Body.Close()
	return nil, refusal
}

func versionOf(r *http.Response) string {
	return cmp.Or(r.Header.Get("ETag"), r.Header.Get("Last-Modified"))
}

// rangeOf returns where an answer starts in its file and the size of that, or -1 for both.
func rangeOf(r *http.Response) (first, size int64) {
	var last int64
	_, err := fmt.Sscanf(r.Header.Get("Content-Range"), "bytes %d-%d/%d", &first, &last, &size)
	if err != nil || r.StatusCode != http.StatusPartialContent {
		return -1, -1
	}
	return first, size
}

func (f file) Stat(ctx context.Context, name string) (source.Object, error) {
	o := source.Object{Name: name, Size: -1}
	err := request.Do(ctx, request.Patience, func(ctx context.Context) error {
		response, err := f.get(ctx, "0-0")
		if err != nil {
			return err
		}
		if _, size := rangeOf(response); size > 0 && versionOf(response) != "" {
			o.Size, o.Version = size, versionOf(response)
			o.Modified, _ = http.ParseTime(response.Header.Get("Last-Modified"))
			_, _ = io.CopyN(io.Discard, response.Body, 2) // so that the connection is kept
		}
		return response.Body.Close()
	})
	if err != nil {
		return source.Object{}, request.Public(err, err.Error(), nil)
	}
	return o, nil
}

func (f file) ReadRange(ctx context.Context, o source.Object, offset, length int64) (io.ReadCloser, error) {
	if length < 0 {
		return f.readWhole(ctx), nil
	}
	return request.Resume(ctx, func(ctx context.Context, done int64) (io.ReadCloser, error) {
		if done == length {
			return http.NoBody, nil
		}
		response, err := f.get(ctx, fmt.Sprint(offset+done, "-", offset+length-1))
		if errors.Is(err, fs.ErrNotExist) && o.Version != "" {
			return nil, source.ErrChanged
		}
		if err != nil {
			return nil, err
		}
		o.Version = cmp.Or(o.Version, versionOf(response))
		first, size := rangeOf(response)
		if response.StatusCode == http.StatusOK && offset+done == 0 && length == o.Size { // as some answer a range that is the whole
			first, size = 0, response.ContentLength
		}
		if first != offset+done || size != o.Size || versionOf(response) != o.Version {
			return nil, errors.Join(source.ErrChanged, response.Body.Close())
		}
		return response.Body, nil
	}), nil
}

// readWhole starts again after a cut, and goes on if the file begins as it did.
func (f file) readWhole(ctx context.Context) io.ReadCloser {
	given := crc32.NewIEEE()
	rest := request.Resume(ctx, func(ctx context.Context, done int64) (io.ReadCloser, error) {
		response, err := f.get(ctx, "")
		if err != nil {
			return nil, err
		}
		again := crc32.NewIEEE()
		switch _, err = io.CopyN(again, response.Body, done); {
		case response.StatusCode != http.StatusOK:
			err = errors.New("the server answers with a part of the file")
		case err == nil && again.Sum32() == given.Sum32():
			return response.Body, nil
		case err == nil || errors.Is(err, io.EOF):
			err = source.ErrChanged
		}
		return nil, errors.Join(err, response.Body.Close())
	})
	return struct {
		io.Reader
		io.Closer
	}{io.TeeReader(rest, given), rest}
}

var errReadOnly = request.Public(nil, "a web address is one file, which can only be read", errors.ErrUnsupported)

func (file) List(context.Context, string, source.Depth) iter.Seq2[source.Object, error] {
	return func(yield func(source.Object, error) bool) { yield(source.Object{}, errReadOnly) }
}

func (file) Create(context.Context, string, source.Precondition) (source.Upload, error) {
	return nil, errReadOnly
}

func (file) Copy(context.Context, string, string) error { return errReadOnly }
func (file) Delete(context.Context, string) error       { return errReadOnly }
