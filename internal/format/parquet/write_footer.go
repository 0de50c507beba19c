package parquet

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"

	"github.com/parquet-go/parquet-go/encoding/thrift"

	"github.com/weft/weft/internal/base/memory"
	"github.com/weft/weft/internal/base/temp"
)

// A spool keeps bytes for later, on disk once they are many, if a file can be made.
type spool struct {
	memory *memory.Pool
	disk   temp.File
	recent []byte
}

// trim follows an addition to the recent bytes.
func (s *spool) trim() error {
	if int64(len(s.recent)) <= footerRoom(s.memory) || s.disk.Create() != nil {
		return nil
	}
	_, err := s.disk.Append(s.recent)
	s.recent = s.recent[:0]
	return spillFailure(err)
}

func (s *spool) reader() io.Reader { return io.MultiReader(s.disk.All(), bytes.NewReader(s.recent)) }

// spillFailure passes nil on.
func spillFailure(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("spilling to disk, as the memory limit requires: %w", err)
}

// An ending is what the end of the file will say of the row groups so far, as bytes.
type ending struct {
	columnIndexes, offsetIndexes spool
	// entries has a record for each row group: its length, in eight bytes, and then varints for its bytes, rows and chunks.
	// Each chunk has the lengths of its two indexes, whose places are yet unknown, and of its metadata, which follows.
	entries spool
	groups  int
}

func newEnding(pool *memory.Pool) *ending {
	e := new(ending)
	for _, s := range e.spools() {
		s.memory, s.disk.Space = pool, pool.Disk()
	}
	return e
}

func (e *ending) spools() []*spool { return []*spool{&e.columnIndexes, &e.offsetIndexes, &e.entries} }

func (e *ending) close() {
	for _, s := range e.spools() {
		_ = s.disk.Close()
	}
}

// A writtenGroup is a row group whose chunks are in the file.
type writtenGroup struct {
	rowGroup
	indexes []encodedIndex // of each chunk
}

func (e *ending) add(g *writtenGroup) error {
	start := len(e.entries.recent)
	record := appendUvarints(binary.LittleEndian.AppendUint64(e.entries.recent, 0), g.Bytes, g.Rows, int64(len(g.Chunks)))
	for i, index := range g.indexes {
		meta, err := thrift.Marshal(&compact, &g.Chunks[i].Meta)
		if err != nil {
			return err
		}
		record = append(appendUvarints(record, len(index.columns), len(index.offsets), len(meta)), meta...)
		e.columnIndexes.recent = append(e.columnIndexes.recent, index.columns...)
		e.offsetIndexes.recent = append(e.offsetIndexes.recent, index.offsets...)
	}
	binary.LittleEndian.PutUint64(record[start:], uint64(len(record)-start-8))
	e.entries.recent = record
	e.groups++
	for _, s := range e.spools() {
		if err := s.trim(); err != nil {
			return err
		}
	}
	return nil
}

func appendUvarints[T int | int64](dst []byte, numbers ...T) []byte {
	for _, n := range numbers {
		dst = binary.AppendUvarint(dst, uint64(n))
	}
	return dst
}

// endGroup follows the last of a row group's chunks.
func (s *sink) endGroup(g *writtenGroup) error {
	s.footer.Rows += g.Rows
	if s.observe != nil {
		s.observe(&g.rowGroup)
	}
	return s.ending.add(g)
}

// indexPlaces are those of the next chunk's indexes.
type indexPlaces struct{ columns, offsets int64 }

// writeEnding puts all the column indexes together and then all the offset indexes, so that
// one read fetches those of either kind. The footer follows them.
func (s *sink) writeEnding() error {
	var at indexPlaces
	at.columns = s.offset
	if err := s.copy(s.ending.columnIndexes.reader()); err != nil {
		return err
	}
	at.offsets = s.offset
	if err := s.copy(s.ending.offsetIndexes.reader()); err != nil {
		return err
	}
	outline, err := thrift.Marshal(&compact, &s.footer)
	if err != nil {
		return err
	}
	r, start := thriftReader{data: outline}, s.offset
	listAt, _ := r.findRowGroups()
	s.write(appendListHeader(outline[:listAt:listAt], s.ending.groups))
	if err := s.writeEntries(at); err != nil {
		return err
	}
	s.write(outline[r.at:])
	size := s.offset - start
	if size > math.MaxUint32 {
		return errors.New("the footer would be larger than Parquet's limit of 4 GiB")
	}
	s.write(append(binary.LittleEndian.AppendUint32(nil, uint32(size)), magic...))
	return s.err
}

func (s *sink) copy(from io.Reader) error {
	n, err := s.out.ReadFrom(from)
	s.offset += n
	return err
}

func (s *sink) writeEntries(at indexPlaces) error {
	var record buffer
	defer record.release()
	var entry []byte
	records := bufio.NewReader(s.ending.entries.reader())
	for range s.ending.groups {
		var size uint64
		err := binary.Read(records, binary.LittleEndian, &size)
		data := record.resize(int(size))
		if err == nil {
			_, err = io.ReadFull(records, data)
		}
		if err != nil {
			return fmt.Errorf("reading the spilled footer: %w", err)
		}
		entry = appendRowGroup(entry[:0], &thriftReader{data: data}, &at)
		s.write(entry)
	}
	return nil
}

// appendRowGroup turns a record into what the library would make of a [rowGroup].
func appendRowGroup(dst []byte, record *thriftReader, at *indexPlaces) []byte {
	size, rows, chunks := int64(record.unsigned()), int64(record.unsigned()), int(record.unsigned())
	dst = appendListHeader(appendField(dst, 1, thrift.LIST), chunks)
	for range chunks {
		columns, offsets := int64(record.unsigned()), int64(record.unsigned())
		dst = binary.AppendVarint(appendField(dst, 2, thrift.I64), 0)
		dst = append(appendField(dst, 1, thrift.STRUCT), record.take(record.unsigned())...)
		dst = appendInt(appendInt(dst, thrift.I64, at.offsets), thrift.I32, offsets)
		if columns > 0 {
			dst = appendInt(appendInt(dst, thrift.I64, at.columns), thrift.I32, columns)
		}
		dst = append(dst, byte(thrift.STOP))
		at.columns, at.offsets = at.columns+columns, at.offsets+offsets
	}
	return append(appendInt(appendInt(dst, thrift.I64, size), thrift.I64, rows), byte(thrift.STOP))
}

// appendField starts a field whose ID is a step past that of the last.
func appendField(dst []byte, step byte, t thrift.Type) []byte { return append(dst, step<<4|byte(t)) }

// appendInt adds the field that has the next ID.
func appendInt(dst []byte, t thrift.Type, n int64) []byte {
	return binary.AppendVarint(appendField(dst, 1, t), n)
}

// appendListHeader starts a list of structs.
func appendListHeader(dst []byte, size int) []byte {
	dst = append(dst, byte(min(size, longForm))<<4|byte(thrift.STRUCT))
	if size < longForm {
		return dst
	}
	return binary.AppendUvarint(dst, uint64(size))
}
