package source_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/samber/lo"
	"golang.org/x/sync/errgroup"

	"github.com/weft/weft/frame"
	"github.com/weft/weft/source"
	"github.com/weft/weft/types"
)

// A querying sink drops its rows, and runs a query as it commits.
type querying struct {
	schema types.Schema
	commit func() error
}

func (s querying) NewWriter() source.Writer {
	return source.InOrder(s.schema, func(source.Batch) error { return nil })
}
func (s querying) Commit() error { return s.commit() }
func (querying) Abort()          {}

func thenCollect(sql string) source.Destination {
	return func(ctx context.Context, schema types.Schema) (source.Sink, error) {
		return querying{schema, func() error {
			_, err := frame.SQL(sql).Collect(ctx)
			return err
		}}, nil
	}
}

func TestASinksQueriesKeepToItsLimits(t *testing.T) {
	limits := []frame.Option{frame.MemoryLimit(4 << 20), frame.SpillTo(t.TempDir(), 1)}
	for sql, want := range map[string]string{
		"SELECT xxhash64(id) FROM range(1000000)":                 "MemoryLimit",
		"SELECT count(DISTINCT xxhash64(id)) FROM range(1000000)": "SPILL_LIMIT",
	} {
		one, to := frame.SQL("SELECT 1"), thenCollect(sql)
		if err := one.WriteSink(t.Context(), to); err != nil {
			t.Error(err)
		}
		for how, err := range map[string]error{
			"the query's":   one.WriteSink(t.Context(), to, limits...),
			"the session's": frame.NewSession(limits...).SQL("SELECT 1").WriteSink(t.Context(), to),
			"WriteAll's":    frame.WriteAll(t.Context(), []frame.Target{one.ToSink(to)}, limits...),
		} {
			if err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("under %s limits, %s gives %v", how, sql, err)
			}
		}
	}
}

func TestASinksQueriesAddNoRowsToItsJob(t *testing.T) {
	job := frame.NewSession(frame.Workers(1)).Job("write", func(ctx context.Context) error {
		return frame.SQL("FROM range(3)").WriteSink(ctx, thenCollect("FROM range(100)"))
	})
	if rows, err := job.Run(t.Context()); rows != 3 || err != nil {
		t.Errorf("got %d rows, %v", rows, err)
	}
}

func TestASinksQueriesHaveTheirJobsSettings(t *testing.T) {
	job := frame.NewSession(frame.TimeZone("Asia/Tokyo")).Job("write", func(ctx context.Context) error {
		return frame.SQL("SELECT 1").WriteSink(ctx, thenCollect("SELECT assert_true(hour(timestamp_seconds(0)) = 9)"))
	})
	if _, err := job.Run(t.Context()); err != nil {
		t.Error(err)
	}
}

// A busy sink drops its rows, and has its worker call a function for each batch.
type busy func() error

func (s busy) NewWriter() source.Writer                { return s }
func (s busy) Add(source.Batch) (full bool, err error) { return false, s() }
func (busy) Flush() (source.Piece, error) {
	return source.Piece{Write: func() error { return nil }}, nil
}
func (busy) Commit() error { return nil }
func (busy) Abort()        {}

// The rival is inferring the file's types when the sink takes the only worker from it.
func TestASinksQueriesWaitForNoOther(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Second)
	defer cancel()
	path := filepath.Join(t.TempDir(), "t.csv")
	lo.Must0(os.WriteFile(path, []byte("n\n"+strings.Repeat("1\n", 4<<20)), 0o600))
	session := frame.NewSession(frame.Workers(1), frame.View("t", frame.Read(path)))
	var rival errgroup.Group
	err := session.SQL("SELECT 1").WriteSink(ctx, func(inner context.Context, _ types.Schema) (source.Sink, error) {
		rival.Go(func() error {
			_, err := session.SQL("SELECT sum(n) FROM t").Collect(ctx)
			return err
		})
		time.Sleep(5 * time.Millisecond)
		return busy(func() error {
			_, err := session.SQL("SELECT sum(n) FROM t").Collect(inner)
			return err
		}), nil
	})
	if err := errors.Join(err, rival.Wait()); err != nil {
		t.Error(err)
	}
}

func TestSinksQueriesNeedNoAdmission(t *testing.T) {
	const groups = "SELECT count(DISTINCT xxhash64(id)) FROM range(200000)"
	session := frame.NewSession(frame.Workers(1), frame.MemoryLimit(8<<20))
	var jobs errgroup.Group
	for range 8 {
		job := session.Job("write", func(ctx context.Context) error { return frame.SQL(groups).WriteSink(ctx, thenCollect(groups)) })
		jobs.Go(func() error {
			_, err := job.Run(t.Context())
			return err
		})
	}
	if err := jobs.Wait(); err != nil {
		t.Error(err)
	}
}
