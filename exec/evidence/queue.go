package evidence

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"metewand/cache/disk"
)

const (
	heartbeat = time.Second
	// stallLimit is long enough for a machine that swaps, and short enough to wait out.
	stallLimit = 10 * time.Second
	pollPeriod = 10 * time.Millisecond
)

// A ticket is a writer's place in the queue: a file that it locks, so that its
// death shows at once, and touches, so that a stall shows in time. Names sort by
// arrival. During the turn the file holds the journal.
type ticket struct {
	name string
	path string
	lock *disk.Lock
	stop chan struct{}
}

func drawTicket(dir string) (*ticket, error) {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return nil, err
	}
	for {
		name := fmt.Sprintf("%020d-%d", time.Now().UnixNano(), os.Getpid())
		t := &ticket{name: name, path: filepath.Join(dir, name), stop: make(chan struct{})}
		var err error
		if t.lock, err = disk.TryLock(t.path); err == nil {
			go t.beat()
			return t, nil
		}
		if !errors.Is(err, disk.ErrLocked) { // else another writer was probing the new file
			return nil, err
		}
	}
}

func (t *ticket) beat() {
	ticker := time.NewTicker(heartbeat)
	defer ticker.Stop()
	for {
		select {
		case now := <-ticker.C:
			_ = os.Chtimes(t.path, now, now) // a missed beat at worst costs the turn
		case <-t.stop:
			return
		}
	}
}

// abandon lets go of the ticket as a death would, leaving its journal to the next writer.
func (t *ticket) abandon() error {
	close(t.stop)
	return t.lock.Unlock()
}

func (t *ticket) discard() error { return errors.Join(disk.RemoveAll(t.path), t.abandon()) }

// others lists the other tickets, in order of arrival.
func (t *ticket) others() (names []string, err error) {
	entries, err := os.ReadDir(filepath.Dir(t.path))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, entry := range entries {
		if entry.Name() != t.name {
			names = append(names, entry.Name())
		}
	}
	return names, err
}

func (t *ticket) pathOf(name string) string { return filepath.Join(filepath.Dir(t.path), name) }

// A watch tells which tickets show signs of life. It times silence on its own
// monotonic clock, so that neither a suspended machine nor a clock change fakes a stall.
type watch struct {
	limit time.Duration
	seen  map[string]sighting
}

type sighting struct{ modified, at time.Time }

func (w *watch) alive(path string) bool {
	info, err := os.Stat(path)
	if err != nil || !disk.Locked(path) {
		return false
	}
	if !w.seen[path].modified.Equal(info.ModTime()) {
		w.seen[path] = sighting{info.ModTime(), time.Now()}
	}
	return time.Since(w.seen[path].at) < w.limit
}

func ownerOf(ticketName string) string {
	_, pid, _ := strings.Cut(ticketName, "-")
	return "process " + pid
}
