package remote

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"

	"metewand/cache/disk"
)

// A folder is the file:// backend. It takes no locks, and relies only on rename
// and link being atomic, as they are on NFS. The umask decides who may write.
type folder string

func newFolder(location *url.URL) (folder, error) {
	if location.Host != "" && location.Host != "localhost" || location.User != nil || !filepath.IsAbs(location.Path) {
		return "", errors.New("a folder takes three slashes and an absolute path, as in file:///shared/cache")
	}
	return folder(location.Path), nil
}

func (f folder) path(name string) string { return filepath.Join(string(f), name) }

func (f folder) get(_ context.Context, name string) (io.ReadCloser, error) {
	file, err := disk.OpenRegular(f.path(name))
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, disk.ErrNotRegular) {
		return nil, errAbsent
	}
	return file, err
}

func (f folder) size(_ context.Context, name string) (int64, error) {
	info, err := os.Stat(f.path(name))
	if errors.Is(err, fs.ErrNotExist) || err == nil && !info.Mode().IsRegular() {
		return 0, errAbsent
	}
	if err != nil {
		return 0, err
	}
	return info.Size(), nil
}

func (f folder) put(_ context.Context, name string, content *io.SectionReader) error {
	file, err := f.createBeside(name)
	if err != nil {
		return err
	}
	defer file.Discard()
	if _, err := io.Copy(file, content); err != nil {
		return err
	}
	return file.Commit(f.path(name))
}

// swap never overwrites. It links the new file into place, which fails while
// another is there, and takes that one away with a rename, which only one writer
// can win. So every version is handed to exactly one writer, who merges it. The
// price is an instant in which a reader finds nothing.
func (f folder) swap(name string, content []byte) (displaced [][]byte, err error) {
	file, err := f.createBeside(name)
	if err != nil {
		return nil, err
	}
	defer file.Discard()
	if _, err := file.Write(content); err != nil {
		return nil, err
	}
	if err := errors.Join(file.Sync(), file.Close(), disk.Step(disk.OpRename, f.path(name))); err != nil {
		return nil, err
	}
	taken, err := displace(file.Name(), f.path(name))
	for _, path := range taken {
		if old, err := disk.OpenRegular(path); err == nil {
			data, _ := io.ReadAll(io.LimitReader(old, maxEntrySize)) // what cannot be read fails its checksum
			displaced = append(displaced, data)
			_ = old.Close()
		}
		_ = os.Remove(path)
	}
	return displaced, err
}

// displace gives the file from the name to, and returns where it moved the files that had it.
func displace(from, to string) (taken []string, err error) {
	for {
		err := os.Link(from, to)
		if err == nil {
			return taken, nil
		}
		if !errors.Is(err, fs.ErrExist) {
			return taken, os.Rename(from, to) // a filesystem without hard links
		}
		away := disk.TempName(filepath.Dir(to))
		if err := os.Rename(to, away); err == nil {
			taken = append(taken, away)
		} else if !errors.Is(err, fs.ErrNotExist) {
			return taken, err
		}
	}
}

func (f folder) createBeside(name string) (*disk.File, error) {
	dir := filepath.Dir(f.path(name))
	if err := disk.MkdirAll(dir); err != nil {
		return nil, err
	}
	return disk.CreateTemp(dir, 0o666)
}
