package evidence_test

import (
	"encoding/json"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"metewand/exec/evidence"
	"metewand/exec/evidence/evidencetest"
	"metewand/graph"
	"metewand/rules/record"
)

var (
	check   = evidencetest.Check
	history = evidence.Query{History: true}
)

func same[T any](t testing.TB, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Fatalf("%s: got %+v, want %+v", what, got, want)
	}
}

func wantError(t testing.TB, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Fatalf("got the error %v, want one with %q", err, text)
	}
}

func rowCount(lab *evidencetest.Lab, query evidence.Query) int {
	lab.T.Helper()
	return len(evidencetest.Rows(lab.T, lab.Store, query))
}

func TestWhatIsCommittedComesBack(t *testing.T) {
	lab := evidencetest.New(t)
	candidates := lab.Declare(300, "a", "b")
	batches := lab.Fill(candidates[:1])
	lab.Commit(batches...)
	lab.Close()
	lab.Resume()

	states, err := lab.Store.Candidates("main")
	check(t, err)
	same(t, "candidates", states, []evidence.CandidateState{{
		Candidate: candidates[0], Counts: record.SlotCounts{Total: 300, Accepted: 300}, Measurements: 300, Evaluations: 300,
		Footprints: []graph.Digest{evidencetest.Footprint().Digest()}, Inputs: []graph.Key{{1}}, MeanElapsed: 1505 * time.Millisecond,
	}, {Candidate: candidates[1], Counts: record.SlotCounts{Total: 300, Pending: 300}}})

	measurement := batches[7].Actions[0]
	byKey, err := lab.Store.Actions(measurement.Recipe, []graph.Key{measurement.Key, {9}})
	check(t, err)
	same(t, "by key", byKey, map[graph.Key][]*record.Action{measurement.Key: {measurement}})
	byID, err := lab.Store.ActionsByID([]graph.ID{measurement.ID, {}})
	check(t, err)
	same(t, "by identity", byID, map[graph.ID]*record.Action{measurement.ID: measurement})
	streamed := map[graph.ID]bool{}
	for action, err := range lab.Store.RecipeActions(measurement.Recipe) {
		check(t, err)
		streamed[action.ID] = true
	}
	same(t, "streamed", len(streamed), 300)

	recipe, found, err := lab.Store.Recipe(measurement.Recipe)
	same(t, "recipe", []any{recipe, found, err}, []any{batches[0].Recipes[0], true, nil})
	footprint, found, err := lab.Store.Footprint(measurement.Footprint)
	same(t, "footprint", []any{footprint, found, err}, []any{evidencetest.Footprint(), true, nil})
	found, err = lab.Store.HasRecipe(candidates[1].Basis)
	same(t, "a recipe without actions", []any{found, err}, []any{false, nil})

	rows := evidencetest.Rows(t, lab.Store, evidence.Query{})
	same(t, "rows", len(rows), 300)
	for i, row := range rows {
		same(t, "order", row.AttemptID, batches[i].Attempts[0].ID.String())
	}
	same(t, "software", []any{*rows[0].Interpreter, rows[0].Packages["numpy"]}, []any{"CPython 3.12", "2.1"})
}

func TestABatchThatCitesWhatIsMissingWritesNothing(t *testing.T) {
	lab := evidencetest.New(t)
	candidate := lab.Declare(1, "a")[0]
	for text, spoil := range map[string]func(*evidence.Batch){
		"cites mw1-action":  func(b *evidence.Batch) { b.Actions = b.Actions[:1] },
		"lists mw1-attempt": func(b *evidence.Batch) { b.Attempts = nil },
		"never declared":    func(b *evidence.Batch) { b.Slots[0].Candidate.Digest[0]++ },
		"not in the plan":   func(b *evidence.Batch) { b.Slots[0].ImplementationRepetition = 1 },
		"not published":     func(b *evidence.Batch) { b.Actions[0].Log = &graph.File{Path: "log", Size: 1 << 20} },
	} {
		batch := lab.Measure(candidate, 0, "{}")
		spoil(&batch)
		wantError(t, lab.Turn.Commit(batch), text)
		found, err := lab.Store.HasRecipe(candidate.Basis)
		same(t, text, []any{found, err}, []any{false, nil})
	}
	lab.Commit(lab.Measure(candidate, 0, "{}"))
	same(t, "rows after the refusals", rowCount(lab, history), 1)
}

