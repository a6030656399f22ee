package build_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"metewand/exec/build"
	"metewand/fixtures/need"
	"metewand/rules/manifest"
	"metewand/rules/plan"
	"metewand/rules/record"
)

// project writes a benchmark of ten datasets and five methods, and returns the options that build it.
func project(t testing.TB, code []byte, python, policy, observation string, repetitions int) build.Options {
	t.Helper()
	root := t.TempDir()
	text := fmt.Sprintf(`
version: 1
name: test
environments: {local: {kind: local, python: %q}}
datasets:
  normal: {function: "work.py:generate", parameters: {draw: {type: integer, range: {start: 0, count: 10}}}}
problems:
  ridge: {result: {beta: array, method: integer}, metrics: {error: number}, instrumented-scopes: {loop: all}, evaluator: {function: "work.py:evaluate"}}
implementations:
  lu: {function: "work.py:lu", parameters: {variant: {type: integer, grid: [1, 2, 3, 4, 5]}}}
execution-policies: {chosen: %s}
observation-policies: {chosen: %s}
experiments:
  - {name: main, problem: ridge, datasets: [normal], implementations: [lu], implementation-repetitions: %d,
     execution-policy: chosen, observation-policy: chosen}
`, python, policy, observation, repetitions)
	for name, content := range map[string][]byte{manifest.FileName: []byte(text), "work.py": code} {
		if err := os.WriteFile(filepath.Join(root, name), content, 0o644); err != nil {
			t.Fatal(err)
		}
	}
	loaded, problems := manifest.Load(os.DirFS(root), manifest.FileName)
	if problems.HasErrors() {
		t.Fatal(problems)
	}
	selection, problems := plan.Select(loaded, nil, nil)
	if problems.HasErrors() {
		t.Fatal(problems)
	}
	return build.Options{
		Root: root, OutputDir: filepath.Join(root, "out"), CacheDir: filepath.Join(root, "cache"),
		Manifest: loaded, Selection: selection, Jobs: 3,
	}
}

const (
	oneShot = "{kind: one_shot}"
	curve   = "{kind: profile, default: {delivery: fresh_sequence, schedule: {kind: linear, field: k, start: 1, step: 1, count: 2}}}"

	plainCode = `
def generate(context):
    return {"value": context.parameters["draw"]}

def lu(data, context):
    return {"beta": [data["value"], context.control.get("k", 0)], "method": context.parameters["variant"]}

def evaluate(data, result, context):
    return {"error": result["beta"][0] - data["value"]}
`
)

func mustBuild(t testing.TB, options build.Options) *build.Result {
	t.Helper()
	result, err := build.Run(t.Context(), options)
	if err != nil || !result.OK() {
		t.Fatalf("%v: %+v", err, result)
	}
	return result
}

// These builds run in this process, so that the race detector sees their seats.
func TestConcurrentSeatsMeasureEachPointOnce(t *testing.T) {
	python := need.Python(t)
	for _, test := range []struct {
		policy, observation string
		measurements        int
	}{
		{"{timing-scope: none}", oneShot, 50},
		{"{timing-scope: none, worker-reuse: true}", curve, 100},
		{"{max-concurrency: 2, worker-reuse: true}", curve, 100},
	} {
		options := project(t, []byte(plainCode), python, test.policy, test.observation, 1)
		options.RemoteCache = "file://" + t.TempDir()
		if got := mustBuild(t, options).Actions[record.Execute]; got != (record.ActionCounts{Ran: test.measurements}) {
			t.Errorf("%s: %+v, want %d runs", test.policy, got, test.measurements)
		}
		options.OutputDir, options.CacheDir = t.TempDir(), t.TempDir()
		if got := mustBuild(t, options).Actions[record.Execute]; got != (record.ActionCounts{Remote: test.measurements}) {
			t.Errorf("%s, on another machine: %+v, want %d from the remote", test.policy, got, test.measurements)
		}
	}
}

func TestAForecastCountsWhatAnInterruptedBuildLeft(t *testing.T) {
	options := project(t, []byte(plainCode), need.Python(t), "{}", oneShot, 1)
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	options.Events = func(event record.Event) {
		if event.Progress != nil && event.Progress.Actions[record.Materialize].Ran == 10 {
			interrupt()
		}
	}
	// Whether or not the interruption comes in time, the two builds share the work between them.
	first, _ := build.Run(ctx, options)
	options.Events = nil
	forecast, _, err := build.Forecast(t.Context(), options)
	if err != nil {
		t.Fatal(err)
	}
	expected := 0
	for _, step := range forecast.Steps {
		if step.Kind == record.Execute {
			expected += step.Count
		}
	}
	before, after := first.Actions[record.Execute].Ran, mustBuild(t, options).Actions[record.Execute].Ran
	if after != expected || before+after != 50 {
		t.Errorf("%d measurements, then %d where %d were forecast", before, after, expected)
	}
}

// BenchmarkColdBuild is for profiles of the engine. fixtures/bench has the comparison with other tools.
func BenchmarkColdBuild(b *testing.B) {
	python := need.Python(b, "numpy")
	code, err := os.ReadFile("../../fixtures/bench/workload/work.py")
	if err != nil {
		b.Fatal(err)
	}
	code = append(code, "\nsolve = lu\ndef lu(data, context):\n    return {**solve(data, context), 'method': context.parameters['variant']}\n"...)
	for name, policy := range map[string]string{"forked": "{}", "reused": "{worker-reuse: true}"} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				mustBuild(b, project(b, code, python, policy, oneShot, 100))
			}
		})
	}
}
