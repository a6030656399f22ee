package manifest

import (
	"strings"
	"testing"

	"metewand/rules/diag"
)

// expectOne wants one error, which says all the words and points at the given text.
func expectOne(t *testing.T, diagnostics diag.List, pointsAt string, words ...string) {
	t.Helper()
	if len(diagnostics) != 1 || !diagnostics.HasErrors() {
		t.Fatalf("got %d diagnostics, want one error:\n%v", len(diagnostics), diagnostics)
	}
	d := diagnostics[0]
	if source := []rune(d.Source); d.Column > len(source)+1 || !strings.HasPrefix(string(source[d.Column-1:]), pointsAt) {
		t.Errorf("column %d of %q is not at %q: %v", d.Column, d.Source, pointsAt, d)
	}
	for _, word := range words {
		if !strings.Contains(d.String(), word) {
			t.Errorf("%q does not say %q", d, word)
		}
	}
	if d.Hint == "" {
		t.Errorf("%q gives no fix", d)
	}
}

func TestEachMistakeGivesOneLocatedError(t *testing.T) {
	for _, mistake := range []struct{ old, new, pointsAt, says string }{
		{"version: 1", "version: 2\nfuture: x", "2", "upgrade"},
		{"version: 1\n", "", "name", `lacks the key "version"`},
		{"name: ridge", "name: all", "all", "reserved"},
		{"name: ridge", "name: my study", "my", "not a valid name"},
		{"\nimplementations:", "\nimplementatons:", "implementatons", `did you mean "implementations"`},
		{"seed: 7", "seed: 010", "010", "leading zero"},
		{"seed: 7", "seed: 1.5", "1.5", "whole number"},
		{"seed: 7", "seed: 9007199254740993", "9007", "value domain"},
		{"seed: 7", "seed: 1_000", "1_000", "thousands separator"},
		{"seed: 7", `seed: "7"`, `"7"`, "remove the quotes"},
		{"seed: 7", "seed: 7\n    seed: 8", "seed: 8", "duplicate key"},

		{"default: 0.1", "default: .inf", ".inf", "value domain"},
		{"default: 0.1", "default: 1e-400", "1e-400", "too small"},
		{"default: 0.1", "default: 0,1", "1}", "decimal point"},
		{"default: 0.1", "defaukt: 0.1", "defaukt", `did you mean "default"`},
		{"default: false", "default: no", "no", "yes, no"},
		{"[10, 20]", "[10, 0]", "0]", "at least 1"},
		{"[10, 20]", "[10, 1e1]", "1e1", "twice"},
		{"[10, 20]", "[]", "[]", "empty"},
		{"minimum: 1,", "minimum: one,", "one", "invalid JSON Schema"},
		{"count: 3}", "count: 3, step: 0.5}", "{start", "whole number"},
		{"count: 3}", "count: 3, step: 0}", "0}", "repeats"},
		{"count: 3}", "count: 1e12}", "1e12", "5,000,000"},
		{"count: 3}", "count: 3, step: 9e15}", "3,", "value domain"},
		{"count: 3}", "count: 5000000}", "curves", "5,000,000"},
		{"count: 3}", "count: 3}, maximum: 1", "{start", "at most 1"},
		{", default: 1e-6", "", "whole", `"tol" of the implementation "tool" needs a value`},
		{"loss: number", "loss: float", "float", `did you mean "number"`},
		{"items: number", "items: number, default: 1, grid: [1]", "grid", "unknown key"},
		{"measurement-repetitions: 3", "measurement-repetitions: 1000000000000", "1000", "5,000,000"},
		{"measurement-repetitions: 3", "measurement-repetitions: 0", "0", "at least 1"},

		{"data.py:generate", "date.py:generate", "date.py", `did you mean "data.py"`},
		{"data.py:generate", "data.generate", "data.generate", "FILE.py:NAME"},
		{"data.py:generate", "../data.py:generate", "../", "outside the project"},
		{"[cg.c]", "[/etc/passwd]", "/etc", "outside the project"},
		{"tables/*.txt", "tables/../../*.txt", "tables", "outside the project"},
		{"outputs: [cg]", "outputs: [cg, ../cg]", "../cg", "not within"},
		{"[./cg]", "[./gc]", "./gc", "nor is an output"},
		{"[./cg]", `[./cg, "{seed}"]`, `"{seed}`, "would not be filled in"},
		{"-O2", `"-DN={parameters.n}"`, `"-DN`, "compiled once"},
		{"[./cg]", "./cg -v", "./cg", "[./cg, -v]"},
		{"qr.R:setup", "data.py:setup", "data.py", "different languages"},
		{"worker: [./cg]", "worker: [./cg]\n    reset: qr.R:reset", "reset", "does not apply"},
		{"{function: problem.py:evaluate}", "problem.py:evaluate", "problem.py", "{function: problem.py:evaluate}"},
		{"{function: problem.py:prepare}", "{function: problem.py:prepare, command: [x]}", "command", "unknown key"},
		{"environment: r", "environment: R", "R", `did you mean "r"`},
		{"kind: renv, project: .", "kind: renv, image: x", "image", "kind renv"},
		{"project: .", "project: gone", "gone", "does not exist"},
		{"[TOKEN]", "[FLAG]", "FLAG]", "both inherited and set"},

		{"data/houses.csv", "date/houses.csv", "date/", `did you mean "data/houses.csv"`},
		{"data/houses.csv", "data.py", "data.py", "does not tell the format"},
		{`delimiter: ";"`, `delimiter: ab`, "ab", "one character"},
		{`delimiter: ";"`, `from: random`, "from", "does not apply"},
		{"AB00", "AB", `"AB`, "64 hexadecimal"},
		{"https://example", "ftp://example", `"ftp`, "HTTP"},
		{"data.py:generate\n", "data.py:generate\n    from: folds\n", "random", "folds → random → folds"},

		{"[descent, qr]", "[descent, qr, natvie]", "natvie", `did you mean "native"`},
		{"[descent, qr]", "[descent, qr, qr]", "qr]", "twice"},
		{"name: whole", "name: curves", "curves", "another experiment"},
		{"datasets: [houses], ", "", "{name", "needs the field X"},
		{"{alpha: 0.1}", "{alhpa: 0.1}", "alhpa", `did you mean "alpha"`},
		{"{alpha: 0.1}", "{alpha: [1, 2]}", "[1", "{grid: [...]}"},
		{"{random: {noise", "{wine: {noise", "wine", "not part of"},
		{"{alpha: 0.01}", "{alpha: {range: {start: -0.2, step: 0.1, count: 9}}}", "weak", `"usual" and "weak"`},
		{"problem-parameters: {alpha: 0.01}", "implementation-parameters: {descent: {momentum: false}}", "weak", `of "qr" on "random"`},
		{"problem-parameters: {alpha: 0.01}", "datasets: [wine]", "wine", "not part of"},

		{"run-order: randomized", "run-order: randomised", "randomised", `did you mean "randomized"`},
		{"run-order: randomized", "timing-scope: execute_only", "fair", "does not allow"},
		{"timing-scope: cold_end_to_end", "timing-scope: cold", "cold}", "unknown timing-scope"},
		{"timing-scope: cold_end_to_end", "threads: 2", "tool", "timed as a whole"},
		{"cold_end_to_end", "cold_end_to_end, worker-reuse: true", "true", "cannot go with"},
		{"30 s", "30", "30", "with its unit"},
		{"30 s", "1 500 ms", "1 500", "with its unit"},
		{"30 s", "0 s", "0 s", "above zero"},
		{"8 GiB", "8", "8", "with its unit"},
		{"8 GiB", "8G", "8G", "8 GiB"},
		{"{parameters.tol}", "{parameters.tool}", `"--tol`, `did you mean "tol"`},
		{"{parameters.tol}", "{tol}", `"--tol`, "parameters.tol"},
		{"{parameters.tol}", "{parameters.tol", `"--tol`, "not closed"},
		{"{parameters.tol}", "{control.steps}", `"--tol`, "has no value"},
		{"default: 1e-6", "optional: true", `"--tol`, "has no value"},
		{`"{dataset_dir}"`, `{dataset_dir}`, `{dataset_dir`, "quote"},

		{"metric: gap", "metric: gaps", "gaps", `did you mean "gap"`},
		{"    metric: gap\n", "", "threshold", "needs a metric"},
		{"field: steps", "field: alpha", "alpha", "also a parameter"},
		{"count: 4", "count: 60", "60", "lower count to 53"},
		{"ratio: 2", "ratio: 1", "1, count", "repeats"},
		{"scope: loop", "scope: lop", "lop", `did you mean "loop"`},
		{"{every: 10}", "{indices: [1, 5, 3]}", "3]", "must rise"},
		{"    default:\n      delivery: fresh_sequence\n      schedule:", "    #", "qr]", `no binding for "qr"`},

		{"result: {w: [0, 0]}", "result: {w: [0, x]}", "x]", `"w[1]" must be a number`},
		{"{loss: 0}", "{los: 0}", "los", `did you mean "loss"`},
		{"        problem-parameters: {alpha: 2}\n", "", "dataset", "needs a value"},
	} {
		t.Run(mistake.new, func(t *testing.T) {
			m, diagnostics := Load(project(edited(t, mistake.old, mistake.new)), FileName)
			same(t, "manifest", m, nil)
			expectOne(t, diagnostics, mistake.pointsAt, mistake.says)
		})
	}
}

