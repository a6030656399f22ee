package home

import (
	"io/fs"
	"os"
	"path/filepath"
)

// Remove deletes a tree, even where a worker has made parts of it read-only.
func Remove(path string) error {
	if os.RemoveAll(path) == nil {
		return nil
	}
	// What cannot be opened up is reported by the second removal.
	_ = filepath.WalkDir(path, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = os.Chmod(path, 0o700)
		}
		return nil
	})
	return os.RemoveAll(path)
}
