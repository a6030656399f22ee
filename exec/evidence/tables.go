package evidence

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"metewand/cache/disk"
)

// The names within an evidence folder.
const (
	databaseFile = "evidence.db"
	logSuffix    = "-wal"
	indexSuffix  = "-shm"
	artifactsDir = "artifacts"
	turnsDir     = "turns"
	damagedDir   = "damaged"
	creationLock = "create.lock"
)

const (
	formatVersion = 1
	applicationID = 0x6d776576 // "mwev"
)

// Every body is closed by a checksum or named by its digest. Attempts and slots
// are clustered by candidate and repetition, so that a commit touches few pages.
const tables = `
CREATE TABLE lease (holder TEXT, writes INT, attempts INT, journaled INT, unfinished BLOB);
INSERT INTO lease VALUES ('', 0, 0, 0, x'');
CREATE TABLE experiments (id INTEGER PRIMARY KEY, name TEXT, active INT, body BLOB, seal BLOB);
CREATE TABLE candidates (id INTEGER PRIMARY KEY, digest BLOB UNIQUE, experiment INT, position INT, planned INT, elapsed INT, body BLOB);
CREATE INDEX plan ON candidates (experiment, position);
CREATE TABLE slots (candidate INT, origin INT, repetition INT, body BLOB, PRIMARY KEY (candidate, origin, repetition)) WITHOUT ROWID;
CREATE TABLE attempts (candidate INT, repetition INT, id INT, age INT, standing INT, body BLOB, PRIMARY KEY (candidate, repetition, id)) WITHOUT ROWID;
CREATE TABLE actions (age INTEGER PRIMARY KEY, high INT, low INT, recipe INT, key INT, common INT, damaged INT, body BLOB, UNIQUE (high, low));
CREATE INDEX action_keys ON actions (recipe, key);
CREATE TABLE recipes (id INTEGER PRIMARY KEY, body BLOB);
CREATE TABLE footprints (id INTEGER PRIMARY KEY, body BLOB);
CREATE TABLE shared (id INTEGER PRIMARY KEY, body BLOB);
`

// ensureDatabase creates the database, whole or not at all, unless it exists.
func ensureDatabase(dir string) error {
	path := filepath.Join(dir, databaseFile)
	for !exists(path) {
		lock, err := disk.TryLock(filepath.Join(dir, creationLock))
		if errors.Is(err, disk.ErrLocked) {
			time.Sleep(time.Millisecond)
			continue
		}
		if err != nil {
			return err
		}
		if !exists(path) {
			err = createDatabase(path)
		}
		return errors.Join(err, os.Remove(filepath.Join(dir, creationLock)), lock.Unlock())
	}
	return nil
}

func createDatabase(path string) (err error) {
	draft := disk.TempName(filepath.Dir(path))
	defer func() { err = errors.Join(err, disk.RemoveAll(draft)) }()
	if err := disk.Step(disk.OpWrite, path); err != nil {
		return err
	}
	db, err := connect(draft, "mode=rwc")
	if err != nil {
		return err
	}
	// Nothing refers to the draft, so one sync at the end does for all of SQLite's.
	err = db.control(fmt.Sprintf(`PRAGMA synchronous = OFF; PRAGMA journal_mode = OFF; BEGIN;
		PRAGMA application_id = %d; PRAGMA user_version = %d; %s COMMIT; PRAGMA journal_mode = WAL`,
		applicationID, formatVersion, tables))
	if err := errors.Join(err, db.close()); err != nil {
		return err
	}
	// The log of a database that was deleted must not be replayed into this one.
	if err := errors.Join(disk.Sync(draft), disk.RemoveAll(path+logSuffix), disk.RemoveAll(path+indexSuffix)); err != nil {
		return err
	}
	return disk.Rename(draft, path)
}

func (db *database) checkFormat() error {
	var application, version int
	if _, err := db.first("PRAGMA application_id", nil, &application); err != nil {
		return err
	}
	if _, err := db.first("PRAGMA user_version", nil, &version); err != nil {
		return err
	}
	switch {
	case version > formatVersion:
		return fmt.Errorf("%w (format %d, and this one reads %d); upgrade metewand, or choose another --output-dir",
			errNewer, version, formatVersion)
	case application != applicationID || version < 1:
		return damaged(databaseFile, errors.New("it is not a metewand database"))
	}
	return nil
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
