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

// SweepOptions says what [Turn.Sweep] may remove.
type SweepOptions struct {
	History bool // superseded attempts too, what only they cite, and what `verify` set aside
	DryRun  bool
}

var errDryRun = errors.New("dry run")

// Sweep removes files that no record cites.
func (t *Turn) Sweep(options SweepOptions) (record.Sweep, error) {
	var swept record.Sweep
	var garbage []string
	err := t.write(func(w *writer) (err error) {
		if options.History {
			if err := w.dropHistory(&swept); err != nil {
				return err
			}
		}
		if garbage, err = t.store.garbage(w.database, options.History); err == nil && options.DryRun {
			return errDryRun
		}
		return err
	})
	if err != nil && !errors.Is(err, errDryRun) {
		return record.Sweep{}, err
	}
	for _, path := range garbage {
		swept.Files, swept.Bytes = swept.Files+1, swept.Bytes+disk.Size(path)
	}
	if options.DryRun {
		return swept, nil
	}
	// Files go after the records that cited them, and within a transaction, during which nobody can take the turn and publish one anew.
	err = t.write(func(*writer) (err error) {
		for _, path := range garbage {
			err = errors.Join(err, disk.RemoveAll(path))
		}
		return err
	})
	if err == nil && swept.Attempts+swept.Actions > 0 {
		err = t.store.compact()
	}
	return swept, err
}

func (s *Store) compact() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return describe(s.dir, s.db.control("VACUUM"))
}

// citedArtifacts gives the size of each file that the records cite. It fails
// where it cannot tell, since what is not listed may be removed.
func (db *database) citedArtifacts() (map[graph.Digest]int64, error) {
	cited := map[graph.Digest]int64{}
	return cited, db.scanActions("actions WHERE NOT damaged", nil, func(row *actionRow) error {
		if row.fault != nil {
			return damaged("the action "+unnamed(row.high), row.fault)
		}
		for _, file := range artifactsOf(row.Action) {
			cited[file.Digest] = file.Size
		}
		return nil
	})
}

func (s *Store) garbage(db *database, history bool) (paths []string, err error) {
	cited, err := db.citedArtifacts()
	if err != nil {
		return nil, err
	}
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

// dropHistory removes the attempts that no slot lists, and the actions that only
// they cite. It keeps the past of a pending slot, which the next build may take
// up, and an action that awaits its attempt.
func (w *writer) dropHistory(swept *record.Sweep) error {
	var superseded []attemptKey
	needed := map[int64]bool{} // of every cited action
	err := w.scanCandidates("", nil, func(candidate *candidateRow) error {
		keys, err := w.supersededAttempts(candidate, needed)
		superseded = append(superseded, keys...)
		return err
	})
	if err != nil {
		return err
	}
	for _, key := range superseded {
		if err := w.exec("DELETE FROM attempts WHERE (candidate, repetition, id) = (?, ?, ?)", key.args()...); err != nil {
			return err
		}
	}
	var unneeded []int64
	for action, kept := range needed {
		if !kept {
			unneeded = append(unneeded, action)
		}
	}
	before := w.changes
	if err := w.exec("DELETE FROM actions WHERE damaged OR high IN (SELECT value FROM json_each(?))", numbers(unneeded)); err != nil {
		return err
	}
	swept.Attempts, swept.Actions = len(superseded), int(w.changes-before)
	return w.dropUncited()
}

func (w *writer) supersededAttempts(candidate *candidateRow, needed map[int64]bool) (superseded []attemptKey, err error) {
	listed, settled := map[int64]bool{}, map[repetition]bool{anyRepetition: true}
	err = w.scanSlots("WHERE candidate = ?", list(candidate.id), func(slot *slotRow) error {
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
	err = w.scanAttempts("WHERE candidate = ?", list(candidate.id), func(row *attemptRow) error {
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
