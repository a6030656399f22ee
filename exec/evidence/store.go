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
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"time"

	"golang.org/x/sys/unix"
	codes "modernc.org/sqlite/lib"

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

// Read opens the evidence in dir as it is now, and changes no byte of it.
func Read(dir string) (*Store, error) {
	s, err := newStore(dir)
	if _, missing := os.Stat(s.path()); errors.Is(missing, fs.ErrNotExist) {
		return nil, fmt.Errorf("there is %w in %s; run `metewand build`, or name its folder with --output-dir", ErrNoEvidence, dir)
	}
	if err == nil {
		err = s.openReader()
	}
	if err != nil {
		return nil, describe(dir, errors.Join(err, s.close()))
	}
	return s, nil
}

// openReader tries again where a writer has just begun to rebuild the log's
// index, which SQLite tells a reader that may not help as "read-only".
func (s *Store) openReader() error {
	s.reader = true
	for deadline := time.Now().Add(indexWait); ; time.Sleep(pollPeriod) {
		err := s.connectReader()
		if sqliteCode(err) != codes.SQLITE_READONLY || time.Now().After(deadline) {
			return err
		}
		if err := s.close(); err != nil {
			return err
		}
	}
}

func (s *Store) connectReader() error {
	path, options, err := s.readableFile()
	if err != nil {
		return err
	}
	if s.db, err = connect(path, options); err != nil {
		return err
	}
	if err := s.db.control("PRAGMA trusted_schema = OFF; PRAGMA cache_size = -16384; BEGIN"); err != nil {
		return err
	}
	return s.db.checkFormat() // the first read, which fixes the state that we see
}

// readableFile chooses how to read without writing. SQLite would create the log
// and its index where a copy or another program has dropped them.
func (s *Store) readableFile() (path, options string, err error) {
	path = s.path()
	// A kill can leave a log of only its header, on which a reader that may not write the index retries until it fails.
	const logHeader = 32
	switch size := disk.Size(path + logSuffix); {
	case size != logHeader && exists(path+logSuffix) && exists(path+indexSuffix) && networkFilesystem(s.dir) == "":
		return path, "mode=ro&readonly_shm=1", nil
	case size <= logHeader:
		before, err := disk.StampOf(path)
		s.release = func() error { return checkUnchanged(path, before) }
		return path, "mode=ro&immutable=1", err
	}
	scratch, err := os.MkdirTemp("", "metewand-evidence-")
	if err != nil {
		return "", "", err
	}
	s.release = func() error { return disk.RemoveAll(scratch) }
	replica := filepath.Join(scratch, databaseFile)
	return replica, "mode=ro", errors.Join(copyFile(replica, path), copyFile(replica+logSuffix, path+logSuffix))
}

// checkUnchanged stands in for the locks that a reader of a bare database cannot take.
func checkUnchanged(path string, before disk.Stamp) error {
	if after, err := disk.StampOf(path); err != nil || after != before {
		return errors.New("it changed while it was read; try again")
	}
	return nil
}

func copyFile(to, from string) error {
	source, err := disk.OpenRegular(from)
	if err != nil {
		return err
	}
	return errors.Join(writeNew(to, source), source.Close())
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

// view runs read on one committed state.
func view[T any](s *Store, read func(*database) (T, error)) (result T, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case s.db == nil:
		err = fs.ErrClosed
	case s.reader:
		result, err = read(s.db)
	default:
		if err = s.db.control("BEGIN"); err == nil {
			result, err = read(s.db)
			s.db.rollback()
		}
	}
	return result, describe(s.dir, err)
}

// rollback ends a transaction. It fails only where SQLite has ended it already.
func (db *database) rollback() { _ = db.control("ROLLBACK") }
