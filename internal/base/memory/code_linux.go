package memory

import (
	"fmt"
	"os"
	"strings"
	"syscall"
)

// dropCode unmaps the pages of the program's code and constants, which come back as they are used.
// Initialising every library has touched 60 MB of them, and a query needs few again.
func dropCode() {
	program, _ := os.Executable()
	mappings, _ := os.ReadFile("/proc/self/smaps")
	var from, to uintptr
	isConstant := false
	for line := range strings.Lines(string(mappings)) {
		fields := strings.Fields(line)
		switch {
		case len(fields) < 2:
		case !strings.HasSuffix(fields[0], ":"):
			_, err := fmt.Sscanf(fields[0], "%x-%x", &from, &to)
			isConstant = err == nil && !strings.Contains(fields[1], "w") && strings.HasSuffix(line, " "+program+"\n")
		case fields[0] == "Anonymous:" && fields[1] != "0", fields[0] == "Swap:" && fields[1] != "0":
			isConstant = false // a loader or a debugger has changed it
		case fields[0] == "VmFlags:" && isConstant: // the last line of each
			_, _, _ = syscall.Syscall(syscall.SYS_MADVISE, from, to-from, syscall.MADV_DONTNEED)
		}
	}
}
