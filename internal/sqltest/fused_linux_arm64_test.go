package sqltest_test

import (
	"debug/elf"
	"encoding/binary"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"github.com/samber/lo"

	"github.com/weft/weft/internal/testenv"
)

// estimating matches the code whose floats only choose among ways to the same result.
var estimating = regexp.MustCompile(`^internal/(query/(optimize|physical|stats)/|exec/join/)|_test\.go$`)

// A fused multiply-add rounds once where amd64 and Spark round twice. This finds them in the test's own code.
func TestNoProductIsFusedUnasked(t *testing.T) {
	const mask, fused = 0xff000000, 0x1f000000 // FMADD, FMSUB, FNMADD and FNMSUB
	program := lo.Must(elf.Open(lo.Must(os.Executable())))
	defer program.Close()
	text := program.Section(".text")
	code, root, asked := lo.Must(text.Data()), testenv.Root(t), 0
	_, self, _, _ := runtime.Caller(0)
	module, _, _ := strings.Cut(self, "internal/sqltest/")
	for at := 0; at+4 <= len(code); at += 4 {
		if binary.LittleEndian.Uint32(code[at:])&mask != fused {
			continue
		}
		pc := uintptr(text.Addr) + uintptr(at)
		file, line := runtime.FuncForPC(pc).FileLine(pc)
		file, isOurs := strings.CutPrefix(file, module)
		if !isOurs || estimating.MatchString(file) {
			continue
		}
		source := strings.Split(string(lo.Must(os.ReadFile(filepath.Join(root, file)))), "\n")[line-1]
		if strings.Contains(source, "math.FMA(") {
			asked++
		} else {
			t.Errorf("%s:%d: put float64() around the product in %s", file, line, strings.TrimSpace(source))
		}
	}
	if asked == 0 {
		t.Error("not even math.FMA was found")
	}
}
