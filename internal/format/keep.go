package format

import (
	"cmp"
	"context"
	"errors"
	"sync"

	"github.com/samber/lo"

	"github.com/weft/weft/internal/base/memory"
	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/format/infer"
	"github.com/weft/weft/internal/format/native"
	"github.com/weft/weft/source"
)

// Parsed is a batch of rows that the pass of inference has taken apart, before their types were known.
type Parsed interface {
	// Size returns the bytes of memory that it holds.
	Size() int64
	// Fits reports whether it has all that it takes to make the columns.
	Fits(columns []infer.Plan) bool
	// Batch makes them, or reports false if a value is not of its type.
	Batch(columns []infer.Plan, a *vec.Arena) (*vec.Batch, bool)
}

// A keptBlock spares a scan the reading of a block.
type keptBlock struct {
	bytes   int64 // of its text
	parsed  []Parsed
	text    *Block // in place of those, if the file is compressed
	isWhole bool   // it has one or the other
}

func (b *keptBlock) size() int64 {
	if b.text != nil {
		return int64(cap(b.text.buffer))
	}
	return lo.SumBy(b.parsed, Parsed.Size)
}

type keptFile struct {
	syntax Syntax
	packed bool // it is compressed
	blocks []keptBlock
	size   int64
}

// mostKept bounds what one table keeps, however large the budget is, unless its rows are being collected.
const mostKept = 256 << 20

// A keeper holds what the pass of inference has parsed, for the scan that follows. Once that is on
// course to be too much it lets go of all, so a huge table takes no more memory than a small one. A nil one holds nothing.
type keeper struct {
	pool        *memory.Pool
	total       int64 // the size of the files
	isCollected bool  // then the strings that it keeps become those of the result, with no copy

	mu    sync.Mutex
	files map[int]*keptFile // nil once it has given up
	held  *memory.Reservation
	read  int64 // the bytes of text that it holds the rows of
	worth int64 // the memory that is well spent on not reading those again
}

func newKeeper(pool *memory.Pool, files []*entry, isCollected bool) *keeper {
	total := lo.SumBy(files, func(e *entry) int64 { return e.size })
	return &keeper{pool: pool, total: total, isCollected: isCollected, files: map[int]*keptFile{}, held: pool.NewReservation("scan")}
}

func (k *keeper) start(file int, blocks *blockReader) {
	if k == nil {
		return
	}
	k.forget(file)
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.files != nil {
		k.files[file] = &keptFile{syntax: blocks.syntax, packed: blocks.packed}
	}
}

