package spark_test

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/samber/lo"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	"github.com/weft/weft/expr"
	"github.com/weft/weft/frame"
	"github.com/weft/weft/internal/sqltest/clustertest"
	"github.com/weft/weft/spark"
	"github.com/weft/weft/spark/internal/connect"
	"github.com/weft/weft/udf"
)

// A mock is a Spark Connect server of five cores, which takes uploads and runs no job.
type mock struct {
	platform, folder, token string
	onJob                   func()
	echoes                  bool // a job's error repeats the headers and the user
	forgets                 bool // each job, as it runs

	mu         sync.Mutex
	calls, sql []string
	jobs       []byte // as they were uploaded
	expired    string // a session
	session    string // of the last call
}

// start returns its HOST:PORT.
func (m *mock) start(t *testing.T, opts ...grpc.ServerOption) string {
	t.Setenv("SPARK_CONNECT_AUTHENTICATE_TOKEN", "")
	m.platform, m.folder = cmp.Or(m.platform, runtime.GOOS+" "+runtime.GOARCH), cmp.Or(m.folder, "0f-0f")
	listener := lo.Must(net.Listen("tcp", "127.0.0.1:0"))
	server := grpc.NewServer(append(opts, grpc.ForceServerCodec(connect.Codec{}), grpc.UnknownServiceHandler(m.serve))...)
	go server.Serve(listener) //nolint:errcheck // it ends at Stop
	t.Cleanup(func() { spark.Disconnect(); server.Stop() })
	return listener.Addr().String()
}

func (m *mock) serve(_ any, stream grpc.ServerStream) error {
	if given := metadata.ValueFromIncomingContext(stream.Context(), "authorization"); m.token != "" && !slices.Contains(given, "Bearer "+m.token) {
		return status.Error(codes.Unauthenticated, "not "+strings.Join(given, ""))
	}
	var request connect.Message
	for err := error(nil); !errors.Is(err, io.EOF); {
		if err = stream.RecvMsg(&request); err != nil && !errors.Is(err, io.EOF) {
			return err
		}
	}
	method, _ := grpc.MethodFromServerStream(stream)
	sql := string(request.Get(3, 1, 10, 1))
	m.mu.Lock()
	m.calls, m.session = append(m.calls, filepath.Base(method)), string(request.Get(1))
	if sql != "" {
		m.sql = append(m.sql, sql)
	}
	if bytes.HasPrefix(request.Get(3, 1, 1), []byte("jars/job-")) {
		m.jobs = append(m.jobs, request...)
	}
	hasExpired := m.session == m.expired
	m.mu.Unlock()
	var reply connect.Message
	switch {
	case hasExpired:
		return status.Error(codes.Internal, "[INVALID_HANDLE.SESSION_CLOSED] The handle is invalid.")
	case strings.HasSuffix(method, "AddArtifacts"):
		reply = reply.With(1, connect.Message{}.WithNumber(2, 1)).WithText(3, m.folder)
	case sql == "LIST JARS":
		reply = reply.With(2, connect.Message{}.With(2, arrowBatch([]string{"spark://mock/artifacts/" + m.folder + "/jars/job"})))
	case strings.Contains(sql, "uname"):
		reply = reply.With(2, connect.Message{}.With(2, arrowBatch(slices.Repeat([]string{m.platform}, 5))))
	case strings.Contains(sql, "weft-worker") && m.onJob != nil:
		m.onJob()
		<-stream.Context().Done()
	case strings.Contains(sql, "weft-worker") && m.forgets:
		return status.Error(codes.Internal, "[INVALID_HANDLE.OPERATION_ABANDONED] The handle is invalid.")
	case strings.Contains(sql, "weft-worker") && m.echoes:
		headers, _ := metadata.FromIncomingContext(stream.Context())
		return status.Errorf(codes.Internal, "the mock got %v from %s", map[string][]string(headers), request.Get(2, 1))
	case strings.Contains(sql, "weft-worker"):
		return status.Error(codes.Internal, "the mock runs nothing\n\tat a.stack.Trace")
	}
	reply = reply.With(14, nil) // result_complete
	return stream.SendMsg(&reply)
}

