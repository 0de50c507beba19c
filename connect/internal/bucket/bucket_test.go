package bucket_test

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/samber/lo"

	"github.com/weft/weft/agg"
	_ "github.com/weft/weft/connect/azure"
	_ "github.com/weft/weft/connect/gcs"
	_ "github.com/weft/weft/connect/s3"
	"github.com/weft/weft/frame"
	"github.com/weft/weft/internal/cluster"
	"github.com/weft/weft/internal/cluster/inprocess"
	"github.com/weft/weft/internal/engine/option"
	"github.com/weft/weft/internal/sqltest"
	"github.com/weft/weft/internal/testenv"
	"github.com/weft/weft/source"
	"github.com/weft/weft/sourcetest"
)

func TestS3(t *testing.T) {
	server := testenv.S3(t)
	proxy := testenv.NewProxy(t, server.Endpoint)
	testenv.UseS3(t, proxy.URL)
	checkCloud(t, proxy, func() string { return server.Bucket(t) })

	t.Run("large uploads", func(t *testing.T) { checkLargeUploads(t, proxy, server.Bucket(t)) })
	t.Run("wrong credentials", func(t *testing.T) {
		t.Setenv("AWS_SECRET_ACCESS_KEY", "hunter2")
		for _, path := range []string{"/a.csv", "/t"} {
			sqltest.WantCause(t, frame.Read(server.Bucket(t)+path), fs.ErrPermission, "403")
		}
		wantNoSecret(t, frame.Read("s3://me:hunter2@bucket/a.csv"), frame.Read("s3://me:hunter2/x@bucket/a.csv"), frame.Read("s3://bucket/a.csv?X-Amz-Signature=hunter2"))
	})
}

// The emulator's variable has Google's client look for no credentials.
func TestGoogle(t *testing.T) {
	proxy := startMock(t, (*mock).serveGoogle)
	testenv.Unsetenv(t, "GOOGLE_")
	testenv.Unsetenv(t, "STORAGE_EMULATOR_")
	t.Setenv("STORAGE_EMULATOR_HOST", proxy.URL)
	t.Setenv("GCE_METADATA_HOST", strings.TrimPrefix(proxy.URL, "http://"))
	checkCloud(t, proxy, func() string { return "gs://" + lo.RandomString(9, lo.LowerCaseLettersCharset) })
}

func TestAzure(t *testing.T) {
	proxy := startMock(t, (*mock).serveAzure)
	testenv.Unsetenv(t, "AZURE_")
	t.Setenv("AZURE_STORAGE_CONNECTION_STRING", "AccountName=account;AccountKey=bWFkZS11cA==;BlobEndpoint="+proxy.URL+"/account")
	checkCloud(t, proxy, func() string { return "azblob://" + lo.RandomString(9, lo.LowerCaseLettersCharset) })

	t.Setenv("AZURE_STORAGE_CONNECTION_STRING", "SharedAccessSignature=sig=hunter2;BlobEndpoint="+proxy.URL+"/account")
	proxy.Inject(func(*http.Request) testenv.Fault { return testenv.Fault{Status: http.StatusForbidden} })
	wantNoSecret(t, frame.Read("azblob://container/a.csv"))
}

func startMock(t *testing.T, serve func(*mock, http.ResponseWriter, *http.Request)) *testenv.Proxy {
	m := &mock{objects: map[string]mockObject{}}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { serve(m, w, r) }))
	t.Cleanup(server.Close)
	return testenv.NewProxy(t, server.URL)
}

func wantNoSecret(t *testing.T, frames ...*frame.DataFrame) {
	t.Helper()
	for _, df := range frames {
		if _, err := df.Collect(t.Context()); err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("got %v", err)
		}
	}
}

// everyOther spoils every other request of each kind and address, so that each is tried twice.
func everyOther(fault testenv.Fault) func(*http.Request) testenv.Fault {
	var mu sync.Mutex
	spoilt := map[string]bool{}
	return func(r *http.Request) testenv.Fault {
		mu.Lock()
		defer mu.Unlock()
		key := r.Method + r.URL.String()
		spoilt[key] = !spoilt[key]
		return lo.Ternary(spoilt[key], fault, testenv.Fault{})
	}
}

