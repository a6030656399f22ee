// Package graph holds the vocabulary of a content-addressed build: digests of
// content, keys of recipes, typed identities and trees of files. It knows
// nothing of benchmarks.
package graph

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
)

// A Digest is the SHA-256 of some content. It is a different type from [Key]
// so that a result can never be mistaken for the recipe that made it.
type Digest [sha256.Size]byte

// Sum returns the digest of data.
func Sum(data []byte) Digest { return sha256.Sum256(data) }

// SumReader hashes r as a stream and returns its digest and length.
func SumReader(r io.Reader) (Digest, int64, error) {
	hash := sha256.New()
	size, err := io.Copy(hash, r)
	return Digest(hash.Sum(nil)), size, err
}

// ParseDigest reads 64 hexadecimal digits.
func ParseDigest(text string) (Digest, error) {
	var digest Digest
	err := digest.UnmarshalText([]byte(text))
	return digest, err
}

func (d Digest) String() string { return hex.EncodeToString(d[:]) }

// IsZero reports whether d is unset.
func (d Digest) IsZero() bool { return d == Digest{} }

// MarshalText implements [encoding.TextMarshaler].
func (d Digest) MarshalText() ([]byte, error) { return hex.AppendEncode(nil, d[:]), nil }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (d *Digest) UnmarshalText(text []byte) error {
	if len(text) != hex.EncodedLen(len(d)) {
		return fmt.Errorf("a SHA-256 has 64 hexadecimal digits, but %.80q has %d", text, len(text))
	}
	if _, err := hex.Decode(d[:], text); err != nil {
		return fmt.Errorf("%q is not a SHA-256: %w", text, err)
	}
	return nil
}
