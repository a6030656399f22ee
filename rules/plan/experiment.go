package plan

import (
	"iter"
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

// Groups expands e in plan order: by dataset, its configuration and the
// problem's; within a group by case, implementation and its configuration.
// The groups of one dataset configuration are adjacent and share their *Dataset.
func (e *Experiment) Groups() iter.Seq[*Group] {
	return func(yield func(*Group) bool) {
		x := expansion{Experiment: e, yield: yield}
		for _, definition := range e.Definition.Datasets {
			if !x.dataset(definition) {
				return
			}
		}
	}
}

// An expansion walks a whole experiment, so that positions do not depend on the narrowing.
type expansion struct {
	*Experiment
	yield    func(*Group) bool
	position int
}

func (x *expansion) dataset(definition *manifest.Dataset) bool {
	var cases []*manifest.Case
	var lineages []*lineage
	for _, c := range x.Definition.Cases {
		if slices.Contains(c.Datasets, definition) {
			cases, lineages = append(cases, c), append(lineages, newLineage(definition, c.DatasetSpaces))
		}
	}
	for places := range union(lineages) {
		var dataset *Dataset
		if first, index := lineages[places[0].set], places[0].index; x.filter.admits(datasetKey, definition.Name, first.space, index) {
			dataset = first.at(index, x.Definition.Seed)
		}
		if !x.problems(dataset, casesAt(places, cases)) {
			return false
		}
	}
	return true
}

// problems yields the groups of one dataset configuration, which is nil if it is not selected.
func (x *expansion) problems(dataset *Dataset, cases []*manifest.Case) bool {
	spaces := make([]manifest.Space, len(cases))
	for i, c := range cases {
		spaces[i] = c.ProblemSpace
	}
	problem := x.Definition.Problem
	for places := range union(spaces) {
		var group *Group
		if space, index := spaces[places[0].set], places[0].index; dataset != nil && x.filter.admits(problemKey, problem.Name, space, index) {
			group = &Group{Experiment: x.Experiment, Dataset: dataset, Problem: NewProblem(problem, space.At(index))}
		}
		for _, c := range casesAt(places, cases) {
			x.candidates(group, c)
		}
		if group != nil && len(group.Candidates) > 0 && !x.yield(group) {
			return false
		}
	}
	return true
}

// candidates adds those of one case to a group, which is nil if it is not selected.
func (x *expansion) candidates(group *Group, c *manifest.Case) {
	selected := group != nil && x.filter.admitsCase(x.Definition, c)
	for _, method := range c.Implementations {
		space := c.ImplementationSpaces[method.Name]
		for index := int64(0); selected && index < space.Len(); index++ {
			if x.filter.admits(implementationKey, method.Name, space, index) {
				candidate := &Candidate{
					Group: group, Case: c.Name, Position: x.position + int(index),
					Implementation: newImplementation(method, space.At(index)),
				}
				candidate.ID = candidate.identity()
				group.Candidates = append(group.Candidates, candidate)
			}
		}
		x.position += int(space.Len())
	}
}

func casesAt(places []member, cases []*manifest.Case) []*manifest.Case {
	chosen := make([]*manifest.Case, len(places))
	for i, place := range places {
		chosen[i] = cases[place.set]
	}
	return chosen
}
