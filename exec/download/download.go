// Package download fetches a dataset whose SHA-256 is known in advance.
package download

import (
	"context"
	"errors"
	"fmt"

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

func (e *NetworkError) Error() string { return fmt.Sprintf("cannot download %s: %v", e.URL, e.Err) }

func (e *NetworkError) Unwrap() error { return e.Err }

// Fetch makes a file at path that holds the verified bytes, or leaves no file. An
// error is a *MismatchError, a *NetworkError, the context's, or a fault of the disk.
func Fetch(ctx context.Context, request Request, path string) error { return errors.ErrUnsupported }
