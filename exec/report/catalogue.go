package report

import (
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"

	"metewand/rules/record"
	"metewand/rules/spell"
)

// A catalogue keeps one copy of each configuration and variant, so that pointers can be compared.
type catalogue struct {
	configurations index[[4]string, configuration]
	variants       index[[2]string, variant]
	parsed         map[[2]string][]parameter
}

// A configuration is a dataset and a problem with their parameters, less the replicates.
type configuration struct {
	caseName, dataset string
	parameters        []parameter
}

// A variant is an implementation with its parameters, less the replicates.
type variant struct {
	implementation, label string
	parameters            []parameter
}

type parameter struct {
	role, name string
	text       string // as in "n=100"
	number     float64
	numeric    bool
}

// The roles of parameters.
const (
	ofDataset        = "dataset"
	ofProblem        = "problem"
	ofImplementation = "implementation"
)

// id is the parameter's name among the replicates of a row.
func (p parameter) id() string { return p.role + "." + p.name }

type candidate struct {
	record.Candidate
	id            string
	configuration *configuration
	variant       *variant
	draw          string
}

func (c *candidate) has(row *record.Row) bool {
	return c.id == row.CandidateID && c.Experiment == row.Experiment
}

func (c *catalogue) newCandidate(row *record.Row) *candidate {
	made := &candidate{id: row.CandidateID, Candidate: record.Candidate{
		Experiment: row.Experiment, Case: value(row.Case), Dataset: row.Dataset, Problem: row.Problem, Implementation: row.Implementation,
		DatasetParameters: row.DatasetParameters, ParentParameters: row.ParentParameters, ProblemParameters: row.ProblemParameters,
		ImplementationParameters: row.ImplementationParameters, Replicates: row.Replicates,
	}}
	kept, pooled := split(row, slices.Concat(
		c.parse(ofDataset, row.ParentParameters), c.parse(ofDataset, row.DatasetParameters), c.parse(ofProblem, row.ProblemParameters)))
	made.draw, made.variant = keyOf(pooled), c.variant(row)
	made.configuration, _ = c.configurations.get([4]string{made.Case, row.Dataset, row.Problem, keyOf(kept)})
	*made.configuration = configuration{made.Case, row.Dataset, kept}
	return made
}

func (c *catalogue) variant(row *record.Row) *variant {
	kept, _ := split(row, c.parse(ofImplementation, row.ImplementationParameters))
	v, fresh := c.variants.get([2]string{row.Implementation, keyOf(kept)})
	if fresh || !row.Imported {
		*v = variant{row.Implementation, value(row.Label), kept}
	}
	return v
}

// split sets a row's replicates apart from its other parameters.
func split(row *record.Row, parameters []parameter) (kept, pooled []parameter) {
	for _, p := range parameters {
		if slices.Contains(row.Replicates, p.id()) {
			pooled = append(pooled, p)
		} else {
			kept = append(kept, p)
		}
	}
	return kept, pooled
}

func keyOf(parameters []parameter) string {
	var key strings.Builder
	for _, p := range parameters {
		key.WriteString(p.role + "." + p.text + "\x00")
	}
	return key.String()
}

func (c *catalogue) parse(role string, object json.RawMessage) []parameter {
	key := [2]string{role, string(object)}
	parameters, known := c.parsed[key]
	if known {
		return parameters
	}
	var members map[string]json.RawMessage
	_ = json.Unmarshal(object, &members) // what is not an object has no members
	for _, name := range slices.Sorted(maps.Keys(members)) {
		number, err := strconv.ParseFloat(string(members[name]), 64)
		parameters = append(parameters, parameter{role, name, spell.Assignment(name, members[name]), number, err == nil})
	}
	if c.parsed == nil {
		c.parsed = map[[2]string][]parameter{}
	}
	c.parsed[key] = parameters
	return parameters
}
