package connect

import (
	"context"
	"strings"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/weft/weft/internal/base/wait"
)

// retry calls f until its connection holds. As Spark's own clients do, it gives up after ten minutes
// with no reply. A server that has never answered is more likely a wrong address, which is told at once.
func (s *Session) retry(ctx context.Context, f func() error) error {
	const firstPause, lastPause, patience = 50 * time.Millisecond, time.Minute, 10 * time.Minute
	var waited time.Duration
	for {
		before := s.replies.Load()
		err := f()
		now := s.replies.Load()
		if now != before {
			waited = 0
		}
		if !isDropped(err) || now == 0 || waited >= patience {
			return err
		}
		pause := min(max(3*waited, firstPause), lastPause)
		if err := wait.For(ctx, pause); err != nil {
			return err
		}
		waited += pause
	}
}

func isDropped(err error) bool {
	st := status.Convert(err)
	return st.Code() == codes.Unavailable || st.Code() == codes.Internal &&
		(strings.Contains(st.Message(), "INVALID_CURSOR.DISCONNECTED") || strings.Contains(st.Message(), "RST_STREAM"))
}

// IsForgotten reports whether the server no longer has the session, a query of it, replies that
// a query still needed, or a checkpoint's rows. The work can only start again, in another session.
func (e *Error) IsForgotten() bool {
	return strings.HasPrefix(e.message, "[INVALID_HANDLE.") || strings.HasPrefix(e.message, "[INVALID_CURSOR.") ||
		strings.Contains(e.message, "[CHECKPOINT_RDD_BLOCK_ID_NOT_FOUND]")
}

// IsTooLarge reports whether a query gave more than the server takes from its executors at once.
func (e *Error) IsTooLarge() bool { return strings.Contains(e.message, "spark.driver.maxResultSize") }
