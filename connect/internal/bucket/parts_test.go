package bucket

import (
	"bytes"
	"context"
	"errors"
	"io"
	"math"
	"math/rand/v2"
	"sync"
	"testing"
	"testing/iotest"

	"github.com/samber/lo"
)

func TestAnObjectMayBeAsLargeInAnyRoom(t *testing.T) {
	for _, r := range []room{0, 8 << 20, 31 << 20, 32 << 20, roomIn(context.Background())} {
		var total int64
		for number := 1; number <= 10_000; number++ {
			size := r.partBytes(number)
			if held := r.held(size); size < 5<<20 || held < 1 || held > 1 && room(held)*room(size) > r {
				t.Fatalf("in %d bytes, part %d has %d, and %d are held", r, number, size, held)
			}
			total += int64(size)
		}
		if total < 156<<30 {
			t.Errorf("in %d bytes, an object can have only %d GiB", r, total>>30)
		}
	}
}

func partsOf(r room, body io.Reader) *Parts {
	return &Parts{room: r, first: lo.Must(readPart(body, nil, r.partBytes(1))), rest: body}
}

func TestPartsShareTheirBuffers(t *testing.T) {
	object := make([]byte, 7*leastPartBytes+3)
	_, _ = rand.NewChaCha8([32]byte{}).Read(object)
	for r, most := range map[room]int{8 << 20: 1, 16 << 20: 3, math.MaxInt64 / 8: 4} {
		for _, size := range []int{len(object), 4 * leastPartBytes} {
			var mu sync.Mutex
			got, buffers := make([]byte, size), map[*byte]bool{}
			err := partsOf(r, iotest.HalfReader(bytes.NewReader(object[:size]))).Each(func(number int, data []byte) error {
				mu.Lock()
				defer mu.Unlock()
				copy(got[(number-1)*r.partBytes(1):], data)
				buffers[&data[0]] = true
				return nil
			})
			if err != nil || !bytes.Equal(got, object[:size]) || len(buffers) > most {
				t.Errorf("%d bytes in a room of %d: %d buffers, %v", size, r, len(buffers), err)
			}
		}
	}
	if got, err := io.ReadAll(partsOf(0, bytes.NewReader(object))); err != nil || !bytes.Equal(got, object) {
		t.Errorf("a client reads %d bytes, %v", len(got), err)
	}
}

func TestPartsEndAtAFailure(t *testing.T) {
	failure, endless := errors.New("no"), rand.NewChaCha8([32]byte{})
	if err := partsOf(16<<20, endless).Each(func(int, []byte) error { return failure }); !errors.Is(err, failure) {
		t.Errorf("a failure to send gives %v", err)
	}
	cut := io.MultiReader(io.LimitReader(endless, leastPartBytes+9), iotest.ErrReader(failure))
	if err := partsOf(8<<20, cut).Each(func(int, []byte) error { return nil }); !errors.Is(err, failure) {
		t.Errorf("a failure to read gives %v", err)
	}
}
