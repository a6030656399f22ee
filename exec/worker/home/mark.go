package home

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"metewand/cache/disk"
)

// backdating is how far a mark sets back the times of fresh files. Timestamps
// are coarse, so a write could otherwise fall into the same tick and not show.
const backdating = time.Hour

// A Mark is the state of a tree at one moment, parents first.
type Mark []entry

type entry struct {
	path  string
	stamp stamp
	names []string // in a folder, sorted
}

type stamp struct {
	inode             uint64
	mode              uint64
	size              int64
	modified, changed int64
}

func (s stamp) isDir() bool { return s.mode&unix.S_IFMT == unix.S_IFDIR }

func stampOf(path string) (stamp, error) {
	var stat unix.Stat_t
	if err := unix.Lstat(path, &stat); err != nil {
		return stamp{}, &fs.PathError{Op: "lstat", Path: path, Err: err}
	}
	s := stamp{inode: stat.Ino, mode: uint64(stat.Mode), modified: stat.Mtim.Nano()}
	if !s.isDir() { // a folder keeps these from entries that came and went
		s.size, s.changed = stat.Size, stat.Ctim.Nano()
	}
	return s, nil
}

func setModified(path string, nanoseconds int64) error {
	at := unix.NsecToTimespec(nanoseconds)
	return unix.UtimesNanoAt(unix.AT_FDCWD, path, []unix.Timespec{at, at}, unix.AT_SYMLINK_NOFOLLOW)
}

// NewMark records the trees at roots. Earlier marks of them stay valid.
func NewMark(roots ...string) (Mark, error) {
	var mark Mark
	past := time.Now().Add(-backdating).UnixNano()
	for _, root := range roots {
		if err := mark.add(root, past); err != nil {
			return nil, err
		}
	}
	return mark, nil
}

func (m *Mark) add(path string, past int64) error {
	s, err := stampOf(path)
	if err == nil && s.modified > past {
		if err = setModified(path, past); err == nil {
			s, err = stampOf(path)
		}
	}
	var names []string
	if err == nil && s.isDir() {
		names, err = list(path)
	}
	if err != nil {
		return err
	}
	*m = append(*m, entry{path, s, names})
	for _, name := range names {
		if err := m.add(filepath.Join(path, name), past); err != nil {
			return err
		}
	}
	return nil
}

func list(folder string) ([]string, error) {
	entries, err := os.ReadDir(folder)
	names := make([]string, len(entries))
	for i, entry := range entries {
		names[i] = entry.Name()
	}
	return names, err
}

// Intact reports whether nothing has changed, at the cost of one lstat an entry.
func (m Mark) Intact() bool {
	return !slices.ContainsFunc(m, func(e entry) bool {
		now, err := stampOf(e.path)
		return err != nil || now != e.stamp
	})
}

// Restore removes what has been added. It reports false if that was not enough,
// because something that was there has been changed or removed.
func (m Mark) Restore() bool {
	for _, e := range m {
		now, err := stampOf(e.path)
		if err == nil && now == e.stamp {
			continue
		}
		now.modified = e.stamp.modified
		if err != nil || !now.isDir() || now != e.stamp || e.prune() != nil {
			return false
		}
	}
	return true
}

func (e entry) prune() error {
	names, err := list(e.path)
	if err != nil {
		return err
	}
	for _, name := range names {
		if _, known := slices.BinarySearch(e.names, name); !known {
			if err := disk.RemoveAll(filepath.Join(e.path, name)); err != nil {
				return err
			}
		}
	}
	return setModified(e.path, e.stamp.modified)
}
