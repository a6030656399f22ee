package program

import (
	"context"
	"encoding/json"
	"maps"
	"path"
	"slices"

	"metewand/exec/environment"
	"metewand/exec/program/r"
	"metewand/exec/source"
	"metewand/exec/worker"
	"metewand/rules/manifest"
	"metewand/rules/record"
	"metewand/sdk/protocol"
)

// rCode is a worker that the R SDK loads and watches.
type rCode struct {
	*Program
	interpreter *r.Interpreter
	code        *r.Code
}

func openR(ctx context.Context, p *Program, listed []string) (language, error) {
	interpreter, code, err := p.traceR(ctx, p.environment.Rscript, slices.Collect(maps.Values(p.callbacks())), listed)
	return &rCode{p, interpreter, code}, err
}

func (p *Program) rscript(ctx context.Context, program string) (*r.Interpreter, error) {
	open := func() (*r.Interpreter, error) {
		return r.Open(ctx, program, p.environment, p.project, p.resolver.cache)
	}
	if program != p.environment.Rscript {
		return open()
	}
	return p.resolver.rs.Do(p.environment, open)
}

// traceR adds an R, and the code that the callbacks and the R files among listed can reach.
func (p *Program) traceR(ctx context.Context, program string, callbacks []manifest.Callback, listed []string) (*r.Interpreter, *r.Code, error) {
	interpreter, err := p.rscript(ctx, program)
	if err != nil {
		return nil, nil, err
	}
	scripts := slices.DeleteFunc(slices.Clone(listed), func(file string) bool { return !r.IsScript(file) })
	code, err := interpreter.Trace(ctx, callbacks, scripts)
	if err != nil {
		return nil, nil, err
	}
	p.addCode(code.Files, code.Parts...)
	p.Warnings = append(p.Warnings, code.Warnings...)
	p.environmentParts = append(p.environmentParts, interpreter.Parts()...)
	p.interpreters = append(p.interpreters, interpreter.Program())
	return interpreter, code, nil
}

func (c *rCode) launch(ctx context.Context, launch *worker.Program) error {
	argv, sdkFolder, err := c.interpreter.Worker(ctx)
	if err != nil {
		return err
	}
	launch.Argv, launch.Callbacks = c.environment.Command(argv, sdkFolder), c.wireCallbacks()
	launch.Mounts = append(append(launch.Mounts, sdkFolder), c.interpreter.Mounts()...)
	launch.Tracking, err = json.Marshal(map[string]any{
		"project": c.project.Root, "ignore": append([]string{c.resolver.cache.Scratch()}, c.project.Ignore...),
		"code": c.code.Paths(), "dormant": c.code.Dormant, "preload": c.code.Packages,
	})
	return err
}

func (c *rCode) attribute(_ context.Context, observations []protocol.Observation) ([]record.Use, []protocol.Observation, error) {
	return c.interpreter.Attribute(c.code, observations)
}

func (c *rCode) state(_ context.Context, view *source.View, use record.Use) (source.State, error) {
	if use.Kind == codeUse {
		return source.State{Digest: c.code.Whole(use.Name)}, nil
	}
	return c.interpreter.State(view, c.code, use)
}

// moduleFiles has nothing to find: R code names its files in full.
func (*rCode) moduleFiles(string) []string { return nil }

func (c *rCode) loader() environment.Loader { return c.interpreter.Loader() }

func isRscript(program string) bool { return path.Base(program) == "Rscript" }

// addR tracks a command that runs R scripts. Nothing watches it or sets tripwires,
// so the files that they source count in full, as does each package that they name.
func (n *native) addR(ctx context.Context, program string, files []string) error {
	interpreter, code, err := n.traceR(ctx, program, nil, files)
	if err != nil {
		return err
	}
	if n.argv[0] == program {
		n.argv[0] = interpreter.Program()
	}
	parts, err := interpreter.CommandParts(code, append(slices.Clone(n.argv), n.scripts))
	n.environmentParts = append(n.environmentParts, parts...)
	return err
}
