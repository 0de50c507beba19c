package regex

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/dlclark/regexp2/v2"
	"github.com/dlclark/regexp2/v2/syntax"

	"github.com/weft/weft/internal/base/fault"
	"github.com/weft/weft/internal/data/vec"
)

// A backtracker serves the patterns that have no [program], and may take exponential time.
type backtracker struct {
	ctx    context.Context
	re     *regexp2.Regexp
	groups int
	// stepper also matches, with one more group, wherever re fails. So its progress can be watched. It is compiled at first need.
	stepper *regexp2.Regexp

	runes   []rune
	offsets []int // of each rune in the text, and of its end
	found   []int // the bounds of the first match, or of them all
	width   int   // of one
	given   int   // how many matches next has given
	err     error
}

const (
	// A search may run unwatched for quickSearch, and quickPerByte more for each byte of the text, up to leastTime.
	quickSearch, quickPerByte = 100 * time.Millisecond, 10 * time.Nanosecond
	// The attempt at one place may take leastTime, and timePerByte more for each byte of the text, up to mostTime.
	leastTime, timePerByte, mostTime = 450 * time.Millisecond, 200 * time.Nanosecond, 5 * time.Second
	// mostTimeInAll is what all the places may need, besides a few times timePerByte each.
	mostTimeInAll = time.Minute

	maxStack  = 1 << 22 // words
	maxBounds = 1 << 26 // of all the matches in one text
)

var errTooHard = fault.New("LIMIT_EXCEEDED",
	"a regular expression backtracks too much on one value (it may take about %v at one place, a minute in all, and %d MiB); avoid repeats within repeats, or make them possessive",
	leastTime, maxStack*8>>20)

func newBacktracker(ctx context.Context, pattern string, groups int) (*backtracker, error) {
	translated, err := (&translator{dotNet: true, groups: groups}).translate(pattern)
	if err != nil {
		return nil, err
	}
	re, err := compileBacktracking(translated)
	return &backtracker{ctx: ctx, re: re, groups: groups}, err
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
		return // a search that was abandoned may still be reading the runes
	}
	b.runes, b.offsets, b.given = slices.Grow(b.runes[:0], len(text)), slices.Grow(b.offsets[:0], len(text)+1), 0
	for at, r := range text {
		b.runes, b.offsets = append(b.runes, r), append(b.offsets, at)
		a.Spend(1)
	}
	b.offsets = append(b.offsets, len(text))
	b.re.MatchTimeout = min(quickSearch+time.Duration(len(text))*quickPerByte, leastTime)
}

// next moves to the next match, and gives its bounds. The engine can't be paused, so it finds
// just the first, and all of them once a second is wanted.
func (b *backtracker) next(bounds []int) bool {
	if b.given < 2 {
		b.width = len(bounds)
		b.attempt((*backtracker).findQuickly)
	}
	if b.err != nil || b.given*b.width >= len(b.found) {
		return false
	}
	copy(bounds, b.found[b.given*b.width:])
	b.given++
	return true
}

// matches is cheaper than next, as it keeps no groups.
func (b *backtracker) matches() bool {
	b.width = 2
	return b.attempt(func(b *backtracker) (bool, error) { return b.re.MatchRunes(b.runes) })
}

// attempt runs a search. One that isn't quick, if only because its goroutine was kept waiting,
// starts again and is watched. The engine knows only deadlines, so that has a goroutine of its
// own, which is left to finish with its place if the query ends first.
func (b *backtracker) attempt(quickly func(*backtracker) (bool, error)) bool {
	b.err = cmp.Or(b.err, b.ctx.Err())
	if b.err != nil {
		return false
	}
	found, err := quickly(b)
	if errors.Is(err, regexp2.ErrMatchTimeout) {
		done := make(chan error, 1)
		go func(width int, all bool) { done <- b.findWatched(width, all) }(b.width, b.given > 0)
		select {
		case <-b.ctx.Done():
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
	var stopped error
	var rate rate
	if b.given > 0 { // so a single quick search never reads the clock
		rate = newRate(len(b.runes), quickSearch)
	}
	b.found = b.found[:0]
	err := b.re.FindRunesMatches(b.runes, 0, func(match regexp2.MatchView) bool {
		stopped = b.note(match, b.width)
		if b.given == 0 || stopped != nil {
			return false
		}
		if rate.isHopeless(match) || b.ctx.Err() != nil { // quick searches add up
			stopped = regexp2.ErrMatchTimeout
		}
		return stopped == nil
	})
	return len(b.found) > 0, cmp.Or(err, stopped)
}

// findWatched gives up on a search that is stuck at one place, or that is hopeless at its rate so far.
func (b *backtracker) findWatched(width int, all bool) (err error) {
	if b.stepper == nil {
		pattern := b.re.String()
		if !strings.Contains(pattern, `\G`) && !isAnchored(pattern) { // \G would hold at every step
			pattern = "(?:" + pattern + ")|()"
		}
		b.stepper, err = compileBacktracking(pattern)
		if err != nil {
			return err
		}
	}
	b.stepper.MatchTimeout = min(leastTime+time.Duration(len(b.runes))*timePerByte, mostTime)
	b.found = b.found[:0]
	var stopped error
	rate := newRate(len(b.runes), leastTime)
	err = b.stepper.FindRunesMatches(b.runes, 0, func(match regexp2.MatchView) bool {
		if _, _, isMiss := match.GroupRange(b.groups + 1); !isMiss {
			stopped = b.note(match, width)
			if !all {
				return false
			}
		}
		if rate.isHopeless(match) {
			stopped = errTooHard
		}
		stopped = cmp.Or(stopped, b.ctx.Err())
		return stopped == nil
	})
	return cmp.Or(err, stopped)
}

// isAnchored reports whether a pattern has only one place to try.
func isAnchored(translated string) bool {
	tree, err := syntax.Parse(translated, syntax.ParseOptions{})
	return err == nil && tree.FindOptimizations.LeadingAnchor == syntax.NtBeginning
}

// A rate is how fast a search goes through the places of a text. It leaves out the slowest
// attempt, since an anchored pattern does all its work at one.
type rate struct {
	places                int
	began                 time.Time
	spent, slowest, grace time.Duration
}

func newRate(places int, grace time.Duration) rate {
	return rate{places: places, began: time.Now(), grace: grace}
}

// isHopeless notes how far the search has come, and reports whether the whole would take too long.
func (r *rate) isHopeless(match regexp2.MatchView) bool {
	at, length, _ := match.GroupRange(0)
	return r.isHopelessAt(at+length+1, time.Since(r.began))
}

func (r *rate) isHopelessAt(placesTried int, spent time.Duration) bool {
	r.slowest, r.spent = max(r.slowest, spent-r.spent), spent
	each := float64(spent-r.slowest)/float64(placesTried) - float64(5*timePerByte)
	return spent > r.grace && each*float64(r.places) > float64(mostTimeInAll)
}

func (b *backtracker) note(match regexp2.MatchView, width int) error {
	for group := range width / 2 {
		if at, length, ok := match.GroupRange(group); ok {
			b.found = append(b.found, b.offsets[at], b.offsets[at+length])
		} else {
			b.found = append(b.found, -1, -1)
		}
	}
	if len(b.found) > maxBounds {
		return errTooHard
	}
	return nil
}
