package slurm

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"time"

	"metewand/cache/disk"
	"metewand/cache/remote"
)

// version is that of every file in the exchange that is not in the remote cache's format.
const version = 1

const lockSuffix = ".lock"

// An exchange is the folder that the submitting host and the nodes share.
type exchange string

func (e exchange) depot() string        { return filepath.Join(string(e), "data") }
func (e exchange) environments() string { return filepath.Join(string(e), "environments") }
func (e exchange) platforms() string    { return filepath.Join(string(e), "platforms") }
func (e exchange) rounds() string       { return filepath.Join(string(e), "rounds") }

// create has Git ignore the folder, unless it holds something else than the environments that a forecast installs.
func (e exchange) create() error {
	entries, _ := os.ReadDir(string(e)) // it may not be there yet
	fresh := len(entries) == 0 || len(entries) == 1 && len(e.installations()) > 0
	err := errors.Join(disk.MkdirAll(e.rounds()), disk.MkdirAll(e.platforms()))
	if err == nil && fresh {
		err = disk.WriteFile(filepath.Join(string(e), ".gitignore"), []byte("*\n"), 0o666)
	}
	if err != nil {
		return fmt.Errorf("cannot use %s, which the nodes must share; name another folder with --slurm-dir: %w", e, err)
	}
	return nil
}

// lock keeps two builds from following the same rounds. It returns nil on a filesystem that has no locks.
func (e exchange) lock(ctx context.Context, owner string, waiting func()) (*disk.Lock, error) {
	for {
		lock, err := disk.TryLock(filepath.Join(string(e), owner+lockSuffix))
		if !errors.Is(err, disk.ErrLocked) {
			return lock, nil
		}
		if waiting(); !pause(ctx, time.Second) {
			return nil, ctx.Err()
		}
	}
}

// openStore opens a folder in the remote cache's format. A busy shared filesystem can stall for minutes.
func openStore(dir string) (*remote.Client, error) {
	return remote.Open((&url.URL{Scheme: "file", Path: dir}).String(), remote.Options{Patience: 15 * time.Minute})
}

// A header starts each JSON file.
type header struct {
	Version int `json:"version"`
}

func writeJSON(path string, value any) error {
	text, err := json.MarshalIndent(value, "", " ")
	if err != nil {
		return err
	}
	return disk.WriteFile(path, text, 0o666)
}

// readJSON reports false for a file that is absent or damaged.
func readJSON(path string, into any) (found bool, err error) {
	text, err := os.ReadFile(path)
	var head header
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return false, nil
	case err != nil:
		return false, err
	case json.Unmarshal(text, &head) == nil && head.Version > version:
		return false, fmt.Errorf("%s was written by a newer metewand; upgrade this one", path)
	}
	return json.Unmarshal(text, into) == nil && head.Version == version, nil
}

// pause reports false if the context ended first.
func pause(ctx context.Context, length time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(length):
		return true
	}
}
