package bucket

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"

	"golang.org/x/sync/errgroup"

	"github.com/weft/weft/source"
)

const (
	// PartBytes is the size of an upload's parts, where memory is plentiful.
	PartBytes = 16 << 20
	// These are S3's limits.
	leastPartBytes, mostParts = 5 << 20, 10_000
	// smallParts is how many are of the least size, where memory is short. The others make up for them.
	smallParts = 2000
	mostHeld   = 4
)

// A room is the memory for the parts of an upload.
type room int64

func roomIn(ctx context.Context) room { return room(source.MemoryShare(ctx) / 8) }

// partBytes returns the size of a part, counted from 1. All of them come to no less in any room.
func (r room) partBytes(number int) int {
	switch {
	case r >= 2*PartBytes:
		return PartBytes
	case number <= smallParts:
		return leastPartBytes
	}
	const later = mostParts - smallParts
	return (mostParts*PartBytes - smallParts*leastPartBytes + later - 1) / later
}

// held returns how many parts of a size may be in memory, with the one that is being filled.
func (r room) held(partBytes int) int { return int(min(max(r/room(partBytes), 1), mostHeld)) }

// readPart returns fewer bytes than were asked for only at the end. It grows the buffer as they come, since most objects are small.
func readPart(r io.Reader, buffer []byte, size int) ([]byte, error) {
	const first, growth = 32 << 10, 4
	for buffer = buffer[:0]; len(buffer) < size; {
		if len(buffer) == cap(buffer) {
			buffer = append(make([]byte, 0, min(max(growth*len(buffer), first), size)), buffer...)
		}
		n, err := r.Read(buffer[len(buffer):min(cap(buffer), size)])
		buffer = buffer[:len(buffer)+n]
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return nil, err
		}
	}
	return buffer, nil
}

// Parts are those of a large object that is being written.
type Parts struct {
	room  room
	first []byte // what is left of it
	rest  io.Reader
}

// Read is for a client that makes parts of its own.
func (p *Parts) Read(into []byte) (int, error) {
	if len(p.first) == 0 {
		p.first = nil
		return p.rest.Read(into)
	}
	n := copy(into, p.first)
	p.first = p.first[n:]
	return n, nil
}

// Each calls send with each part and its number, several at once. It ends at the first failure, once all the calls have.
func (p *Parts) Each(send func(number int, data []byte) error) error {
	calls, failed := errgroup.WithContext(context.Background())
	sent, held := make(chan []byte, mostHeld), 1
	data := p.first
	p.first = nil
	var err error
	for number := 1; len(data) > 0; number++ {
		if number > mostParts {
			err = fmt.Errorf("an object can have %d GiB: write partitions", int64(mostParts)*PartBytes>>30)
			break
		}
		part := data
		calls.Go(func() error {
			defer func() { sent <- part }()
			return send(number, part)
		})
		var buffer []byte
		size := p.room.partBytes(number + 1)
		for held++; held > p.room.held(size); held-- {
			buffer = <-sent
		}
		if failed.Err() != nil {
			break
		}
		if cap(buffer) < size {
			buffer = make([]byte, 0, size)
		}
		data, err = readPart(p.rest, buffer, size)
	}
	return cmp.Or(calls.Wait(), err)
}
