package cache

import (
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/bloom"
	"github.com/cockroachdb/pebble/v2/vfs"
)

const (
	memTableSize   = 16 << 20
	blockCacheSize = 32 << 20 // Pebble takes its memory tables out of this
	// flushSize is low enough that we flush before Pebble would in the background.
	flushSize = memTableSize / 4
)

// A session is one opening of the Pebble database.
type session struct {
	db        *pebble.DB
	writable  bool
	guard     *guard
	damage    atomic.Pointer[error] // what Pebble found in the background
	unflushed atomic.Int64
}

// openSession returns a session even with an error, for the caller to ask its guard.
func openSession(dir string, writable bool) (*session, error) {
	s := &session{writable: writable, guard: &guard{FS: vfs.Default}}
	options := &pebble.Options{
		FS:                    s.guard,
		ReadOnly:              !writable,
		FormatMajorVersion:    pebble.FormatVirtualSSTables,
		Logger:                s,
		EventListener:         &pebble.EventListener{BackgroundError: s.report},
		CacheSize:             blockCacheSize,
		MemTableSize:          memTableSize,
		MaxOpenFiles:          200,
		DisableTableStats:     true,
		L0CompactionThreshold: 8,
		// A writer must never stall behind a compaction that damage has stopped.
		L0StopWritesThreshold: 1 << 20,
	}
	options.Levels[0].FilterPolicy = bloom.FilterPolicy(10)
	options.Experimental.ReadSamplingMultiplier = -1 // reads start no compaction
	return s, shield(func() (err error) {
		s.db, err = pebble.Open(dir, options)
		return err
	})
}

// run calls work, unless the session is known to be of no use.
func (s *session) run(work func(*session) error) error {
	if err := s.guard.failure(); err != nil {
		return err
	}
	if err := s.damage.Load(); err != nil {
		return *err
	}
	return shield(func() error { return work(s) })
}

// commit applies a batch. It does Pebble's housekeeping there and then, since
// in the background that would compete with whatever is being timed.
func (s *session) commit(batch *pebble.Batch) error {
	size := int64(batch.Len())
	if err := batch.Commit(pebble.NoSync); err != nil {
		return err
	}
	if s.unflushed.Add(size) < flushSize {
		return nil
	}
	s.unflushed.Store(0)
	if err := s.db.Flush(); err != nil {
		return err
	}
	for s.db.Metrics().Compact.NumInProgress > 0 && s.damage.Load() == nil {
		time.Sleep(time.Millisecond)
	}
	return nil
}

// close flushes, so that the next session has no log to replay.
func (s *session) close() error {
	if s.db == nil {
		return nil
	}
	var flushed error
	if s.writable {
		flushed = s.run(func(s *session) error { return s.db.Flush() })
	}
	return errors.Join(flushed, shield(s.db.Close))
}

func (s *session) report(err error) { s.damage.CompareAndSwap(nil, &err) }

// Infof, Errorf and Fatalf make a session Pebble's logger, which neither prints nor exits.
func (s *session) Infof(string, ...any)              {}
func (s *session) Errorf(string, ...any)             {}
func (s *session) Fatalf(format string, args ...any) { s.report(fmt.Errorf(format, args...)) }

// shield turns a panic into an error: Pebble panics on some kinds of damage.
func shield(work func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%v", cause)
		}
	}()
	return work()
}
