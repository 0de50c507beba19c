package regex

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/dlclark/regexp2/v2"

	"github.com/weft/weft/internal/base/fault"
	"github.com/weft/weft/internal/data/vec"
)

// A backtracker serves the patterns that have no [program], and may take exponential time.
type backtracker struct {
	ctx      context.Context
	re       *regexp2.Regexp
	runes    []rune
	offsets  []int         // of each rune in the text, and of its end
	found    []int         // the bounds of the first match, or of them all
	width    int           // of one
	given    int           // how many matches next has given
	patience time.Duration // for one search of this text
	allowed  time.Duration // for the attempt in hand
	err      error
}

const (
	// A search may take leastTime, and timePerByte more for each byte of its text, up to mostTime.
	leastTime, timePerByte, mostTime = 400 * time.Millisecond, 200 * time.Microsecond, 5 * time.Second
	// quickSearch is how long a search may run without heeding the end of its query.
	quickSearch = 100 * time.Millisecond
	maxStack    = 1 << 22 // words
	maxBounds   = 1 << 26 // of all the matches in one text
)

var errTooHard = fault.New("LIMIT_EXCEEDED",
	"a regular expression backtracks too much on one value (it may take %v to %v, by its length, and %d MiB); avoid repeats within repeats, or make them possessive",
	leastTime, mostTime, maxStack*8>>20)

func newBacktracker(ctx context.Context, pattern string, groups int) (*backtracker, error) {
	translated, err := (&translator{dotNet: true, groups: groups}).translate(pattern)
	if err != nil {
		return nil, err
	}
	re, err := regexp2.Compile(translated, regexp2.OptionMaxBacktrackingStackSize(maxStack))
	if err != nil {
		return nil, invalidPattern("it can't be compiled") // the error would quote the translation
	}
	re.MatchTimeout = quickSearch
	return &backtracker{ctx: ctx, re: re}, nil
}

func (b *backtracker) reset(a *vec.Arena, text string) {
	b.err = b.ctx.Err()
	if b.err != nil {
		return // a search that was abandoned may still be reading the runes
	}
	b.runes, b.offsets, b.given = slices.Grow(b.runes[:0], len(text)), slices.Grow(b.offsets[:0], len(text)+1), 0
	b.patience = min(leastTime+time.Duration(len(text))*timePerByte, mostTime)
	for at, r := range text {
		b.runes, b.offsets = append(b.runes, r), append(b.offsets, at)
		a.Spend(1)
	}
	b.offsets = append(b.offsets, len(text))
}

// next moves to the next match, and gives its bounds. The engine can't be paused, so it finds
// just the first, and all of them once a second is wanted.
func (b *backtracker) next(bounds []int) bool {
	if b.given < 2 {
		b.width = len(bounds)
		attempt(b, (*backtracker).find)
	}
	if b.err != nil || b.given*b.width >= len(b.found) {
		return false
	}
	copy(bounds, b.found[b.given*b.width:])
	b.given++
	return true
}

func (b *backtracker) find() (bool, error) {
	var stopped error
	var began time.Time
	if b.given > 0 { // so a single quick search never reads the clock
		began = time.Now()
	}
	b.found = b.found[:0]
	err := b.re.FindRunesMatches(b.runes, 0, func(match regexp2.MatchView) bool {
		for group := range b.width / 2 {
			if at, length, ok := match.GroupRange(group); ok {
				b.found = append(b.found, b.offsets[at], b.offsets[at+length])
			} else {
				b.found = append(b.found, -1, -1)
			}
		}
		switch {
		case b.given == 0:
		case b.ctx.Err() != nil || len(b.found) > maxBounds:
			stopped = errTooHard
		case time.Since(began) > b.allowed: // quick searches add up
			stopped = regexp2.ErrMatchTimeout
		}
		return b.given > 0 && stopped == nil
	})
	return len(b.found) > 0, cmp.Or(err, stopped)
}

// matches is cheaper than next, as it keeps no groups.
func (b *backtracker) matches() bool {
	return attempt(b, func(b *backtracker) (bool, error) { return b.re.MatchRunes(b.runes) })
}

// attempt runs a search. The engine knows only deadlines, so one that isn't quick starts
// again on a goroutine of its own, which is left to its deadline if the query ends first.
// That also spares a quick search whose goroutine was only kept waiting.
func attempt(b *backtracker, search func(*backtracker) (bool, error)) bool {
	if b.err == nil {
		b.err = b.ctx.Err()
	}
	if b.err != nil {
		return false
	}
	b.allowed = b.patience / 4
	if found, err := search(b); err == nil {
		return found
	} else if !errors.Is(err, regexp2.ErrMatchTimeout) {
		b.err = cmp.Or(b.ctx.Err(), errTooHard)
		return false
	}
	var found bool
	done := make(chan error, 1)
	b.re.MatchTimeout, b.allowed = b.patience, b.patience
	go func() {
		var err error
		found, err = search(b)
		done <- err
	}()
	select {
	case <-b.ctx.Done():
		b.err = b.ctx.Err()
		return false
	case err := <-done:
		b.re.MatchTimeout = quickSearch
		if err != nil {
			b.err = cmp.Or(b.ctx.Err(), errTooHard)
		}
		return found
	}
}
