// Package home makes the private folders of workers, and keeps what one call
// writes there from the next.
package home

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// Copy adds writable copies of the files below source to target, replacing any
// of the same name. Links would be cheaper, but a write would reach the source.
func Copy(target, source string) error {
	tree := os.DirFS(source)
	return fs.WalkDir(tree, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if entry.IsDir() {
			return os.MkdirAll(filepath.Join(target, name), 0o755)
		}
		return copyFile(filepath.Join(target, name), filepath.Join(source, name))
	})
}

func copyFile(target, source string) (err error) {
	from, err := os.Open(source)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, from.Close()) }()
	info, err := from.Stat()
	if err != nil {
		return err
	}
	if err := os.Remove(target); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	to, err := os.OpenFile(target, os.O_WRONLY|os.O_CREATE|os.O_EXCL, info.Mode().Perm()|0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(to, from)
	return errors.Join(err, to.Close())
}
