package evidence

import (
	"bytes"
	"time"

	"metewand/graph"
	"metewand/rules/record"
)

// Declare stores the plan of an experiment. A candidate whose Basis has changed
// is reopened. Slots beyond its repetitions become history, as do the candidates that
// are not listed. Slots counts the whole plan, of which candidates that were never
// built may be left out. Declaring the same again writes nothing.
func (t *Turn) Declare(experiment record.Experiment, slots int, candidates []record.Candidate) error {
	return t.write(func(w *writer) error {
		id, err := w.putExperiment(experimentBody{experiment, slots}, true)
		if err != nil {
			return err
		}
		return w.replan(id, candidates)
	})
}

func (w *writer) replan(experiment int64, candidates []record.Candidate) error {
	before := w.changes
	undeclared := make(map[graph.Digest]*record.Candidate, len(candidates))
	for i := range candidates {
		undeclared[candidates[i].ID.Digest] = &candidates[i]
	}
	var outdated []*candidateRow
	err := w.scanCandidates("WHERE experiment = ?", list(experiment), func(row *candidateRow) error {
		switch now := undeclared[row.ID.Digest]; {
		case now == nil && !row.planned:
		case now != nil && row.planned && bytes.Equal(row.body, encodeCandidate(now, time.Time{})):
			delete(undeclared, row.ID.Digest)
		default:
			outdated = append(outdated, row)
		}
		return nil
	})
	if err != nil {
		return err
	}
	for _, row := range outdated {
		if err := w.redeclare(row, undeclared[row.ID.Digest]); err != nil {
			return err
		}
		delete(undeclared, row.ID.Digest)
	}
	for i := range candidates {
		if undeclared[candidates[i].ID.Digest] == nil {
			continue
		}
		if err := w.addCandidate(experiment, &candidates[i], true); err != nil {
			return err
		}
	}
	if w.changes != before {
		w.unsealed[experiment] = true
	}
	return nil
}

func (w *writer) addCandidate(experiment int64, candidate *record.Candidate, planned bool) error {
	return w.exec("INSERT INTO candidates VALUES (NULL, ?, ?, ?, ?, 0, ?)",
		candidate.ID.Digest[:], experiment, candidate.Position, planned, encodeCandidate(candidate, time.Time{}))
}

// redeclare brings a row in line with the plan, from which it is dropped if now is nil.
func (w *writer) redeclare(row *candidateRow, now *record.Candidate) error {
	remeasure, err := w.unfinishedRemeasure(row)
	if err != nil {
		return err
	}
	switch {
	case now == nil, now.Basis != row.Basis, row.fault != nil:
		err = w.reopen(row)
	case now.ImplementationRepetitions < row.ImplementationRepetitions, now.MeasurementRepetitions < row.MeasurementRepetitions:
		err = w.exec("DELETE FROM slots WHERE candidate = ? AND origin = 0 AND (repetition >> 32 >= ? OR repetition & 0xffffffff >= ?)",
			row.id, now.ImplementationRepetitions, now.MeasurementRepetitions)
	}
	if err != nil {
		return err
	}
	if now == nil {
		return w.exec("UPDATE candidates SET planned = 0 WHERE id = ?", row.id)
	}
	return w.exec("UPDATE candidates SET planned = 1, position = ?, body = ? WHERE id = ?", now.Position, encodeCandidate(now, remeasure), row.id)
}

// Reopen makes the slots of the candidates pending, and their attempts history.
func (t *Turn) Reopen(candidates []graph.ID) error {
	return t.eachCandidate(candidates, (*writer).reopen)
}

// eachCandidate changes, in one transaction, those that are planned. A damaged one is as good as undeclared.
func (t *Turn) eachCandidate(candidates []graph.ID, change func(*writer, *candidateRow) error) error {
	return t.write(func(w *writer) error {
		for _, id := range candidates {
			row, err := w.candidate(id)
			if err = unlessRecordDamage(err); row != nil && row.planned {
				err = change(w, row)
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
}

func (w *writer) reopen(candidate *candidateRow) error {
	state, err := w.candidateState(candidate)
	if err != nil {
		return err
	}
	w.unsealed[candidate.experiment] = true
	if err := w.exec("UPDATE candidates SET elapsed = ?2 WHERE id = ?1 AND elapsed != ?2", candidate.id, int64(state.MeanElapsed)); err != nil {
		return err
	}
	return w.exec("DELETE FROM slots WHERE candidate = ? AND origin = 0", candidate.id)
}
