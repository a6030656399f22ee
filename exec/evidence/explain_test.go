package evidence_test

import (
	"testing"

	"metewand/exec/evidence/evidencetest"
	"metewand/graph"
	"metewand/rules/record"
)

func TestAnyIdentityOrItsStartLeadsToTheLineage(t *testing.T) {
	lab := evidencetest.New(t)
	candidates := lab.Declare(1, "a", "b")
	lab.Fill(candidates[1:])
	batch := lab.Measure(candidates[0], 0, "{}")
	generator := graph.Recipe{Kind: "materialize"}
	dataset := &record.Action{
		ID: graph.NewID(record.ActionKind, nil), Kind: record.Materialize, Recipe: generator.Key(),
		Output: graph.Tree{{Path: "data.json", Digest: graph.Sum([]byte("{}")), Size: 2}},
	}
	measurement, attempt := batch.Actions[0], batch.Attempts[0]
	measurement.Log, measurement.Measurement.DatasetContent = new(graph.InlineFile("log", []byte("hello"))), dataset.Output.Digest()
	batch.Actions, batch.Recipes = append(batch.Actions, dataset), append(batch.Recipes, generator)
	lab.Commit(batch)

	for _, id := range []graph.ID{attempt.ID, attempt.Slot, attempt.Candidate, attempt.Measurement, attempt.Evaluation} {
		for _, text := range []string{id.String(), id.String()[:len(id.String())-58], id.Digest.String()[:20]} {
			lineage, err := lab.Store.Explain(text)
			check(t, err)
			same(t, text, []any{lineage.ID, lineage.Candidates, lineage.Attempts},
				[]any{id, candidates[:1], []record.PastAttempt{{Attempt: attempt, Current: true}}})
			same(t, "actions", []any{len(lineage.Actions), lineage.Actions[0].ID, lineage.Actions[2].ID}, []any{3, dataset.ID, attempt.Evaluation})
			measured := lineage.Actions[1]
			same(t, "the measurement", []any{measured.LogText, measured.Inputs, measured.Loaded}, []any{"hello", batch.Recipes[0].Parts, evidencetest.Footprint()})
		}
	}

	twin := lab.Measure(candidates[0], 0, "{}")
	copy(twin.Attempts[0].ID.Digest[:4], attempt.ID.Digest[:])
	twin.Slots[0].Current[0] = twin.Attempts[0].ID
	lab.Commit(twin)
	for text, want := range map[string]string{attempt.ID.Digest.String()[:8]: "2 records start", "mw1-slot-00000000": "no record", "abc": "not an identity"} {
		_, err := lab.Store.Explain(text)
		wantError(t, err, want)
	}
}
