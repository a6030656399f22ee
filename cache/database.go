package cache

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"

	"github.com/cockroachdb/pebble/v2"

	"metewand/cache/disk"
)

// maxRebuilds stops a failing disk from having the database rebuilt without end.
const maxRebuilds = 2

// A database is Pebble made harmless. It opens on first use, and for writing
// only when there is something to write, which spares a build with nothing to do
// every sync. When it is damaged it starts afresh; when it cannot be written it
// answers every question with a miss.
type database struct {
	dir  string // of the cache
	warn func(string)

	mutex    sync.RWMutex
	session  *session
	rebuilds int
	off      bool
}

func newDatabase(dir string, warn func(string)) *database {
	if warn == nil {
		warn = func(string) {}
	}
	return &database{dir: dir, warn: warn}
}

// use runs work, again if the database had to be rebuilt, and reports whether it succeeded.
func (d *database) use(write bool, work func(*session) error) bool {
	for {
		d.mutex.RLock()
		seen, off := d.session, d.off
		ready := seen != nil && (seen.writable || !write)
		var err error
		if ready {
			err = seen.run(work)
		}
		d.mutex.RUnlock()
		if off || ready && err == nil {
			return !off
		}
		d.replace(seen, write, err)
	}
}

// replace ends a session that failed with cause, or that cannot write, and opens the next.
func (d *database) replace(old *session, write bool, cause error) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	if d.session != old || d.off {
		return // another goroutine was first
	}
	d.session = nil
	for {
		if old != nil {
			d.retire(old, cause)
		}
		if d.off {
			return
		}
		dir := filepath.Join(d.dir, pebbleDir)
		files, _ := os.ReadDir(dir)
		old, cause = openSession(dir, write || len(files) == 0)
		if errors.Is(cause, pebble.ErrDBDoesNotExist) { // its creation was cut short
			old, cause = openSession(dir, true)
		}
		if cause == nil {
			d.session = old
			return
		}
	}
}

// retire closes a session and deals with whatever went wrong in it.
func (d *database) retire(s *session, cause error) {
	cause = errors.Join(cause, s.close())
	fault := s.guard.failure()
	if fault == nil && cause != nil {
		if fault = d.setAside(); fault == nil && d.rebuilds == 1 {
			d.warn(fmt.Sprintf("the cache's records in %s were damaged, so they were set aside and are being rebuilt; no evidence is affected", d.dir))
		}
	}
	if fault != nil {
		d.off = true
		d.warn(fmt.Sprintf("going on without the cache's records, which cannot be written: %v", fault))
	}
}

func (d *database) setAside() error {
	if d.rebuilds++; d.rebuilds > maxRebuilds {
		return fmt.Errorf("%s is damaged again and again", d.dir)
	}
	aside := filepath.Join(d.dir, damagedDir)
	if err := disk.RemoveAll(aside); err != nil {
		return err
	}
	return disk.Rename(filepath.Join(d.dir, pebbleDir), aside)
}

// rest ends the session, if there is one, and leaves it to the next use to open another.
func (d *database) rest() {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	if d.session != nil {
		d.retire(d.session, nil)
		d.session = nil
	}
}

func (d *database) close() {
	d.mutex.Lock()
	d.off = true
	d.mutex.Unlock()
	d.rest()
}

// erase forgets everything.
func (d *database) erase() error {
	d.rest()
	return disk.RemoveAll(filepath.Join(d.dir, pebbleDir))
}
