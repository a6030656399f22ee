package evidence

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"

	"metewand/cache/cas"
	"metewand/graph"
	"metewand/rules/record"
)

// An inspection reads every record and artifact, and notes how to set aside those that are damaged.
type inspection struct {
	ctx   context.Context
	db    *database
	store *Store

	record.Verification
	// earlier lists the damage that was set aside before.
	earlier []record.Damage
	repairs []func(*writer) error

	artifacts map[graph.Digest]bool // whether each is intact
	intact    map[int64]bool        // actions
}

func (s *Store) inspect(ctx context.Context, db *database) (*inspection, error) {
	db.shared = sharedCache{} // what was read earlier proves nothing of the disk
	in := &inspection{ctx: ctx, db: db, store: s, artifacts: map[graph.Digest]bool{}, intact: map[int64]bool{}}
	in.Damage = []record.Damage{}
	for _, step := range []func() error{in.checkStructure, in.checkParts, in.checkActions, in.checkExperiments, in.checkCandidates} {
		if err := step(); err != nil {
			return nil, err
		}
	}
	return in, nil
}

// outcome reports earlier damage again for as long as a slot waits to be redone.
func (in *inspection) outcome() *record.Verification {
	outcome := in.Verification
	if outcome.Reopened > 0 {
		outcome.Damage = append(outcome.Damage, in.earlier...)
	} else {
		outcome.Lost = len(in.earlier)
	}
	return &outcome
}

func (in *inspection) found(damage record.Damage, setAside bool, repair string, args ...any) {
	if setAside {
		in.earlier = append(in.earlier, damage)
		return
	}
	in.Damage = append(in.Damage, damage)
	in.repairs = append(in.repairs, func(w *writer) error { return w.exec(repair, args...) })
}

func damageOf(kind string, name any, cause error) record.Damage {
	if inner, ok := errors.AsType[*damageError](cause); ok && kind != "action" {
		cause = inner.cause
	}
	return record.Damage{Kind: kind, Name: fmt.Sprint(name), Message: cause.Error()}
}

// unnamed stands for a record whose identity cannot be read, by the part that the index has.
func unnamed(id int64) string { return fmt.Sprintf("%016x", uint64(id)) }

func (in *inspection) checkStructure() error {
	var verdict string
	if _, err := in.db.first("PRAGMA integrity_check(1)", nil, &verdict); err != nil {
		return err
	}
	if verdict != "ok" {
		return damaged(databaseFile, errors.New(verdict))
	}
	var strays bool
	_, err := in.db.first(`SELECT EXISTS (SELECT 1 FROM candidates WHERE experiment NOT IN (SELECT id FROM experiments))
		OR EXISTS (SELECT 1 FROM attempts WHERE candidate NOT IN (SELECT id FROM candidates))
		OR EXISTS (SELECT 1 FROM slots WHERE candidate NOT IN (SELECT id FROM candidates))`, nil, &strays)
	if err == nil && strays {
		err = damaged(databaseFile, errors.New("some records belong to no experiment"))
	}
	if err == nil {
		_, err = in.db.lease()
	}
	return err
}

