// Package environment provides the software in which workers run: the
// interpreters, the variables, and the programs and libraries within reach.
package environment

import (
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"metewand/cache"
	"metewand/exec/source"
	"metewand/graph"
	"metewand/rules/diag"
	"metewand/rules/manifest"
)

// A Kind makes environments of one kind ready for use.
type Kind interface {
	// Open is called once in a build, also in one with nothing to do, so it must
	// start no process while its inputs are unchanged: see [source.Remember]. An
	// error that is a diag.List is the manifest's fault.
	Open(ctx context.Context, request Request) (*Environment, error)
}

// A Request names an environment of a project.
type Request struct {
	Definition *manifest.Environment
	// Project is how to look at files, so that --watch learns of them.
	Project *source.Project
	Cache   *cache.Cache
	Host    Variables // the engine's own
	// Locked refuses a managed environment that does not match metewand.lock.
	Locked bool
	// Shared forbids installing, since other hosts are using what is there.
	Shared bool
	// Report hears of progress and of doubts as they arise.
	Report func(diag.Diagnostic)
}

// An Environment is ready to run workers. Most kinds start from [Local]'s and change it.
type Environment struct {
	// Parts enter the key of everything that runs here. They hold no path and no secret.
	Parts []graph.Part
	// Labels describe installed packages that footprints follow one by one. They
	// enter the environment's identity, and the keys only of what nothing watches.
	Labels []graph.Part
	// Editables are the source folders of the packages that are installed for editing, by name.
	Editables map[string]string
	// Python and Rscript are absolute paths, or names on the PATH of Variables.
	Python, Rscript string
	Variables       Variables

	// Locked says that the environment was verified against metewand.lock.
	Locked bool
	// Pinned lists the folders whose content Parts vouch for. What a worker loads
	// from them stays out of its footprint; an editable install elsewhere does not.
	Pinned []string
	// Altered, if set, looks at the disk afresh and reports whether anything pinned has been touched.
	Altered func() bool
	// Enter, if set, returns the command that runs argv in a file system of the
	// environment's own, such as an image, with the host's shared folders at their
	// usual paths. Parts then vouch for everything but the project's files.
	Enter func(argv, shared []string) []string

	// Mounts and Binds are what a sandbox must show beyond the interpreter, its
	// import path and the tools. See worker.Program.
	Mounts []string
	Binds  map[string]string
}

// Pins reports whether the environment's Parts vouch for the file at an absolute path.
func (e *Environment) Pins(path string) bool {
	return e.Enter != nil || slices.ContainsFunc(e.Pinned, func(folder string) bool {
		_, inside := source.Within(folder, path)
		return inside
	})
}

// Command returns the command that runs argv in the environment.
func (e *Environment) Command(argv []string, shared ...string) []string {
	if e.Enter == nil {
		return argv
	}
	return e.Enter(argv, shared)
}

// Variables are environment variables by name.
type Variables map[string]string

// ParseVariables reads a list of NAME=value.
func ParseVariables(list []string) Variables {
	variables := Variables{}
	for _, entry := range list {
		if name, value, found := strings.Cut(entry, "="); found {
			variables[name] = value
		}
	}
	return variables
}

// List returns the variables as NAME=value, sorted.
func (v Variables) List() []string {
	list := make([]string, 0, len(v))
	for _, name := range slices.Sorted(maps.Keys(v)) {
		list = append(list, name+"="+v[name])
	}
	return list
}

// LookPath returns the absolute path of a program, which is such a path or a name on PATH.
func (v Variables) LookPath(view *source.View, program string) (string, bool) {
	folders := filepath.SplitList(v["PATH"])
	if filepath.IsAbs(program) {
		folders = []string{"/"}
	}
	for _, folder := range folders {
		path := filepath.Join(folder, program)
		if !filepath.IsAbs(path) || !view.Exists(path) {
			continue
		}
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() && info.Mode()&0o111 != 0 {
			return path, true
		}
	}
	return "", false
}
