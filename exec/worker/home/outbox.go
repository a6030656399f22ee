package home

import (
	"errors"
	"os"

	"metewand/cache/disk"
)

// ErrNotFolder says that a worker has put something else in the place of a folder.
var ErrNotFolder = errors.New("it is no longer a folder")

// An Outbox is a folder that is empty at the start of each call. It stays in
// place while calls write nothing to it, which then costs them one lstat.
type Outbox struct {
	Path  string
	empty Mark
}

// NewOutbox makes the folder.
func NewOutbox(path string) (*Outbox, error) {
	box := &Outbox{Path: path}
	return box, box.renew()
}

func (b *Outbox) renew() (err error) {
	if err := os.Mkdir(b.Path, 0o755); err != nil {
		return err
	}
	b.empty, err = NewMark(b.Path)
	return err
}

// Touched reports whether anything may have been written.
func (b *Outbox) Touched() bool { return !b.empty.Intact() }

// MoveTo gives away the folder and makes an empty one.
func (b *Outbox) MoveTo(target string) error {
	if err := Move(target, b.Path); err != nil {
		return err
	}
	return b.renew()
}

// Clear drops whatever has been written.
func (b *Outbox) Clear() error {
	if !b.Touched() {
		return nil
	}
	if err := disk.RemoveAll(b.Path); err != nil {
		return err
	}
	return b.renew()
}

// Move renames a folder that a worker has had its hands on.
func Move(target, source string) error {
	if info, err := os.Lstat(source); err != nil || !info.IsDir() {
		return ErrNotFolder
	}
	if err := os.Chmod(source, 0o755); err != nil {
		return err
	}
	return os.Rename(source, target)
}
