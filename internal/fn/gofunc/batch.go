package gofunc

import (
	"context"
	"fmt"
	"strings"
	"unsafe"

	"github.com/samber/lo"

	"github.com/weft/weft/internal/base/usertype"
	"github.com/weft/weft/internal/data/codec"
	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/fn/function"
)

// A Loop calls user code for the rows of a batch, and stops at the first error.
type Loop func(b *Batch) error

// An Opener makes one instance of a function.
type Opener func(c *Context) (Loop, error)

// Ready is the opener of a function that needs no set-up.
func Ready(loop Loop) Opener { return func(*Context) (Loop, error) { return loop, nil } }

// A Batch is some rows of arguments as Go values, and room for the results.
type Batch struct {
	// Row is set by a loop before each call, so that a failure can be traced.
	Row int
	// Skip marks the rows to pass over. It is nil if there are none.
	Skip []bool
	// State is an aggregate's aggregator, or a table function's yield function.
	State any

	lo, hi  int
	in, out []codec.Values
	rooms   []codec.Room // of the inputs
	rest    codec.Values // the variadic arguments, row after row
	width   int          // how many each row has
	nulls   []bool       // of the results
	ctx     context.Context
	source  *function.Input
	arena   *vec.Arena // nil where several goroutines work on one input
	trusted bool       // a panic is the engine's own
	emitter *emitter
}

// Len returns the number of rows.
func (b *Batch) Len() int { return b.hi - b.lo }

// In returns input i. An aggregate's last input is a pointer to each row's buffer.
func In[T any](b *Batch, i int) []T { return codec.As[T](b.in[i])[b.lo:b.hi] }

// Out returns the room for output i.
func Out[T any](b *Batch, i int) []T { return codec.As[T](b.out[i])[b.lo:b.hi] }

// Nulls returns a flag for each row, which a [Spec.CommaOK] loop sets where there is no result.
func (b *Batch) Nulls() []bool { return b.nulls[b.lo:b.hi] }

// Context returns a context that ends when the results are no longer wanted.
func (b *Batch) Context() context.Context { return b.ctx }

// Text returns an empty buffer to append a result to.
func (b *Batch) Text() []byte {
	const room = 64
	return b.arena.Text(room)
}

// Seal turns what was appended to a buffer from [Batch.Text] into a string. Other bytes are
// copied, since they may be user code's own.
func (b *Batch) Seal(buffer, text []byte) string {
	if unsafe.SliceData(text) != unsafe.SliceData(buffer) {
		return b.arena.String(text)
	}
	return b.arena.Seal(text)
}

// LoadFailed describes the failure to load the current row of an argument.
func (b *Batch) LoadFailed(arg int, err error) error {
	v := b.source.Args[arg]
	return codec.LoadError(v.Type.Name(), v, b.lo+b.Row, err)
}

// call runs loop over rows lo up to hi of the source.
func (b *Batch) call(loop Loop, lo, hi int) (err error) {
	if !b.trusted {
		defer usertype.Recover(&err)
	}
	b.lo, b.hi, b.Row, b.Skip = lo, hi, 0, nil
	if b.source.Skip != nil {
		b.Skip = b.source.Skip[lo:hi]
	}
	return loop(b)
}

// failedAt blames a row of the input, or all of it if row is negative.
func (b *binding) failedAt(in *function.Input, row int, err error) error {
	if row < 0 || b.spec.Whole && in.Len > 1 {
		return b.failedIn(fmt.Sprintf("%d rows from %s", in.Len, ArgsText(in.Args, 0)), err)
	}
	return b.failed(ArgsText(in.Args, row), err)
}

func (b *binding) failedIn(step string, err error) error { return b.failed("<"+step+">", err) }

func (b *binding) failed(args string, err error) error {
	if b.self.Builtin {
		return fmt.Errorf("%w, in %s(%s)", err, b.spec.Name, args)
	}
	return b.spec.newError(callError{b.spec.Name, args, err})
}

// ArgsText spells one row of arguments as SQL.
func ArgsText(args []*vec.Vector, row int) string {
	texts := lo.Map(args, func(v *vec.Vector, _ int) string { return codec.Excerpt(v, row) })
	return strings.Join(texts, ", ")
}
