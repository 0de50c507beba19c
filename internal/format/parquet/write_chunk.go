package parquet

import (
	"encoding/binary"
	"hash/crc32"
	"slices"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	spec "github.com/parquet-go/parquet-go/format"

	"github.com/weft/weft/internal/base/decimal"
	"github.com/weft/weft/internal/data/kernel"
	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/format"
	"github.com/weft/weft/types"
)

const (
	// A page ends with the batch that takes it to either of these.
	pageLevels = 1 << 16
	pageBytes  = 512 << 10
	// dictionaryBytes is the size past which later pages do without the dictionary.
	dictionaryBytes = 2 << 20
)

// An encodedChunk is one leaf of one row group. Its offsets count from its start.
type encodedChunk struct {
	*leaf
	meta  chunkMeta
	pages [][]byte
	index pageIndex
	bloom []byte // with its header; nil if it has no filter
	// isScattered is set if neither its bounds nor a dictionary tell which values it lacks.
	isScattered bool
}

// A chunkWriter encodes one chunk after another.
type chunkWriter struct {
	*encodedChunk
	*workspace
	compressor compressor
	whole      summary // of the pages so far
	rows       int64   // in those
	dictionary dictionary
	isCoding   bool // the current page uses the dictionary
	codedPages int32

	// The current page.
	summary    summary
	count      int
	defs, reps []int32 // defs is empty while every level is the highest
	codes      []int32
	plain      []byte // one byte for each boolean
}

// start begins a chunk, in the memory of the last.
func (w *chunkWriter) start(l *leaf, c compressor, space *workspace) {
	meta := chunkMeta{Type: l.physical, Path: l.names, Codec: c.codec, Encodings: []spec.Encoding{spec.Plain, spec.RLE}}
	*w = chunkWriter{
		encodedChunk: &encodedChunk{leaf: l, meta: meta}, workspace: space, compressor: c,
		dictionary: w.dictionary, isCoding: l.physical != spec.Boolean && l.physical != spec.FixedLenByteArray,
		defs: w.defs[:0], reps: w.reps[:0], codes: w.codes[:0], plain: w.plain[:0],
	}
	w.dictionary.reset()
}

// add takes whole rows.
func (w *chunkWriter) add(v *vec.Vector, l levels) error {
	a, n := &w.arena, v.Len
	if l.defs != nil || len(w.defs) > 0 {
		n = max(n, len(l.defs))
		from := len(w.defs)
		w.defs = extend(w.defs, w.count+n-from)
		fill(w.defs[from:len(w.defs)-len(l.defs)], w.def)
		copy(w.defs[w.count:], l.defs)
	}
	w.count, w.reps = w.count+n, append(w.reps, l.reps...)
	if v.HasNulls() {
		v = vec.Take(a, v, vec.Where(a, v.Nulls, false))
	}
	w.summary.nulls += int64(n - v.Len)
	switch {
	case v.Len == 0:
	case w.isCoding:
		w.codes = extend(w.codes, v.Len)
		w.dictionary.encode(a, w.toPhysical(v), w.codes[len(w.codes)-v.Len:])
	default:
		if err := w.addPlain(vec.Flatten(a, w.toPhysical(v))); err != nil {
			return err
		}
	}
	if w.count >= pageLevels || len(w.plain) >= pageBytes || w.isCoding && w.dictionary.bytes >= dictionaryBytes {
		return w.endPage()
	}
	return nil
}

// toPhysical returns values as wide as the file has them. Only strings stay encoded.
func (w *chunkWriter) toPhysical(v *vec.Vector) *vec.Vector {
	if v.Layout() == vec.String {
		return v
	}
	v = vec.Flatten(&w.arena, v)
	if v.Type.Kind() == types.KindTime {
		v = inTicks(&w.arena, v, w.unit)
	}
	switch {
	case v.Layout() == vec.Int8:
		return toInt32[int8](&w.arena, v)
	case v.Layout() == vec.Int16:
		return toInt32[int16](&w.arena, v)
	case v.Layout() == vec.Int64 && w.physical == spec.Int32:
		return toInt32[int64](&w.arena, v)
	}
	return v
}

func toInt32[T int8 | int16 | int64](a *vec.Arena, v *vec.Vector) *vec.Vector {
	out, values := vec.NewUnset[int32](a, types.IntType, v.Len)
	kernel.Convert(values, vec.Values[T](v))
	return out
}

func (w *chunkWriter) addPlain(v *vec.Vector) (err error) {
	if vec.UnitOf(w.typ) == vec.Millis { // which has no order, so no bounds
		w.plain, err = appendIntervals(w.plain, v)
		return err
	}
	w.summary.add(v)
	w.plain = appendPlain(w.plain, v)
	return w.checkText(v)
}

// checkText sees each plain value, and each entry of the dictionary.
func (w *chunkWriter) checkText(v *vec.Vector) error {
	if w.typ != types.StringType {
		return nil
	}
	return format.CheckUTF8(v)
}

func appendPlain(dst []byte, v *vec.Vector) []byte {
	switch v.Layout() {
	case vec.String:
		for _, s := range vec.Values[string](v) {
			dst = append(binary.LittleEndian.AppendUint32(dst, uint32(len(s))), s...)
		}
	case vec.Int128:
		var flip uint64
		if v.Type.Kind() == types.KindUUID {
			flip = 1 << 63 // undoes uuid.FromBytes
		}
		for _, d := range vec.Values[decimal.Int128](v) {
			dst = binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(dst, uint64(d.Hi)^flip), d.Lo)
		}
	default:
		dst = append(dst, v.Bytes()...)
	}
	return dst
}