func checkCloud(t *testing.T, proxy *testenv.Proxy, newBucket func() string) {
	t.Run("contract", func(t *testing.T) {
		store, _ := lo.Must2(source.OpenStore(t.Context(), newBucket()))
		if err := sourcetest.Store(t.Context(), store); err != nil {
			t.Error(err)
		}
	})
	rows := frame.SQL("SELECT id, elt(id % 3 + 1, 'a b', '50%', 'x/y?') AS k FROM range(30000)")
	const sums = "50%, 149995000; a b, 149985000; x/y?, 150005000"
	sum := func(url string) *frame.DataFrame { return frame.Read(url).GroupBy("k").Agg(agg.Sum("id")).Sort("k") }
	for name, fault := range map[string]testenv.Fault{
		"calm": {}, "throttled": {Status: http.StatusServiceUnavailable}, "dropped": {Drop: true}, "cut": {Cut: true},
	} {
		t.Run(name, func(t *testing.T) {
			root := newBucket() + "/my data"
			proxy.Inject(everyOther(fault))
			defer proxy.Inject(nil)
			err := errors.Join(
				rows.Write(t.Context(), root+"/a.csv", frame.Mode(frame.FailIfPresent)),
				rows.WriteParquet(t.Context(), root+"/t", frame.PartitionBy("k")))
			if err != nil {
				t.Fatal(err)
			}
			sqltest.Want(t, sum(root+"/a.csv"), sums)
			sqltest.Want(t, sum(root+"/t"), sums)
		})
	}
	t.Run("cluster", func(t *testing.T) {
		root, onCluster := newBucket(), frame.Option(option.Cluster(&cluster.Driver{Transport: &inprocess.Transport{Width: 3}}, nil))
		for range 2 {
			if err := rows.WriteJSONL(t.Context(), root, frame.PartitionBy("k"), frame.Mode(frame.ReplaceAll), onCluster); err != nil {
				t.Fatal(err)
			}
		}
		sqltest.Want(t, sum(root), sums, onCluster)
	})
	t.Run("change", func(t *testing.T) {
		url := newBucket() + "/a.parquet"
		lo.Must0(rows.Write(t.Context(), url))
		var reads atomic.Int64
		proxy.Inject(func(r *http.Request) testenv.Fault {
			if r.Header.Get("Range")+r.Header.Get("X-Ms-Range") != "" && reads.Add(1) == 2 {
				lo.Must0(rows.Sort("k").Write(t.Context(), url))
			}
			return testenv.Fault{}
		})
		defer proxy.Inject(nil)
		sqltest.WantCause(t, sum(url), source.ErrChanged, url)
		sqltest.WantCause(t, sum(url+".none"), fs.ErrNotExist, "PATH_NOT_FOUND")
	})
}

func checkLargeUploads(t *testing.T, proxy *testenv.Proxy, root string) {
	url := root + "/a.csv"
	client := s3.NewFromConfig(lo.Must(config.LoadDefaultConfig(t.Context())), func(o *s3.Options) { o.UsePathStyle = true })
	large := func(last string) *frame.DataFrame {
		return frame.SQL("SELECT id, repeat('x', 1000) AS s, if(id < 39999, 0, " + last + ") AS last FROM range(40000)")
	}
	check := func(rows string) {
		t.Helper()
		proxy.Inject(nil)
		if !strings.Contains(fmt.Sprint(proxy.Traffic().Requests), "uploadId") {
			t.Error("the upload had no parts")
		}
		sqltest.Want(t, frame.Read(url).Agg(agg.Count("*")), rows)
		left, err := client.ListMultipartUploads(t.Context(), &s3.ListMultipartUploadsInput{Bucket: aws.String(strings.TrimPrefix(root, "s3://"))})
		if err != nil || len(left.Uploads) > 0 {
			t.Errorf("unfinished uploads: %v, %v", left, err)
		}
	}
	lo.Must0(frame.SQL("FROM range(3)").Write(t.Context(), url))

	if large("raise_error('no')").Write(t.Context(), url, frame.Workers(1), frame.MemoryLimit(32<<20)) == nil {
		t.Error("a failing query is written")
	}
	check("3")

	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	proxy.Inject(func(r *http.Request) testenv.Fault {
		if r.URL.Query().Has("uploads") {
			cancel()
		}
		return testenv.Fault{}
	})
	if err := large("1").Write(ctx, url); !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled write gives %v", err)
	}
	check("3")

	proxy.Inject(func(r *http.Request) testenv.Fault {
		return testenv.Fault{Status: lo.Ternary(r.URL.Query().Get("partNumber") == "2", http.StatusForbidden, 0)}
	})
	if err := large("1").Write(t.Context(), url); !errors.Is(err, fs.ErrPermission) {
		t.Errorf("a refused part gives %v", err)
	}
	check("3")

	proxy.Inject(everyOther(testenv.Fault{Drop: true}))
	if err := large("1").Write(t.Context(), url); err != nil {
		t.Errorf("with answers lost, got %v", err)
	}
	check("40000")

	t.Setenv("AWS_REQUEST_CHECKSUM_CALCULATION", "when_supported") // as with Amazon's own service
	proxy.Traffic()
	lo.Must0(large("1").Limit(30000).Write(t.Context(), url, frame.MemoryLimit(64<<20)))
	if parts := strings.Count(fmt.Sprint(proxy.Traffic().Requests), "partNumber="); parts != 6 {
		t.Errorf("under a memory limit, 30 MB have %d parts", parts)
	}
	sqltest.Want(t, frame.Read(url).Agg(agg.Count("*"), agg.Sum("id")), "30000, 449985000")
}
