package vec

import (
	"context"

	"github.com/weft/weft/internal/base/fault"
)

// A Guard is what an arena holds the running function to. The zero Guard allows anything.
type Guard struct {
	ctx       context.Context
	textLimit int // of the arena's sealed bytes

	reviewer Reviewer
	reviewAt int64 // a reading of [Arena.Used]

	// While [Arena.Compose] only measures a value, dropped counts the bytes that it has let go.
	isMeasuring bool
	dropped     int
}

// A Reviewer is asked before an arena lends a built-in much memory.
type Reviewer interface {
	// Review is told what [Arena.Used] is about to reach. It refuses that, or says at what reading to ask again.
	Review(used int64) (next int64, err error)
}

var errTooMuchText = fault.New("EXCEED_LIMIT_LENGTH",
	"a function would make too many bytes; the limit is %d for one value, and %d for one batch of rows", MaxValueBytes, MaxBatchBytes)

// Enter starts the call of a function, and returns what to pass to a deferred [Arena.Leave].
//
// A built-in is then stopped by a panic once it has made over [MaxBatchBytes] of strings, or
// one over [MaxValueBytes], or once the context has ended. User code is never stopped.
func (a *Arena) Enter(ctx context.Context, isBuiltin bool) (outer Guard) {
	if a == nil {
		return Guard{}
	}
	outer, a.guard = a.guard, Guard{}
	if isBuiltin {
		a.guard = Guard{ctx: ctx, textLimit: a.sealed + MaxBatchBytes}
	}
	return outer
}

// ReviewAt has r asked before the built-in that has just been entered takes [Arena.Used] past a reading.
func (a *Arena) ReviewAt(used int64, r Reviewer) {
	if a != nil && a.guard.ctx != nil {
		a.guard.reviewer, a.guard.reviewAt = r, used
	}
}

func (a *Arena) review(used int64) {
	r := a.guard.reviewer
	a.guard.reviewer = nil // it may allocate too
	next, err := r.Review(used)
	if err != nil {
		a.stopped = err
		panic(err)
	}
	a.guard.reviewer, a.guard.reviewAt = r, next
}

// Leave ends a call. If the context's end or a refusal has stopped it, that becomes its error.
func (a *Arena) Leave(outer Guard, err *error) {
	if a == nil {
		return
	}
	a.guard = outer
	if a.stopped != nil {
		_ = recover()
		*err, a.stopped = a.stopped, nil
	}
}

// Stint is the work between two looks at the context, in bytes or elements: a millisecond's, or so.
const Stint = 1 << 16

// Spend notes that a built-in has worked on so many bytes or elements, and now and then stops it
// if its context has ended. What the arena lends is noted anyway, so this is for long loops that take nothing.
func (a *Arena) Spend(work int) {
	if a != nil {
		a.spent += work
		if a.spent > Stint {
			a.poll()
		}
	}
}

func (a *Arena) poll() {
	a.spent = 0
	if a.guard.ctx == nil {
		return
	}
	a.stopped = a.guard.ctx.Err()
	if a.stopped != nil {
		panic(a.stopped)
	}
}

// Stoppable calls f, which runs no user code and holds no lock, and stops it once the context has ended.
func (a *Arena) Stoppable(ctx context.Context, f func()) (err error) {
	outer := a.guard
	a.guard = Guard{ctx: ctx}
	defer a.Leave(outer, &err)
	f()
	return nil
}
