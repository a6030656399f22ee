package manifest

import (
	_ "embed"
	"fmt"
	"io/fs"
	"reflect"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"metewand/rules/decode"
	"metewand/rules/diag"
)

//go:embed testdata/complete.yaml
var complete string

// project holds a manifest, the files that the complete one names, and pairs of other names and contents.
func project(manifest string, more ...string) fstest.MapFS {
	files := fstest.MapFS{FileName: {Data: []byte(manifest)}}
	for name := range strings.FieldsSeq("data.py problem.py descent.py qr.R cg.c data/houses.csv tables/a.txt") {
		files[name] = &fstest.MapFile{}
	}
	for i := 0; i < len(more); i += 2 {
		files[more[i]] = &fstest.MapFile{Data: []byte(more[i+1])}
	}
	return files
}

// edited returns the complete manifest with pairs of old and new text replaced.
func edited(t testing.TB, edits ...string) string {
	t.Helper()
	text := complete
	for i := 0; i < len(edits); i += 2 {
		if !strings.Contains(text, edits[i]) {
			t.Fatalf("the manifest does not hold %q", edits[i])
		}
		text = strings.Replace(text, edits[i], edits[i+1], 1)
	}
	return text
}

func mustLoad(t testing.TB, files fs.FS) *Manifest {
	t.Helper()
	m, diagnostics := Load(files, FileName)
	if len(diagnostics) > 0 {
		t.Fatal(diagnostics)
	}
	return m
}

