package plan_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"pgregory.net/rapid"

	"metewand/graph"
	"metewand/rules/manifest"
	"metewand/rules/plan"
)

const benchmark = `
version: 1
name: test
datasets:
  sim: {function: code.py:f, parameters: {n: {type: integer, grid: [10, 20], replicate: true}}}
  fold: {function: code.py:f, from: sim, parameters: {k: {type: integer, grid: [0, 1]}}}
  spare: {function: code.py:f, parameters: {size: {type: integer, grid: [1, 2, 3]}}}
  unset: {function: code.py:f, parameters: {size: integer}}
problems:
  fit: {parameters: {reg: {type: number, default: 0.1}}, result: {x: number}, metrics: {gap: number}, evaluator: {function: code.py:f}}
implementations:
  plain: {function: code.py:f}
  tuned: {function: code.py:f, parameters: {rule: {type: string, grid: [a, "1"]}}}
  idle: {function: code.py:f}
experiments:
  - {name: main, problem: fit, datasets: [sim, fold], implementations: [plain, tuned], implementation-repetitions: 2}
  - name: cases
    problem: fit
    datasets: [sim]
    implementations: [tuned]
    cases:
      - name: normal
      - {name: weak, problem-parameters: {reg: 0.01}}
      - {name: other, dataset-parameters: {sim: {n: {grid: [20, 30]}}}, implementation-parameters: {tuned: {rule: z}}}
`

type fataler interface{ Fatal(...any) }

func load(t fataler, text string) *manifest.Manifest {
	m, problems := manifest.Load(fstest.MapFS{manifest.FileName: {Data: []byte(text)}, "code.py": {}}, manifest.FileName)
	if problems.HasErrors() {
		t.Fatal(problems)
	}
	return m
}

func selectFrom(t fataler, m *manifest.Manifest, targets []string, where ...string) *plan.Selection {
	selection, problems := plan.Select(m, targets, where)
	if len(problems) > 0 {
		t.Fatal(problems)
	}
	return selection
}

func candidates(selection *plan.Selection) (list []*plan.Candidate) {
	for _, e := range selection.Experiments {
		for group := range e.Groups() {
			list = append(list, group.Candidates...)
		}
	}
	return list
}

func TestCasesShareGroups(t *testing.T) {
	var got []string
	for group := range selectFrom(t, load(t, benchmark), []string{"//experiments:cases"}).Experiments[0].Groups() {
		text := fmt.Sprintf("%s%s", group.Dataset.Parameters, group.Problem.Parameters)
		for _, c := range group.Candidates {
			text += fmt.Sprintf(" %s:%d", c.Case, c.Position)
		}
		got = append(got, text)
	}
	want := []string{
		`{"n":10}{"reg":0.1} normal:0 normal:1`, `{"n":10}{"reg":0.01} weak:2 weak:3`,
		`{"n":20}{"reg":0.1} normal:4 normal:5 other:6`, `{"n":20}{"reg":0.01} weak:7 weak:8`, `{"n":30}{"reg":0.1} other:9`,
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q\nwant %q", got, want)
	}
}

func TestTargetsAndWhere(t *testing.T) {
	m := load(t, benchmark)
	for command, want := range map[string]int{
		"": 46, "//...": 46, "//experiments:m*": 36, "//implementations:plain": 12, "//implementations:plain //experiments:cases": 22,
		"//implementations:plain //experiments:main": 36, "//datasets:sim": 0,
		"dataset=sim": 22, "dataset.n=1e1": 22, "dataset.n=10 dataset.n=30": 23, "dataset.n>=20 dataset.n<30": 23, "dataset.k=1": 12,
		"implementation!=tuned": 12, "implementation=t*": 34, "implementation.rule=1": 16, "implementation.rule!=a": 30,
		"case=weak": 4, "problem.reg=.01": 4, "experiment=cases": 10,
	} {
		words := strings.Fields(command)
		targets := slices.DeleteFunc(slices.Clone(words), func(w string) bool { return w[0] != '/' })
		if got := selectFrom(t, m, targets, words[len(targets):]...).SlotCount(); got != want {
			t.Errorf("%q: %d slots, want %d", command, got, want)
		}
	}
}

