package format

import (
	"cmp"
	"context"
	"io/fs"
	"sync"
	"time"
)

// scans are a run's shares of scansLock, by the folder's real path.
type scans struct {
	mu   sync.Mutex
	held map[string]fs.File
	done bool

	// listings are shares of listingLock, kept so that all the run's listings of a folder see one commit.
	listings []fs.File
	listed   bool
	patience *time.Timer

	copies *copies // nil until the run makes one
}

type scansKey struct{}

// WithScans returns the context for one run. Commits that would remove the files that the run
// has listed wait a while, for end to be called. That may be called more than once.
func WithScans(ctx context.Context) (_ context.Context, end func()) {
	s := &scans{held: map[string]fs.File{}}
	return context.WithValue(ctx, scansKey{}, s), s.end
}

// outsideRuns keeps no lock, as a run that has ended.
var outsideRuns = &scans{done: true, listed: true}

func scansOf(ctx context.Context) *scans {
	s, _ := ctx.Value(scansKey{}).(*scans)
	return cmp.Or(s, outsideRuns)
}

// sharedCopies returns the run's, or else new ones that nothing shares.
func (s *scans) sharedCopies() *copies {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.done {
		return new(copies)
	}
	s.copies = cmp.Or(s.copies, new(copies))
	return s.copies
}

func (s *scans) has(dir string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.held[dir] != nil
}

func (s *scans) add(dir string, lock fs.File) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.done || s.held[dir] != nil {
		closeLock(lock)
		return
	}
	s.held[dir] = lock
}

// keep takes over the lock of a finished listing.
func (s *scans) keep(lock fs.File) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.listed {
		closeLock(lock)
		return
	}
	if s.listings == nil {
		s.patience = time.AfterFunc(scanPatience, s.endListings)
	}
	s.listings = append(s.listings, lock)
}

func (s *scans) isListing() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.listings != nil
}

// EndListings says that a run has found all its files, so that commits may add others.
func EndListings(ctx context.Context) { scansOf(ctx).endListings() }

func (s *scans) endListings() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.patience != nil {
		s.patience.Stop()
	}
	for _, lock := range s.listings {
		closeLock(lock)
	}
	s.listings, s.listed = nil, true
}

func (s *scans) end() {
	s.endListings()
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, lock := range s.held {
		closeLock(lock)
	}
	s.held, s.copies, s.done = nil, nil, true
}