func arrowBatch(rows []string) []byte {
	schema := arrow.NewSchema([]arrow.Field{{Name: "word", Type: arrow.BinaryTypes.String}}, nil)
	b := array.NewRecordBuilder(memory.DefaultAllocator, schema)
	b.Field(0).(*array.StringBuilder).AppendValues(rows, nil)
	var data bytes.Buffer
	w := ipc.NewWriter(&data, ipc.WithSchema(schema))
	lo.Must0(errors.Join(w.Write(b.NewRecordBatch()), w.Close()))
	return data.Bytes()
}

func collect(ctx context.Context, df *frame.DataFrame, address string, opts ...spark.Option) error {
	_, err := df.Collect(ctx, spark.Cluster(address, opts...))
	return err
}

var one = frame.SQL("SELECT 1")

func TestTLSAndToken(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only there does SSL_CERT_FILE name the trusted certificates")
	}
	donor := httptest.NewTLSServer(nil)
	donor.Close()
	roots := filepath.Join(t.TempDir(), "roots.pem")
	lo.Must0(os.WriteFile(roots, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: donor.Certificate().Raw}), 0o600))
	t.Setenv("SSL_CERT_FILE", roots)
	server := (&mock{token: "se;cret"}).start(t, grpc.Creds(credentials.NewTLS(&tls.Config{Certificates: donor.TLS.Certificates})))
	plain := new(mock).start(t)
	for address, want := range map[string]string{
		server + "/;use_ssl=true;token=se%3Bcret": "Spark failed: the mock runs nothing",
		server + "/;token=se%3Bcret":              "Spark failed: the mock runs nothing",
		server + "/;token=concrete":               "the token is missing, or Spark Connect at " + server + " refused it",
		server + "/;use_ssl=true":                 "the token is missing",
		server:                                    "can't reach Spark Connect at " + server,
		plain + "/;token=se%3Bcret":               "handshake",
		strings.Replace(server, "127.0.0.1", "localhost", 1) + "/;use_ssl=true": "certificate is valid for",
	} {
		err := collect(t.Context(), one, "sc://"+address)
		if clustertest.WantError(t, err, want); regexp.MustCompile(`cret|stack`).MatchString(err.Error()) {
			t.Errorf("the error says too much: %v", err)
		}
	}
}

func TestBadInputIsRefusedAndNothingRunsLocally(t *testing.T) {
	closed := lo.Must(net.Listen("tcp", "127.0.0.1:0"))
	here, elsewhere := "sc://"+new(mock).start(t), "sc://"+(&mock{platform: "Plan9 aarch64"}).start(t)
	lo.Must0(closed.Close())
	ran := false
	unknown := one.Select(udf.Apply(udf.Func1("unknown", func(n int) int { ran = true; return n }), 1))
	namesake := one.Select(udf.Apply(udf.Func1("shout", strings.ToLower), expr.Lit("a")))
	ctx := t.Context()
	for want, err := range map[string]error{
		"can't reach Spark Connect at " + closed.Addr().String(): collect(ctx, unknown, "sc://"+closed.Addr().String()),
		"must have the form sc://HOST:PORT":                      collect(ctx, one, ""),
		"0 tasks are not from 1 to 1024":                         collect(ctx, one, here, spark.Tasks(0)),
		"the worker lacks the function unknown(bigint)":          collect(ctx, unknown, here),
		"two different functions are shout(string)":              collect(ctx, namesake, here),
		"but an executor runs plan9/arm64":                       collect(ctx, one, elsewhere),
		"can't read the worker binary absent":                    collect(ctx, one, here, spark.WorkerBinary("absent")),
		"is not a Go program":                                    collect(ctx, one, here, spark.WorkerBinary("dev-cluster")),
		"never calls spark.Serve":                                collect(ctx, one, here, spark.WorkerBinary(lo.Must(exec.LookPath("go")))),
		"no id that we can use":                                  collect(ctx, one, "sc://"+(&mock{folder: "0'; touch pwned"}).start(t)),
	} {
		clustertest.WantError(t, err, want)
	}
	if ran {
		t.Error("a function ran in the driver")
	}
}

