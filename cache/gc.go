package cache

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/cockroachdb/pebble/v2"

	"metewand/cache/cas"
	"metewand/cache/disk"
	"metewand/graph"
)

// MaxIdle is how long [Cache.GC] keeps what nothing uses, room permitting.
const MaxIdle = 30 * 24 * time.Hour

// GCOptions say how far to trim.
type GCOptions struct {
	DryRun  bool
	MaxSize *int64 // in bytes; nil for no limit
}

// An Amount is a number of things and the room they take.
type Amount struct {
	Count int   `json:"count"`
	Bytes int64 `json:"bytes"`
}

// A GCReport says what was removed or, in a dry run, would be.
type GCReport struct {
	SizeBefore int64 `json:"size_before"`
	SizeAfter  int64 `json:"size_after"` // an estimate in a dry run

	Leftovers Amount `json:"leftovers"` // of dead processes, and damaged records
	Checkouts Amount `json:"checkouts"` // copies of content, made again on demand
	Files     Amount `json:"files"`
	Folders   Amount `json:"folders"`
	Records   Amount `json:"records"`
}

// garbage is one thing that could go.
type garbage struct {
	path   string    // empty for the entries of a recipe
	recipe graph.Key // zero for a path
	used   time.Time // zero for what always goes
	amount Amount
	total  *Amount // where the report counts it
}

func (g garbage) isRecords() bool { return g.path == "" }

// GC removes leftovers, checkouts and whatever was idle for [MaxIdle], and then
// the least recently used until the cache fits MaxSize. No build can be using any
// of it, since this process holds the cache; it must not be building itself.
func (c *Cache) GC(ctx context.Context, options GCOptions) (*GCReport, error) {
	report := &GCReport{}
	all, err := c.survey(report)
	if err != nil {
		return nil, err
	}
	report.SizeBefore = c.size()
	report.SizeAfter = report.SizeBefore
	limit := report.SizeBefore
	if options.MaxSize != nil {
		limit = min(limit, *options.MaxSize)
	}
	doomed, fits := choose(all, report.SizeBefore-limit)
	if !fits { // The memos and file digests must go, with the whole database, which may leave room for files.
		report.SizeAfter -= disk.Size(filepath.Join(c.dir, pebbleDir))
		doomed, _ = choose(slices.DeleteFunc(slices.Clone(all), garbage.isRecords), report.SizeAfter-limit)
		for _, item := range all {
			if item.isRecords() {
				report.Records.Count, report.Records.Bytes = report.Records.Count+item.amount.Count, report.Records.Bytes+item.amount.Bytes
			}
		}
	}
	for _, item := range doomed {
		item.total.Count += item.amount.Count
		item.total.Bytes += item.amount.Bytes
		report.SizeAfter -= item.amount.Bytes
	}
	if options.DryRun {
		return report, nil
	}
	if err := c.remove(ctx, doomed, !fits); err != nil {
		return nil, err
	}
	report.SizeAfter = c.size()
	return report, nil
}

// size counts once the large files that checkouts share with the store.
func (c *Cache) size() int64 {
	size := disk.Size(c.dir) - disk.Size(filepath.Join(c.dir, contentDir))
	_ = c.blobs.Walk(func(entry cas.Entry) error { // the survey tells of what cannot be listed
		size += entry.Size
		return nil
	})
	return size
}

// choose takes what is idle, and then the least recently used until the excess is gone.
// The last of those may free more than was missing, so it gives back the others that then fit.
func choose(all []garbage, excess int64) (doomed []garbage, fits bool) {
	idle := func(item garbage) bool { return time.Since(item.used) >= MaxIdle }
	taken := 0
	for ; taken < len(all) && (excess > 0 || idle(all[taken])); taken++ {
		excess -= all[taken].amount.Bytes
	}
	for _, item := range slices.Backward(all[:taken]) {
		if !idle(item) && excess+item.amount.Bytes <= 0 {
			excess += item.amount.Bytes
		} else {
			doomed = append(doomed, item)
		}
	}
	return doomed, excess <= 0
}