// add takes a file's next block.
func (k *keeper) add(file int, b keptBlock) {
	if k == nil || !b.isWhole {
		k.forget(file)
		return
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	f, size := k.files[file], b.size()
	if f == nil {
		return
	}
	k.read += b.bytes
	switch {
	case f.packed:
		k.worth += mostKept
	case k.isCollected: // short numbers take more than their text, and are sooner read again
		k.worth += b.bytes + b.bytes/4
	default: // to fill fresh memory takes as long as to read plain text, so it pays only for a few columns
		k.worth += b.bytes / 3
	}
	if !k.hasRoom(size) || k.held.Grow(size) != nil {
		k.giveUp()
		return
	}
	f.blocks, f.size = append(f.blocks, b), f.size+size
}

// hasRoom leaves most of the budget to the query, which can't take back what is kept.
func (k *keeper) hasRoom(more int64) bool {
	const fairSample = 1 << 20
	room, expected := k.pool.FairShare()/8, float64(k.held.Size()+more)
	if !k.isCollected {
		room = min(room, mostKept)
	}
	if k.read >= fairSample {
		if k.held.Size()+more > k.worth {
			return false
		}
		expected *= max(float64(k.total)/float64(k.read), 1)
	}
	return expected <= float64(room) && k.pool.Used()+more <= k.pool.FairShare()/4
}

func (k *keeper) giveUp() {
	k.files = nil
	k.held.Release()
}

// take hands a file over, or returns nil. Its memory stays reserved until it is freed.
func (k *keeper) take(file int) *keptFile {
	if k == nil {
		return nil
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	f := k.files[file]
	delete(k.files, file)
	return f
}

func (k *keeper) has(file int) bool {
	if k == nil {
		return false
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	return k.files[file] != nil
}

func (k *keeper) forget(file int) {
	if f := k.take(file); f != nil {
		k.free(f.size)
	}
}

func (k *keeper) free(bytes int64) {
	k.mu.Lock()
	defer k.mu.Unlock()
	_ = k.held.Grow(-bytes) // shrinking never fails
}

func (k *keeper) close() {
	if k == nil {
		return
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	k.giveUp()
}

func (f *keptFile) fits(plans []infer.Plan) bool {
	return lo.EveryBy(f.blocks, func(b keptBlock) bool {
		return lo.EveryBy(b.parsed, func(p Parsed) bool { return p.Fits(plans) })
	})
}

// A keptScanner gives the rows that were kept of a file, for as long as that stays as it was. If it
// changes, the rest is read from the file after all, which tells growth from damage.
type keptScanner struct {
	*keptFile
	table  *textFiles
	file   int
	plans  []infer.Plan
	offset int64        // of the next block, in the text of the rows
	rest   *textScanner // nil until the file has changed
}

func (s *keptScanner) Next(ctx context.Context) (_ source.Split, err error) {
	if len(s.blocks) > 0 && s.table.files[s.file].hasChanged() {
		s.drop()
		s.rest, err = s.reopen(ctx, s.offset)
	}
	switch {
	case err != nil:
		return nil, err
	case s.rest != nil:
		return s.rest.Next(ctx)
	case len(s.blocks) == 0:
		return nil, nil
	}
	split := &keptSplit{s, s.blocks[0], s.offset}
	s.blocks[0] = keptBlock{}
	s.blocks, s.size, s.offset = s.blocks[1:], s.size-split.size(), s.offset+split.bytes
	return split, nil
}

func (s *keptScanner) reopen(ctx context.Context, offset int64) (*textScanner, error) {
	blocks, err := s.table.openBlocks(ctx, s.file, nil)
	if err != nil {
		return nil, err
	}
	if err := blocks.skip(offset); err != nil {
		return nil, errors.Join(err, blocks.Close())
	}
	return &textScanner{blockReader: blocks, plans: s.plans}, nil
}

func (s *keptScanner) drop() {
	s.table.keeper.free(s.size)
	s.blocks, s.size = nil, 0
}

func (s *keptScanner) Close() error {
	s.drop()
	if s.rest != nil {
		return s.rest.Close()
	}
	return nil
}

type keptSplit struct {
	scanner *keptScanner
	keptBlock
	offset int64
}

func (p *keptSplit) Read(ctx context.Context, out *source.Output) error {
	s := p.scanner
	s.table.keeper.free(p.size()) // whoever goes on to hold its rows reserves them anew
	a, emit := native.Unpack(out)
	if p.text != nil {
		defer p.text.release()
		return s.syntax.Decode(p.text, s.plans, a, emit)
	}
	one := func(rows Parsed) error {
		defer a.Release(a.Open())
		batch, ok := rows.Batch(s.plans, a)
		if !ok {
			return p.findMisfit(ctx, a)
		}
		return emit(batch)
	}
	for _, rows := range p.parsed {
		if err := one(rows); err != nil {
			return err
		}
	}
	return nil
}

// findMisfit reads the block from the file, for an error that names the value and its line.
func (p *keptSplit) findMisfit(ctx context.Context, a *vec.Arena) error {
	s, err := p.scanner.reopen(ctx, p.offset)
	if err != nil {
		return err
	}
	defer s.Close()
	for err == nil {
		var b *Block
		b, err = s.next()
		if b == nil {
			return cmp.Or(err, p.scanner.table.files[p.scanner.file].named(errChanged))
		}
		err = cmp.Or(s.syntax.Decode(b, s.plans, a, func(*vec.Batch) error { return nil }), ctx.Err())
		b.release()
	}
	return err
}
