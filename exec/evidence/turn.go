package evidence

import (
	"context"
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"sync/atomic"
	"time"

	codes "modernc.org/sqlite/lib"

	"metewand/cache/disk"
)

// A Turn is the right to write. It is safe for concurrent use.
type Turn struct {
	store    *Store
	ticket   *ticket
	journal  *journal
	changed  bool
	released atomic.Bool
}

// A lease is the one row that fences writers: every write checks, in its own
// transaction, that the holder is still its ticket.
type lease struct {
	holder   string
	writes   int64
	attempts int64 // how many were ever stored, which gives each its age
	// The holder's journal is accounted for up to the entry journaled, but for the unfinished entries.
	journaled  int64
	unfinished []byte
}

func (db *database) lease() (l lease, err error) {
	found, err := db.first("SELECT holder, writes, attempts, journaled, unfinished FROM lease", nil,
		&l.holder, &l.writes, &l.attempts, &l.journaled, &l.unfinished)
	if err == nil && !found {
		err = damaged("the lease", fs.ErrNotExist)
	}
	return l, err
}

func (s *Store) lease() (lease, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.db == nil {
		return lease{}, fs.ErrClosed
	}
	return s.db.lease()
}

// Turn waits until no other writer is at work, and records as interrupted what
// a dead one had started. If it must wait, it tells waiting (which may be nil) for whom.
func (s *Store) Turn(ctx context.Context, waiting func(owner string)) (*Turn, error) {
	return s.turn(ctx, waiting, stallLimit)
}

func (s *Store) turn(ctx context.Context, waiting func(owner string), patience time.Duration) (*Turn, error) {
	t := &Turn{store: s}
	others := &watch{limit: patience, seen: map[string]sighting{}}
	var announced string
	for {
		blocker, err := t.try(others)
		if err == nil && blocker == "" {
			return t, nil
		}
		if err == nil {
			if owner := ownerOf(blocker); waiting != nil && owner != announced {
				announced = owner
				waiting(owner)
			}
			time.Sleep(pollPeriod)
			err = ctx.Err()
		}
		if err != nil {
			if t.ticket != nil {
				err = errors.Join(err, t.ticket.discard())
			}
			return nil, describe(s.dir, err)
		}
	}
}

// try takes the turn, or names the ticket that is in the way.
func (t *Turn) try(others *watch) (blocker string, err error) {
	if t.store.reader {
		return "", errors.New("it was opened for reading")
	}
	if err := t.queue(); err != nil {
		return "", err
	}
	current, err := t.store.lease()
	if err != nil {
		return "", err
	}
	names, err := t.ticket.others()
	if err != nil {
		return "", err
	}
	var gone []string
	for _, name := range names {
		switch {
		case name > t.ticket.name && name != current.holder:
		case !others.alive(t.ticket.pathOf(name)):
			gone = append(gone, name)
		case blocker == "" || name == current.holder:
			blocker = name
		}
	}
	if blocker != "" {
		return blocker, nil
	}
	if blocker, err = t.take(current.holder); blocker != "" || err != nil {
		return blocker, err
	}
	for _, name := range gone {
		_ = disk.RemoveAll(t.ticket.pathOf(name)) // the next turn tries again
	}
	return "", nil
}

// queue draws a ticket, and a new one if ours was taken for dead.
func (t *Turn) queue() (err error) {
	if t.ticket != nil {
		if exists(t.ticket.path) {
			return nil
		}
		err, t.ticket = t.ticket.abandon(), nil
	}
	if err == nil {
		t.ticket, err = drawTicket(filepath.Join(t.store.dir, turnsDir))
	}
	return err
}

// take swaps the lease from the holder that was seen to be gone, and recovers that one's journal.
func (t *Turn) take(from string) (blocker string, err error) {
	t.journal = &journal{path: t.ticket.path}
	err = t.store.transact(impatientTimeout, func(w *writer) error {
		if w.lease.holder != from {
			blocker = w.lease.holder
			return nil
		}
		t.changed = w.lease.writes != t.store.writes
		if from != "" {
			if err := w.interrupt(recoverJournal(t.ticket.pathOf(from), w.lease)); err != nil {
				return err
			}
		}
		t.changed = t.changed || w.dirty()
		w.lease.holder, w.lease.journaled, w.lease.unfinished = t.ticket.name, 0, nil
		return nil
	})
	if sqliteCode(err) == codes.SQLITE_BUSY { // it stalled in the midst of a commit, which must end first
		return from + " (in a commit)", nil
	}
	return blocker, err
}

// Changed reports whether another writer has written since this store's last turn, or since it was opened.
func (t *Turn) Changed() bool { return t.changed }

// Wanted reports whether another writer waits. It reads a folder: ask once for each commit.
func (t *Turn) Wanted() bool {
	names, _ := t.ticket.others() // a fault of the disk shows in the next commit
	return !exists(t.ticket.path) ||
		slices.ContainsFunc(names, func(name string) bool { return disk.Locked(t.ticket.pathOf(name)) })
}

// Release ends the turn, and records as interrupted what was started and never
// committed. A second call does nothing.
func (t *Turn) Release() (err error) {
	if t.released.Load() {
		return nil
	}
	if unfinished, last := t.journal.snapshot(); len(unfinished) > 0 {
		err = t.write(func(w *writer) error {
			w.lease.journaled, w.lease.unfinished = last, nil
			return w.interrupt(unfinished)
		})
	}
	if t.released.Swap(true) {
		return nil
	}
	if err != nil && !errors.Is(err, ErrLeaseLost) {
		return errors.Join(err, t.journal.close(), t.ticket.abandon())
	}
	return describe(t.store.dir, errors.Join(t.journal.close(), t.ticket.discard()))
}

// write runs change in one synced transaction, if the turn is still ours.
func (t *Turn) write(change func(*writer) error) error {
	return describe(t.store.dir, t.store.transact(patientTimeout, func(w *writer) error {
		if t.released.Load() || w.lease.holder != t.ticket.name {
			return ErrLeaseLost
		}
		return change(w)
	}))
}
