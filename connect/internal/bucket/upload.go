package bucket

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"net/http"
	"time"

	"gocloud.dev/blob"

	"github.com/weft/weft/connect/internal/request"
	"github.com/weft/weft/source"
)

// tokenKey names the metadata by which an upload knows its own object.
const tokenKey = "weft_upload"

var (
	errAborted   = errors.New("the upload was aborted")
	errDescribed = errors.New("the upload was only to be described")
)

// An upload feeds a client through a pipe.
type upload struct {
	*io.PipeWriter
	ctx  context.Context
	end  *io.PipeReader
	stop context.CancelFunc // the client's requests
	done chan struct{}
	err  error
}

// Create lets an abort reach the client as a failure to read. To cancel it at any moment could
// lose the answer that names the upload, or let a part arrive after the others have been removed.
func (s *store) Create(ctx context.Context, name string, p source.Precondition) (source.Upload, error) {
	u := &upload{ctx: ctx, done: make(chan struct{})}
	u.end, u.PipeWriter = io.Pipe()
	var requests context.Context
	requests, u.stop = context.WithCancel(context.WithoutCancel(ctx))
	var body io.Reader = u.end
	if s.SendParts == nil {
		body = feed{u}
	}
	forget := context.AfterFunc(ctx, u.Abort)
	go func() {
		defer close(u.done)
		defer u.stop()
		defer forget()
		u.err = s.send(requests, name, p, body)
		u.end.CloseWithError(u.err)
	}()
	return u, nil
}

func (s *store) send(ctx context.Context, name string, p source.Precondition, body io.Reader) error {
	token := rand.Text()
	err := s.upload(ctx, name, body, blob.WriterOptions{
		ContentType: "application/octet-stream", Metadata: map[string]string{tokenKey: token}, IfNotExist: p.Absent,
		BeforeWrite: func(as As) error { return s.BeforeWrite(as, p.Version) },
	})
	status := s.status(err)
	isRefused := status == http.StatusPreconditionFailed || status == http.StatusConflict || status == http.StatusNotFound
	if !isRefused && !request.IsCut(err) {
		return s.public(err)
	}
	// An attempt whose answer was lost may have succeeded, and the next be refused for that.
	found, unseen := s.attributes(ctx, name)
	switch {
	case unseen == nil && found.Metadata[tokenKey] == token:
		return nil
	case !isRefused:
	case unseen != nil && !errors.Is(unseen, fs.ErrNotExist) && !errors.Is(unseen, fs.ErrPermission):
		return unseen
	case p.Version != "":
		return source.ErrChanged
	case p.Absent && status != http.StatusNotFound:
		return fs.ErrExist
	}
	return s.public(err)
}

func (s *store) upload(ctx context.Context, name string, body io.Reader, options blob.WriterOptions) (err error) {
	parts := &Parts{room: roomIn(ctx), rest: body}
	size := parts.room.partBytes(1)
	parts.first, err = readPart(body, nil, size)
	switch {
	case err != nil:
		return err
	case len(parts.first) < size: // it is whole, and so can be sent again
		options.BufferSize, options.MaxConcurrency = len(parts.first)+1, 1
		return request.Do(ctx, 10*request.Patience, func(ctx context.Context) error {
			return s.bucket.Upload(ctx, name, bytes.NewReader(parts.first), &options)
		})
	case s.SendParts == nil:
		options.BufferSize, options.MaxConcurrency = size, max(parts.room.held(size)-1, 1)
		return s.bucket.Upload(ctx, name, parts, &options)
	}
	// Package blob spells the name, the metadata and the conditions.
	var described As
	prepare := options.BeforeWrite
	options.BeforeWrite = func(as As) error {
		described = as
		return cmp.Or(prepare(as), errDescribed)
	}
	if _, err := s.bucket.NewWriter(ctx, name, &options); !errors.Is(err, errDescribed) {
		return cmp.Or(err, errors.ErrUnsupported)
	}
	return s.SendParts(ctx, s.bucket, described, parts)
}

// A feed is the client's end of the pipe. Some clients commit what they have when a read fails, unless they are cancelled.
type feed struct{ *upload }

func (f feed) Read(p []byte) (int, error) {
	n, err := f.end.Read(p)
	if errors.Is(err, errAborted) {
		f.stop()
	}
	return n, err
}

func (u *upload) Write(p []byte) (int, error) {
	n, err := u.PipeWriter.Write(p)
	if err != nil {
		err = cmp.Or(u.ctx.Err(), err)
	}
	return n, err
}

func (u *upload) Commit() error {
	if err := u.ctx.Err(); err != nil {
		return err
	}
	_ = u.Close()
	<-u.done
	if u.err != nil {
		return cmp.Or(u.ctx.Err(), u.err)
	}
	return nil
}

func (u *upload) Abort() {
	u.CloseWithError(errAborted)
	defer time.AfterFunc(request.LastPause, u.stop).Stop() // for a client that is too busy to read
	<-u.done
}
