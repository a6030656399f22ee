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
	"metewand/exec/program/python"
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
	// Kinds provides the kinds of environment other than local.
	Kinds map[manifest.EnvironmentKind]environment.Kind
}

// A Resolver serves one build, which sees each file as it first found it. It is safe for concurrent use.
type Resolver struct {
	cache   *cache.Cache
	kinds   map[manifest.EnvironmentKind]environment.Kind
	host    environment.Variables
	project *source.Project

	programs     source.Once[*manifest.Worker, *Program]
	environments source.Once[*manifest.Environment, *environment.Environment]
	pythons      source.Once[interpreterName, *python.Interpreter]
	snapshots    source.Once[string, string]

	mu      sync.Mutex
	closers []func()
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
	return &Resolver{cache: options.Cache, kinds: options.Kinds, host: environment.ParseVariables(options.Environ), project: project}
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
		kind := r.kinds[definition.Kind]
		if kind == nil && definition.Kind == manifest.Local {
			kind = environment.Local{}
		}
		if kind == nil {
			message := fmt.Sprintf("environments of the kind %s cannot be used here", definition.Kind)
			return nil, diag.List{{Severity: diag.Error, Code: "unsupported_environment", Message: message, Position: definition.Pos}}
		}
		return kind.Open(ctx, environment.Request{Definition: definition, Project: r.project, Cache: r.cache, Host: r.host})
	})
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
