// Package s3 lets weft read and write s3://bucket/path wherever a path goes, in Amazon S3 or
// another store of its protocol. Hadoop's s3a:// means the same.
//
//	import _ "github.com/weft/weft/connect/s3"
//
// Credentials and the region are found as by AWS's own tools. AWS_ENDPOINT_URL names another
// server, and AWS_NO_SIGN_REQUEST=true reads a public bucket with no credentials.
package s3

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/ratelimit"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/feature/s3/transfermanager"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
	"github.com/aws/smithy-go"
	"github.com/aws/smithy-go/logging"
	"gocloud.dev/blob"
	"gocloud.dev/blob/s3blob"

	"github.com/weft/weft/connect/internal/bucket"
	"github.com/weft/weft/connect/internal/request"
	"github.com/weft/weft/source"
)

func init() {
	cloud := &bucket.Cloud{
		Variables: []string{"AWS_"},
		Open:      open, Answer: answer, Version: version, BeforeWrite: beforeWrite, SendParts: sendParts, BeforeCopy: beforeCopy,
	}
	source.Register("s3", source.Driver{OpenStore: cloud.OpenStore})
	source.Register("s3a", source.Driver{OpenStore: cloud.OpenStore})
}

func open(ctx context.Context, name string) (*blob.Bucket, error) {
	connections := awshttp.NewBuildableClient().WithTransportOptions(func(t *http.Transport) {
		t.MaxIdleConns, t.MaxIdleConnsPerHost = request.Connections, request.Connections
		t.ResponseHeaderTimeout = 5 * request.Patience
	})
	settings, err := config.LoadDefaultConfig(ctx, config.WithHTTPClient(connections), config.WithDefaultRegion("us-east-1"))
	if err != nil {
		return nil, err
	}
	client := s3.NewFromConfig(settings, func(o *s3.Options) {
		o.Retryer, o.Logger = retry.NewStandard(retries), logging.Nop{}
		if isPublic, _ := strconv.ParseBool(os.Getenv("AWS_NO_SIGN_REQUEST")); isPublic {
			o.Credentials = aws.AnonymousCredentials{}
		}
		if o.BaseEndpoint == nil {
			return
		}
		// Other servers have no host for each bucket, and many refuse Amazon's newer checksums.
		o.UsePathStyle = true
		if os.Getenv("AWS_REQUEST_CHECKSUM_CALCULATION") == "" {
			o.RequestChecksumCalculation = aws.RequestChecksumCalculationWhenRequired
		}
		o.ResponseChecksumValidation = aws.ResponseChecksumValidationWhenRequired
	})
	return s3blob.OpenBucket(ctx, client, name, &s3blob.Options{RequestChecksumCalculation: client.Options().RequestChecksumCalculation})
}

func retries(o *retry.StandardOptions) {
	o.MaxAttempts, o.RateLimiter = request.Attempts, ratelimit.None
	o.Backoff = retry.BackoffDelayerFunc(func(failures int, _ error) (time.Duration, error) { return request.Pause(failures), nil })
	o.Retryables = append(o.Retryables,
		retry.RetryableHTTPStatusCode{Codes: map[int]struct{}{http.StatusTooManyRequests: {}}},
		retry.RetryableErrorCode{Codes: map[string]struct{}{"ConditionalRequestConflict": {}}})
}

func answer(err error) (status int, gist string) {
	failure, ok := errors.AsType[*awshttp.ResponseError](err)
	refusal, isRefusal := errors.AsType[smithy.APIError](err)
	if !ok || !isRefusal {
		return 0, ""
	}
	status, gist = failure.HTTPStatusCode(), refusal.ErrorCode()
	if message := refusal.ErrorMessage(); message != "" && strings.ReplaceAll(message, " ", "") != gist {
		gist += ": " + message
	}
	if region := failure.Response.Header.Get("X-Amz-Bucket-Region"); region != "" && (status == http.StatusMovedPermanently || status == http.StatusBadRequest) {
		gist += "; AWS_REGION must be " + region
	}
	return status, gist
}

func version(as bucket.As) string {
	var listed types.Object
	var head s3.HeadObjectOutput
	var got s3.GetObjectOutput
	_ = as(&listed) || as(&head) || as(&got)
	return strings.Trim(aws.ToString(cmp.Or(listed.ETag, head.ETag, got.ETag)), `"`)
}

// beforeCopy spells a space in the way that every server reads.
func beforeCopy(as bucket.As) error {
	var in *s3.CopyObjectInput
	if as(&in) {
		in.CopySource = aws.String(strings.NewReplacer("+", "%20", "%2F", "/").Replace(*in.CopySource))
	}
	return nil
}

func beforeWrite(as bucket.As, version string) error {
	var in *transfermanager.UploadObjectInput
	if !as(&in) {
		return errors.ErrUnsupported
	}
	if version != "" {
		in.IfMatch = aws.String(`"` + version + `"`)
	}
	return nil
}
