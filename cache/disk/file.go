package disk

import (
	"errors"
	"io/fs"
	"os"
	"syscall"
)

// A File is a file whose writes and syncs pass through [Step].
type File struct {
	file      *os.File
	committed bool
}

// OpenFile is [os.OpenFile].
func OpenFile(path string, flag int, perm fs.FileMode) (*File, error) {
	file, err := os.OpenFile(path, flag, perm)
	if err != nil {
		return nil, err
	}
	return &File{file: file}, nil
}

// Create makes a file that must not exist yet.
func Create(path string, perm fs.FileMode) (*File, error) {
	return OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, perm)
}

// CreateTemp starts a file in dir that appears whole or not at all: defer
// [File.Discard], write, and [File.Commit].
func CreateTemp(dir string, perm fs.FileMode) (*File, error) { return Create(TempName(dir), perm) }

// Name returns the path at which f was opened.
func (f *File) Name() string { return f.file.Name() }

func (f *File) Write(data []byte) (int, error) {
	if err := Step(OpWrite, f.Name()); err != nil {
		return 0, err
	}
	return f.file.Write(data)
}

// Sync makes what was written durable, where the filesystem can.
func (f *File) Sync() error {
	if err := Step(OpSync, f.Name()); err != nil {
		return err
	}
	err := f.file.Sync()
	if errors.Is(err, syscall.EINVAL) || errors.Is(err, errors.ErrUnsupported) {
		return nil // some network filesystems cannot sync a folder
	}
	return err
}

// Close closes f without syncing it.
func (f *File) Close() error { return f.file.Close() }

// Commit syncs and closes f, and durably renames it to path.
func (f *File) Commit(path string) error {
	if err := errors.Join(f.Sync(), f.Close()); err != nil {
		return err
	}
	err := Rename(f.Name(), path)
	f.committed = err == nil
	return err
}

// Discard closes and removes f, unless it was committed. It is best effort:
// what it leaves behind is garbage that nothing refers to.
func (f *File) Discard() {
	if !f.committed {
		_ = f.Close()
		_ = os.Remove(f.Name())
	}
}
