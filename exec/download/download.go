// Package download fetches a dataset whose SHA-256 is known in advance.
package download

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"time"

	"metewand/graph"
)

// A Request names a file to fetch.
type Request struct {
	URL    string
	SHA256 graph.Digest
	// Progress, if set, is told now and then how many bytes have come, of how many (-1 if unknown).
	Progress func(done, total int64)
}

// A MismatchError means that the server has other bytes than the manifest names.
type MismatchError struct {
	URL       string
	Want, Got graph.Digest
}

func (e *MismatchError) Error() string {
	return fmt.Sprintf("%s has the SHA-256 %s, but the manifest says %s; if the new content is right, update sha256", e.URL, e.Got, e.Want)
}

// A NetworkError means that the bytes could not be had, which a later build may cure.
type NetworkError struct {
	URL   string
	Tries int
	Err   error
}

func (e *NetworkError) Error() string {
	if e.Tries > 1 {
		return fmt.Sprintf("cannot download %s in %d tries: %v", e.URL, e.Tries, e.Err)
	}
	return fmt.Sprintf("cannot download %s: %v", e.URL, e.Err)
}

func (e *NetworkError) Unwrap() error { return e.Err }

// patience says how long to bear with a server.
type patience struct {
	tries int           // in a row that bring nothing new
	pause time.Duration // before the second, doubling after
	stall time.Duration // without a byte
}

// Fetch makes a file at path that holds the verified bytes, or leaves no file. An
// error is a *MismatchError, a *NetworkError, the context's, or a fault of the disk.
func Fetch(ctx context.Context, request Request, path string) error {
	return fetch(ctx, request, path, patience{tries: 5, pause: 250 * time.Millisecond, stall: time.Minute})
}

func fetch(ctx context.Context, request Request, path string, limits patience) (err error) {
	file, err := os.CreateTemp(filepath.Dir(path), ".download-")
	if err != nil {
		return err
	}
	defer func() {
		if err != nil {
			err = errors.Join(err, os.Remove(file.Name()))
		}
	}()
	t := newTransfer(request, file, limits)
	defer t.client.CloseIdleConnections()
	if err = t.complete(ctx); err == nil {
		err = file.Sync()
	}
	if err = errors.Join(err, file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), path)
}

// complete tries until the bytes are all there and right, or cannot be had.
func (t *transfer) complete(ctx context.Context) error {
	var furthest int64
	for tries, fruitless := 1, 0; ; tries++ {
		err := t.try(ctx)
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if got := graph.Digest(t.hash.Sum(nil)); err == nil && got != t.SHA256 {
			if !t.spliced {
				return &MismatchError{URL: shown(t.URL), Want: t.SHA256, Got: got}
			}
			// The file may have changed between the parts, so this is no file's hash.
			t.noResume = true
			continue
		}
		fault, isNetwork := errors.AsType[*serverFault](err)
		if !isNetwork {
			return err
		}
		if fruitless++; t.done > furthest && t.spliced {
			fruitless = 1
		}
		furthest = max(furthest, t.done)
		if fault.final || fruitless >= t.limits.tries {
			return &NetworkError{URL: shown(t.URL), Tries: tries, Err: fault.error}
		}
		select {
		case <-time.After(max(t.limits.pause<<(fruitless-1), fault.retryAfter)):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// shown returns a URL without the password or signed query that it may carry,
// since messages are stored and shared.
func shown(address string) string {
	parsed, err := url.Parse(address)
	if err != nil {
		return "the url"
	}
	parsed.User, parsed.RawQuery = nil, ""
	return parsed.String()
}
