package cas

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"unicode/utf8"

	"metewand/cache/disk"
	"metewand/graph"
)

// inlineBudget bounds the inline bytes of one tree, so that a folder of many
// small files does not become a record too large to hold.
const inlineBudget = 8 * graph.InlineLimit

// ErrUnstorable marks a folder that a tree cannot describe. The fault lies with
// whoever wrote the folder, not with the machine.
var ErrUnstorable = errors.New("cannot be stored")

// A Builder collects the files of a tree. It is not safe for concurrent use.
type Builder struct {
	store   *Store
	files   []graph.File
	inlined int64
}

// NewBuilder starts an empty tree.
func (s *Store) NewBuilder() *Builder { return &Builder{store: s} }

// Add copies a stream into the tree: inline if it is small, else into the store.
func (b *Builder) Add(path string, executable bool, r io.Reader) error {
	if !fs.ValidPath(path) || path == "." || !utf8.ValidString(path) || strings.ContainsRune(path, 0) {
		return fmt.Errorf("%q %w: a name must be valid UTF-8 and stay inside its folder", path, ErrUnstorable)
	}
	head, err := io.ReadAll(io.LimitReader(r, b.room()+1))
	if err != nil {
		return err
	}
	file := graph.File{Path: path}
	if int64(len(head)) <= b.room() {
		file = graph.InlineFile(path, head)
		b.inlined += file.Size
	} else if file.Digest, file.Size, err = b.store.Put(io.MultiReader(bytes.NewReader(head), r)); err != nil {
		return err
	}
	file.Executable = executable
	b.files = append(b.files, file)
	return nil
}

// Tree returns the files added so far.
func (b *Builder) Tree() graph.Tree { return graph.NewTree(b.files...) }

func (b *Builder) room() int64 { return min(graph.InlineLimit, inlineBudget-b.inlined) }

// Capture turns a folder into a tree. It consumes the folder: large files are
// moved into the store, and the caller removes the rest. Links, pipes and the
// like give [ErrUnstorable].
func (s *Store) Capture(dir string) (graph.Tree, error) {
	builder := s.NewBuilder()
	err := filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		name, err := filepath.Rel(dir, path)
		if err != nil {
			return err
		}
		return builder.take(filepath.ToSlash(name), path)
	})
	if err != nil {
		return nil, err
	}
	return builder.Tree(), nil
}

func (b *Builder) take(name, path string) error {
	info, err := os.Lstat(path)
	if err != nil {
		return err
	}
	if !info.Mode().IsRegular() {
		return fmt.Errorf("%q %w: it is a link, pipe or device; write a regular file instead", name, ErrUnstorable)
	}
	executable := info.Mode()&0o100 != 0
	if info.Size() > b.room() && utf8.ValidString(name) {
		digest, size, err := b.store.Adopt(path)
		b.files = append(b.files, graph.File{Path: name, Digest: digest, Size: size, Executable: executable})
		return err
	}
	file, err := disk.OpenRegular(path)
	if err != nil {
		return err
	}
	defer file.Close()
	return b.Add(name, executable, file)
}

// Adopt stores a file that the caller no longer needs, by moving it where that
// is possible. A file that has other names is copied, since they could change it.
func (s *Store) Adopt(path string) (graph.Digest, int64, error) {
	file, err := disk.OpenRegular(path)
	if err != nil {
		return graph.Digest{}, 0, err
	}
	defer file.Close()
	if !hasOneName(path) || file.Chmod(0o444) != nil {
		return s.Put(file)
	}
	digest, size, err := graph.SumReader(file)
	if err == nil {
		err = disk.Sync(path)
	}
	if err == nil {
		err = s.install(digest, func(to string) error { return disk.Rename(path, to) })
	}
	if errors.Is(err, syscall.EXDEV) || errors.Is(err, fs.ErrPermission) {
		return s.Put(io.NewSectionReader(file, 0, size))
	}
	s.touch(digest)
	return digest, size, err
}

func hasOneName(path string) bool {
	var stat syscall.Stat_t
	return syscall.Lstat(path, &stat) == nil && stat.Mode&syscall.S_IFMT == syscall.S_IFREG && stat.Nlink == 1
}
