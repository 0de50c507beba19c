package vec_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/weft/weft/internal/vec"
)

func TestConcatenateTakesNoMoreThanItIsAllowed(t *testing.T) {
	var a vec.Arena
	if text, fits := vec.Concatenate(&a, []string{"warp", "", " and weft"}, 13); !fits || string(text) != "warp and weft" {
		t.Errorf("got %q, %v", text, fits)
	}
	terabyte := slices.Repeat([]string{strings.Repeat("a", 1<<24)}, 1<<16) // of views of one string
	if _, fits := vec.Concatenate(&a, terabyte, 1<<25); fits {
		t.Error("a terabyte fits")
	}
}
