package cas

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"sync"

	"metewand/cache/disk"
	"metewand/graph"
)

// A Folder is a verified, read-only copy of a tree. Only its large files are
// links to the store's, so that an array takes its room on the disk once.
type Folder struct {
	Dir    string
	stamps map[string]disk.Stamp
	store  *Store
	large  []graph.File
}

// Intact reports whether nothing in f was changed, added or removed since it
// was verified. It usually costs one stat for each file and folder.
func (f *Folder) Intact() bool {
	for path, want := range f.stamps {
		if got, err := disk.StampOf(path); err != nil || got != want {
			return false
		}
	}
	return !slices.ContainsFunc(f.large, func(file graph.File) bool { return !f.store.vouch(pathIn(f.Dir, file), file) })
}

func pathIn(dir string, file graph.File) string {
	return filepath.Join(dir, filepath.FromSlash(file.Path))
}

type checkout struct {
	sync.Mutex
	folder *Folder
}

// Checkout returns the folder named by the tree's digest. It returns the same
// pointer for as long as that is intact, and otherwise writes the folder anew.
// One left by another process is hashed before it is believed. Where a file of
// the tree is absent or damaged, the error satisfies [IsMiss].
func (s *Store) Checkout(tree graph.Tree) (*Folder, error) {
	digest := tree.Digest()
	value, _ := s.checkouts.LoadOrStore(digest, &checkout{})
	known := value.(*checkout)
	known.Lock()
	defer known.Unlock()
	if known.folder != nil && known.folder.Intact() {
		return known.folder, nil
	}
	dir := filepath.Join(s.dir, treesDir, digest.String())
	if !s.holds(dir, tree) {
		if err := s.replace(dir, tree); err != nil {
			return nil, err
		}
	}
	folder, err := s.seal(dir, tree)
	if err != nil {
		return nil, err
	}
	for _, file := range tree {
		if !file.Inline() && !isLarge(file) { // Vouching for a large one has marked it as used.
			s.touch(file.Digest)
		}
	}
	known.folder = folder
	return folder, nil
}

// Extract writes an ordinary, writable copy of a tree into dir, which it
// creates if need be. It overwrites nothing.
func (s *Store) Extract(tree graph.Tree, dir string) error { return s.extract(tree, dir, false) }

func (s *Store) extract(tree graph.Tree, dir string, linkLarge bool) error {
	if err := tree.Validate(); err != nil {
		return fmt.Errorf("%w: %w", ErrDamaged, err)
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	for _, file := range tree {
		if err := s.extractFile(file, pathIn(dir, file), linkLarge && isLarge(file)); err != nil {
			return err
		}
	}
	return nil
}

func (s *Store) extractFile(file graph.File, to string, link bool) error {
	if err := os.MkdirAll(filepath.Dir(to), 0o777); err != nil {
		return err
	}
	if link {
		if linked, err := s.link(file, to); linked {
			return err
		}
	}
	out, err := disk.Create(to, readOnlyMode(file)|0o222)
	if err != nil {
		return err
	}
	err = s.copyTo(out, file)
	// Syncing a large file keeps the kernel from writing it back later, beside a measurement.
	if err == nil && file.Size > 1<<20 {
		err = out.Sync()
	}
	if err != nil {
		out.Discard()
		return err
	}
	return out.Close()
}

// replace builds the folder beside its place, so that it appears whole.
func (s *Store) replace(dir string, tree graph.Tree) error {
	fresh := disk.TempName(filepath.Dir(dir))
	err := s.extract(tree, fresh, true)
	if err == nil {
		err = disk.RemoveAll(dir)
	}
	if err == nil {
		err = disk.Rename(fresh, dir)
	}
	if errors.Is(err, fs.ErrExist) && s.holds(dir, tree) {
		err = nil // another process was quicker
	}
	return errors.Join(err, disk.RemoveAll(fresh))
}

// holds reports whether dir has exactly the content of tree.
func (s *Store) holds(dir string, tree graph.Tree) bool {
	folders, found := foldersOf(tree), 0
	err := filepath.WalkDir(dir, func(full string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		name, _ := filepath.Rel(dir, full)
		if entry.IsDir() && folders[name] {
			return nil
		}
		file, ok := tree.Find(name)
		matches := hasContent
		if isLarge(file) {
			matches = s.vouch
		}
		if !ok || !entry.Type().IsRegular() || !matches(full, file) {
			return ErrDamaged
		}
		found++
		return nil
	})
	return err == nil && found == len(tree)
}

func hasContent(path string, want graph.File) bool {
	file, err := disk.OpenRegular(path)
	if err != nil {
		return false
	}
	defer file.Close()
	digest, _, err := graph.SumReader(file)
	return err == nil && digest == want.Digest
}

// seal makes the folder read-only and stamps it.
func (s *Store) seal(dir string, tree graph.Tree) (*Folder, error) {
	modes := map[string]fs.FileMode{}
	for name := range foldersOf(tree) {
		// Folders stay writable for their owner, or `rm -r` could not remove a cache.
		modes[name] = 0o755
	}
	folder := &Folder{Dir: dir, store: s, stamps: map[string]disk.Stamp{}}
	for _, file := range tree {
		if isLarge(file) {
			folder.large = append(folder.large, file)
		} else {
			modes[file.Path] = readOnlyMode(file)
		}
	}
	for name, mode := range modes {
		full := filepath.Join(dir, filepath.FromSlash(name))
		stamp, err := protect(full, mode)
		if err != nil {
			return nil, err
		}
		folder.stamps[full] = stamp
	}
	if !folder.Intact() { // which also hashes a large file now, rather than after the first call
		return nil, fmt.Errorf("%s: %w", dir, ErrDamaged)
	}
	return folder, nil
}

func foldersOf(tree graph.Tree) map[string]bool {
	folders := map[string]bool{".": true}
	for _, file := range tree {
		for dir := path.Dir(file.Path); !folders[dir]; dir = path.Dir(dir) {
			folders[dir] = true
		}
	}
	return folders
}

func readOnlyMode(file graph.File) fs.FileMode {
	if file.Executable {
		return 0o555
	}
	return 0o444
}
