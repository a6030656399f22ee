package evidence_test

import (
	"testing"

	"metewand/exec/evidence"
	"metewand/exec/evidence/evidencetest"
	"metewand/graph"
	"metewand/rules/record"
)

func TestSweepKeepsWhatIsCitedAndHistoryUnlessAsked(t *testing.T) {
	lab := evidencetest.New(t)
	candidates := lab.Declare(1, "remeasured", "reopened", "dropped")
	lab.Fill(candidates[1:])
	old, current, awaiting := lab.Measure(candidates[0], 0, "{}"), lab.Measure(candidates[0], 0, "{}"), lab.Measure(candidates[1], 0, "{}")
	files := []graph.File{lab.Attach(old, 'o'), lab.Attach(current, 'c'), lab.Attach(awaiting, 'a'), lab.Attach(lab.Measure(candidates[0], 0, "{}"), 'x')}
	lab.Commit(old, current, evidence.Batch{Actions: awaiting.Actions[:1], Footprints: awaiting.Footprints})
	check(t, lab.Turn.Reopen([]graph.ID{candidates[1].ID}))
	lab.Declare(1, "remeasured", "reopened")
	rows := evidencetest.Rows(t, lab.Store, evidence.Query{})

	size := files[0].Size
	garbage, err := lab.Store.Garbage(evidence.SweepOptions{History: true})
	same(t, "garbage", []any{garbage, err}, []any{record.Sweep{Files: 2, Bytes: 2 * size, Attempts: 2, Actions: 4}, nil})
	for _, step := range []struct {
		options evidence.SweepOptions
		swept   record.Sweep
		missing []graph.File
		rows    int
	}{
		{evidence.SweepOptions{}, record.Sweep{Files: 1, Bytes: size}, files[3:], 4},
		{evidence.SweepOptions{History: true}, record.Sweep{Files: 1, Bytes: size, Attempts: 2, Actions: 4}, []graph.File{files[0], files[3]}, 2},
	} {
		swept, err := lab.Turn.Sweep(step.options)
		check(t, err)
		same(t, "swept", swept, step.swept)
		same(t, "missing", lab.Store.Artifacts().Missing(files...), step.missing)
		same(t, "history", rowCount(lab, history), step.rows)
		same(t, "current rows", evidencetest.Rows(t, lab.Store, evidence.Query{}), rows)
	}
	_, found, err := lab.Store.Recipe(candidates[2].Basis)
	same(t, "the dropped method's recipe", []any{found, err}, []any{false, nil})
	lab.Fill(lab.Declare(1, "dropped"))
	lab.Close()
	same(t, "damage", verify(t, lab.Dir).Damage, []record.Damage{})
}
