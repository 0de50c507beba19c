package vec

import (
	"context"
	"unicode/utf8"

	"github.com/weft/weft/internal/base/fault"
)

// A Guard is what an arena holds the running function to. The zero Guard allows anything.
type Guard struct {
	ctx       context.Context
	textLimit int // of the arena's sealed bytes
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
		a.guard = Guard{ctx, a.sealed + MaxBatchBytes}
	}
	return outer
}

// Leave ends a call. If the context's end has stopped it, that becomes its error.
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

// Writing is [Arena.Spend] for a loop that appends a value at a time. It also stops a built-in whose text has passed the limit.
func (a *Arena) Writing(text []byte) {
	const valueWork = 16
	if len(text) > MaxValueBytes && a != nil && a.guard.textLimit > 0 {
		panic(errTooMuchText)
	}
	a.Spend(valueWork)
}

// AppendInStints calls f on a long string a piece at a time, each of whole characters.
func (a *Arena) AppendInStints(dst []byte, s string, f func(dst []byte, s string) []byte) []byte {
	for len(s) > Stint+utf8.UTFMax {
		end := Stint
		for end < Stint+utf8.UTFMax && !utf8.RuneStart(s[end]) {
			end++
		}
		dst, s = f(grow(dst, end), s[:end]), s[end:]
		a.Writing(dst)
		a.Spend(end)
	}
	return f(dst, s)
}

// Stoppable calls f, which runs no user code and holds no lock, and stops it once the context has ended.
func (a *Arena) Stoppable(ctx context.Context, f func()) (err error) {
	outer := a.guard
	a.guard = Guard{ctx: ctx}
	defer a.Leave(outer, &err)
	f()
	return nil
}
