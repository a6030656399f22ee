package evidence

import (
	"cmp"
	"io/fs"
	"iter"
	"math"
	"slices"

	"metewand/graph"
	"metewand/rules/record"
)

// A Query chooses rows. The zero query gives the current rows of every experiment.
type Query struct {
	History  bool // add all the others
	Imported bool // add those that were current in an imported archive
	// Experiments, unless it is empty, names the only ones to take.
	Experiments []string
}

// An Entry is a row with the result that it judged.
type Entry struct {
	Row record.Row
	// Measurement is nil where nothing was measured.
	Measurement *record.Action
}

// Rows streams rows by experiment, candidate, slot and age.
func (s *Store) Rows(query Query) iter.Seq2[*Entry, error] {
	return func(yield func(*Entry, error) bool) {
		maker := &rowMaker{}
		var run []listedCandidate // in the order in which attempts are filed, so that one query serves many
		flush := func() bool {
			for entry, err := range s.runRows(run, query, maker) {
				if !yield(entry, err) || err != nil {
					return false
				}
			}
			run = nil
			return true
		}
		for candidate, err := range s.candidates(query.Experiments) {
			if err != nil {
				yield(nil, err)
				return
			}
			if !candidate.planned && !query.History && !query.Imported {
				continue
			}
			if len(run) > 0 && (len(run) == longestRun || candidate.id < run[len(run)-1].id) && !flush() {
				return
			}
			run = append(run, candidate)
		}
		flush()
	}
}

// longestRun is the most candidates that share a query.
const longestRun = 64

// A listedCandidate is a candidate with its experiment.
type listedCandidate struct {
	*candidateRow
	of *experimentRow
}

// candidates streams those of the named experiments, or else of all, in the order of the plans.
func (s *Store) candidates(names []string) iter.Seq2[listedCandidate, error] {
	const after = "WHERE experiment = ? AND (position, id) > (?, ?) ORDER BY position, id LIMIT ?"
	return func(yield func(listedCandidate, error) bool) {
		experiments, err := view(s, (*database).experiments)
		if err != nil {
			yield(listedCandidate{}, err)
			return
		}
		experiments = slices.DeleteFunc(experiments, func(row experimentRow) bool { return len(names) > 0 && !slices.Contains(names, row.Name) })
		position, id := -1, int64(0)
		stream(s, yield, func(db *database) (page []listedCandidate, more bool, err error) {
			if len(experiments) == 0 {
				return nil, false, nil
			}
			experiment := &experiments[0]
			err = db.scanCandidates(after, list(experiment.id, position, id, pageSize), func(row *candidateRow) error {
				if position, id, more = row.Position, row.id, true; row.fault == nil {
					page = append(page, listedCandidate{row, experiment})
				} else if row.planned {
					return row.fault
				}
				return experiment.fault
			})
			if !more {
				experiments, position, id = experiments[1:], -1, 0
			}
			return page, true, err
		})
	}
}

// A listedAttempt is an attempt with its part in the slots of its candidate.
type listedAttempt struct {
	attemptRow
	rank     int // in its slot's current attempts, from 1; zero for history
	imported bool
}

// runRows streams the rows of candidates whose ids ascend.
func (s *Store) runRows(run []listedCandidate, query Query, maker *rowMaker) iter.Seq2[*Entry, error] {
	ids, byID := make([]int64, len(run)), make(map[int64]listedCandidate, len(run))
	for i, candidate := range run {
		ids[i], byID[candidate.id] = candidate.id, candidate
	}
	return func(yield func(*Entry, error) bool) {
		next := cursor{ids, anyRepetition}
		stream(s, yield, func(db *database) (page []*Entry, more bool, err error) {
			var attempts []listedAttempt
			if attempts, next, err = db.attemptPage(next); err != nil {
				return nil, false, err
			}
			attempts = slices.DeleteFunc(attempts, func(a listedAttempt) bool {
				return a.rank == 0 && !query.History && (!a.imported || !query.Imported)
			})
			actions, err := db.citedActions(attempts)
			for i := 0; i < len(attempts) && err == nil; i++ {
				var entry *Entry
				entry, err = maker.entry(db, byID[attempts[i].key.candidate], &attempts[i], actions)
				page = append(page, entry)
			}
			return page, len(next.candidates) > 0, err
		})
	}
}

// A cursor holds the candidates that are still to be read, the first from a repetition on.
type cursor struct {
	candidates []int64
	from       repetition
}

const endOfCandidate repetition = math.MaxInt64

