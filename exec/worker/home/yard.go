package home

import (
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"

	"golang.org/x/sys/unix"

	"metewand/cache/disk"
)

const (
	yardPrefix = "pool-"
	// lowWater is the free space under which a disk counts as full: a failed
	// write may have left a few blocks, or been cleaned up.
	lowWater = 1 << 20
)

// A Yard is the folder of one pool. It is locked while the pool lives, so that
// the next one can tell what a killed engine has left behind.
type Yard struct {
	Path  string
	lock  *os.File
	count atomic.Int64
}

// NewYard makes a yard in parent, and removes those that nobody holds.
func NewYard(parent string) (*Yard, error) {
	parent, err := filepath.Abs(parent)
	if err == nil {
		err = os.MkdirAll(parent, 0o755)
	}
	if err == nil { // so that a worker's getcwd agrees with the paths that it is sent
		parent, err = filepath.EvalSymlinks(parent)
	}
	if err != nil {
		return nil, err
	}
	// A new yard is not locked yet, so nobody may sweep meanwhile.
	turn, err := lock(parent, unix.LOCK_EX)
	if err != nil {
		return nil, err
	}
	defer func() { _ = turn.Close() }()
	sweep(parent)
	path, err := os.MkdirTemp(parent, yardPrefix)
	if err != nil {
		return nil, err
	}
	held, err := lock(path, unix.LOCK_EX)
	return &Yard{Path: path, lock: held}, err
}

// lock goes without a lock on a filesystem that has none, unless asked not to wait.
func lock(path string, how int) (*os.File, error) {
	folder, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	for err = unix.EINTR; errors.Is(err, unix.EINTR); {
		err = unix.Flock(int(folder.Fd()), how)
	}
	if err != nil && how&unix.LOCK_NB != 0 {
		return nil, errors.Join(err, folder.Close())
	}
	return folder, nil
}

// sweep leaves for another time what it cannot remove.
func sweep(parent string) {
	names, _ := list(parent)
	for _, name := range names {
		if !strings.HasPrefix(name, yardPrefix) {
			continue
		}
		if held, err := lock(filepath.Join(parent, name), unix.LOCK_EX|unix.LOCK_NB); err == nil {
			_ = errors.Join(disk.RemoveAll(held.Name()), held.Close())
		}
	}
}

// NewPath returns a path in the yard that has never been used.
func (y *Yard) NewPath() string { return filepath.Join(y.Path, strconv.FormatInt(y.count.Add(1), 10)) }

// Full reports whether the yard's disk has run out of blocks or inodes.
func (y *Yard) Full() bool {
	var disk unix.Statfs_t
	if unix.Statfs(y.Path, &disk) != nil {
		return false
	}
	free := disk.Bavail
	if os.Geteuid() == 0 {
		free = disk.Bfree
	}
	return disk.Blocks > 0 && free*uint64(disk.Bsize) < lowWater || disk.Files > 0 && disk.Ffree == 0
}

// Close removes the yard.
func (y *Yard) Close() error { return errors.Join(disk.RemoveAll(y.Path), y.lock.Close()) }
