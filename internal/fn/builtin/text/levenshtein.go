package text

import (
	"math/bits"
	"unicode/utf8"

	"github.com/samber/lo"

	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/fn/builtin/scalar"
)

func levenshtein(c *scalar.Call, args []*vec.Vector) *vec.Vector {
	xs, ys, thresholds := scalar.Load[string](c.Arena, args[0]), scalar.Load[string](c.Arena, args[1]), scalar.Load[int32](c.Arena, args[2])
	var word shortWord
	var table editTable
	return scalar.Each(c, integer, func(row int) (edits int32, _ error) {
		switch x, y := xs[row], ys[row]; {
		case x == word.text:
			edits = word.distance(y)
		case word.set(y):
			edits = word.distance(x)
		case word.set(x):
			edits = word.distance(y)
		default:
			edits = table.distance(c.Arena, x, y, thresholds[row])
		}
		return lo.Ternary(edits > thresholds[row], -1, edits), nil
	})
}

// A shortWord is up to 64 characters of ASCII. A column of the table of edits then fits in two
// words, as bits for where it rises and where it falls, which is Myers' method.
type shortWord struct {
	text   string
	places [utf8.RuneSelf]uint64 // of each character
}

// set reports whether the text is such a word, and changes nothing if not.
func (w *shortWord) set(text string) bool {
	if text == w.text {
		return true
	}
	if len(text) > 64 || !isASCII(text) {
		return false
	}
	for i := range len(w.text) {
		w.places[w.text[i]] = 0
	}
	for i := range len(text) {
		w.places[text[i]] |= 1 << i
	}
	w.text = text
	return true
}

func (w *shortWord) distance(other string) int32 {
	rises, falls, length := ^uint64(0), uint64(0), 0
	for _, r := range other {
		var equal uint64
		if uint32(r) < utf8.RuneSelf {
			equal = w.places[r]
		}
		level := (equal&rises + rises) ^ rises | equal | falls // with the cell above and to the left
		gains, losses := (falls|^(level|rises))<<1|1, level&rises<<1
		rises, falls = losses|^(level|gains), level&gains
		length++
	}
	used := uint64(1)<<len(w.text) - 1
	return int32(length + bits.OnesCount64(rises&used) - bits.OnesCount64(falls&used))
}

// An editTable compares any strings, a row of the table at a time.
type editTable struct {
	letters []rune
	costs   []int32 // of turning the letters of x so far into each prefix of y
}

// distance may give any number past the threshold, once it knows that it is so.
func (t *editTable) distance(a *vec.Arena, x, y string, threshold int32) int32 {
	if cap(t.costs) <= len(y) { // fresh memory needs no clearing, which couldn't be stopped
		t.letters, t.costs = make([]rune, 0, len(y)), make([]int32, 0, len(y)+1)
	}
	letters, costs := t.letters[:0], t.costs[:1]
	costs[0] = 0
	for _, r := range y {
		letters, costs = append(letters, r), append(costs, int32(len(costs)))
		a.Spend(1)
	}
	for _, r := range x {
		diagonal := costs[0]
		costs[0]++
		least := costs[0]
		for j, other := range letters {
			if r != other {
				diagonal = 1 + min(diagonal, costs[j], costs[j+1])
			}
			least = min(least, diagonal)
			diagonal, costs[j+1] = costs[j+1], diagonal
		}
		if least > threshold {
			return least
		}
		a.Spend(len(letters))
	}
	return costs[len(letters)]
}
