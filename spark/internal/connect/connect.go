// Package connect is as much of a Spark Connect client as weft needs: it uploads files,
// runs queries that give one column of strings, keeps their rows, and interrupts them.
package connect

import (
	"bytes"
	"context"
	"crypto/rand"
	"crypto/tls"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"math"
	"regexp"
	"strings"
	"sync/atomic"
	"time"

	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/keepalive"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
)

const (
	service = "/spark.connect.SparkConnectService/"

	connectTime = 8 * time.Second
	parting     = 3 * time.Second // for a call that is made on the way out
)

// A Session is safe for concurrent use. The server starts it at its first call.
type Session struct {
	address *Address
	conn    *grpc.ClientConn
	id      string
	replies atomic.Int64 // that have come
}

// Open doesn't connect yet.
func Open(a *Address) (*Session, error) {
	security := insecure.NewCredentials()
	if a.useTLS {
		security = credentials.NewTLS(&tls.Config{MinVersion: tls.VersionTLS12})
	}
	conn, err := grpc.NewClient("passthrough:///"+a.HostPort, grpc.WithTransportCredentials(security),
		grpc.WithConnectParams(grpc.ConnectParams{Backoff: backoff.DefaultConfig, MinConnectTimeout: connectTime}),
		grpc.WithKeepaliveParams(keepalive.ClientParameters{Time: 5 * time.Minute}), // the server allows no more
		grpc.WithDefaultCallOptions(grpc.ForceCodec(Codec{}), grpc.MaxCallRecvMsgSize(math.MaxInt32)))
	return &Session{address: a, conn: conn, id: newUUID()}, err
}

// Close releases the session's files on the server, which otherwise keeps them for an hour.
// It leaves the executors' copies.
func (s *Session) Close() {
	s.inParting(context.Background(), "ReleaseSession", s.request())
	_ = s.conn.Close()
}

func newUUID() string {
	var b [16]byte
	_, _ = rand.Read(b[:]) // it never fails
	return fmt.Sprintf("%x-%x-%x-%x-%x", b[:4], b[4:6], b[6:8], b[8:10], b[10:])
}

// request starts any request: session_id, and user_context.user_id.
func (s *Session) request() Message {
	return Message{}.WithText(1, s.id).With(2, Message{}.WithText(1, s.address.user))
}

func (s *Session) start(ctx context.Context, method string) (grpc.ClientStream, error) {
	ctx = metadata.NewOutgoingContext(ctx, metadata.Pairs(s.address.headers...))
	return s.conn.NewStream(ctx, &grpc.StreamDesc{ClientStreams: true, ServerStreams: true}, service+method)
}

// call sends one request, and passes on each reply.
func (s *Session) call(ctx context.Context, method string, request Message, each func(Message) error) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	stream, err := s.start(ctx, method)
	if err != nil {
		return err
	}
	if err := stream.SendMsg(&request); err != nil && err != io.EOF { //nolint:errorlint // gRPC's sign that a reply has the reason
		return err
	}
	return s.read(stream, each)
}

func (s *Session) read(stream grpc.ClientStream, each func(Message) error) error {
	for err := stream.CloseSend(); ; {
		var reply Message
		if err == nil {
			err = stream.RecvMsg(&reply)
		}
		if err == io.EOF { //nolint:errorlint // gRPC doesn't wrap it
			return nil
		}
		if err != nil {
			return err
		}
		s.replies.Add(1)
		err = each(reply)
	}
}

// inParting makes a call that may fail, even if ctx has ended, and returns any reply.
func (s *Session) inParting(ctx context.Context, method string, request Message) (reply Message) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), parting)
	defer cancel()
	_ = s.call(ctx, method, request, func(m Message) error { reply = m; return nil })
	return reply
}

// Set changes settings of the session.
func (s *Session) Set(ctx context.Context, settings map[string]string) error {
	var pairs Message
	for key, value := range settings {
		pairs = pairs.With(1, Message{}.WithText(1, key).WithText(2, value))
	}
	const silent = 2 // about a setting that a service doesn't let its users change
	request := s.request().With(3, Message{}.With(1, pairs.WithNumber(silent, 1)))
	return s.explain(ctx, s.retry(ctx, func() error {
		return s.call(ctx, "Config", request, func(Message) error { return nil })
	}))
}

