package action_test

import (
	"encoding/json"
	"flag"
	"os"
	"reflect"
	"testing"
	"testing/fstest"

	"metewand/graph"
	"metewand/rules/action"
	"metewand/rules/decode"
	"metewand/rules/manifest"
	"metewand/rules/plan"
	"metewand/rules/record"
)

var update = flag.Bool("update", false, "rewrite the golden keys")

const goldenKeys = "../../fixtures/keys/v1.json"

const benchmark = `
version: 1
name: golden
datasets:
  normal:
    function: b.py:generate
    parameters: {n: {type: integer, default: 3}, scale: {type: number, default: 2}}
problems:
  mean:
    parameters: {trim: {type: number, default: 0}}
    preparation: {function: b.py:prepare}
    evaluator-only: [truth]
    result: {estimate: number}
    metrics: {error: number}
    semantics: {one_shot_completion: {error: 0.5}}
    evaluator: {function: b.py:evaluate}
implementations:
  weighted:
    function: b.py:solve
    parameters:
      weights: {type: array, items: number, default: [1, 0.5]}
      steps: {type: array, items: integer, default: [1]}
      huge: {type: number, default: 1e15}
      options: {type: object, properties: {rate: {type: number}}, default: {rate: -2, other: 2}}
experiments:
  - {name: main, problem: mean, datasets: [normal], implementations: [weighted], seed: 7}
`

func firstCandidate(t *testing.T) *plan.Candidate {
	t.Helper()
	loaded, problems := manifest.Load(fstest.MapFS{manifest.FileName: {Data: []byte(benchmark)}, "b.py": {}}, manifest.FileName)
	if problems.HasErrors() {
		t.Fatal(problems)
	}
	selection, problems := plan.Select(loaded, nil, nil)
	if problems.HasErrors() {
		t.Fatal(problems)
	}
	for group := range selection.Experiments[0].Groups() {
		return group.Candidates[0]
	}
	t.Fatal("the plan is empty")
	return nil
}

func TestNumbersAreSpelledByTheirDeclaredType(t *testing.T) {
	method := firstCandidate(t).Implementation
	want := `{"huge":1000000000000000.0,"options":{"other":2,"rate":-2.0},"steps":[1],"weights":[1.0,0.5]}`
	if got := string(action.Spell(method.Definition.Parameters, method.Parameters)); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

// A vector pins a rule: its recipe, that recipe's key, and the key of one action.
type vector struct {
	Recipe    graph.Recipe `json:"recipe"`
	RecipeKey graph.Key    `json:"recipe_key"`
	ActionKey graph.Key    `json:"action_key"`
}

func vectors(candidate *plan.Candidate) map[string]vector {
	code := action.Code{{Name: "code b.py", Value: "source"}, {Name: "interpreter", Value: "CPython"}}
	group, content := candidate.Group, graph.Sum([]byte("dataset"))
	data := action.Data{Dataset: content, Prepared: graph.Sum([]byte("prepared"))}
	conditions := action.Conditions{Start: "fork", Platform: "machine", Controls: map[string]record.Control{"cpus": {}, action.TimeoutControl: {}}}
	all := map[string]vector{}
	pin := func(name string, recipe graph.Recipe, key func(graph.Key) graph.Key) {
		all[name] = vector{recipe, recipe.Key(), key(recipe.Key())}
	}
	only := func(recipe graph.Key) graph.Key { return recipe.With() }
	slot := func(recipe graph.Key) graph.Key {
		return action.ExecuteKey(action.ExecuteInputs(recipe, data, graph.Digest{}), candidate.Slot(1, 2))
	}
	pin("generate", action.Generate(code), func(k graph.Key) graph.Key { return action.GenerateKey(k, group.Dataset, graph.Digest{}) })
	pin("decode", action.Decode(content, "a.csv", decode.Options{Format: decode.CSV, Delimiter: ";"}), only)
	pin("empty", action.Empty(), only)
	pin("admit", action.Admit(group.Problem.Definition), func(k graph.Key) graph.Key { return action.AdmitKey(k, content) })
	pin("prepare", action.Prepare(code), func(k graph.Key) graph.Key { return action.PrepareKey(k, group.Problem, content) })
	pin("compile", action.Compile(code, "machine"), only)
	pin("applicable", action.Applicable(code, candidate), func(k graph.Key) graph.Key { return action.ApplicableKey(k, data) })
	pin("execute", action.Execute(code, candidate, conditions), slot)
	pin("point", action.Execute(code, candidate, conditions), func(k graph.Key) graph.Key {
		return action.PointKey(slot(k), json.RawMessage(`{"iterations":1}`), graph.ID{})
	})
	pin("evaluate", action.Evaluate(code, group.Problem), func(k graph.Key) graph.Key {
		return action.EvaluateKey(action.EvaluateInputs(k, data), graph.Tree{graph.InlineFile("data.json", []byte(`{"estimate":1.0}`))})
	})
	return all
}

// A key that moves throws away every user's results, so it may only move with its rule's version.
func TestGoldenKeys(t *testing.T) {
	got := vectors(firstCandidate(t))
	if *update {
		text, err := json.MarshalIndent(map[string]any{"version": 1, "rules": got}, "", "  ")
		if err == nil {
			err = os.WriteFile(goldenKeys, append(text, '\n'), 0o644)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	var want struct{ Rules map[string]vector }
	text, err := os.ReadFile(goldenKeys)
	if err == nil {
		err = json.Unmarshal(text, &want)
	}
	if err != nil || len(want.Rules) != len(got) {
		t.Fatalf("%d golden rules for %d: %v", len(want.Rules), len(got), err)
	}
	for name, pinned := range want.Rules {
		if !reflect.DeepEqual(got[name], pinned) {
			t.Errorf("%s:\n got %+v\nwant %+v", name, got[name], pinned)
		}
	}
}
