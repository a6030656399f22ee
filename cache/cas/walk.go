package cas

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"metewand/graph"
)

// A Kind says what an [Entry] is.
type Kind int

// The kinds of entry.
const (
	Blob     Kind = iota // a stored file
	Checkout             // a copy of a tree, which can be made again
	Leftover             // unfinished: a running process is writing it, or a dead one was
)

// An Entry is something that takes room in a store. [disk.RemoveAll] removes it.
type Entry struct {
	Kind   Kind
	Digest graph.Digest // zero for a leftover
	Path   string
	Size   int64
	Used   time.Time // when it was last written or, in a disposable store, read
}

// Walk visits everything in the store, and stops at the first error.
func (s *Store) Walk(visit func(Entry) error) error {
	shards, err := readDir(filepath.Join(s.dir, blobsDir))
	if err != nil {
		return err
	}
	for _, shard := range shards {
		if !shard.IsDir() {
			continue
		}
		if err := walkFolder(filepath.Join(s.dir, blobsDir, shard.Name()), Blob, visit); err != nil {
			return err
		}
	}
	if err := walkFolder(filepath.Join(s.dir, treesDir), Checkout, visit); err != nil {
		return err
	}
	return walkFolder(filepath.Join(s.dir, tempDir), Leftover, visit)
}

func walkFolder(dir string, kind Kind, visit func(Entry) error) error {
	children, err := readDir(dir)
	if err != nil {
		return err
	}
	for _, child := range children {
		info, err := child.Info()
		if err != nil {
			continue // removed meanwhile
		}
		entry := Entry{Kind: kind, Path: filepath.Join(dir, child.Name()), Size: info.Size(), Used: info.ModTime()}
		if entry.Digest, err = graph.ParseDigest(child.Name()); err != nil {
			entry.Kind, entry.Digest = Leftover, graph.Digest{}
		}
		if child.IsDir() {
			entry.Size = ownSize(entry.Path)
		}
		if err := visit(entry); err != nil {
			return err
		}
	}
	return nil
}

// ownSize leaves out the files that a folder shares with the store, which removing it would not free.
func ownSize(dir string) (size int64) {
	_ = filepath.Walk(dir, func(path string, info fs.FileInfo, err error) error { // What vanishes meanwhile takes no room.
		if err == nil && hasOneName(path) {
			size += info.Size()
		}
		return nil
	})
	return size
}

func readDir(dir string) ([]fs.DirEntry, error) {
	children, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return children, err
}
