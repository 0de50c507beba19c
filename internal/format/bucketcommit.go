package format

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	mathrand "math/rand/v2"
	"path"
	"strings"
	"sync"
	"time"

	"github.com/samber/lo"

	"github.com/weft/weft/internal/base/wait"
	"github.com/weft/weft/parallel"
	"github.com/weft/weft/source"
)

// A store has neither renames nor locks, so a commit to a folder goes like this:
//
//  1. It creates the marker, unless there is one. From now on weft refuses to read the folder.
//  2. It copies its files into place.
//  3. It writes in the marker which files they replace. That decides it.
//  4. It deletes those, changes the stamp, and deletes the marker.
//
// A writer keeps changing its marker, each time on condition that nobody else has. Another takes
// over one that has stood still, and undoes that commit or, if it was decided, finishes it.

const (
	// commitStamp changes with every commit, for the readers whose listing has missed its marker.
	commitStamp = "_weft.commit"
	// leaseTime is how long a marker must stand still for its writer to be taken for dead.
	leaseTime = 15 * time.Second
	// longAgo is an age that no difference of clocks explains, so that nobody need watch the marker.
	longAgo = 10 * time.Minute
)

// A bucketJournal is the content of a marker. Later releases must read it too.
type bucketJournal struct {
	Holder    string   `json:"holder"`
	Beat      int      `json:"beat"`
	Stage     string   `json:"stage"`    // the name of its folder
	Prefix    string   `json:"prefix"`   // of the names of the new files
	IsDecided bool     `json:"decided"`  // and so Replaced is whole
	Replaced  []string `json:"replaced"` // from the folder
}

var errTakenOver = errors.New("the commit stalled, and another writer has taken the folder over")

// A lease is a writer's hold on a marker.
type lease struct {
	*bucketStage
	marker, holder string
	lasting        context.Context // since a cancelled write must still tidy up
	mu             sync.Mutex
}

// pause waits the longer, the longer a wait has been.
func pause(ctx context.Context, waited time.Duration) error {
	most := min(max(waited/2, 40*time.Millisecond), time.Second)
	return wait.For(ctx, most/2+mathrand.N(most/2))
}

func (l *lease) write(j bucketJournal, when source.Precondition) error {
	j.Holder = l.holder
	j.Beat++
	text, err := json.Marshal(j)
	if err != nil {
		return err
	}
	return source.WriteObject(l.lasting, l.store, l.marker, text, when)
}

// acquire waits for the marker, and returns the journal in it: fresh, or that of a dead writer.
func (l *lease) acquire(fresh bucketJournal) (bucketJournal, error) {
	var watched string
	began, since := time.Now(), time.Now()
	for {
		var earlier bucketJournal
		o, err := l.readJSON(l.ctx, l.marker, &earlier)
		if o.Version != watched {
			watched, since = o.Version, time.Now()
		}
		switch {
		case errors.Is(err, fs.ErrNotExist):
			earlier, err = fresh, l.write(fresh, source.Precondition{Absent: true})
		case err != nil:
		case earlier.Holder == l.holder: // an answer was lost
		case time.Since(since) > leaseTime || time.Since(o.Modified) > longAgo:
			err = l.write(earlier, source.Precondition{Version: o.Version})
		default:
			err = fs.ErrExist
		}
		if !errors.Is(err, fs.ErrExist) && !errors.Is(err, source.ErrChanged) {
			return earlier, err
		}
		if err := pause(l.ctx, time.Since(began)); err != nil {
			return earlier, err
		}
	}
}

// read returns the journal, if the marker is still this writer's.
func (l *lease) read() (j bucketJournal, version string, err error) {
	o, err := l.readJSON(l.lasting, l.marker, &j)
	if errors.Is(err, fs.ErrNotExist) || err == nil && j.Holder != l.holder {
		err = errTakenOver
	}
	return j, o.Version, err
}

func (l *lease) update(change func(*bucketJournal)) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	j, version, err := l.read()
	if err != nil {
		return err
	}
	change(&j)
	return l.write(j, source.Precondition{Version: version})
}

// keep shows that the writer is alive, until the result is called.
func (l *lease) keep() (stop func()) {
	var beating sync.WaitGroup
	alive, end := context.WithCancel(l.lasting)
	beating.Go(func() {
		for wait.For(alive, leaseTime/5) == nil {
			_ = l.update(func(*bucketJournal) {}) // the decision finds out if the marker is lost
		}
	})
	return func() {
		end()
		beating.Wait()
	}
}

