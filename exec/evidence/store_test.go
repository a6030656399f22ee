package evidence_test

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"metewand/exec/evidence"
	"metewand/exec/evidence/evidencetest"
	"metewand/graph"
)

// fingerprint describes every name, byte and time of modification in a folder.
func fingerprint(t *testing.T, dir string) map[string]string {
	t.Helper()
	files := map[string]string{}
	check(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		var data []byte
		if !entry.IsDir() {
			data, err = os.ReadFile(path)
		}
		files[path] = fmt.Sprint(info.ModTime(), graph.Sum(data))
		return err
	}))
	return files
}

func copyOf(t *testing.T, dir string) string {
	t.Helper()
	replica := filepath.Join(t.TempDir(), "copy")
	check(t, os.CopyFS(replica, os.DirFS(dir)))
	return replica
}

func TestReadersChangeNothing(t *testing.T) {
	lab := evidencetest.New(t)
	batches := lab.Fill(lab.Declare(3, "a"))
	crashed, crashedBare := copyOf(t, lab.Dir), copyOf(t, lab.Dir)
	lab.Close()
	bare := copyOf(t, lab.Dir)
	check(t, errors.Join(os.Remove(filepath.Join(crashedBare, "evidence.db-shm")),
		os.Remove(filepath.Join(bare, "evidence.db-shm")), os.Remove(filepath.Join(bare, "evidence.db-wal"))))

	for name, dir := range map[string]string{"closed": lab.Dir, "crashed": crashed, "without its index": crashedBare, "without its log": bare} {
		before := fingerprint(t, dir)
		store, err := evidence.Read(dir)
		check(t, err)
		same(t, name, len(evidencetest.Rows(t, store, evidence.Query{})), 3)
		_, err = store.Explain(batches[0].Attempts[0].ID.String())
		check(t, err)
		_, err = store.Archive(t.Context(), filepath.Join(t.TempDir(), "a.tar.zst"))
		check(t, err)
		check(t, store.Close())
		same(t, name, verify(t, dir).OK(), true)
		same(t, name, fingerprint(t, dir), before)
	}
}

func TestNoEvidenceIsSaidAndNotCreated(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "none")
	_, err := evidence.Read(dir)
	same(t, "the error", errors.Is(err, evidence.ErrNoEvidence), true)
	_, err = os.Stat(dir)
	same(t, "the folder is absent", errors.Is(err, fs.ErrNotExist), true)
}

func TestANewerStoreIsRefusedAndLeftAlone(t *testing.T) {
	lab := evidencetest.New(t)
	check(t, lab.Store.Tamper("PRAGMA user_version = 2"))
	lab.Close()
	path := filepath.Join(lab.Dir, "evidence.db")
	before := fingerprint(t, path)
	_, err := evidence.Open(lab.Dir)
	wantError(t, err, "newer metewand")
	_, err = evidence.Read(lab.Dir)
	wantError(t, err, "newer metewand")
	_, err = evidence.Verify(t.Context(), lab.Dir, nil)
	wantError(t, err, "newer metewand")
	same(t, "the database", fingerprint(t, path), before)
}

func TestAFullDatabaseLosesNothingAndGoesOn(t *testing.T) {
	lab := evidencetest.New(t)
	candidate := lab.Declare(200, "a")[0]
	lab.Commit(lab.Measure(candidate, 0, "{}"))
	var rest []evidence.Batch
	for i := 1; i < 200; i++ {
		rest = append(rest, lab.Measure(candidate, i, "{}"))
	}
	check(t, lab.Store.Tamper("PRAGMA max_page_count = 1"))
	wantError(t, lab.Turn.Commit(evidencetest.Join(rest...)), "the disk is full")
	same(t, "kept", lab.Slots().Accepted, 1)
	check(t, lab.Store.Tamper("PRAGMA max_page_count = 100000"))
	lab.Commit(rest...)
	lab.Close()
	same(t, "whole", verify(t, lab.Dir).OK(), true)
}

func TestALogThatWasCutAfterItsHeaderIsRead(t *testing.T) {
	lab := evidencetest.New(t)
	lab.Fill(lab.Declare(2, "a"))
	path := filepath.Join(lab.Dir, "evidence.db-wal")
	log, err := os.ReadFile(path)
	check(t, err)
	lab.Close()
	check(t, os.WriteFile(path, log[:32], 0o644))
	store, err := evidence.Read(lab.Dir)
	check(t, err)
	same(t, "rows", len(evidencetest.Rows(t, store, history)), 2)
	check(t, store.Close())
}
