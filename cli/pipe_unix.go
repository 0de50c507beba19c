//go:build unix

package cli

import (
	"errors"

	"golang.org/x/sys/unix"
)

func isClosedPipe(err error) bool { return errors.Is(err, unix.EPIPE) }

// awaitClosedOutput waits for the reader of standard output to go, and reports whether it did.
func awaitClosedOutput() bool {
	// No pipe has out-of-band data, but some systems report only to those who ask for something.
	watched := []unix.PollFd{{Fd: int32(unix.Stdout), Events: unix.POLLPRI}}
	for {
		if _, err := unix.Poll(watched, -1); !errors.Is(err, unix.EINTR) {
			return err == nil && watched[0].Revents&(unix.POLLERR|unix.POLLHUP) != 0
		}
	}
}
