package evidence

import (
	"slices"

	"metewand/rules/record"
	"metewand/rules/summary"
)

// Status summarizes the named experiments, in that order, or else all. Unknown names are skipped.
func (s *Store) Status(experiments ...string) (*summary.Status, error) {
	return view(s, func(db *database) (*summary.Status, error) {
		rows, err := db.experiments()
		if err != nil {
			return nil, err
		}
		if len(experiments) > 0 {
			rank := func(row experimentRow) int { return slices.Index(experiments, row.Name) }
			rows = slices.DeleteFunc(rows, func(row experimentRow) bool { return rank(row) < 0 })
			slices.SortFunc(rows, func(a, b experimentRow) int { return rank(a) - rank(b) })
		}
		status := &summary.Status{Actions: record.NewTally(), Experiments: []summary.Experiment{}}
		for _, row := range rows {
			experiment, err := db.summarize(row, status.Actions)
			if err != nil {
				return nil, err
			}
			if row.active || len(experiment.Comparisons) > 0 {
				status.Slots.Add(experiment.Slots)
				status.Experiments = append(status.Experiments, experiment)
			}
		}
		return status, nil
	})
}

func (db *database) summarize(experiment experimentRow, tally record.Tally) (summary.Experiment, error) {
	if experiment.fault != nil {
		return summary.Experiment{}, experiment.fault
	}
	table := summary.NewTable(experiment.Experiment)
	var done work
	err := db.scanCandidates("WHERE experiment = ? ORDER BY position", list(experiment.id), func(candidate *candidateRow) error {
		if candidate.fault != nil {
			if candidate.planned {
				return candidate.fault
			}
			return nil
		}
		table.Begin(&candidate.Candidate, candidate.planned)
		return db.scanSlots("WHERE candidate = ? ORDER BY origin, repetition", list(candidate.id), func(slot *slotRow) error {
			switch {
			case slot.fault != nil || slot.Status == record.Pending:
				return slot.fault
			case slot.origin == ownOrigin:
				table.Add(&slot.Sample)
				done.measurements += slot.work.measurements
				done.failedMeasurements += slot.work.failedMeasurements
				done.evaluations += slot.work.evaluations
				done.failedEvaluations += slot.work.failedEvaluations
				return nil
			}
			repeated, err := db.repeatsOwn(slot)
			if !repeated {
				table.AddImported(&slot.Sample)
			}
			return err
		})
	})
	tally.Add(record.Execute, record.ActionCounts{Cached: done.measurements, Failed: done.failedMeasurements})
	tally.Add(record.Evaluate, record.ActionCounts{Cached: done.evaluations, Failed: done.failedEvaluations})
	summed := table.Summary()
	if experiment.active {
		summed.Slots.Count(record.Pending, max(0, experiment.Slots-summed.Slots.Total))
	}
	return summed, err
}

// repeatsOwn reports whether an imported slot shows the very measurement that ours does.
func (db *database) repeatsOwn(imported *slotRow) (bool, error) {
	own, err := db.slot(imported.candidate, ownOrigin, imported.repetition)
	return own.Status != record.Pending && own.StartedAt.Equal(imported.StartedAt) && own.grounds.Setting == imported.grounds.Setting, err
}
