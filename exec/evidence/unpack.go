package evidence

import (
	"archive/tar"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/klauspost/compress/zstd"

	"metewand/cache/cas"
	"metewand/cache/disk"
	"metewand/graph"
	"metewand/rules/diag"
	"metewand/rules/record"
)

const (
	labelLimit  = 64 << 10
	windowLimit = 128 << 20 // ours need 8 MiB
)

// Import verifies the archive at path and merges it. A file that is no whole archive is a diag.List.
func (t *Turn) Import(ctx context.Context, path string) (shipment record.Shipment, err error) {
	file, err := os.Open(path)
	if err != nil {
		return shipment, diag.Errorf("bad_archive", "cannot read the archive: %v", err)
	}
	staging := disk.TempName(t.store.dir)
	defer func() { err = errors.Join(err, file.Close(), disk.RemoveAll(staging)) }()
	if err := disk.MkdirAll(staging); err != nil {
		return shipment, describe(t.store.dir, err)
	}
	source, err := unpack(ctx, file, staging)
	if fault, machine := errors.AsType[*fs.PathError](err); ctx.Err() != nil || machine && fault.Path != path {
		return shipment, describe(t.store.dir, errors.Join(err, ctx.Err(), source.close()))
	}
	if errors.Is(err, errNewer) {
		return shipment, errors.Join(fmt.Errorf("cannot import %s: %w; upgrade metewand", path, errNewer), source.close())
	}
	if err != nil {
		return shipment, errors.Join(diag.Errorf("bad_archive", "%s is not a whole metewand archive, and nothing was imported: %v", path, err), source.close())
	}
	shipment, err = t.merge(ctx, source)
	shipment.Bytes = disk.Size(path)
	return shipment, errors.Join(err, source.close())
}

// unpack turns an archive into a verified store in dir. The store is to be closed in any case.
func unpack(ctx context.Context, file io.Reader, dir string) (*Store, error) {
	source, err := newStore(dir)
	if err != nil {
		return source, err
	}
	plain, err := zstd.NewReader(cancellable{ctx, file}, zstd.WithDecoderMaxWindow(windowLimit), zstd.WithDecoderConcurrency(1))
	if err != nil {
		return source, err
	}
	defer plain.Close()
	archive := tar.NewReader(plain)
	if err := unpackDatabase(archive, source.path()); err != nil {
		return source, err
	}
	if err := unpackArtifacts(archive, source.artifacts); err != nil {
		return source, err
	}
	if _, err := io.CopyN(io.Discard, plain, labelLimit); err != io.EOF { // reaches the checksum of the stream
		return source, errors.Join(errors.New("it does not end where it should"), err)
	}
	if err := source.openReader(); err != nil {
		return source, err
	}
	if active, err := source.db.first("SELECT 1 FROM sqlite_schema WHERE type NOT IN ('table', 'index')", nil, new(int)); err != nil || active {
		return source, errors.Join(errors.New("its database holds more than tables"), err)
	}
	return source, source.requireWhole(ctx, source.db)
}

func expectFile(archive *tar.Reader, name string) error {
	header, err := archive.Next()
	if err == nil && header.Name != archiveRoot+name {
		err = fmt.Errorf("it has %.100q in place of %s", header.Name, name)
	}
	return err
}

func unpackDatabase(archive *tar.Reader, to string) error {
	var promised label
	if err := expectFile(archive, labelFile); err != nil {
		return err
	}
	if err := json.NewDecoder(io.LimitReader(archive, labelLimit)).Decode(&promised); err != nil {
		return err
	}
	if promised.Version > formatVersion {
		return errNewer
	}
	if err := expectFile(archive, databaseFile); err != nil {
		return err
	}
	hash := sha256.New()
	if err := writeNew(to, io.TeeReader(archive, hash)); err != nil {
		return err
	}
	if graph.Digest(hash.Sum(nil)) != promised.Database {
		return damaged(filepath.Base(to), errDigest)
	}
	return nil
}

// unpackArtifacts takes nothing from a name but the digest, so no entry can choose where it is written.
func unpackArtifacts(archive *tar.Reader, to *cas.Store) error {
	for {
		header, err := archive.Next()
		if err == io.EOF {
			return nil
		}
		if err != nil {
			return err
		}
		digest, err := graph.ParseDigest(path.Base(header.Name))
		if err != nil || header.Typeflag != tar.TypeReg || !strings.HasPrefix(header.Name, archiveRoot+artifactsDir+"/") {
			return fmt.Errorf("its entry %.100q is not an artifact", header.Name)
		}
		if err := to.Receive(digest, archive); err != nil {
			return err
		}
	}
}
