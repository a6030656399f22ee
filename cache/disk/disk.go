// Package disk holds the file primitives that every store writes through, so
// that durability is got right once and every step of it can be made to fail.
package disk

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// An Op is a kind of step at which a fault can be injected. See [Step].
type Op string

// The kinds of step.
const (
	OpWrite  Op = "write"
	OpSync   Op = "sync"
	OpRename Op = "rename"
)

// TempPrefix starts the name of every file that is still being written.
const TempPrefix = ".tmp-"

// TempName returns a path in dir that no other process, on any host, will choose.
func TempName(dir string) string { return filepath.Join(dir, TempPrefix+rand.Text()) }

// WriteFile replaces path atomically and durably.
func WriteFile(path string, data []byte, perm fs.FileMode) error {
	file, err := CreateTemp(filepath.Dir(path), perm)
	if err != nil {
		return err
	}
	defer file.Discard()
	if _, err := file.Write(data); err != nil {
		return err
	}
	return file.Commit(path)
}

// Rename moves a file or a folder, and makes its new name durable.
func Rename(from, to string) error {
	if err := Step(OpRename, to); err != nil {
		return err
	}
	if err := os.Rename(from, to); err != nil {
		return err
	}
	return Sync(filepath.Dir(to))
}

// Sync makes durable the bytes of a file, or the names in a folder.
func Sync(path string) error {
	file, err := OpenFile(path, os.O_RDONLY, 0)
	if err != nil {
		return err
	}
	return errors.Join(file.Sync(), file.Close())
}

// MkdirAll makes a folder and its parents, durably.
func MkdirAll(dir string) error {
	if info, err := os.Stat(dir); err == nil && info.IsDir() {
		return nil
	}
	parent := filepath.Dir(dir)
	if parent != dir {
		if err := MkdirAll(parent); err != nil {
			return err
		}
	}
	if err := Step(OpWrite, dir); err != nil {
		return err
	}
	// MkdirAll, unlike Mkdir, accepts that another process was quicker.
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	return Sync(parent)
}

// RemoveAll is [os.RemoveAll] for trees that may hold read-only folders.
func RemoveAll(path string) error {
	if os.RemoveAll(path) == nil {
		return nil
	}
	// A folder that cannot be opened up fails the second attempt, which names it.
	_ = filepath.WalkDir(path, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = os.Chmod(path, 0o700)
		}
		return nil
	})
	return os.RemoveAll(path)
}

// Size returns the bytes in the files at or below path, as far as they can be read.
func Size(path string) (size int64) {
	_ = filepath.WalkDir(path, func(_ string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			if info, err := entry.Info(); err == nil {
				size += info.Size()
			}
		}
		return nil
	})
	return size
}

// OpenRegular opens a file for reading. It refuses anything else, without
// blocking as the opening of a named pipe would.
func OpenRegular(path string) (*os.File, error) {
	file, err := os.OpenFile(path, os.O_RDONLY|unix.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	info, err := file.Stat()
	if err == nil && !info.Mode().IsRegular() {
		err = &fs.PathError{Op: "open", Path: path, Err: ErrNotRegular}
	}
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}

// ErrNotRegular is the cause of the error for a folder, pipe or device.
var ErrNotRegular = errors.New("not a regular file")
