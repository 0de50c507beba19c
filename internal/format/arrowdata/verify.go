package arrowdata

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	flatbuffers "github.com/google/flatbuffers/go"
	"github.com/pierrec/lz4/v4"

	"github.com/weft/weft/internal/format"
	"github.com/weft/weft/internal/format/arrowmeta"
)

// The library allocates for the lengths in a file's metadata without checking them, and
// running out of memory can't be recovered from. So the metadata is walked first. An
// offset out of range panics here as it would there, under the same guard.

var errMetadata = errors.New("the Arrow file is truncated or damaged")

// The slots of the tables in Arrow's File.fbs, Message.fbs and Schema.fbs.
const (
	footerSchema, footerDictionaries, footerRecords, footerPairs = 1, 2, 3, 4
	messageKind, messageHeader, messageBody, messagePairs        = 1, 2, 3, 4
	schemaFields, schemaPairs                                    = 1, 2
	fieldKind, fieldType, fieldChildren, fieldPairs              = 2, 3, 5, 6
	recordBuffers, recordVariadics, dictionaryRecord, unionCodes = 2, 4, 1, 1
	recordCompression, compressionCodec                          = 3, 0
)

// A verifier has a budget of elements, which real metadata of its size can't exceed.
type verifier struct {
	file   *io.SectionReader
	budget int
	// testsClaims has it read the start of each compressed buffer too.
	testsClaims bool
	err         error
}

// each visits the elements, of so many bytes each, of the vector in a slot.
func (v *verifier) each(t arrowmeta.Table, slot, size int, visit func(at flatbuffers.UOffsetT)) (n int) {
	at := t.Place(slot)
	if at == 0 {
		return 0
	}
	n = t.VectorLen(at)
	v.budget -= n
	if n < 0 || v.budget < 0 {
		v.err = errMetadata
	}
	for i := 0; visit != nil && v.err == nil && i < n; i++ {
		visit(t.Vector(at) + flatbuffers.UOffsetT(i*size))
	}
	return n
}

func (v *verifier) fields(parent arrowmeta.Table, fields, pairs, depth int) {
	const union, deepest = 14, 256
	v.each(parent, pairs, 4, nil)
	if depth > deepest {
		v.err = errMetadata
	}
	v.each(parent, fields, 4, func(at flatbuffers.UOffsetT) {
		field := parent.Follow(at)
		if field.GetByteSlot(arrowmeta.Slot(fieldKind), 0) == union {
			v.each(field.Child(fieldType), unionCodes, 4, nil)
		}
		v.fields(field, fieldChildren, fieldPairs, depth+1)
	})
}

func (v *verifier) read(offset, size int64) []byte {
	if v.err == nil && (offset < 0 || size < 0 || size > v.file.Size()-offset) {
		v.err = errMetadata
	}
	if v.err != nil {
		return make([]byte, 4)
	}
	data := make([]byte, size)
	if n, err := v.file.ReadAt(data, offset); n < len(data) {
		v.err = err
	}
	v.budget += len(data) / 4
	return data
}

func (v *verifier) int32At(offset int64) int64 {
	return int64(int32(binary.LittleEndian.Uint32(v.read(offset, 4))))
}

// message checks the message at an offset. It returns where the next starts, or 0 at the end.
func (v *verifier) message(offset int64) int64 {
	const continuation, schema, dictionary = -1, 1, 2
	size := v.int32At(offset)
	offset += 4
	if size == continuation {
		size, offset = v.int32At(offset), offset+4
	}
	data := v.read(offset, size)
	if size == 0 || v.err != nil {
		return 0
	}
	m := arrowmeta.Root(data)
	v.each(m, messagePairs, 4, nil)
	switch header := m.Child(messageHeader); m.GetByteSlot(arrowmeta.Slot(messageKind), 0) {
	case schema:
		v.fields(header, schemaFields, schemaPairs, 0)
	case dictionary:
		v.record(header.Child(dictionaryRecord), offset+size)
	default:
		v.record(header, offset+size)
	}
	body := m.GetInt64Slot(arrowmeta.Slot(messageBody), 0)
	if body < 0 || body > v.file.Size()-offset-size {
		v.err = errMetadata
	}
	return offset + size + body
}

func (v *verifier) record(t arrowmeta.Table, body int64) {
	var checkClaim func(at flatbuffers.UOffsetT)
	if t.Place(recordCompression) != 0 && v.testsClaims {
		compression := t.Child(recordCompression)
		codec := compression.GetByteSlot(arrowmeta.Slot(compressionCodec), 0)
		checkClaim = func(at flatbuffers.UOffsetT) { v.compressed(codec, body+t.GetInt64(at), t.GetInt64(at+8)) }
	}
	buffers := v.each(t, recordBuffers, 16, checkClaim)
	v.each(t, recordVariadics, 8, func(at flatbuffers.UOffsetT) {
		if t.GetUint64(at) > uint64(buffers) {
			v.err = errMetadata
		}
	})
}

// compressed checks the size that a buffer starts with.
func (v *verifier) compressed(codec byte, offset, length int64) {
	const zstd, sizeBytes = 1, 8
	if length < sizeBytes {
		return
	}
	head := v.read(offset, sizeBytes)
	if v.err != nil {
		return
	}
	open := func(r io.Reader) (io.ReadCloser, error) { return io.NopCloser(lz4.NewReader(r)), nil }
	if codec == zstd {
		open = format.NewZstdReader
	}
	size := int64(binary.LittleEndian.Uint64(head))
	if format.NeedsProof(size, min(length, v.file.Size())) && !format.Holds(io.NewSectionReader(v.file, offset+sizeBytes, length-sizeBytes), open, size) {
		v.err = fmt.Errorf("a buffer claims %d bytes", size)
	}
}

func (v *verifier) stream() error {
	for at := v.message(0); v.err == nil && at > 0 && at < v.file.Size(); {
		at = v.message(at)
	}
	return v.err
}

func (v *verifier) footer(magic string) error {
	const blockBytes = 24
	end := v.file.Size() - int64(len(magic)) - 4
	if tail := v.read(end+4, int64(len(magic))); v.err == nil && string(tail) != magic {
		return errMetadata
	}
	size := v.int32At(end)
	data := v.read(end-size, size)
	if v.err != nil {
		return v.err
	}
	footer := arrowmeta.Root(data)
	v.fields(footer.Child(footerSchema), schemaFields, schemaPairs, 0)
	v.each(footer, footerPairs, 4, nil)
	for _, slot := range []int{footerDictionaries, footerRecords} {
		v.each(footer, slot, blockBytes, func(at flatbuffers.UOffsetT) { v.message(footer.GetInt64(at)) })
	}
	return v.err
}