// settle leaves the folder as it was before a commit or, if that was decided, as it should be after.
func (l *lease) settle(j bucketJournal) error {
	if j.IsDecided {
		return l.delete(l.lasting, lo.Map(j.Replaced, func(name string, _ int) string { return within(l.name) + name }))
	}
	if !strings.HasPrefix(j.Prefix, "part-") {
		return fmt.Errorf("its %s is not one that weft wrote: check the folder, and remove that", unfinishedMarker)
	}
	return l.deleteWithin(l.lasting, l.name, func(name string) bool { return strings.HasPrefix(path.Base(name), j.Prefix) })
}

func (l *lease) release() error {
	if err := source.WriteObject(l.lasting, l.store, within(l.name)+commitStamp, []byte(rand.Text()), source.Precondition{}); err != nil {
		return err
	}
	if _, _, err := l.read(); err != nil {
		return lo.Ternary(errors.Is(err, errTakenOver), nil, err)
	}
	return l.store.Delete(l.lasting, l.marker)
}

// publish moves the partitions' files into the target, or leaves that as it was.
func (s *bucketStage) publish(partitions []*stagedPartition) error {
	l := &lease{bucketStage: s, marker: within(s.name) + unfinishedMarker, holder: rand.Text(), lasting: context.WithoutCancel(s.ctx)}
	own := bucketJournal{Stage: path.Base(s.dir), Prefix: s.sink.filePrefix}
	found, err := l.acquire(own)
	if err != nil {
		return writeFailure(s.String(), err)
	}
	stop := l.keep()
	defer stop()
	if found.Prefix != own.Prefix {
		if err := l.inherit(found, own); err != nil {
			return writeFailure(s.String(), err)
		}
	}
	plan, failure := l.copyIn(partitions)
	if failure == nil {
		own, failure = l.decide(own, plan)
	}
	if unsure, ok := errors.AsType[unknownOutcome](failure); ok {
		return writeFailure(s.String(), unsure)
	}
	if err = l.settle(own); err == nil {
		_ = s.delete(l.lasting, plan.abandoned)
		stop()
		err = l.release()
	}
	switch {
	case err != nil && failure == nil:
		return fmt.Errorf("the rows are in %s, but %s is too, so weft won't read the folder until the next write has put it in order: %w", s, unfinishedMarker, err)
	case err != nil:
		return fmt.Errorf("%w; %s is left in the folder, until the next write puts it in order", failure, unfinishedMarker)
	}
	return failure
}

// inherit ends a dead writer's commit, and then makes its marker that of this one.
func (l *lease) inherit(dead, own bucketJournal) error {
	if err := l.settle(dead); err != nil {
		return err
	}
	if strings.HasPrefix(dead.Stage, stagePrefix) && !strings.Contains(dead.Stage, "/") {
		l.removeStage(within(l.name) + dead.Stage)
	}
	return l.update(func(j *bucketJournal) {
		own.Beat = j.Beat
		*j = own
	})
}

func (l *lease) copyIn(partitions []*stagedPartition) (plan bucketPlan, err error) {
	tree, err := l.survey(0)
	if err != nil {
		return plan, err
	}
	if plan, err = l.place(tree, partitions); err != nil {
		return plan, err
	}
	// A copy that was cancelled might land after the undoing, so those that have begun are waited for.
	err = parallel.ForEach(l.ctx, listsAtOnce, len(plan.copies), func(_ context.Context, i int) error {
		return l.store.Copy(l.lasting, plan.copies[i].path, plan.copies[i].name)
	})
	return plan, writeFailure(l.String(), err)
}

// An unknownOutcome is the failure of a commit that may have been decided, and so must not be undone.
type unknownOutcome struct{ error }

func (e unknownOutcome) Unwrap() error { return e.error }

// decide returns the journal as it stands afterwards.
func (l *lease) decide(own bucketJournal, plan bucketPlan) (bucketJournal, error) {
	decided, wasSent := own, false
	decided.IsDecided = true
	decided.Replaced = lo.Map(plan.replaced, func(name string, _ int) string { return strings.TrimPrefix(name, within(l.name)) })
	failure := l.update(func(j *bucketJournal) { j.IsDecided, j.Replaced, wasSent = true, decided.Replaced, true })
	if failure == nil {
		return decided, nil
	}
	// Another change of the marker shows whether that one was made, and keeps it from being made later.
	isDecided := false
	if wasSent && l.update(func(j *bucketJournal) { isDecided = j.IsDecided }) != nil {
		return own, unknownOutcome{fmt.Errorf("%w; the commit may or may not stand, once the next write has put the folder in order", failure)}
	}
	if isDecided {
		return decided, nil
	}
	return own, writeFailure(l.String(), failure)
}