func TestMistakesGetSuggestions(t *testing.T) {
	m := load(t, benchmark)
	for target, want := range map[string]string{
		"//experiments:mian": "did you mean //experiments:main?", "main": "did you mean //experiments:main?",
		"//experiment:all": "did you mean //experiments:all?", "//experiments:tuned": "did you mean //implementations:tuned?",
		"//experiments:zzzzzz": "//experiments:cases, //experiments:main", "//implementations:idle": "is in no experiment",
		"//datasets:unset": "has no value for size",
	} {
		if _, problems := plan.Select(m, []string{target}, nil); !strings.Contains(problems.Error(), want) {
			t.Errorf("%s: got %q, want %q", target, problems, want)
		}
	}
	for where, want := range map[string]string{
		"n": "is not a condition", "n=10": `did you mean "dataset.n"?`, "datset=sim": `did you mean "dataset"?`,
		"implementation=tunde": `did you mean "tuned"?`, "dataset.n=11": "its values are 10, 20, 30", "dataset.n>30": "matches no value",
		"dataset<3": "cannot be compared", "case=weak implementation=plain": "leaves nothing",
	} {
		if _, problems := plan.Select(m, nil, strings.Fields(where)); !strings.Contains(problems.Error(), want) {
			t.Errorf("%s: got %q, want %q", where, problems, want)
		}
	}
}

func TestDatasetTargets(t *testing.T) {
	m := load(t, benchmark)
	used := map[graph.ID]bool{}
	for _, c := range candidates(selectFrom(t, m, nil)) {
		used[c.Group.Dataset.ID] = true
	}
	counts := map[string]int{}
	for dataset := range selectFrom(t, m, []string{"//datasets:all"}).Datasets() {
		if counts[dataset.Definition.Name]++; used[dataset.ID] == (dataset.Definition.Name == "spare") {
			t.Errorf("%s %s is not what the experiments use", dataset.Definition.Name, dataset.Parameters)
		}
	}
	if got, want := fmt.Sprint(counts), "map[fold:4 sim:3 spare:3]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestRecordsNameTheParent(t *testing.T) {
	got := candidates(selectFrom(t, load(t, benchmark), nil, "dataset.k=1", "dataset.n=20"))[0].Record()
	if string(got.DatasetParameters) != `{"k":1}` || string(got.ParentParameters) != `{"sim.n":20}` || !slices.Equal(got.Replicates, []string{"dataset.sim.n"}) {
		t.Errorf("got %s from %s, pooled over %v", got.DatasetParameters, got.ParentParameters, got.Replicates)
	}
}

func TestNarrowingKeepsIdentitiesPositionsAndCounts(t *testing.T) {
	m := load(t, benchmark)
	positions := map[graph.ID]int{}
	for _, c := range candidates(selectFrom(t, m, nil)) {
		positions[c.ID] = c.Position
	}
	conditions := append(plan.Conditions(m), "dataset.n!=20", "dataset.k>0", "implementation.rule!=z", "case!=normal")
	rapid.Check(t, func(t *rapid.T) {
		selection, problems := plan.Select(m, nil, rapid.SliceOfN(rapid.SampledFrom(conditions), 1, 3).Draw(t, "where"))
		if selection == nil {
			if !strings.Contains(problems.Error(), "leaves nothing") {
				t.Fatal(problems)
			}
			return
		}
		slots := 0
		for _, c := range candidates(selection) {
			if position, planned := positions[c.ID]; !planned || position != c.Position {
				t.Fatalf("%s is at %d, and at %d in the whole plan", c.ID, c.Position, position)
			}
			slots += c.Group.Experiment.Definition.ImplementationRepetitions
		}
		if slots != selection.SlotCount() {
			t.Fatalf("%d slots were counted and %d expanded", selection.SlotCount(), slots)
		}
	})
}

func TestFingerprint(t *testing.T) {
	fingerprint := func(text string, where ...string) graph.Key {
		return selectFrom(t, load(t, text), []string{"//experiments:main"}, where...).Experiments[0].Fingerprint()
	}
	base := fingerprint(benchmark)
	for _, c := range []struct {
		old, new string
		moves    bool
	}{
		{"default: 0.1", "default: 1e-1", false}, {"rule: z", "rule: y", false},
		{"[10, 20]", "[10, 21]", true}, {"plain: {", "plain: {label: Plain, ", true}, {"name: test", "name: other", true},
	} {
		if moved := fingerprint(strings.Replace(benchmark, c.old, c.new, 1)) != base; moved != c.moves {
			t.Errorf("%s to %s: moved is %t", c.old, c.new, moved)
		}
	}
	if fingerprint(benchmark, "dataset.n=10") == base || fingerprint(benchmark, "dataset.n>0") != base {
		t.Error("a narrowing must count exactly when it leaves slots out")
	}
}

func BenchmarkMillionSlots(b *testing.B) {
	m := load(b, strings.Replace(benchmark, "grid: [10, 20]", "range: {start: 0, count: 55556}", 1))
	for b.Loop() {
		for group := range selectFrom(b, m, []string{"//experiments:main"}).Experiments[0].Groups() {
			group.Block(0, 0)
			group.Block(1, 0)
		}
	}
}
