package cas

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"hash"
	"io"
	"os"
	"syscall"

	"metewand/cache/disk"
	"metewand/graph"
)

// Open streams a stored file. Where the bytes do not match the digest, the
// stream ends in [ErrDamaged] rather than [io.EOF].
func (s *Store) Open(digest graph.Digest) (io.ReadCloser, error) {
	file, err := disk.OpenRegular(s.Path(digest))
	if errors.Is(err, disk.ErrNotRegular) || errors.Is(err, syscall.ENOTDIR) || s.disposable && os.IsPermission(err) {
		return nil, s.damaged(digest)
	}
	if err != nil {
		return nil, err
	}
	s.touch(digest)
	return &verifier{store: s, file: file, want: digest, hash: sha256.New()}, nil
}

// OpenFile streams a file of a tree, whether it is inline or stored.
func (s *Store) OpenFile(file graph.File) (io.ReadCloser, error) {
	if file.Inline() {
		return io.NopCloser(bytes.NewReader(file.Data)), nil
	}
	return s.Open(file.Digest)
}

// Verify reads a stored file and checks it against its digest.
func (s *Store) Verify(digest graph.Digest) error {
	content, err := s.Open(digest)
	if err != nil {
		return err
	}
	defer content.Close()
	_, err = io.Copy(io.Discard, content)
	return err
}

func (s *Store) copyTo(w io.Writer, file graph.File) error {
	content, err := s.OpenFile(file)
	if err != nil {
		return err
	}
	defer content.Close()
	_, err = io.Copy(w, content)
	return err
}

func (s *Store) damaged(digest graph.Digest) error {
	err := fmt.Errorf("%s: %w", s.Path(digest), ErrDamaged)
	if s.disposable {
		return errors.Join(err, disk.RemoveAll(s.Path(digest)))
	}
	return err
}

type verifier struct {
	store *Store
	file  *os.File
	want  graph.Digest
	hash  hash.Hash
}

func (v *verifier) Read(p []byte) (int, error) {
	n, err := v.file.Read(p)
	v.hash.Write(p[:n])
	if err == io.EOF && graph.Digest(v.hash.Sum(nil)) != v.want {
		return n, v.store.damaged(v.want)
	}
	return n, err
}

func (v *verifier) Close() error { return v.file.Close() }
