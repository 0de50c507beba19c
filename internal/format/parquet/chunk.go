package parquet

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/bits"

	"github.com/parquet-go/bitpack"
	spec "github.com/parquet-go/parquet-go/format"

	"github.com/weft/weft/internal/base/memory"
	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/format"
	"github.com/weft/weft/types"
)

// A chunkReader streams one leaf of one row group, a page at a time. It does no work for the
// pages that are passed over, and decodes no value that isn't asked for.
type chunkReader struct {
	*leaf
	ctx      context.Context // of the scan that reads its rows
	scouter  *chunkReader    // nil until a batch is long
	room     int64           // the most bytes that a page or a row may come to, if few stand for it
	file     *file
	group    *storedGroup
	chunk    chunk
	pages    pager
	inflated buffer
	entries  *vec.Vector // the dictionary
	blanks   map[types.Type]*vec.Vector

	row        int64 // that comes next
	unread     int64 // levels in later pages, at most
	index      []pageLocation
	knowsIndex bool // even if there is none

	// keepsCodes has values of every type given as their dictionary's codes, and not only strings.
	keepsCodes bool
	// isDense says that most values are wanted, so that strings had best view their page.
	isDense bool

	// The current page.
	left       int // levels
	defs, reps hybridDecoder
	ahead      []int32 // repetition levels that are decoded but not taken
	window     []int32 // the memory of ahead
	page       content
	encoding   spec.Encoding
	passed     int  // values that are still to be skipped
	isOpen     bool // one of the next two is set
	codes      hybridDecoder
	decoder    decoder

	// The current batch.
	defLevels []int32 // empty if every level is the highest
	repLevels []int32
	levels    int
	parts     []*vec.Vector // the values that are not NULL, from each page
}

func (f *file) newChunkReader(l *leaf, g *storedGroup) (*chunkReader, error) {
	c, err := f.chunk(g, l)
	if err != nil {
		return nil, err
	}
	m := &c.Meta
	start := m.DataOffset
	if m.DictionaryOffset > 0 && (m.DictionaryOffset < start || start == 0) {
		start = m.DictionaryOffset
	}
	switch {
	case c.Crypto.Valid:
		return nil, errEncrypted
	case c.Path != "":
		return nil, errors.New("its data is in another file")
	case start < 0 || start > f.size || m.CompressedBytes < 0 || m.CompressedBytes > f.size-start:
		return nil, errors.New("it lies outside the file")
	}
	// Early writers left the dictionary's header out of the chunk's size.
	const slack = 100
	pages := pager{file: f.data, at: start, end: min(start+m.CompressedBytes+slack, f.size)}
	return &chunkReader{ctx: context.Background(), room: math.MaxInt64, leaf: l, file: f, group: g, chunk: c, pages: pages, unread: m.Values}, nil
}

func (r *chunkReader) close() {
	r.pages.buffer.release()
	r.inflated.release()
	if r.scouter != nil {
		r.scouter.close()
	}
}

// lacksRoom refuses what can't be read in pieces, and alone is larger than the memory limit.
func (r *chunkReader) lacksRoom(what string) error {
	return fmt.Errorf("%w: %s needs over %d MiB; raise the MemoryLimit option (--memory-limit)", memory.ErrExhausted, what, r.room>>20)
}

// bodyOf returns a page's bytes, unless they are few and stand for too many.
func (r *chunkReader) bodyOf(h *pageHeader) ([]byte, error) {
	const entryBytes = 16
	what, bytes := "a page", int64(h.Bytes)
	if h.Type == spec.DictionaryPage {
		what, bytes = "a dictionary", bytes+entryBytes*int64(h.Dictionary.V.Values)
	}
	if bytes > r.room && format.IsBoldClaim(bytes, int64(h.CompressedBytes)) {
		return nil, r.lacksRoom(what)
	}
	return r.pages.body(h)
}

func (r *chunkReader) hasPages() bool { return r.unread > 0 && r.pages.at < r.pages.end }

