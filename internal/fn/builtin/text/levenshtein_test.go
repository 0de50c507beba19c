package text

import (
	"math"
	"math/rand/v2"
	"testing"
)

func TestShortWordsAgreeWithTheTable(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	random := func(letters ...string) (text string) {
		for range [...]int{r.IntN(4), r.IntN(70), 64}[r.IntN(3)] {
			text += letters[r.IntN(len(letters))]
		}
		return text
	}
	var word shortWord
	for range 3000 {
		x, y := random("a", "b", "c"), random("a", "b", "d", "é", "\xff")
		want := new(editTable).distance(nil, x, y, math.MaxInt32)
		if fits := word.set(x); fits != (len(x) <= 64) || fits && word.distance(y) != want {
			t.Fatalf("%q to %q: fits is %v, with %d edits; want %d", x, y, fits, word.distance(y), want)
		}
	}
}
