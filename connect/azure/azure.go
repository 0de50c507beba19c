// Package azure lets weft read and write azblob://container/path, in Azure Blob Storage, wherever a path goes.
//
//	import _ "github.com/weft/weft/connect/azure"
//
// It uses AZURE_STORAGE_CONNECTION_STRING, which may name another server. Otherwise the account is
// AZURE_STORAGE_ACCOUNT, with AZURE_STORAGE_KEY, AZURE_STORAGE_SAS_TOKEN or Azure's default credential.
package azure

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"
	"os"
	"regexp"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/azidentity"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob"
	azureobject "github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/blob"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/container"
	"gocloud.dev/blob"
	"gocloud.dev/blob/azureblob"

	"github.com/weft/weft/connect/internal/bucket"
	"github.com/weft/weft/connect/internal/request"
	"github.com/weft/weft/source"
)

func init() {
	cloud := &bucket.Cloud{Variables: []string{"AZURE_"}, Open: open, Answer: answer, Version: version, BeforeWrite: beforeWrite}
	source.Register("azblob", source.Driver{OpenStore: cloud.OpenStore})
}

func open(ctx context.Context, name string) (*blob.Bucket, error) {
	client, err := newClient(name, &container.ClientOptions{ClientOptions: azcore.ClientOptions{
		Retry:           policy.RetryOptions{MaxRetries: request.Attempts - 1, RetryDelay: request.FirstPause, MaxRetryDelay: request.LastPause},
		Transport:       &http.Client{Transport: request.NewTransport()},
		PerCallPolicies: []policy.Policy{plainNames{}},
	}})
	if err != nil {
		return nil, err
	}
	return azureblob.OpenBucket(ctx, client, nil)
}

func newClient(name string, options *container.ClientOptions) (*container.Client, error) {
	if connection := os.Getenv("AZURE_STORAGE_CONNECTION_STRING"); connection != "" {
		return container.NewClientFromConnectionString(connection, name, options)
	}
	account := azureblob.NewDefaultServiceURLOptions()
	if account.AccountName == "" {
		return nil, errors.New("set AZURE_STORAGE_ACCOUNT or AZURE_STORAGE_CONNECTION_STRING")
	}
	account.SASToken = strings.TrimPrefix(account.SASToken, "?")
	service, err := azureblob.NewServiceURL(account)
	if err != nil {
		return nil, err
	}
	address, err := url.JoinPath(string(service), name)
	if err != nil {
		return nil, err
	}
	switch key := os.Getenv("AZURE_STORAGE_KEY"); {
	case key != "":
		credential, err := azblob.NewSharedKeyCredential(account.AccountName, key)
		if err != nil {
			return nil, err
		}
		return container.NewClientWithSharedKeyCredential(address, credential, options)
	case account.SASToken != "":
		return container.NewClientWithNoCredential(address, options)
	}
	credential, err := azidentity.NewDefaultAzureCredential(nil)
	if err != nil {
		return nil, err
	}
	return container.NewClient(address, credential, options)
}

// plainNames undoes package azureblob's own spelling of " # % and ? in names, which other tools
// don't know. The folders of partitions are full of percent signs.
type plainNames struct{}

var respelt = regexp.MustCompile(`__0x(22|23|25|3f)__`)

func (plainNames) Do(r *policy.Request) (*http.Response, error) {
	raw := r.Raw()
	plain, err := url.Parse(respelt.ReplaceAllString(raw.URL.String(), "%$1"))
	if err != nil {
		return nil, err
	}
	raw.URL = plain
	for name, values := range raw.Header {
		if strings.EqualFold(name, "x-ms-copy-source") {
			values[0] = respelt.ReplaceAllString(values[0], "%$1")
		}
	}
	return r.Next()
}

func answer(err error) (status int, gist string) {
	refusal, ok := errors.AsType[*azcore.ResponseError](err)
	if !ok {
		return 0, ""
	}
	return refusal.StatusCode, cmp.Or(refusal.ErrorCode, http.StatusText(refusal.StatusCode))
}

func version(as bucket.As) string {
	listed := container.BlobItem{Properties: new(container.BlobProperties)}
	var head azureobject.GetPropertiesResponse
	var got azureobject.DownloadStreamResponse
	_ = as(&listed) || as(&head) || as(&got)
	return strings.Trim(string(*cmp.Or(listed.Properties.ETag, head.ETag, got.ETag, new(azcore.ETag))), `"`)
}

func beforeWrite(as bucket.As, version string) error {
	var options *azblob.UploadStreamOptions
	if !as(&options) {
		return errors.ErrUnsupported
	}
	// A blob has at most 50,000 blocks, and the client can't enlarge them on the way. It maps only the pages that it fills.
	options.Concurrency = max(options.Concurrency*int(options.BlockSize)/bucket.PartBytes, 1)
	options.BlockSize = bucket.PartBytes
	if version != "" {
		matches := &azureobject.ModifiedAccessConditions{IfMatch: new(azcore.ETag(`"` + version + `"`))}
		options.AccessConditions = &azblob.AccessConditions{ModifiedAccessConditions: matches}
	}
	return nil
}
