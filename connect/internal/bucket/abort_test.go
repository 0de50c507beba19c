package bucket_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/samber/lo"

	"github.com/weft/weft/connect/internal/bucket"
	"github.com/weft/weft/internal/testenv"
	"github.com/weft/weft/source"
)

// S3 may keep a part that it is still storing as its upload is aborted.
func TestAnAbortFollowsThePartsUnderWay(t *testing.T) {
	received, stored, aborted := make(chan struct{}), make(chan struct{}), make(chan struct{})
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		switch r.Method {
		case http.MethodPost:
			_, _ = io.WriteString(w, "<InitiateMultipartUploadResult><UploadId>1</UploadId></InitiateMultipartUploadResult>")
		case http.MethodPut:
			close(received)
			select {
			case <-aborted:
				t.Error("the abort has overtaken a part")
			case <-time.After(300 * time.Millisecond):
			}
			close(stored)
		case http.MethodDelete:
			close(aborted)
			w.WriteHeader(http.StatusNoContent)
		}
	}))
	defer server.Close()
	testenv.UseS3(t, server.URL)
	store, _ := lo.Must2(source.OpenStore(t.Context(), "s3://bucket"))
	upload := lo.Must(store.Create(t.Context(), "a", source.Precondition{}))
	lo.Must(upload.Write(make([]byte, bucket.PartBytes+1)))
	<-received
	upload.Abort()
	<-stored
	select {
	case <-aborted:
	default:
		t.Error("the upload is left")
	}
}
