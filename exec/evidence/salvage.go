package evidence

import (
	"context"
	"errors"
	"math"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"

	"metewand/cache/disk"
)

// salvage replaces a damaged database by one with all the rows that can still be read.
func salvage(ctx context.Context, dir string) (err error) {
	s, err := newStore(dir)
	if err != nil {
		return err
	}
	folder, err := lockFolder(s.dir, unix.LOCK_EX|unix.LOCK_NB)
	if errors.Is(err, unix.EWOULDBLOCK) {
		return errors.New("a build has the evidence open; verify again when it has ended")
	} else if err != nil {
		return err
	}
	draft := disk.TempName(s.dir)
	defer func() { err = errors.Join(err, disk.RemoveAll(draft), folder.Close()) }()

	if err := s.openReader(); err != nil && !isDamage(err) {
		return errors.Join(err, s.close())
	}
	err = writeCopy(draft, func(to *database, t table) error {
		if s.db == nil {
			return nil
		}
		// This lets SQLite read a file that is shorter than its header says.
		_ = s.db.control("PRAGMA writable_schema = ON")
		return t.rescue(ctx, to, s.db)
	})
	if err := errors.Join(err, s.close()); err != nil {
		return describe(dir, err)
	}
	path := filepath.Join(s.dir, databaseFile)
	if err := setAside(s.dir, path, path+logSuffix, path+indexSuffix); err != nil {
		return describe(dir, err)
	}
	return describe(dir, disk.Rename(draft, path))
}

// rescue copies what can be read of a table. Negative keys, which only digests
// give, go by themselves so that the small numbers are reached in small steps.
func (t table) rescue(ctx context.Context, to, from *database) error {
	if _, err := from.first("SELECT "+t.columns+" FROM "+t.name+" LIMIT 0", nil); err != nil {
		return nil // the description of the table is lost
	}
	return errors.Join(t.rescueRange(ctx, to, from, math.MinInt64, -1), t.rescueRange(ctx, to, from, 0, math.MaxInt64))
}

// rescueRange reads on until it meets damage. It then leaps past that, in steps
// that double until one lands on sound rows, and reads back over what it skipped.
func (t table) rescueRange(ctx context.Context, to, from *database, low, high int64) error {
	backwards := strings.ReplaceAll(t.order, ",", " DESC,") + " DESC"
	for step := int64(1); ; {
		reached, err := t.copyRange(ctx, to, from, t.order, low, high)
		if !isDamage(err) {
			return err
		}
		if reached > low {
			step = 1
		}
		last := reached + min(step-1, high-reached)
		if _, err := t.copyRange(ctx, to, from, backwards, reached, last); err != nil && !isDamage(err) {
			return err
		}
		if last == high {
			return nil
		}
		low, step = last+1, 2*min(step, math.MaxInt64/2)
	}
}
