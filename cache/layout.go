package cache

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"metewand/cache/disk"
)

// version is that of the whole folder: its layout, and the keys and values in Pebble.
const version = 1

const versionFormat = "metewand cache %d\n"

// What a cache folder holds.
const (
	versionFile = "cache.version"
	lockFile    = "cache.lock"
	pebbleDir   = "pebble"
	damagedDir  = "pebble.damaged" // the last database that was set aside
	contentDir  = "content"
	foldersDir  = "folders"
	scratchDir  = "scratch"
)

// Exists reports whether dir is a cache, for commands that should not create one.
func Exists(dir string) bool {
	for _, name := range []string{versionFile, lockFile, pebbleDir} {
		if _, err := os.Lstat(filepath.Join(dir, name)); err == nil {
			return true
		}
	}
	return false
}

// claim creates dir, and refuses one that is not ours to ignore in Git and to trim.
func claim(dir string) error {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	if Exists(dir) {
		return checkVersion(dir)
	}
	for _, entry := range entries {
		switch name := entry.Name(); name {
		case "CACHEDIR.TAG", "lost+found", damagedDir, contentDir, foldersDir, scratchDir:
		default:
			if !strings.HasPrefix(name, ".") {
				return fmt.Errorf("it is not a cache, and holds other files such as %q; give --cache-dir a folder of its own", name)
			}
		}
	}
	return nil
}

// checkVersion accepts a version that cannot be read: that is damage, which furnish repairs.
func checkVersion(dir string) error {
	var found int
	if _, err := fmt.Sscanf(readSmall(filepath.Join(dir, versionFile)), versionFormat, &found); err == nil && found > version {
		return fmt.Errorf("it was written by a newer metewand (format %d, and this one reads %d); upgrade, or delete the folder, or choose another with --cache-dir",
			found, version)
	}
	return nil
}

// furnish makes or repairs what every cache has, and returns a new scratch folder.
func furnish(dir string) (string, error) {
	if err := checkVersion(dir); err != nil { // again, for it may have changed while we waited
		return "", err
	}
	for _, name := range []string{pebbleDir, contentDir, foldersDir, scratchDir} {
		path := filepath.Join(dir, name)
		if info, err := os.Stat(path); err != nil || !info.IsDir() {
			if err := errors.Join(disk.RemoveAll(path), os.Mkdir(path, 0o777)); err != nil {
				return "", err
			}
		}
	}
	if err := writeLabels(dir); err != nil {
		return "", err
	}
	return os.MkdirTemp(filepath.Join(dir, scratchDir), "")
}

// writeLabels states the version, and tells Git and backup programs to pass the folder by.
func writeLabels(dir string) error {
	current := fmt.Sprintf(versionFormat, version)
	if readSmall(filepath.Join(dir, versionFile)) == current {
		return nil
	}
	for _, label := range [][2]string{
		{".gitignore", "*\n"},
		{"CACHEDIR.TAG", "Signature: 8a477f597d28d172789f06886806bc55\n# A metewand cache. It is safe to delete.\n"},
		{versionFile, current},
	} {
		path := filepath.Join(dir, label[0])
		if label[0] != versionFile && readSmall(path) != "" {
			continue // it may be the user's own
		}
		if err := errors.Join(disk.RemoveAll(path), os.WriteFile(path, []byte(label[1]), 0o666)); err != nil {
			return err
		}
	}
	return nil
}

// readSmall returns the start of a file, or nothing if it cannot be read.
func readSmall(path string) string {
	file, err := disk.OpenRegular(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	text, _ := io.ReadAll(io.LimitReader(file, 512))
	return string(text)
}

func touch(path string) error { return os.Chtimes(path, time.Time{}, time.Now()) }
