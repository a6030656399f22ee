package build

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"metewand/exec/folder"
	"metewand/exec/worker"
	"metewand/graph"
	"metewand/rules/action"
	"metewand/rules/manifest"
	"metewand/rules/plan"
	"metewand/rules/record"
	"metewand/rules/value"
	"metewand/sdk/protocol"
)

// A stage is the data of one dataset and problem configuration.
type stage struct {
	problem plan.Problem
	// whole is the dataset, and visible what methods see of it. Prepared is nil without a preparation.
	whole, visible, prepared *node
	// path lists the nodes that were settled. If the last blocks, the fields above may be unset.
	path []*node
}

func (s *stage) blocked() bool { return s.path[len(s.path)-1].blocks() }

func (s *stage) methodData() action.Data {
	return action.Data{Dataset: s.visible.content(), Prepared: s.prepared.content()}
}

func (s *stage) evaluatorData() action.Data {
	return action.Data{Dataset: s.whole.content(), Prepared: s.prepared.content()}
}

// stage admits and prepares a dataset, given as the path to it from its furthest ancestor.
func (b *builder) stage(ctx context.Context, lineage []*node, problem plan.Problem) (s *stage, err error) {
	whole := lineage[len(lineage)-1]
	s = &stage{problem: problem, whole: whole, visible: whole, path: slices.Clone(lineage)}
	if rule := b.cast.admitRule(problem.Definition); rule != nil && !s.blocked() {
		if s.visible, err = b.nodes.settle(ctx, b.admitNode(rule, whole, problem.Definition)); err != nil {
			return nil, err
		}
		s.path = append(s.path, s.visible)
	}
	if rule := b.cast.prepareRule(problem.Definition); rule != nil && !s.blocked() {
		if s.prepared, err = b.nodes.settle(ctx, b.prepareNode(rule, s.visible, problem)); err != nil {
			return nil, err
		}
		s.path = append(s.path, s.prepared)
	}
	return s, nil
}

func (b *builder) admitNode(rule *rule, whole *node, problem *manifest.Problem) *node {
	return &node{
		rule: rule, key: action.AdmitKey(rule.key, whole.content()), subject: whole.subject, inputs: []*node{whole},
		run: func(_ context.Context, admission *record.Action, _ []string) (err error) {
			tree := whole.action.Output
			if err = b.checkValue(tree, problem.Dataset); err == nil {
				b.warnOfUnhidden(whole, problem)
				admission.Output, err = b.hide(tree, problem.EvaluatorOnly)
			}
			admission.Failure, err = blame(err, record.MalformedResult, "the data for problem "+problem.Name)
			return err
		},
	}
}

// warnOfUnhidden catches a misspelled name, which would hand the answers to the methods.
// It is no failure, since real data may lack what simulated data has.
func (b *builder) warnOfUnhidden(whole *node, problem *manifest.Problem) {
	for _, field := range problem.EvaluatorOnly {
		if slices.Contains(problem.Dataset.Fields(), field) || whole.rule.internal {
			continue
		}
		if dataset, err := value.Read(b.cache.Blobs().FS(whole.action.Output)); err == nil && !dataset.Holds(field) {
			b.progress.warn("nothing_hidden", fmt.Sprintf("%s has no field %q, so evaluator-only of problem %s hides nothing by that name; "+
				"correct it, or declare it optional under the problem's dataset", whole.subject, field, problem.Name))
		}
	}
}

func (b *builder) hide(dataset graph.Tree, fields []string) (graph.Tree, error) {
	if len(fields) == 0 {
		return dataset, nil
	}
	return b.rewrite(dataset, func(sink folder.Sink, text fs.File) ([]string, error) {
		visible, err := sink.Create(value.DataFile)
		if err != nil {
			return nil, err
		}
		orphans, err := value.Drop(visible, text, fields)
		return orphans, errors.Join(err, visible.Close())
	})
}

func (b *builder) prepareNode(rule *rule, visible *node, problem plan.Problem) *node {
	return &node{
		rule: rule, key: action.PrepareKey(rule.key, problem, visible.content()),
		subject: "the preparation of " + problem.Definition.Name, inputs: []*node{visible},
		run: func(ctx context.Context, preparation *record.Action, dirs []string) error {
			inputs := problemInputs(problem)
			inputs.DatasetDir = dirs[0]
			return b.call(ctx, rule.role, protocol.Prepare, inputs, preparation)
		},
	}
}

// problemInputs are those of a role whose own parameters are the problem's.
func problemInputs(problem plan.Problem) worker.Inputs {
	parameters := action.Spell(problem.Definition.Parameters, problem.Parameters)
	return worker.Inputs{Parameters: parameters, ProblemParameters: parameters}
}

func methodInputs(candidate *plan.Candidate) worker.Inputs {
	inputs := problemInputs(candidate.Group.Problem)
	inputs.Parameters = action.Spell(candidate.Implementation.Definition.Parameters, candidate.Implementation.Parameters)
	return inputs
}

func (b *builder) applicableNode(rule *rule, s *stage, candidate *plan.Candidate) *node {
	return &node{
		rule: rule, key: action.ApplicableKey(rule.key, s.methodData()),
		subject: "the applicable function of " + candidate.Implementation.Definition.Name, inputs: []*node{s.visible, s.prepared},
		run: func(ctx context.Context, question *record.Action, dirs []string) error {
			inputs := methodInputs(candidate)
			inputs.DatasetDir, inputs.ProblemDir, inputs.Confinement = dirs[0], dirs[1], rule.confinement
			return b.call(ctx, rule.role, protocol.Applicable, inputs, question)
		},
	}
}

// call runs one of the user's functions from clean state.
func (b *builder) call(ctx context.Context, role *role, kind protocol.Type, inputs worker.Inputs, called *record.Action) error {
	launch, failed, err := b.compileAndLaunch(ctx, role)
	if err != nil {
		return err
	} else if failed != nil {
		failLike(called, failed, record.WorkerError)
		return nil
	}
	outcome, err := b.pool.Call(ctx, launch, kind, inputs)
	if err != nil {
		return err
	}
	err = b.takeOutcome(role, called, outcome)
	if err == nil && kind != protocol.Applicable {
		err = b.takeValue(role, called, outcome.Output, nil, "the returned value")
	}
	return errors.Join(err, outcome.Release())
}
