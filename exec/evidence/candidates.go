package evidence

import (
	"fmt"
	"slices"
	"time"

	"metewand/graph"
	"metewand/rules/record"
	"metewand/rules/record/wire"
)

// A candidateRow is a stored candidate. Where it cannot be read, it has only its ID and fault says why.
type candidateRow struct {
	record.Candidate
	id, experiment int64
	planned        bool
	elapsed        time.Duration // of its measurements when it was last reopened
	remeasure      time.Time     // of the last [Turn.Remeasure], which may be finished
	body           []byte
	fault          error
}

func (c *candidateRow) plans(at repetition) bool {
	return c.planned && at.implementation() < c.ImplementationRepetitions && at.measurement() < c.MeasurementRepetitions
}

func encodeCandidate(c *record.Candidate, remeasure time.Time) []byte {
	w := make(wire.Writer, 0, 320)
	w.ID(c.ID)
	w.Text(c.Experiment)
	w.Text(c.Case)
	w.Count(c.Position)
	w.Text(c.Dataset)
	w.Text(c.Problem)
	w.Text(c.Implementation)
	w.Text(c.Label)
	w.Bytes(c.DatasetParameters)
	w.Bytes(c.ProblemParameters)
	w.Bytes(c.ImplementationParameters)
	w.Bytes(c.ParentParameters)
	w.Uint(c.DatasetSeed)
	w.ID(c.DatasetConfiguration)
	w.Texts(c.Replicates)
	w.Count(c.ImplementationRepetitions)
	w.Count(c.MeasurementRepetitions)
	w.Digest(graph.Digest(c.Basis))
	if !remeasure.IsZero() {
		w.Time(remeasure)
	}
	return w.Close(0)
}

func decodeCandidate(body []byte) (c record.Candidate, remeasure time.Time, err error) {
	r := wire.Open(body)
	c = record.Candidate{
		ID: r.ID(), Experiment: r.Text(), Case: r.Text(), Position: r.Count(),
		Dataset: r.Text(), Problem: r.Text(), Implementation: r.Text(), Label: r.Text(),
		DatasetParameters: r.Bytes(), ProblemParameters: r.Bytes(), ImplementationParameters: r.Bytes(),
		ParentParameters: r.Bytes(), DatasetSeed: r.Uint(), DatasetConfiguration: r.ID(), Replicates: r.Texts(),
		ImplementationRepetitions: r.Count(), MeasurementRepetitions: r.Count(), Basis: graph.Key(r.Digest()),
	}
	if r.More() {
		remeasure = r.Time()
	}
	return c, remeasure, r.Done()
}

// scanCandidates visits rows that the visitor may keep.
func (db *database) scanCandidates(where string, args []any, visit func(*candidateRow) error) error {
	var row candidateRow
	var digest []byte
	var position int
	columns := list(&row.id, &digest, &row.experiment, &position, &row.planned, (*int64)(&row.elapsed), &row.body)
	return db.scan("SELECT id, digest, experiment, position, planned, elapsed, body FROM candidates "+where, args, columns, func() error {
		if row.Candidate, row.remeasure, row.fault = decodeCandidate(row.body); row.fault != nil {
			row.Candidate = record.Candidate{ID: graph.ID{Kind: record.CandidateKind}}
			copy(row.ID.Digest[:], digest)
			row.fault = damaged(row.ID.String(), row.fault)
		}
		row.Position = position
		return visit(new(row))
	})
}

// candidate returns nil for one that was never declared.
func (db *database) candidate(id graph.ID) (found *candidateRow, err error) {
	err = db.scanCandidates("WHERE digest = ?", list(id.Digest[:]), func(row *candidateRow) error {
		if row.fault == nil {
			found = row
		}
		return row.fault
	})
	return found, err
}

func (w *writer) findCandidate(id graph.ID) (candidate *candidateRow, err error) {
	if candidate = w.candidates[id]; candidate == nil {
		candidate, err = w.candidate(id)
		w.candidates[id] = candidate
	}
	return candidate, err
}

// touchCandidate returns a candidate that is about to be written to.
func (w *writer) touchCandidate(id graph.ID) (*candidateRow, error) {
	candidate, err := w.findCandidate(id)
	if err != nil {
		return nil, err
	}
	if candidate == nil {
		return nil, fmt.Errorf("%s was never declared", id)
	}
	w.unsealed[candidate.experiment] = true
	return candidate, nil
}

// A CandidateState is a planned candidate with the state of its slots.
type CandidateState struct {
	record.Candidate
	Counts record.SlotCounts
	// These count the actions on which the settled slots rest.
	Measurements, Evaluations int
	// Footprints and Inputs are the distinct ones of the settled slots.
	Footprints []graph.Digest
	Inputs     []graph.Key
	// MeanElapsed is that of its latest measurements, even if reopened since; zero if it had none.
	MeanElapsed time.Duration
	// Remeasure is the time of a [Turn.Remeasure] that is not finished, or zero.
	Remeasure time.Time
}

// Candidates returns the planned candidates of an experiment, by position. A
// slot whose row is damaged counts as pending, and such a candidate as undeclared.
func (s *Store) Candidates(experiment string) ([]CandidateState, error) {
	return view(s, func(db *database) (states []CandidateState, err error) {
		id, err := db.experimentID(experiment)
		if err != nil {
			return nil, err
		}
		err = db.scanCandidates("WHERE experiment = ? AND planned ORDER BY position", list(id), func(row *candidateRow) error {
			if row.fault != nil {
				return nil
			}
			state, err := db.candidateState(row)
			states = append(states, state)
			return err
		})
		return states, err
	})
}

func (db *database) candidateState(candidate *candidateRow) (CandidateState, error) {
	state := CandidateState{Candidate: candidate.Candidate, MeanElapsed: candidate.elapsed}
	var elapsed, measured time.Duration
	var last *grounds
	err := db.scanSlots("WHERE candidate = ? AND origin = 0", list(candidate.id), func(slot *slotRow) error {
		if slot.work.elapsed > 0 {
			elapsed, measured = elapsed+slot.work.elapsed, measured+1
		}
		if slot.Status == record.Pending {
			return nil
		}
		state.Counts.Count(slot.Status, 1)
		state.Measurements += slot.work.measurements
		state.Evaluations += slot.work.evaluations
		if slot.grounds != last {
			last = slot.grounds
			state.Footprints = union(state.Footprints, last.footprints...)
			state.Inputs = union(state.Inputs, last.inputs)
		}
		return nil
	})
	state.Counts.Count(record.Pending, candidate.Slots()-state.Counts.Total)
	if state.Counts.Pending > 0 {
		state.Remeasure = candidate.remeasure
	}
	if measured > 0 {
		state.MeanElapsed = elapsed / measured
	}
	return state, err
}

func union[T comparable](set []T, items ...T) []T {
	for _, item := range items {
		if !slices.Contains(set, item) {
			set = append(set, item)
		}
	}
	return set
}
