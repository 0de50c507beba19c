package spark

import (
	"bytes"
	"context"
	"crypto/rand"
	"io"
	"strings"
	"sync"

	"github.com/weft/weft/spark/internal/connect"
)

// A session holds the files of one job, or of several if it is kept. Spark's server removes
// none before the session ends.
type session struct {
	*connect.Session
	key     sessionKey
	address *connect.Address

	// These are under the lock of sessions.
	users, jobs int
	bytes       int64

	turn      chan struct{} // a lock for the rest, which a cancelled query need not wait for
	executors []string      // the survey's row for each core; nil until they have been asked
	folder    string
	folderURL string              // from which executors download its files
	files     []string            // that may be in it
	binaries  map[binaryID]string // their names there
}

type sessionKey struct {
	address string
	isKept  bool
}

// sessions are those that a query may join. One that is not kept has no files while it is here.
var sessions = struct {
	sync.Mutex
	open map[sessionKey]*session
}{open: map[sessionKey]*session{}}

// Disconnect ends the sessions of [KeepSession], each once its running queries have ended, and
// removes their files from the cluster. A later query connects again.
func Disconnect() {
	sessions.Lock()
	all := sessions.open
	sessions.open = map[sessionKey]*session{}
	for _, s := range all {
		s.users++
	}
	sessions.Unlock()
	for _, s := range all {
		s.leave(false)
	}
}

// join returns the session of an address, which the caller must leave. Nobody joins one after its last user.
func join(key sessionKey, address *connect.Address, isLast bool) (*session, error) {
	sessions.Lock()
	defer sessions.Unlock()
	s := sessions.open[key]
	if s == nil {
		opened, err := connect.Open(address)
		if err != nil {
			return nil, err
		}
		s = &session{Session: opened, key: key, address: address, turn: make(chan struct{}, 1)}
		sessions.open[key] = s
	}
	if isLast {
		delete(sessions.open, key)
	}
	s.users++
	return s, nil
}

// leave retires a session that is broken, or that holds many jobs' files. The last to leave a retired one ends it.
func (s *session) leave(isBroken bool) {
	const mostJobs, mostBytes = 200, 1 << 30
	sessions.Lock()
	if sessions.open[s.key] == s && (isBroken || s.jobs >= mostJobs || s.bytes >= mostBytes) {
		delete(sessions.open, s.key)
	}
	s.users--
	isOver := s.users == 0 && sessions.open[s.key] != s
	sessions.Unlock()
	if isOver {
		s.removeAll()
		s.Close()
	}
}

func (s *session) inTurn(ctx context.Context, f func() error) error {
	select {
	case s.turn <- struct{}{}:
		defer func() { <-s.turn }()
		return f()
	case <-ctx.Done():
		return ctx.Err()
	}
}

func rowsOf(ctx context.Context, s *connect.Session, sql string) (all []string, err error) {
	err = s.Query(ctx, connect.SQL(sql), func(row string) error {
		all = append(all, strings.Clone(row))
		return nil
	})
	return all, err
}

// cores returns how many the cluster has.
func (s *session) cores(ctx context.Context) (n int, err error) {
	err = s.inTurn(ctx, func() error {
		if s.executors == nil {
			rows, err := rowsOf(ctx, s.Session, survey(""))
			if err != nil {
				return err
			}
			s.executors = rows
		}
		n = len(s.executors)
		return nil
	})
	return n, err
}

var sessionSettings = map[string]string{
	// Spark otherwise keeps a query's shuffle until its collector has run. The second is for checkpoints.
	"spark.sql.connect.shuffleDependency.fileCleanup.enabled": "true",
	"spark.sql.classic.shuffleDependency.fileCleanup.enabled": "true",
	// An adaptive plan has nothing to adapt here, and forgets the shuffle of a stage that fails.
	"spark.sql.adaptive.enabled": "false",
	// A line is about a megabyte, and a reply is held whole.
	"spark.sql.execution.arrow.maxRecordsPerBatch": "16",
}

// A shipment is where a job's files are on the executors.
type shipment struct{ folder, job, worker string }

func (s shipment) path(name string) string { return "./" + s.folder + "/" + name }

// send uploads a job, and its worker unless that is there already.
func (s *session) send(ctx context.Context, job *io.SectionReader, worker *binary, args []string) (sent shipment, err error) {
	sessions.Lock()
	s.jobs, s.bytes = s.jobs+1, s.bytes+job.Size()
	sessions.Unlock()
	sent.job = "job-" + rand.Text()
	head := encodeCommandLine(args)
	open := func() io.Reader {
		return io.MultiReader(bytes.NewReader(head), io.NewSectionReader(job, 0, job.Size()))
	}
	err = s.inTurn(ctx, func() (err error) {
		sent.folder, err = s.upload(ctx, sent.job, open, int64(len(head))+job.Size())
		if err != nil {
			return err
		}
		sent.worker, err = s.sendBinary(ctx, worker)
		return err
	})
	return sent, err
}

func (s *session) sendBinary(ctx context.Context, worker *binary) (name string, err error) {
	if name := s.binaries[worker.id]; name != "" {
		return name, nil
	}
	if err := worker.check(s.executors); err != nil {
		return "", err
	}
	name = "weft-worker-" + rand.Text()
	if _, err := s.upload(ctx, name, func() io.Reader { return worker.contents() }, worker.id.size); err != nil {
		return "", err
	}
	s.binaries[worker.id] = name
	return name, nil
}

// upload also sets up a session at its first file, and again if the server has started afresh.
func (s *session) upload(ctx context.Context, name string, open func() io.Reader, size int64) (folder string, err error) {
	s.files = append(s.files, name) // it may arrive though the call fails
	folder, err = s.Upload(ctx, name, open, size)
	if err != nil || folder == s.folder {
		return folder, err
	}
	s.folder, s.folderURL, s.binaries = folder, "", map[binaryID]string{}
	if err := s.Set(ctx, sessionSettings); err != nil {
		return "", err
	}
	return folder, s.findFolderURL(ctx)
}
