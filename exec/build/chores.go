package build

import (
	"cmp"
	"context"
	"slices"

	"metewand/graph"
	"metewand/rules/manifest"
	"metewand/rules/plan"
	"metewand/rules/record"
)

// A step is one piece of a chore. It names a dataset target, a problem with
// reference cases, a method to compile, or the candidates of a group to stage.
type step struct {
	Dataset    graph.ID `json:"dataset,omitzero"`
	Problem    string   `json:"problem,omitempty"`
	Experiment string   `json:"experiment,omitempty"`
	Compile    string   `json:"compile,omitempty"`
	Candidates []int    `json:"candidates,omitempty"`
}

// demandChores finds the untimed work that a group's blocks wait for, and what they build on.
func (e *experiment) demandChores(ctx context.Context, g *group, lot *Lot) error {
	wait := func(first *node, next step, path []*node) {
		if chore := e.assessment.addChore(first.key, lot.Policy, next, path); !slices.Contains(lot.After, chore) {
			lot.After = append(lot.After, chore)
		}
	}
	data := g.stage
	first, err := e.firstAbsent(ctx, data.path, data.whole, data.visible, data.prepared)
	if err != nil {
		return err
	}
	staging, known := step{Experiment: e.name}, slices.Clone(data.path)
	for _, c := range g.candidates {
		if !c.open {
			continue
		}
		lot.bases[pairing{g.Dataset.Definition, c.Implementation.Definition}.String()] = c.basis
		staging.Candidates, known = append(staging.Candidates, c.Position), append(known, c.path[len(data.path):]...)
		last := c.path[len(c.path)-1]
		if first == nil && last.action == nil && last.rule == c.applicable {
			first = last
		}
		method := c.Implementation.Definition
		rule := e.cast.compileRule(method, e.policy.Platform)
		if rule == nil || c.bench != nil && c.bench.compiled == nil {
			continue
		}
		compiled, err := e.nodes.settle(ctx, e.compileNode(rule))
		if err != nil {
			return err
		}
		known = append(known, compiled)
		if absent, err := e.firstAbsent(ctx, []*node{compiled}, compiled); err != nil {
			return err
		} else if absent != nil {
			wait(compiled, step{Experiment: e.name, Compile: method.Name}, []*node{compiled})
		}
	}
	if first != nil {
		wait(first, staging, known)
		rules, err := e.rulesOf(g)
		if err != nil {
			return err
		}
		for _, later := range rules {
			if kind := record.Kind(later.recipe.Kind); later != first.rule && !kind.KeepsOutput() {
				e.assessment.background[later] = true
			}
		}
	}
	lot.known = appendKnown(nil, known)
	return nil
}

// firstAbsent returns nil if a path is complete and the depot has the bytes of
// its ends. Otherwise it returns the first node that lacks a record or bytes.
func (b *builder) firstAbsent(ctx context.Context, path []*node, ends ...*node) (*node, error) {
	complete := path[len(path)-1].action != nil
	for _, n := range ends {
		if complete && n != nil {
			var err error
			if complete, err = b.stock(ctx, n); err != nil {
				return nil, err
			}
		}
	}
	for _, n := range path {
		if complete || n.action == nil {
			break
		}
		if stocked, err := b.stock(ctx, n); !stocked {
			return n, err
		}
	}
	if complete {
		return nil, nil
	}
	return path[len(path)-1], nil
}

// stock reports whether the depot has a node's output, having copied it there if it could.
func (b *builder) stock(ctx context.Context, n *node) (stocked bool, err error) {
	a, files := b.assessment, n.action.Output
	a.mu.Lock()
	defer a.mu.Unlock()
	stocked, asked := a.stocked[n.content()]
	if asked || !a.thorough {
		return stocked || !a.thorough, nil
	}
	switch stocked = b.Depot.Holds(ctx, files...); {
	case stocked:
	case b.purpose == forecasting:
		stocked = len(b.cache.Blobs().Missing(files...)) == 0
	default:
		if b.remote != nil {
			err = b.remote.fetchFiles(ctx, files)
		}
		err = cmp.Or(err, b.deposit(ctx, files))
		stocked = err == nil && b.Depot.Holds(ctx, files...)
	}
	a.stocked[n.content()] = stocked
	return stocked, err
}

