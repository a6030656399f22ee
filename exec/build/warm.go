package build

import (
	"context"
	"slices"

	"metewand/exec/worker"
	"metewand/rules/record"
)

// anyStocked reports whether some store may hold the datasets of these rules.
// If none can, workers are sure to be needed, and can start ahead of time.
func (e *experiment) anyStocked(rules []*rule) bool {
	return e.remote != nil || slices.ContainsFunc(rules, func(r *rule) bool {
		inEvidence, err := e.evidence.HasRecipe(r.key)
		return r.recipe.Kind == string(record.Materialize) && (err != nil || inEvidence || e.cache.HasRecipe(r.key))
	})
}

// warm starts the interpreters of a first build side by side, rather than each when its turn comes.
func (e *experiment) warm(ctx context.Context, g *group) {
	if dataset := g.Dataset.Definition; dataset.Worker != nil {
		e.warmRole(ctx, e.cast.generator(dataset))
	}
	for _, c := range g.candidates {
		if method := c.Implementation.Definition; c.applicable == nil && method.Worker.Compile == nil {
			if launch, err := c.execute.role.launch(ctx); err == nil {
				e.pool.WarmFor(&worker.Job{Program: launch, Policy: e.policy, Owner: method.Name})
			}
		}
	}
	e.warmRole(ctx, g.evaluate.role)
}

// warmTasks does likewise for the first group of some tasks that are about to be measured.
func (e *experiment) warmTasks(ctx context.Context, tasks []*task) {
	if len(tasks) == 0 {
		return
	}
	g := tasks[0].candidate.group
	for _, t := range tasks[:min(len(tasks), len(g.candidates))] {
		if t.candidate.group == g {
			e.pool.WarmFor(t.candidate.bench.job)
		}
	}
	e.warmRole(ctx, g.evaluate.role)
}

// warmRole drops an error, which the role's first call meets again.
func (e *experiment) warmRole(ctx context.Context, r *role) {
	if r.compiler != nil {
		return
	}
	if launch, err := r.launch(ctx); err == nil {
		e.pool.Warm(launch)
	}
}
