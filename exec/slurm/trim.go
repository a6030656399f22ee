package slurm

import (
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"metewand/cache"
	"metewand/cache/disk"
)

// ErrInUse says that an exchange was left as it is.
var ErrInUse = errors.New("a build is using it, or has jobs that are not yet collected")

// A holding is some folders of an exchange that go together, and are made again when needed.
type holding struct {
	paths []string
	used  time.Time
	size  int64
}

// Trim removes from an exchange what has been idle for [cache.MaxIdle], and then the
// least recently used until the rest fits. It returns the bytes that went, or would.
func Trim(dir string, options cache.GCOptions) (removed int64, err error) {
	e := exchange(dir)
	rounds, err := os.Stat(e.rounds())
	if _, foreign := os.Stat(e.platforms()); err != nil || foreign != nil {
		return 0, nil
	}
	if e.inUse() {
		return 0, ErrInUse
	}
	// The folder may also hold the user's files, so only what has our own names is looked at.
	held := e.installations()
	held = append(held, holding{paths: []string{filepath.Join(e.depot(), "ac"), filepath.Join(e.depot(), "cas")}, used: rounds.ModTime()})
	var total int64
	for i := range held {
		for _, path := range held[i].paths {
			held[i].size += disk.Size(path)
		}
		total += held[i].size
	}
	slices.SortStableFunc(held, func(a, b holding) int { return a.used.Compare(b.used) })
	for _, h := range held {
		if time.Since(h.used) < cache.MaxIdle && (options.MaxSize == nil || total-removed <= *options.MaxSize) {
			break
		}
		if removed += h.size; !options.DryRun {
			err = errors.Join(err, h.discard())
		}
	}
	return removed, err
}

func (e exchange) inUse() bool {
	rounds, _ := os.ReadDir(e.rounds()) // what cannot be read cannot be removed either
	entries, _ := os.ReadDir(string(e))
	return len(rounds) > 0 || slices.ContainsFunc(entries, func(entry os.DirEntry) bool {
		return strings.HasSuffix(entry.Name(), lockSuffix) && disk.Locked(filepath.Join(string(e), entry.Name()))
	})
}

var installationName = regexp.MustCompile(`-[0-9a-f]{12}$|^` + regexp.QuoteMeta(disk.TempPrefix))

func (e exchange) installations() (held []holding) {
	entries, _ := os.ReadDir(e.environments()) // most projects have none
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && installationName.MatchString(entry.Name()) {
			held = append(held, holding{paths: []string{filepath.Join(e.environments(), entry.Name())}, used: info.ModTime()})
		}
	}
	return held
}

// discard moves a single folder away first, so that a crash cannot leave half an installation in its place.
func (h holding) discard() (err error) {
	for _, path := range h.paths {
		if away := disk.TempName(filepath.Dir(path)); len(h.paths) == 1 && os.Rename(path, away) == nil {
			path = away
		}
		err = errors.Join(err, disk.RemoveAll(path))
	}
	return err
}
