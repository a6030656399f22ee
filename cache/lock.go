package cache

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"
	"unicode"

	"metewand/cache/disk"
)

// lockPoll is how often a waiting process tries again. A blocking flock could not be cancelled.
const lockPoll = 25 * time.Millisecond

// acquire waits for the lock, says once for whom, and then describes this process in it.
func acquire(ctx context.Context, path string, options Options) (*disk.Lock, error) {
	for tries := 0; ; tries++ {
		if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil { // it may be deleted as we wait
			return nil, err
		}
		lock, err := disk.TryLock(path)
		if err == nil {
			_ = lock.Describe(describeProcess(options.Command)) // only a courtesy
			return lock, nil
		}
		if !errors.Is(err, disk.ErrLocked) {
			return nil, fmt.Errorf("%w; choose a folder that can be written and locked with --cache-dir", err)
		}
		// By the second try, a holder that had only just arrived has described itself.
		if tries == 1 && options.Waiting != nil {
			options.Waiting(describeHolder(path))
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(lockPoll):
		}
	}
}

func describeProcess(command string) string {
	host, _ := os.Hostname()
	return fmt.Sprintf("%s (pid %d on %s, since %s)",
		strings.TrimSpace("metewand "+command), os.Getpid(), host, time.Now().Format(time.DateTime))
}

func describeHolder(path string) string {
	text := readSmall(path)
	if !strings.HasPrefix(text, "metewand") || strings.ContainsFunc(text, unicode.IsControl) {
		return "another metewand"
	}
	return text
}
