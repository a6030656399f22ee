package build

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"golang.org/x/sync/errgroup"

	"metewand/graph"
	"metewand/rules/action"
	"metewand/rules/diag"
	"metewand/rules/judge"
	"metewand/rules/manifest"
	"metewand/rules/plan"
	"metewand/rules/record"
	"metewand/rules/value"
)

// CheckWorkers loads the code of every worker in the manifest and runs all
// reference cases anew. It needs no selection, and leaves the evidence alone.
func CheckWorkers(ctx context.Context, options Options) (*Result, error) {
	b := newBuilder(options, checking)
	err := b.within(ctx, func(ctx context.Context) error {
		return b.inTurn(ctx, func(ctx context.Context) error {
			err := b.loadWorkers(ctx)
			for _, problem := range b.Manifest.Problems {
				err = cmp.Or(err, b.checkReferenceCases(ctx, problem))
			}
			return err
		})
	})
	return b.result(), err
}

func (b *builder) loadWorkers(ctx context.Context) error {
	var parts []part
	for _, dataset := range b.Manifest.Datasets {
		parts = append(parts, datasetParts(dataset)...)
	}
	for _, problem := range b.Manifest.Problems {
		parts = append(parts, problemParts(problem)...)
	}
	for _, method := range b.Manifest.Implementations {
		parts = append(parts, methodParts(method)...)
	}
	if err := b.cast.resolve(ctx, parts...); err != nil {
		return err
	}
	loading, ctx := errgroup.WithContext(ctx)
	loading.SetLimit(b.Jobs)
	for _, p := range parts {
		if p.kind != record.Compile {
			loading.Go(func() error { return b.loadWorker(ctx, p) })
		}
	}
	return loading.Wait()
}

func (b *builder) loadWorker(ctx context.Context, p part) error {
	launch, failed, err := b.compileAndLaunch(ctx, b.cast.role(p.role()))
	switch {
	case err != nil:
		return err
	case failed != nil:
		b.reportFailure("worker_failed", p.worker.Pos, failed.subject+" failed", failed.action.Failure)
		return nil
	case launch.Command:
		return nil
	}
	outcome, err := b.pool.Load(ctx, launch)
	if err != nil {
		return err
	}
	b.reportFailure("worker_failed", p.worker.Pos, "the code of "+p.subject+" does not load", outcome.Failure)
	return outcome.Release()
}

// reportFailure makes a diagnostic of a failure, if there is one.
func (b *builder) reportFailure(code string, at diag.Position, what string, failure *record.Failure) {
	if failure != nil {
		message := strings.TrimSpace(what + ": " + failure.Message + "\n" + failure.Traceback)
		b.progress.diagnose(diag.Diagnostic{Severity: diag.Error, Code: code, Position: at, Message: message})
	}
}

// checkReferenceCases has a problem's evaluator judge results whose metrics are known.
func (b *builder) checkReferenceCases(ctx context.Context, problem *manifest.Problem) error {
	if len(problem.ReferenceCases) == 0 {
		return nil
	}
	if err := b.cast.resolve(ctx, problemParts(problem)...); err != nil {
		return err
	}
	b.progress.setTotals("problem "+problem.Name, record.NewTally(), record.SlotCounts{})
	passed := 0
	for _, known := range problem.ReferenceCases {
		last, err := b.evaluateCase(ctx, problem, known)
		if err != nil {
			return err
		}
		b.progress.count(record.Tally{record.Evaluate: {Cached: 1}})
		what := fmt.Sprintf("%s of problem %s", known.Name, problem.Name)
		switch {
		case last.action == nil:
			b.forecast.addReferenceCase(problem)
			if b.coordinator != nil {
				b.assessment.addChore(graph.Key{}.With(problem.Name), nil, step{Problem: problem.Name}, nil)
				b.assessment.Signature += brief(last.key)
			}
		case last.action.Failure != nil:
			b.reportFailure("reference_case", known.Pos, what+": "+last.subject+" failed", last.action.Failure)
		default:
			faults := judge.Compare(known, last.action.Evaluation)
			for _, fault := range faults {
				b.progress.diagnose(diag.Diagnostic{Severity: diag.Error, Code: "reference_case", Position: known.Pos, Message: what + ": " + fault})
			}
			if len(faults) == 0 {
				passed++
			}
		}
	}
	b.progress.passedReferenceCases(passed)
	return nil
}

// evaluateCase returns the node of a case's evaluation, or the one that blocked it.
func (b *builder) evaluateCase(ctx context.Context, problem *manifest.Problem, known *manifest.ReferenceCase) (*node, error) {
	datasetText, err := value.Canonical(known.Dataset)
	resultText, unreadable := value.Canonical(known.Result)
	if err = errors.Join(err, unreadable); err != nil {
		return nil, diag.List{{Severity: diag.Error, Code: "reference_case", Position: known.Pos, Message: err.Error()}}
	}
	given := b.cast.literalRule(problem)
	dataset, err := b.nodes.settle(ctx, &node{rule: given, key: given.key.With(string(datasetText)), subject: "the dataset", run: literal(datasetText)})
	if err != nil {
		return nil, err
	}
	configuration := plan.NewProblem(problem, known.ProblemParameters)
	data, err := b.stage(ctx, []*node{dataset}, configuration)
	if err != nil {
		return nil, err
	}
	if data.blocked() {
		return data.path[len(data.path)-1], nil
	}
	rule, result := b.cast.evaluateRule(configuration), graph.Tree{graph.InlineFile(value.DataFile, resultText)}
	return b.nodes.settle(ctx, &node{
		rule: rule, key: action.EvaluateKey(action.EvaluateInputs(rule.key, data.evaluatorData()), result),
		subject: "the evaluator", inputs: []*node{data.whole, data.prepared},
		run: func(ctx context.Context, evaluation *record.Action, _ []string) error {
			inputs, err := b.evaluatorInputs(ctx, data)
			if err == nil {
				_, err = b.evaluate(ctx, rule.role, problem, inputs, []*record.Action{evaluation}, []graph.Tree{result})
			}
			return err
		},
	})
}