func (w *chunkWriter) endPage() error {
	if w.count == 0 {
		return nil
	}
	if w.isCoding && w.codedPages == 0 && len(w.codes) > 0 && !w.dictionary.pays(len(w.codes)) {
		if err := w.addPlain(vec.Take(&w.arena, w.dictionary.entries(), w.codes)); err != nil {
			return err
		}
		w.isCoding, w.codes = false, w.codes[:0]
	}
	if len(w.codes) > 0 {
		w.summary.add(w.dictionary.used(&w.arena, w.codes))
	}
	page, encoding := w.page[:0], spec.Plain
	if w.slot.rep > 0 {
		page = appendLevels(page, w.reps, w.count, w.slot.rep)
	}
	page = appendLevels(page, w.defs, w.count, w.def)
	switch {
	case w.isCoding && (w.codedPages > 0 || len(w.codes) > 0):
		width := w.dictionary.width()
		page, encoding = appendHybrid(append(page, byte(width)), w.codes, width), spec.RLEDictionary
		w.codedPages++
		w.isCoding = w.dictionary.bytes < dictionaryBytes
	case w.physical == spec.Boolean:
		page = appendBits(page, w.plain)
	default:
		page = append(page, w.plain...)
	}
	header := dataHeaderV1{Values: int32(w.count), Encoding: encoding, DefEncoding: spec.RLE, RepEncoding: spec.RLE}
	offset := w.meta.CompressedBytes
	sealed, err := w.seal(pageHeader{Type: spec.DataPage, V1: thrift.New(header)}, page)
	w.pages = append(w.pages, sealed)
	w.index.add(pageLocation{Offset: offset, Bytes: int32(len(sealed)), FirstRow: w.rows}, &w.summary, w.count)
	w.turnPage()
	return err
}

// turnPage counts the current page into the chunk, and starts the next.
func (w *chunkWriter) turnPage() {
	w.meta.Values += int64(w.count)
	w.rows += int64(w.count)
	for _, rep := range w.reps {
		w.rows -= int64(min(rep, 1)) // it continues a row
	}
	w.whole.merge(&w.summary)
	w.summary, w.count = summary{}, 0
	w.defs, w.reps, w.codes, w.plain = w.defs[:0], w.reps[:0], w.codes[:0], w.plain[:0]
}

// appendLevels encodes levels after their length. No levels stand for n of the highest.
func appendLevels(dst []byte, levels []int32, n int, highest int32) []byte {
	at := len(dst)
	dst = append(dst, 0, 0, 0, 0)
	if len(levels) == 0 {
		dst = appendRepeat(dst, highest, n, levelWidth(highest))
	}
	dst = appendHybrid(dst, levels, levelWidth(highest))
	binary.LittleEndian.PutUint32(dst[at:], uint32(len(dst)-at-4))
	return dst
}

func appendBits(dst, bools []byte) []byte {
	for group := range slices.Chunk(bools, 8) {
		var word [8]byte
		copy(word[:], group)
		dst = append(dst, byte(binary.LittleEndian.Uint64(word[:])*0x0102040810204080>>56))
	}
	return dst
}

// seal compresses a page and puts its header before it.
func (w *chunkWriter) seal(h pageHeader, page []byte) (_ []byte, err error) {
	w.page = page
	if len(page) > maxPageBytes {
		return nil, errLargePage
	}
	if w.packed, err = w.compressor.compress(w.packed, page); err != nil {
		return nil, err
	}
	h.Bytes, h.CompressedBytes = int32(len(page)), int32(len(w.packed))
	h.Checksum.Set(int32(crc32.ChecksumIEEE(w.packed)))
	header, err := thrift.Marshal(&compact, &h)
	w.meta.Bytes += int64(len(header) + len(page))
	w.meta.CompressedBytes += int64(len(header) + len(w.packed))
	return append(append(newPage(len(header)+len(w.packed)), header...), w.packed...), err
}

func (w *chunkWriter) finish() (*encodedChunk, error) {
	defer w.arena.Release(w.arena.Open())
	if err := w.endPage(); err != nil {
		return nil, err
	}
	w.meta.Statistics = w.whole.statistics()
	plainPages := int32(len(w.pages)) - w.codedPages
	if w.codedPages > 0 {
		if err := w.prependDictionary(); err != nil {
			return nil, err
		}
		if w.isCoding && !w.whole.isFloat() {
			w.meta.Statistics.Distinct = int64(w.dictionary.len())
		}
	}
	if plainPages > 0 {
		w.meta.PageCounts = append(w.meta.PageCounts, pageCount{spec.DataPage, spec.Plain, plainPages})
		w.isScattered = !w.isCoding && !w.index.isClustered() && !w.whole.isDense(w.meta.Values)
	}
	return w.encodedChunk, nil
}

func (w *chunkWriter) prependDictionary() error {
	entries := w.dictionary.entries()
	if err := w.checkText(entries); err != nil {
		return err
	}
	header := dictionaryHeader{Values: int32(entries.Len), Encoding: spec.Plain}
	page, err := w.seal(pageHeader{Type: spec.DictionaryPage, Dictionary: thrift.New(header)}, appendPlain(w.page[:0], entries))
	w.pages, w.meta.DataOffset = slices.Insert(w.pages, 0, page), int64(len(page))
	w.index.offsets.shift(w.meta.DataOffset)
	w.meta.Encodings = append(w.meta.Encodings, spec.RLEDictionary)
	w.meta.PageCounts = []pageCount{{spec.DictionaryPage, spec.Plain, 1}, {spec.DataPage, spec.RLEDictionary, w.codedPages}}
	return err
}
