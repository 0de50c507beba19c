package s3

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	"github.com/aws/aws-sdk-go-v2/feature/s3/transfermanager"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
	"gocloud.dev/blob"

	"github.com/weft/weft/connect/internal/bucket"
	"github.com/weft/weft/connect/internal/request"
)

// A multipart is an upload in parts. The SDK's own holds three or more, all of one size, so it
// needs either much memory or a low limit on objects.
type multipart struct {
	client   *s3.Client
	object   *transfermanager.UploadObjectInput
	checksum types.ChecksumAlgorithm
	id       *string

	mu   sync.Mutex
	sent []types.CompletedPart
}

// sendParts removes them after a failure, even if it has been cancelled.
func sendParts(ctx context.Context, b *blob.Bucket, as bucket.As, parts *bucket.Parts) error {
	m := new(multipart)
	if !b.As(&m.client) || !as(&m.object) {
		return errors.ErrUnsupported
	}
	if m.client.Options().RequestChecksumCalculation != aws.RequestChecksumCalculationWhenRequired {
		m.checksum = types.ChecksumAlgorithmCrc32
	}
	if err := m.create(ctx); err != nil {
		return err
	}
	err := parts.Each(func(number int, data []byte) error { return m.send(ctx, int32(number), data) })
	if err == nil {
		err = m.complete(ctx)
	}
	if err != nil {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), request.Patience)
		defer cancel()
		m.abort(ctx, m.id)
	}
	return err
}

// create leaves no upload behind when the answer that names one is lost.
func (m *multipart) create(ctx context.Context) error {
	in := &s3.CreateMultipartUploadInput{
		Bucket: m.object.Bucket, Key: m.object.Key, ContentType: m.object.ContentType, Metadata: m.object.Metadata, ChecksumAlgorithm: m.checksum,
	}
	var out *s3.CreateMultipartUploadOutput
	attempts := 0
	err := request.Do(ctx, request.Patience, func(ctx context.Context) (err error) {
		attempts++
		out, err = m.client.CreateMultipartUpload(ctx, in)
		return err
	})
	if err != nil {
		return err
	}
	m.id = out.UploadId
	if own, _ := retry.GetAttemptResults(out.ResultMetadata); attempts > 1 || len(own.Results) > 1 {
		m.abortEmpty(ctx)
	}
	return nil
}

// abortEmpty ends the other uploads of the object that have no parts.
func (m *multipart) abortEmpty(ctx context.Context) {
	all, err := m.client.ListMultipartUploads(ctx, &s3.ListMultipartUploadsInput{Bucket: m.object.Bucket, Prefix: m.object.Key})
	if err != nil {
		return
	}
	for _, u := range all.Uploads {
		if aws.ToString(u.Key) != *m.object.Key || aws.ToString(u.UploadId) == aws.ToString(m.id) {
			continue
		}
		parts, err := m.client.ListParts(ctx, &s3.ListPartsInput{Bucket: m.object.Bucket, Key: m.object.Key, UploadId: u.UploadId})
		if err == nil && len(parts.Parts) == 0 {
			m.abort(ctx, u.UploadId)
		}
	}
}

// abort does as much as the user may.
func (m *multipart) abort(ctx context.Context, id *string) {
	_, _ = m.client.AbortMultipartUpload(ctx, &s3.AbortMultipartUploadInput{Bucket: m.object.Bucket, Key: m.object.Key, UploadId: id})
}

func (m *multipart) send(ctx context.Context, number int32, data []byte) error {
	out, err := m.client.UploadPart(ctx, &s3.UploadPartInput{
		Bucket: m.object.Bucket, Key: m.object.Key, UploadId: m.id, PartNumber: &number, Body: bytes.NewReader(data), ChecksumAlgorithm: m.checksum,
	})
	if err != nil {
		return err
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.sent = append(m.sent, types.CompletedPart{PartNumber: &number, ETag: out.ETag, ChecksumCRC32: out.ChecksumCRC32})
	return nil
}

func (m *multipart) complete(ctx context.Context) error {
	slices.SortFunc(m.sent, func(a, b types.CompletedPart) int { return cmp.Compare(*a.PartNumber, *b.PartNumber) })
	in := &s3.CompleteMultipartUploadInput{
		Bucket: m.object.Bucket, Key: m.object.Key, UploadId: m.id, IfMatch: m.object.IfMatch, IfNoneMatch: m.object.IfNoneMatch,
		MultipartUpload: &types.CompletedMultipartUpload{Parts: m.sent},
	}
	return request.Do(ctx, 10*request.Patience, func(ctx context.Context) error {
		_, err := m.client.CompleteMultipartUpload(ctx, in)
		return err
	})
}
