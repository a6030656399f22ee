package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"metewand/exec/evidence"
	"metewand/rules/diag"
	"metewand/rules/manifest"
	"metewand/rules/plan"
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

// checkStores refuses a cache folder that holds what must not be thrown away with it.
func (p project) checkStores() error {
	for _, kept := range [][2]string{{p.root, "project"}, {p.outputDir, "evidence"}} {
		if relative, err := filepath.Rel(p.cacheDir, kept[0]); err == nil && filepath.IsLocal(relative) {
			return refusal("bad_usage", fmt.Sprintf("the cache folder %s is disposable, but holds the %s", displayPath(p.cacheDir), kept[1]),
				"give --cache-dir a folder of its own")
		}
	}
	return nil
}

// checkDestination refuses to write results over the manifest or over code, which a slip of the tab key can ask for.
func (p project) checkDestination(path string) error {
	file, missing := os.Stat(path)
	own, _ := os.Stat(p.manifestPath()) // without one, no file is the same
	if extension := strings.ToLower(filepath.Ext(path)); missing == nil && (os.SameFile(file, own) || extension == ".py" || extension == ".r") {
		return refusal("bad_destination", path+" is a source file, which this would overwrite", "choose another name")
	}
	return nil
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

// selector holds the arguments of a command that works on targets.
type selector struct {
	Targets []string `arg:"" optional:"" name:"target" sep:"none" help:"Such as //experiments:NAME, //implementations:NAME, //datasets:NAME, //problems:NAME or //... Default: //experiments:all."`
	Where   []string `sep:"none" placeholder:"KEY=VALUE" help:"Narrow the targets, as in dataset.n=100 or implementation=fista. May be repeated."`
}

func (c selector) resolve(s *session, p project) (*manifest.Manifest, *plan.Selection, error) {
	m, err := s.load(p)
	if err != nil {
		return nil, nil, err
	}
	selection, problems := plan.Select(m, c.Targets, c.Where)
	return m, selection, problems.Err()
}

// readEvidence opens the evidence for a command that has nothing to say without it.
func (p project) readEvidence() (*evidence.Store, error) {
	store, err := evidence.Read(p.outputDir)
	if errors.Is(err, evidence.ErrNoEvidence) {
		return nil, p.noEvidence(diag.Error)
	}
	return store, err
}

func (p project) noEvidence(severity diag.Severity) diag.List {
	hint := "run `metewand build` first, or name another folder with --output-dir"
	if !exists(p.manifestPath()) {
		hint = "go to a benchmark's folder and run `metewand build` first, or name its evidence with --output-dir"
	}
	return diag.List{{Severity: severity, Code: "no_evidence", Message: "there is no evidence in " + displayPath(p.outputDir), Hint: hint}}
}

// withTurn does some work as the evidence's one writer.
func (s *session) withTurn(p project, work func(*evidence.Turn) error) error {
	store, err := evidence.Open(p.outputDir)
	if err != nil {
		return err
	}
	turn, err := store.Turn(s.interruptible(), s.waiting)
	if err == nil {
		err = errors.Join(work(turn), turn.Release())
	}
	return errors.Join(err, store.Close())
}
