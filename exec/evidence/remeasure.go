package evidence

import (
	"time"

	"metewand/graph"
)

// Remeasure reopens those of the candidates that are planned, and notes that their
// measurements from before since no longer count. The note lasts until all their slots are settled.
func (t *Turn) Remeasure(candidates []graph.ID, since time.Time) error {
	return t.eachCandidate(candidates, func(w *writer, row *candidateRow) error {
		if err := w.reopen(row); err != nil {
			return err
		}
		return w.noteRemeasure(row, since)
	})
}

// CancelRemeasure lets the old measurements of the candidates count again.
func (t *Turn) CancelRemeasure(candidates []graph.ID) error {
	return t.eachCandidate(candidates, func(w *writer, row *candidateRow) error { return w.noteRemeasure(row, time.Time{}) })
}

func (w *writer) noteRemeasure(row *candidateRow, since time.Time) error {
	return w.exec("UPDATE candidates SET body = ? WHERE id = ?", encodeCandidate(&row.Candidate, since), row.id)
}

// unfinishedRemeasure returns the note that a row keeps when it is declared again.
// Dropping a finished one there spares every commit the question of whether it was the last.
func (db *database) unfinishedRemeasure(row *candidateRow) (time.Time, error) {
	if row.remeasure.IsZero() || !row.planned {
		return time.Time{}, nil
	}
	state, err := db.candidateState(row)
	return state.Remeasure, err
}
