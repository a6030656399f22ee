package program

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"metewand/exec/environment"
	"metewand/exec/source"
	"metewand/exec/worker"
	"metewand/graph"
	"metewand/rules/diag"
	"metewand/rules/manifest"
	"metewand/rules/record"
	"metewand/sdk/protocol"
)

// compiledSources are the suffixes of files that only a compiler reads. A program is
// keyed by what was compiled from them, so an edit that changes no output reruns nothing.
const compiledSources = ".c .h .cc .cpp .cxx .hh .hpp .cu .cuh .f .f90 .f95 .f03 .rs .go .zig .pyx .pxd .s"

// A Program is one worker's code in its environment. It is safe for concurrent use.
type Program struct {
	// Parts are its share of an action's key, named for explanations: "code
	// lib/prox.py", "code benchmark.py:solve", "interpreter", "variable X", "tool ffmpeg".
	Parts         []graph.Part
	CodeDigest    graph.Digest
	EnvironmentID graph.ID
	Locked        bool      // the environment was verified against metewand.lock
	Warnings      diag.List // such as syntax errors, which make the worker fail as it starts
	// Compile is the command that builds it, if any. Its outputs go to [Program.Launch].
	Compile *Program

	resolver    *Resolver
	project     *source.Project
	worker      *manifest.Worker
	environment *environment.Environment
	language    language
	outputs     []string // that a compile step writes, here or in Compile

	codeParts, environmentParts []graph.Part
	files                       map[string]graph.File // the snapshot
	tools, interpreters         []string              // the paths of the programs that Parts hold
	// followed is set where a command only starts an interpreter, whose packages Parts hold one by one.
	followed bool

	launches   source.Once[string, *worker.Program]
	footprints source.Once[*worker.Observed, record.Footprint]
	omissions  source.Once[*worker.Observed, []string]

	mu       sync.Mutex
	launched time.Time // when a worker could first have loaded anything
	linked   []record.Use
}

func (r *Resolver) newProgram(w *manifest.Worker, env *environment.Environment) *Program {
	p := &Program{
		Locked: env.Locked, resolver: r, project: r.project, worker: w, environment: env,
		environmentParts: slices.Clone(env.Parts), files: map[string]graph.File{},
	}
	if w.Compile != nil {
		p.outputs = w.Compile.Outputs
	}
	return p
}

func (p *Program) resolve(ctx context.Context) (err error) {
	listed := p.listedFiles()
	for _, tool := range p.worker.Tools {
		if file, inProject := p.projectFile(tool); inProject && strings.Contains(tool, "/") {
			listed = append(listed, file)
		} else if err := p.addTool(tool); err != nil {
			return err
		}
	}
	if p.language, err = p.openLanguage(ctx, listed); err != nil {
		return err
	}
	for _, path := range listed {
		if err := p.addFile(path); err != nil {
			return err
		}
	}
	return p.bindUnwatched()
}

func (p *Program) listedFiles() (listed []string) {
	for _, pattern := range p.worker.Sources {
		matches := p.project.Match(pattern)
		if len(matches) == 0 {
			p.warn("no_sources", "%s in `sources` matches no file", pattern)
		}
		listed = append(listed, matches...)
	}
	return slices.DeleteFunc(listed, func(file string) bool { return p.isOutput(file) || p.onlyCompiled(file) })
}

// onlyCompiled holds for no file of a worker with callbacks, which may read a header as it loads.
func (p *Program) onlyCompiled(file string) bool {
	return p.worker.Compile != nil && len(p.worker.Argv) > 0 &&
		slices.Contains(strings.Fields(compiledSources), strings.ToLower(filepath.Ext(file)))
}

// isOutput reports whether the compile step writes a path. A copy that was built by hand is no source.
func (p *Program) isOutput(file string) bool {
	return slices.ContainsFunc(p.outputs, func(output string) bool {
		_, inside := source.Within(output, file)
		return inside
	})
}

// callbacks returns those that the worker loads.
func (p *Program) callbacks() map[string]manifest.Callback {
	callbacks := maps.Clone(p.worker.Callbacks)
	if len(callbacks) > 1 {
		delete(callbacks, manifest.Applicable)
	}
	return callbacks
}

