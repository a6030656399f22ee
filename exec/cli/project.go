package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"metewand/rules/diag"
	"metewand/rules/manifest"
)

// The stores' default names.
const (
	evidenceName = "metewand-out"
	cacheName    = ".metewand-cache"
)

// A project is where a command works. Its paths are absolute, and need not exist.
type project struct {
	root, manifestName  string
	outputDir, cacheDir string
}

func (p project) manifestPath() string { return filepath.Join(p.root, p.manifestName) }

// locate finds the manifest: as named, or else upward from here. Evidence can
// be read without one, so failing that the root is the nearest folder that has evidence.
func locate(manifestFlag string) project {
	if manifestFlag != "" {
		path := absolute(manifestFlag)
		if info, err := os.Stat(path); err == nil && info.IsDir() {
			path = filepath.Join(path, manifest.FileName)
		}
		return project{root: filepath.Dir(path), manifestName: filepath.Base(path)}
	}
	here := absolute(".")
	return project{root: cmp.Or(above(here, manifest.FileName), above(here, evidenceName), here), manifestName: manifest.FileName}
}

// above returns the nearest of dir and its parents that holds name, or "".
func above(dir, name string) string {
	for !exists(filepath.Join(dir, name)) {
		if dir == filepath.Dir(dir) {
			return ""
		}
		dir = filepath.Dir(dir)
	}
	return dir
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// absolute resolves a path as the kernel would: from the real current folder, not from $PWD's spelling of it.
func absolute(path string) string {
	here, err := os.Getwd()
	if err == nil {
		here, err = filepath.EvalSymlinks(here)
	}
	if err != nil && !filepath.IsAbs(path) {
		return path // using it will say what is wrong
	}
	return resolvePath(here, path)
}

// displayPath shortens an absolute path to one that leads there from the current folder.
func displayPath(path string) string {
	if relative, err := filepath.Rel(absolute("."), path); err == nil && len(relative) < len(path) {
		return relative
	}
	return path
}

func (s *session) project() project {
	p := locate(s.Manifest)
	p.outputDir = absolute(cmp.Or(s.OutputDir, filepath.Join(p.root, evidenceName)))
	p.cacheDir = absolute(cmp.Or(s.CacheDir, filepath.Join(p.root, cacheName)))
	return p
}

// projectFS is a project's folder as [manifest.Load] takes it.
type projectFS struct {
	folderFS
	root string
}

type folderFS interface {
	fs.StatFS
	fs.ReadLinkFS
}

func (p projectFS) StatOutside(name string) (fs.FileInfo, error) {
	if !filepath.IsAbs(name) {
		name = filepath.Join(p.root, name)
	}
	return os.Stat(name)
}

// load reads the manifest. Its warnings become remarks.
func (s *session) load(p project) (*manifest.Manifest, error) {
	if _, err := os.Stat(p.manifestPath()); errors.Is(err, fs.ErrNotExist) {
		return nil, s.noManifest(p)
	}
	m, problems := manifest.Load(projectFS{os.DirFS(p.root).(folderFS), p.root}, p.manifestName)
	if problems = p.fromHere(problems); problems.HasErrors() {
		return nil, problems
	}
	s.remarks = append(s.remarks, problems...)
	return m, nil
}

func (s *session) noManifest(p project) error {
	message, hint := "there is no manifest "+displayPath(p.manifestPath()), "`metewand init` writes a small benchmark to start from"
	if s.Manifest == "" {
		message = fmt.Sprintf("there is no %s in %s or any folder above it", manifest.FileName, absolute("."))
	}
	if other := strings.TrimSuffix(p.manifestPath(), ".yaml") + ".yml"; exists(other) {
		hint = fmt.Sprintf("rename %s to %s, or name it with --manifest", displayPath(other), p.manifestName)
	}
	return refusal("no_manifest", message, hint)
}

// fromHere rewrites the project's file names so that an editor opens them from the current folder.
func (p project) fromHere(list diag.List) diag.List {
	moved := make(diag.List, len(list))
	for i, d := range list {
		if moved[i] = d; d.File != "" && !filepath.IsAbs(d.File) {
			moved[i].File = displayPath(filepath.Join(p.root, d.File))
		}
	}
	return moved
}
