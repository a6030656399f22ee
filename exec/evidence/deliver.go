package evidence

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"metewand/cache/disk"
	"metewand/rules/diag"
)

// Deliver writes a file that is made from the evidence. The file appears whole
// or not at all, and never in place of the evidence itself. A pipe or a device
// is written directly, and a link is followed.
func (s *Store) Deliver(path string, write func(io.Writer) error) error {
	info, err := os.Stat(path)
	switch {
	case err == nil && info.IsDir():
		return diag.Errorf("bad_destination", "%s is a folder; name a file", path)
	case err == nil && !info.Mode().IsRegular():
		stream, err := os.OpenFile(path, os.O_WRONLY, 0)
		if err != nil {
			return err
		}
		return errors.Join(buffered(stream, write), stream.Close())
	}
	if path, err = s.Destination(path); err != nil {
		return err
	}
	if err := disk.MkdirAll(filepath.Dir(path)); err != nil {
		return fmt.Errorf("cannot write %s: %w", path, err)
	}
	file, err := disk.CreateTemp(filepath.Dir(path), 0o666)
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", path, err)
	}
	defer file.Discard()
	if err := buffered(file, write); err != nil {
		return err
	}
	return file.Commit(path)
}

// Destination follows a link, and refuses a path that is the store's own to overwrite or remove.
func (s *Store) Destination(path string) (string, error) {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	if s.reserves(path) {
		return "", diag.Errorf("bad_destination", "%s is part of the evidence; choose another name", path)
	}
	return path, nil
}

func buffered(out io.Writer, write func(io.Writer) error) error {
	buffer := bufio.NewWriterSize(out, 256<<10)
	if err := write(buffer); err != nil {
		return err
	}
	return buffer.Flush()
}

// reserves reports whether path is, or lies below, one of the store's own names.
func (s *Store) reserves(path string) bool {
	folder, err := os.Stat(s.dir)
	if err != nil {
		return false
	}
	for path, _ = filepath.Abs(path); path != filepath.Dir(path); path = filepath.Dir(path) {
		if parent, err := os.Stat(filepath.Dir(path)); err == nil && os.SameFile(parent, folder) {
			name := filepath.Base(path)
			return strings.HasPrefix(name, databaseFile) || name == artifactsDir || name == turnsDir || name == damagedDir
		}
	}
	return false
}

func writeNew(path string, content io.Reader) error {
	file, err := disk.Create(path, 0o666)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return errors.Join(err, file.Close())
}
