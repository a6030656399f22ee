package source

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"metewand/cache/disk"
	"metewand/graph"
)

// ErrEdited says that a file no longer has the bytes that were hashed, and was too large to keep.
var ErrEdited = errors.New("it was edited during the build; build again")

const (
	keptSpace = "source/1"
	// MaxKept is the size up to which the cache keeps a file's bytes as it is hashed.
	MaxKept = 1 << 20
)

// A Project is the folder of a benchmark. Its paths are relative, with forward slashes.
type Project struct {
	*View
	Root   string   // absolute, with links resolved
	Ignore []string // absolute folders that hold no sources, such as the two stores

	files Once[string, graph.File]
}

// Abs returns the real path of a file.
func (p *Project) Abs(relative string) string { return filepath.Join(p.Root, relative) }

// Kind reports whether the project has a file or a folder at a path.
func (p *Project) Kind(relative string) (isFile, isFolder bool) {
	if !fs.ValidPath(relative) || p.Ignores(p.Abs(relative)) {
		return false, false
	}
	if relative == "." {
		return false, true
	}
	found, isFolder := p.Entry(p.Abs(path.Dir(relative)), path.Base(relative))
	return found && !isFolder, isFolder
}

// Ignores reports whether an absolute path is in a folder that holds no sources.
func (p *Project) Ignores(absolute string) bool {
	return slices.ContainsFunc(p.Ignore, func(folder string) bool {
		_, inside := Within(folder, absolute)
		return inside
	})
}

// File hashes a file, once in a build, and keeps its bytes if it is small.
func (p *Project) File(relative string) (graph.File, error) {
	return p.files.Do(relative, func() (graph.File, error) {
		absolute := p.Abs(relative)
		p.Stamp(absolute) // so that it is among the view's paths
		digest, err := p.cache.FileDigest(absolute)
		if errors.Is(err, fs.ErrNotExist) {
			return graph.File{}, fmt.Errorf("%s was deleted or renamed during the build; restore it or correct the manifest, and build again", relative)
		} else if err != nil {
			return graph.File{}, err
		}
		info, err := os.Stat(absolute)
		if err != nil {
			return graph.File{}, err
		}
		file := graph.File{Path: relative, Digest: digest, Size: info.Size(), Executable: info.Mode()&0o100 != 0}
		if file.Size > MaxKept {
			return file, nil
		}
		if _, kept := p.cache.Memo(keptSpace, digest.String()); kept {
			return file, nil
		}
		data, err := readRegular(absolute)
		if err != nil {
			return graph.File{}, err
		}
		file.Digest, file.Size = graph.Sum(data), int64(len(data)) // It may have changed again just now.
		p.cache.SetMemo(keptSpace, file.Digest.String(), data)
		return file, nil
	})
}

// Bytes returns the very bytes that [Project.File] hashed.
func (p *Project) Bytes(file graph.File) ([]byte, error) {
	if data, kept := p.cache.Memo(keptSpace, file.Digest.String()); kept && graph.Sum(data) == file.Digest {
		return data, nil
	}
	data, err := readRegular(p.Abs(file.Path))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	if err != nil || graph.Sum(data) != file.Digest {
		return nil, fmt.Errorf("%s: %w", file.Path, ErrEdited)
	}
	return data, nil
}

// Match returns the sorted files that an entry of sources names: a file, all in
// a folder, or a pattern's matches. Wildcards and folders pass over what tools
// leave behind: hidden files, editors' backups, bytecode and virtual environments.
func (p *Project) Match(pattern string) []string {
	var files []string
	switch isFile, isFolder := p.Kind(pattern); {
	case isFile:
		return []string{pattern}
	case isFolder:
		p.walk(pattern, -1, false, func(file string) { files = append(files, file) })
		return files
	}
	base, rest := doublestar.SplitPattern(pattern)
	depth := strings.Count(rest, "/")
	if strings.Contains(rest, "**") {
		depth = -1
	}
	hidden := strings.HasPrefix(rest, ".") || strings.Contains(rest, "/.")
	p.walk(base, depth, hidden, func(file string) {
		if doublestar.MatchUnvalidated(pattern, file) {
			files = append(files, file)
		}
	})
	return files
}

func (p *Project) walk(folder string, depth int, hidden bool, visit func(file string)) {
	skip := func(absolute string, isFolder bool) bool {
		return p.Ignores(absolute) || p.IsLitter(absolute, isFolder) && (!hidden || filepath.Base(absolute)[0] != '.')
	}
	p.Walk(p.Abs(folder), depth, skip, func(file string) { visit(path.Join(folder, file)) })
}

// Within returns a clean path relative to a folder, if it is the folder or lies in it.
func Within(folder, absolute string) (relative string, inside bool) {
	if absolute == folder {
		return ".", true
	}
	return strings.CutPrefix(absolute, strings.TrimSuffix(folder, "/")+"/")
}

func readRegular(path string) ([]byte, error) {
	file, err := disk.OpenRegular(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(file)
}
