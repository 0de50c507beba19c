package kernel_test

import (
	"math/rand/v2"
	"os"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/weft/weft/internal/data/kernel"
	"github.com/weft/weft/internal/data/vec"
)

// Many of the strings end just short of a page that can't be read.
func TestConcatenateStaysInBounds(t *testing.T) {
	page := os.Getpagesize()
	memory, err := unix.Mmap(-1, 0, 2*page, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_ANON|unix.MAP_PRIVATE)
	if err != nil {
		t.Fatal(err)
	}
	defer unix.Munmap(memory) //nolint:errcheck // the test is over
	if err := unix.Mprotect(memory[page:], unix.PROT_NONE); err != nil {
		t.Fatal(err)
	}
	for i := range page {
		memory[i] = byte(i*i>>3 + i)
	}
	text := vec.StringOf(memory[:page])
	eachShape(func(r *rand.Rand) string {
		end, size := page-r.IntN(1<<r.IntN(11)), r.IntN(1<<r.IntN(11))
		return []string{text[end-size : end], ""}[r.IntN(9)/8]
	}, func(parts []string) {
		const guard = "what lies after the room must stay as it is"
		want := strings.Join(parts, "")
		got := append(make([]byte, len(want)), guard...)
		kernel.Concatenate(got[:len(want)], parts)
		if string(got) != want+guard {
			t.Fatalf("%q gives %q", parts, got)
		}
	})
}
