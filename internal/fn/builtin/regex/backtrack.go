package regex

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/dlclark/regexp2/v2"

	"github.com/weft/weft/internal/base/fault"
	"github.com/weft/weft/internal/data/vec"
)

// A backtracker serves the patterns that have no [program], and may take exponential time.
type backtracker struct {
	ctx    context.Context
	re     *regexp2.Regexp
	groups int
	// resumes says that a search may go on from any place, which would move a \G.
	resumes bool
	stepper *stepper // compiled at first need

	arena   *vec.Arena
	text    string
	runes   []rune
	offsets []int // of each rune in the text, and of its end; listed at first need

	at        int  // the next place to try
	isOver    bool // none is left
	isWatched bool
	rate      rate
	perByte   time.Duration // that a linear search may need just now; 0 until measured

	found  []int // the bounds of some matches, in runes
	width  int   // of one
	wanted int   // how many bounds end a stint of searching
	given  int   // how many next has given
	err    error
}

const (
	// A search may run unwatched for quickSearch, and quickPerByte more for each byte of the text, up to leastTime.
	quickSearch, quickPerByte = 50 * time.Millisecond, 5 * time.Nanosecond
	// The attempt at one place may take leastTime, and timePerByte more for each byte that it might
	// read. The engine's clock adds a tenth of a second or two.
	leastTime, timePerByte = 390 * time.Millisecond, 200 * time.Nanosecond
	// mostTimeInAll is what all the places may need, besides a few times timePerByte each.
	mostTimeInAll = time.Minute

	longText = 1 << 20 // bytes
	maxStack = 1 << 22 // words
	// The bounds of matches that are found at a time, and the most of a search that can't pause.
	stintBounds, maxBounds = 1 << 14, 1 << 26
)

var errTooHard = fault.New("LIMIT_EXCEEDED",
	"a regular expression backtracks too much on one value (it may take half a second at one place, a minute in all, and %d MiB); avoid repeats within repeats, or make them possessive",
	maxStack*8>>20)

func newBacktracker(ctx context.Context, pattern string, groups int) (*backtracker, error) {
	translated, err := (&translator{dotNet: true, groups: groups}).translate(pattern)
	if err != nil {
		return nil, err
	}
	re, err := compileBacktracking(guardLead(translated))
	return &backtracker{ctx: ctx, re: re, groups: groups, resumes: !strings.Contains(translated, `\G`)}, err
}

func compileBacktracking(translated string) (*regexp2.Regexp, error) {
	re, err := regexp2.Compile(translated, regexp2.OptionMaxBacktrackingStackSize(maxStack))
	if err != nil {
		return nil, invalidPattern("it can't be compiled") // the error would quote the translation
	}
	return re, nil
}

func (b *backtracker) reset(a *vec.Arena, text string) {
	b.err = b.ctx.Err()
	if b.err != nil {
		return // a search that was abandoned may still be running
	}
	runes := slices.Grow(b.runes[:0], len(text))
	for _, r := range text {
		runes = append(runes, r)
		a.Spend(1)
	}
	b.arena, b.text, b.runes, b.offsets = a, text, runes, b.offsets[:0]
	b.at, b.isOver, b.isWatched, b.perByte = 0, false, false, 0
	b.found, b.wanted, b.given = b.found[:0], 0, 0
	b.re.MatchTimeout = min(quickSearch+time.Duration(len(text))*quickPerByte, leastTime)
	if len(text) > longText && b.needStepper() == nil {
		b.isWatched = !b.stepper.steps // that is then as fast, and needn't start again
	}
}

// next moves to the next match, and gives its bounds.
func (b *backtracker) next(bounds []int) bool {
	if b.err == nil && b.given == len(b.found) && !b.isOver {
		b.startStint(len(bounds))
		b.attempt((*backtracker).findQuickly)
	}
	if b.err != nil || b.given == len(b.found) {
		return false
	}
	b.given += copy(bounds, b.found[b.given:])
	if len(b.runes) < len(b.text) {
		b.toBytes(bounds)
	}
	return true
}

