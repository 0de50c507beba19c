package parquet

import (
	"encoding/binary"
	"errors"

	"github.com/parquet-go/parquet-go/encoding/thrift"

	"github.com/weft/weft/internal/data/vec"
)

var (
	compact   thrift.CompactProtocol
	errThrift = errors.New("it is malformed")
)

// unmarshal decodes the struct at the start of data and returns its length. Strings
// in the result view data.
func unmarshal(data []byte, into any) (int, error) {
	// The library believes the lengths that it reads, so they are checked first.
	r := thriftReader{data: data}
	r.skip(thrift.STRUCT, 0)
	if r.hasFailed {
		return 0, errThrift
	}
	return r.at, thrift.NewDecoder(compact.NewReaderFromBytes(data[:r.at])).Decode(into)
}

// A thriftReader reads Thrift's compact protocol with no reflection, which would take most of
// the time of a small file. After a fault it gives only zeros.
type thriftReader struct {
	data      []byte
	at        int
	hasFailed bool
}

func (r *thriftReader) fail() { r.at, r.hasFailed = len(r.data), true }

func (r *thriftReader) err() error {
	if r.hasFailed {
		return errThrift
	}
	return nil
}

func (r *thriftReader) byte() byte {
	if r.at == len(r.data) {
		r.fail()
		return 0
	}
	r.at++
	return r.data[r.at-1]
}

func (r *thriftReader) unsigned() uint64 {
	n, size := binary.Uvarint(r.data[r.at:])
	if size <= 0 {
		r.fail()
		return 0
	}
	r.at += size
	return n
}

func (r *thriftReader) signed() int64 {
	n := r.unsigned()
	return int64(n>>1) ^ -int64(n&1)
}

// take views n bytes.
func (r *thriftReader) take(n uint64) string {
	if n > uint64(len(r.data)-r.at) {
		r.fail()
		return ""
	}
	r.at += int(n)
	return vec.StringOf(r.data[r.at-int(n) : r.at])
}

// longForm stands in a list's header for a size that follows it.
const longForm = 15

// list reads the header of one. Each element takes a byte at least.
func (r *thriftReader) list() (element thrift.Type, size int) {
	header := r.byte()
	n := uint64(header >> 4)
	if n == longForm {
		n = r.unsigned()
	}
	if n > uint64(len(r.data)-r.at) {
		r.fail()
		return thrift.STOP, 0
	}
	return thrift.Type(header & 15), int(n)
}

// structList reads the header of a list of structs.
func (r *thriftReader) structList() (size int) {
	element, size := r.list()
	if size > 0 && element != thrift.STRUCT {
		r.fail()
	}
	return size
}

// skip passes over one value.
func (r *thriftReader) skip(t thrift.Type, depth int) {
	const deepest = 16
	if depth > deepest {
		r.fail()
		return
	}
	switch t {
	case thrift.TRUE, thrift.FALSE, thrift.I8:
		r.byte()
	case thrift.I16, thrift.I32, thrift.I64:
		r.unsigned()
	case thrift.DOUBLE:
		r.take(8)
	case thrift.BINARY:
		r.take(r.unsigned())
	case thrift.LIST, thrift.SET:
		for element, left := r.list(); left > 0 && !r.hasFailed; left-- {
			from := r.at
			r.skip(element, depth+1)
			r.checkElement(element, from)
		}
	case thrift.STRUCT:
		for f := (thriftFields{thriftReader: r, depth: depth}); f.next(); {
			f.pass()
		}
	default:
		r.fail()
	}
}

// checkElement refuses an empty struct. It takes a byte here and hundreds once decoded, and no list holds one.
func (r *thriftReader) checkElement(element thrift.Type, from int) {
	if element == thrift.STRUCT && r.at == from+1 {
		r.fail()
	}
}

// thriftFields go through a struct. A field that isn't read, or has another type than it should, is passed over.
type thriftFields struct {
	*thriftReader
	depth  int
	id     int64
	unread thrift.Type // of the field, until it is read
	found  uint64      // a bit for each ID that was read
}

func (f *thriftFields) next() bool {
	f.pass()
	header := f.byte()
	f.unread = thrift.Type(header & 15)
	switch {
	case f.unread == thrift.STOP:
		return false
	case header>>4 == 0:
		f.id = f.signed()
	default:
		f.id += int64(header >> 4)
	}
	return true
}

func (f *thriftFields) pass() {
	if f.unread != thrift.STOP && f.unread != thrift.TRUE && f.unread != thrift.FALSE { // a boolean lies in its header
		f.skip(f.unread, f.depth+1)
	}
	f.unread = thrift.STOP
}

// is reports whether the field has a type. If so, the caller must read it.
func (f *thriftFields) is(t thrift.Type) bool {
	if f.unread != t {
		return false
	}
	f.unread, f.found = thrift.STOP, f.found|1<<uint64(f.id)
	return true
}

// require follows the last field.
func (f *thriftFields) require(ids ...uint) {
	for _, id := range ids {
		if f.found>>id&1 == 0 {
			f.fail()
		}
	}
}

// readInt, like the other readers of a field, reports whether it had the type.
func readInt[T int32 | int64](f *thriftFields, into *T) bool {
	if !f.is(thrift.I32) && !f.is(thrift.I64) {
		return false
	}
	n := f.signed()
	*into = T(n)
	if int64(*into) != n {
		f.fail()
	}
	return true
}

func readString(f *thriftFields, into *string) bool {
	if !f.is(thrift.BINARY) {
		return false
	}
	*into = f.take(f.unsigned())
	return true
}

func readBool(f *thriftFields, into *bool) bool {
	*into = f.is(thrift.TRUE)
	return *into || f.is(thrift.FALSE)
}

// readStructs reads a list of them.
func readStructs[T any](f *thriftFields, into *thrift.Slice[T]) {
	const usualBytes = 16 // of one, at least
	if !f.is(thrift.LIST) {
		return
	}
	size := f.structList()
	all := make([]T, 0, min(size, (len(f.data)-f.at)/usualBytes))
	for len(all) < size && !f.hasFailed {
		var zero T
		from := f.at
		all = append(all, zero)
		f.readStruct(&all[len(all)-1])
		f.checkElement(thrift.STRUCT, from)
	}
	*into = all
}
