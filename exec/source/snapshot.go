package source

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"metewand/cache/disk"
	"metewand/graph"
)

// Snapshot fills a new folder with the very bytes that [Project.File] hashed.
func (p *Project) Snapshot(folder string, tree graph.Tree) error {
	if err := os.MkdirAll(folder, 0o755); err != nil {
		return err
	}
	for _, file := range tree {
		if err := p.copyFile(filepath.Join(folder, file.Path), file); err != nil {
			return err
		}
	}
	return nil
}

func (p *Project) copyFile(target string, file graph.File) error {
	content, err := p.open(file)
	if err != nil {
		return err
	}
	defer content.Close()
	if err := os.MkdirAll(filepath.Dir(target), 0o755); err != nil {
		return err
	}
	mode := fs.FileMode(0o644)
	if file.Executable {
		mode = 0o755
	}
	copied, err := os.OpenFile(target, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	digest, _, err := graph.SumReader(io.TeeReader(content, copied))
	if err == nil && digest != file.Digest {
		err = fmt.Errorf("%s: %w", file.Path, ErrEdited)
	}
	return errors.Join(err, copied.Close())
}

func (p *Project) open(file graph.File) (io.ReadCloser, error) {
	if file.Size <= MaxKept {
		data, err := p.Bytes(file)
		return io.NopCloser(bytes.NewReader(data)), err
	}
	large, err := disk.OpenRegular(p.Abs(file.Path))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s: %w", file.Path, ErrEdited)
	}
	return large, err
}
