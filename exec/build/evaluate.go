package build

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"metewand/cache/cas"
	"metewand/cache/disk"
	"metewand/exec/worker"
	"metewand/graph"
	"metewand/rules/manifest"
	"metewand/rules/record"
	"metewand/rules/value"
)

// judge supplies every evaluation that the tasks need, from the stores or by running it.
func (e *experiment) judge(ctx context.Context, tasks []*task) error {
	for len(tasks) > 0 {
		if err := e.lookUp(ctx, tasks); err != nil {
			return err
		}
		waiting := map[graph.Key][]*task{}
		var wants []want
		for _, t := range tasks {
			for _, need := range t.Needs() {
				if need.Kind != record.Evaluate || t.candidate.group.unavailable.Load() {
					break
				}
				if waiting[need.Key] == nil {
					wants = append(wants, want{need, t})
				}
				waiting[need.Key] = append(waiting[need.Key], t)
			}
		}
		evaluations, err := e.evaluateAll(ctx, wants)
		supplies := map[*task][]*record.Action{}
		for _, evaluation := range evaluations {
			for _, t := range waiting[evaluation.Key] {
				supplies[t] = append(supplies[t], evaluation)
			}
		}
		tasks = nil
		for t, supplied := range supplies {
			t.Supply(supplied...)
			tasks = append(tasks, t)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// manyWants is a number of evaluations that only short measurements leave for one review.
const manyWants = 100

// evaluateAll runs evaluations in batches, each within one group. With an error come those that were done.
func (e *experiment) evaluateAll(ctx context.Context, wants []want) (done []*record.Action, err error) {
	var mu sync.Mutex
	running, lanesCtx := errgroup.WithContext(ctx)
	running.SetLimit(e.Jobs)
	if len(wants) >= manyWants && e.timed() && e.purpose == building {
		// The other cores are idle, so the measurements are committed meanwhile.
		e.committedAhead = true
		running.Go(e.ledger.commit)
	}
	for len(wants) > 0 && lanesCtx.Err() == nil {
		g := wants[0].task.candidate.group
		size, lanes := e.pace.batch(len(wants), e.Jobs)
		if other := slices.IndexFunc(wants[:size], func(w want) bool { return w.task.candidate.group != g }); other >= 0 {
			size = other
		}
		batch := wants[:size]
		wants = wants[size:]
		evaluateBatch := func() error {
			evaluations, err := e.evaluateWants(lanesCtx, g, batch)
			mu.Lock()
			defer mu.Unlock()
			done = append(done, evaluations...)
			return err
		}
		if lanes > 1 {
			running.Go(evaluateBatch)
		} else if err = evaluateBatch(); err != nil {
			break
		}
	}
	err = cmp.Or(err, running.Wait(), ctx.Err())
	return done, err
}

func (e *experiment) evaluateWants(ctx context.Context, g *group, batch []want) ([]*record.Action, error) {
	evaluations, results := make([]*record.Action, len(batch)), make([]graph.Tree, len(batch))
	for i, w := range batch {
		evaluations[i], results[i] = e.ledger.newAction(g.evaluate, w.Key), w.Result
	}
	inputs, err := e.evaluatorInputs(ctx, g.stage)
	if err != nil {
		g.unavailable.Store(true)
		return nil, e.progress.setAside(err)
	}
	if err := e.jobs.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	count, err := e.evaluate(ctx, g.evaluate.role, g.stage.problem.Definition, inputs, evaluations, results)
	e.jobs.Release(1)
	evaluations = evaluations[:count]
	tampered := !intact(g.stage.whole, g.stage.prepared)
	for _, evaluation := range evaluations {
		if tampered {
			markTampered(evaluation)
			err = cmp.Or(err, errTampered)
		}
		if err := e.ledger.addRun(g.evaluate, evaluation); err != nil {
			return nil, err
		}
	}
	if count > 0 && e.pace.learn(evaluations[0].Elapsed, count) {
		err = cmp.Or(err, e.ledger.commit())
	}
	return evaluations, err
}

func (b *builder) evaluatorInputs(ctx context.Context, data *stage) (inputs worker.Inputs, err error) {
	problem := data.problem.Definition
	inputs = problemInputs(data.problem)
	inputs.Semantics, inputs.Shape = problem.Semantics, problem.Metrics.Outline()
	if inputs.DatasetDir, err = b.nodes.dir(ctx, data.whole); err == nil {
		inputs.ProblemDir, err = b.nodes.dir(ctx, data.prepared)
	}
	return inputs, err
}

// evaluate fills in an evaluation for each result, and returns how many it finished.
func (b *builder) evaluate(ctx context.Context, role *role, problem *manifest.Problem, inputs worker.Inputs, evaluations []*record.Action, results []graph.Tree) (count int, err error) {
	launch, failed, err := b.compileAndLaunch(ctx, role)
	if err != nil {
		return 0, err
	} else if failed != nil {
		for _, evaluation := range evaluations {
			failLike(evaluation, failed, record.EvaluatorError)
		}
		return len(evaluations), nil
	}
	values := make([]worker.Value, len(results))
	defer func() {
		for _, result := range values {
			if result.Dir != "" {
				err = errors.Join(err, disk.RemoveAll(result.Dir))
			}
		}
	}()
	for i, result := range results {
		if values[i], err = b.handOver(result); err != nil {
			return 0, err
		}
	}
	began := time.Now()
	outcomes, err := b.pool.Evaluate(ctx, launch, inputs, values...)
	each := time.Since(began) / time.Duration(max(1, len(outcomes)))
	for i, outcome := range outcomes {
		evaluations[i].Elapsed = each
		if err := errors.Join(b.takeOutcome(role, evaluations[i], outcome), takeVerdict(problem, evaluations[i], outcome), outcome.Release()); err != nil {
			return i, err
		}
	}
	return len(outcomes), err
}

// handOver gives a result to an evaluator: inline, or as a private copy of the evidence's files.
func (b *builder) handOver(result graph.Tree) (worker.Value, error) {
	if len(result) == 1 && result[0].Inline() {
		return worker.Value{JSON: result[0].Data}, nil
	}
	dir, err := b.scratchDir()
	if err != nil {
		return worker.Value{}, err
	}
	if err = b.evidence.Artifacts().Extract(result, dir); cas.IsMiss(err) {
		err = fmt.Errorf("a stored result is damaged (%w); run metewand verify, and then build again", err)
	}
	return worker.Value{Dir: dir}, err
}

// takeVerdict checks an evaluator's answer against the problem's contract.
func takeVerdict(problem *manifest.Problem, evaluation *record.Action, outcome *worker.Outcome) error {
	if evaluation.Failure != nil {
		return nil
	}
	verdict := record.Verdict(outcome.Verdict)
	metrics, err := value.Canonical(outcome.Output.JSON)
	if err == nil {
		err = checkMetrics(problem, verdict, metrics)
	}
	if evaluation.Failure, err = blame(err, record.EvaluatorError, "the evaluator's answer"); err != nil || evaluation.Failure != nil {
		return err
	}
	if verdict == "" {
		verdict = record.NotRequired
	}
	evaluation.Evaluation = &record.Evaluation{Verdict: verdict, Metrics: metrics}
	return nil
}

func checkMetrics(problem *manifest.Problem, verdict record.Verdict, text []byte) error {
	metrics, err := value.Parse(text, nil)
	switch {
	case err != nil:
		return err
	case metrics.Kind != value.Mapping:
		return fmt.Errorf("%w: metrics must be a mapping of names to values, but are %s", errMalformed, metrics.Kind)
	case verdict == "" && problem.NeedsVerdict:
		return fmt.Errorf("%w: the problem's semantics call for a verdict, so return Evaluation(metrics, verdict) rather than plain metrics", errMalformed)
	case !slices.Contains([]record.Verdict{"", record.Invalid, record.Reached, record.NotReached, record.NotRequired}, verdict):
		return fmt.Errorf("%w: %q is no verdict; use invalid, reached, not_reached or not_required", errMalformed, verdict)
	case verdict == record.Invalid && metrics.Len() == 0:
		return nil // an invalid result may have no metrics to speak of
	}
	return problem.Metrics.Check(metrics, nil)
}
