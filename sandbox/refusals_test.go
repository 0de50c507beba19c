package sandbox_test

import (
	"encoding/binary"
	"os"
	"strings"
	"testing"

	"github.com/samber/lo"

	"github.com/weft/weft/frame"
	"github.com/weft/weft/internal/sqltest"
	"github.com/weft/weft/internal/testenv"
	"github.com/weft/weft/sandbox"
)

// crowded returns a module of nearly 64 MiB, in which a function comes after many that are within the limits.
func crowded(last string) string {
	const before = 120
	count := string(binary.AppendUvarint(nil, before+1))
	return "\x00asm\x01\x00\x00\x00\x01\x04\x01\x60\x00\x00" + "\x03" + sized(count+strings.Repeat("\x00", before+1)) + "\x05\x03\x01\x00\x01" +
		"\x0a" + sized(count+strings.Repeat(sized("\x00"+strings.Repeat("\x42\x80\x80\x80\x01\x1a", 85_000)+"\x0b"), before)+sized(last+"\x0b"))
}

const growBy2GiB = "\x41\x80\x80\x02\x40\x00\x1a"

func TestRefusalsAreQuickAndSmall(t *testing.T) {
	const recurse = "\x41\x7f\x10\x04\x1a"
	for name, c := range map[string]struct {
		module func() string
		want   string
	}{
		"code":     {func() string { return crowded("\x00" + strings.Repeat("\x01", 512<<10)) }, "512 KiB of code"},
		"branches": {func() string { return crowded("\x00" + strings.Repeat("\x02\x40\x0b", 1<<15)) }, "too complex"},
		"locals":   {func() string { return crowded("\x01\xff\xff\xff\x7f\x7f") }, "4096 locals"},
		"file":     {func() string { return "" }, "larger than 64 MiB"},
		"stack":    {puppet{code: recurse}.module, "nest too deeply"},
		"memory":   {puppet{code: growBy2GiB}.module, "memory limit of 256 MiB"},
		"first memory": {func() string {
			return strings.Replace(puppet{}.module(), "\x05"+sized("\x01\x00\x20"), "\x05"+sized("\x01\x00\x80\x80\x02"), 1)
		}, "memory limit of 256 MiB"},
	} {
		t.Run(name, func(t *testing.T) {
			if !testenv.Alone(t) {
				return
			}
			path := writeFile(t, "plugin.wasm", c.module())
			if name == "file" {
				lo.Must0(os.Truncate(path, 1<<30))
			}
			testenv.Cap(t)
			functions, err := sandbox.Load(t.Context(), path)
			if err == nil {
				_, err = frame.SQL("SELECT f()", frame.Functions(functions...)).Collect(t.Context())
			}
			if err == nil || !strings.Contains(err.Error(), c.want) {
				t.Errorf("gives %v", err)
			}
		})
	}
}

func TestGrowingTakesNoMoreThanTheLimit(t *testing.T) {
	if !testenv.Alone(t) {
		return
	}
	const growForever = "\x03\x40\x41\x10\x40\x00\x1a\x0c\x00\x0b"
	df := puppet{code: growForever}.call(t, sandbox.MemoryLimit(150<<20))
	testenv.Cap(t)
	for range 3 { // each gives its memory back
		sqltest.WantError(t, df, "memory limit of 150 MiB")
	}
	sqltest.WantError(t, puppet{code: growBy2GiB}.call(t, sandbox.MemoryLimit(4<<30)), "SANDBOX_MEMORY_LIMIT", "the system has no")
}
