package build

import (
	"context"
	"maps"
	"os"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"metewand/exec/program"
	"metewand/graph"
	"metewand/rules/action"
	"metewand/rules/diag"
	"metewand/rules/manifest"
	"metewand/rules/record"
)

// A part is a worker that the manifest names, before it is resolved to a [role].
type part struct {
	kind    record.Kind
	subject string
	worker  *manifest.Worker
}

func (p part) role() action.Role { return action.NewRole(p.kind, p.subject) }

func datasetParts(dataset *manifest.Dataset) (parts []part) {
	for ; dataset != nil; dataset = dataset.From {
		if dataset.Worker != nil {
			parts = append(parts, part{record.Materialize, dataset.Name, dataset.Worker})
		}
	}
	return parts
}

func problemParts(problem *manifest.Problem) []part {
	parts := []part{{record.Evaluate, problem.Name, problem.Evaluator}}
	if problem.Preparation != nil {
		parts = append(parts, part{record.Prepare, problem.Name, problem.Preparation})
	}
	return parts
}

func methodParts(method *manifest.Implementation) []part {
	parts := []part{{record.Execute, method.Name, method.Worker}}
	if method.Worker.Compile != nil {
		parts = append(parts, part{record.Compile, method.Name, method.Worker})
	}
	if asked := method.Worker.ApplicableWorker(); asked != nil {
		parts = append(parts, part{record.Applicable, method.Name, asked})
	}
	return parts
}

// A cast is the code and software of a build as they were at one moment: its
// roles, and the rules that bind them. It is replaced when they change.
type cast struct {
	b        *builder
	resolver *program.Resolver
	// lasting outlives an interruption, so that finished work can still be recorded.
	lasting context.Context

	mu    sync.Mutex
	roles map[action.Role]*role
	rules map[ruleName]*rule
}

func newCast(ctx context.Context, b *builder) *cast {
	return &cast{
		b: b, lasting: context.WithoutCancel(ctx), roles: map[action.Role]*role{}, rules: map[ruleName]*rule{},
		resolver: program.NewResolver(program.Options{
			Root: b.Root, Cache: b.cache, Ignore: append([]string{b.OutputDir}, b.Ignore...), Environ: os.Environ(),
			Locked: b.Locked, Shared: b.purpose == assisting, Report: b.progress.diagnose,
		}),
	}
}

// resolve finds the code and the environment of those parts that it has not yet.
func (c *cast) resolve(ctx context.Context, parts ...part) error {
	if err := c.refuseUnlockable(parts); err != nil {
		return err
	}
	resolving, ctx := errgroup.WithContext(ctx)
	for _, p := range parts {
		if c.role(p.role()) != nil {
			continue
		}
		resolving.Go(func() error {
			resolved, err := c.resolver.Resolve(ctx, p.worker)
			if err != nil {
				return err
			}
			for _, warning := range resolved.Warnings {
				c.b.progress.diagnose(warning)
			}
			if p.kind == record.Compile {
				resolved = resolved.Compile
			}
			c.add(newRole(c, p, p.role(), resolved))
			return nil
		})
	}
	return resolving.Wait()
}

// refuseUnlockable holds --locked to its promise for every method. Other workers
// make no claim: their outputs are known by content.
func (c *cast) refuseUnlockable(parts []part) error {
	var refusals diag.List
	for _, p := range parts {
		if c.b.Locked && p.kind == record.Execute && p.worker.Environment.Kind == manifest.Local {
			refusals = append(refusals, program.Unlockable(diag.Error, p.subject, p.worker))
		}
	}
	return refusals.Sorted().Err()
}

// add returns the role of that name, which is r unless there was one.
func (c *cast) add(r *role) *role {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.roles[r.name] == nil {
		c.roles[r.name] = r
	}
	return c.roles[r.name]
}

// role returns a role that has been resolved, or nil.
func (c *cast) role(name action.Role) *role {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.roles[name]
}

func (c *cast) generator(dataset *manifest.Dataset) *role {
	return c.role(action.NewRole(record.Materialize, dataset.Name))
}

func (c *cast) method(method *manifest.Implementation) *role {
	return c.role(action.NewRole(record.Execute, method.Name))
}

func (c *cast) applicable(method *manifest.Implementation) *role {
	return c.role(action.NewRole(record.Applicable, method.Name))
}

func (c *cast) evaluator(problem *manifest.Problem) *role {
	return c.role(action.NewRole(record.Evaluate, problem.Name))
}

// changed reports whether anything that a worker loaded has changed since it did.
func (c *cast) changed() bool {
	c.mu.Lock()
	roles := slices.Collect(maps.Values(c.roles))
	c.mu.Unlock()
	return slices.ContainsFunc(roles, (*role).changedSinceRun) || c.resolver.Altered()
}

// staleMarks lists what has changed among the footprints that some marks cite.
func (c *cast) staleMarks(marks []graph.Digest) (reasons []reason) {
	for _, digest := range marks {
		mark, found, err := c.b.finder.footprint(digest)
		if err != nil || !found || len(mark) != 1 {
			return []reason{{text: "the record of what it loaded is damaged"}}
		}
		// Where a role is gone, so is its part of the basis.
		if marked := c.role(action.Role(mark[0].Name)); marked != nil {
			for _, change := range marked.changes(mark[0].Digest) {
				reasons = append(reasons, reason{marked.name, change})
			}
		}
	}
	return reasons
}
