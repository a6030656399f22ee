// Package source looks at the files that results depend on: it remembers what
// it found for as long as they are unchanged, and copies a project's files into
// snapshots of the very bytes that were hashed.
package source

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"metewand/cache"
	"metewand/cache/disk"
	"metewand/graph"
)

// A View is the file system as it was when each path was first looked at, so
// that all of a build sees one state. It is safe for concurrent use.
type View struct {
	*sights
	trail *trail // of the call of Remember in progress, if any
}

type sights struct {
	cache    *cache.Cache
	since    time.Time
	stamps   Once[string, disk.Stamp]
	listings Once[string, listing]
	digests  Once[string, graph.Digest]
	answers  Once[string, answer]
}

// listing tells, for each name in a folder, whether it is a folder itself.
type listing map[string]bool

// NewView returns a view that has seen nothing yet.
func NewView(cache *cache.Cache) *View {
	return &View{sights: &sights{cache: cache, since: time.Now()}}
}

// Stamp returns what stat(2) says of a path, or zero where it fails.
func (v *View) Stamp(path string) disk.Stamp {
	stamp, _ := v.stamps.Do(path, func() (disk.Stamp, error) { return disk.StampOf(path) })
	v.trail.add(step{path, stamp})
	return stamp
}

// Exists reports whether there is anything at path, following links.
func (v *View) Exists(path string) bool { return v.Stamp(path) != disk.Stamp{} }

// Entry reports whether a folder has an entry, and whether that is a folder.
// Many questions about one folder cost a single listing.
func (v *View) Entry(folder, name string) (found, isFolder bool) {
	isFolder, found = v.list(folder)[name]
	return found, isFolder
}

// Names returns the sorted names in a folder, or none if it cannot be listed.
func (v *View) Names(folder string) []string { return slices.Sorted(maps.Keys(v.list(folder))) }

func (v *View) list(folder string) listing {
	if !v.Exists(folder) {
		return nil
	}
	names, _ := v.listings.Do(folder, func() (listing, error) {
		entries, err := os.ReadDir(folder)
		names := make(listing, len(entries))
		for _, entry := range entries {
			if entry.Type()&fs.ModeSymlink == 0 {
				names[entry.Name()] = entry.IsDir()
			} else if info, err := os.Stat(folder + "/" + entry.Name()); err == nil {
				names[entry.Name()] = info.IsDir()
			}
		}
		return names, err
	})
	return names
}

// Digest returns the digest of a file. It is zero where a worker could not
// read one either; only a fault of the machine is an error.
func (v *View) Digest(path string) (graph.Digest, error) {
	if !v.Exists(path) {
		return graph.Digest{}, nil
	}
	return v.digests.Do(path, func() (graph.Digest, error) {
		digest, err := v.cache.FileDigest(path)
		if isUnreadable(err) {
			return graph.Digest{}, nil
		}
		return digest, err
	})
}

// Read returns the bytes of a small file, or none if it cannot be read.
func (v *View) Read(path string) []byte {
	if !v.Exists(path) {
		return nil
	}
	data, _ := readRegular(path)
	return data
}

// Paths returns, sorted, every path that was looked at, whether or not it exists.
func (v *View) Paths() []string { return slices.Sorted(slices.Values(v.stamps.Keys())) }

func isUnreadable(err error) bool {
	for _, kind := range []error{fs.ErrNotExist, fs.ErrPermission, disk.ErrNotRegular, unix.ENOTDIR, unix.ENXIO} {
		if errors.Is(err, kind) {
			return true
		}
	}
	return false
}
