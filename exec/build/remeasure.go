package build

import (
	"context"
	"slices"
	"time"

	"metewand/exec/evidence"
	"metewand/graph"
	"metewand/rules/judge"
	"metewand/rules/record"
)

// A --remeasure is noted in the evidence with its time, so that a later build can finish it.
// That build tells the new measurements by their start, and the first by having run them.

// beginRemeasure reopens every selected experiment before the first is measured.
func (b *builder) beginRemeasure(ctx context.Context) error {
	if !b.Remeasure || b.purpose != building || !b.remeasureBegan.IsZero() {
		return nil
	}
	var selected []graph.ID
	for _, planned := range b.Selection.Experiments {
		for c := range planned.Candidates() {
			selected = append(selected, c.ID)
		}
	}
	return b.inTurn(ctx, func(context.Context) error {
		b.remeasureBegan = time.Now()
		return b.ledger.turn.Remeasure(selected, b.remeasureBegan)
	})
}

// noteRemeasure follows the declaration of a plan, which may have brought new candidates.
func (e *experiment) noteRemeasure(open []*group) error {
	var affected []graph.ID
	for _, g := range open {
		for _, c := range g.candidates {
			if e.Remeasure && c.before == nil || !e.Remeasure && e.CancelRemeasure && c.owesRemeasure() {
				affected = append(affected, c.ID)
			}
		}
	}
	switch {
	case len(affected) == 0 || e.purpose != building:
		return nil
	case e.Remeasure:
		return e.ledger.turn.Remeasure(affected, e.remeasureBegan)
	}
	return e.ledger.turn.CancelRemeasure(affected)
}

func (c *candidate) owesRemeasure() bool { return c.before != nil && !c.before.Remeasure.IsZero() }

// recallRemeasure finds the latest --remeasure that this build is to finish.
func (e *experiment) recallRemeasure(open []*group) {
	if e.resumed = (time.Time{}); e.Remeasure || e.CancelRemeasure {
		return
	}
	for _, g := range open {
		for _, c := range g.candidates {
			if c.owesRemeasure() && c.before.Remeasure.After(e.resumed) {
				e.resumed = c.before.Remeasure
			}
		}
	}
	if !e.resumed.IsZero() {
		e.progress.note("remeasure_unfinished", "finishing an earlier --remeasure; --cancel-remeasure takes up the old measurements instead")
	}
}

// briefFor returns the brief of a slot, which asks for a new measurement if an earlier --remeasure did not get to it.
func (e *experiment) briefFor(c *candidate, history *evidence.SlotHistory, actions map[graph.ID]*record.Action) *judge.Brief {
	if e.resumed.IsZero() || !c.owesRemeasure() || slices.ContainsFunc(history.Attempts, func(past record.PastAttempt) bool {
		measured := actions[past.Measurement]
		return measured != nil && startedSince(measured, c.before.Remeasure)
	}) {
		return &c.bench.brief
	}
	again := c.bench.brief
	again.Remeasure = true
	return &again
}

// remeasured reports whether the --remeasure that is being finished took a measurement, which may still lack
// its evaluation. Under --retry none is trusted, since a slot may be asking for one in place of that very one.
func (e *experiment) remeasured(stored *record.Action) bool {
	return !e.resumed.IsZero() && !e.Retry && startedSince(stored, e.resumed)
}

// startedSince is false for a start in the future, which comes from another host's clock.
func startedSince(measured *record.Action, since time.Time) bool {
	return !measured.StartedAt.Before(since) && measured.StartedAt.Before(time.Now())
}
