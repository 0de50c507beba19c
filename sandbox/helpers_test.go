package sandbox_test

import (
	"context"
	"log"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/weft/weft/frame"
	"github.com/weft/weft/internal/testenv"
	"github.com/weft/weft/sandbox"
	"github.com/weft/weft/udf"
)

var folder string

func TestMain(m *testing.M) {
	var err error
	if folder, err = os.MkdirTemp("", "sandbox"); err != nil {
		log.Fatal(err)
	}
	m.Run()
	if err := os.RemoveAll(folder); err != nil {
		log.Fatal(err)
	}
}

func guestPath() string { return filepath.Join(folder, "guest.wasm") }

// built keeps the guest loaded, so that all other loads share its code.
var built = sync.OnceValues(func() ([]udf.Function, error) {
	if err := testenv.BuildPlugin(context.Background(), "./testdata/plugin", guestPath()); err != nil {
		return nil, err
	}
	return sandbox.Load(context.Background(), guestPath())
})

// guest returns the functions of testdata/plugin.
func guest(t *testing.T, opts ...sandbox.Option) frame.Option {
	t.Helper()
	if testing.Short() {
		t.Skip("compiles a Go guest")
	}
	functions, err := built()
	if err == nil && len(opts) > 0 {
		functions, err = sandbox.Load(t.Context(), guestPath(), opts...)
	}
	if err != nil {
		t.Fatal(err)
	}
	return frame.Functions(functions...)
}

func writeFile(t *testing.T, name, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// A journal keeps what functions print.
type journal struct {
	mu   sync.Mutex
	text strings.Builder
}

func (j *journal) Write(p []byte) (int, error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.text.Write(p)
}

func (j *journal) take() string {
	defer j.text.Reset()
	return j.text.String()
}