// nextPage moves to the next data page that has values. Unless the leaf is repeated, it passes
// over those that end before a row.
func (r *chunkReader) nextPage(row int64) error {
	for r.left == 0 {
		if !r.hasPages() {
			return errors.New("it has fewer values than its row group has rows")
		}
		h, err := r.pages.header()
		if err != nil {
			return err
		}
		levels := int64(h.values())
		r.unread -= levels
		switch {
		case h.Type == spec.DictionaryPage:
			err = r.readDictionary(h)
		case levels == 0 || r.slot.rep == 0 && r.row+levels <= row:
			r.pages.skip(int(h.CompressedBytes))
			r.row += levels
		default:
			err = r.startPage(h)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (r *chunkReader) startPage(h *pageHeader) error {
	body, err := r.bodyOf(h)
	if err != nil {
		return err
	}
	r.left, r.passed, r.isOpen = h.values(), 0, false
	if h.Type == spec.DataPage {
		return r.startV1(h, body)
	}
	return r.startV2(h, body)
}

func (r *chunkReader) isCoded() bool {
	return r.encoding == spec.RLEDictionary || r.encoding == spec.PlainDictionary //nolint:staticcheck // old files have it
}

// bufferFor returns where a page is decompressed to, or nil if strings will view it.
func (r *chunkReader) bufferFor(isPlain, isDense bool) *buffer {
	if r.physical == spec.ByteArray && isPlain && isDense {
		return nil
	}
	return &r.inflated
}

func (r *chunkReader) readDictionary(h *pageHeader) error {
	body, err := r.bodyOf(h)
	if err != nil {
		return err
	}
	page, err := decompress(r.chunk.Meta.Codec, r.bufferFor(true, true), body, int(h.Bytes))
	if err != nil {
		return err
	}
	n := int(h.Dictionary.V.Values)
	if n < 0 || n > 8*page.left() {
		return errShortPage
	}
	plain, err := newDecoder(r.leaf, spec.Plain, &page)
	if err != nil {
		return err
	}
	entries, err := r.decode(nil, plain, n, nil)
	if err != nil {
		return err
	}
	r.entries = vec.AsEntries(entries)
	return nil
}

// decode passes n values, and returns those that are listed, or all for nil.
func (r *chunkReader) decode(a *vec.Arena, d decoder, n int, listed []int32) (*vec.Vector, error) {
	var p physical
	var err error
	switch picker, picks := d.(picker); {
	case listed == nil:
		p, err = d.decode(a, n, r.width)
	case picks:
		p, err = picker.pick(a, n, r.width, listed)
	default:
		all, err := r.decode(a, d, n, nil)
		if err != nil {
			return nil, err
		}
		return vec.Take(a, all, listed), nil
	}
	if err != nil {
		return nil, err
	}
	return r.convert(a, r.typ, &p)
}

func levelWidth(highest int32) uint { return uint(bits.Len32(uint32(highest))) }

func (r *chunkReader) startV1(h *pageHeader, body []byte) (err error) {
	v1 := &h.V1.V
	r.encoding = v1.Encoding
	r.page, err = decompress(r.chunk.Meta.Codec, r.bufferFor(r.encoding == spec.Plain, r.isDense), body, int(h.Bytes))
	if err != nil {
		return err
	}
	if r.reps, err = r.cutLevels(v1.RepEncoding, r.slot.rep, int(v1.Values)); err != nil {
		return err
	}
	r.defs, err = r.cutLevels(v1.DefEncoding, r.def, int(v1.Values))
	return err
}

// cutLevels takes n levels from the front of a page of the first version.
func (r *chunkReader) cutLevels(encoding spec.Encoding, highest int32, n int) (d hybridDecoder, err error) {
	d.width = levelWidth(highest)
	switch {
	case highest == 0:
	case encoding == spec.RLE:
		d.data, err = r.page.takePrefixed()
	case encoding == spec.BitPacked:
		d.data, err = r.page.take(bitpack.ByteCount(uint(n) * d.width))
		if err == nil {
			d.data, d.packed = lowBitFirst(d.data, int(d.width), n), n
		}
	default:
		err = errors.New("a page's levels are malformed")
	}
	return d, err
}

// lowBitFirst repacks n values from the bit order of the oldest files.
func lowBitFirst(src []byte, width, n int) []byte {
	dst := make([]byte, len(src), len(src)+padding)
	for from := range n * width {
		to := from - from%width + width - 1 - from%width
		dst[to/8] |= src[from/8] >> (7 - from%8) & 1 << (to % 8)
	}
	return dst
}

func (r *chunkReader) startV2(h *pageHeader, body []byte) (err error) {
	v2 := &h.V2.V
	reps, levels := int(v2.RepBytes), int(v2.RepBytes)+int(v2.DefBytes)
	if reps < 0 || levels < reps || levels > len(body) {
		return errors.New("a page's levels are malformed")
	}
	r.reps = hybridDecoder{data: body[:reps], width: levelWidth(r.slot.rep)}
	r.defs = hybridDecoder{data: body[reps:levels], width: levelWidth(r.def)}
	r.encoding = v2.Encoding
	codec := r.chunk.Meta.Codec
	if v2.Compressed.Valid && !v2.Compressed.V {
		codec = spec.Uncompressed
	}
	r.page, err = decompress(codec, r.bufferFor(r.encoding == spec.Plain, r.isDense), body[levels:], int(h.Bytes)-levels)
	return err
}

// openValues prepares to decode the current page, and passes the values that have been skipped.
func (r *chunkReader) openValues(a *vec.Arena) (err error) {
	switch {
	case r.isOpen:
	case r.isCoded():
		err = r.openCodes()
	default:
		r.decoder, err = newDecoder(r.leaf, r.encoding, &r.page)
	}
	r.isOpen = true
	for err == nil && r.passed > 0 {
		n, scope := min(r.passed, vec.BatchRows), a.Open()
		switch picker, picks := r.decoder.(picker); {
		case r.isCoded():
			n, err = r.passed, r.codes.skip(r.passed)
		case picks:
			_, err = picker.pick(a, n, r.width, []int32{})
		default:
			_, err = r.decoder.decode(a, n, r.width)
		}
		r.passed -= n
		a.Release(scope)
	}
	return err
}

func (r *chunkReader) openCodes() error {
	data, err := r.page.take(r.page.left())
	if err != nil {
		return err
	}
	if len(data) == 0 || data[0] > 32 {
		return errors.New("a page's dictionary codes are malformed")
	}
	r.codes = hybridDecoder{data: data[1:], width: uint(data[0])}
	return nil
}

// takeValues passes n values of the current page, and adds those that are listed to the batch, or all for nil.
func (r *chunkReader) takeValues(a *vec.Arena, n int, listed []int32) error {
	if n == 0 || listed != nil && len(listed) == 0 {
		r.passed += n
		return nil
	}
	if err := r.openValues(a); err != nil {
		return err
	}
	part, err := r.values(a, n, listed)
	r.parts = append(r.parts, part)
	return err
}

func (r *chunkReader) values(a *vec.Arena, n int, listed []int32) (v *vec.Vector, err error) {
	if !r.isCoded() {
		return r.decode(a, r.decoder, n, listed)
	}
	var codes []int32
	if listed == nil {
		codes = vec.Scratch[int32](a, n)
		err = r.codes.read(codes)
	} else {
		codes, err = r.codes.pick(a, n, listed)
	}
	if err != nil {
		return nil, err
	}
	if r.entries == nil || !allBelow(codes, r.entries.Len) {
		return nil, errors.New("a value is not in the dictionary")
	}
	if r.entries.Layout() == vec.String || r.keepsCodes {
		return vec.NewDictionary(a, r.entries, codes, nil), nil
	}
	return vec.Take(a, r.entries, codes), nil
}
