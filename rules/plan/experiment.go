package plan

import (
	"slices"

	"metewand/graph"
	"metewand/rules/manifest"
	"metewand/rules/record"
	"metewand/rules/seed"
)

// An Experiment is the selected part of an experiment's definition.
type Experiment struct {
	Definition *manifest.Experiment
	Benchmark  string
	// Datasets and Implementations are those of the definition that have a selected slot.
	Datasets        []*manifest.Dataset
	Implementations []*manifest.Implementation
	// Partial is set where --where or an implementation target left slots out.
	Partial        bool
	CandidateCount int
	SlotCount      int
	SchedulingSeed seed.Seed

	filter filter
}

func newExperiment(benchmark string, definition *manifest.Experiment, narrowing filter) *Experiment {
	e := &Experiment{Definition: definition, Benchmark: benchmark, filter: narrowing}
	e.SchedulingSeed = seed.Scheduling{Benchmark: benchmark, Experiment: definition.Name, ExperimentSeed: definition.Seed}.Seed()
	used := map[any]bool{}
	for _, c := range definition.Cases {
		e.CandidateCount += e.count(c, used)
	}
	e.Datasets = slices.DeleteFunc(slices.Clone(definition.Datasets), func(d *manifest.Dataset) bool { return !used[d] })
	e.Implementations = slices.DeleteFunc(slices.Clone(definition.Implementations), func(i *manifest.Implementation) bool { return !used[i] })
	e.SlotCount = e.CandidateCount * definition.ImplementationRepetitions * definition.MeasurementRepetitions
	e.Partial = int64(e.SlotCount) < definition.Slots
	return e
}

// count returns the selected candidates of a case, and marks the definitions that they use.
func (e *Experiment) count(c *manifest.Case, used map[any]bool) int {
	if !e.filter.admitsCase(e.Definition, c) {
		return 0
	}
	var definitions []any
	var datasets, implementations int64
	for _, dataset := range c.Datasets {
		if n := e.filter.count(datasetKey, dataset.Name, newLineage(dataset, c.DatasetSpaces).space); n > 0 {
			datasets, definitions = datasets+n, append(definitions, dataset)
		}
	}
	for _, method := range c.Implementations {
		if n := e.filter.count(implementationKey, method.Name, c.ImplementationSpaces[method.Name]); n > 0 {
			implementations, definitions = implementations+n, append(definitions, method)
		}
	}
	candidates := datasets * e.filter.count(problemKey, e.Definition.Problem.Name, c.ProblemSpace) * implementations
	for _, definition := range definitions {
		used[definition] = used[definition] || candidates > 0
	}
	return int(candidates)
}

// Fingerprint covers the experiment's part of the manifest and its narrowing,
// with the names, labels and order that its table shows. It expands nothing.
func (e *Experiment) Fingerprint() graph.Key {
	key := graph.Key(e.Definition.Digest()).With(e.Benchmark)
	key = key.With(manifest.Names(e.Definition.Datasets)...).With(manifest.Names(e.Definition.Cases)...)
	for _, method := range e.Definition.Implementations {
		key = key.With(method.Name, method.Label)
	}
	if e.Partial {
		key = key.With(e.filter.spelling()...)
	}
	return key
}

// Record returns what the evidence keeps of e.
func (e *Experiment) Record() record.Experiment {
	policy := e.Definition.ObservationPolicy
	return record.Experiment{
		Name: e.Definition.Name, Benchmark: e.Benchmark,
		Metric: policy.Metric, Direction: policy.Direction, Threshold: policy.Threshold,
	}
}
