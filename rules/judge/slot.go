// Package judge decides what a slot still needs, and what its actions amount to.
//
// A [Slot] is a state machine with no access to stores or workers. The build
// asks for its needs, supplies each from a store or by running it, and commits
// the attempts that result. A resumed build, a cached one and a forecast thus
// all take the same decisions as an undisturbed first build.
package judge

import (
	"encoding/json"

	"metewand/graph"
	"metewand/rules/action"
	"metewand/rules/manifest"
	"metewand/rules/plan"
	"metewand/rules/record"
)

// A Brief is what the slots of one candidate have in common.
type Brief struct {
	Policy  *manifest.ObservationPolicy
	Binding *manifest.Binding // nil for one shot
	// Execute and Evaluate are the keys of the rules with their inputs' content.
	Execute, Evaluate graph.Key
	// Dependencies are the actions that come before any measurement. Blocker is
	// the one of them that failed or excluded the candidate, if any, and Subject names it.
	Dependencies []*record.Action
	Blocker      *record.Action
	Subject      string

	// Holds reports whether a stored action, whose key matches, would come out the same today.
	Holds func(*record.Action) bool
	// Fresh reports whether this build ran an action, which is then not asked for again.
	Fresh            func(*record.Action) bool
	Retry, Remeasure bool
}

// A Need is an action that a slot waits for.
type Need struct {
	Kind record.Kind // execute or evaluate
	Key  graph.Key
	// Control belongs to a measurement, and Result to an evaluation.
	Control json.RawMessage
	Result  graph.Tree
	// Fresh rules out a measurement that an earlier build took, or an evaluation that failed in one.
	Fresh bool
}

// A Slot follows one slot from its history to its outcome.
type Slot struct {
	plan.Slot
	brief *Brief
	key   graph.Key

	generation, retry int
	// earlier holds the attempts that stay current beside those of the try in hand.
	earlier []record.Attempt
	// known holds the actions of the try in hand. There are few, but for profiles.
	known known
	// again lists the keys for which no old outcome will do.
	again []graph.Key

	try try
}

// New returns a slot that carries on from its past attempts, oldest first.
// Actions holds those that they cite.
func New(brief *Brief, slot plan.Slot, past []record.PastAttempt, actions map[graph.ID]*record.Action) *Slot {
	s := &Slot{Slot: slot, brief: brief, key: action.ExecuteKey(brief.Execute, slot)}
	if len(past) > 0 {
		s.resume(past, actions)
	}
	if brief.Remeasure && brief.Blocker == nil {
		s.remeasure()
	}
	s.advance()
	return s
}

// Needs returns what the slot waits for: one measurement, some evaluations, or nothing.
func (s *Slot) Needs() []Need { return s.try.needs }

// Supply gives the slot actions that it needed.
func (s *Slot) Supply(actions ...*record.Action) {
	for _, supplied := range actions {
		s.known.put(supplied)
	}
	s.advance()
}

// Status returns the slot's state, which is pending while it has needs.
func (s *Slot) Status() record.Status { return s.try.status }

// Remaining returns the most measurements that the slot may still need.
func (s *Slot) Remaining() int {
	switch {
	case s.try.status != record.Pending:
		return 0
	case !s.fresh():
		return 1 - s.try.measurements
	case s.brief.Policy.MaxObservations > 0:
		return min(len(s.brief.Binding.Controls), s.brief.Policy.MaxObservations) - s.try.measurements
	}
	return len(s.brief.Binding.Controls) - s.try.measurements
}

// Started returns the attempt that stands for a needed measurement, should it be interrupted.
func (s *Slot) Started(need Need) record.Attempt {
	return record.Attempt{Place: s.Place(), Generation: s.generation, Retry: s.retry, Key: need.Key}
}

// Outcome returns the slot's current attempts and its state. The caller adds
// the state's inputs and footprints.
func (s *Slot) Outcome() ([]record.Attempt, record.Slot) {
	attempts := s.try.attempts
	for i := range attempts {
		identify(&attempts[i])
	}
	if len(s.earlier) > 0 {
		attempts = append(s.earlier[:len(s.earlier):len(s.earlier)], attempts...)
	}
	state := record.Slot{
		Place: s.Place(), Status: s.try.status, Current: make([]graph.ID, len(attempts)),
		Measurements: s.try.measurements, Evaluations: s.try.evaluations,
	}
	for i := range attempts {
		state.Current[i] = attempts[i].ID
	}
	return attempts, state
}

// Actions returns the measurements and evaluations on which the outcome rests.
func (s *Slot) Actions() []*record.Action { return s.try.actions }

func (s *Slot) fresh() bool {
	return s.brief.Binding != nil && s.brief.Binding.Delivery == manifest.FreshSequence
}

// firstKey is the key of the measurement with which every try begins.
func (s *Slot) firstKey() graph.Key {
	if s.fresh() {
		return action.PointKey(s.key, s.brief.Binding.Controls[0], graph.ID{})
	}
	return s.key
}

// advance replays the try in hand over the actions known so far. Where it ends
// in an old failure that is to be retried, it starts the next try.
func (s *Slot) advance() {
	for {
		s.try = try{slot: s, status: record.Pending}
		s.try.walk()
		failed := s.try.decisive
		if s.try.status != record.Failed || !s.brief.Retry || failed == nil || s.brief.Fresh(failed) {
			return
		}
		s.startRetry(failed)
	}
}

// startRetry repeats the action that failed. A trajectory whose evaluator
// failed carries on as the same try, since its points may not move to another.
func (s *Slot) startRetry(failed *record.Action) {
	if failed.Kind == record.Execute || s.brief.Binding == nil {
		s.earlier, _ = s.Outcome()
		s.retry++
	}
	if failed.Kind == record.Evaluate {
		s.known.drop(failed.Key)
		s.again = append(s.again, failed.Key)
		return
	}
	s.known = known{}
	s.again = []graph.Key{s.firstKey()}
}

func (s *Slot) remeasure() {
	first := s.known.get(s.firstKey())
	if first != nil && s.brief.Fresh(first) {
		return
	}
	if first != nil {
		s.generation++
		s.retry, s.earlier, s.known = 0, nil, known{}
	}
	s.again = []graph.Key{s.firstKey()}
}
