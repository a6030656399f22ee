package evidence

import (
	"bytes"

	"metewand/graph"
	"metewand/rules/record"
)

// Declare stores the plan of an experiment. A candidate whose Basis has changed
// is reopened, and slots beyond its repetitions become history. Unless the plan is
// partial, so do the candidates that it lacks. Declaring the same again writes nothing.
func (t *Turn) Declare(experiment record.Experiment, candidates []record.Candidate, partial bool) error {
	return t.write(func(w *writer) error {
		id, err := w.putExperiment(experiment, true)
		if err != nil {
			return err
		}
		return w.replan(id, candidates, partial)
	})
}

func (w *writer) replan(experiment int64, candidates []record.Candidate, partial bool) error {
	before := w.changes
	undeclared := make(map[graph.Digest]*record.Candidate, len(candidates))
	for i := range candidates {
		undeclared[candidates[i].ID.Digest] = &candidates[i]
	}
	var outdated []*candidateRow
	err := w.scanCandidates("WHERE experiment = ?", list(experiment), func(row *candidateRow) error {
		switch now := undeclared[row.ID.Digest]; {
		case now == nil && (partial || !row.planned):
		case now != nil && row.planned && bytes.Equal(row.body, encodeCandidate(now)):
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
		candidate.ID.Digest[:], experiment, candidate.Position, planned, encodeCandidate(candidate))
}

// redeclare brings a row in line with the plan, from which it is dropped if now is nil.
func (w *writer) redeclare(row *candidateRow, now *record.Candidate) (err error) {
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
	return w.exec("UPDATE candidates SET planned = 1, position = ?, body = ? WHERE id = ?", now.Position, encodeCandidate(now), row.id)
}

// Reopen makes the slots of the candidates pending, and their attempts history.
func (t *Turn) Reopen(candidates []graph.ID) error {
	return t.write(func(w *writer) error {
		for _, id := range candidates {
			row, err := w.candidate(id)
			if row != nil {
				err = w.reopen(row)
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
