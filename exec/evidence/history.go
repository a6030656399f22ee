package evidence

import (
	"cmp"
	"slices"

	"metewand/graph"
	"metewand/rules/record"
)

// A SlotHistory is all that happened in one slot.
type SlotHistory struct {
	Status record.Status
	// Attempts come oldest first. Damaged ones, and imported ones that never filled the slot, are left out.
	Attempts []record.PastAttempt
}

// History returns the history of each place, in the same order.
func (s *Store) History(places []record.Place) ([]SlotHistory, error) {
	byCandidate := map[graph.ID][]int{}
	for i, place := range places {
		byCandidate[place.Candidate] = append(byCandidate[place.Candidate], i)
	}
	return view(s, func(db *database) ([]SlotHistory, error) {
		histories := make([]SlotHistory, len(places))
		for id, indices := range byCandidate {
			repetitions := []int64{int64(anyRepetition)}
			for _, i := range indices {
				repetitions = append(repetitions, int64(repetitionOf(places[i])))
			}
			past, err := db.past(id, repetitions)
			if err != nil {
				return nil, err
			}
			for _, i := range indices {
				histories[i] = past.history(places[i])
			}
		}
		return histories, nil
	})
}

// A past holds some slots of a candidate with their attempts.
type past struct {
	slots    map[repetition]slotState
	attempts map[repetition][]attemptRow
}

func (db *database) past(candidateID graph.ID, repetitions []int64) (past, error) {
	p := past{map[repetition]slotState{}, map[repetition][]attemptRow{}}
	candidate, err := db.candidate(candidateID)
	if candidate == nil {
		return p, unlessRecordDamage(err)
	}
	const among = "WHERE candidate = ? AND repetition IN (SELECT value FROM json_each(?))"
	args := list(candidate.id, numbers(repetitions))
	err = db.scanAttempts(among, args, func(row *attemptRow) error {
		if row.fault == nil && row.standing == ownAttempt {
			p.attempts[row.key.repetition] = append(p.attempts[row.key.repetition], *row)
		}
		return nil
	})
	if err != nil || len(p.attempts) == 0 {
		return p, err
	}
	return p, db.scanSlots(among+" AND origin = 0", args, func(row *slotRow) error {
		if row.fault == nil {
			p.slots[row.repetition] = row.slotState
		}
		return nil
	})
}

func (p past) history(place record.Place) SlotHistory {
	slot := p.slots[repetitionOf(place)]
	history := SlotHistory{Status: cmp.Or(slot.Status, record.Pending)}
	rows := slices.Concat(p.attempts[anyRepetition], p.attempts[repetitionOf(place)])
	slices.SortFunc(rows, byAge)
	current := setOf(slot.current)
	for i := range rows {
		if row := &rows[i]; row.Slot == place.Slot || row.Status == record.Excluded {
			history.Attempts = append(history.Attempts, record.PastAttempt{Attempt: row.Attempt, Current: current[row.key.id]})
			delete(current, row.key.id)
		}
	}
	if len(current) > 0 { // the status rests on something that cannot be read
		history.Status = record.Pending
	}
	return history
}

func setOf[T comparable](items []T) map[T]bool {
	set := make(map[T]bool, len(items))
	for _, item := range items {
		set[item] = true
	}
	return set
}
