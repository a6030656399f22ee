// Package r finds out what R code depends on: which of the project's functions
// it can reach, and which packages a worker loaded.
package r

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"go/version"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"metewand/cache"
	"metewand/exec/environment"
	"metewand/exec/source"
	"metewand/graph"
)

const (
	descriptionSpace = "r-description/1"
	oldest           = "4.2"
)

// An Interpreter is an R in an environment. It starts a process only for what the cache does not know.
type Interpreter struct {
	description
	launcher    string
	environment *environment.Environment
	project     *source.Project
	cache       *cache.Cache

	build   graph.Key    // equal for interpreters that parse and compile alike
	wrapper graph.Digest // of the launcher, if that is a script

	sdkFolder func() (string, error)
	installed source.Once[bool, string]
	outlines  source.Once[graph.Digest, *outline]
}

// A description is what an interpreter says of itself, after the user's start-up files.
type description struct {
	Version    string   `json:"version"`
	Build      []string `json:"build"`
	Home       string   `json:"home"`
	Folders    []string `json:"folders"` // its own, which may lie outside Home
	Libraries  []string `json:"libraries"`
	Candidates []string `json:"candidates"` // folders that are libraries if they exist
	Linked     []string `json:"linked"`     // where it has the loader look
	Generics   []string `json:"generics"`   // the S3 generics that come with R

	// Basis is the digest of all that the description follows from.
	Basis graph.Key `json:"basis"`
}

// Open describes the R whose Rscript program names: a path, or a name on the environment's PATH.
func Open(ctx context.Context, program string, env *environment.Environment, project *source.Project, cache *cache.Cache) (*Interpreter, error) {
	in := &Interpreter{launcher: program, environment: env, project: project, cache: cache}
	in.sdkFolder = sync.OnceValues(in.unpack)
	if env.Enter == nil {
		var found bool
		if in.launcher, found = env.Variables.LookPath(project.View, program); !found {
			return nil, fmt.Errorf("there is no R at %q: install it, or name another under the environment's `rscript:`", program)
		}
		var err error
		if in.wrapper, err = in.wrapperDigest(); err != nil {
			return nil, err
		}
	}
	if err := in.describe(ctx); err != nil {
		return nil, fmt.Errorf("cannot use %s as the Rscript of R %s or later: %w", in.launcher, oldest, err)
	}
	in.build = graph.Key{}.With(in.Build...)
	return in, nil
}

// Parts returns what enters keys: the version and build, and no path.
func (in *Interpreter) Parts() []graph.Part {
	parts := []graph.Part{{Name: "interpreter", Value: fmt.Sprintf("R %s (build %.12s)", in.Version, in.build)}}
	if !in.wrapper.IsZero() {
		parts = append(parts, graph.Part{Name: "interpreter's wrapper", Value: in.wrapper.String()})
	}
	return parts
}

// Program returns the Rscript to run.
func (in *Interpreter) Program() string { return in.launcher }

// Mounts returns what a sandbox must show for R to run and find its packages.
// The project's own folder is never among them.
func (in *Interpreter) Mounts() (mounts []string) {
	if in.environment.Enter != nil {
		return nil
	}
	paths := slices.Concat([]string{in.launcher, in.Home}, in.Folders, in.Libraries, in.libraryFolders())
	if prefix := filepath.Dir(filepath.Dir(in.Home)); in.project.IsEnvironment(prefix) {
		paths = append(paths, prefix) // conda's R starts through the sed beside it.
	}
	for _, library := range in.Libraries {
		for _, name := range in.project.Names(library) {
			// renv links each package to its cache.
			if target, err := filepath.EvalSymlinks(filepath.Join(library, name)); err == nil && filepath.Dir(target) != library {
				paths = append(paths, target)
			}
		}
	}
	for _, path := range paths {
		if _, holdsProject := source.Within(path, in.project.Root); filepath.IsAbs(path) && !holdsProject {
			mounts = append(mounts, path)
		}
	}
	return mounts
}

// Loader returns the loader of R's shared libraries.
func (in *Interpreter) Loader() environment.Loader {
	return in.environment.Loader(in.libraryFolders()...)
}

// libraryFolders includes the one that holds R's home, where conda keeps the libraries that R is linked to.
func (in *Interpreter) libraryFolders() []string {
	if above := filepath.Dir(in.Home); filepath.Base(above) == "lib" && above != "/usr/lib" {
		return append(slices.Clone(in.Linked), above)
	}
	return in.Linked
}

func (in *Interpreter) wrapperDigest() (graph.Digest, error) {
	return source.Remember(in.project.View, "r-wrapper/1", graph.Key{}.With(in.launcher), func(view *source.View) (graph.Digest, error) {
		if text := view.Read(in.launcher); bytes.HasPrefix(text, []byte("#!")) {
			return graph.Sum(text), nil
		}
		return graph.Digest{}, nil
	})
}

// describe asks R, unless nothing that its last answer followed from has changed.
func (in *Interpreter) describe(ctx context.Context) error {
	key := graph.Recipe{Parts: in.environment.Parts}.Key().
		With(in.launcher, in.project.Root, sdkDigest().String()).With(in.environment.Variables.List()...)
	if stored, found := in.cache.Memo(descriptionSpace, key.String()); found && json.Unmarshal(stored, &in.description) == nil {
		if basis, err := in.basis(key); err == nil && basis == in.Basis {
			return nil
		}
	}
	in.description = description{}
	if err := in.ask(ctx, describeScript, nil, &in.description); err != nil {
		return err
	}
	if version.Compare("go"+in.Version, "go"+oldest) < 0 { // R numbers its releases as Go does.
		return fmt.Errorf("its version is %s", in.Version)
	}
	var err error
	if in.Basis, err = in.basis(key); err != nil {
		return err
	}
	stored, err := json.Marshal(in.description)
	in.cache.SetMemo(descriptionSpace, key.String(), stored)
	return err
}

// basis digests what decides which R starts and where it looks for packages. It
// goes by content, so that installing a package costs no start of R.
func (in *Interpreter) basis(key graph.Key) (graph.Key, error) {
	if in.environment.Enter != nil {
		return key, nil
	}
	view := in.project.View
	for _, path := range []string{in.launcher, in.Home + "/bin/exec/R", in.Home + "/library/base/DESCRIPTION"} {
		key = key.With(fmt.Sprint(view.Stamp(path)))
	}
	for _, folder := range slices.Concat(in.Libraries, in.Candidates) {
		key = key.With(folder, fmt.Sprint(view.Exists(folder)))
	}
	for _, file := range in.startUpFiles() {
		digest, err := view.Digest(file)
		if err != nil {
			return graph.Key{}, err
		}
		key = key.With(file, digest.String())
	}
	return key, nil
}

func (in *Interpreter) startUpFiles() []string {
	variables := in.environment.Variables
	files := []string{in.Home + "/etc/Renviron", in.Home + "/etc/Renviron.site", in.Home + "/etc/Rprofile.site"}
	for _, folder := range []string{in.project.Root, variables["HOME"]} {
		// The last is where a version manager's shim learns which R to start.
		for name := range strings.FieldsSeq(".Renviron .Rprofile renv/activate.R .tool-versions") {
			files = append(files, filepath.Join(folder, name))
		}
	}
	for name := range strings.FieldsSeq("R_ENVIRON R_ENVIRON_USER R_PROFILE R_PROFILE_USER") {
		if file := variables[name]; filepath.IsAbs(file) {
			files = append(files, file)
		} else if file != "" {
			files = append(files, in.project.Abs(file))
		}
	}
	return files
}
