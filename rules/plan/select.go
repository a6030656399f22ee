package plan

import (
	"fmt"
	"strings"

	"metewand/graph/dag"
	"metewand/rules/diag"
	"metewand/rules/manifest"
)

// A Selection is what some targets ask for. Its lists are in the manifest's order.
type Selection struct {
	Experiments []*Experiment
	// DatasetTargets are to be materialized for their own sake: see [Selection.Datasets].
	DatasetTargets []*manifest.Dataset
	// Problems are to have their reference cases run.
	Problems []*manifest.Problem

	manifest *manifest.Manifest
	graph    *dag.Graph
	filter   filter
}

// Select resolves targets, which default to [DefaultTarget], and narrows them
// by --where clauses. The selection is nil if there is any diagnostic.
func Select(m *manifest.Manifest, targets, where []string) (*Selection, diag.List) {
	g, err := Targets(m)
	if err != nil {
		return nil, diag.Errorf("bad_graph", "%v", err)
	}
	if len(targets) == 0 {
		targets = []string{DefaultTarget}
	}
	s := &Selection{manifest: m, graph: g}
	chosen, problems := choose(g, targets)
	for _, text := range where {
		c, faults := parseClause(text)
		s.filter.clauses, problems = append(s.filter.clauses, c), append(problems, faults...)
	}
	if len(problems) > 0 {
		return nil, problems
	}
	known := newVocabulary()
	problems = append(s.addExperiments(chosen, known), s.addDatasets(chosen, known)...)
	s.addProblems(chosen, known)
	for _, c := range s.filter.clauses {
		problems = append(problems, known.check(c)...)
	}
	if len(problems) == 0 && len(where) > 0 && len(s.Experiments)+len(s.DatasetTargets)+len(s.Problems) == 0 {
		problems = whereError(strings.Join(where, " and "), "leaves nothing of the targets", "`metewand plan` lists the candidates")
	}
	if len(problems) > 0 {
		return nil, problems
	}
	return s, nil
}

func (s *Selection) addExperiments(chosen choice, known vocabulary) (problems diag.List) {
	compared := map[string]bool{}
	for _, definition := range s.manifest.Experiments {
		narrowing := s.filter
		for _, method := range definition.Implementations {
			if is, _ := chosen.has(ImplementationTargets, method.Name); is {
				narrowing.methods, compared[method.Name] = append(narrowing.methods, method.Name), true
			}
		}
		if whole, _ := chosen.has(ExperimentTargets, definition.Name); whole {
			narrowing.methods = nil
		} else if narrowing.methods == nil {
			continue
		}
		if len(narrowing.clauses) > 0 {
			known.addExperiment(definition)
		}
		if e := newExperiment(s.manifest.Name, definition, narrowing); e.SlotCount > 0 {
			s.Experiments = append(s.Experiments, e)
		}
	}
	for _, method := range s.manifest.Implementations {
		if _, spelled := chosen.has(ImplementationTargets, method.Name); spelled && !compared[method.Name] {
			problems = append(problems, targetError(
				fmt.Sprintf("the implementation %q is in no experiment, so it has no slots", method.Name),
				"list it under an experiment's `implementations`"))
		}
	}
	return problems
}

func (s *Selection) addProblems(chosen choice, known vocabulary) {
	for _, problem := range s.manifest.Problems {
		if is, _ := chosen.has(ProblemTargets, problem.Name); is {
			known.add(problemKey, problem.Name, nil)
			if s.filter.admitsName(problemKey, problem.Name) {
				s.Problems = append(s.Problems, problem)
			}
		}
	}
}

// SlotCount returns the slots of all the selected experiments.
func (s *Selection) SlotCount() (slots int) {
	for _, e := range s.Experiments {
		slots += e.SlotCount
	}
	return slots
}

// Nodes returns the selected definitions and all that they need, each after its needs.
func (s *Selection) Nodes() []dag.Node {
	roots := append(labels(DatasetTargets, manifest.Names(s.DatasetTargets)...), labels(ProblemTargets, manifest.Names(s.Problems)...)...)
	var experiments []dag.Node
	for _, e := range s.Experiments {
		node := experimentNode(e.Definition, e.Datasets, e.Implementations, int64(e.SlotCount))
		roots, experiments = append(roots, node.Needs...), append(experiments, node)
	}
	return append(s.graph.Closure(roots), experiments...)
}