// addFile puts a file in the snapshot and keys it by its bytes, unless its language has keyed it.
func (p *Program) addFile(path string) error {
	if _, added := p.files[path]; added {
		return nil
	}
	file, err := p.project.File(path)
	if err != nil {
		return err
	}
	value := file.Digest.String()
	if file.Executable {
		value += " executable"
	}
	p.addCode([]graph.File{file}, graph.Part{Name: "code " + path, Value: value})
	return nil
}

func (p *Program) addCode(files []graph.File, parts ...graph.Part) {
	for _, file := range files {
		p.files[file.Path] = file
	}
	p.codeParts = append(p.codeParts, parts...)
}

func (p *Program) warn(code, format string, args ...any) {
	p.Warnings = append(p.Warnings, diag.Diagnostic{
		Severity: diag.Warning, Code: code, Message: fmt.Sprintf(format, args...), Position: p.worker.Pos,
	})
}

func (p *Program) identify() {
	if p.worker.Language == manifest.Python || p.worker.Language == manifest.R {
		callbacks := p.callbacks()
		for _, name := range slices.Sorted(maps.Keys(callbacks)) {
			p.codeParts = append(p.codeParts, graph.Part{Name: "callback " + name, Value: callbacks[name].String()})
		}
	}
	p.Parts = slices.Concat(p.codeParts, p.environmentParts)
	code := graph.Recipe{Kind: "code", Parts: p.codeParts}.Key()
	if p.Compile != nil {
		code = code.With(p.Compile.CodeDigest.String())
	}
	p.CodeDigest = graph.Digest(code)
	software := slices.Clone(p.environmentParts)
	for _, label := range p.environment.Labels {
		if !slices.Contains(p.environmentParts, label) {
			software = append(software, label)
		}
	}
	fields, _ := json.Marshal(graph.Recipe{Kind: "environment", Parts: software}.Key()) // A key is always text.
	p.EnvironmentID = graph.NewID("environment", fields)
}

// Launch returns what a pool needs to run the program in a role, and makes its
// snapshot if need be. Overlays are folders of compiled outputs.
func (p *Program) Launch(ctx context.Context, role protocol.Role, overlays ...string) (*worker.Program, error) {
	return p.launches.Do(string(role)+"\x00"+strings.Join(overlays, "\x00"), func() (*worker.Program, error) {
		snapshot, err := p.resolver.snapshot(graph.NewTree(slices.Collect(maps.Values(p.files))...))
		if err != nil {
			return nil, err
		}
		launch := &worker.Program{
			Role: role, Snapshot: snapshot, Overlays: overlays, Env: p.environment.Variables.List(),
			Mounts: slices.Clone(p.environment.Mounts), Binds: p.environment.Binds,
		}
		if err := p.language.launch(ctx, launch); err != nil {
			return nil, err
		}
		// Kept apart, these words are never taken for placeholders, nor blamed for a failure.
		launch.Entry = p.environment.Command(nil)
		launch.Argv = launch.Argv[len(launch.Entry):]
		libraries := p.link(append([]string{snapshot}, overlays...))
		for _, path := range slices.Concat(p.tools, libraries) {
			launch.Mounts = append(launch.Mounts, path, realPath(path))
		}
		slices.Sort(launch.Mounts)
		launch.Mounts = slices.Compact(launch.Mounts)
		p.mu.Lock()
		defer p.mu.Unlock()
		if p.launched.IsZero() {
			p.launched = time.Now()
		}
		return launch, nil
	})
}

// wireCallbacks returns the callbacks as an SDK is told them.
func (p *Program) wireCallbacks() map[string]protocol.Callback {
	wire := map[string]protocol.Callback{}
	for name, callback := range p.callbacks() {
		wire[name] = protocol.Callback{File: callback.File, Symbol: callback.Symbol}
	}
	return wire
}

// snapshot gives programs with equal files one folder, so that they can share processes.
func (r *Resolver) snapshot(tree graph.Tree) (string, error) {
	return r.snapshots.Do(tree.Digest().String(), func() (string, error) {
		folder, err := os.MkdirTemp(r.cache.Scratch(), "snapshot-")
		if err != nil {
			return "", err
		}
		return folder, r.project.Snapshot(folder, tree)
	})
}
