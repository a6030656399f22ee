package evidence

import (
	"fmt"
	"time"

	"metewand/graph"
	"metewand/rules/record"
	"metewand/rules/summary"
)

// A Batch is what one commit adds. Whatever its records cite is in the batch or already stored.
type Batch struct {
	Recipes    []graph.Recipe
	Footprints []record.Footprint
	Actions    []*record.Action
	Attempts   []record.Attempt
	Slots      []record.Slot
}

// Commit stores a batch in one synced transaction. Committing a record again
// is harmless, and repairs it if it was damaged.
func (t *Turn) Commit(batch Batch) error {
	var finished []int64
	var journaled int64
	err := t.write(func(w *writer) error {
		finished = t.journal.account(&batch, &w.lease)
		journaled = w.lease.journaled
		return w.putBatch(&batch)
	})
	if err == nil {
		t.journal.trim(finished, journaled)
	}
	return err
}

func (w *writer) putBatch(batch *Batch) error {
	w.actions = make(map[graph.ID]*record.Action, len(batch.Actions))
	w.attempts = make(map[attemptKey]*record.Attempt, len(batch.Attempts))
	for _, recipe := range batch.Recipes {
		if err := w.putRecipe(recipe); err != nil {
			return err
		}
	}
	for _, footprint := range batch.Footprints {
		if err := w.putFootprint(footprint); err != nil {
			return err
		}
	}
	if err := w.putActions(batch.Actions); err != nil {
		return err
	}
	if err := w.putAttempts(batch.Attempts, ownAttempt); err != nil {
		return err
	}
	return w.putSlots(batch.Slots)
}

func (w *writer) putSlots(slots []record.Slot) error {
	values := make([]any, 0, slotWidth*len(slots))
	for i := range slots {
		candidate, err := w.touchCandidate(slots[i].Candidate)
		if err != nil {
			return err
		}
		state, err := w.settle(candidate, &slots[i])
		if err != nil {
			return err
		}
		body, err := w.encodeSlot(&state)
		if err != nil {
			return err
		}
		values = append(values, candidate.id, int64(ownOrigin), int64(state.repetition), body)
	}
	return w.insert(insertSlots, slotWidth, values)
}

// settle derives the row of a slot from its current attempts.
func (w *writer) settle(candidate *candidateRow, slot *record.Slot) (slotState, error) {
	state := slotState{
		repetition: repetitionOf(slot.Place),
		grounds:    &grounds{inputs: slot.Inputs, footprints: slot.Footprints},
		work:       work{measurements: slot.Measurements, evaluations: slot.Evaluations},
	}
	if !candidate.plans(state.repetition) {
		return state, fmt.Errorf("%s is not in the plan of %s as last declared", slot.Slot, candidate.Experiment)
	}
	var last *record.Attempt
	var elapsed, measured time.Duration
	for _, id := range slot.Current {
		attempt, err := w.attempt(attemptKey{candidate.id, state.repetition, short(id.Digest)})
		if err != nil {
			return state, err
		}
		if attempt == nil {
			return state, fmt.Errorf("%s lists %s, which is not stored", slot.Slot, id)
		}
		state.current = append(state.current, short(id.Digest))
		if measurement := w.actions[attempt.Measurement]; measurement != nil {
			elapsed, measured = elapsed+measurement.Elapsed, measured+1
		}
		if attempt.Status != record.Interrupted {
			last = attempt
		}
	}
	state.work.elapsed = elapsed / max(measured, 1)
	if state.Status = slot.Status; last != nil && slot.Status != record.Pending {
		state.conclude(last, w.actions[last.Measurement], w.actions[last.Evaluation])
	}
	return state, nil
}

func (s *slotState) conclude(last *record.Attempt, measurement, evaluation *record.Action) {
	s.Sample = summary.NewSample(s.Status, last, measurement, evaluation)
	s.grounds.Setting = *s.Setting
	if measurement != nil && measurement.Failure != nil {
		s.work.failedMeasurements = 1
	}
	if evaluation != nil && evaluation.Failure != nil {
		s.work.failedEvaluations = 1
	}
}
