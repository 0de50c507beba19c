package connect

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"google.golang.org/grpc/status"
)

// A Relation is a plan of rows.
type Relation struct{ encoded Message }

// SQL returns the rows of a query.
func SQL(text string) Relation {
	return Relation{Message{}.With(10, Message{}.WithText(1, text))}
}

func expression(text string) Message { return Message{}.With(4, Message{}.WithText(1, text)) }

// Where keeps the rows for which a condition in SQL holds.
func (r Relation) Where(condition string) Relation {
	return Relation{Message{}.With(4, Message{}.With(1, r.encoded).With(2, expression(condition)))}
}

// Select gives one column, of an expression in SQL.
func (r Relation) Select(column string) Relation {
	return Relation{Message{}.With(3, Message{}.With(1, r.encoded).With(3, expression(column)))}
}

// Query passes each row to a function, once and in order, which must not keep it.
func (s *Session) Query(ctx context.Context, r Relation, each func(row string) error) error {
	return s.execute(ctx, Message{}.With(1, r.encoded), func(reply Message) error {
		if batch := reply.Get(2, 2); batch != nil { // arrow_batch.data
			return eachString(batch, each)
		}
		return nil
	})
}

// Checkpoint computes a relation, and has the executors keep its rows until they are released.
func (s *Session) Checkpoint(ctx context.Context, r Relation) (kept Relation, err error) {
	const local, eager = 2, 3
	command := Message{}.With(14, Message{}.With(1, r.encoded).WithNumber(local, 1).WithNumber(eager, 1))
	err = s.execute(ctx, Message{}.With(2, command), func(reply Message) error {
		if handle := reply.Get(19, 1); handle != nil { // checkpoint_command_result.relation
			kept = Relation{Message{}.With(37, handle)}
		}
		return nil
	})
	return kept, err
}

// Release gives up a checkpoint.
func (s *Session) Release(ctx context.Context, kept Relation) error {
	command := Message{}.With(15, Message{}.With(1, kept.encoded.Get(37)))
	return s.execute(ctx, Message{}.With(2, command), func(Message) error { return nil })
}

// execute passes each reply to a function, once. If that fails, or ctx ends, the plan is
// interrupted. When its connection drops, it goes on from the last reply that came.
func (s *Session) execute(ctx context.Context, plan Message, each func(reply Message) error) error {
	x := &execution{session: s, id: newUUID(), plan: plan, each: each}
	var err error
	for err == nil && !x.isComplete { // the server itself ends a stream every few minutes
		err = s.retry(ctx, func() error {
			if err := x.attach(ctx); !x.isComplete {
				return err
			}
			return nil
		})
	}
	if err != nil && (x.refusal != nil || ctx.Err() != nil) {
		const byOperation = 3
		s.inParting(ctx, "Interrupt", s.request().WithNumber(4, byOperation).WithText(6, x.id))
	}
	if s.replies.Load() > 0 {
		s.inParting(ctx, "ReleaseExecute", s.request().WithText(3, x.id).With(5, nil)) // release_all
	}
	if x.refusal != nil {
		return x.refusal
	}
	return s.explain(ctx, err)
}

// An execution outlives the streams that read it, since the server keeps its latest replies.
type execution struct {
	session *Session
	id      string
	plan    Message
	each    func(reply Message) error

	isSent, isComplete bool
	last               string // the id of a reply
	refusal            error  // of a reply
}

// attach reads one stream to its end.
func (x *execution) attach(ctx context.Context) error {
	s := x.session
	if x.isSent {
		request := s.request().WithText(3, x.id).WithText(4, s.address.userAgent)
		if x.last != "" {
			request = request.WithText(5, x.last)
		}
		err := s.call(ctx, "ReattachExecute", request, x.receive)
		neverArrived := x.last == "" && strings.Contains(status.Convert(err).Message(), "INVALID_HANDLE.OPERATION_NOT_FOUND")
		if !neverArrived {
			return err
		}
	}
	x.isSent = true
	reattachable := Message{}.With(1, Message{}.WithNumber(1, 1))
	return s.call(ctx, "ExecutePlan", s.request().With(3, x.plan).WithText(4, s.address.userAgent).With(5, reattachable).WithText(6, x.id), x.receive)
}

var errRefused = errors.New("a reply was refused")

func (x *execution) receive(reply Message) error {
	x.refusal = x.each(reply)
	if x.refusal != nil {
		return errRefused
	}
	x.last, x.isComplete = string(reply.Get(13)), reply.Get(14) != nil // response_id, result_complete
	return nil
}

func eachString(batch []byte, each func(string) error) error {
	r, err := ipc.NewReader(bytes.NewReader(batch))
	if err != nil {
		return fmt.Errorf("reading Spark's reply: %w", err)
	}
	defer r.Release()
	for r.Next() {
		for _, column := range r.RecordBatch().Columns() {
			texts, ok := column.(array.StringLike)
			if !ok {
				return fmt.Errorf("Spark's reply has a column of %v", column.DataType()) //nolint:staticcheck // a name
			}
			for i := range texts.Len() {
				if err := each(texts.Value(i)); err != nil {
					return err
				}
			}
		}
	}
	return r.Err()
}
