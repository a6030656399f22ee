package evidence

import (
	"errors"
	"os"
	"path/filepath"
	"strings"

	"metewand/cache/cas"
	"metewand/cache/disk"
	"metewand/graph"
	"metewand/rules/record"
)

// SweepOptions says what a sweep may remove.
type SweepOptions struct {
	History bool // superseded attempts too, what only they cite, and what `verify` set aside
}

// garbage is what a sweep would remove.
type garbage struct {
	record.Sweep
	attempts []attemptKey
	actions  []int64
	paths    []string
}

// Garbage counts what [Turn.Sweep] would remove. A store from [Read] will do.
func (s *Store) Garbage(options SweepOptions) (record.Sweep, error) {
	found, err := view(s, func(db *database) (garbage, error) { return s.findGarbage(db, options) })
	return found.Sweep, err
}

// Sweep removes files that no record cites.
func (t *Turn) Sweep(options SweepOptions) (record.Sweep, error) {
	var found garbage
	err := t.write(func(w *writer) (err error) {
		if found, err = t.store.findGarbage(w.database, options); err != nil || !options.History {
			return err
		}
		return w.dropHistory(&found)
	})
	if err != nil {
		return record.Sweep{}, err
	}
	// Files go after the records that cited them, and within a transaction, during which nobody can take the turn and publish one anew.
	err = t.write(func(*writer) (err error) {
		for _, path := range found.paths {
			err = errors.Join(err, disk.RemoveAll(path))
		}
		return err
	})
	if err == nil && found.Attempts+found.Actions > 0 {
		err = t.store.compact()
	}
	return found.Sweep, err
}

func (s *Store) compact() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return describe(s.dir, s.db.control("VACUUM"))
}

// citedArtifacts gives the size of each file that the records cite, but for the
// given actions. It fails where it cannot tell, since what is not listed may be removed.
func (db *database) citedArtifacts(except ...int64) (map[graph.Digest]int64, error) {
	cited := map[graph.Digest]int64{}
	const from = "actions WHERE NOT damaged AND high NOT IN (SELECT value FROM json_each(?))"
	return cited, db.scanActions(from, list(numbers(except)), func(row *actionRow) error {
		if row.fault != nil {
			return damaged("the action "+unnamed(row.high), row.fault)
		}
		for _, file := range row.Artifacts() {
			cited[file.Digest] = file.Size
		}
		return nil
	})
}

func (s *Store) findGarbage(db *database, options SweepOptions) (found garbage, err error) {
	if options.History {
		if err := db.findHistory(&found); err != nil {
			return found, err
		}
	}
	cited, err := db.citedArtifacts(found.actions...)
	if err != nil {
		return found, err
	}
	found.paths, err = s.uncitedFiles(cited, options.History)
	for _, path := range found.paths {
		found.Files, found.Bytes = found.Files+1, found.Bytes+disk.Size(path)
	}
	return found, err
}

func (s *Store) uncitedFiles(cited map[graph.Digest]int64, history bool) (paths []string, err error) {
	err = s.artifacts.Walk(func(entry cas.Entry) error {
		if _, needed := cited[entry.Digest]; entry.Kind != cas.Blob || !needed {
			paths = append(paths, entry.Path)
		}
		return nil
	})
	entries, listErr := os.ReadDir(s.dir)
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), disk.TempPrefix) || history && entry.Name() == damagedDir {
			paths = append(paths, filepath.Join(s.dir, entry.Name()))
		}
	}
	return paths, errors.Join(err, listErr)
}

// findHistory lists the attempts that no slot lists, and the actions that only
// they cite. It leaves out the past of a pending slot, which the next build may
// take up, and an action that awaits its attempt.
func (db *database) findHistory(found *garbage) error {
	needed := map[int64]bool{} // of every cited action
	err := db.scanCandidates("", nil, func(candidate *candidateRow) error {
		keys, err := db.supersededAttempts(candidate, needed)
		found.attempts = append(found.attempts, keys...)
		return err
	})
	if err != nil {
		return err
	}
	var action int64
	var setAside bool
	err = db.scan("SELECT high, damaged FROM actions", nil, list(&action, &setAside), func() error {
		if kept, cited := needed[action]; setAside || cited && !kept {
			found.actions = append(found.actions, action)
		}
		return nil
	})
	found.Attempts, found.Actions = len(found.attempts), len(found.actions)
	return err
}

func (db *database) supersededAttempts(candidate *candidateRow, needed map[int64]bool) (superseded []attemptKey, err error) {
	listed, settled := map[int64]bool{}, map[repetition]bool{anyRepetition: true}
	err = db.scanSlots("WHERE candidate = ?", list(candidate.id), func(slot *slotRow) error {
		for _, id := range slot.current {
			listed[id] = true
		}
		if slot.origin == ownOrigin {
			settled[slot.repetition] = slot.Status != record.Pending
		}
		return slot.fault
	})
	if err != nil {
		return nil, err
	}
	err = db.scanAttempts("WHERE candidate = ?", list(candidate.id), func(row *attemptRow) error {
		at := row.key.repetition
		kept := row.standing != setAsideAttempt && (listed[row.key.id] || candidate.plans(at) && !settled[at])
		if !kept {
			superseded = append(superseded, row.key)
		} else if row.fault != nil {
			return damaged("an attempt", row.fault)
		}
		for _, id := range citations(&row.Attempt) {
			needed[short(id.Digest)] = needed[short(id.Digest)] || kept
		}
		return nil
	})
	return superseded, err
}
