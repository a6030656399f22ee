package evidence

import (
	"archive/tar"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/klauspost/compress/zstd"

	"metewand/cache/disk"
	"metewand/graph"
	"metewand/rules/record"
)

// An archive is a .tar.zst of an evidence folder, so that tar alone can unpack
// it into one. It starts with a label, which vouches for the database, whose
// records in turn vouch for the artifacts.
const (
	archiveRoot = "metewand-evidence/"
	labelFile   = "archive.json"
)

type label struct {
	Version  int          `json:"version"`
	Database graph.Digest `json:"database_sha256"`
}

// Archive writes the evidence as one file, atomically. A store from [Read] will do.
func (s *Store) Archive(ctx context.Context, path string) (shipment record.Shipment, err error) {
	scratch, err := os.MkdirTemp("", "metewand-archive-")
	if err != nil {
		return shipment, err
	}
	defer func() { err = errors.Join(err, disk.RemoveAll(scratch)) }()
	snapshot := filepath.Join(scratch, databaseFile)
	artifacts, err := view(s, func(db *database) (artifacts map[graph.Digest]int64, err error) {
		if err := s.requireWhole(ctx, db); err != nil {
			return nil, err
		}
		if shipment, err = db.count(); err != nil {
			return nil, err
		}
		if err := writeCopy(snapshot, func(to *database, t table) error { return t.copy(ctx, to, db) }); err != nil {
			return nil, err
		}
		return db.citedArtifacts()
	})
	if err != nil {
		return shipment, err
	}
	err = s.Deliver(path, func(out io.Writer) error {
		compressed, err := zstd.NewWriter(out)
		if err != nil {
			return err
		}
		return errors.Join(s.pack(ctx, tar.NewWriter(compressed), snapshot, artifacts), compressed.Close())
	})
	shipment.Artifacts, shipment.Bytes = len(artifacts), disk.Size(path)
	return shipment, err
}

// requireWhole fails on damage that has not been set aside.
func (s *Store) requireWhole(ctx context.Context, db *database) error {
	in, err := s.inspect(ctx, db)
	if err != nil || len(in.repairs) == 0 {
		return err
	}
	first := in.Damage[0]
	return damaged("the "+first.Kind+" "+first.Name, errors.New(first.Message))
}

func (db *database) count() (shipment record.Shipment, err error) {
	_, err = db.first("SELECT (SELECT count(*) FROM attempts WHERE standing != ?), (SELECT count(*) FROM actions WHERE NOT damaged)",
		list(int64(setAsideAttempt)), &shipment.Attempts, &shipment.Actions)
	return shipment, err
}

func (s *Store) pack(ctx context.Context, archive *tar.Writer, snapshot string, artifacts map[graph.Digest]int64) error {
	if err := packDatabase(archive, snapshot); err != nil {
		return err
	}
	for _, digest := range slices.SortedFunc(maps.Keys(artifacts), func(a, b graph.Digest) int { return bytes.Compare(a[:], b[:]) }) {
		name, _ := filepath.Rel(s.dir, s.artifacts.Path(digest)) // both are absolute
		content, err := s.artifacts.Open(digest)
		if err != nil {
			return err
		}
		if err := errors.Join(packFile(archive, name, 0o444, artifacts[digest], cancellable{ctx, content}), content.Close()); err != nil {
			return err
		}
	}
	return archive.Close()
}

func packDatabase(archive *tar.Writer, path string) (err error) {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, file.Close()) }()
	digest, size, err := graph.SumReader(file)
	if err != nil {
		return err
	}
	text, err := json.Marshal(label{formatVersion, digest})
	if err != nil {
		return err
	}
	if err := packFile(archive, labelFile, 0o644, int64(len(text)), bytes.NewReader(text)); err != nil {
		return err
	}
	return packFile(archive, databaseFile, 0o644, size, io.NewSectionReader(file, 0, size))
}

func packFile(archive *tar.Writer, name string, mode, size int64, content io.Reader) error {
	// A fixed time gives the same evidence the same bytes.
	header := &tar.Header{Name: archiveRoot + name, Mode: mode, Size: size, ModTime: time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC)}
	if err := archive.WriteHeader(header); err != nil {
		return err
	}
	_, err := io.Copy(archive, content)
	return err
}

// cancellable lets an interruption end the copying of a large file.
type cancellable struct {
	ctx context.Context
	io.Reader
}

func (c cancellable) Read(buffer []byte) (int, error) {
	if err := c.ctx.Err(); err != nil {
		return 0, err
	}
	return c.Reader.Read(buffer)
}