func TestOneRunReportsAllMistakesInOrder(t *testing.T) {
	_, diagnostics := Load(project(edited(t,
		"hello: 5 min", "hello: 5", "seed: 7", "seed: 07", "label:", "lable:", "[10, 20]", "[10, ten]", "[descent, qr]", "[descent, rq]",
		"name: ridge", "name: ridge\nname: again", "{alpha: 0.01}", "{alpha: 0.1}",
	)), FileName)
	var codes []string
	for _, d := range diagnostics {
		codes = append(codes, d.Code)
	}
	same(t, "codes", strings.Join(codes, " "), "duplicate_key invalid_value unknown_key unknown_name ambiguous_number duplicate_candidate invalid_value")
}

func TestAFloodOfErrorsIsCut(t *testing.T) {
	_, diagnostics := Load(project(edited(t, "[10, 20]", "["+strings.Repeat("x,", 2000)+"]")), FileName)
	same(t, "diagnostics", len(diagnostics), mostDiagnostics+1)
}

func TestWarningsDoNotStopALoad(t *testing.T) {
	m, diagnostics := Load(project(edited(t, "*.txt", "*.text", "one_shot_completion", "one-shot-completion",
		"result: {w: {type: array, items: number}}", "result-schema: {x-note: n, properties: {w: {items: {minimmum: 0}}}}",
	)), FileName)
	if m == nil || len(diagnostics) != 3 || diagnostics.HasErrors() {
		t.Errorf("want a manifest and three warnings, got %v", diagnostics)
	}
}
