package evidence

import (
	"errors"
	"io/fs"

	"metewand/cache/cas"
	"metewand/cache/disk"
	"metewand/graph"
	"metewand/rules/record"
)

// A writer is one transaction, with the records that it has at hand.
type writer struct {
	*database
	artifacts *cas.Store
	lease     lease
	before    int64 // the database's count of changes at the start

	// keepFirst makes a stored record win over another of the same identity, as it must over an archive's.
	keepFirst  bool
	actions    map[graph.ID]*record.Action
	attempts   map[attemptKey]*record.Attempt
	candidates map[graph.ID]*candidateRow
	unsealed   map[int64]bool // experiments
}

func (w *writer) dirty() bool { return w.changes != w.before }

// transact commits what change writes. If that is nothing, the disk is not touched.
func (s *Store) transact(timeout string, change func(*writer) error) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.db == nil {
		return fs.ErrClosed
	}
	if err := s.db.begin(timeout); err != nil {
		return err
	}
	w := &writer{database: s.db, artifacts: s.artifacts, before: s.db.changes, unsealed: map[int64]bool{}}
	w.forget()
	err := s.apply(w, change)
	if err != nil {
		s.db.rollback()
		s.db.shared = sharedCache{}
	}
	return err
}

func (db *database) begin(timeout string) error {
	if timeout == patientTimeout {
		return db.control("BEGIN IMMEDIATE")
	}
	err := db.control("PRAGMA busy_timeout = " + timeout + "; BEGIN IMMEDIATE")
	return errors.Join(err, db.control("PRAGMA busy_timeout = "+patientTimeout))
}

func (s *Store) apply(w *writer, change func(*writer) error) (err error) {
	before, err := s.db.lease()
	if err != nil {
		return err
	}
	if before.writes != s.writes {
		s.db.shared = sharedCache{} // another writer may have swept what we stored
	}
	w.lease = before
	if err := change(w); err != nil {
		return err
	}
	if w.dirty() {
		w.lease.writes++
	} else if w.lease.holder == before.holder && w.lease.journaled == before.journaled {
		return w.control("ROLLBACK")
	}
	if err := w.finish(s.path()); err != nil {
		return err
	}
	s.writes = w.lease.writes
	return nil
}

// finish commits, between the steps at which a test can inject a fault.
func (w *writer) finish(path string) error {
	for experiment := range w.unsealed {
		if err := w.exec("UPDATE experiments SET seal = NULL WHERE id = ? AND seal NOT NULL", experiment); err != nil {
			return err
		}
	}
	err := w.exec("UPDATE lease SET holder = ?, writes = ?, attempts = ?, journaled = ?, unfinished = ?",
		w.lease.holder, w.lease.writes, w.lease.attempts, w.lease.journaled, w.lease.unfinished)
	if err != nil {
		return err
	}
	if err := disk.Step(disk.OpWrite, path); err != nil {
		return err
	}
	if err := w.control("COMMIT"); err != nil {
		return err
	}
	return disk.Step(disk.OpSync, path)
}

// forget drops the records at hand, which bounds the memory of a long transaction.
func (w *writer) forget() {
	w.actions = map[graph.ID]*record.Action{}
	w.attempts = map[attemptKey]*record.Attempt{}
	w.candidates = map[graph.ID]*candidateRow{}
}
