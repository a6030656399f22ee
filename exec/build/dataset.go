package build

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"

	"metewand/exec/worker"
	"metewand/graph"
	"metewand/rules/action"
	"metewand/rules/diag"
	"metewand/rules/plan"
	"metewand/rules/record"
	"metewand/rules/value"
	"metewand/sdk/protocol"
)

// materialize settles a dataset and its ancestors, furthest first, up to the first that blocks.
func (b *builder) materialize(ctx context.Context, dataset *plan.Dataset) (lineage []*node, err error) {
	var parent *node
	if dataset.Parent != nil {
		if lineage, err = b.materialize(ctx, dataset.Parent); err != nil {
			return nil, err
		}
		if parent = lineage[len(lineage)-1]; parent.blocks() {
			return lineage, nil
		}
	}
	definition := dataset.Definition
	rule, err := b.cast.datasetRule(definition)
	if err != nil {
		return nil, err
	}
	n := &node{rule: rule, key: rule.key.With(), subject: "dataset " + definition.Name}
	switch {
	case definition.Worker != nil:
		n.key, n.inputs = action.GenerateKey(rule.key, dataset, parent.content()), []*node{parent}
		n.run = func(ctx context.Context, generation *record.Action, dirs []string) error {
			return b.call(ctx, rule.role, protocol.Materialize, generatorInputs(dataset, dirs[0]), generation)
		}
	case definition.Source != nil:
		n.run = func(ctx context.Context, decoding *record.Action, _ []string) error {
			return b.readSource(ctx, definition.Source, rule.content, decoding)
		}
	default:
		n.run = literal([]byte("{}"))
	}
	n, err = b.nodes.settle(ctx, n)
	return append(lineage, n), err
}

func generatorInputs(dataset *plan.Dataset, parentDir string) worker.Inputs {
	inputs := worker.Inputs{
		Parameters: action.Spell(dataset.Definition.Parameters, dataset.Parameters),
		Seed:       new(dataset.Seed.Value()), DatasetDir: parentDir,
	}
	if dataset.Parent != nil {
		inputs.ParentSeed = new(dataset.Parent.Seed.Value())
	}
	return inputs
}

// literal runs a node whose value is given.
func literal(text []byte) func(context.Context, *record.Action, []string) error {
	return func(_ context.Context, made *record.Action, _ []string) error {
		made.Output = graph.Tree{graph.InlineFile(value.DataFile, text)}
		return nil
	}
}

// buildDatasets materializes the dataset targets, bytes included.
func (b *builder) buildDatasets(ctx context.Context) error {
	var parts []part
	for _, dataset := range b.Selection.DatasetTargets {
		parts = append(parts, datasetParts(dataset)...)
	}
	if err := b.cast.resolve(ctx, parts...); err != nil {
		return err
	}
	var rules []*rule
	for _, dataset := range b.Selection.DatasetTargets {
		lineage, err := b.cast.lineageRules(dataset)
		if err != nil {
			return err
		}
		rules = append(rules, lineage...)
	}
	if err := b.remote.fetch(ctx, rules); err != nil {
		return err
	}
	datasets := slices.Collect(b.Selection.Datasets())
	b.progress.setTotals("datasets", record.NewTally(), record.SlotCounts{})
	group, groupCtx := errgroup.WithContext(ctx)
	group.SetLimit(windowGroups)
	for _, dataset := range datasets {
		group.Go(func() error { return b.progress.setAside(b.buildDataset(groupCtx, dataset)) })
	}
	if err := errors.Join(group.Wait(), b.ledger.commit()); err != nil {
		return err
	}
	b.progress.count(record.Tally{record.Materialize: {Cached: len(datasets)}})
	return b.remote.publish(ctx, rules)
}

func (b *builder) buildDataset(ctx context.Context, dataset *plan.Dataset) error {
	lineage, err := b.materialize(ctx, dataset)
	if err != nil {
		return err
	}
	if b.coordinator != nil {
		if err := b.demandDataset(ctx, dataset.ID, lineage); err != nil {
			return err
		}
	}
	switch last := lineage[len(lineage)-1]; {
	case last.action == nil:
		b.forecast.addNode("", last, []string{"it is not in the cache"})
	case last.action.Failure != nil:
		b.progress.failedNode(last)
		configuration := ""
		if parameters := string(dataset.Parameters); parameters != "{}" {
			configuration = " for " + parameters
		}
		b.progress.diagnose(diag.Diagnostic{
			Severity: diag.Error, Code: "dataset_failed", Position: dataset.Definition.Pos,
			Message: fmt.Sprintf("%s failed%s: %s", last.subject, configuration, last.action.Failure.Message),
			Hint:    "for its traceback and log, run metewand explain " + last.action.ID.String(),
		})
	case b.purpose == building && b.coordinator == nil:
		_, err = b.nodes.dir(ctx, last)
	}
	return err
}
