package meter

import (
	"encoding/binary"
	"fmt"
	"math"
)

// A reader takes a module apart. After its first error it has no more bytes.
type reader struct {
	data     []byte
	err      error
	branches int64 // passed so far, in a function
}

func (r *reader) fail(format string, args ...any) {
	r.data = nil
	if r.err == nil {
		r.err = fmt.Errorf(format, args...)
	}
}

func (r *reader) damaged() { r.fail("the module is truncated or damaged") }

func (r *reader) bytes(n uint32) (b []byte) {
	if int64(n) > int64(len(r.data)) {
		r.damaged()
		return nil
	}
	b, r.data = r.data[:n], r.data[n:]
	return b
}

func (r *reader) byte() byte {
	if b := r.bytes(1); b != nil {
		return b[0]
	}
	return 0
}

func (r *reader) number() uint32 {
	n, size := binary.Uvarint(r.data)
	if size <= 0 || n > math.MaxUint32 {
		r.damaged()
		return 0
	}
	r.data = r.data[size:]
	return uint32(n)
}

// skipNumber passes a number of any size and sign.
func (r *reader) skipNumber() {
	for more := true; more; {
		more = r.byte() >= 0x80
	}
}

func (r *reader) vector() []byte { return r.bytes(r.number()) }

func (r *reader) repeat(n uint32, read func(*reader)) {
	for ; n > 0 && r.err == nil; n-- {
		read(r)
	}
}

// within has read take all of a part of the module.
func (r *reader) within(part []byte, read func(*reader)) {
	inner := reader{data: part}
	read(&inner)
	if len(inner.data) > 0 {
		inner.damaged()
	}
	if inner.err != nil {
		r.fail("%w", inner.err)
	}
}

func (r *reader) each(s section, read func(*reader)) {
	r.within(s.entries, func(r *reader) { r.repeat(s.count, read) })
}

func (r *reader) numeric(t byte) {
	if t < typeF64 || t > typeI32 {
		r.fail("it uses the value type %#x, which the sandbox doesn't allow", t)
	}
}
