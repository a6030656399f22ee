package evidence

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	codes "modernc.org/sqlite/lib"

	"metewand/cache/disk"
)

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
