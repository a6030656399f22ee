// Package evidence keeps the record of a benchmark: attempts, the actions that
// they cite, and the state of each slot. Records live in SQLite and large files
// in a content store beside it.
//
// Readers ([Read]) see one committed state and change nothing. Writers ([Open])
// take turns, and write only through their [Turn].
package evidence

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"metewand/cache/cas"
	"metewand/cache/disk"
)

// These are the milliseconds for which SQLite waits on a lock. Only one who
// waits for a turn is impatient, so as to notice an interruption.
const (
	patientTimeout   = "30000"
	impatientTimeout = "100"
)

const indexWait = 3 * time.Second

// The log may grow to 64 MiB between checkpoints, so that the pages of the
// indexes, which every commit touches, are seldom copied.
const writerSettings = `PRAGMA synchronous = FULL; PRAGMA fullfsync = ON; PRAGMA cache_size = -16384;
	PRAGMA wal_autocheckpoint = 16384; PRAGMA journal_size_limit = 67108864`

// A Store is an open evidence folder. It is safe for concurrent use. One process
// must not hold a reader and a writer of the same folder, since SQLite would give
// them one handle on the log's index; a writer can do all that a reader can.
type Store struct {
	dir       string
	artifacts *cas.Store
	reader    bool
	// release undoes what opening did, once the database is closed.
	release func() error

	mu     sync.Mutex
	db     *database
	writes int64 // the store's count of writes when we last looked
}

func newStore(dir string) (*Store, error) {
	dir, err := filepath.Abs(dir)
	return &Store{dir: dir, artifacts: cas.New(filepath.Join(dir, artifactsDir)), release: func() error { return nil }}, err
}

// Open opens the evidence in dir for writing, and creates it if need be.
func Open(dir string) (*Store, error) {
	s, err := newStore(dir)
	if err == nil {
		err = s.openWriter()
	}
	if err != nil {
		return nil, describe(dir, errors.Join(err, s.close()))
	}
	return s, nil
}

func (s *Store) openWriter() (err error) {
	if err := disk.MkdirAll(s.dir); err != nil {
		return err
	}
	if name := networkFilesystem(s.dir); name != "" {
		return fmt.Errorf("it is on a network filesystem (%s), where SQLite cannot keep it safe; "+
			"choose an --output-dir on a local disk, and share results with `metewand archive` or --remote-cache", name)
	}
	if err := unix.Access(s.dir, unix.W_OK); err != nil {
		return fmt.Errorf("cannot write: %w", err)
	}
	folder, err := lockFolder(s.dir, unix.LOCK_SH)
	if err != nil {
		return err
	}
	s.release = folder.Close
	if err := ensureDatabase(s.dir); err != nil {
		return err
	}
	if s.db, err = connect(s.path(), "mode=rw"); err != nil {
		return err
	}
	if err := s.db.keepLog(); err != nil {
		return err
	}
	if err := s.db.checkFormat(); err != nil {
		return err
	}
	if err := s.db.control(writerSettings); err != nil {
		return err
	}
	current, err := s.db.lease()
	s.writes = current.writes
	return err
}

// lockFolder keeps the database from being replaced under its writers, who all share this lock.
func lockFolder(dir string, how int) (*os.File, error) {
	folder, err := os.Open(dir)
	if err != nil {
		return nil, err
	}
	if err := unix.Flock(int(folder.Fd()), how); err != nil {
		return nil, errors.Join(err, folder.Close())
	}
	return folder, nil
}

func (s *Store) path() string { return filepath.Join(s.dir, databaseFile) }

// Close releases the store.
func (s *Store) Close() error { return describe(s.dir, s.close()) }

func (s *Store) close() (err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.db != nil {
		err = s.db.close()
	}
	err = errors.Join(err, s.release())
	s.db, s.release = nil, func() error { return nil }
	return err
}

// Artifacts holds the files that are not inline: the outputs and snapshots of
// measurements, and the log of any action. Publish them during the turn that commits them.
func (s *Store) Artifacts() *cas.Store { return s.artifacts }

// rollback ends a transaction. It fails only where SQLite has ended it already.
func (db *database) rollback() { _ = db.control("ROLLBACK") }
