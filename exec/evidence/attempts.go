package evidence

import (
	"cmp"
	"fmt"
	"slices"

	"metewand/graph"
	"metewand/rules/record"
)

// A standing says whether an attempt may decide a slot here.
type standing int64

const (
	ownAttempt      standing = iota
	foreignAttempt           // imported, and never filled a slot
	setAsideAttempt          // it, or something that it cites, is damaged
)

// A repetition packs both repetitions of a slot, in the order of a plan.
type repetition int64

// anyRepetition files an exclusion, which all the slots of its candidate share.
const anyRepetition repetition = -1

func repetitionOf(place record.Place) repetition {
	return repetition(place.ImplementationRepetition)<<32 | repetition(place.MeasurementRepetition)
}

func (r repetition) implementation() int { return int(r >> 32) }

func (r repetition) measurement() int { return int(uint32(r)) }

func filedUnder(attempt *record.Attempt) repetition {
	if attempt.Status == record.Excluded {
		return anyRepetition
	}
	return repetitionOf(attempt.Place)
}

type attemptKey struct {
	candidate  int64
	repetition repetition
	id         int64
}

func (k attemptKey) args() []any { return list(k.candidate, int64(k.repetition), k.id) }

// An attemptRow is a stored attempt. Where it cannot be read, fault says why.
type attemptRow struct {
	record.Attempt
	key      attemptKey
	age      int64
	standing standing
	fault    error
}

func byAge(a, b attemptRow) int { return cmp.Compare(a.age, b.age) }

func (db *database) scanAttempts(where string, args []any, visit func(*attemptRow) error) error {
	var row attemptRow
	var body []byte
	columns := list(&row.key.candidate, (*int64)(&row.key.repetition), &row.key.id, &row.age, (*int64)(&row.standing), &body)
	return db.scan("SELECT candidate, repetition, id, age, standing, body FROM attempts "+where, args, columns, func() error {
		row.Attempt, row.fault = record.DecodeAttempt(body)
		return visit(&row)
	})
}

// citations lists the actions that an attempt cites.
func citations(attempt *record.Attempt) []graph.ID {
	return slices.DeleteFunc([]graph.ID{attempt.Blocker, attempt.Measurement, attempt.Evaluation}, graph.ID.IsZero)
}

// loadCited brings to hand the actions that the attempts cite, and refuses to go on without one.
func (w *writer) loadCited(attempts ...*record.Attempt) error {
	var wanted []graph.ID
	for _, attempt := range attempts {
		for _, id := range citations(attempt) {
			if w.actions[id] == nil {
				wanted = append(wanted, id)
			}
		}
	}
	if err := w.loadActions(w.actions, wanted); err != nil {
		return err
	}
	for _, id := range wanted {
		if w.actions[id] == nil {
			return fmt.Errorf("an attempt cites %s, which is not stored", id)
		}
	}
	return nil
}

func (w *writer) putAttempts(attempts []record.Attempt, as standing) error {
	const width = 6
	values := make([]any, 0, width*len(attempts))
	added := make([]*record.Attempt, len(attempts))
	var room []byte
	for i := range attempts {
		attempt := &attempts[i]
		candidate, err := w.touchCandidate(attempt.Candidate)
		if err != nil {
			return err
		}
		key := attemptKey{candidate.id, filedUnder(attempt), short(attempt.ID.Digest)}
		w.attempts[key], added[i] = attempt, attempt
		w.lease.attempts++
		room = record.AppendAttempt(room[:0], attempt)
		values = append(values, key.candidate, int64(key.repetition), key.id, w.lease.attempts, int64(as), slices.Clone(room))
	}
	if err := w.loadCited(added...); err != nil {
		return err
	}
	before := w.changes
	if err := w.insert("INSERT OR IGNORE INTO attempts", width, values); err != nil || w.changes-before == int64(len(attempts)) {
		return err
	}
	for row := range slices.Chunk(values, width) {
		err := w.exec(`UPDATE attempts SET standing = ?5, body = ?6 WHERE (candidate, repetition, id) = (?1, ?2, ?3)
			AND (standing > ?5 OR NOT ?7 AND body IS NOT ?6)`, append(row, w.keepFirst)...)
		if err != nil {
			return err
		}
	}
	return nil
}

// attempt returns one that a slot lists, from those at hand or else the database.
func (w *writer) attempt(key attemptKey) (found *record.Attempt, err error) {
	exclusion := attemptKey{key.candidate, anyRepetition, key.id}
	if found = cmp.Or(w.attempts[key], w.attempts[exclusion]); found != nil {
		return found, nil
	}
	err = w.scanAttempts("WHERE candidate = ? AND repetition IN (?, -1) AND id = ?", key.args(), func(row *attemptRow) error {
		if row.fault == nil && row.standing != setAsideAttempt {
			found = new(row.Attempt)
			w.attempts[row.key] = found
		}
		return nil
	})
	if err != nil || found == nil {
		return nil, err
	}
	return found, w.loadCited(found)
}
