package cluster

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/zeebo/xxh3"

	"github.com/weft/weft/internal/base/temp"
	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/query/physical"
)

// ErrInconsistent says that a slot's frames are not the whole output of one run of the wave
// before. The driver then runs the job again.
var ErrInconsistent = errors.New("rows were lost between two stages, or came from different runs of a task")

// A header starts a frame. A block of rows, a note or a trailer follows.
type header struct {
	Slot                          int32
	Stage, Task, Exchange         int32 // that it is for
	FromStage, FromTask, Sequence int32
	Len, Bytes                    int64 // of a block
}

// These take the place of an exchange's number.
const (
	notes    = 0
	trailers = -1
)

// A trailer ends what one slot sends another. A transport may rerun a slot after some have
// read its first output. If the two runs differ, as with a volatile function, rows would be
// lost and doubled. So each slot passes on a hash of the runs that it has read, and of
// those that they had, and the next checks that all saw the same.
type trailer struct {
	From int64
	checksum
	Output  uint64 // a hash of the rows that it sent, to whichever slot
	History uint64
}

type checksum struct{ Frames, Sum uint64 }

func (t *checksum) add(frame []byte) (hash uint64) {
	hash = xxh3.Hash(frame)
	t.Frames, t.Sum = t.Frames+1, t.Sum+hash
	return hash
}

func appendFixed(dst []byte, value any) []byte {
	dst, _ = binary.Append(dst, binary.LittleEndian, value) // our structs are all of fixed size
	return dst
}

// A sender sends one slot's frames, for any goroutine.
type sender struct {
	transmit func(slot int, frame []byte) error

	mu        sync.Mutex
	checksums []checksum // by slot
	output    uint64
	room      int64 // in bytes
}

func (s *sender) send(h header, body []byte) error {
	frame := append(appendFixed(nil, h), body...)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.room -= int64(len(frame))
	if s.room < 0 {
		return ErrTooLarge
	}
	if hash := s.checksums[h.Slot].add(frame); h.Exchange != notes { // notes all go one way, and may differ
		s.output += hash
	}
	return s.transmit(int(h.Slot), frame)
}

func (s *sender) finish(from int, history uint64) error {
	for slot, t := range s.checksums {
		frame := appendFixed(appendFixed(nil, header{Slot: int32(slot), Exchange: trailers}), trailer{int64(from), t, s.output, history})
		if err := s.transmit(slot, frame); err != nil {
			return err
		}
	}
	return nil
}

// A spool is the frames that a process has received, on disk.
type spool struct {
	file      temp.File
	receivers map[int]*receiver // by slot
}

type receiver struct {
	frames   []storedFrame
	trailers []trailer
	checksum
}

type storedFrame struct {
	header
	body block
}

func (s *spool) receiver(slot int) *receiver {
	if s.receivers == nil {
		s.receivers = map[int]*receiver{}
	}
	if s.receivers[slot] == nil {
		s.receivers[slot] = new(receiver)
	}
	return s.receivers[slot]
}

func (s *spool) receive(frame []byte) error {
	var h header
	n, err := binary.Decode(frame, binary.LittleEndian, &h)
	if err != nil {
		return fmt.Errorf("%w: a frame is cut short", ErrInconsistent)
	}
	in := s.receiver(int(h.Slot))
	if h.Exchange == trailers {
		in.trailers = append(in.trailers, trailer{})
		if _, err := binary.Decode(frame[n:], binary.LittleEndian, &in.trailers[len(in.trailers)-1]); err != nil {
			return fmt.Errorf("%w: a trailer is cut short", ErrInconsistent)
		}
		return nil
	}
	in.add(frame)
	data, err := s.file.Append(frame[n:])
	in.frames = append(in.frames, storedFrame{h, block{int(h.Len), int(h.Bytes), data}})
	return err
}

// open checks that all the slots have sent all that they say, and puts it in order.
func (in *receiver) open(slots int) (history uint64, err error) {
	slices.SortFunc(in.trailers, func(a, b trailer) int { return cmp.Compare(a.From, b.From) })
	if len(in.trailers) != slots {
		return 0, fmt.Errorf("%w: %d of %d tasks reached their end", ErrInconsistent, len(in.trailers), slots)
	}
	var sent checksum
	history = in.trailers[0].History
	for i, s := range in.trailers {
		if s.From != int64(i) || s.History != in.trailers[0].History {
			return 0, fmt.Errorf("%w: a task that was run again gave other rows", ErrInconsistent)
		}
		sent, history = checksum{sent.Frames + s.Frames, sent.Sum + s.Sum}, vec.Mix(history, s.Output)
	}
	if sent != in.checksum {
		return 0, fmt.Errorf("%w: the %d blocks that came are not the %d that were sent", ErrInconsistent, in.Frames, sent.Frames)
	}
	slices.SortFunc(in.frames, func(a, b storedFrame) int {
		return cmp.Or(cmp.Compare(a.FromStage, b.FromStage), cmp.Compare(a.FromTask, b.FromTask), cmp.Compare(a.Sequence, b.Sequence))
	})
	return history, nil
}

// blocks returns what one task was sent through an exchange.
func (in *receiver) blocks(s *physical.Stage, task, exchange int) (found []block) {
	for _, l := range in.frames {
		if int(l.Stage) == s.Number && int(l.Task) == task && int(l.Exchange) == exchange {
			found = append(found, l.body)
		}
	}
	return found
}
