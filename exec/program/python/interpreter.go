// Package python finds out what Python code depends on: which of the project's
// functions it can reach, and which files of which packages a worker loaded.
package python

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"metewand/cache"
	"metewand/exec/environment"
	"metewand/exec/source"
	"metewand/graph"
)

const descriptionSpace = "python-description/1"

// An Interpreter is a Python in an environment. It starts a process only for
// what the cache does not know, and then a single one.
type Interpreter struct {
	description
	launcher    string // what the user named, which may be a script
	environment *environment.Environment
	project     *source.Project
	cache       *cache.Cache

	build  graph.Key // equal for interpreters that parse and compile alike
	helper helper

	sdkFolder   func() (string, error)
	compiledSDK source.Once[bool, string]
	outlines    source.Once[graph.Digest, *outline]
}

// A description is what an interpreter says of itself.
type description struct {
	Executable     string   `json:"executable"`
	Implementation string   `json:"implementation"`
	Version        [3]int   `json:"version"`
	Build          []string `json:"build"`
	Options        []string `json:"options"`
	CacheTag       string   `json:"cache_tag"`
	Prefixes       []string `json:"prefixes"`
	Standard       string   `json:"standard"` // the standard library's folder
	BuiltIn        []string `json:"built_in"`
	Path           []string `json:"path"`
	Sites          []string `json:"sites"`
	Suffixes       []string `json:"suffixes"` // of modules, the preferred first
	Hooked         bool     `json:"hooked"`   // whether start-up code finds modules too
	StartUp        []string `json:"start_up"` // the files of that code

	// Wrapper is the digest of the variables and options that a launching script adds, if any.
	Wrapper graph.Key `json:"wrapper,omitzero"`
	// Basis is the digest of all that the description follows from.
	Basis graph.Key `json:"basis"`
}

// Open describes the Python that program names: a path, or a name on the environment's PATH.
func Open(ctx context.Context, program string, env *environment.Environment, project *source.Project, cache *cache.Cache,
	host environment.Variables,
) (*Interpreter, error) {
	in := &Interpreter{launcher: program, environment: env, project: project, cache: cache}
	if env.Enter == nil {
		var found bool
		if in.launcher, found = env.Variables.LookPath(project.View, program); !found {
			return nil, fmt.Errorf("there is no Python at %q: install it, or name another under the environment's `python:`", program)
		}
	}
	variables := versionManagerVariables(host)
	maps.Copy(variables, env.Variables)
	in.sdkFolder = sync.OnceValues(in.unpack)
	in.helper.command = func() (*exec.Cmd, error) { return in.helperCommand(variables) }
	if err := in.describe(ctx, variables); err != nil {
		in.Close()
		return nil, err
	}
	in.build = graph.Key{}.With(in.Implementation).With(in.Build...)
	return in, nil
}

// Close ends the interpreter's process, if it needed one.
func (in *Interpreter) Close() { in.helper.close() }

// Parts returns what enters keys: the version and build, and no path.
func (in *Interpreter) Parts() []graph.Part {
	name := strings.NewReplacer("cpython", "CPython", "pypy", "PyPy").Replace(in.Implementation)
	value := fmt.Sprintf("%s %d.%d.%d (build %.12s)", name, in.Version[0], in.Version[1], in.Version[2], in.build)
	parts := []graph.Part{{Name: "interpreter", Value: value}}
	if !in.Wrapper.IsZero() {
		parts = append(parts, graph.Part{Name: "interpreter's wrapper", Value: in.Wrapper.String()})
	}
	if names := in.overridden(); len(names) > 0 {
		parts = append(parts, graph.Part{Name: "standard modules overridden", Value: strings.Join(names, " ")})
	}
	return parts
}

// Program returns the file to run. It passes over a version manager's shim,
// which is slow and chooses by the working folder.
func (in *Interpreter) Program() string {
	if in.Wrapper.IsZero() && in.Executable != "" {
		return in.Executable
	}
	return in.launcher
}

// Mounts returns what a sandbox must show for the interpreter to run and find
// its packages. The project's own folder is never among them.
func (in *Interpreter) Mounts(ctx context.Context) ([]string, error) {
	if in.environment.Enter != nil {
		return nil, nil
	}
	candidates := slices.Concat([]string{in.Program()}, in.Prefixes, in.Path)
	if resolved, err := filepath.EvalSymlinks(in.Executable); err == nil {
		candidates = append(candidates, resolved)
	}
	editable, err := in.editableFolders(ctx)
	var mounts []string
	for _, path := range append(candidates, editable...) {
		if _, holdsProject := source.Within(path, in.project.Root); filepath.IsAbs(path) && !holdsProject && in.project.Exists(path) {
			mounts = append(mounts, path)
		}
	}
	slices.Sort(mounts)
	return slices.Compact(mounts), err
}

// Loader returns the loader of the interpreter's shared libraries.
func (in *Interpreter) Loader() environment.Loader {
	var own []string
	for _, prefix := range slices.Compact(slices.Clone(in.Prefixes)) {
		if prefix != "/usr" {
			own = append(own, filepath.Join(prefix, "lib"))
		}
	}
	return in.environment.Loader(own...)
}

func (in *Interpreter) helperCommand(variables environment.Variables) (*exec.Cmd, error) {
	folder, err := in.sdkFolder()
	if err != nil {
		return nil, err
	}
	program := in.Program()
	argv := in.environment.Command([]string{program, filepath.Join(folder, sdkPackage, probeScript)}, folder)
	command := exec.Command(argv[0], argv[1:]...)
	command.Dir, command.Env = in.project.Root, variables.List()
	return command, nil
}

func (in *Interpreter) fault(err error) error {
	return fmt.Errorf("cannot use %s as a Python of version 3.9 or later: %w", in.launcher, err)
}

// describe asks the interpreter, unless nothing that its last answer followed from has changed.
func (in *Interpreter) describe(ctx context.Context, variables environment.Variables) error {
	key := graph.Recipe{Parts: in.environment.Parts}.Key().
		With(in.launcher, in.project.Root, sdkDigest(probeScript).String()).With(variables.List()...)
	var known description
	if stored, found := in.cache.Memo(descriptionSpace, key.String()); found && json.Unmarshal(stored, &known) == nil {
		if basis, err := in.basis(key, &known, variables); err == nil && basis == known.Basis {
			in.description = known
			return nil
		}
	}
	type reply struct {
		description
		Environ environment.Variables `json:"environ"` // never stored
	}
	replies, err := ask[reply](ctx, &in.helper, "describe", 0)
	if err != nil {
		return in.fault(err)
	}
	fresh := replies[0].description
	if slices.Compare(fresh.Version[:], []int{3, 9}) < 0 {
		return in.fault(fmt.Errorf("its version is %d.%d", fresh.Version[0], fresh.Version[1]))
	}
	if in.environment.Enter == nil && in.project.Stamp(in.launcher) != in.project.Stamp(fresh.Executable) {
		fresh.Wrapper = wrapperDigest(variables, replies[0].Environ, fresh.Options)
	}
	if fresh.Basis, err = in.basis(key, &fresh, variables); err != nil {
		return err
	}
	stored, err := json.Marshal(fresh)
	in.cache.SetMemo(descriptionSpace, key.String(), stored)
	in.description = fresh
	return err
}
