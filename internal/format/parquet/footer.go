package parquet

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	spec "github.com/parquet-go/parquet-go/format"

	"github.com/weft/weft/internal/base/memory"
)

// A footer has an entry for each column of each row group. Decoded they would take five times their
// bytes, so a scan only notes where each is, and decodes it when it is wanted.

// maxFooterBytes limits a file's metadata.
const maxFooterBytes = 256 << 20

// footerRoom returns the size past which a footer stays in its file. A table keeps those of some dozens of files.
func footerRoom(pool *memory.Pool) int64 {
	const least = 256 << 10
	return max(pool.FairShare()/256, least)
}

// A storedGroup is a row group whose chunks' entries are still encoded.
type storedGroup struct {
	Rows   int64
	starts []uint32 // of each entry in the footer, and then the end of the last
	isOdd  bool     // some chunk has fewer values than rows, or another type than in the first row group
}

// readFooter gives decode a pager of the footer, which it has read already unless that is larger than room.
func (f *file) readFooter(room int64, decode func(*pager) error) error {
	var tail [4 + len(magic)]byte
	var scratch buffer
	defer scratch.release()
	most, last := f.size-int64(len(magic)+len(tail)), scratch.resize(int(min(max(f.size, 0), f.tailBytes())))
	if most >= 0 {
		if err := readAt(f.data, last, f.size-int64(len(last))); err != nil {
			return err
		}
		last = last[:len(last)-copy(tail[:], last[len(last)-len(tail):])]
	}
	size := int64(binary.LittleEndian.Uint32(tail[:]))
	switch {
	case string(tail[4:]) == "PARE":
		return errEncrypted
	case string(tail[4:]) != magic:
		head := make([]byte, len(magic))
		if readAt(f.data, head, 0) == nil && string(head) == magic {
			return fmt.Errorf("the Parquet file is truncated: it ends at byte %d, with no footer", f.size)
		}
		return errors.New("not a Parquet file")
	case size > most:
		return fmt.Errorf("the footer claims %d bytes, in a file of %d", size, f.size)
	case size > maxFooterBytes:
		return errors.New("the footer is larger than the limit of 256 MiB")
	}
	f.noteFooter(size)
	f.footerAt = f.size - int64(len(tail)) - size
	switch {
	case size <= int64(len(last)):
		f.stored = slices.Clone(last[len(last)-int(size):])
	case size <= room || f.object != nil: // where each entry would cost a request
		f.stored = make([]byte, size)
		if err := readAt(f.data, f.stored, f.footerAt); err != nil {
			return err
		}
	}
	p := &pager{file: f.data, at: f.footerAt, end: f.footerAt + size, ahead: f.stored}
	defer p.buffer.release()
	err := decode(p)
	switch {
	case errors.Is(err, errThrift):
		return fmt.Errorf("the footer at byte %d is damaged", f.footerAt)
	case err == nil && f.Encryption.Valid:
		return errEncrypted
	}
	return err
}

// readWholeFooter is for a footer that will be written again.
func (f *file) readWholeFooter() error {
	return f.readFooter(maxFooterBytes, func(*pager) error {
		if _, err := unmarshal(f.stored, &f.footer); err != nil {
			return errThrift
		}
		return nil
	})
}

// decodeForScan lists the row groups, and decodes the rest of the footer as if it had none.
func (f *file) decodeForScan(p *pager) error {
	var listAt, groups int
	head, err := p.parse(func(r *thriftReader) { listAt, groups = r.findRowGroups() })
	if err != nil {
		return err
	}
	outline := appendListHeader(slices.Clone(head[:listAt]), 0)
	if err := f.listGroups(p, groups); err != nil {
		return err
	}
	tail, err := p.peek(int(p.end - p.at))
	if err != nil {
		return err
	}
	outline = append(outline, tail...)
	f.outlineBytes = len(outline)
	f.storedSchema, err = f.decode(outline)
	return err
}

