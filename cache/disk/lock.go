package disk

import (
	"errors"
	"io/fs"
	"os"

	"golang.org/x/sys/unix"
)

// ErrLocked means that a living process holds the lock.
var ErrLocked = errors.New("locked by another process")

// A Lock is an exclusive flock(2). The kernel releases it when its process
// dies, however that happens, and child processes do not inherit it.
type Lock struct{ file *os.File }

// TryLock locks the file at path, which it creates if need be, or returns [ErrLocked].
func TryLock(path string) (*Lock, error) {
	for {
		file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o666)
		if err != nil {
			return nil, err
		}
		if err := flock(file, unix.LOCK_EX); err != nil {
			return nil, errors.Join(err, file.Close())
		}
		// The last holder may have removed the file, and a lock on that excludes no one.
		held, err := file.Stat()
		if err != nil {
			return nil, errors.Join(err, file.Close())
		}
		if named, err := os.Stat(path); err == nil && os.SameFile(held, named) {
			return &Lock{file}, nil
		}
		if err := file.Close(); err != nil {
			return nil, err
		}
	}
}

// Locked reports whether a living process holds the lock at path. It writes nothing.
func Locked(path string) bool {
	file, err := OpenRegular(path)
	if err != nil {
		return false
	}
	defer file.Close()
	if err := flock(file, unix.LOCK_SH); err != nil {
		return errors.Is(err, ErrLocked)
	}
	_ = flock(file, unix.LOCK_UN) // closing releases it too, only later: see Unlock
	return false
}

// Describe replaces the text of the lock file, for those who wait to read.
func (l *Lock) Describe(text string) error {
	if err := l.file.Truncate(0); err != nil {
		return err
	}
	_, err := l.file.WriteAt([]byte(text), 0)
	return err
}

// Unlock releases the lock. Closing alone would leave it with any child that
// is between fork and exec.
func (l *Lock) Unlock() error { return errors.Join(flock(l.file, unix.LOCK_UN), l.file.Close()) }

func flock(file *os.File, how int) error {
	switch err := unix.Flock(int(file.Fd()), how|unix.LOCK_NB); {
	case err == nil:
		return nil
	case errors.Is(err, unix.EWOULDBLOCK):
		return ErrLocked
	default:
		return &fs.PathError{Op: "lock", Path: file.Name(), Err: err}
	}
}
