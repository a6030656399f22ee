package build

import (
	"context"
	"iter"
	"maps"
	"slices"

	"metewand/exec/evidence"
	"metewand/exec/worker"
	"metewand/graph"
	"metewand/rules/judge"
	"metewand/rules/plan"
	"metewand/rules/record"
)

// A task is a slot that a build is looking at.
type task struct {
	*judge.Slot
	candidate *candidate
	// stored is the slot as the evidence has it, which spares writing the same again.
	stored evidence.SlotHistory

	// measured is a measurement on its way into the ledger, and outcome what is still to be taken from the worker.
	measured *record.Action
	outcome  *worker.Outcome
	tampered bool
	// interrupted holds the attempts that assistants began and did not finish.
	interrupted []record.Attempt
}

// needsMeasuring reports whether the slot's next step is a measurement.
func (t *task) needsMeasuring() bool {
	needs := t.Needs()
	return len(needs) > 0 && needs[0].Kind == record.Execute
}

// work settles the open slots of some groups.
func (e *experiment) work(ctx context.Context, window []*group) error {
	if err := e.stageWindow(ctx, window); err != nil {
		return err
	}
	for slots, candidates := range e.chunks(window) {
		tasks, err := e.recall(slots, candidates)
		if err != nil {
			return err
		}
		if err := e.lookUp(ctx, tasks); err != nil {
			return err
		}
		if e.purpose == forecasting {
			e.forecast.addTasks(ctx, e, tasks)
			e.progress.saved()
		}
		switch {
		case e.coordinator != nil:
			err = e.assess(tasks)
		case e.purpose != forecasting:
			err = e.run(ctx, tasks)
		}
		if err != nil {
			return err
		}
	}
	for _, g := range window {
		if e.coordinator == nil || g.stage == nil {
			continue
		}
		if err := e.demandGroup(ctx, g); err != nil {
			return err
		}
	}
	return ctx.Err()
}

// chunks yields the open slots of a window, and their candidates, in run order.
func (e *experiment) chunks(window []*group) iter.Seq2[[]plan.Slot, []*candidate] {
	return func(yield func([]plan.Slot, []*candidate) bool) {
		var slots []plan.Slot
		var owners []*candidate
		for _, g := range window {
			staged := map[*plan.Candidate]*candidate{}
			for _, c := range g.candidates {
				if c.bench != nil {
					staged[c.Candidate] = c
				}
			}
			repetitions := e.Definition.MeasurementRepetitions
			for block := range e.blocksOf(g) {
				if len(staged) == 0 {
					break
				}
				for _, slot := range g.Block(block.Number/repetitions, block.Number%repetitions) {
					if owner := staged[slot.Candidate]; owner != nil && (block.Candidates == nil || slices.Contains(block.Candidates, owner.Position)) {
						slots, owners = append(slots, slot), append(owners, owner)
					}
				}
				if len(slots) >= chunkSlots {
					if !yield(slots, owners) {
						return
					}
					slots, owners = slots[:0], owners[:0]
				}
			}
		}
		if len(slots) > 0 {
			yield(slots, owners)
		}
	}
}

// blocksOf yields an assistant's blocks of a group, or else all, with no candidates named.
func (e *experiment) blocksOf(g *group) iter.Seq[assignedBlock] {
	if g.assigned != nil {
		return slices.Values(g.assigned)
	}
	return func(yield func(assignedBlock) bool) {
		for number := range e.Definition.ImplementationRepetitions * e.Definition.MeasurementRepetitions {
			if !yield(assignedBlock{Number: number}) {
				return
			}
		}
	}
}

// recall makes the tasks of some slots from their history.
func (e *experiment) recall(slots []plan.Slot, owners []*candidate) ([]*task, error) {
	places := make([]record.Place, len(slots))
	for i, slot := range slots {
		places[i] = slot.Place()
	}
	histories, err := e.evidence.History(places)
	if err != nil {
		return nil, err
	}
	cited := map[graph.ID]bool{}
	for _, history := range histories {
		for _, attempt := range history.Attempts {
			cited[attempt.Measurement], cited[attempt.Evaluation], cited[attempt.Blocker] = true, true, true
		}
	}
	delete(cited, graph.ID{})
	actions, err := e.evidence.ActionsByID(slices.Collect(maps.Keys(cited)))
	if err != nil {
		return nil, err
	}
	if e.coordinator != nil {
		e.learnJudging(actions)
	}
	tasks := make([]*task, len(slots))
	for i, slot := range slots {
		tasks[i] = &task{Slot: judge.New(e.briefFor(owners[i], &histories[i], actions), slot, histories[i].Attempts, actions), candidate: owners[i], stored: histories[i]}
	}
	return tasks, nil
}

// A want is a need together with the task that has it.
type want struct {
	judge.Need
	task *task
}

func (w want) rule() *rule {
	if w.Kind == record.Execute {
		return w.task.candidate.execute
	}
	return w.task.candidate.group.evaluate
}

// lookUp supplies the tasks from the stores, until all that they still need must run.
func (e *experiment) lookUp(ctx context.Context, tasks []*task) error {
	type query struct {
		rule  *rule
		fresh bool
	}
	for len(tasks) > 0 {
		queries := map[query][]want{}
		for _, t := range tasks {
			for _, need := range t.Needs() {
				w := want{need, t}
				queries[query{w.rule(), need.Fresh}] = append(queries[query{w.rule(), need.Fresh}], w)
			}
		}
		supplies := map[*task][]*record.Action{}
		for q, wants := range queries {
			found, err := e.finder.find(ctx, q.rule, keysOf(wants), func(stored *record.Action) bool {
				old := q.fresh && !e.finder.fresh(stored) && !e.remeasured(stored) && (stored.Kind == record.Execute || stored.Failure != nil)
				return !old && e.stands(wants[0].task.candidate, nil, stored)
			})
			if err != nil {
				return err
			}
			for _, w := range wants {
				if stored := found[w.Key]; stored != nil {
					supplies[w.task] = append(supplies[w.task], stored)
				}
			}
		}
		for t, stored := range supplies {
			t.Supply(stored...)
		}
		tasks = slices.Collect(maps.Keys(supplies))
	}
	return nil
}

func keysOf(wants []want) []graph.Key {
	keys := make([]graph.Key, len(wants))
	for i, w := range wants {
		keys[i] = w.Key
	}
	return keys
}

// enter writes a task's attempts and state into the ledger, unless the evidence has them so.
func (e *experiment) enter(t *task) {
	attempts, slot := t.Outcome()
	attempts = t.withInterruptions(attempts, &slot)
	if slot.Status != record.Pending {
		// Counted last, so that no commit can come between the count and the entry.
		defer e.progress.settled(t, attempts)
	}
	var current []graph.ID
	for _, attempt := range t.stored.Attempts {
		if attempt.Current {
			current = append(current, attempt.ID)
		}
	}
	if slot.Status == t.stored.Status && slices.Equal(current, slot.Current) {
		return
	}
	c := t.candidate
	slot.Inputs, slot.Footprints = c.bench.inputs, slices.Clone(c.bench.marks)
	for _, used := range t.Actions() {
		slot.Footprints = want{judge.Need{Kind: used.Kind}, t}.rule().role.appendMark(slot.Footprints, used)
	}
	t.stored = evidence.SlotHistory{}
	e.ledger.addSlot(attempts, slot)
}
