// Package cas keeps read-only files by the digest of their content. Whatever it
// stores is durable when the call returns, and whatever it reads back is checked.
package cas

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"time"

	"metewand/cache/disk"
	"metewand/graph"
)

// ErrDamaged means that bytes do not match their digest. Absent ones give [fs.ErrNotExist].
var ErrDamaged = errors.New("the content does not match its digest")

// IsMiss reports whether err says that content is absent or damaged, so that it must be made again.
func IsMiss(err error) bool { return errors.Is(err, ErrDamaged) || errors.Is(err, fs.ErrNotExist) }

// The folders of a store.
const (
	blobsDir = "blobs" // <2 digits>/<digest>
	treesDir = "trees" // <digest>/, the checkouts
	tempDir  = "tmp"
)

// A Store is a folder of files named by digest. It is safe for concurrent use,
// also by several processes.
type Store struct {
	dir        string
	disposable bool
	checkouts  sync.Map // graph.Digest to *checkout
	verdicts   sync.Map // inode to *verdict
}

// New returns the store in dir. Nothing is created until something is put, and
// reading never changes it.
func New(dir string) *Store { return &Store{dir: dir} }

// NewDisposable returns a store for a cache: reading a file records its use,
// and removes it if it turns out to be damaged.
func NewDisposable(dir string) *Store { return &Store{dir: dir, disposable: true} }

// Path returns where the file with this digest is, or would be.
func (s *Store) Path(digest graph.Digest) string {
	name := digest.String()
	return filepath.Join(s.dir, blobsDir, name[:2], name)
}

// Missing lists the files that are neither inline nor stored at their size. It reads none.
func (s *Store) Missing(files ...graph.File) (missing []graph.File) {
	for _, file := range files {
		if file.Inline() {
			continue
		}
		if info, err := os.Stat(s.Path(file.Digest)); err != nil || !info.Mode().IsRegular() || info.Size() != file.Size {
			missing = append(missing, file)
		}
	}
	return missing
}

// Put stores a stream. It replaces a file of the same digest, which repairs a damaged one.
func (s *Store) Put(r io.Reader) (graph.Digest, int64, error) {
	return s.put(r, func(graph.Digest) error { return nil })
}

// Receive stores a stream only if it has the digest; otherwise the error is [ErrDamaged].
func (s *Store) Receive(want graph.Digest, r io.Reader) error {
	_, _, err := s.put(r, func(got graph.Digest) error {
		if got != want {
			return fmt.Errorf("%s: %w", want, ErrDamaged)
		}
		return nil
	})
	return err
}

func (s *Store) put(r io.Reader, accept func(graph.Digest) error) (graph.Digest, int64, error) {
	file, err := s.createTemp()
	if err != nil {
		return graph.Digest{}, 0, err
	}
	defer file.Discard()
	digest, size, err := graph.SumReader(io.TeeReader(r, file))
	if err == nil {
		err = accept(digest)
	}
	if err == nil {
		err = s.install(digest, file.Commit)
	}
	return digest, size, err
}

// CopyFrom brings the files that are not inline from another store, unless s has them intact.
func (s *Store) CopyFrom(source *Store, files ...graph.File) error {
	for _, file := range files {
		if file.Inline() || s.Verify(file.Digest) == nil {
			continue
		}
		content, err := source.Open(file.Digest)
		if err != nil {
			return err
		}
		if err := errors.Join(s.Receive(file.Digest, content), content.Close()); err != nil {
			return err
		}
	}
	return nil
}

func (s *Store) createTemp() (*disk.File, error) {
	dir := filepath.Join(s.dir, tempDir)
	if err := disk.MkdirAll(dir); err != nil {
		return nil, err
	}
	return disk.CreateTemp(dir, 0o444)
}

// install clears the place of a digest and has move put the file there.
func (s *Store) install(digest graph.Digest, move func(path string) error) error {
	path := s.Path(digest)
	if info, err := os.Lstat(path); err == nil && info.IsDir() {
		if err := disk.RemoveAll(path); err != nil {
			return err
		}
	}
	if err := disk.MkdirAll(filepath.Dir(path)); err != nil {
		return err
	}
	return move(path)
}

// touch records a use, which only orders garbage collection and so may fail.
func (s *Store) touch(digest graph.Digest) {
	if s.disposable {
		_ = os.Chtimes(s.Path(digest), time.Time{}, time.Now())
	}
}
