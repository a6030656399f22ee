package remote

import (
	"bytes"
	"context"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"metewand/cache/cas"
	"metewand/graph"
)

const (
	// maxRounds bounds the reading back and merging again. What is still lost
	// after them is a miss for others, until it is next published.
	maxRounds = 8
	maxSettle = time.Second
	// maxIgnored writes in a row that leave an entry as it was are no race, which would change it.
	maxIgnored = 3
	// maxSwaps can be high, for a swap is repeated only when another writer's succeeded.
	maxSwaps = 1000
)

// A Batch is what to publish for one recipe.
type Batch struct {
	Recipe graph.Key
	Items  []Item
	// Files are those that the items cite. Inline ones, and those that the local
	// store lacks, are passed over: leave out what must stay private.
	Files []graph.File

	// overwritten is the entry that the latest write was to replace, and writes counts those that met it.
	overwritten entry
	writes      int
}

// Publish adds to the remote what it lacks of the batches, files first, and
// replaces what it finds damaged. A batch that is all there costs a request or
// two for each file, and one more. An item above 32 MiB is left out.
func (c *Client) Publish(ctx context.Context, store *cas.Store, batches ...Batch) error {
	if !c.Writable() {
		return nil
	}
	pending, err := c.publishFiles(ctx, store, joinBatches(batches))
	for round := 0; err == nil && len(pending) > 0 && round < maxRounds; round++ {
		pending, err = c.publishItems(ctx, pending)
	}
	if err == nil {
		c.link.confirmUploads(ctx)
	}
	return err
}

// joinBatches leaves one batch for each recipe, so that we do not race with ourselves.
func joinBatches(batches []Batch) (joined []Batch) {
	index := map[graph.Key]int{}
	for _, batch := range batches {
		at, seen := index[batch.Recipe]
		if !seen {
			at, index[batch.Recipe] = len(joined), len(joined)
			joined = append(joined, Batch{Recipe: batch.Recipe})
		}
		joined[at].Files = append(joined[at].Files, batch.Files...)
		for _, item := range batch.Items {
			if len(item.Data) <= maxPackSize {
				joined[at].Items = append(joined[at].Items, item)
			}
		}
	}
	return joined
}

// publishItems merges each batch into its entry, and returns those to read back.
// HTTP has no compare-and-swap, so a writer that read an entry before our write
// may overwrite it. We give it twice the time that we took, and then look again.
func (c *Client) publishItems(ctx context.Context, batches []Batch) (written []Batch, err error) {
	var mutex sync.Mutex
	var slowest time.Duration
	err = each(ctx, maxRequests, batches, func(ctx context.Context, batch Batch) error {
		start := time.Now()
		unsure, err := c.merge(ctx, &batch)
		if unsure && err == nil {
			mutex.Lock()
			defer mutex.Unlock()
			written, slowest = append(written, batch), max(slowest, time.Since(start))
		}
		return err
	})
	if len(written) > 0 {
		sleep(ctx, min(2*slowest+rand.N(slowest+1), maxSettle))
	}
	return written, err
}

// merge makes the entry of a batch's recipe hold its items. It reports whether it wrote
// something that another writer could overwrite unawares.
func (c *Client) merge(ctx context.Context, batch *Batch) (unsure bool, err error) {
	recipe := batch.Recipe
	packs, err := c.readEntry(ctx, recipe)
	if err != nil {
		return false, err
	}
	merged, changed, err := c.combine(ctx, packs, batch.Items)
	if err != nil || !changed {
		return false, err
	}
	if store, ok := c.link.backend.(swapper); ok {
		return false, c.swapIn(ctx, store, recipe, packs, merged)
	}
	if !slices.EqualFunc(packs, batch.overwritten, func(a, b pack) bool { return a.ref == b.ref }) {
		batch.overwritten, batch.writes = packs, 0
	}
	if batch.writes++; batch.writes > maxIgnored {
		c.link.dropsWrites()
		return false, errUnavailable
	}
	object := merged.encode(recipe)
	return true, c.link.upload(ctx, entryName(recipe), bytes.NewReader(object), int64(len(object)))
}

// swapIn writes merged, and merges again while it displaces packs that it had not seen.
func (c *Client) swapIn(ctx context.Context, store swapper, recipe graph.Key, seen, merged entry) error {
	for range maxSwaps {
		object := merged.encode(recipe)
		displaced, err := request(ctx, c.link, &c.link.writes, 0, func(context.Context, func()) ([][]byte, error) {
			return store.swap(entryName(recipe), object)
		})
		if err != nil {
			return err
		}
		c.link.moved(0, len(object))
		var unseen entry
		for _, old := range displaced {
			packs, _ := decodeEntry(recipe, old) // a damaged entry has nothing to save
			unseen = append(unseen, slices.DeleteFunc(packs, seen.has)...)
		}
		if len(unseen) == 0 {
			return nil
		}
		seen = slices.Concat(merged, unseen)
		if merged, _, err = c.combine(ctx, seen, nil); err != nil {
			return err
		}
	}
	return nil
}

func (e entry) has(p pack) bool {
	return slices.ContainsFunc(e, func(other pack) bool { return other.Digest == p.Digest })
}

// combine returns an entry with the sound packs, and the items that they lack.
// It reports a change if there are such items, or if a pack was lost.
func (c *Client) combine(ctx context.Context, packs entry, items []Item) (merged entry, changed bool, err error) {
	var inline []Item
	held := map[graph.Digest]bool{} // of the IDs that matter, those that are in a pack
	for _, p := range packs {
		if p.data == nil {
			continue
		}
		err := c.readPack(ctx, p, func(items []Item) error { inline = append(inline, items...); return nil })
		if err != nil && !isLost(err) {
			return nil, false, err
		}
	}
	for _, item := range slices.Concat(inline, items) {
		held[item.ID] = false
	}
	merged, changed, err = c.soundPacks(ctx, packs, held)
	if err != nil {
		return nil, false, err
	}
	tail := takeUnheld(inline, held)
	fresh := takeUnheld(items, held)
	added, err := c.writePacks(ctx, append(tail, fresh...))
	return append(merged, added...), changed || len(fresh) > 0, err
}

// soundPacks returns the packs under cas/ that can be read, and marks in held the IDs that they have.
func (c *Client) soundPacks(ctx context.Context, packs entry, held map[graph.Digest]bool) (sound entry, dropped bool, err error) {
	for _, p := range packs {
		if p.data != nil || sound.has(p) {
			continue
		}
		ids, known := c.packIDs.lookup(p.Digest)
		if !known {
			err := c.readPack(ctx, p, func(items []Item) error { ids = idsOf(items); return nil })
			if isLost(err) {
				dropped = true
				continue
			}
			if err != nil {
				return nil, false, err
			}
		}
		for _, id := range ids {
			if _, matters := held[id]; matters {
				held[id] = true
			}
		}
		sound = append(sound, p)
	}
	return sound, dropped, nil
}

func takeUnheld(items []Item, held map[graph.Digest]bool) (taken []Item) {
	for _, item := range items {
		if !held[item.ID] {
			held[item.ID] = true
			taken = append(taken, item)
		}
	}
	return taken
}
