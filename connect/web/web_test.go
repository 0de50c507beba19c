package web_test

import (
	"bytes"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"path"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/samber/lo"

	"github.com/weft/weft/agg"
	_ "github.com/weft/weft/connect/web"
	"github.com/weft/weft/frame"
	"github.com/weft/weft/internal/cluster"
	"github.com/weft/weft/internal/cluster/inprocess"
	"github.com/weft/weft/internal/engine/option"
	"github.com/weft/weft/internal/sqltest"
	"github.com/weft/weft/internal/testenv"
	"github.com/weft/weft/source"
)

const signed = "?a=1&sig=hunter2"

// serve has the same rows in each format, under folders that say how the server behaves.
func serve(t *testing.T) (*testenv.Proxy, map[string][]byte) {
	files := map[string][]byte{}
	for _, name := range []string{"a b.parquet", "a b.csv", "a b.jsonl.gz"} {
		var file bytes.Buffer
		lo.Must0(frame.SQL("SELECT id, md5(string(id)) AS s FROM range(20000)").Write(t.Context(), name, frame.Output(&file)))
		files[name] = file.Bytes()
	}
	var requests atomic.Int64
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		dir, name := path.Split(r.URL.Path)
		switch {
		case "?"+r.URL.RawQuery != signed || r.Method != http.MethodGet || r.Referer() != "":
			w.WriteHeader(http.StatusForbidden)
		case files[name] == nil:
			http.NotFound(w, r)
		case dir == "/moved/":
			http.Redirect(w, r, "/ranges/"+name+signed, http.StatusFound)
		case dir == "/whole/":
			_, _ = w.Write(files[name])
		default:
			w.Header().Set("ETag", fmt.Sprintf(`"%d"`, lo.Ternary(dir == "/changing/", requests.Add(1), 0)))
			http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(files[name]))
		}
	}))
	t.Cleanup(server.Close)
	return testenv.NewProxy(t, server.URL), files
}

func TestReads(t *testing.T) {
	proxy, files := serve(t)
	sum := func(dir, name string) *frame.DataFrame {
		return frame.Read(proxy.URL + dir + strings.ReplaceAll(name, " ", "%20") + signed).Agg(agg.Sum("id"))
	}
	for _, fault := range []testenv.Fault{{}, {Status: http.StatusTooManyRequests}, {Cut: true}, {Drop: true}} {
		var requests atomic.Int64
		proxy.Inject(func(*http.Request) testenv.Fault { return lo.Ternary(requests.Add(1)%3 == 0, fault, testenv.Fault{}) })
		for name := range files {
			for _, dir := range []string{"/ranges/", "/whole/", "/moved/"} {
				sqltest.Want(t, sum(dir, name), "199990000")
			}
		}
	}
	proxy.Inject(nil)
	proxy.Traffic()
	sqltest.Want(t, sum("/ranges/", "a b.parquet"), "199990000")
	if got, size := proxy.Traffic().Bytes, len(files["a b.parquet"]); got > int64(size)/3 {
		t.Errorf("the narrow column takes %d of %d bytes", got, size)
	}
	sqltest.WantCause(t, sum("/changing/", "a b.csv"), source.ErrChanged)
	sqltest.WantCause(t, sum("/ranges/", "none.csv"), fs.ErrNotExist, "PATH_NOT_FOUND", "404")
}

func TestSecretsStayOut(t *testing.T) {
	proxy, _ := serve(t)
	root := strings.Replace(proxy.URL, "//", "//me:hunter2@", 1)
	url := root + "/ranges/a%20b.csv" + signed
	sql := func(text string) *frame.DataFrame {
		return frame.SQL(strings.ReplaceAll(text, "URL", url), frame.AllowFiles(frame.AllowURLs(), frame.FileColumn("file")))
	}
	shown := []any{
		lo.Must(sql("FROM 'URL'").Explain()), lo.Must(sqltest.Collect(t.Context(), sql("EXPLAIN EXTENDED FROM 'URL'"))),
		lo.Must(sqltest.Collect(t.Context(), sql("SELECT file FROM 'URL' LIMIT 1"))),
	}
	failures := []error{sql("SELECT 1").Write(t.Context(), url), sql("SELECT 1").WriteCSV(t.Context(), url)}
	for _, df := range []*frame.DataFrame{
		sql("SELECT none FROM 'URL'"), sql("FROM 'URL' WHERE"), sql("FROM t 'URL'"), sql("FROM 'URL"), sql("FROM `URL`"), sql("FROM 'URLx'"),
		frame.SQL("FROM '" + url + "'"), frame.SQL("FROM '"+url+"'", frame.AllowFiles()), frame.ReadParquet(url), frame.Read(root + "/none" + signed),
	} {
		_, err := df.Collect(t.Context())
		failures = append(failures, err)
	}
	for i, err := range failures {
		if err == nil {
			t.Errorf("case %d succeeds", i)
		}
		shown = append(shown, err)
	}
	for _, text := range shown {
		if strings.Contains(fmt.Sprint(text), "hunter2") {
			t.Errorf("the secret is in %v", text)
		}
	}
}

func TestAClustersWorkersCheckRedirectsToo(t *testing.T) {
	_, files := serve(t)
	var hasMoved, wasLeft atomic.Bool
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		dir, name := path.Split(r.URL.Path)
		if dir == "/public/" && hasMoved.Load() {
			http.Redirect(w, r, "/private/"+name, http.StatusFound)
			return
		}
		wasLeft.Store(wasLeft.Load() || dir == "/private/")
		w.Header().Set("ETag", `"1"`)
		http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(files[name]))
	}))
	defer server.Close()
	workers := &inprocess.Transport{Width: 1, Meddle: func(_, _ int, run func() ([]inprocess.Frame, error)) ([]inprocess.Frame, error) {
		hasMoved.Store(true) // once the driver has looked
		return run()
	}}
	for name := range files {
		count := func(prefixes ...string) *frame.DataFrame {
			hasMoved.Store(false)
			wasLeft.Store(false)
			return frame.SQL("SELECT count(s) FROM '"+server.URL+"/public/"+strings.ReplaceAll(name, " ", "%20")+"' WHERE id >= 0 AND s LIKE '%_'",
				frame.AllowFiles(frame.AllowURLs(prefixes...)), frame.Option(option.Cluster(&cluster.Driver{Transport: workers}, nil)))
		}
		sqltest.WantError(t, count(server.URL+"/public"), "redirected", "AllowURLs")
		if wasLeft.Load() {
			t.Errorf("a worker followed %s", name)
		}
		sqltest.Want(t, count(server.URL+"/public", server.URL+"/private"), "20000")
	}
}

func TestRedirectsStayWithinWhatSQLIsAllowed(t *testing.T) {
	proxy, _ := serve(t)
	count := func(prefixes ...string) *frame.DataFrame {
		return frame.SQL("SELECT count(*) FROM '"+proxy.URL+"/moved/a%20b.csv"+signed+"'", frame.AllowFiles(frame.AllowURLs(prefixes...)))
	}
	sqltest.WantError(t, count(proxy.URL+"/moved"), "redirected", "/ranges/", "AllowURLs")
	if requests := proxy.Traffic().Requests; len(requests) != 1 {
		t.Errorf("the server got %q", requests)
	}
	sqltest.Want(t, count(proxy.URL+"/moved", proxy.URL+"/ranges"), "20000")
}
