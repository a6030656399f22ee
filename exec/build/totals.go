package build

import (
	"metewand/exec/evidence"
	"metewand/graph"
	"metewand/rules/record"
)

// totals counts the slots and actions of one experiment or other target.
type totals struct {
	planned int
	actions record.Tally // Cached holds the whole count
	// unsaved counts the settled slots that join slots with the next commit.
	slots, unsaved record.SlotCounts
	failed         map[graph.Key]bool // nodes
}

func (p *progress) of(name string) *totals {
	if p.totals[name] == nil {
		p.totals[name] = &totals{actions: record.NewTally(), failed: map[graph.Key]bool{}}
	}
	return p.totals[name]
}

func (p *progress) expect(name string, slots int) {
	defer p.lock()()
	p.of(name).planned = slots
}

// setTotals starts the count of a target, or starts it again for a new pass.
func (p *progress) setTotals(name string, actions record.Tally, slots record.SlotCounts) {
	defer p.lock()()
	p.current = name
	p.totals[name] = &totals{planned: p.of(name).planned, actions: actions, slots: slots, failed: map[graph.Key]bool{}}
}

// count adds finished actions to the current target.
func (p *progress) count(actions record.Tally) {
	defer p.lock()()
	for kind, counts := range actions {
		p.of(p.current).actions.Add(kind, counts)
	}
}

func (p *progress) totalsOf(name string) record.Tally {
	defer p.lock()()
	return p.of(name).actions
}

// uncount takes back a candidate that the survey had counted as settled.
func (p *progress) uncount(state *evidence.CandidateState) {
	defer p.lock()()
	t := p.of(p.current)
	t.slots.Count(record.Accepted, -state.Counts.Accepted)
	t.slots.Count(record.Excluded, -state.Counts.Excluded)
	t.actions.Add(record.Execute, record.ActionCounts{Cached: -state.Measurements})
	t.actions.Add(record.Evaluate, record.ActionCounts{Cached: -state.Evaluations})
}

func (p *progress) ran(rule *rule, action *record.Action) {
	defer p.lock()()
	if !rule.internal {
		p.sources.Add(action.Kind, record.ActionCounts{Ran: 1})
	}
	if action.Kind == record.Execute && p.measuringSince.IsZero() {
		slots := p.slots()
		p.measuringSince, p.settledBefore = action.StartedAt, slots.Total-slots.Pending
	}
}

func (p *progress) fetched(rule *rule) {
	defer p.lock()()
	if !rule.internal {
		p.sources.Add(record.Kind(rule.recipe.Kind), record.ActionCounts{Remote: 1})
	}
}

func (p *progress) failedNode(n *node) {
	defer p.lock()()
	if t := p.of(p.current); n.action.Failure != nil && !t.failed[n.key] {
		t.failed[n.key] = true
		t.actions.Add(n.action.Kind, record.ActionCounts{Failed: 1})
	}
}

// saved follows a commit.
func (p *progress) saved() {
	defer p.lock()()
	t := p.of(p.current)
	t.slots.Add(t.unsaved)
	t.unsaved = record.SlotCounts{}
	for _, failure := range p.failures {
		p.emit(record.Event{Type: record.FailureEvent, Failure: &failure})
	}
	p.failures = nil
}

// settled counts a slot that has no more needs.
func (p *progress) settled(slot *task, attempts []record.Attempt) {
	defer p.lock()()
	t := p.of(p.current)
	t.unsaved.Count(slot.Status(), 1)
	for _, action := range slot.Actions() {
		counts := record.ActionCounts{Cached: 1}
		if action.Failure != nil {
			counts.Failed = 1
		}
		t.actions.Add(action.Kind, counts)
	}
	if slot.Status() != record.Failed {
		return
	}
	last, method := attempts[len(attempts)-1], slot.candidate.Implementation.Definition.Name
	if last.Failure != nil && !p.seenFailures[[2]string{method, string(last.Failure.Cause)}] {
		p.seenFailures[[2]string{method, string(last.Failure.Cause)}] = true
		p.failures = append(p.failures, record.FailedAttempt{Subject: method, ID: last.ID.String(), Failure: *last.Failure})
	}
}

func (p *progress) slots() (all record.SlotCounts) {
	for _, t := range p.totals {
		all.Add(t.slots)
		all.Count(record.Pending, max(0, t.planned-t.slots.Total))
	}
	return all
}

func (p *progress) actions() record.Tally {
	all := record.NewTally()
	for _, t := range p.totals {
		for kind, counts := range t.actions {
			all.Add(kind, counts)
		}
	}
	for kind, counts := range p.sources {
		counts.Cached, counts.Failed = max(0, all[kind].Cached-counts.Ran-counts.Remote), all[kind].Failed
		all[kind] = counts
	}
	return all
}
