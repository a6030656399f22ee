package plan

import (
	"fmt"
	"iter"
	"slices"
	"strings"

	"metewand/graph"
	"metewand/rules/diag"
	"metewand/rules/manifest"
)

func (s *Selection) addDatasets(chosen choice, known vocabulary) (problems diag.List) {
	for _, dataset := range s.manifest.Datasets {
		is, spelled := chosen.has(DatasetTargets, dataset.Name)
		if !is {
			continue
		}
		uses, fault := s.usesOf(dataset)
		if fault != "" && spelled {
			problems = append(problems, targetError(fault, "give its parameters values, or use it in an experiment"))
		}
		for _, u := range uses {
			known.add(datasetKey, dataset.Name, u.lineage.space)
			if u.experiment != nil {
				known.add(experimentKey, u.experiment.Name, nil)
				known.add(caseKey, u.inCase.Name, nil)
			}
		}
		if slices.ContainsFunc(uses, s.admitsUse) {
			s.DatasetTargets = append(s.DatasetTargets, dataset)
		}
	}
	return problems
}

// A use is the configurations of a dataset in one case, or else outside any experiment.
type use struct {
	lineage    *lineage
	seed       int64
	experiment *manifest.Experiment
	inCase     *manifest.Case
}

// usesOf lists a dataset's uses, or says why it has none.
func (s *Selection) usesOf(dataset *manifest.Dataset) (uses []use, fault string) {
	for _, e := range s.manifest.Experiments {
		for _, c := range e.Cases {
			if _, used := c.DatasetSpaces[dataset.Name]; used {
				uses = append(uses, use{newLineage(dataset, c.DatasetSpaces), e.Seed, e, c})
			}
		}
	}
	if len(uses) > 0 {
		return uses, ""
	}
	spaces := map[string]manifest.Space{}
	for d := dataset; d != nil; d = d.From {
		spaces[d.Name] = d.Parameters.Space()
		if unset := d.Parameters.Unset(spaces[d.Name]); len(unset) > 0 {
			return nil, fmt.Sprintf("the dataset %q has no value for %s", d.Name, strings.Join(unset, ", "))
		}
	}
	declared := newLineage(dataset, spaces)
	if declared.Len() > manifest.MaxSlots {
		return nil, fmt.Sprintf("the dataset %q has more configurations than the limit of %d", dataset.Name, manifest.MaxSlots)
	}
	return []use{{lineage: declared}}, ""
}

func (s *Selection) admitsUse(u use) bool {
	return (u.experiment == nil || s.filter.admitsCase(u.experiment, u.inCase)) &&
		s.filter.count(datasetKey, u.lineage.definition.Name, u.lineage.space) > 0
}

// Datasets yields each configuration of the dataset targets once: those that
// experiments use, with their seeds, or else the declared ones, with seed 0.
func (s *Selection) Datasets() iter.Seq[*Dataset] {
	return func(yield func(*Dataset) bool) {
		seen := map[graph.Digest]bool{}
		for _, definition := range s.DatasetTargets {
			uses, _ := s.usesOf(definition)
			for _, u := range slices.DeleteFunc(uses, func(u use) bool { return !s.admitsUse(u) }) {
				for index := range u.lineage.Len() {
					if !s.filter.admits(datasetKey, definition.Name, u.lineage.space, index) {
						continue
					}
					dataset := u.lineage.at(index, u.seed)
					if !seen[dataset.ID.Digest] && !yield(dataset) {
						return
					}
					seen[dataset.ID.Digest] = true
				}
			}
		}
	}
}
