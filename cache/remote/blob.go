package remote

import (
	"cmp"
	"context"
	"errors"
	"io"
	"slices"
	"sync"

	"metewand/cache/cas"
	"metewand/graph"
)

// A blobState is what this client has learnt of one file on the remote. Its lock
// also keeps the file from being moved twice at once.
type blobState struct {
	sync.Mutex
	sound   bool // seen or put there
	damaged bool // so it is uploaded even though it seems to be there
}

func (c *Client) blobState(digest graph.Digest) *blobState {
	state, _ := c.blobs.LoadOrStore(digest, &blobState{})
	return state.(*blobState)
}

// FetchFiles downloads into store, in parallel, the files that it lacks, and
// returns those that it still lacks.
func (c *Client) FetchFiles(ctx context.Context, store *cas.Store, files ...graph.File) (missing []graph.File, err error) {
	err = eachFile(ctx, store.Missing(files...), func(ctx context.Context, file graph.File) error {
		state := c.blobState(file.Digest)
		state.Lock()
		defer state.Unlock()
		if len(store.Missing(file)) == 0 {
			return nil
		}
		err := c.fetchCompressed(ctx, store, file)
		if isLost(err) {
			err = c.receive(ctx, file.Digest, file.Size, func(r io.Reader) error { return store.Receive(file.Digest, r) })
		}
		state.sound, state.damaged = err == nil, isLost(err)
		return err
	})
	return store.Missing(files...), err
}

// receive streams an object of a known size to save, which checks it.
func (c *Client) receive(ctx context.Context, digest graph.Digest, size int64, save func(io.Reader) error) error {
	_, err := download(ctx, c.link, blobName(digest), size, func(r io.Reader) (struct{}, error) { return struct{}{}, save(r) })
	if errors.Is(err, cas.ErrDamaged) {
		return errDamaged
	}
	return err
}

// publishFiles returns the batches whose files did not fail to arrive.
func (c *Client) publishFiles(ctx context.Context, store *cas.Store, batches []Batch) ([]Batch, error) {
	var files []graph.File
	for _, batch := range batches {
		files = append(files, batch.Files...)
	}
	var failed sync.Map
	err := eachFile(ctx, files, func(ctx context.Context, file graph.File) error {
		err := c.publishFile(ctx, store, file)
		if errors.Is(err, errUnavailable) {
			failed.Store(file.Digest, true)
		}
		return err
	})
	return slices.DeleteFunc(batches, func(batch Batch) bool {
		return slices.ContainsFunc(batch.Files, func(file graph.File) bool {
			_, found := failed.Load(file.Digest)
			return found
		})
	}), err
}

func (c *Client) publishFile(ctx context.Context, store *cas.Store, file graph.File) error {
	state := c.blobState(file.Digest)
	state.Lock()
	defer state.Unlock()
	if state.sound || len(store.Missing(file)) > 0 {
		return nil
	}
	err := errDamaged
	if !state.damaged && !c.suspect.Load() {
		err = c.probeFile(ctx, file)
	}
	if isLost(err) {
		err = c.uploadFile(ctx, store, file)
	}
	if cas.IsMiss(err) {
		return nil // the local copy turned out to be damaged
	}
	state.sound, state.damaged = err == nil, state.damaged && err != nil
	return err
}

// Holds reports whether the remote has all the files, without downloading any.
func (c *Client) Holds(ctx context.Context, files ...graph.File) bool {
	return !slices.ContainsFunc(files, func(file graph.File) bool { return !file.Inline() && c.probeFile(ctx, file) != nil })
}

func (c *Client) probeFile(ctx context.Context, file graph.File) error {
	err := c.probeCompressed(ctx, file)
	if isLost(err) {
		err = c.probe(ctx, file.Digest, file.Size)
	}
	return err
}

// probe checks that an object is there at its size.
func (c *Client) probe(ctx context.Context, digest graph.Digest, want int64) error {
	size, err := c.link.size(ctx, blobName(digest))
	if err == nil && size >= 0 && size != want {
		return errDamaged
	}
	return err
}

// eachFile moves many small files at once, but few large ones, as each of those
// holds a compressor's memory.
func eachFile(ctx context.Context, files []graph.File, work func(context.Context, graph.File) error) error {
	var small, large []graph.File
	for _, file := range files {
		if file.Size >= compressFrom {
			large = append(large, file)
		} else if !file.Inline() {
			small = append(small, file)
		}
	}
	if err := each(ctx, maxRequests, small, work); err != nil {
		return err
	}
	slices.SortFunc(large, func(a, b graph.File) int { return cmp.Compare(b.Size, a.Size) })
	return each(ctx, 6, large, work)
}