// survey lists what the cache holds, least recently used first.
func (c *Cache) survey(report *GCReport) ([]garbage, error) {
	all := c.surveyRecords(&report.Records)
	add := func(path string, used time.Time, size int64, total *Amount) {
		all = append(all, garbage{path: path, used: used, amount: Amount{1, size}, total: total})
	}
	err := c.blobs.Walk(func(entry cas.Entry) error {
		switch entry.Kind {
		case cas.Blob:
			add(entry.Path, entry.Used, entry.Size, &report.Files)
		case cas.Checkout:
			add(entry.Path, time.Time{}, entry.Size, &report.Checkouts)
		case cas.Leftover:
			add(entry.Path, time.Time{}, entry.Size, &report.Leftovers)
		}
		return nil
	})
	for path, used := range children(filepath.Join(c.dir, foldersDir)) {
		add(path, used, disk.Size(path), &report.Folders)
	}
	for path := range children(filepath.Join(c.dir, scratchDir)) {
		if path != c.scratch {
			add(path, time.Time{}, disk.Size(path), &report.Leftovers)
		}
	}
	if path := filepath.Join(c.dir, damagedDir); children(path) != nil {
		add(path, time.Time{}, disk.Size(path), &report.Leftovers)
	}
	slices.SortStableFunc(all, func(a, b garbage) int { return cmp.Or(a.used.Compare(b.used), cmp.Compare(a.path, b.path)) })
	return all, err
}

// surveyRecords shares the room that entries take on disk among their recipes.
func (c *Cache) surveyRecords(total *Amount) (recipes []garbage) {
	var logical int64
	for key, used := range c.db.scan([]byte{usedTag}) {
		item := garbage{recipe: graph.Key(key[1:]), used: decodeTime(used), total: total}
		for entry := range c.Entries(item.recipe) {
			item.amount.Count++
			item.amount.Bytes += int64(len(entry.Key) + len(entry.ID) + len(entry.Data))
		}
		logical += item.amount.Bytes
		recipes = append(recipes, item)
	}
	var stored uint64
	c.db.use(false, func(s *session) (err error) {
		stored, err = s.db.EstimateDiskUsage([]byte{entryTag}, []byte{entryTag + 1})
		return err
	})
	for i := range recipes {
		recipes[i].amount.Bytes = int64(float64(recipes[i].amount.Bytes) * float64(stored) / float64(max(logical, 1)))
	}
	return recipes
}

// remove deletes the garbage and, as a last resort, the memos and file digests too.
func (c *Cache) remove(ctx context.Context, doomed []garbage, everything bool) error {
	var prefixes [][]byte
	for _, item := range doomed {
		if item.isRecords() {
			prefixes = append(prefixes, recipeKey(usedTag, item.recipe), recipeKey(entryTag, item.recipe))
		} else if err := cmp.Or(ctx.Err(), c.discard(item.path)); err != nil {
			return err
		}
	}
	if everything {
		return c.db.erase()
	}
	if len(prefixes) == 0 {
		return nil
	}
	c.db.write(func(batch *pebble.Batch) error {
		for _, prefix := range prefixes {
			if err := batch.DeleteRange(prefix, after(prefix), nil); err != nil {
				return err
			}
		}
		return nil
	})
	c.db.use(true, func(s *session) error {
		// An interrupted compaction is no damage, so it does not get ctx.
		return s.db.Compact(context.Background(), []byte{0}, []byte{0xff}, false)
	})
	c.db.rest()
	return nil
}

// discard moves path away first, so that a crash cannot leave half a folder in its place.
func (c *Cache) discard(path string) error {
	if away := disk.TempName(c.scratch); os.Rename(path, away) == nil {
		path = away
	}
	return disk.RemoveAll(path)
}

// children maps the paths in dir to their modification times. It is nil if dir cannot be read.
func children(dir string) map[string]time.Time {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil
	}
	times := map[string]time.Time{}
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil {
			times[filepath.Join(dir, entry.Name())] = info.ModTime()
		}
	}
	return times
}
