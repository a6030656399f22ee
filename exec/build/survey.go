package build

import (
	"cmp"
	"context"
	"iter"
	"maps"
	"slices"
	"sync/atomic"
	"time"

	"metewand/exec/evidence"
	"metewand/graph"
	"metewand/rules/plan"
	"metewand/rules/record"
)

// A survey is what one look at the plan and the evidence finds, before anything runs.
type survey struct {
	// open holds the groups that have a candidate with work to do.
	open []*group
	// rules are those of all the selected slots, and wanted those of the open groups.
	rules, wanted []*rule
	census        *census
}

// A group is the candidates that share a dataset and a problem configuration.
type group struct {
	*plan.Group
	candidates []*candidate
	// unselected holds the settled candidates of the same comparison that a narrowed build leaves out.
	unselected []*evidence.CandidateState
	evaluate   *rule
	stage      *stage // once staged
	// unavailable is set where the data is recorded, but its bytes could not be had.
	unavailable atomic.Bool
	// short is what a coordinator finds missing, and assigned what an assistant is given of that.
	short    shortfall
	assigned []assignedBlock
}

// A candidate is a planned candidate with what the evidence has of it.
type candidate struct {
	*plan.Candidate
	group               *group
	execute, applicable *rule
	basis               *basis
	// before is nil for a candidate that the last build did not have.
	before *evidence.CandidateState
	// open is set where its slots must be looked at, and stale where their settlements no longer count.
	open, stale bool

	// path lists the nodes that were settled for it, of which the last may have no action yet.
	path  []*node
	bench *bench // once staged, if open
	// elapsed is how long its last measurement took, or zero.
	elapsed time.Duration
}

// survey declares the plan, and reopens what has changed. From then on the
// evidence shows nothing stale, however early the build is stopped.
func (e *experiment) survey(ctx context.Context) (*survey, error) {
	states, err := e.evidence.Candidates(e.name)
	if err != nil {
		return nil, err
	}
	before := make(map[graph.ID]*evidence.CandidateState, len(states))
	for i := range states {
		before[states[i].ID] = &states[i]
	}
	e.forecast.learnPast(states)
	e.typical = typicalTimes(states)
	counts := newCensus()
	rules, wanted := map[*rule]bool{}, map[*rule]bool{}
	found := &survey{census: counts}
	var planned []record.Candidate
	var stale []graph.ID
	for expanded := range e.Groups() {
		g, err := e.surveyGroup(expanded, expanded.Candidates, before)
		if err != nil || ctx.Err() != nil {
			return nil, cmp.Or(err, ctx.Err())
		}
		used, err := e.rulesOf(g)
		if err != nil {
			return nil, err
		}
		open := slices.ContainsFunc(g.candidates, func(c *candidate) bool { return c.open }) || g.mixesData()
		if open {
			found.open = append(found.open, g)
		} else {
			counts.addInputs(counts.actions, g)
		}
		for _, rule := range used {
			rules[rule] = true
			if open {
				wanted[rule] = true
			}
		}
		counts.addSettled(g)
		for _, c := range g.candidates {
			delete(before, c.ID)
			declared := c.Record()
			declared.Basis = c.basis.key
			planned = append(planned, declared)
			if c.stale {
				stale = append(stale, c.ID)
			}
		}
	}
	found.rules, found.wanted = slices.Collect(maps.Keys(rules)), slices.Collect(maps.Keys(wanted))
	e.progress.setTotals(e.name, counts.actions, counts.slots)
	e.recallRemeasure(found.open)
	if e.purpose == forecasting {
		return found, nil
	}
	if len(found.open) > 0 && e.coordinator == nil && !e.anyStocked(found.wanted) {
		e.warm(ctx, found.open[0])
	}
	unselected, staleToo, err := e.surveyUnselected(ctx, before, found.open)
	if err != nil {
		return nil, err
	}
	if err := e.declare(append(planned, unselected...), append(stale, staleToo...)); err != nil {
		return nil, err
	}
	return found, cmp.Or(e.noteRemeasure(found.open), e.finder.refill(found.rules))
}

func (e *experiment) surveyGroup(expanded *plan.Group, members []*plan.Candidate, before map[graph.ID]*evidence.CandidateState) (*group, error) {
	g := &group{Group: expanded, evaluate: e.cast.evaluateRule(expanded.Problem)}
	for _, planned := range members {
		basis, err := e.basis(pairing{expanded.Dataset.Definition, planned.Implementation.Definition})
		if err != nil {
			return nil, err
		}
		c := &candidate{
			Candidate: planned, group: g, basis: basis, before: before[planned.ID], open: true,
			execute: e.cast.executeRule(planned, e.conditions()), applicable: e.cast.applicableRule(planned, e.policy.Confinement()),
		}
		if state := c.before; state != nil {
			c.elapsed, c.stale = state.MeanElapsed, e.outdated(state, basis)
			c.open = c.stale || e.Remeasure || state.Counts.Pending+state.Counts.Failed > 0 ||
				state.ImplementationRepetitions != e.Definition.ImplementationRepetitions ||
				state.MeasurementRepetitions != e.Definition.MeasurementRepetitions
		}
		g.candidates = append(g.candidates, c)
	}
	return g, nil
}

// mixesData reports whether the group's settled slots rest on different data, as they may after an import.
func (g *group) mixesData() bool {
	var first graph.Key
	for _, c := range g.candidates {
		if c.before == nil {
			continue
		}
		for _, inputs := range c.before.Inputs {
			if first.IsZero() {
				first = inputs
			} else if inputs != first && !inputs.IsZero() {
				return true
			}
		}
	}
	return false
}

// onOtherData reports whether some slot was settled on other data than inputs.
func onOtherData(state *evidence.CandidateState, inputs graph.Key) bool {
	return slices.ContainsFunc(state.Inputs, func(old graph.Key) bool { return old != inputs && !old.IsZero() })
}

func (e *experiment) outdated(state *evidence.CandidateState, now *basis) bool {
	return state.Basis != now.key || len(e.cast.staleMarks(state.Footprints)) > 0
}

func (e *experiment) rulesOf(g *group) ([]*rule, error) {
	rules, err := e.cast.lineageRules(g.Dataset.Definition)
	rules = append(rules, e.cast.admitRule(g.Problem.Definition), e.cast.prepareRule(g.Problem.Definition), g.evaluate)
	for _, c := range g.candidates {
		rules = append(rules, e.cast.compileRule(c.Implementation.Definition, e.policy.Platform), c.applicable, c.execute)
	}
	return slices.DeleteFunc(rules, func(r *rule) bool { return r == nil }), err
}

func (e *experiment) declare(planned []record.Candidate, stale []graph.ID) error {
	for _, basis := range e.bases {
		e.ledger.addRecipe(basis.key, basis.Recipe)
	}
	if err := e.ledger.commit(); err != nil {
		return err
	}
	if err := e.ledger.turn.Declare(e.Record(), int(e.Definition.Slots), planned); err != nil || len(stale) == 0 {
		return err
	}
	return e.ledger.turn.Reopen(stale)
}

const (
	// windowGroups is how many groups are staged together, which keeps every
	// core busy on datasets without putting off the first measurement for long.
	windowGroups = 32
	// chunkSlots is about how many slots are in memory at once.
	chunkSlots = 1024
)

// windows yields the open groups a few at a time, and lets go of those that are done.
func (s *survey) windows() iter.Seq[[]*group] {
	return func(yield func([]*group) bool) {
		for window := range slices.Chunk(s.open, windowGroups) {
			if !yield(window) {
				return
			}
			clear(window)
		}
	}
}
