package evidence

import (
	"context"
	"slices"

	"metewand/graph"
	"metewand/rules/diag"
	"metewand/rules/record"
)

// A merger adds a verified store to ours in one transaction. It replaces nothing that is intact.
type merger struct {
	*writer
	ctx    context.Context
	source *database
	filled int
}

func (t *Turn) merge(ctx context.Context, source *Store) (added record.Shipment, err error) {
	err = t.write(func(w *writer) error {
		w.keepFirst = true
		m := &merger{writer: w, ctx: ctx, source: source.db}
		before, err := w.count()
		if err != nil {
			return err
		}
		artifacts, err := m.publish(source)
		if err != nil {
			return err
		}
		for _, step := range []func() error{m.mergeParts, m.mergeActions, m.mergeExperiments} {
			if err := step(); err != nil {
				return err
			}
		}
		after, err := w.count()
		added = record.Shipment{Attempts: after.Attempts - before.Attempts, Actions: after.Actions - before.Actions, Artifacts: artifacts, Filled: m.filled}
		return err
	})
	return added, err
}

func (m *merger) publish(source *Store) (published int, err error) {
	cited, err := m.source.citedArtifacts()
	if err != nil {
		return 0, err
	}
	for digest := range cited {
		if m.artifacts.Verify(digest) == nil {
			continue
		}
		if _, _, err := m.artifacts.Adopt(source.artifacts.Path(digest)); err != nil {
			return 0, err
		}
		published++
	}
	return published, nil
}

func (m *merger) mergeParts() error {
	err := m.source.scanBodies("recipes", func(id int64, _ []byte) error {
		recipe, err := m.source.recipe(id)
		if err != nil {
			return err
		}
		return m.putRecipe(recipe)
	})
	if err != nil {
		return err
	}
	return m.source.scanBodies("footprints", func(id int64, body []byte) error { return m.put("footprints", id, body) })
}

func (m *merger) mergeActions() error {
	return m.source.scanActions("actions WHERE NOT damaged ORDER BY age", nil, func(row *actionRow) error {
		if err := m.ctx.Err(); err != nil {
			return err
		}
		clear(m.actions)
		return m.putActions([]*record.Action{row.Action})
	})
}

func (m *merger) mergeExperiments() error {
	theirs, err := m.source.experiments()
	if err != nil {
		return err
	}
	ours, err := m.experiments()
	if err != nil {
		return err
	}
	for _, experiment := range theirs {
		at := slices.IndexFunc(ours, func(row experimentRow) bool { return row.Name == experiment.Name })
		if at >= 0 && ours[at].Benchmark != experiment.Benchmark {
			return diag.Errorf("other_benchmark", "the experiment %s is of the benchmark %q in the archive but of %q here; import it into another --output-dir",
				experiment.Name, experiment.Benchmark, ours[at].Benchmark)
		}
		var id int64
		if at >= 0 {
			id = ours[at].id
		} else if id, err = m.putExperiment(experiment.experimentBody, experiment.active); err != nil {
			return err
		}
		// An archive's plan counts only for an experiment that has none here.
		err := m.source.scanCandidates("WHERE experiment = ? ORDER BY position", list(experiment.id), func(row *candidateRow) error {
			return m.mergeCandidate(id, row, row.planned && at < 0)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (m *merger) mergeCandidate(experiment int64, theirs *candidateRow, planned bool) error {
	if theirs.fault != nil { // it was set aside before it was archived
		return nil
	}
	m.forget()
	known, err := m.findCandidate(theirs.ID)
	if err == nil && known == nil {
		err = m.addCandidate(experiment, &theirs.Candidate, planned)
	}
	if err != nil {
		return err
	}
	ours, err := m.touchCandidate(theirs.ID)
	if err != nil {
		return err
	}
	adopted, err := m.mergeSlots(ours, theirs)
	if err != nil {
		return err
	}
	const whole = "WHERE candidate = ? AND standing != ? ORDER BY age"
	return m.source.scanAttempts(whole, list(theirs.id, int64(setAsideAttempt)), func(row *attemptRow) error {
		if err := m.ctx.Err(); err != nil {
			return err
		}
		if len(m.attempts) >= pageSize {
			m.forget()
		}
		if adopted[row.key.id] {
			return m.putAttempts([]record.Attempt{row.Attempt}, ownAttempt)
		}
		return m.putAttempts([]record.Attempt{row.Attempt}, foreignAttempt)
	})
}

// mergeSlots returns the attempts that now fill a slot of ours.
func (m *merger) mergeSlots(ours, theirs *candidateRow) (adopted map[int64]bool, err error) {
	state, err := m.candidateState(ours)
	if err != nil {
		return nil, err
	}
	adopted = map[int64]bool{}
	return adopted, m.source.scanSlots("WHERE candidate = ?", list(theirs.id), func(slot *slotRow) error {
		if slot.Status == record.Pending || len(slot.current) == 0 {
			return nil
		}
		if err := m.showBeside(ours.id, slot.slotState); err != nil {
			return err
		}
		if slot.origin != ownOrigin || ours.Basis != theirs.Basis || !ours.plans(slot.repetition) || !state.restsOn(slot.grounds) {
			return nil
		}
		if slot.StartedAt.Before(state.Remeasure) {
			return nil // an unfinished remeasurement asks for a newer one
		}
		own, err := m.slot(ours.id, ownOrigin, slot.repetition)
		if err != nil || own.Status != record.Pending {
			return err
		}
		for _, id := range slot.current {
			adopted[id] = true
		}
		m.filled++
		return m.putSlot(ours.id, ownOrigin, slot.slotState)
	})
}

// restsOn reports whether a slot would join the candidate's without mixing data or software.
func (c *CandidateState) restsOn(g *grounds) bool {
	unknown := func(footprint graph.Digest) bool { return !slices.Contains(c.Footprints, footprint) }
	return len(c.Inputs) == 0 || slices.Contains(c.Inputs, g.inputs) && !slices.ContainsFunc(g.footprints, unknown)
}

// showBeside files a measured slot under its platform, unless we have seen it before or have a later one from there.
func (m *merger) showBeside(candidate int64, slot slotState) error {
	if slot.StartedAt.IsZero() {
		return nil
	}
	last := attemptKey{candidate, slot.repetition, slot.current[len(slot.current)-1]}
	seen, err := m.first("SELECT 1 FROM attempts WHERE (candidate, repetition, id) = (?, ?, ?) AND standing != ?",
		append(last.args(), int64(setAsideAttempt)), new(int))
	if err != nil || seen {
		return err
	}
	origin := int64(uint32(short(graph.Sum([]byte(slot.Platform))))) + 1
	shown, err := m.slot(candidate, origin, slot.repetition)
	if err != nil || shown.StartedAt.After(slot.StartedAt) {
		return err
	}
	return m.putSlot(candidate, origin, slot)
}
