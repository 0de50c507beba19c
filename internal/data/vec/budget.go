package vec

import (
	"errors"
	"math"
)

// BatchBytes is the most that a batch of several rows should come to, where memory is plentiful.
const BatchBytes = 16 << 20

// A Pace learns how many rows to take at a time, so that what is made of them stays within
// some bytes. It is for work whose size shows only once it is done.
type Pace struct {
	Rows  int
	Bytes int64
}

// paceStep is the factor by which a pace may rise at once, and by which it falls blindly.
const paceStep = 8

// Unpaced are the rows of a pace that sets no bound.
const Unpaced = math.MaxInt32

// Observe notes what some rows came to. It aims at half the bytes, since rows differ.
func (p *Pace) Observe(rows int, bytes int64) {
	fit := int64(rows) * p.Bytes / max(2*bytes, 1)
	p.Rows = int(max(min(fit, int64(max(p.Rows, paceStep*rows))), 1))
}

// Refused notes that some rows were too many.
func (p *Pace) Refused(rows int) { p.Rows = max(rows/paceStep, 1) }

var errOverQuota = errors.New("the arena's quota is used up")

// Used returns the bytes that the arena has out on loan, with all the text that it has made
// and all that it has been charged. Only the difference between two readings has a meaning.
func (a *Arena) Used() int64 {
	if a == nil {
		return 0
	}
	return int64(a.lent+a.sealed) + a.charged
}

// Sealed returns the part of [Arena.Used] that is text.
func (a *Arena) Sealed() int64 { return int64(a.sealed) }

// Wanted returns what [Arena.Used] would have reached, had the last [Arena.Within] not stopped its function.
func (a *Arena) Wanted() int64 { return a.wanted }

// Within calls f, but stops it with a panic as soon as it would use more than so many bytes.
// It reports false then, even if f has recovered, and nothing that f made or changed is sound.
func (a *Arena) Within(bytes int64, f func()) (fitted bool) {
	a.quota, a.wanted = a.Used()+bytes, 0
	defer func() {
		a.quota, fitted = 0, a.wanted == 0
		if !fitted {
			_ = recover()
		}
	}()
	f()
	return true
}

// Charge counts memory that was taken from the heap for the batch in hand.
func (a *Arena) Charge(bytes int64) {
	if a != nil {
		a.charged += bytes
		a.checkQuota(0)
	}
}

func (a *Arena) checkQuota(more int) {
	used := a.Used() + int64(more)
	if a.quota > 0 && used > a.quota {
		a.wanted = used
		panic(errOverQuota)
	}
	if a.guard.reviewer != nil && used > a.guard.reviewAt {
		a.review(used)
	}
}

// Split passes on b's rows in order, in runs whose copies would each take at most so many
// bytes, or that are single rows. First is the number in b of a run's first row.
func (b *Batch) Split(bytes int64, each func(run *Batch, first int) error) error {
	return b.split(bytes, 0, each)
}

func (b *Batch) split(most int64, first int, each func(*Batch, int) error) error {
	if b.Len <= 1 || b.copySize(true) <= most {
		return each(b, first)
	}
	size := b.copySize(false)
	if size <= most {
		return each(b, first)
	}
	rows := int(max(int64(b.Len)*most/size, 1))
	for lo := 0; lo < b.Len; lo += rows {
		scope := b.arena.Open()
		err := b.Slice(lo, min(lo+rows, b.Len)).split(most, first+lo, each)
		b.arena.Release(scope)
		if err != nil {
			return err
		}
	}
	return nil
}

// copySize gathers no nested column, since that is a copy itself. A rough size takes each
// string to be as long as its column's longest, where that is known, and so doesn't read them.
func (b *Batch) copySize(isRough bool) (size int64) {
	for i := range b.cols {
		switch c := &b.cols[i]; {
		case c.source.layout.IsFixed():
			size += int64(b.Len * c.source.layout.Width())
		case isRough && c.source.stringBound() > 0:
			size += int64(b.Len) * int64(sizeOfValue+c.source.stringBound())
		case c.rows == nil:
			size += c.source.CopySize()
		case c.source.layout == String:
			size += b.Col(i).CopySize()
		default:
			size += c.source.sizeOfRows(c.rows)
		}
	}
	return size
}
