package vec

import (
	"math"

	"github.com/weft/weft/internal/data/kernel"
)

// An Arena lends one goroutine the memory of its batches. Memory is handed out in
// order and given back a scope at a time, so each batch reuses the last one's,
// which is still in cache. Whatever emits batches in a loop opens a scope for each:
//
//	scope := a.Open()
//	err := emit(build(a))
//	a.Release(scope)
//
// A nil *Arena allocates from the heap, for values that must last.
type Arena struct {
	// Poison wrecks released memory, so that tests notice what outlives its scope.
	Poison bool

	words          slab[uint64]
	strings        slab[string]
	vectors        slab[Vector]
	pointers       slab[*Vector]
	columns        slab[column]
	batches        slab[Batch]
	text           []byte // room for string bytes, which are not recycled
	textSize       int    // of the last block of text
	rooms          []room // the latest results of Surround; nil unless there is to be room
	sealed         int    // bytes so far
	lent           int    // bytes of values, in the open scopes
	charged, quota int64
	wanted         int64 // the reading of Used that the quota has refused, or 0
	guard          Guard
	spent          int      // work, since the last look at the guard's context
	stopped        error    // that context's, or a reviewer's, while its panic unwinds
	open           []uint64 // the ids of the open scopes
	lastID         uint64
}

// A Scope is a point that an arena can go back to.
type Scope struct {
	depth, lent                                         int
	words, strings, vectors, pointers, columns, batches cursor
}

// Open starts a scope.
func (a *Arena) Open() Scope {
	if a == nil {
		return Scope{}
	}
	a.lastID++
	a.open = append(a.open, a.lastID)
	return Scope{len(a.open) - 1, a.lent, a.words.at, a.strings.at, a.vectors.at, a.pointers.at, a.columns.at, a.batches.at}
}

// Release takes back all that was allocated since s was opened.
func (a *Arena) Release(s Scope) {
	if a == nil {
		return
	}
	if a.Poison {
		a.words.wreck(s.words, math.MaxUint64/0xff*0x5a)
		a.strings.wreck(s.strings, "released")
		a.vectors.wreck(s.vectors, Vector{Len: -1})
		a.batches.wreck(s.batches, Batch{Len: -1})
	}
	a.open, a.lent = a.open[:s.depth], s.lent
	a.words.at, a.strings.at, a.vectors.at = s.words, s.strings, s.vectors
	a.pointers.at, a.columns.at, a.batches.at = s.pointers, s.columns, s.batches
}

// Forget drops the pointers that released memory still has. One stale string can keep a
// whole run of rows from the collector.
func (a *Arena) Forget() {
	a.strings.clearFrom(a.strings.at)
	a.vectors.clearFrom(a.vectors.at)
	a.pointers.clearFrom(a.pointers.at)
	a.columns.clearFrom(a.columns.at)
	a.batches.clearFrom(a.batches.at)
}

// Discard is [Arena.Release] and [Arena.Forget] in the middle of a batch, whose memory still counts as used.
func (a *Arena) Discard(s Scope) {
	a.charged += int64(a.lent - s.lent)
	a.Release(s)
	a.Forget()
}

// Lend returns a stored vector in the batch form. Once its scope is discarded, a stale pointer to the result doesn't keep v.
func (a *Arena) Lend(v *Vector) *Vector { return a.vector(*unpack(a, v)) }

// Recycle drops what an arena with no open scope points to, and reports whether it is
// small enough to keep for another query.
func (a *Arena) Recycle() bool {
	const mostWords = 1 << 20
	if a.words.size() > mostWords || a.strings.size() > mostWords/2 {
		return false
	}
	a.strings.clearFrom(cursor{})
	a.vectors.clearFrom(cursor{})
	a.pointers.clearFrom(cursor{})
	a.columns.clearFrom(cursor{})
	a.batches.clearFrom(cursor{})
	return true
}

// Taken returns a count of bytes that grows by all that the arena takes from the heap.
func (a *Arena) Taken() int {
	if a == nil {
		return 0
	}
	return a.sealed + a.words.made + a.strings.made
}

// A lifetime identifies the scope that was innermost at some moment.
type lifetime struct {
	depth int
	id    uint64
}

func (a *Arena) now() lifetime {
	if a == nil || len(a.open) == 0 {
		return lifetime{}
	}
	return lifetime{len(a.open), a.open[len(a.open)-1]}
}

func (a *Arena) alive(l lifetime) bool {
	return l.depth == 0 || l.depth <= len(a.open) && a.open[l.depth-1] == l.id
}

