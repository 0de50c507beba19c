package gofunc

import (
	"math/bits"
	"reflect"
	"unsafe"

	"github.com/weft/weft/internal/data/codec"
	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/fn/function"
)

// An Aggregator is one instance of an aggregate, whatever its number of arguments.
type Aggregator[Buf, R any] struct {
	NewBuffer func() Buf
	Iterate   Loop
	Merge     func(into, from *Buf) error
	Terminate func(*Buf) (R, error)
}

// Aggregate returns the aggregate function whose instances open makes.
func Aggregate[Buf, R any](s *Spec, open func(*Context) (Aggregator[Buf, R], error)) *function.Function {
	return s.define(function.Aggregate, func(b *binding) {
		state := newStateCodec(reflect.TypeFor[Buf]())
		if state != nil {
			b.bound.State = state.stateType()
		}
		b.bound.NewAccumulator = func(q *function.Query) (function.Accumulator, error) {
			acc := &accumulator[Buf, R]{binding: b, shift: pageShift(unsafe.Sizeof(*new(Buf)))}
			acc.batch.State, acc.sizer = s.Code, newSizer[Buf](q)
			err := b.open(q, func(c *Context) (err error) {
				acc.user, err = open(c)
				return err
			})
			acc.user.Iterate = b.loopFor(acc.user.Iterate)
			if state == nil {
				return acc, err
			}
			return &portable[Buf, R]{acc, state, q}, err
		}
	})
}

// An accumulator keeps buffers in pages that never move, since a Go value such as a
// strings.Builder may not be copied once it is in use.
type accumulator[Buf, R any] struct {
	*binding
	user   Aggregator[Buf, R]
	pages  [][]Buf
	shift  uint // a page has 1<<shift buffers
	groups int

	batch   Batch
	targets []*Buf // each row's buffer
	pace    pace
	sizer   *sizer // nil if the buffers point to nothing
}

func pageShift(size uintptr) uint {
	const pageBytes = 4 << 10
	return uint(bits.Len(uint(max(pageBytes/max(size, 8), 1))) - 1)
}

func (acc *accumulator[Buf, R]) base() *accumulator[Buf, R] { return acc }

func (acc *accumulator[Buf, R]) buffer(group int32) *Buf {
	return &acc.pages[group>>acc.shift][group&(1<<acc.shift-1)]
}

func (acc *accumulator[Buf, R]) Resize(groups int) error {
	pages := (groups + 1<<acc.shift - 1) >> acc.shift
	for len(acc.pages) < pages {
		acc.pages = append(acc.pages, make([]Buf, 1<<acc.shift))
	}
	if groups < acc.groups {
		acc.sizer.shrink(groups, acc.groups)
		clear(acc.pages[pages:])
		clear(acc.targets[:cap(acc.targets)])
		acc.pages, acc.groups = acc.pages[:pages], groups
		if pages > 0 {
			clear(acc.pages[pages-1][groups-(pages-1)<<acc.shift:])
		}
	}
	added := groups - acc.groups
	err := acc.step("NewBuffer", func() error {
		for ; acc.groups < groups; acc.groups++ {
			*acc.buffer(int32(acc.groups)) = acc.user.NewBuffer()
		}
		return nil
	})
	if err != nil {
		return err
	}
	return acc.account(change{work: added})
}

func (acc *accumulator[Buf, R]) Update(in *function.Input, groups []int32) error {
	if err := acc.load(&acc.batch, in); err != nil {
		return err
	}
	if cap(acc.targets) < in.Len {
		acc.targets = make([]*Buf, in.Len)
	}
	targets := acc.targets[:in.Len]
	if groups == nil {
		vec.Fill(targets, acc.buffer(0))
	} else {
		pages, shift, mask := acc.pages, acc.shift&31, int32(1)<<acc.shift-1
		for i, group := range groups[:len(targets)] {
			targets[i] = &pages[group>>shift][group&mask]
		}
	}
	acc.batch.in = append(acc.batch.in, codec.Lend(targets))
	err := acc.paced(in, &acc.pace, func(lo, hi int) error {
		if err := acc.batch.call(acc.user.Iterate, lo, hi); err != nil {
			return acc.failedAt(in, lo+acc.batch.Row, err)
		}
		return nil
	})
	if err != nil {
		return err
	}
	return acc.account(change{work: in.Len, isFeed: true, groups: groups, in: in})
}

func (acc *accumulator[Buf, R]) Merge(into []int32, other function.Accumulator, from []int32) error {
	source := other.(interface{ base() *accumulator[Buf, R] }).base()
	return acc.mergeEach(into, func(i int) *Buf { return source.buffer(from[i]) })
}

func (acc *accumulator[Buf, R]) mergeEach(into []int32, from func(i int) *Buf) error {
	err := acc.step("Merge", func() error {
		for i, group := range into {
			if err := acc.user.Merge(acc.buffer(group), from(i)); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	const mergeWork = 64 // in rows, since a buffer may stand for any number
	return acc.account(change{work: mergeWork * len(into), isFeed: true, groups: into})
}

func (acc *accumulator[Buf, R]) Finish(a *vec.Arena, groups []int32) (v *vec.Vector, err error) {
	encoder := acc.outputs[0]
	w, room := encoder.NewWriter(), encoder.Buffer(a, len(groups))
	err = acc.step("Terminate", func() (err error) {
		results, written := codec.As[R](room), 0
		for i, group := range groups {
			if results[i], err = acc.user.Terminate(acc.buffer(group)); err != nil {
				return err
			}
			if encoder.Mutable || i == len(groups)-1 {
				if err := w.Write(a, room.Slice(written, i+1), nil); err != nil {
					return badResult(err)
				}
				written = i + 1
			}
		}
		v, err = w.Finish(a)
		return err
	})
	return v, err
}

func (acc *accumulator[Buf, R]) Size() int64 {
	size := int64(len(acc.pages)) << acc.shift * int64(unsafe.Sizeof(*new(Buf)))
	if acc.sizer != nil {
		size += acc.sizer.total
	}
	return size
}
