// Package remote shares records and files through a folder, an HTTP server or an
// S3 bucket. Records are packed by recipe, so that a request moves many of them.
//
// A remote is never trusted to be well. Whatever is wrong with it or with what it
// holds is a miss, costs bounded time and at most one warning, and is never an
// error: an error here means that a context ended or that the local disk failed.
package remote

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/klauspost/compress/zstd"
	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"

	"metewand/graph"
)

// packMemory bounds the bytes of the packs that are being read at one time.
const packMemory = 48 << 20

// Options configure a [Client]. All may be left out.
type Options struct {
	ReadOnly bool
	// Warn is called at most once, with a sentence that holds no credential.
	Warn func(message string)
	// Progress is called often as bytes move, never concurrently, with the totals so far.
	Progress func(Traffic)
	// TempDir is where large files are compressed; by default the system's.
	TempDir string
	// Getenv supplies credentials and endpoints; by default [os.Getenv].
	Getenv func(string) string
	// Patience is how long the remote may keep us waiting for nothing; by default 8 s.
	Patience time.Duration
}

// An Item is one immutable record, whose bytes the remote does not look into.
type Item struct {
	ID   graph.Digest
	Data []byte
}

// A Client talks to one remote for the length of one build. It is safe for
// concurrent use, and does nothing between calls.
type Client struct {
	link    *link
	tempDir string
	memory  *semaphore.Weighted
	encoder *zstd.Encoder
	decoder *zstd.Decoder
	packIDs idCache
	blobs   sync.Map // graph.Digest to *blobState
	// suspect is set once a record was found damaged. The files that it cited are
	// then never fetched, so a file of the right size is no longer taken for sound.
	suspect atomic.Bool
}

// Open checks an address and finds its credentials, without contacting it. An
// error is the user's to fix, and never repeats a secret.
func Open(address string, options Options) (*Client, error) {
	if options.Getenv == nil {
		options.Getenv = os.Getenv
	}
	store, name, err := newBackend(address, options.Getenv)
	if err != nil {
		return nil, fmt.Errorf("cannot use the remote cache: %w", err)
	}
	encoder, err := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(2))
	if err != nil {
		return nil, err
	}
	decoder, err := zstd.NewReader(nil, zstd.WithDecodeAllCapLimit(true), zstd.WithDecoderMaxMemory(2*maxPackSize))
	if err != nil {
		return nil, err
	}
	return &Client{
		link:    newLink(store, name, options),
		tempDir: options.TempDir,
		memory:  semaphore.NewWeighted(packMemory),
		encoder: encoder,
		decoder: decoder,
	}, nil
}

// String returns the address without credentials.
func (c *Client) String() string { return c.link.name }

// Writable reports whether [Client.Publish] would try, so that a caller can spare the preparation.
func (c *Client) Writable() bool { return c.link.open(&c.link.writes) }

// Failed reports whether any request has failed for good, so that something
// published may not have arrived.
func (c *Client) Failed() bool { return c.Trouble() != "" }

// Trouble says what was first wrong with the remote, as in "is too slow or does not answer".
func (c *Client) Trouble() string {
	if what := c.link.trouble.Load(); what != nil {
		return *what
	}
	return ""
}

// Fetch downloads the items of recipes, in parallel. It calls visit for each
// pack of them, never concurrently, and stops at its first error. After writers
// have raced, an item may come twice.
func (c *Client) Fetch(ctx context.Context, recipes []graph.Key, visit func(recipe graph.Key, items []Item) error) error {
	var turn sync.Mutex
	return each(ctx, maxRequests, recipes, func(ctx context.Context, recipe graph.Key) error {
		packs, err := c.readEntry(ctx, recipe)
		if err != nil {
			return err
		}
		return each(ctx, 8, packs, func(ctx context.Context, p pack) error {
			return c.noteDamage(c.readPack(ctx, p, func(items []Item) error {
				turn.Lock()
				defer turn.Unlock()
				return visit(recipe, items)
			}))
		})
	})
}

// readEntry takes an absent or damaged entry for an empty one.
func (c *Client) readEntry(ctx context.Context, recipe graph.Key) (packs entry, err error) {
	object, err := download(ctx, c.link, entryName(recipe), maxEntrySize, io.ReadAll)
	if err == nil {
		packs, err = decodeEntry(recipe, object)
	}
	if isLost(c.noteDamage(err)) {
		return nil, nil
	}
	return packs, c.refuseNewer(err)
}

func (c *Client) noteDamage(err error) error {
	if errors.Is(err, errDamaged) {
		c.suspect.Store(true)
	}
	return err
}

// refuseNewer keeps an object of a later format from being read or replaced.
func (c *Client) refuseNewer(err error) error {
	if errors.Is(err, errNewer) {
		c.link.complain("holds entries from a newer metewand (upgrade to share them)")
		return errUnavailable
	}
	return err
}

// isLost reports whether the remote answered, but lacks a sound object.
func isLost(err error) bool { return errors.Is(err, errAbsent) || errors.Is(err, errDamaged) }

// each does work in parallel. A miss ends only its own piece.
func each[T any](ctx context.Context, limit int, pieces []T, work func(context.Context, T) error) error {
	group, groupCtx := errgroup.WithContext(ctx)
	group.SetLimit(limit)
	for _, piece := range pieces {
		if groupCtx.Err() != nil {
			break
		}
		group.Go(func() error {
			if err := work(groupCtx, piece); !isLost(err) && !errors.Is(err, errUnavailable) {
				return err
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	return ctx.Err()
}
