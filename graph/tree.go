package graph

import (
	"cmp"
	"fmt"
	"io/fs"
	"slices"
	"strings"
)

// InlineLimit is the size up to which a file's bytes may travel inside the
// record that cites it. It keeps a typical result from costing a file of its own.
const InlineLimit = 32 << 10

// A File is one entry of a [Tree].
type File struct {
	Path       string `json:"path"` // relative, with forward slashes
	Digest     Digest `json:"digest"`
	Size       int64  `json:"size"`
	Executable bool   `json:"executable,omitempty"`
	// Data holds the bytes of an inline file. Other files are in a store, by digest.
	Data []byte `json:"data,omitempty"`
}

// InlineFile returns a file that carries its bytes.
func InlineFile(path string, data []byte) File {
	return File{Path: path, Digest: Sum(data), Size: int64(len(data)), Data: data}
}

// Inline reports whether f carries its bytes, as an empty file always does.
func (f File) Inline() bool { return int64(len(f.Data)) == f.Size }

// A Tree is the content of a folder, sorted by path.
type Tree []File

// NewTree sorts files in place and returns them as a tree.
func NewTree(files ...File) Tree {
	slices.SortFunc(files, func(a, b File) int { return cmp.Compare(a.Path, b.Path) })
	return files
}

// Digest identifies the paths, bytes and modes in t, whichever files are inline.
func (t Tree) Digest() Digest {
	var room [256]byte
	transcript := append(room[:0], "metewand-tree-v1\x00"...)
	for _, file := range t {
		mode := byte('-')
		if file.Executable {
			mode = 'x'
		}
		transcript = append(appendField(transcript, file.Path), mode)
		transcript = append(transcript, file.Digest[:]...)
	}
	return Sum(transcript)
}

// Find returns the file at path.
func (t Tree) Find(path string) (File, bool) {
	at, found := slices.BinarySearchFunc(t, path, func(f File, path string) int { return cmp.Compare(f.Path, path) })
	if !found {
		return File{}, false
	}
	return t[at], true
}

// Size returns the bytes in all files.
func (t Tree) Size() (size int64) {
	for _, file := range t {
		size += file.Size
	}
	return size
}

// Validate checks a tree that was read back from a store: its paths stay inside
// the folder and are in order, and its inline bytes match their digests.
func (t Tree) Validate() error {
	for i, file := range t {
		switch {
		case !fs.ValidPath(file.Path) || file.Path == "." || strings.ContainsRune(file.Path, 0):
			return fmt.Errorf("the path %q does not stay inside its folder", file.Path)
		case i > 0 && t[i-1].Path >= file.Path:
			return fmt.Errorf("the path %q is repeated or out of order", file.Path)
		case file.Size < 0, (file.Inline() || len(file.Data) > 0) && (!file.Inline() || Sum(file.Data) != file.Digest):
			return fmt.Errorf("the bytes of %q do not match their digest", file.Path)
		}
	}
	return nil
}
