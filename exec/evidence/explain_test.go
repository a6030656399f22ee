package evidence_test

import (
	"testing"
	"time"

	"metewand/exec/evidence/evidencetest"
	"metewand/graph"
	"metewand/rules/action"
	"metewand/rules/record"
)

func TestAnyIdentityOrItsStartLeadsToTheLineage(t *testing.T) {
	lab := evidencetest.New(t)
	candidates := lab.Declare(1, "a", "b")
	lab.Fill(candidates[1:])
	batch := lab.Measure(candidates[0], 0, "{}")
	made := func(kind record.Kind, name string) *record.Action {
		recipe := graph.Recipe{Kind: string(kind), Parts: []graph.Part{{Name: "code", Value: name}}}
		lab.Clock = lab.Clock.Add(time.Second)
		maker := &record.Action{
			ID: graph.NewID(record.ActionKind, []byte(name)), Kind: kind, Recipe: recipe.Key(), StartedAt: lab.Clock,
			Output: graph.Tree{{Path: "data.json", Digest: graph.Sum([]byte(name)), Size: 2}},
		}
		batch.Actions, batch.Recipes = append(batch.Actions, maker), append(batch.Recipes, recipe)
		return maker
	}
	made(record.Materialize, "another dataset")
	made(record.Prepare, "another preparation")
	whole, visible, prepared := made(record.Materialize, "whole"), made(record.Materialize, "visible"), made(record.Prepare, "prepared")
	measurement, evaluation, attempt := batch.Actions[0], batch.Actions[1], batch.Attempts[0]
	visible.Key = action.AdmitKey(visible.Recipe, whole.Output.Digest())
	data := action.Data{Dataset: whole.Output.Digest(), Prepared: prepared.Output.Digest()}
	evaluation.Key = action.EvaluateKey(action.EvaluateInputs(evaluation.Recipe, data), measurement.Output)
	measurement.Log, measurement.Measurement.DatasetContent = new(graph.InlineFile("log", []byte("hello"))), visible.Output.Digest()
	lab.Commit(batch)

	for _, id := range []graph.ID{attempt.ID, attempt.Slot, attempt.Candidate, attempt.Measurement, attempt.Evaluation} {
		for _, text := range []string{id.String(), id.String()[:len(id.String())-58], id.Digest.String()[:20]} {
			lineage, err := lab.Store.Explain(text)
			check(t, err)
			same(t, text, []any{lineage.ID, lineage.Candidates, lineage.Attempts},
				[]any{id, candidates[:1], []record.PastAttempt{{Attempt: attempt, Current: true}}})
			var actions []graph.ID
			for _, explained := range lineage.Actions {
				actions = append(actions, explained.ID)
			}
			same(t, "actions", actions, []graph.ID{whole.ID, prepared.ID, measurement.ID, evaluation.ID})
			measured := lineage.Actions[2]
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