func same[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func spellSpace(space Space) string {
	var points []string
	for i := range space.Len() {
		points = append(points, string(space.At(i)))
	}
	return strings.Join(points, " ")
}

func TestDefinitions(t *testing.T) {
	m := mustLoad(t, project(complete))
	same(t, "datasets", Names(m.Datasets), []string{"random", "houses", "wine", "folds"})
	same(t, "parent", Names(Find(m.Datasets, "folds").Lineage()), []string{"folds", "random"})
	same(t, "replicate", m.Datasets[0].Parameters.Find("draw").Replicate, true)
	same(t, "types", m.Datasets[0].Parameters.Types(), map[string]string{"draw": "integer", "n": "integer", "noise": "number"})
	same(t, "table", m.Datasets[1].Source.Options, decode.Options{Format: decode.CSV, Delimiter: ";", MissingValues: []string{"-999", "NULL"}})
	same(t, "download", fmt.Sprint(m.Datasets[2].Source.Options.Format, " ", m.Datasets[2].Source.SHA256[:4]), "libsvm ab00")

	p := m.Problems[0]
	same(t, "semantics", string(p.Semantics), `{"one_shot_completion":{"gap":0.000001}}`)
	same(t, "verdict", p.NeedsVerdict, true)
	same(t, "outline", string(p.Result.Outline()), `{"type":"object","properties":{"w":{"type":"array","items":{"type":"number"}}}}`)
	same(t, "reference data", string(p.ReferenceCases[0].Dataset), `{"X":[[1.0,0],[0,1e+300]],"y":[{"$mw":"nan"},{"$mw":"-inf"}]}`)
	same(t, "reference parameters", string(p.ReferenceCases[0].ProblemParameters), `{"alpha":2}`)

	qr := Find(m.Implementations, "qr").Worker
	same(t, "languages", []Language{qr.Language, qr.ApplicableWorker().Language}, []Language{R, Python})
	same(t, "callback", qr.Callbacks[Function], Callback{"qr.R", "solve.qr", diag.Position{File: FileName, Line: 46, Column: 15}})
	same(t, "environments", []EnvironmentKind{qr.Environment.Kind, p.Evaluator.Environment.Kind}, []EnvironmentKind{Renv, Local})
	same(t, "command", m.Implementations[3].Worker.Argv, []string{"solver", "{dataset_dir}", "--tol={parameters.tol}", "10"})
	same(t, "timeouts", m.WorkerTimeouts, WorkerTimeouts{Hello: 5 * time.Minute, Reset: 30 * time.Second, Shutdown: 30 * time.Second, Evaluate: time.Hour})
}

func TestValuesComeFromDeclarationThenExperimentThenCase(t *testing.T) {
	m := mustLoad(t, project(complete))
	curves, whole := m.Experiments[0], m.Experiments[1]
	same(t, "declaration", spellSpace(whole.Cases[0].ProblemSpace), `{"alpha":1} {"alpha":0.5}`)
	same(t, "experiment", spellSpace(curves.Cases[0].ProblemSpace), `{"alpha":0.1}`)
	same(t, "case", spellSpace(curves.Cases[1].ProblemSpace), `{"alpha":0.01}`)
	same(t, "no parameters", spellSpace(curves.Cases[1].ImplementationSpaces["qr"]), `{}`)
	same(t, "order", string(curves.Cases[1].DatasetSpaces["random"].At(5)), `{"draw":1,"n":10,"noise":1}`)
	// 12 random and 24 folded datasets, 2 methods, 2 cases, 6 repetitions.
	same(t, "slots", []int64{curves.Slots, whole.Slots}, []int64{36 * 2 * 2 * 6, 4})
}

func TestDefaults(t *testing.T) {
	m := mustLoad(t, project(`
version: 1
name: least
problems: {p: {evaluator: {function: problem.py:evaluate}}}
implementations: {a: {function: descent.py:solve}}
experiments: [{name: e, problem: p, implementations: [a]}]
`))
	e := m.Experiments[0]
	same(t, "datasets", Names(e.Datasets), []string{EmptyDataset})
	same(t, "cases", Names(e.Cases), []string{DefaultCase})
	same(t, "policy", e.ExecutionPolicy, DefaultExecutionPolicy())
	same(t, "binding", e.ObservationPolicy.Binding("a"), nil)
	same(t, "slots", e.Slots, 1)
	same(t, "environment", e.Implementations[0].Worker.Environment, m.Environments[0])
}

func TestRangesCountInDecimal(t *testing.T) {
	for steps, want := range map[string]string{
		"{start: 0, step: 0.1, count: 4}":     "0 0.1 0.2 0.3",
		"{start: 0.3, step: -0.15, count: 4}": "0.3 0.15 0 -0.15",
		"{start: 1e-7, step: 1e3, count: 2}":  "1e-7 1000.0000001",
		"{count: 2}":                          "0 1",
	} {
		m := mustLoad(t, project(edited(t, "default: 0.1}", "range: "+steps+"}")))
		got := spellSpace(Space{{"x", m.Datasets[0].Parameters.Find("noise").Values}})
		same(t, steps, strings.NewReplacer(`{"x":`, "", "}", "").Replace(got), want)
	}
}

func TestSchedules(t *testing.T) {
	for schedule, want := range map[string]string{
		"kind: geometric, field: k, start: 1, ratio: 2, count: 4":     "1 2 4 8",
		"kind: geometric, field: k, start: 1, ratio: 1.5, count: 7":   "1 2 3 4 5 8 11",
		"kind: geometric, field: k, start: 1, ratio: 0.1, count: 4":   "1 0.1 0.01 0.001",
		"kind: geometric, field: k, start: 0.5, ratio: 3, count: 3":   "0.5 1.5 4.5",
		"kind: linear, field: k, start: 0.1, step: 0.1, count: 3":     "0.1 0.2 0.3",
		"kind: explicit, controls: [{k: 3.0}, {k: 1}, {k: a, z: no}]": `3 1 "a","z":"no"`,
	} {
		m := mustLoad(t, project(edited(t, "kind: geometric, field: steps, start: 1, ratio: 2, count: 4", schedule)))
		got := fmt.Sprintf("%s", m.ObservationPolicies[0].Binding("qr").Controls)
		same(t, schedule, strings.NewReplacer(`{"k":`, "", "}", "").Replace(got), "["+want+"]")
	}
	m := mustLoad(t, project(edited(t, "{every: 10}", "{kind: geometric, start: 2, ratio: 1.1, count: 3}")))
	same(t, "checks", m.ObservationPolicies[0].Binding("descent").Checks, CheckSchedule{Indices: []int64{2, 3, 4}})
}

func TestQuantities(t *testing.T) {
	for text, want := range map[string]time.Duration{
		"500 ms": 500 * time.Millisecond, "30s": 30 * time.Second, "1.5 h": 90 * time.Minute, "1 h 30 min": 90 * time.Minute,
		"1e-3 s": time.Millisecond, "2\u00a0min": 2 * time.Minute, "none": 0,
	} {
		same(t, text, mustLoad(t, project(edited(t, "30 s", text))).ExecutionPolicies[0].Timeout, want)
	}
	for text, want := range map[string]int64{"512MiB": 512 << 20, "1.5 GB": 1.5e9, "64 kib": 64 << 10, "2000000": 2e6} {
		same(t, text, mustLoad(t, project(edited(t, "8 GiB", text))).ExecutionPolicies[0].Memory, want)
	}
}

func TestCasesMayNarrowTheirMembers(t *testing.T) {
	m := mustLoad(t, project(edited(t, "problem-parameters: {alpha: 0.01}",
		"datasets: [folds], implementations: [descent], implementation-parameters: {descent: {momentum: false}}")))
	same(t, "slots", m.Experiments[0].Slots, (36*2+24)*6)
}

func TestExpandCommand(t *testing.T) {
	lookup := func(placeholder string) (string, bool) { return "<" + placeholder + ">", placeholder != "control.k" }
	got, err := ExpandCommand([]string{"-s{seed}/{parameters.a-b}", `{"a":{"b":{seed}}}`, "${HOME}${seed}", "{{print}} {} {", "{{seed}"}, lookup)
	same(t, "error", err, nil)
	same(t, "arguments", got, []string{"-s<seed>/<parameters.a-b>", `{"a":{"b":<seed>}}`, "${HOME}$<seed>", "{print} {} {", "{<seed>"})
	if _, err := ExpandCommand([]string{"{control.k}"}, lookup); err == nil {
		t.Error("a placeholder with no value was accepted")
	}
}

func BenchmarkLoad(b *testing.B) {
	files := project(complete)
	for b.Loop() {
		mustLoad(b, files)
	}
}
