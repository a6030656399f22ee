package managed

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"metewand/cache/disk"
	"metewand/exec/environment"
	"metewand/exec/source"
	"metewand/graph"
	"metewand/rules/diag"
)

// A job is the preparation of one environment.
type job struct {
	environment.Request
	installer installer
	folder    string // in the cache, and this environment's alone
}

func newJob(request environment.Request) (*job, error) {
	d := request.Definition
	// Installed files hold their own paths and the project's, so they cannot move.
	key := graph.Key{}.With(request.Cache.Folders(), request.Project.Root, string(d.Kind), d.Python, d.Rscript, d.Project, d.Flake, d.Installable, d.Image, d.SHA256)
	folder, err := request.Cache.Folder(fmt.Sprintf("%.40s-%.12s", d.Name, key.With(d.Name)))
	if err == nil {
		folder, err = filepath.EvalSymlinks(folder)
	}
	return &job{request, installers[d.Kind], folder}, err
}

// announce tells the user that the tool is at work.
func (j *job) announce(news string) {
	message := fmt.Sprintf("preparing the environment %q with %s%s", j.Definition.Name, j.Definition.Kind, news)
	j.Report(diag.Diagnostic{Severity: diag.Note, Code: "preparing", Message: message})
}

// path returns the absolute path of a name in the manifest.
func (j *job) path(name string) string { return anchor(j.Project.Root, name) }

func anchor(folder, name string) string {
	if filepath.IsAbs(name) {
		return filepath.Clean(name)
	}
	return filepath.Join(folder, name)
}

// inside returns the path of a program in a prefix, given its name or its path from there.
func inside(prefix, program string) string {
	if !strings.Contains(program, "/") {
		return filepath.Join(prefix, "bin", program)
	}
	return filepath.Join(prefix, program)
}

// sharedFolders are those that a worker needs of the host, in a file system of the environment's own.
func (j *job) sharedFolders() []string {
	return []string{os.TempDir(), j.Project.Root, j.Cache.Dir()}
}

// outsideProject drops the folders that would show the whole project.
func (j *job) outsideProject(folders []string) []string {
	return slices.DeleteFunc(slices.Clone(folders), func(folder string) bool {
		_, holdsProject := source.Within(folder, j.Project.Root)
		return holdsProject
	})
}

// sourceFiles lists a folder of sources, less what building them leaves there. For a file it is empty.
func (j *job) sourceFiles(folder string) (files []string) {
	j.Project.Walk(folder, -1, func(absolute string, isFolder bool) bool {
		if link, _ := os.Readlink(absolute); strings.HasPrefix(link, "/nix/store/") {
			return true
		}
		return j.Project.Ignores(absolute) || j.Project.IsLitter(absolute, isFolder) || absolute == j.lockPath() ||
			isFolder && (absolute == filepath.Join(folder, "build") || strings.HasSuffix(absolute, ".egg-info"))
	}, func(file string) { files = append(files, file) })
	return files
}

func copyFile(from, to string, mode os.FileMode) error {
	original, err := disk.OpenRegular(from)
	if err != nil {
		return err
	}
	defer original.Close()
	target, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	_, err = io.Copy(target, original)
	return errors.Join(err, target.Close())
}

// shown returns a path as the user would write it.
func (j *job) shown(path string) string {
	if relative, err := filepath.Rel(j.Project.Root, path); err == nil && len(relative) < len(path) {
		return relative
	}
	return path
}

// source describes a tool's own lock, whatever line ends a checkout gave it.
func (j *job) source(path string) string {
	return filepath.Base(path) + " " + describe(graph.Sum(bytes.ReplaceAll(j.Project.Read(path), []byte("\r\n"), []byte("\n"))))
}

func describe(digest graph.Digest) string { return fmt.Sprintf("sha256:%x", digest[:]) }

// above returns the path of a file in the nearest of a folder and its parents that has it, or "".
func (j *job) above(folder, name string) string {
	for !j.Project.Exists(filepath.Join(folder, name)) {
		if folder == filepath.Dir(folder) {
			return ""
		}
		folder = filepath.Dir(folder)
	}
	return filepath.Join(folder, name)
}
