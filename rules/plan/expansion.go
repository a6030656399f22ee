package plan

import (
	"iter"
	"slices"

	"metewand/rules/manifest"
)

// Groups expands e in plan order. The groups of one dataset configuration are
// adjacent and share their *Dataset.
func (e *Experiment) Groups() iter.Seq[*Group] {
	return func(yield func(*Group) bool) {
		var group *Group
		for candidate := range e.Candidates() {
			if group != nil && group != candidate.Group && !yield(group) {
				return
			}
			group = candidate.Group
			group.Candidates = append(group.Candidates, candidate)
		}
		if group != nil {
			yield(group)
		}
	}
}

// Candidates expands e in plan order: by dataset, its configuration and the
// problem's, and then by case, implementation and its configuration. It holds
// none of them, so their groups list no Candidates.
func (e *Experiment) Candidates() iter.Seq[*Candidate] {
	return func(yield func(*Candidate) bool) {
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
	yield    func(*Candidate) bool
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

// problems expands the groups of one dataset configuration, which is nil if it is not selected.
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
			if !x.candidates(group, c) {
				return false
			}
		}
	}
	return true
}

// candidates yields those of one case in a group, which is nil if it is not selected.
func (x *expansion) candidates(group *Group, c *manifest.Case) bool {
	selected := group != nil && x.filter.admitsCase(x.Definition, c)
	for _, method := range c.Implementations {
		space := c.ImplementationSpaces[method.Name]
		for index := int64(0); selected && index < space.Len(); index++ {
			if x.filter.admits(implementationKey, method.Name, space, index) {
				candidate := &Candidate{
					Group: group, Case: c.Name, Position: x.position + int(index),
					Implementation: newImplementation(method, space.At(index)),
				}
				if candidate.ID = candidate.identity(); !x.yield(candidate) {
					return false
				}
			}
		}
		x.position += int(space.Len())
	}
	return true
}

func casesAt(places []member, cases []*manifest.Case) []*manifest.Case {
	chosen := make([]*manifest.Case, len(places))
	for i, place := range places {
		chosen[i] = cases[place.set]
	}
	return chosen
}