func TestNoUserTextReachesSQLOrShell(t *testing.T) {
	m := new(mock)
	address, dir := "sc://"+m.start(t), t.TempDir()
	random := regexp.MustCompile(`[A-Z2-7]{26}|-?\d+\?`)
	sent := func(text string) string {
		path := filepath.Join(dir, text)
		lo.Must0(os.Symlink(lo.Must(os.Executable()), path))
		df := frame.NewSession(frame.FileResource(text, path)).SQL("SELECT ?, id FROM range(9)", text)
		lo.Must0(df.WithColumn(expr.Lit(1).As(text)).WriteCSV(t.Context(), path+".csv"))
		err := frame.ReadCSV(path+".csv").GroupBy("id").Agg(expr.Call("max", expr.Col("id")).As(text)).
			WriteParquet(t.Context(), path+".parquet", spark.Cluster(address, spark.WorkerBinary(path)))
		clustertest.WantError(t, err, "the mock runs nothing")
		return random.ReplaceAllString(strings.Join(m.sql[len(m.sql)-2:], "\n"), "NAME")
	}
	if plain, awkward := sent("plain"), sent(clustertest.Awkward); plain != awkward {
		t.Errorf("the SQL was\n%s\nand then\n%s", plain, awkward)
	}
}

func TestNoArgumentIsSentUnasked(t *testing.T) {
	own := os.Args
	t.Cleanup(func() { os.Args = own })
	os.Args = []string{"driver-name", "-password", "hunter2"}
	m := new(mock)
	address := "sc://" + m.start(t)
	clustertest.WantError(t, collect(t.Context(), one, address), "the mock runs nothing")
	clustertest.WantError(t, collect(t.Context(), one, address, spark.WorkerArgs("-factor=7", "-at=sc://h/;x-key=hunter2")), "the mock runs nothing")
	if sent := string(m.jobs); regexp.MustCompile(`driver-name|password|hunter2`).MatchString(sent) || !strings.Contains(sent, "-factor=7") {
		t.Errorf("the jobs were %q", sent)
	}
}

func TestEveryParameterIsASecret(t *testing.T) {
	m := &mock{echoes: true}
	cluster := spark.Cluster("sc://" + m.start(t) + "/;x-api-key=hunter%3B2;user_id=hunter3;pin=q7")
	var log strings.Builder
	df := frame.SQL("SELECT 1", cluster, frame.Logger(slog.New(slog.NewTextHandler(&log, nil))))
	_, err := df.Collect(t.Context())
	clustertest.WantError(t, err, "x-api-key:[***]", "pin:[***]", "from ***")
	shown := fmt.Sprintf("%v %#v %s %s", err, errors.Unwrap(err), &log, lo.Must(df.Explain()))
	if strings.Contains(shown, "hunter") || bytes.Contains(m.jobs, []byte("hunter;2")) {
		t.Errorf("a parameter shows in %s, or in the job", shown)
	}
}

func TestSessions(t *testing.T) {
	m := new(mock)
	address := "sc://" + m.start(t)
	check := func(err error, want string) {
		t.Helper()
		m.mu.Lock()
		defer m.mu.Unlock()
		if got := strings.Join(m.calls, " "); got != want {
			t.Errorf("got %v and the calls %s, want %s", err, got, want)
		}
		m.calls = nil
	}
	const query = "ExecutePlan ReleaseExecute"
	const first, end = query + " AddArtifacts Config " + query + " AddArtifacts " + query, query + " ReleaseSession"
	const stopped = " " + query
	kept := spark.KeepSession()
	check(collect(t.Context(), one, address), first+" "+end)
	check(collect(t.Context(), one, address, kept), first+stopped)
	check(collect(t.Context(), one, address, kept), "AddArtifacts "+query+stopped)
	m.expired = m.session // so another must remove its files
	check(collect(t.Context(), one, address, kept), "AddArtifacts "+query+" "+end+" ReleaseSession "+first+stopped)

	ctx, cancel := context.WithCancel(t.Context())
	m.onJob = cancel
	err := collect(ctx, one, address, kept)
	if check(err, "AddArtifacts ExecutePlan Interrupt ReleaseExecute "+query); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	spark.Disconnect()
	check(nil, end)

	m.onJob, m.forgets = nil, true
	const forgotten = first + " " + end
	check(collect(t.Context(), one, address), forgotten+" "+forgotten+" "+forgotten)
}
