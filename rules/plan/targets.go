package plan

import (
	"fmt"
	"slices"
	"strings"

	"metewand/graph/dag"
	"metewand/graph/label"
	"metewand/rules/diag"
	"metewand/rules/manifest"
)

// The kinds of target.
const (
	ExperimentTargets     = "experiments"
	DatasetTargets        = "datasets"
	ProblemTargets        = "problems"
	ImplementationTargets = "implementations"
)

// DefaultTarget is what a command works on when it is given none.
const DefaultTarget = "//experiments:all"

// Targets links the definitions of m: an experiment needs its datasets, its
// problem and its implementations, and a dataset its parent.
func Targets(m *manifest.Manifest) (*dag.Graph, error) {
	var nodes []dag.Node
	add := func(kind, name, detail string, needs ...label.Label) {
		nodes = append(nodes, dag.Node{Label: label.Label{Kind: kind, Name: name}, Detail: detail, Needs: needs})
	}
	for _, dataset := range m.Datasets {
		var parent []label.Label
		if dataset.From != nil {
			parent = labels(DatasetTargets, dataset.From.Name)
		}
		add(DatasetTargets, dataset.Name, origin(dataset), parent...)
	}
	for _, problem := range m.Problems {
		add(ProblemTargets, problem.Name, entryPoint(problem.Evaluator))
	}
	for _, method := range m.Implementations {
		add(ImplementationTargets, method.Name, entryPoint(method.Worker))
	}
	for _, e := range m.Experiments {
		nodes = append(nodes, experimentNode(e, e.Datasets, e.Implementations, e.Slots))
	}
	return dag.New(nodes)
}

func experimentNode(e *manifest.Experiment, datasets []*manifest.Dataset, methods []*manifest.Implementation, slots int64) dag.Node {
	defined := slices.DeleteFunc(manifest.Names(datasets), func(name string) bool { return name == manifest.EmptyDataset })
	return dag.Node{
		Label:  label.Label{Kind: ExperimentTargets, Name: e.Name},
		Detail: fmt.Sprintf("slots: %d", slots),
		Needs: slices.Concat(labels(DatasetTargets, defined...), labels(ProblemTargets, e.Problem.Name),
			labels(ImplementationTargets, manifest.Names(methods)...)),
	}
}

func labels(kind string, names ...string) []label.Label {
	list := make([]label.Label, len(names))
	for i, name := range names {
		list[i] = label.Label{Kind: kind, Name: name}
	}
	return list
}

func origin(dataset *manifest.Dataset) string {
	switch {
	case dataset.Source == nil:
		return entryPoint(dataset.Worker)
	case dataset.Source.URL != "":
		return "download" // the address may hold a token
	}
	return dataset.Source.File
}

func entryPoint(worker *manifest.Worker) string {
	if worker == nil {
		return ""
	}
	if len(worker.Argv) > 0 {
		return worker.Argv[0]
	}
	return worker.Callbacks[manifest.Function].String()
}

// A choice is the labels that the targets stand for. A label is true if it was
// spelled out: what cannot be built is then an error, where a pattern skips it.
type choice map[label.Label]bool

func (c choice) has(kind, name string) (chosen, spelled bool) {
	spelled, chosen = c[label.Label{Kind: kind, Name: name}]
	return chosen, spelled
}

func choose(g *dag.Graph, targets []string) (choice, diag.List) {
	chosen := choice{}
	var problems diag.List
	kinds := []string{"", ExperimentTargets, DatasetTargets, ProblemTargets, ImplementationTargets}
	for _, target := range targets {
		pattern, err := label.Parse(target)
		if err != nil {
			problems = append(problems, targetError(err.Error(), suggestTarget(g, target)))
			continue
		}
		matches := g.Match(pattern)
		if len(matches) == 0 && (!pattern.Everything() || !slices.Contains(kinds, pattern.Kind)) {
			problems = append(problems, targetError(fmt.Sprintf("there is no target %.100q", target), suggestTarget(g, target)))
		}
		for _, match := range matches {
			chosen[match] = chosen[match] || match.Name == pattern.Name
		}
	}
	return chosen, problems
}

func targetError(message, hint string) diag.Diagnostic {
	return diag.Diagnostic{Severity: diag.Error, Code: "bad_target", Message: message, Hint: hint}
}

// suggestTarget mends the kind and the name apart: whole labels are so alike
// that any two would pass for misspellings of each other.
func suggestTarget(g *dag.Graph, target string) string {
	kind, name, named := strings.Cut(strings.TrimLeft(target, "/"), ":")
	if !named {
		name = kind
	}
	kind, _ = diag.Closest(kind, []string{ExperimentTargets, DatasetTargets, ProblemTargets, ImplementationTargets})
	if kind != "" && (!named || name == "all") {
		return fmt.Sprintf("did you mean //%s:all?", kind)
	}
	for _, pattern := range []label.Pattern{{Kind: kind, Name: "*"}, {Name: "*"}} {
		byName, names := map[string]label.Label{}, []string{}
		for _, l := range g.Match(pattern) {
			byName[l.Name], names = l, append(names, l.Name) // experiments come last, and win
		}
		if closest, found := diag.Closest(name, names); found {
			return fmt.Sprintf("did you mean %s?", byName[closest])
		}
	}
	var choices []string
	for _, l := range g.Match(label.Pattern{Kind: kind, Name: "*"}) {
		choices = append(choices, l.String())
	}
	return diag.Suggest("", choices)
}
