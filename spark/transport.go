package spark

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"regexp"

	"github.com/weft/weft/internal/cluster"
	"github.com/weft/weft/internal/cluster/ship"
	"github.com/weft/weft/internal/fn/function"
	"github.com/weft/weft/spark/internal/connect"
)

// A transport runs each job as one query of Spark's, whose rows are the frames of the result.
type transport struct {
	key     sessionKey
	address *connect.Address
	binary  string
	args    []string // of the workers
	tasks   int
}

// prepare calls f, which must do no harm if it is repeated, with a session that the server
// knows. It returns that session, which the caller must leave.
func (t *transport) prepare(ctx context.Context, isLast bool, f func(s *session, cores int) error) (*session, error) {
	for isRetry := false; ; isRetry = true {
		s, err := join(t.key, t.address, isLast)
		if err != nil {
			return nil, err
		}
		cores, err := s.cores(ctx)
		if err == nil {
			err = f(s, cores)
		}
		if err == nil {
			return s, nil
		}
		s.leave(true) // it may be half set up
		if isRetry || !isForgotten(err) {
			return nil, err
		}
	}
}

func isForgotten(err error) bool {
	refusal, ok := errors.AsType[*connect.Error](err)
	return ok && refusal.IsForgotten()
}

// Slots implements [cluster.Transport].
func (t *transport) Slots(ctx context.Context) (slots int, err error) {
	if t.tasks > 0 {
		return t.tasks, nil
	}
	s, err := t.prepare(ctx, false, func(_ *session, cores int) error { slots = min(max(cores, 1), mostTasks); return nil })
	if err == nil {
		s.leave(false)
	}
	return slots, err
}

// Run implements [cluster.Transport].
func (t *transport) Run(ctx context.Context, p *cluster.Parcel, receive func([]byte) error) error {
	if err := t.checkFunctions(p.Functions); err != nil {
		return err
	}
	worker, err := openBinary(t.binary)
	if err != nil {
		return err
	}
	defer worker.Close()
	var sent shipment
	s, err := t.prepare(ctx, !t.key.isKept, func(s *session, _ int) (err error) {
		sent, err = s.send(ctx, p.File, worker, t.args)
		return err
	})
	if err != nil {
		return err
	}
	defer func() { s.leave(isForgotten(err)) }()
	sql := jobQuery(sent.path(sent.worker), sent.path(sent.job), p.Slots, p.Waves, p.IsLarge)
	each := func(line string) error {
		frame, err := decodeLine(line)
		if err != nil {
			return err
		}
		return receive(frame)
	}
	if p.IsLarge {
		err = s.fetchInPages(ctx, sql, each)
	} else {
		err = s.Query(ctx, connect.SQL(sql), each)
	}
	if err != nil && t.key.isKept {
		s.removeJob(sent)
	}
	switch {
	case isForgotten(err):
		return fmt.Errorf("%w: %w", cluster.ErrInconsistent, err)
	case isTooLarge(err):
		return fmt.Errorf("%w: %w", cluster.ErrTooLarge, err)
	}
	return workersFailure(err)
}

func decodeLine(line string) ([]byte, error) {
	frame, err := base64.StdEncoding.DecodeString(line)
	if err != nil {
		return nil, fmt.Errorf("%w: a line is cut short", cluster.ErrInconsistent)
	}
	return frame, nil
}

// checkFunctions makes sure that a worker won't take one of its functions for another.
func (t *transport) checkFunctions(called []*function.Function) error {
	own := served.Load()
	switch {
	case own == nil && t.binary == "":
		return errors.New("this program can't be a worker: call spark.Serve at the top of main")
	case own == nil:
		return nil
	}
	for _, f := range called {
		switch namesakes := ship.Named(*own, f.Signature()); {
		case len(namesakes) == 0 && t.binary == "":
			return ship.Lacking(f.Signature())
		case len(namesakes) > 1 || len(namesakes) == 1 && namesakes[0] != f:
			return ship.Clash(f)
		}
	}
	return nil
}

var failureText = regexp.MustCompile(failureMark + `([A-Za-z0-9+/=]+)`)

// workersFailure returns the error that a worker raised through Spark, or else err.
func workersFailure(err error) error {
	if refusal, ok := errors.AsType[*connect.Error](err); ok {
		for _, match := range failureText.FindAllStringSubmatch(refusal.Unredacted(), -1) {
			data, _ := base64.StdEncoding.DecodeString(match[1]) // one that is cut short doesn't decode below
			if failure := cluster.DecodeFailure(data); failure != nil {
				return failure
			}
		}
	}
	return err
}
