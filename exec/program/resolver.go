// Package program turns a manifest's worker into what keys it and what runs it.
//
// What parsing can find (code, interpreter, variables, tools) goes into a
// [Program]'s Parts. What only running can show (packages, libraries, code that
// was reached by reflection) goes into the footprint of each result, which is
// reused only while that holds.
package program

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"sync"

	"metewand/cache"
	"metewand/exec/environment"
	"metewand/exec/environment/lockfile"
	"metewand/exec/environment/managed"
	"metewand/exec/program/python"
	"metewand/exec/program/r"
	"metewand/exec/source"
	"metewand/rules/diag"
	"metewand/rules/manifest"
)

// ErrEdited is wrapped by an error that says a source changed between being hashed and being copied.
var ErrEdited = source.ErrEdited

// Options say where a resolver works.
type Options struct {
	Root    string // the project's folder
	Cache   *cache.Cache
	Ignore  []string // folders that hold no sources, beyond the cache's
	Environ []string // the engine's own variables
	// Locked refuses managed environments that do not match metewand.lock.
	Locked bool
	// Shared forbids installing them, since other hosts are using what is there.
	Shared bool
	// Report, if set, hears how the preparation of environments goes.
	Report func(diag.Diagnostic)
}

// A Resolver serves one build, which sees each file as it first found it. It is safe for concurrent use.
type Resolver struct {
	cache   *cache.Cache
	locked  bool
	shared  bool
	report  func(diag.Diagnostic)
	host    environment.Variables
	project *source.Project

	programs     source.Once[*manifest.Worker, *Program]
	environments source.Once[*manifest.Environment, *environment.Environment]
	pythons      source.Once[interpreterName, *python.Interpreter]
	rs           source.Once[*environment.Environment, *r.Interpreter]
	snapshots    source.Once[string, string]

	mu      sync.Mutex
	closers []func()
	pinned  []*environment.Environment
}

// An interpreterName is a program in an environment.
type interpreterName struct {
	environment *environment.Environment
	program     string
}

// NewResolver returns a resolver that has looked at nothing yet.
func NewResolver(options Options) *Resolver {
	project := &source.Project{View: source.NewView(options.Cache), Root: realPath(options.Root)}
	for _, folder := range append([]string{options.Cache.Dir()}, options.Ignore...) {
		// A store that is the project's folder, or above it, must not hide the project.
		if _, holdsProject := source.Within(realPath(folder), project.Root); !holdsProject {
			project.Ignore = append(project.Ignore, folder, realPath(folder))
		}
	}
	project.Ignore = slices.Compact(project.Ignore)
	if options.Report == nil {
		options.Report = func(diag.Diagnostic) {}
	}
	return &Resolver{
		cache: options.Cache, locked: options.Locked, shared: options.Shared, report: options.Report, host: environment.ParseVariables(options.Environ), project: project,
	}
}

// Close ends the processes that the resolver started.
func (r *Resolver) Close() {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, closer := range r.closers {
		closer()
	}
	r.closers = nil
}

func (r *Resolver) onClose(closer func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.closers = append(r.closers, closer)
}

// Watched returns the absolute paths of all files and folders that the programs
// and the footprints so far depend on. Some are missing, and matter if they appear.
func (r *Resolver) Watched() []string { return r.project.Paths() }

// Resolve finds a worker's code and environment. While their files are unchanged
// it reads none of them and starts no process. A worker's applicable callback is
// left out, unless it is the only one: see [manifest.Worker.ApplicableWorker].
func (r *Resolver) Resolve(ctx context.Context, w *manifest.Worker) (*Program, error) {
	return r.programs.Do(w, func() (*Program, error) {
		if kind := w.Environment.Kind; kind == manifest.UV && w.Language == manifest.R || kind == manifest.Renv && w.Language == manifest.Python {
			return nil, diag.List{{
				Severity: diag.Error, Code: "conflict", Position: w.Pos, Hint: "give this worker another environment",
				Message: fmt.Sprintf("the environment %q is of the kind %s, which has no interpreter for %s", w.Environment.Name, kind, w.Language),
			}}
		}
		env, err := r.environment(ctx, w.Environment)
		if err != nil {
			return nil, err
		}
		p := r.newProgram(w, env)
		if err := p.resolve(ctx); err != nil {
			return nil, err
		}
		if w.Compile != nil {
			step := &manifest.Worker{
				Language: manifest.Command, Argv: w.Compile.Command, Sources: w.Sources, Tools: w.Tools, Environment: w.Environment, Pos: w.Pos,
			}
			p.Compile = r.newProgram(step, env)
			p.Compile.outputs = w.Compile.Outputs
			if err := p.Compile.resolve(ctx); err != nil {
				return nil, err
			}
			p.Compile.identify()
			p.Warnings = append(p.Warnings, p.Compile.Warnings...).Sorted()
		}
		p.identify()
		return p, nil
	})
}

func (r *Resolver) environment(ctx context.Context, definition *manifest.Environment) (*environment.Environment, error) {
	return r.environments.Do(definition, func() (*environment.Environment, error) {
		var kind environment.Kind = managed.Kind{}
		if definition.Kind == manifest.Local {
			kind = environment.Local{}
		}
		env, err := kind.Open(ctx, r.request(definition))
		if err == nil && env.Altered != nil {
			r.mu.Lock()
			defer r.mu.Unlock()
			r.pinned = append(r.pinned, env)
		}
		return env, err
	})
}

func (r *Resolver) request(definition *manifest.Environment) environment.Request {
	return environment.Request{Definition: definition, Project: r.project, Cache: r.cache, Host: r.host, Locked: r.locked, Shared: r.shared, Report: r.report}
}

// Verify prepares an environment. Under [Options.Locked], it fails unless that is the locked one.
func (r *Resolver) Verify(ctx context.Context, definition *manifest.Environment) error {
	_, err := r.environment(ctx, definition)
	return err
}

// Describe prepares a managed environment and returns its entry for the lock.
func (r *Resolver) Describe(ctx context.Context, definition *manifest.Environment) (lockfile.Entry, error) {
	return managed.Describe(ctx, r.request(definition))
}

// Altered reports whether an installed file that keys vouch for has been touched since it was verified.
func (r *Resolver) Altered() bool {
	r.mu.Lock()
	pinned := r.pinned
	r.mu.Unlock()
	return slices.ContainsFunc(pinned, func(env *environment.Environment) bool { return env.Altered() })
}

// Unlockable says that a method runs in a local environment.
func Unlockable(severity diag.Severity, method string, w *manifest.Worker) diag.Diagnostic {
	return diag.Diagnostic{
		Severity: severity, Code: "not_lockable", Position: w.Pos,
		Message: fmt.Sprintf("%s runs in the environment %q, whose kind is local, so it cannot be locked", method, w.Environment.Name),
		Hint:    "give it an environment of the kind uv, pixi, renv, nix or apptainer",
	}
}

func realPath(path string) string {
	if absolute, err := filepath.Abs(path); err == nil {
		path = absolute
	}
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	return path
}
