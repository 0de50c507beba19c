package regex

import (
	"errors"
	"sync"
	"time"

	"github.com/dlclark/regexp2/v2"
)

// findWatched gives up on a search that is stuck at one place, or that is hopeless at its rate.
//
// It hurries until the engine's clock next ticks, and then is patient with the place that this has cut short.
// So a place must be caught twice to fail, which one that was only kept waiting is not.
func (b *backtracker) findWatched() (err error) {
	if err := b.needStepper(); err != nil {
		return err
	}
	if !b.stepper.steps {
		return b.step(b.patience(), true)
	}
	for err == nil && !b.isOver && !b.hasEnough() {
		err = b.step(0, true)
		if errors.Is(err, regexp2.ErrMatchTimeout) {
			b.rate.resume()
			err = b.step(b.patience(), false)
		}
	}
	return err
}

func (b *backtracker) needStepper() (err error) {
	if b.stepper == nil {
		b.stepper, err = newStepper(b.re.String(), b.resumes)
	}
	return err
}

// step tries the next place, and perhaps those after it.
func (b *backtracker) step(timeout time.Duration, goOn bool) error {
	b.stepper.re.MatchTimeout = timeout
	return b.search(b.stepper.re, func() (bool, error) {
		b.rate.note(b.at, time.Since(b.rate.began))
		if b.rate.isHopeless() || b.rate.isSlowing() && b.stepper.steps && b.rate.staysSlow(b.sample) {
			return false, errTooHard
		}
		err := b.ctx.Err()
		return goOn && err == nil, err
	})
}

// patience is how long the attempt at the next place may take. A long text earns more only as far as that might read it.
func (b *backtracker) patience() time.Duration {
	const passes = 8
	size := len(b.runes)
	if b.resumes {
		size = min(size, passes*b.stepper.reach.around(b.runes, min(b.at, size), size/passes+1))
	}
	if size >= trialRunes && b.perByte == 0 {
		b.perByte = timeLinearSearch(b.runes[:trialRunes])
	}
	return min(leastTime+time.Duration(size)*max(b.perByte, timePerByte), mostTimeInAll)
}

const trialRunes = 1 << 18

var trial = sync.OnceValue(func() *regexp2.Regexp { return regexp2.MustCompile(`(?s)\A.*?(?!.)`) })

// timeLinearSearch returns what a few passes take for each rune. That is many times
// [timePerByte] on a machine that is slow or busy, or under the race detector.
func timeLinearSearch(runes []rune) time.Duration {
	const passes = 4
	re, began := trial(), time.Now()
	_, _ = re.MatchRunes(runes) // it has no time limit, and needs no stack
	return passes * time.Since(began) / time.Duration(len(runes))
}

// sample briefly searches from a place ahead. It returns how long that took, and for how many places.
func (b *backtracker) sample(from int) (spent time.Duration, places int) {
	const enough = 2 * time.Millisecond
	at, began, wouldEnd := from+1, time.Now(), false
	b.stepper.re.MatchTimeout = 0
	_ = b.stepper.re.FindRunesMatches(b.runes, from, func(match regexp2.MatchView) bool { // an error only cuts it short
		at, wouldEnd = placeAfter(match), b.wanted == b.width && b.isReal(match)
		return !wouldEnd && time.Since(began) < enough
	})
	if wouldEnd {
		return 0, 1
	}
	return time.Since(began), at - from
}

// A rate is how fast a search goes through the places of a text.
type rate struct {
	from, at, end         int
	began                 time.Time
	spent, slowest, grace time.Duration

	lapAt    int // where the lap began
	lapSpent time.Duration
	lately   float64 // the cost of a place in a lap that has just ended, or else 0
}

func newRate(from, end int, grace time.Duration) rate {
	return rate{from: from, at: from, lapAt: from, end: end, began: time.Now(), grace: grace}
}

// resume leaves out the time since the last note.
func (r *rate) resume() { r.began = time.Now().Add(-r.spent) }

// note says how far the search has come.
func (r *rate) note(at int, spent time.Duration) {
	const lap = 100 * time.Millisecond
	r.at, r.slowest, r.spent, r.lately = at, max(r.slowest, spent-r.spent), spent, 0
	if spent-r.lapSpent >= lap {
		r.lately = costOf(spent-r.lapSpent, at-r.lapAt)
		r.lapAt, r.lapSpent = at, spent
	}
}

// costOf returns the nanoseconds that each of some places took, beyond what a linear search might.
func costOf(spent time.Duration, places int) float64 {
	return float64(spent)/float64(places) - float64(5*timePerByte)
}

// isHopeless reports whether the whole would take too long at the rate so far. That leaves
// out the slowest attempt, since an anchored pattern does all its work at one.
func (r *rate) isHopeless() bool {
	return r.spent > r.grace && costOf(r.spent-r.slowest, r.at-r.from)*float64(r.end-r.from) > float64(mostTimeInAll)
}

// isSlowing reports whether the rest would take too long at the rate of the last lap.
func (r *rate) isSlowing() bool {
	return r.spent > r.grace && r.lately*float64(r.end-r.at) > float64(mostTimeInAll)
}

// staysSlow tells a slow patch that will pass from one that would use up the time. It samples places
// ahead, and takes those before each to cost the least that it has seen.
func (r *rate) staysSlow(sample func(from int) (spent time.Duration, places int)) bool {
	const strideTime = float64(mostTimeInAll / 8)
	at, cost := r.at, r.lately
	for needed := 0.0; needed < float64(mostTimeInAll); {
		if cost*float64(r.end-at) <= strideTime {
			return false
		}
		stride := int(strideTime/cost) + 1
		at = min(at+stride, r.end)
		cost = min(cost, costOf(sample(at)))
		needed += float64(cost * float64(stride))
	}
	return true
}