// startStint asks for just the first match, which may be all that is needed, and then for many at a time.
func (b *backtracker) startStint(width int) {
	switch b.wanted {
	case 0:
		b.width, b.wanted = width, width
		if b.isWatched { // a single quick search never reads the clock
			b.rate = newRate(0, len(b.runes), leastTime)
		}
	case width:
		b.wanted, b.isWatched = math.MaxInt, false
		if b.resumes {
			b.wanted = width + stintBounds
		}
		b.rewind()
		b.rate = newRate(b.at, len(b.runes), 2*quickSearch)
	default:
		b.rate.resume()
	}
	if b.resumes {
		b.found, b.given = b.found[:0], 0
	}
}

// rewind goes back to the start, unless the search can go on from where it is.
func (b *backtracker) rewind() {
	if !b.resumes {
		b.at, b.found = 0, b.found[:0]
	}
}

func (b *backtracker) toBytes(bounds []int) {
	if len(b.offsets) == 0 {
		b.offsets = slices.Grow(b.offsets, len(b.runes)+1)
		for at := range b.text {
			b.offsets = append(b.offsets, at)
			b.arena.Spend(1)
		}
		b.offsets = append(b.offsets, len(b.text))
	}
	for i, at := range bounds {
		if at >= 0 {
			bounds[i] = b.offsets[at]
		}
	}
}

// matches is cheaper than next, as it keeps no groups.
func (b *backtracker) matches() bool {
	if b.err != nil {
		return false
	}
	b.startStint(2)
	return b.attempt(func(b *backtracker) (bool, error) { return b.re.MatchRunes(b.runes) })
}

// attempt runs a stint of the search. One that isn't quick, if only because its goroutine was kept
// waiting, is watched from then on. The engine knows only deadlines, so that has a goroutine of
// its own, which is left to finish with its place if the query ends first.
func (b *backtracker) attempt(quickly func(*backtracker) (bool, error)) (found bool) {
	err := b.ctx.Err()
	if err == nil && !b.isWatched {
		found, err = quickly(b)
	}
	if errors.Is(err, regexp2.ErrMatchTimeout) {
		b.rewind()
		b.isWatched, b.rate, err = true, newRate(b.at, len(b.runes), leastTime), nil
	}
	if err == nil && b.isWatched {
		done := make(chan error, 1)
		go func() { done <- b.findWatched() }()
		select {
		case <-b.ctx.Done():
			err = b.ctx.Err()
		case err = <-done:
			found = len(b.found) > 0
		}
	}
	if err != nil {
		b.err = cmp.Or(b.ctx.Err(), errTooHard)
	}
	return found && err == nil
}

func (b *backtracker) findQuickly() (bool, error) {
	err := b.search(b.re, func() (goOn bool, _ error) {
		b.rate.note(b.at, time.Since(b.rate.began))
		if b.rate.isHopeless() || b.rate.isSlowing() || b.ctx.Err() != nil { // quick searches add up
			return false, regexp2.ErrMatchTimeout
		}
		return true, nil
	})
	return len(b.found) > 0, err
}

// search goes on from b.at. It asks whether to go further after each match, or each step of a [stepper].
func (b *backtracker) search(re *regexp2.Regexp, ask func() (goOn bool, _ error)) error {
	if b.at > len(b.runes) {
		b.isOver = true
		return nil
	}
	var stopped error
	goOn := true
	err := re.FindRunesMatches(b.runes, b.at, func(match regexp2.MatchView) bool {
		b.at = placeAfter(match)
		if b.isReal(match) {
			b.keep(match)
		}
		switch {
		case len(b.found) > maxBounds:
			goOn, stopped = false, errTooHard
		case b.hasEnough():
			goOn = false
		default:
			goOn, stopped = ask()
		}
		return goOn
	})
	b.isOver = goOn && err == nil
	return cmp.Or(err, stopped)
}

func (b *backtracker) hasEnough() bool { return len(b.found) >= b.wanted }

func placeAfter(match regexp2.MatchView) int {
	at, length, _ := match.GroupRange(0)
	return at + max(length, 1)
}

// isReal tells a match from the step past a place that has none.
func (b *backtracker) isReal(match regexp2.MatchView) bool {
	_, _, isMiss := match.GroupRange(b.groups + 1)
	return !isMiss
}

func (b *backtracker) keep(match regexp2.MatchView) {
	for group := range b.width / 2 {
		if at, length, ok := match.GroupRange(group); ok {
			b.found = append(b.found, at, at+length)
		} else {
			b.found = append(b.found, -1, -1)
		}
	}
}
