package disk

import (
	"errors"
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestWriteFileReplacesAndLeavesNothingElse(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "a", "b")
	check(t, MkdirAll(dir))
	path := filepath.Join(dir, "file")
	check(t, WriteFile(path, []byte("old"), 0o444))
	check(t, WriteFile(path, []byte("new"), 0o444))
	abandoned, err := CreateTemp(dir, 0o666)
	check(t, err)
	abandoned.Discard()
	text, _ := os.ReadFile(path)
	if entries, _ := os.ReadDir(dir); string(text) != "new" || len(entries) != 1 {
		t.Errorf("the file holds %q, in a folder of %v", text, entries)
	}
	check(t, os.Chmod(dir, 0o555))
	check(t, RemoveAll(filepath.Dir(dir)))
}

func TestLock(t *testing.T) {
	path := filepath.Join(t.TempDir(), "lock")
	lock, err := TryLock(path)
	check(t, err)
	if _, err := TryLock(path); !errors.Is(err, ErrLocked) || !Locked(path) {
		t.Errorf("a second lock gave %v", err)
	}
	check(t, lock.Unlock())
	if Locked(path) {
		t.Error("still locked")
	}
}

func TestOpenRegularDoesNotWaitForAPipe(t *testing.T) {
	path := filepath.Join(t.TempDir(), "pipe")
	check(t, syscall.Mkfifo(path, 0o666))
	if _, err := OpenRegular(path); !errors.Is(err, ErrNotRegular) {
		t.Errorf("got %v", err)
	}
}

func TestSettled(t *testing.T) {
	now := time.Now()
	for _, c := range []struct {
		modified, changed time.Duration
		want              bool
	}{
		{-time.Minute, -time.Minute, true},
		{-time.Minute, -time.Second, false},
		{-time.Second, -time.Minute, false},
		{time.Second, -time.Minute, false},
		{24 * time.Hour, -time.Minute, true},
	} {
		stamp := Stamp{Modified: now.Add(c.modified).UnixNano(), Changed: now.Add(c.changed).UnixNano()}
		if stamp.Settled(now) != c.want {
			t.Errorf("%+v does not hold", c)
		}
	}
}
