package remote

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"io"
	"os"

	"github.com/klauspost/compress/zstd"

	"metewand/cache/cas"
	"metewand/cache/disk"
	"metewand/graph"
)

// A file is stored as it is at cas/<its digest>. Where compression pays, it is
// stored as zstd under the digest of those bytes, and a pointer in ac/ leads there.
const (
	compressFrom = 256 << 10 // below this, the pointer's round trip costs more than is saved
	windowSize   = 2 << 20
	sampleSize   = 32 << 10
	sampleCount  = 8
)

func pointerKey(file graph.File) graph.Key { return graph.Key(file.Digest).With("zstd") }

func (c *Client) readPointer(ctx context.Context, file graph.File) (ref, error) {
	if file.Size < compressFrom {
		return ref{}, errAbsent
	}
	object, err := download(ctx, c.link, entryName(pointerKey(file)), maxEntrySize, io.ReadAll)
	if err != nil {
		return ref{}, err
	}
	body, err := unseal(pointerKey(file), object)
	if err != nil {
		return ref{}, c.refuseNewer(err)
	}
	return decodeRef(body, file.Size)
}

func (c *Client) probeCompressed(ctx context.Context, file graph.File) error {
	stored, err := c.readPointer(ctx, file)
	if err != nil {
		return err
	}
	return c.probe(ctx, stored.Digest, stored.Size)
}

func (c *Client) fetchCompressed(ctx context.Context, store *cas.Store, file graph.File) error {
	stored, err := c.readPointer(ctx, file)
	if err != nil {
		return err
	}
	return c.receive(ctx, stored.Digest, stored.Size, func(r io.Reader) error {
		decoder, err := zstd.NewReader(r, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(windowSize))
		if err != nil {
			return err
		}
		defer decoder.Close()
		return store.Receive(file.Digest, io.LimitReader(damageReader{decoder}, file.Size+1))
	})
}

// A damageReader tells the errors of a decoder from those of the disk behind it.
type damageReader struct{ decoder io.Reader }

func (d damageReader) Read(p []byte) (int, error) {
	n, err := d.decoder.Read(p)
	if err != nil && err != io.EOF {
		err = errDamaged
	}
	return n, err
}

// uploadFile checks the local file before anything is sent, so as not to spread damage.
func (c *Client) uploadFile(ctx context.Context, store *cas.Store, file graph.File) error {
	plain, err := disk.OpenRegular(store.Path(file.Digest))
	if err != nil {
		return err
	}
	defer plain.Close()
	if c.compressionPays(plain, file.Size) {
		if err := c.uploadCompressed(ctx, store, file); !errors.Is(err, errNoGain) {
			return err
		}
	}
	if err := copyVerified(ctx, io.Discard, store, file); err != nil {
		return err
	}
	return c.link.uploadBlob(ctx, file.Digest, plain, file.Size)
}

var errNoGain = errors.New("compression gained nothing")

// compressionPays judges by samples from all over the file. Arrays of measured
// numbers seldom shrink by the fifth that it asks for.
func (c *Client) compressionPays(content io.ReaderAt, size int64) bool {
	if size < compressFrom {
		return false
	}
	sample := make([]byte, sampleCount*sampleSize)
	for i := range int64(sampleCount) {
		if _, err := content.ReadAt(sample[i*sampleSize:][:sampleSize], i*(size/sampleCount)); err != nil {
			return false
		}
	}
	return len(c.encoder.EncodeAll(sample, nil)) < len(sample)*4/5
}

func (c *Client) uploadCompressed(ctx context.Context, store *cas.Store, file graph.File) error {
	spool, err := os.CreateTemp(c.tempDir, "metewand-upload-")
	if err != nil {
		return err
	}
	defer spool.Close()
	if err := os.Remove(spool.Name()); err != nil { // so that a crash leaves nothing
		return err
	}
	hash := sha256.New()
	encoder, err := zstd.NewWriter(io.MultiWriter(spool, hash),
		zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(windowSize))
	if err != nil {
		return err
	}
	if err := cmp.Or(copyVerified(ctx, encoder, store, file), encoder.Close()); err != nil {
		return err
	}
	size, err := spool.Seek(0, io.SeekCurrent)
	if err != nil || size >= file.Size {
		return cmp.Or(err, errNoGain)
	}
	stored := ref{graph.Digest(hash.Sum(nil)), size, file.Size}
	if err := c.link.uploadBlob(ctx, stored.Digest, spool, size); err != nil {
		return err
	}
	pointer := seal(pointerKey(file), stored.append(nil))
	return c.link.upload(ctx, entryName(pointerKey(file)), bytes.NewReader(pointer), int64(len(pointer)))
}

// copyVerified copies a stored file in pieces, between which it can be interrupted.
func copyVerified(ctx context.Context, w io.Writer, store *cas.Store, file graph.File) error {
	content, err := store.Open(file.Digest)
	if err != nil {
		return err
	}
	defer content.Close()
	for err == nil {
		_, err = io.CopyN(w, content, 8<<20)
		err = cmp.Or(ctx.Err(), err)
	}
	if err == io.EOF {
		return nil
	}
	return err
}
