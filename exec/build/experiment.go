package build

import (
	"context"
	"errors"
	"fmt"
	"time"

	"metewand/exec/worker"
	"metewand/graph"
	"metewand/rules/action"
	"metewand/rules/manifest"
	"metewand/rules/plan"
	"metewand/rules/record"
	"metewand/rules/summary"
)

// An experiment is the build of one planned experiment.
type experiment struct {
	*builder
	*plan.Experiment
	name   string
	policy *worker.Policy
	bases  map[pairing]*basis

	durations durations
	pace      pace
	// committedAhead says that the latest review has committed its measurements, though not their verdicts.
	committedAhead bool
	// typical is how long each method's measurements took when the experiment was last built.
	typical map[string]time.Duration
	// judging is how long evaluations took, in the slots that a coordinator last recalled.
	judging time.Duration
	// resumed is when the earlier --remeasure began that this build finishes, or zero.
	resumed time.Time
}

func (b *builder) newExperiment(ctx context.Context, planned *plan.Experiment) (e *experiment, err error) {
	e = &experiment{builder: b, Experiment: planned, name: planned.Definition.Name}
	requested := planned.Definition.ExecutionPolicy
	if b.coordinator != nil {
		there := b.coordinator.conditions[e.name]
		e.policy = &worker.Policy{ExecutionPolicy: *requested, Start: there.Start, Platform: there.Platform, Controls: there.Controls}
	} else if e.policy, err = b.pool.Resolve(ctx, requested); err != nil {
		return nil, fmt.Errorf("experiment %s: %w", e.name, err)
	}
	return e, nil
}

// A pairing is one method on one dataset definition.
type pairing struct {
	dataset *manifest.Dataset
	method  *manifest.Implementation
}

func (p pairing) String() string { return p.method.Name + " on " + p.dataset.Name }

type basis struct {
	graph.Recipe
	key graph.Key
}

func (e *experiment) timed() bool { return e.policy.TimingScope != manifest.ScopeNone }

func (e *experiment) conditions() action.Conditions {
	return action.Conditions{Start: e.policy.Start, Platform: e.policy.Platform, Controls: e.policy.Controls}
}

// parts lists the workers of the selected slots.
func (e *experiment) parts() []part {
	parts := problemParts(e.Definition.Problem)
	for _, dataset := range e.Datasets {
		parts = append(parts, datasetParts(dataset)...)
	}
	for _, method := range e.Implementations {
		parts = append(parts, methodParts(method)...)
	}
	return parts
}

func (e *experiment) build(ctx context.Context) error {
	e.progress.enter(e.name)
	if sealed, err := e.sealHolds(ctx); sealed || err != nil {
		return err
	}
	err := e.inTurn(ctx, e.pass)
	if errors.Is(err, errFailedFast) {
		_, failed := e.summarize()
		return errors.Join(failed, err)
	}
	return err
}

// pass settles every slot that is not settled.
func (e *experiment) pass(ctx context.Context) error {
	e.bases = nil
	if err := e.cast.resolve(ctx, e.parts()...); err != nil {
		return err
	}
	found, err := e.survey(ctx)
	if err != nil {
		return err
	}
	if err := e.remote.fetch(ctx, found.wanted); err != nil {
		return err
	}
	for window := range found.windows() {
		if err := e.work(ctx, window); err != nil {
			return err
		}
		e.progress.count(found.census.addInputs(record.NewTally(), window...))
	}
	if e.purpose == forecasting {
		return nil
	}
	if err := e.ledger.commit(); err != nil {
		return err
	}
	if e.assessment != nil && e.assessment.unmet[e.name] && !e.assessment.Failed {
		return nil
	}
	return e.finish(ctx, found.rules)
}

func (e *experiment) finish(ctx context.Context, rules []*rule) error {
	table, err := e.summarize()
	if err != nil {
		return err
	}
	if err := errors.Join(e.remote.publish(ctx, rules), e.remote.publishBases(ctx, e)); err != nil {
		return err
	}
	if e.Partial || table.Slots.Pending > 0 {
		return nil
	}
	return e.writeSeal(ctx, table)
}

func (e *experiment) summarize() (*summary.Experiment, error) {
	status, err := e.evidence.Status(e.name)
	if err != nil || len(status.Experiments) == 0 {
		return &summary.Experiment{}, err
	}
	e.progress.summarized(status.Experiments[0])
	return &status.Experiments[0], nil
}

func (e *experiment) basis(pair pairing) (*basis, error) {
	if made := e.bases[pair]; made != nil {
		return made, nil
	}
	problem, cast := e.Definition.Problem, e.cast
	made := action.NewBasis(e.Experiment, pair.method, cast.method(pair.method).code, cast.evaluator(problem).code, e.conditions(), e.Manifest.WorkerTimeouts)
	for dataset := pair.dataset; dataset != nil; dataset = dataset.From {
		rule, err := cast.datasetRule(dataset)
		if err != nil {
			return nil, err
		}
		made.IncludeDataset(dataset, rule.recipe)
	}
	for _, rule := range []*rule{cast.admitRule(problem), cast.prepareRule(problem), cast.compileRule(pair.method, e.policy.Platform)} {
		if rule != nil {
			made.Include(rule.role.name, rule.recipe)
		}
	}
	if role := cast.applicable(pair.method); role != nil {
		made.Include(role.name, graph.Recipe{Parts: role.code})
	}
	if e.bases == nil {
		e.bases = map[pairing]*basis{}
	}
	e.bases[pair] = &basis{made.Recipe, made.Key()}
	return e.bases[pair], nil
}
