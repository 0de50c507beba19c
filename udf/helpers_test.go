package udf_test

import (
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/weft/weft/frame"
	"github.com/weft/weft/internal/sqltest"
	"github.com/weft/weft/udf"
)

// A spy records the arguments of a function's calls.
type spy struct {
	mu   sync.Mutex
	seen []int
}

func (s *spy) identity(n int) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.seen = append(s.seen, n)
	return n
}

// take returns the arguments since it was last called, sorted.
func (s *spy) take() []int {
	s.mu.Lock()
	defer s.mu.Unlock()
	seen := s.seen
	s.seen = nil
	slices.Sort(seen)
	return seen
}

func (s *spy) wantCalls(t *testing.T, what string, want ...int) {
	t.Helper()
	if got := s.take(); !slices.Equal(got, want) {
		t.Errorf("%s: called on %v, want %v", what, got, want)
	}
}

func optimized(t *testing.T) bool { return !strings.Contains(t.Name(), "unoptimized") }

func inEachMode(t *testing.T, test func(*testing.T, *frame.Session), fs ...udf.Function) {
	t.Helper()
	sqltest.InEachMode(t, test, frame.Functions(fs...))
}
