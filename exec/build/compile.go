package build

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"metewand/cache/cas"
	"metewand/exec/worker"
	"metewand/exec/worker/machine"
	"metewand/graph"
	"metewand/rules/action"
	"metewand/rules/record"
)

// A method is keyed by its compiled outputs, so that an edit which leaves them
// equal keeps its measurements. The other roles are keyed by what their compile
// step is keyed by: their keys are then known beforehand and hold on every
// platform, and they are compiled only when they have to run.

// adoptCompiler gives a role that is not timed the role of its compile step.
func (r *role) adoptCompiler() {
	step := part{record.Compile, r.subject, r.worker}
	r.compiler = newRole(r.cast, step, action.NewRole(record.Compile, string(r.name)), r.program.Compile)
	r.code = slices.Clone(r.code)
	for _, input := range r.compiler.code {
		if slices.Contains(r.program.Parts, input) {
			continue
		}
		if slices.ContainsFunc(r.program.Parts, func(own graph.Part) bool { return own.Name == input.Name }) {
			input.Name += " as compiled"
		}
		r.code = append(r.code, input)
	}
}

// compileAndLaunch compiles a role's program if it has to be. It returns the compilation instead if that failed.
func (b *builder) compileAndLaunch(ctx context.Context, r *role) (launch *worker.Program, failed *node, err error) {
	compiler := r.compiler
	if r.kind == record.Execute {
		compiler = b.cast.role(action.NewRole(record.Compile, r.subject))
	}
	var dir string
	if compiler != nil {
		wanted := b.compileNode(b.cast.compilerRule(compiler, cmp.Or(b.Platform, machine.Platform(nil))))
		wanted.borrowsJob = true
		compiled, err := b.nodes.settle(ctx, wanted)
		if err != nil || compiled.blocks() {
			return nil, compiled, err
		}
		if dir, err = b.nodes.dir(ctx, compiled); err != nil {
			return nil, nil, err
		}
	}
	launch, err = r.launchWith(ctx, dir)
	return launch, nil, err
}

// failLike fails an action whose program did not compile.
func failLike(failed *record.Action, compilation *node, cause record.Cause) {
	failed.Failure = &record.Failure{Cause: cause, Message: compilation.subject + " failed: " + compilation.action.Failure.Message}
	failed.Log = compilation.action.Log
}

func (b *builder) compileNode(rule *rule) *node {
	return &node{
		rule: rule, key: rule.key.With(), subject: "the compilation of " + rule.role.subject,
		run: func(ctx context.Context, compilation *record.Action, _ []string) error {
			launch, err := rule.role.launch(ctx)
			if err != nil {
				return err
			}
			outcome, err := b.pool.Run(ctx, launch)
			if err != nil {
				return err
			}
			if err = b.takeOutcome(rule.role, compilation, outcome); err == nil && compilation.Failure == nil {
				compilation.Output, err = b.collect(outcome.Output.Dir, rule.role.worker.Compile.Outputs)
				compilation.Failure, err = blame(err, record.WorkerError, "the compiled outputs")
			}
			return errors.Join(err, outcome.Release())
		},
	}
}

// collect stores the named files and folders of dir.
func (b *builder) collect(dir string, names []string) (graph.Tree, error) {
	tree := b.cache.Blobs().NewBuilder()
	for _, name := range names {
		err := walkFiles(dir, name, func(relative, path string, info fs.FileInfo) error {
			return addFile(tree, relative, path, info.Mode()&0o100 != 0)
		})
		if errors.Is(err, fs.ErrNotExist) {
			return nil, fmt.Errorf("%w: the command did not write %s, which outputs lists", cas.ErrUnstorable, name)
		}
		if err != nil {
			return nil, err
		}
	}
	return tree.Tree(), nil
}
