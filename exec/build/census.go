package build

import (
	"metewand/graph"
	"metewand/rules/manifest"
	"metewand/rules/record"
)

// A census counts what a survey passes over: the slots and actions of settled
// candidates, and the actions that come before any measurement. Each action
// counts as cached until the build says that it ran or was fetched.
type census struct {
	actions  record.Tally
	slots    record.SlotCounts
	datasets map[graph.ID]bool
	compiled map[*manifest.Implementation]bool
}

func newCensus() *census {
	return &census{actions: record.NewTally(), datasets: map[graph.ID]bool{}, compiled: map[*manifest.Implementation]bool{}}
}

// addSettled counts the candidates of a group that have no work to do.
func (n *census) addSettled(g *group) {
	for _, c := range g.candidates {
		if !c.open {
			n.slots.Add(c.before.Counts)
			n.actions.Add(record.Execute, record.ActionCounts{Cached: c.before.Measurements})
			n.actions.Add(record.Evaluate, record.ActionCounts{Cached: c.before.Evaluations})
		}
	}
}

// addInputs counts into actions what comes before the measurements of some groups.
// Those of an open group wait until it is done, or progress would call them cached before they had run.
func (n *census) addInputs(actions record.Tally, groups ...*group) record.Tally {
	one := record.ActionCounts{Cached: 1}
	for _, g := range groups {
		for dataset := g.Dataset; dataset != nil && !n.datasets[dataset.ID]; dataset = dataset.Parent {
			n.datasets[dataset.ID] = true
			actions.Add(record.Materialize, one)
		}
		if g.Problem.Definition.Preparation != nil {
			actions.Add(record.Prepare, one)
		}
		for _, c := range g.candidates {
			if method := c.Implementation.Definition; method.Worker.Compile != nil && !n.compiled[method] {
				n.compiled[method] = true
				actions.Add(record.Compile, one)
			}
			if c.applicable != nil {
				actions.Add(record.Applicable, one)
			}
		}
	}
	return actions
}