// attemptPage returns the attempts of some whole slots, and where to go on.
// Within a slot, history comes first.
func (db *database) attemptPage(at cursor) (page []listedAttempt, next cursor, err error) {
	wanted := at.candidates
	if at.from != anyRepetition {
		wanted = wanted[:1]
	}
	next, end := cursor{at.candidates[len(wanted):], anyRepetition}, endOfCandidate
	const among = "WHERE candidate IN (SELECT value FROM json_each(?)) AND repetition >= ? ORDER BY candidate, repetition"
	err = db.scanAttempts(among, list(numbers(wanted), int64(at.from)), func(row *attemptRow) error {
		if len(page) >= pageSize {
			last, rest := page[len(page)-1].key, at.candidates[slices.Index(wanted, row.key.candidate):]
			if last.candidate != row.key.candidate {
				next = cursor{rest, anyRepetition}
				return errStop
			} else if last.repetition != row.key.repetition {
				next, end = cursor{rest, row.key.repetition}, row.key.repetition
				return errStop
			}
		}
		switch {
		case row.standing == setAsideAttempt:
		case row.fault != nil:
			return damaged("an attempt", row.fault)
		default:
			page = append(page, listedAttempt{attemptRow: *row})
		}
		return nil
	})
	if err == nil && len(page) > 0 {
		err = db.rankAttempts(page, wanted, end)
	}
	slices.SortFunc(page, func(a, b listedAttempt) int {
		return cmp.Or(cmp.Compare(a.key.candidate, b.key.candidate), cmp.Compare(a.key.repetition, b.key.repetition),
			a.rank-b.rank, cmp.Compare(a.age, b.age))
	})
	return page, next, err
}

// rankAttempts marks the attempts of a page that slots list. The page has all of
// its candidates but the last, which it has up to end.
func (db *database) rankAttempts(page []listedAttempt, candidates []int64, end repetition) error {
	byKey := make(map[attemptKey]*listedAttempt, len(page))
	for i := range page {
		byKey[page[i].key] = &page[i]
	}
	excluded := map[int64]bool{}
	rank := func(slot *slotRow) error {
		for i, id := range slot.current {
			attempt := cmp.Or(byKey[attemptKey{slot.candidate, slot.repetition, id}], byKey[attemptKey{slot.candidate, anyRepetition, id}])
			switch {
			case attempt == nil:
			case slot.origin != ownOrigin:
				attempt.imported = true
			case attempt.Status != record.Excluded:
				attempt.rank = i + 1
			case !excluded[slot.candidate]: // one row stands for an excluded candidate
				attempt.rank, excluded[slot.candidate] = 1, true
			}
		}
		return slot.fault
	}
	last := page[len(page)-1].key.candidate
	if whole := candidates[:slices.Index(candidates, last)]; len(whole) > 0 {
		if err := db.scanSlots("WHERE candidate IN (SELECT value FROM json_each(?))", list(numbers(whole)), rank); err != nil {
			return err
		}
	}
	from := page[slices.IndexFunc(page, func(a listedAttempt) bool { return a.key.candidate == last })].key.repetition
	if from == anyRepetition { // any slot may list an exclusion
		end = endOfCandidate
	}
	return db.scanSlotsBetween(last, from, end, rank)
}

// scanSlotsBetween visits a range of a candidate's slots, origin by origin, so that each is a seek.
func (db *database) scanSlotsBetween(candidate int64, from, end repetition, visit func(*slotRow) error) error {
	for origin := int64(-1); ; {
		found, err := db.first("SELECT origin FROM slots WHERE candidate = ? AND origin > ? ORDER BY origin", list(candidate, origin), &origin)
		if err != nil || !found {
			return err
		}
		const between = "WHERE candidate = ? AND origin = ? AND repetition >= ? AND repetition < ?"
		if err := db.scanSlots(between, list(candidate, origin, int64(from), int64(end)), visit); err != nil {
			return err
		}
	}
}

func (db *database) citedActions(attempts []listedAttempt) (map[graph.ID]*record.Action, error) {
	var ids []graph.ID
	for i := range attempts {
		ids = append(ids, citations(&attempts[i].Attempt)...)
	}
	actions := make(map[graph.ID]*record.Action, len(ids))
	if err := db.loadActions(actions, ids); err != nil {
		return nil, err
	}
	for _, id := range ids {
		if actions[id] == nil {
			return nil, damaged(id.String(), fs.ErrNotExist)
		}
	}
	return actions, nil
}
