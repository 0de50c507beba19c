package source_test

import (
	"context"
	"strings"
	"testing"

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
