package summary

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"metewand/rules/record"
)

// A Table builds the summary of an experiment from its candidates, in the order
// of the plan, and from their settled slots, in the order of their repetitions.
type Table struct {
	summary  Experiment
	groups   []*group
	byKey    map[groupKey]*group
	reasons  reasons
	stripped map[[2]string]json.RawMessage

	// These describe the candidate at hand.
	candidate *record.Candidate
	number    int
	method    *method
	pending   int
}

// A group gathers one comparison.
type group struct {
	Comparison
	methods []*method
	byKey   map[[2]string]*method
}

type groupKey struct {
	name, dataset, datasetParameters, parentParameters, problemParameters string
}

// A method gathers the lines of one implementation configuration.
type method struct {
	line          Line
	own, imported []*pool
}

// NewTable starts the summary of an experiment.
func NewTable(experiment record.Experiment) *Table {
	return &Table{
		summary:  Experiment{Experiment: experiment},
		byKey:    map[groupKey]*group{},
		stripped: map[[2]string]json.RawMessage{},
	}
}

// Begin moves on to a candidate. The slots of a planned one are pending unless they are added.
func (t *Table) Begin(candidate *record.Candidate, planned bool) {
	t.end()
	t.candidate, t.method, t.pending = candidate, nil, 0
	t.number++
	if planned {
		t.pending = candidate.Slots()
	}
}

func (t *Table) end() {
	if t.pending > 0 {
		t.summary.Slots.Count(record.Pending, t.pending)
		t.pool(&Setting{}, false).Slots.Count(record.Pending, t.pending)
		t.pending = 0
	}
}

// Add counts a slot of the candidate at hand.
func (t *Table) Add(sample *Sample) {
	t.pending--
	t.summary.Slots.Count(sample.Status, 1)
	t.summary.Profile = t.summary.Profile || sample.Profile
	p := t.pool(sample.Setting, false)
	p.add(t.number, sample)
	p.Unranked = p.Unranked || sample.Profile && (!sample.Fresh || t.summary.Threshold == nil)
	t.reasons.add(t.candidate.Implementation, t.number, sample)
}

// AddImported shows a slot from an archive beside the others. It counts for no total.
func (t *Table) AddImported(sample *Sample) {
	p := t.pool(sample.Setting, true)
	p.add(t.number, sample)
	p.Unranked = p.Unranked || sample.Profile // the archive may have had another threshold
}

func (t *Table) pool(setting *Setting, imported bool) *pool {
	if t.method == nil {
		t.method = t.findMethod(t.findGroup())
	}
	pools := &t.method.own
	if imported {
		pools = &t.method.imported
	}
	for _, p := range *pools {
		if p.admits(setting) {
			return p
		}
	}
	p := &pool{Line: t.method.line, metrics: map[string]*Series{}}
	p.Imported, p.Verdicts = imported, map[record.Verdict]int{}
	*pools = append(*pools, p)
	return p
}

func (t *Table) findGroup() *group {
	c := t.candidate
	dataset, problem := t.pooled("dataset", c.DatasetParameters), t.pooled("problem", c.ProblemParameters)
	var parent json.RawMessage
	if len(c.ParentParameters) > 0 {
		parent = t.pooled("dataset", c.ParentParameters)
	}
	key := groupKey{c.Case, c.Dataset, string(dataset), string(parent), string(problem)}
	g := t.byKey[key]
	if g == nil {
		g = &group{byKey: map[[2]string]*method{}, Comparison: Comparison{
			Case: c.Case, Dataset: c.Dataset, Problem: c.Problem, DatasetParameters: dataset, ParentParameters: parent, ProblemParameters: problem,
		}}
		t.byKey[key], t.groups = g, append(t.groups, g)
	}
	for _, name := range c.Replicates {
		if !slices.Contains(g.Replicates, name) {
			g.Replicates = append(g.Replicates, name)
		}
	}
	return g
}

func (t *Table) findMethod(g *group) *method {
	c := t.candidate
	parameters := t.pooled("implementation", c.ImplementationParameters)
	key := [2]string{c.Implementation, string(parameters)}
	m := g.byKey[key]
	if m == nil {
		m = &method{line: Line{Implementation: c.Implementation, Label: c.Label, Parameters: parameters}}
		g.byKey[key], g.methods = m, append(g.methods, m)
	}
	return m
}

// pooled returns the parameters of one role of the candidate without its replicates.
func (t *Table) pooled(role string, parameters json.RawMessage) json.RawMessage {
	if len(parameters) == 0 {
		return json.RawMessage("{}")
	}
	for _, replicate := range t.candidate.Replicates {
		if owner, name, _ := strings.Cut(replicate, "."); owner == role {
			key := [2]string{name, string(parameters)}
			if t.stripped[key] == nil {
				t.stripped[key] = without(parameters, name)
			}
			parameters = t.stripped[key]
		}
	}
	return parameters
}

func without(parameters json.RawMessage, name string) json.RawMessage {
	var members map[string]json.RawMessage
	if json.Unmarshal(parameters, &members) != nil {
		return parameters
	}
	delete(members, name)
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	if encoder.Encode(members) != nil {
		return parameters
	}
	return bytes.TrimSpace(text.Bytes())
}

// Summary ends the table.
func (t *Table) Summary() Experiment {
	t.end()
	summary := t.summary
	summary.Comparisons = make([]Comparison, 0, len(t.groups))
	metrics := map[string]bool{}
	var doubts doubts
	for _, g := range t.groups {
		var pools []*pool
		for _, m := range g.methods {
			pools = append(append(pools, m.own...), m.imported...)
		}
		for _, p := range pools {
			p.finish()
			g.Lines = append(g.Lines, p.Line)
			for _, claim := range p.claims {
				summary.Guarantees = addClaim(summary.Guarantees, p.Implementation, claim)
			}
			for name := range p.Metrics {
				metrics[name] = true
			}
		}
		doubts.examine(pools)
		summary.Comparisons = append(summary.Comparisons, g.Comparison)
	}
	summary.Metrics = append([]string{}, slices.Sorted(maps.Keys(metrics))...)
	summary.Failures, summary.Exclusions = t.reasons.groups()
	summary.Warnings = doubts.warnings(summary.Name)
	return summary
}
