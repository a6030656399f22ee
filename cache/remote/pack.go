package remote

import (
	"bytes"
	"context"
	"io"
	"sync"

	"metewand/graph"
)

// readPack downloads a pack unless it is inline, checks it, and hands its items to use.
func (c *Client) readPack(ctx context.Context, p pack, use func([]Item) error) (err error) {
	weight := min(p.Size+p.RawSize, packMemory)
	if err := c.memory.Acquire(ctx, weight); err != nil {
		return err
	}
	defer c.memory.Release(weight)
	data := p.data
	if data == nil {
		if data, err = download(ctx, c.link, blobName(p.Digest), p.Size+1, io.ReadAll); err != nil {
			return err
		}
	}
	if graph.Sum(data) != p.Digest {
		return errDamaged
	}
	raw, err := c.decoder.DecodeAll(data, make([]byte, 0, p.RawSize))
	if err != nil {
		return errDamaged
	}
	items, err := decodeItems(raw)
	if err != nil {
		return err
	}
	if p.data == nil {
		c.packIDs.remember(p.Digest, items)
	}
	return use(items)
}

// writePacks packs items, and uploads all but a small last pack.
func (c *Client) writePacks(ctx context.Context, items []Item) (packs entry, err error) {
	for len(items) > 0 {
		raw, taken := encodeItems(items)
		data := c.encoder.EncodeAll(raw, nil)
		p := pack{ref{graph.Sum(data), int64(len(data)), int64(len(raw))}, data}
		if taken < len(items) || len(data) > maxInline {
			if err := c.link.uploadBlob(ctx, p.Digest, bytes.NewReader(data), p.Size); err != nil {
				return nil, err
			}
			c.packIDs.remember(p.Digest, items[:taken])
			p.data = nil
		}
		packs, items = append(packs, p), items[taken:]
	}
	return packs, nil
}

// maxCachedIDs holds an idCache to 32 MB.
const maxCachedIDs = 1 << 20

// An idCache knows what is in the packs that were seen sound, so that adding to
// an entry does not download them again.
type idCache struct {
	mutex sync.Mutex
	ids   map[graph.Digest][]graph.Digest
	count int
}

func idsOf(items []Item) []graph.Digest {
	ids := make([]graph.Digest, len(items))
	for i, item := range items {
		ids[i] = item.ID
	}
	return ids
}

func (c *idCache) remember(pack graph.Digest, items []Item) {
	ids := idsOf(items)
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.count += len(ids); c.ids == nil || c.count > maxCachedIDs {
		c.ids, c.count = map[graph.Digest][]graph.Digest{}, len(ids)
	}
	c.ids[pack] = ids
}

func (c *idCache) lookup(pack graph.Digest) ([]graph.Digest, bool) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	ids, found := c.ids[pack]
	return ids, found
}