func TestReplanningTurnsSlotsIntoHistory(t *testing.T) {
	lab := evidencetest.New(t)
	candidates := lab.Declare(3, "a", "b")
	batches := lab.Fill(candidates)

	check(t, lab.Turn.Declare(lab.Experiment, 4, lab.Candidates(2, "a")))
	same(t, "partial", lab.Slots(), record.SlotCounts{Total: 4, Accepted: 2, Pending: 2})
	lab.Declare(3, "a")
	same(t, "full", lab.Slots(), record.SlotCounts{Total: 3, Accepted: 2, Pending: 1})
	lab.Platform = "server"
	lab.Declare(3, "a")
	same(t, "another basis", lab.Slots(), record.SlotCounts{Total: 3, Pending: 3})
	states, err := lab.Store.Candidates("main")
	check(t, err)
	same(t, "elapsed outlives the slots", states[0].MeanElapsed, 15*time.Millisecond)

	place := batches[0].Slots[0].Place
	lab.Commit(evidence.Batch{Slots: batches[0].Slots})
	again := lab.Measure(candidates[0], 0, "{}")
	lab.Commit(again)
	histories, err := lab.Store.History([]record.Place{place, evidencetest.Place(candidates[0], 9)})
	check(t, err)
	same(t, "history", histories, []evidence.SlotHistory{
		{Status: record.Accepted, Attempts: []record.PastAttempt{{Attempt: batches[0].Attempts[0]}, {Attempt: again.Attempts[0], Current: true}}},
		{Status: record.Pending},
	})

	check(t, lab.Turn.Reopen([]graph.ID{candidates[0].ID}))
	same(t, "reopened", lab.Slots().Pending, 3)
	check(t, lab.Turn.Retire("main", "unknown"))
	same(t, "retired", []int{lab.Slots().Total, rowCount(lab, evidence.Query{}), rowCount(lab, history)}, []int{0, 0, 7})
}

func TestAnExcludedCandidateIsOneRow(t *testing.T) {
	lab := evidencetest.New(t)
	candidate := lab.Declare(3, "a")[0]
	attempt := record.Attempt{
		ID: graph.NewID(record.AttemptKind, nil), Place: evidencetest.Place(candidate, 2),
		Status: record.Excluded, Exclusion: &record.Exclusion{Code: "sparse", Message: "dense only"},
	}
	lab.Commit(evidence.Batch{Attempts: []record.Attempt{attempt}})
	for i := range 3 {
		lab.Commit(evidence.Batch{Slots: []record.Slot{{Place: evidencetest.Place(candidate, i), Status: record.Excluded, Current: []graph.ID{attempt.ID}}}})
	}
	lab.Declare(2, "a")
	rows := evidencetest.Rows(t, lab.Store, evidence.Query{})
	same(t, "rows", []any{len(rows), rows[0].Exclusion, lab.Slots().Excluded}, []any{1, attempt.Exclusion, 2})
}

func TestRowsKeepThePlansOrderAcrossPages(t *testing.T) {
	lab := evidencetest.New(t)
	var methods []string
	for i := range 150 {
		methods = append(methods, strconv.Itoa(i))
	}
	lab.Declare(1, methods[20:30]...) // so that they are filed out of order
	candidates := lab.Candidates(1, methods...)
	for position, repetitions := range map[int]int{3: 253, 40: 600, 41: 200, 42: 100} {
		candidates[position].ImplementationRepetitions = repetitions
	}
	lab.Plan(candidates)
	superseded := lab.Fill(candidates[38:42])
	var got, want []string
	for _, batch := range lab.Fill(slices.Delete(candidates, 70, 140)) {
		want = append(want, batch.Attempts[0].ID.String())
	}
	for _, row := range evidencetest.Rows(t, lab.Store, evidence.Query{}) {
		got = append(got, row.AttemptID)
	}
	same(t, "current", got, want)
	same(t, "with history", rowCount(lab, history), len(want)+len(superseded))
}

func TestAnyWriteDropsTheSeal(t *testing.T) {
	lab := evidencetest.New(t)
	candidates := lab.Declare(2, "a")
	for _, step := range []struct {
		name   string
		write  func()
		sealed bool
	}{
		{"the same plan", func() { lab.Declare(2, "a") }, true},
		{"a commit", func() { lab.Fill(candidates) }, false},
		{"reopening", func() { check(t, lab.Turn.Reopen([]graph.ID{candidates[0].ID})) }, false},
		{"another plan", func() { lab.Declare(3, "a") }, false},
		{"another target", func() { lab.Experiment.Metric = "gap"; lab.Declare(3, "a") }, false},
		{"another experiment", func() { lab.Experiment.Name = "other"; lab.Fill(lab.Declare(1, "a")) }, true},
		{"retiring", func() { check(t, lab.Turn.Retire("main")) }, false},
	} {
		check(t, lab.Turn.PutSeal("main", json.RawMessage(`"seal"`)))
		step.write()
		seal, err := lab.Store.Seal("main")
		check(t, err)
		same(t, step.name, string(seal) == `"seal"`, step.sealed)
	}
}
