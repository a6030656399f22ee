package cas

import (
	"io"
	"io/fs"
	"path"
	"time"

	"metewand/graph"
)

// FS opens the files of a tree by path, as [Store.OpenFile] does. It lists no
// folders: the tree is the listing.
func (s *Store) FS(tree graph.Tree) fs.FS { return treeFS{s, tree} }

type treeFS struct {
	store *Store
	tree  graph.Tree
}

func (t treeFS) Open(name string) (fs.File, error) {
	file, found := t.tree.Find(name)
	if !found {
		return nil, &fs.PathError{Op: "open", Path: name, Err: fs.ErrNotExist}
	}
	content, err := t.store.OpenFile(file)
	if err != nil {
		return nil, err
	}
	return treeFile{content, file}, nil
}

// A treeFile is both the open file and its [fs.FileInfo].
type treeFile struct {
	io.ReadCloser
	file graph.File
}

func (f treeFile) Stat() (fs.FileInfo, error) { return f, nil }
func (f treeFile) Name() string               { return path.Base(f.file.Path) }
func (f treeFile) Size() int64                { return f.file.Size }
func (f treeFile) Mode() fs.FileMode          { return readOnlyMode(f.file) }
func (f treeFile) ModTime() time.Time         { return time.Time{} }
func (f treeFile) IsDir() bool                { return false }
func (f treeFile) Sys() any                   { return nil }
