package cache

import (
	"os"
	"sync/atomic"

	"github.com/cockroachdb/pebble/v2/vfs"

	"metewand/cache/disk"
)

// A guard is the filesystem that Pebble sees. Pebble answers a failed write by
// ending the process or by retrying for ever, so it is never told of one. From
// the first failure on, the guard changes nothing more and reports success. On
// disk that looks like a crash, from which Pebble recovers at the next start.
type guard struct {
	vfs.FS
	fault atomic.Pointer[error]
}

// failure returns the error that froze g, if any.
func (g *guard) failure() error {
	if err := g.fault.Load(); err != nil {
		return *err
	}
	return nil
}

// change runs one step unless g is frozen, and reports whether it took effect.
func (g *guard) change(op disk.Op, path string, step func() error) bool {
	if g.failure() != nil {
		return false
	}
	err := disk.Step(op, path)
	if err == nil {
		err = step()
	}
	if err != nil {
		g.fault.CompareAndSwap(nil, &err)
	}
	return err == nil
}

func (g *guard) create(name string, open func() (vfs.File, error)) (vfs.File, error) {
	var file vfs.File
	if !g.change(disk.OpWrite, name, func() (err error) { file, err = open(); return err }) {
		file = vfs.NewMemFile(nil)
	}
	return &guardedFile{File: file, guard: g, name: name}, nil
}

func (g *guard) Create(name string, category vfs.DiskWriteCategory) (vfs.File, error) {
	return g.create(name, func() (vfs.File, error) { return g.FS.Create(name, category) })
}

func (g *guard) ReuseForWrite(from, to string, category vfs.DiskWriteCategory) (vfs.File, error) {
	return g.create(to, func() (vfs.File, error) { return g.FS.ReuseForWrite(from, to, category) })
}

func (g *guard) OpenDir(name string) (vfs.File, error) {
	file, err := g.FS.OpenDir(name)
	if err != nil {
		return nil, err
	}
	return &guardedFile{File: file, guard: g, name: name}, nil
}

func (g *guard) Rename(from, to string) error {
	g.change(disk.OpRename, to, func() error { return g.FS.Rename(from, to) })
	return nil
}

func (g *guard) MkdirAll(dir string, perm os.FileMode) error {
	g.change(disk.OpWrite, dir, func() error { return g.FS.MkdirAll(dir, perm) })
	return nil
}

func (g *guard) Remove(name string) error {
	if g.failure() != nil {
		return nil // what replaced the file never reached the disk
	}
	return g.FS.Remove(name)
}

func (g *guard) Unwrap() vfs.FS { return g.FS }

type guardedFile struct {
	vfs.File
	guard *guard
	name  string
}

func (f *guardedFile) Write(data []byte) (int, error) {
	f.guard.change(disk.OpWrite, f.name, func() error { _, err := f.File.Write(data); return err })
	return len(data), nil
}

func (f *guardedFile) Sync() error {
	f.guard.change(disk.OpSync, f.name, f.File.Sync)
	return nil
}

func (f *guardedFile) SyncData() error {
	f.guard.change(disk.OpSync, f.name, f.File.SyncData)
	return nil
}

func (f *guardedFile) SyncTo(int64) (bool, error) { return true, f.SyncData() }

// Preallocate does nothing: it would make an almost empty log take megabytes.
func (f *guardedFile) Preallocate(int64, int64) error { return nil }

// Close can report a write that a network filesystem had put off.
func (f *guardedFile) Close() error {
	if err := f.File.Close(); err != nil {
		f.guard.fault.CompareAndSwap(nil, &err)
	}
	return nil
}
