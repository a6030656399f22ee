// Package folder gives the pure rules a folder on disk to write a value into.
package folder

import (
	"errors"
	"io"
	"os"
	"path/filepath"

	"metewand/rules/value"
)

// A Sink is the path of an existing folder, as a [value.Sink].
type Sink string

// Create starts a file in the folder, replacing any of that name.
func (s Sink) Create(name string) (io.WriteCloser, error) {
	path := filepath.Join(string(s), name)
	// A worker may have left a link here, which must not be written through.
	if err := os.Remove(path); err != nil && !errors.Is(err, os.ErrNotExist) {
		return nil, err
	}
	return os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
}

// Scratch returns a nameless file on the folder's disk, since /tmp may be memory.
func (s Sink) Scratch() (value.Scratch, error) {
	file, err := os.CreateTemp(string(s), ".scratch-")
	if err != nil {
		return nil, err
	}
	if err := os.Remove(file.Name()); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}
