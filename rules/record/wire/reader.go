package wire

import (
	"encoding/binary"
	"errors"
	"hash/crc32"
	"math"
	"time"

	"metewand/graph"
)

var (
	errChecksum  = errors.New("its checksum does not match")
	errMalformed = errors.New("it is malformed")
)

// A Reader takes back what a [Writer] wrote. After a fault it yields zeros, so
// that one check of [Reader.Done] is enough.
type Reader struct {
	rest []byte
	err  error
}

// Open checks the checksum that closes data and reads what precedes it.
func Open(data []byte) Reader {
	end := len(data) - crc32.Size
	if end < 0 || crc32.ChecksumIEEE(data[:end]) != binary.LittleEndian.Uint32(data[end:]) {
		return Reader{err: errChecksum}
	}
	return Reader{rest: data[:end]}
}

// Fail ends the reading with err, unless it has failed before.
func (r *Reader) Fail(err error) {
	if r.err == nil {
		r.rest, r.err = nil, err
	}
}

// Done returns the first fault. Bytes that are left over are one.
func (r *Reader) Done() error {
	if len(r.rest) > 0 {
		r.Fail(errMalformed)
	}
	return r.err
}

// More reports whether anything is left, for fields that may be omitted at the end.
func (r *Reader) More() bool { return r.err == nil && len(r.rest) > 0 }

// Uint reads an unsigned number.
func (r *Reader) Uint() uint64 {
	n, size := binary.Uvarint(r.rest)
	if size <= 0 {
		r.Fail(errMalformed)
		return 0
	}
	r.rest = r.rest[size:]
	return n
}

// Int reads a signed number.
func (r *Reader) Int() int64 {
	zigzag := r.Uint()
	return int64(zigzag>>1) ^ -int64(zigzag&1)
}

// Count reads a number that is not negative.
func (r *Reader) Count() int {
	n := r.Uint()
	if n > math.MaxInt32 {
		r.Fail(errMalformed)
		return 0
	}
	return int(n)
}

// Length reads the number of the items that follow, each of at least itemSize
// bytes. A false length thus cannot claim much more memory than the input has.
func (r *Reader) Length(itemSize int) int {
	n := r.Count()
	if n > len(r.rest)/itemSize {
		r.Fail(errMalformed)
		return 0
	}
	return n
}

// Bool reads a truth value.
func (r *Reader) Bool() bool { return r.Uint() != 0 }

// Bytes reads counted bytes, which share the input's memory. It returns nil for none.
func (r *Reader) Bytes() []byte { return r.Skip(r.Length(1)) }

// Skip passes over n bytes and returns them.
func (r *Reader) Skip(n int) []byte {
	if n > len(r.rest) {
		r.Fail(errMalformed)
	}
	if n == 0 || r.err != nil {
		return nil
	}
	data := r.rest[:n:n]
	r.rest = r.rest[n:]
	return data
}

// Text reads a text.
func (r *Reader) Text() string { return string(r.Bytes()) }

// Texts reads a list of texts. It returns nil for none.
func (r *Reader) Texts() (texts []string) {
	for range r.Length(1) {
		texts = append(texts, r.Text())
	}
	return texts
}

// Digest reads a digest.
func (r *Reader) Digest() (digest graph.Digest) {
	if r.Bool() {
		copy(digest[:], r.Skip(len(digest)))
	}
	return digest
}

// ID reads an identity. Its kind may name a file, and so is held to letters and hyphens.
func (r *Reader) ID() graph.ID {
	kind := r.Text()
	for _, c := range kind {
		if (c < 'a' || c > 'z') && c != '-' {
			r.Fail(errMalformed)
		}
	}
	return graph.ID{Kind: kind, Digest: r.Digest()}
}

// Time reads an instant, in UTC.
func (r *Reader) Time() time.Time {
	if !r.Bool() {
		return time.Time{}
	}
	return time.Unix(0, r.Int()).UTC()
}

// OptionalInt reads a number that may be missing.
func (r *Reader) OptionalInt() *int64 {
	if !r.Bool() {
		return nil
	}
	return new(r.Int())
}

// OptionalFloat reads a finite float that may be missing.
func (r *Reader) OptionalFloat() *float64 {
	if !r.Bool() {
		return nil
	}
	x := math.Float64frombits(r.Uint())
	if math.IsNaN(x) || math.IsInf(x, 0) {
		r.Fail(errMalformed)
	}
	return &x
}