// demandDataset adds a dataset target to the demand, unless the depot has it.
func (b *builder) demandDataset(ctx context.Context, id graph.ID, lineage []*node) error {
	first, err := b.firstAbsent(ctx, lineage, lineage[len(lineage)-1])
	if first != nil {
		b.assessment.addChore(first.key, nil, step{Dataset: id}, lineage)
	}
	return err
}

// doStep runs what is missing of a step, and sees that the depot has its outputs.
func (a *assistant) doStep(ctx context.Context, next step) error {
	switch {
	case next.Problem != "":
		return a.checkReferenceCases(ctx, manifest.Find(a.Manifest.Problems, next.Problem))
	case next.Compile != "":
		return a.compile(ctx, next)
	case next.Experiment != "":
		return a.stageCandidates(ctx, a.groups[next.Experiment][next.Candidates[0]], next.Candidates)
	}
	dataset := a.datasets[next.Dataset]
	if err := a.cast.resolve(ctx, datasetParts(dataset.Definition)...); err != nil {
		return err
	}
	lineage, err := a.materialize(ctx, dataset)
	if err != nil {
		return err
	}
	return a.provide(ctx, lineage[len(lineage)-1])
}

func (a *assistant) compile(ctx context.Context, next step) error {
	method := manifest.Find(a.Manifest.Implementations, next.Compile)
	e, err := a.experimentNamed(ctx, next.Experiment)
	if err != nil {
		return err
	}
	if err := a.cast.resolve(ctx, methodParts(method)...); err != nil || !a.onPlatform(e) {
		return err
	}
	compiled, err := a.nodes.settle(ctx, a.compileNode(a.cast.compileRule(method, e.policy.Platform)))
	if err != nil {
		return err
	}
	return a.provide(ctx, compiled)
}

func (a *assistant) stageCandidates(ctx context.Context, g *plan.Group, positions []int) error {
	if err := a.cast.resolve(ctx, append(datasetParts(g.Dataset.Definition), problemParts(g.Problem.Definition)...)...); err != nil {
		return err
	}
	lineage, err := a.materialize(ctx, g.Dataset)
	if err != nil {
		return err
	}
	data, err := a.stage(ctx, lineage, g.Problem)
	if err != nil || data.blocked() {
		return err
	}
	if err := a.provide(ctx, data.whole, data.visible, data.prepared); err != nil {
		return err
	}
	e, err := a.experimentNamed(ctx, g.Experiment.Definition.Name)
	if err != nil {
		return err
	}
	for _, c := range g.Candidates {
		method := c.Implementation.Definition
		asked := method.Worker.ApplicableWorker()
		if asked == nil || !slices.Contains(positions, c.Position) {
			continue
		}
		if err := a.cast.resolve(ctx, part{record.Applicable, method.Name, asked}); err != nil {
			return err
		}
		if _, err := a.nodes.settle(ctx, a.applicableNode(a.cast.applicableRule(c, e.policy.Confinement()), data, c)); err != nil {
			return err
		}
	}
	return nil
}

// provide puts the nodes' outputs in the depot, and makes them again if no store has the bytes.
func (a *assistant) provide(ctx context.Context, nodes ...*node) error {
	for _, n := range nodes {
		if n == nil || n.blocks() || a.finder.fresh(n.action) || a.Depot.Holds(ctx, n.action.Output...) {
			continue
		}
		if _, err := a.nodes.dir(ctx, n); err != nil {
			return err
		}
		if err := a.deposit(ctx, n.action.Output); err != nil {
			return err
		}
	}
	return nil
}
