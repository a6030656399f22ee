// Package cache is the disposable accelerator of a build: action records by
// key, small memos, the digests of unchanged files, and a store of content.
//
// Nothing in it is needed for a correct result. So damage is a miss, and a
// failure to remember something is a warning and not an error.
package cache

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"metewand/cache/cas"
	"metewand/cache/disk"
)

// Options say how a cache talks to its user. All may be left out.
type Options struct {
	// Command is what a waiting process is told that this one does, such as "build".
	Command string
	// Waiting is called, with a description of the holder, if the cache is in use.
	Waiting func(holder string)
	// Warn is told when records are set aside as damaged, or cannot be written.
	// It must not call the cache.
	Warn func(message string)
	// Folders, an absolute path, moves each [Cache.Folder] out of the cache, to
	// where the caches of other hosts find it too. Nothing trims it.
	Folders string
}

// A Cache is held by one process at a time. It is safe for concurrent use.
type Cache struct {
	dir     string
	scratch string
	folders string
	lock    *disk.Lock
	blobs   *cas.Store
	db      *database
}

// Open creates or opens the cache in dir. While another process holds it, Open
// waits for that process or for ctx.
func Open(ctx context.Context, dir string, options Options) (*Cache, error) {
	cache, err := open(ctx, dir, options)
	if err != nil {
		return nil, fmt.Errorf("cannot use the cache folder %s: %w", dir, err)
	}
	return cache, nil
}

func open(ctx context.Context, dir string, options Options) (*Cache, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	if err := claim(dir); err != nil {
		return nil, err
	}
	lock, err := acquire(ctx, filepath.Join(dir, lockFile), options)
	if err != nil {
		return nil, err
	}
	scratch, err := furnish(dir)
	if err != nil {
		return nil, errors.Join(err, lock.Unlock())
	}
	return &Cache{
		dir:     dir,
		scratch: scratch,
		folders: cmp.Or(options.Folders, filepath.Join(dir, foldersDir)),
		lock:    lock,
		blobs:   cas.NewDisposable(filepath.Join(dir, contentDir)),
		db:      newDatabase(dir, options.Warn),
	}, nil
}

// Close writes out the records, removes the scratch folder and lets the next process in.
func (c *Cache) Close() error {
	c.db.close()
	_ = disk.RemoveAll(c.scratch) // what stays is a leftover for GC
	_ = c.lock.Describe("")       // or the next to wait might be told of a process that has ended
	return c.lock.Unlock()
}

// Dir returns the absolute path of the cache folder.
func (c *Cache) Dir() string { return c.dir }

// Blobs returns the store of content.
func (c *Cache) Blobs() *cas.Store { return c.blobs }

// Scratch returns a folder that is this process's own until Close. It is on the
// same filesystem as [Cache.Blobs], so files move there without a copy.
func (c *Cache) Scratch() string { return c.scratch }

// Folders returns the folder that holds each [Cache.Folder].
func (c *Cache) Folders() string { return c.folders }

// Folder returns a folder that outlives the process, for what must stay at one
// path, such as an installed environment. [Cache.GC] removes it whole once it
// has not been asked for in a while. Nothing checks what is in it.
func (c *Cache) Folder(name string) (string, error) {
	if !filepath.IsLocal(name) || filepath.Base(name) != name || name == "." {
		return "", fmt.Errorf("%q is not the name of one folder", name)
	}
	dir := filepath.Join(c.folders, name)
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return "", err
	}
	return dir, touch(dir)
}
