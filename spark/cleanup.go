package spark

import (
	"context"
	"strings"
	"time"

	"github.com/samber/lo"

	"github.com/weft/weft/spark/internal/connect"
)

// Releasing a session removes only the server's copies of its files. An executor keeps one for
// half an hour or more, and another for as long as it lives, so a last query removes those.

// cleaning returns the context of a clean-up, which may have to wait for a busy cluster.
func cleaning() (context.Context, context.CancelFunc) {
	const patience = 10 * time.Second
	return context.WithTimeout(context.Background(), patience)
}

func (s *session) findFolderURL(ctx context.Context) error {
	if s.folderURL != "" {
		return nil
	}
	urls, err := rowsOf(ctx, s.Session, "LIST JARS") // of all sessions
	own := "/" + s.folder + "/jars/"
	for _, url := range urls {
		if server, _, found := strings.Cut(url, own); found {
			s.folderURL = server + own
		}
	}
	return err
}

// removeJob stops the workers of a job that has failed, since Spark leaves a killed task's process
// running. One that this misses ends when it finds that nobody reads its output.
func (s *session) removeJob(sent shipment) {
	ctx, cancel := cleaning()
	defer cancel()
	var commands string
	var executors []string
	err := s.inTurn(ctx, func() error {
		commands, executors = removal(sent.folder, s.folderURL, []string{sent.job}), s.executors
		return nil
	})
	if err == nil {
		_ = runOnAll(ctx, s.Session, executors, commands)
	}
}

// removeAll is for a session's last user.
func (s *session) removeAll() {
	if s.folder == "" {
		return
	}
	ctx, cancel := cleaning()
	defer cancel()
	_ = s.findFolderURL(ctx) // in case its first job was cancelled just then
	commands := removal(s.folder, s.folderURL, s.files) + "rm -rf ./" + s.folder + "; "
	if !isForgotten(runOnAll(ctx, s.Session, s.executors, commands)) {
		return
	}
	if other, err := connect.Open(s.address); err == nil {
		defer other.Close()
		_ = runOnAll(ctx, other, s.executors, commands)
	}
}

// runOnAll tries to run some commands on each of the executors that a survey found. While one is busy,
// as with a killed task for a few beats, another may take all the tasks, unless they linger.
func runOnAll(ctx context.Context, s *connect.Session, executors []string, commands string) error {
	reached, err := rowsOf(ctx, s, survey(commands))
	if err == nil && !lo.Every(reached, executors) {
		_, err = rowsOf(ctx, s, survey(commands+"sleep 1; "))
	}
	return err
}