func (in *inspection) checkParts() error {
	for _, table := range []struct {
		name, kind string
		read       func(id int64) error
	}{
		{"shared", "part", func(id int64) error { _, err := in.db.sharedBody(id); return err }},
		{"recipes", "recipe", func(id int64) error { _, err := in.db.recipe(id); return err }},
		{"footprints", "footprint", func(id int64) error { _, err := in.db.footprint(id); return err }},
	} {
		err := in.db.scanBodies(table.name, func(id int64, _ []byte) error {
			in.Records++
			fault := table.read(id)
			if err := unlessRecordDamage(fault); err != nil || fault == nil {
				return err
			}
			in.found(damageOf(table.kind, unnamed(id), fault), false, "DELETE FROM "+table.name+" WHERE id = ?", id)
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

var (
	errMisfiled = errors.New("it is filed under another identity")
	errSetAside = errors.New("it was found damaged, and is not used")
)

func (in *inspection) checkActions() error {
	return in.db.scanActions("actions", nil, func(row *actionRow) (err error) {
		in.Records++
		name, fault := unnamed(row.high), row.fault
		if fault == nil {
			name = row.ID.String()
			if high, low := halves(row.ID); high != row.high || low != row.low || short(row.Recipe) != row.recipe || short(row.Key) != row.key {
				fault = errMisfiled
			} else if row.setAside {
				fault = errSetAside
			} else if fault, err = in.checkArtifacts(row.Action); err != nil {
				return err
			}
		}
		if fault == nil {
			in.intact[row.high] = true
		} else {
			in.found(damageOf("action", name, fault), row.setAside, "UPDATE actions SET damaged = 1 WHERE age = ?", row.age)
		}
		return in.ctx.Err()
	})
}

// checkArtifacts returns as fault what is wrong with the files of an action, and as err what kept it from looking.
func (in *inspection) checkArtifacts(action *record.Action) (fault, err error) {
	for _, file := range action.Artifacts() {
		if _, checked := in.artifacts[file.Digest]; !checked {
			if err := in.checkArtifact(file); err != nil {
				return nil, err
			}
		}
		if !in.artifacts[file.Digest] {
			fault = fmt.Errorf("its file %s is missing or damaged", file.Path)
		}
	}
	return fault, nil
}

func (in *inspection) checkArtifact(file graph.File) error {
	in.Artifacts++
	in.Bytes += file.Size
	content, err := in.store.artifacts.Open(file.Digest)
	if err == nil {
		_, err = io.Copy(io.Discard, cancellable{in.ctx, content})
		err = errors.Join(err, content.Close())
	}
	if in.artifacts[file.Digest] = err == nil; !cas.IsMiss(err) {
		return err
	}
	path := in.store.artifacts.Path(file.Digest)
	name, _ := filepath.Rel(in.store.dir, path) // both are absolute
	if errors.Is(err, fs.ErrNotExist) {
		in.Damage = append(in.Damage, damageOf("artifact", name, errors.New("it is missing")))
		return nil
	}
	in.Damage = append(in.Damage, damageOf("artifact", name, cas.ErrDamaged))
	in.repairs = append(in.repairs, func(*writer) error { return setAside(in.store.dir, path) })
	return nil
}

func (in *inspection) checkExperiments() error {
	rows, err := in.db.experiments()
	for _, row := range rows {
		if in.Records++; row.fault != nil {
			in.found(damageOf("experiment", row.Name, row.fault), false,
				"UPDATE experiments SET body = ? WHERE id = ?", encodeExperiment(blankExperiment(row.Name)), row.id)
		}
	}
	return err
}

func (in *inspection) checkCandidates() error {
	return in.db.scanCandidates("", nil, func(candidate *candidateRow) error {
		if in.Records++; candidate.fault != nil {
			in.found(damageOf("candidate", candidate.ID, candidate.fault), !candidate.planned, "UPDATE candidates SET planned = 0 WHERE id = ?", candidate.id)
		}
		attempts, err := in.checkAttempts(candidate)
		if err != nil {
			return err
		}
		err = in.db.scanSlots("WHERE candidate = ?", list(candidate.id), func(slot *slotRow) error {
			in.checkSlot(candidate, *slot, attempts)
			return nil
		})
		return errors.Join(err, in.ctx.Err())
	})
}

// checkAttempts returns the intact attempts of a candidate.
func (in *inspection) checkAttempts(candidate *candidateRow) (map[attemptKey]bool, error) {
	intact := map[attemptKey]bool{}
	return intact, in.db.scanAttempts("WHERE candidate = ?", list(candidate.id), func(row *attemptRow) error {
		in.Records++
		name, fault := unnamed(row.key.id), row.fault
		if fault == nil {
			name, fault = row.ID.String(), in.attemptFault(candidate, row)
		}
		if intact[row.key] = fault == nil; fault != nil {
			in.found(damageOf("attempt", name, fault), row.standing == setAsideAttempt,
				"UPDATE attempts SET standing = ?4 WHERE (candidate, repetition, id) = (?1, ?2, ?3)", append(row.key.args(), int64(setAsideAttempt))...)
		}
		return nil
	})
}

func (in *inspection) attemptFault(candidate *candidateRow, row *attemptRow) error {
	if row.Candidate != candidate.ID || filedUnder(&row.Attempt) != row.key.repetition || short(row.ID.Digest) != row.key.id {
		return errMisfiled
	}
	for _, id := range citations(&row.Attempt) {
		if !in.intact[short(id.Digest)] {
			return fmt.Errorf("it cites %s, which is missing or damaged", id)
		}
	}
	if row.standing == setAsideAttempt {
		return errSetAside
	}
	return nil
}

func (in *inspection) checkSlot(candidate *candidateRow, slot slotRow, attempts map[attemptKey]bool) {
	in.Records++
	planned := slot.origin == ownOrigin && candidate.fault == nil && candidate.plans(slot.repetition)
	whole := 0
	for whole < len(slot.current) && (attempts[attemptKey{candidate.id, slot.repetition, slot.current[whole]}] ||
		attempts[attemptKey{candidate.id, anyRepetition, slot.current[whole]}]) {
		whole++
	}
	fault := slot.fault
	switch {
	case fault != nil:
	case whole < len(slot.current):
		fault = errors.New("it rests on an attempt that is missing or damaged")
	case slot.origin == ownOrigin && !planned:
		fault = errors.New("it is not in the plan")
	case slot.reopened:
		fault = errors.New("it was found damaged, and the next build redoes it")
	default:
		return
	}
	in.Damage = append(in.Damage, damageOf("slot", fmt.Sprintf("%s on %s in %s, repetition %d.%d", candidate.Implementation,
		candidate.Dataset, candidate.Experiment, slot.repetition.implementation(), slot.repetition.measurement()), fault))
	if planned {
		in.Reopened++
	}
	if !slot.reopened || whole < len(slot.current) || !planned {
		in.repairs = append(in.repairs, func(w *writer) error { return w.reopenDamaged(&slot, whole, planned) })
	}
}

// reopenDamaged makes a slot pending, and keeps the attempts that precede the damage.
func (w *writer) reopenDamaged(slot *slotRow, whole int, planned bool) error {
	if !planned {
		return w.exec("DELETE FROM slots WHERE (candidate, origin, repetition) = (?, ?, ?)", slot.candidate, slot.origin, int64(slot.repetition))
	}
	reopened := pendingSlot(slot.repetition)
	reopened.current, reopened.reopened = slot.current[:whole], true
	return w.putSlot(slot.candidate, ownOrigin, reopened)
}