// findRowGroups reads a footer up to its first row group, and returns where their list starts.
func (r *thriftReader) findRowGroups() (listAt, groups int) {
	const id = 4
	for fields := (thriftFields{thriftReader: r}); fields.next(); {
		if fields.id == id && fields.is(thrift.LIST) {
			listAt = r.at
			return listAt, r.structList()
		}
	}
	r.fail()
	return 0, 0
}

// parse passes over what read takes, and returns that. It offers more bytes until those are enough.
func (p *pager) parse(read func(*thriftReader)) ([]byte, error) {
	const leastRetry, growth = 256 << 10, 4
	for want := 1; ; {
		data, err := p.peek(want)
		if err != nil {
			return nil, err
		}
		r := thriftReader{data: data}
		read(&r)
		if !r.hasFailed {
			p.skip(r.at)
			return data[:r.at], nil
		}
		if int64(len(data)) == p.end-p.at {
			return nil, errThrift
		}
		want = max(growth*len(data), leastRetry)
	}
}

func (f *file) listGroups(p *pager, count int) error {
	var e groupEntry
	for i := range count {
		_, err := p.parse(func(r *thriftReader) { e.read(r, uint32(p.at-f.footerAt)) })
		if err != nil {
			return err
		}
		if i == 0 {
			f.physical = slices.Clone(e.physical)
		}
		isOdd := e.fewestValues < e.rows || !slices.Equal(e.physical, f.physical)
		f.groups = append(f.groups, storedGroup{e.rows, slices.Clone(e.starts), isOdd})
		f.hasRemainders = f.hasRemainders || e.hasRemainders
	}
	return nil
}

// A groupEntry is what one pass learns of a row group.
type groupEntry struct {
	rows, fewestValues int64
	starts             []uint32
	physical           []spec.Type
	hasRemainders      bool
}

// read takes a row group that starts at an offset of the footer.
func (e *groupEntry) read(r *thriftReader, offset uint32) {
	const chunks, bytes, rows = 1, 2, 3
	fields := thriftFields{thriftReader: r}
	for fields.next() {
		switch {
		case fields.id == chunks && fields.is(thrift.LIST):
			e.readChunks(r, offset)
		case fields.id == bytes:
			readInt(&fields, new(int64))
		case fields.id == rows:
			readInt(&fields, &e.rows)
		}
	}
	fields.require(chunks, bytes, rows)
}

func (e *groupEntry) readChunks(r *thriftReader, offset uint32) {
	*e = groupEntry{rows: e.rows, fewestValues: math.MaxInt64, starts: e.starts[:0], physical: e.physical[:0]}
	for left := r.structList(); left > 0 && !r.hasFailed; left-- {
		var c chunk
		from := r.at
		c.read(r)
		r.checkElement(thrift.STRUCT, from)
		rests, _ := c.Meta.remainders()
		e.starts, e.physical = append(e.starts, offset+uint32(from)), append(e.physical, c.Meta.Type)
		e.fewestValues, e.hasRemainders = min(e.fewestValues, c.Meta.Values), e.hasRemainders || rests.greatest > 0
	}
	e.starts = append(e.starts, offset+uint32(r.at))
}

// chunk decodes a leaf's entry. It fails only if that has to be read again, and can't be.
func (f *file) chunk(g *storedGroup, l *leaf) (c chunk, err error) {
	var r thriftReader
	from, to := g.starts[l.index], g.starts[l.index+1]
	if f.stored != nil {
		r.data = f.stored[from:to]
	} else {
		r.data = make([]byte, to-from)
		if err := readAt(f.data, r.data, f.footerAt+int64(from)); err != nil {
			return chunk{}, err
		}
	}
	c.read(&r)
	switch {
	case r.hasFailed:
		return chunk{}, fmt.Errorf("the footer at byte %d is damaged", f.footerAt)
	case l.isRemainders:
		return c.Meta.chunkOfRemainders(), nil
	}
	return c, nil
}

// hints is chunk, for what only saves work. An entry that can't be read says nothing, and the scan reports it.
func (f *file) hints(g *storedGroup, l *leaf) chunk {
	c, _ := f.chunk(g, l)
	return c
}