var folderName = regexp.MustCompile(`^[0-9a-f][0-9a-f-]{0,63}$`)

// Upload sends a file, which is not empty, to every executor. It arrives, executable, in the
// returned folder of a task's working directory. That name has only hexadecimal digits and dashes.
//
// It goes as a jar, which the JVM ignores. Of a plain file, Spark's driver makes a second copy that nothing removes.
func (s *Session) Upload(ctx context.Context, name string, open func() io.Reader, size int64) (folder string, err error) {
	var reply Message
	err = s.retry(ctx, func() (err error) { // Spark accepts the same file twice
		reply, err = s.addArtifact(ctx, "jars/"+name, open(), size)
		return err
	})
	switch _, isRemote := status.FromError(err); {
	case !isRemote:
		return "", err
	case err != nil:
		return "", s.explain(ctx, err)
	case !bytes.Equal(reply.Get(1, 2), []byte{1}): // artifacts.is_crc_successful
		return "", fmt.Errorf("the file %s was damaged on its way to Spark", name)
	case !folderName.Match(reply.Get(3)): // server_side_session_id
		return "", errors.New("the server gave its session no id that we can use; weft needs Spark 4")
	}
	return string(reply.Get(3)), nil
}

func (s *Session) addArtifact(ctx context.Context, name string, file io.Reader, size int64) (reply Message, err error) {
	const chunkBytes = 1 << 20
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	stream, err := s.start(ctx, "AddArtifacts")
	if err != nil {
		return nil, err
	}
	for offset := int64(0); offset < size && err == nil; offset += chunkBytes {
		data := make([]byte, min(chunkBytes, size-offset))
		if _, err := io.ReadFull(file, data); err != nil {
			return nil, err
		}
		chunk, request := Message{}.With(1, data).WithNumber(2, int64(crc32.ChecksumIEEE(data))), s.request()
		switch {
		case size <= chunkBytes: // batch.artifacts: name, data
			request = request.With(3, Message{}.With(1, Message{}.WithText(1, name).With(2, chunk)))
		case offset == 0: // begin_chunk: name, total_bytes, num_chunks, initial_chunk
			request = request.With(4, Message{}.WithText(1, name).WithNumber(2, size).WithNumber(3, (size-1)/chunkBytes+1).With(4, chunk))
		default:
			request = request.With(5, chunk)
		}
		err = stream.SendMsg(&request) // a reply has the reason for a failure
	}
	err = s.read(stream, func(m Message) error { reply = m; return nil })
	return reply, err
}

// An Error is the server's refusal of a call.
type Error struct {
	// Unredacted returns the messages of its exception and of the causes, in full if they could
	// be had. They are for searching. It is a function so that no way of printing shows them.
	Unredacted func() string

	message string
}

func (e *Error) Error() string { return "Spark failed: " + e.message }

var stackTrace = regexp.MustCompile(`(?s)\n\tat .*`)

// explain returns nil for nil.
func (s *Session) explain(ctx context.Context, err error) error {
	st := status.Convert(err)
	if err == nil {
		return nil
	}
	if deadline, ok := ctx.Deadline(); ctx.Err() != nil || ok && !time.Now().Before(deadline) {
		<-ctx.Done() // the server's timer may be the first to fire
		return ctx.Err()
	}
	message := s.address.redact(st.Message())
	switch st.Code() {
	case codes.Unavailable, codes.Unimplemented:
		return fmt.Errorf("can't reach Spark Connect at %s: %s", s.address.HostPort, message)
	case codes.Unauthenticated, codes.PermissionDenied:
		return fmt.Errorf("the token is missing, or Spark Connect at %s refused it: %s", s.address.HostPort, message)
	}
	var messages []string
	for _, detail := range st.Details() {
		if info, ok := detail.(*errdetails.ErrorInfo); ok && info.GetMetadata()["errorId"] != "" {
			for cause := range s.inParting(ctx, "FetchErrorDetails", s.request().WithText(3, info.GetMetadata()["errorId"])).All(2) {
				messages = append(messages, string(cause.Get(2)))
			}
		}
	}
	messages = append(messages, st.Message())
	return &Error{
		Unredacted: func() string { return strings.Join(messages, "\n") },
		message:    s.address.redact(stackTrace.ReplaceAllString(messages[0], "")),
	}
}
