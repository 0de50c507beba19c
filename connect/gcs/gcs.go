// Package gcs lets weft read and write gs://bucket/path, in Google Cloud Storage, wherever a path goes.
//
//	import _ "github.com/weft/weft/connect/gcs"
//
// It uses Google's application default credentials, such as GOOGLE_APPLICATION_CREDENTIALS.
// STORAGE_EMULATOR_HOST names another server, which is sent none.
package gcs

import (
	"context"
	"errors"
	"net/http"
	"strconv"

	"cloud.google.com/go/storage"
	"github.com/googleapis/gax-go/v2"
	"gocloud.dev/blob"
	"gocloud.dev/blob/gcsblob"
	"google.golang.org/api/googleapi"

	"github.com/weft/weft/connect/internal/bucket"
	"github.com/weft/weft/connect/internal/request"
	"github.com/weft/weft/source"
)

func init() {
	cloud := &bucket.Cloud{
		Variables: []string{"GOOGLE_", "STORAGE_EMULATOR_"},
		Open:      open, Answer: answer, Version: version, BeforeRead: beforeRead, BeforeWrite: beforeWrite,
	}
	source.Register("gs", source.Driver{OpenStore: cloud.OpenStore})
}

func open(ctx context.Context, name string) (*blob.Bucket, error) {
	client, err := storage.NewClient(ctx)
	if err != nil {
		return nil, err
	}
	client.SetRetry(storage.WithPolicy(storage.RetryAlways), storage.WithMaxAttempts(request.Attempts),
		storage.WithBackoff(gax.Backoff{Initial: request.FirstPause, Max: request.LastPause}),
		storage.WithErrorFunc(func(err error) bool { return storage.ShouldRetry(err) || request.IsCut(err) }))
	return gcsblob.OpenBucket(ctx, nil, name, &gcsblob.Options{Client: client})
}

func answer(err error) (status int, gist string) {
	if refusal, ok := errors.AsType[*googleapi.Error](err); ok && refusal.Message != "" {
		return refusal.Code, refusal.Message
	} else if ok {
		return refusal.Code, http.StatusText(refusal.Code)
	}
	if errors.Is(err, storage.ErrObjectNotExist) || errors.Is(err, storage.ErrBucketNotExist) {
		return http.StatusNotFound, http.StatusText(http.StatusNotFound)
	}
	return 0, ""
}

func version(as bucket.As) string {
	var attributes storage.ObjectAttrs
	var reader *storage.Reader
	if !as(&attributes) && as(&reader) {
		attributes.Generation = reader.Attrs.Generation
	}
	return strconv.FormatInt(attributes.Generation, 10)
}

// beforeRead asks for the stored bytes. The service would otherwise unzip some objects, and ignore their ranges.
func beforeRead(as bucket.As) error {
	var object **storage.ObjectHandle
	if as(&object) {
		*object = (*object).ReadCompressed(true)
	}
	return nil
}

func beforeWrite(as bucket.As, version string) error {
	if version == "" {
		return nil
	}
	var object **storage.ObjectHandle
	generation, err := strconv.ParseInt(version, 10, 64)
	if err != nil || !as(&object) {
		return source.ErrChanged
	}
	*object = (*object).If(storage.Conditions{GenerationMatch: generation})
	return nil
}