// Alloc returns n zero values.
func Alloc[T Value](a *Arena, n int) []T {
	s := Scratch[T](a, n)
	if a != nil {
		clear(s)
	}
	return s
}

// Scratch returns n values of arbitrary content, for a caller that writes them all.
func Scratch[T Value](a *Arena, n int) []T {
	if a == nil {
		return make([]T, n)
	}
	a.lent += n * sizeOf[T]()
	a.checkQuota(0)
	a.Spend(n)
	if isString[T]() {
		return view[T](start(a.strings.take(n)), n)
	}
	return view[T](start(a.words.take((n*sizeOf[T]()+7)/8)), n)
}

// Vectors returns n nil vectors.
func (a *Arena) Vectors(n int) []*Vector {
	if a == nil {
		return make([]*Vector, n)
	}
	s := a.pointers.take(n)
	clear(s)
	return s
}

func (a *Arena) vector(v Vector) *Vector {
	var p *Vector
	if a == nil {
		p = new(Vector)
	} else {
		p = &a.vectors.take(1)[0]
	}
	*p = v
	return p
}

// Text returns an empty buffer with room for at least size bytes. Append one
// string to it, however long, and pass it to [Arena.Seal] before the next call.
func (a *Arena) Text(size int) []byte {
	const smallest, largest = 256, 32 << 10
	if a == nil {
		return make([]byte, 0, size)
	}
	if cap(a.text) < size {
		a.checkQuota(size)
		a.Spend(max(size, a.textSize))
		a.textSize = min(max(2*a.textSize, smallest), largest)
		a.text = make([]byte, 0, max(size, a.textSize))
	}
	return a.text
}

// Seal turns a buffer from [Arena.Text] into a string that lasts beyond any scope.
func (a *Arena) Seal(text []byte) string {
	if a != nil {
		a.text, a.sealed = text[len(text):], a.sealed+len(text)
		if (a.sealed > a.guard.textLimit || len(text) > MaxValueBytes) && a.guard.textLimit > 0 {
			panic(errTooMuchText)
		}
	}
	return StringOf(text)
}

// Concatenate returns the strings end to end, in a buffer from [Arena.Text], unless that would pass mostBytes.
func Concatenate(a *Arena, strings []string, mostBytes int) (text []byte, fits bool) {
	size := 0
	for _, s := range strings {
		size += len(s)
		if size > mostBytes {
			return nil, false
		}
	}
	text = a.Text(size)[:size]
	kernel.Concatenate(text, strings)
	return text, true
}

// String returns a lasting copy of b.
func (a *Arena) String(b []byte) string { return a.Seal(append(a.Text(len(b)), b...)) }

// A slab is a stack of values, in blocks that never move.
type slab[T any] struct {
	blocks [][]T
	at     cursor
	far    cursor // no value beyond it was ever handed out
	made   int    // bytes, in all blocks so far
}

type cursor struct{ block, used int }

func (s *slab[T]) take(n int) []T {
	if s.at.block >= len(s.blocks) || s.at.used+n > len(s.blocks[s.at.block]) {
		s.advance(n)
	}
	from := s.at.used
	s.at.used += n
	if s.at.block > s.far.block || s.at.block == s.far.block && s.at.used > s.far.used {
		s.far = s.at
	}
	return s.blocks[s.at.block][from:s.at.used:s.at.used]
}

// advance moves to an unused block with room for n. Blocks start small, so that a
// small query stays cheap.
func (s *slab[T]) advance(n int) {
	const firstBytes, mostDoublings = 2 << 10, 8
	if s.at.used > 0 {
		s.at = cursor{block: s.at.block + 1}
	}
	if s.at.block == len(s.blocks) {
		s.blocks = append(s.blocks, nil)
	}
	if block := &s.blocks[s.at.block]; *block == nil || len(*block) < n {
		*block = make([]T, max(n, firstBytes<<min(s.at.block, mostDoublings)/sizeOf[T]()))
		s.made += len(*block) * sizeOf[T]()
	}
}

func (s *slab[T]) size() (n int) {
	for _, block := range s.blocks {
		n += len(block)
	}
	return n
}

func (s *slab[T]) clearFrom(from cursor) {
	var zero T
	s.overwrite(from, s.far, zero)
	s.far = from
}

func (s *slab[T]) wreck(from cursor, junk T) { s.overwrite(from, s.at, junk) }

func (s *slab[T]) overwrite(from, to cursor, junk T) {
	for b := from.block; b <= to.block && b < len(s.blocks); b++ {
		block := s.blocks[b]
		if b == to.block {
			block = block[:to.used]
		}
		if b == from.block {
			block = block[from.used:]
		}
		Fill(block, junk)
	}
}
