// Package wire holds the primitives of the compact binary form of records:
// varints, counted bytes and optional values, closed by a checksum.
package wire

import (
	"encoding/binary"
	"hash/crc32"
	"math"
	"time"

	"metewand/graph"
)

// A Writer appends values to its bytes.
type Writer []byte

// Uint appends an unsigned number.
func (w *Writer) Uint(n uint64) { *w = binary.AppendUvarint(*w, n) }

// Int appends a signed number.
func (w *Writer) Int(n int64) { *w = binary.AppendVarint(*w, n) }

// Count appends a length or another number that is not negative.
func (w *Writer) Count(n int) { w.Uint(uint64(n)) }

// Bool appends b and returns it, so that an optional value can follow.
func (w *Writer) Bool(b bool) bool {
	if b {
		*w = append(*w, 1)
	} else {
		*w = append(*w, 0)
	}
	return b
}

// Bytes appends data with its length.
func (w *Writer) Bytes(data []byte) {
	w.Count(len(data))
	*w = append(*w, data...)
}

// Text appends text with its length.
func (w *Writer) Text(text string) {
	w.Count(len(text))
	*w = append(*w, text...)
}

// Texts appends a list of texts.
func (w *Writer) Texts(texts []string) {
	w.Count(len(texts))
	for _, text := range texts {
		w.Text(text)
	}
}

// Digest appends a digest, in one byte if it is zero.
func (w *Writer) Digest(digest graph.Digest) {
	if w.Bool(!digest.IsZero()) {
		*w = append(*w, digest[:]...)
	}
}

// ID appends an identity.
func (w *Writer) ID(id graph.ID) {
	w.Text(id.Kind)
	w.Digest(id.Digest)
}

// Time appends an instant without its zone.
func (w *Writer) Time(t time.Time) {
	if w.Bool(!t.IsZero()) {
		w.Int(t.UnixNano())
	}
}

// OptionalInt appends a number that may be missing.
func (w *Writer) OptionalInt(n *int64) {
	if w.Bool(n != nil) {
		w.Int(*n)
	}
}

// OptionalFloat appends a float that may be missing.
func (w *Writer) OptionalFloat(x *float64) {
	if w.Bool(x != nil) {
		w.Uint(math.Float64bits(*x))
	}
}

// Close appends the checksum of the bytes from start on, and returns all bytes.
func (w *Writer) Close(start int) []byte {
	return binary.LittleEndian.AppendUint32(*w, crc32.ChecksumIEEE((*w)[start:]))
}
