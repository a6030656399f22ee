// Package watch waits for the inputs of a build to change.
//
// Nothing is watched while a build runs, so no event is handled beside a timed
// envelope. An edit made meanwhile is found afterwards, by its change time.
package watch

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/fsnotify/fsnotify"

	"metewand/cache/disk"
)

const (
	// quiet lets an editor finish a save, which may be a rename, a write and a chmod.
	quiet = 60 * time.Millisecond
	// patience bounds the wait for quiet beside a program that writes all the time.
	patience = time.Second
	// pollInterval catches what sends no events: a network filesystem, or a folder beyond the system's limit on watches.
	pollInterval = 2 * time.Second
)

// A Scope says which files matter.
type Scope struct {
	// Inputs are absolute paths, which need not exist, or patterns under Root. In a folder everything matters,
	// unless it ends in a slash and is not the project's own: then only the names in it do.
	Inputs []string
	// Under Root, so does any code or manifest: it may be what a failed build lacked.
	Root string
	// Arrivals makes any new file under Root matter, for when a build could not say what it lacked.
	Arrivals bool
	// Ignored are folders that builds write.
	Ignored []string
}

// A Mark is the state of a scope's files when a build began.
type Mark struct {
	at    time.Time
	scope Scope
	files survey
}

// Mark notes the state of the files, to be taken just before a build reads them.
func (s Scope) Mark() *Mark {
	return &Mark{at: time.Now(), scope: s, files: s.survey()}
}

// Wait returns the paths that have changed since mark, as soon as there are any.
// The scope may have grown since, by what the build found that it needs.
func (s Scope) Wait(ctx context.Context, mark *Mark) (changed []string, err error) {
	watcher, err := fsnotify.NewWatcher()
	if err != nil {
		return nil, fmt.Errorf("cannot watch files: %w", err)
	}
	defer watcher.Close()
	s.Inputs, s.Arrivals = slices.Concat(s.Inputs, mark.scope.Inputs), s.Arrivals || mark.scope.Arrivals
	known, fresh := mark.files, mark.unseenSince
	for {
		start := time.Now()
		now := s.survey()
		if changed = now.changes(known, fresh); len(changed) > 0 {
			return changed, nil
		}
		known, fresh = now, func(disk.Stamp) bool { return true }
		if follow(watcher, now.folders) {
			continue // something may have changed before its folder was watched
		}
		if err := settle(ctx, watcher, max(pollInterval, 50*time.Since(start))); err != nil {
			return nil, err
		}
	}
}

// unseenSince tells, of a file that the mark lacks, whether it changed after the mark was taken.
func (m *Mark) unseenSince(s disk.Stamp) bool {
	const tick = 10 * time.Millisecond // the kernel stamps files from a coarse clock
	if s == (disk.Stamp{}) {
		return m.scope.Arrivals // or else the mark did not look
	}
	return m.at.Add(-tick).UnixNano() <= s.Changed && s.Changed <= time.Now().UnixNano()
}

// follow watches the folders, and reports whether any is new. Folders are watched,
// not files, since an editor that saves by renaming leaves a file's watch behind.
func follow(watcher *fsnotify.Watcher, folders []string) (added bool) {
	before := len(watcher.WatchList())
	for _, folder := range folders {
		_ = watcher.Add(folder) // polling covers one that cannot be watched
	}
	return len(watcher.WatchList()) > before
}

// settle waits for an event and then for quiet, or else for the time to poll.
func settle(ctx context.Context, watcher *fsnotify.Watcher, poll time.Duration) error {
	timer := time.NewTimer(poll)
	defer timer.Stop()
	var deadline <-chan time.Time
	for {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-timer.C:
			return nil
		case <-deadline:
			return nil
		case <-watcher.Events:
		case <-watcher.Errors: // events were lost, and the survey will tell what they were
		}
		if timer.Reset(quiet); deadline == nil {
			deadline = time.After(patience)
		}
	}
}
