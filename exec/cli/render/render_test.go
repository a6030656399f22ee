package render

import (
	"encoding/json"
	"fmt"
	"math"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/mattn/go-runewidth"

	"metewand/rules/diag"
	"metewand/rules/record"
	"metewand/rules/spell"
	"metewand/rules/summary"
)

func rendered(t *testing.T, columns int, draw func(*Printer)) string {
	var text strings.Builder
	p := NewPrinter(&text, func(name string) string { return map[string]string{"COLUMNS": strconv.Itoa(columns)}[name] })
	if draw(p); p.Flush() != nil {
		t.Fatal("cannot write")
	}
	return text.String()
}

func expectText(t *testing.T, got, want string) {
	t.Helper()
	if strings.TrimSpace(got) != strings.TrimSpace(want) {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
}

func timedLine(name, platform string, median time.Duration) summary.Line {
	return summary.Line{
		Implementation: name, Platform: platform, TimingScope: "execute_only", Slots: record.SlotCounts{Total: 3, Accepted: 3},
		Time:    &summary.Time{Count: 3, Median: median, LowerQuartile: median * 9 / 10, UpperQuartile: median * 11 / 10},
		Metrics: map[string]summary.Metric{"gap": {Mean: 1.5e-9}},
	}
}

func largeExperiment(configurations, methods int) *summary.Experiment {
	e := &summary.Experiment{Experiment: record.Experiment{Name: "main"}, Metrics: []string{"gap", "objective_on_the_training_set", "test_error"}}
	for c := range configurations {
		comparison := summary.Comparison{Dataset: "sim", DatasetParameters: fmt.Appendf(nil, `{"n":%d}`, c)}
		for m := range methods {
			line := timedLine("坐标下降 with a very long name indeed", "cpu", time.Duration(m+1)*time.Millisecond)
			line.Parameters = fmt.Appendf(nil, `{"restart":true,"step":%d}`, m)
			line.Metrics[e.Metrics[1]], line.Metrics[e.Metrics[2]] = summary.Metric{Mean: 1234.5}, summary.Metric{Mean: 0.25, StandardError: new(summary.Number(0.01))}
			comparison.Lines = append(comparison.Lines, line)
		}
		e.Comparisons = append(e.Comparisons, comparison)
	}
	return e
}

func TestPlatformsAreRankedApart(t *testing.T) {
	imported := timedLine("fista", "laptop", time.Microsecond)
	imported.Imported = true
	missed := summary.Line{Implementation: "sgd", Slots: record.SlotCounts{Total: 3, Failed: 3}, Verdicts: map[record.Verdict]int{record.NotReached: 2}}
	e := &summary.Experiment{
		Experiment: record.Experiment{Name: "main"}, Slots: record.SlotCounts{Total: 9, Accepted: 6, Failed: 3}, Metrics: []string{"gap"},
		Comparisons: []summary.Comparison{{
			Dataset: "sim", DatasetParameters: json.RawMessage(`{"kind":"dense","n":100}`), ProblemParameters: json.RawMessage(`{"reg":0.1}`), Case: "weak",
			Lines: []summary.Line{missed, timedLine("fista", "server", 25*time.Millisecond), imported, timedLine("cd", "server", 2*time.Millisecond)},
		}},
	}
	expectText(t, rendered(t, 80, func(p *Printer) { p.Experiment(e, false) }), `
//experiments:main 9 slots: 6 accepted, 3 failed
  method   median  spread  ratio     gap  slots
sim kind=dense n=100, reg=0.1 (case weak)
  on server, execute_only
  cd      2.00 ms    ±10%  1.00×  1.5e-9  3 ok
  fista   25.0 ms    ±10%  12.5×  1.5e-9  3 ok
  sgd                                     1 failed, 2 not reached
  on laptop, execute_only (imported)
  fista   1.00 µs    ±10%         1.5e-9  3 ok`)
}

func TestLargeTablesFitAndStayShort(t *testing.T) {
	for _, size := range [][2]int{{1, 50}, {2, 50}, {1000, 3}, {1000, 50}, {1, 1000}} {
		for _, columns := range []int{50, 80, 120} {
			text := rendered(t, columns, func(p *Printer) { p.Experiment(largeExperiment(size[0], size[1]), false) })
			if count := len(lines(text)); count > 120 {
				t.Errorf("%v: %d lines", size, count)
			}
			for _, line := range lines(text) {
				if runewidth.StringWidth(line) > columns {
					t.Fatalf("%v: wider than %d columns: %s", size, columns, line)
				}
			}
			if last := fmt.Sprintf("=%d ", min(size[1], mostMethods)-1); !strings.Contains(text, last) {
				t.Errorf("%v at %d columns: the methods cannot be told apart:\n%s", size, columns, text)
			}
			if summarized := strings.Contains(text, "1,000 of 1,000"); summarized != (size[0] == 1000) {
				t.Errorf("%v: an overview is shown: %t", size, summarized)
			}
		}
	}
	if text := rendered(t, 0, func(p *Printer) { p.Experiment(largeExperiment(100, 3), true) }); strings.Count(text, "0.25 ±0.01") != 300 {
		t.Errorf("with all and no limit on the width, something is left out:\n%s", text)
	}
}

func TestDiagnosticPointsAtItsColumn(t *testing.T) {
	d := diag.Diagnostic{Severity: diag.Error, Message: "unknown key", Source: "\t名前: {sed: 1}", Hint: `did you mean "seed"?`}
	d.Position = diag.Position{File: "metewand.yaml", Line: 12, Column: 7}
	expectText(t, rendered(t, 80, func(p *Printer) { p.Diagnostics(diag.List{d}) }), `
metewand.yaml:12:7: error: unknown key
  12 |  名前: {sed: 1}
     |         ^
  hint: did you mean "seed"?`)

	d.Source, d.Column = strings.Repeat("x", 5000)+"HERE"+strings.Repeat("x", 5000), 5001
	shown := lines(rendered(t, 80, func(p *Printer) { p.Diagnostics(diag.List{d}) }))
	before, _, _ := strings.Cut(shown[1], "HERE")
	if runewidth.StringWidth(before) != strings.Index(shown[2], "^") || runewidth.StringWidth(shown[1]) > 80 {
		t.Errorf("a long line is not cut around its column: %q", shown)
	}
}

func TestControlCharactersNeverPass(t *testing.T) {
	const odd = "a\x1b[2J\a\rb\u009b\u202e\xff"
	e := largeExperiment(1, 1)
	e.Name, e.Metrics[0], e.Comparisons[0].Dataset, e.Comparisons[0].Lines[0].Label = odd, odd, odd, odd
	e.Exclusions = []summary.Exclusion{{Exclusion: record.Exclusion{Code: odd, Message: odd}}}
	failure := record.Failure{Message: odd + "!", Traceback: odd}
	text := rendered(t, 0, func(p *Printer) {
		p.Experiment(e, false)
		p.Failures([]Failure{{Failure: failure}})
		p.Diagnostics(diag.List{{Message: odd, Source: odd, Hint: odd, Position: diag.Position{File: odd, Line: 1, Column: 3}}})
		p.Lineage(&record.Lineage{Actions: []record.ExplainedAction{{LogText: odd}}})
		p.Forecast(&record.Forecast{Steps: []record.Step{{Reasons: []string{odd}}}})
		NewMonitor(p).Show(record.Event{Failure: &record.FailedAttempt{Failure: failure}})
	})
	if strings.ContainsAny(text, "\x1b\a\r\u009b\u202e") || !strings.Contains(text, `a\x1b[2J\a\rb\u009b\u202e`) {
		t.Errorf("got %q", text)
	}
}

func TestFailuresAreGroupedByCause(t *testing.T) {
	shared := summary.FailureGroup{Implementation: "a", Cause: record.DependencyFailed, Message: "sim: no such file", Slots: 2, ID: "mw1-attempt-0123456789abcdef"}
	other := shared
	other.Implementation = "b"
	groups := GroupFailures([]summary.Experiment{{Failures: []summary.FailureGroup{{Implementation: "c", Cause: record.WorkerError, Message: "ValueError: x", Slots: 1}, shared, other}}})
	groups[0].Traceback = "  File \"data.py\", line 1\n"
	groups[1].Traceback = "  File \"c.py\", line 2\nValueError: x\n"
	expectText(t, rendered(t, 80, func(p *Printer) { p.Failures(groups) }), `
dependency_failed: a, b, 4 slots
  such as, for a:
    File "data.py", line 1
  sim: no such file
  next: metewand explain mw1-attempt-0123456789ab

worker_error: c, 1 slot
    File "c.py", line 2
  ValueError: x

What failed runs again once you change it, or with `+"`metewand build --retry`.")
}

func TestASyntaxErrorIsToldOnce(t *testing.T) {
	failure := record.Failure{Message: "SyntaxError: invalid syntax (c.py, line 2)", Traceback: "  File \"c.py\", line 2\nSyntaxError: invalid syntax\n"}
	if text := rendered(t, 80, func(p *Printer) { p.Failures([]Failure{{Failure: failure}}) }); strings.Count(text, "invalid syntax") != 1 {
		t.Errorf("got:\n%s", text)
	}
}

func progressAt(elapsed time.Duration) record.Event {
	return record.Event{Progress: &record.Progress{
		Slots: record.SlotCounts{Total: 8, Accepted: 2}, Actions: record.Tally{record.Execute: {Ran: 1, Cached: 1}},
		Running: []string{"fista"}, Elapsed: elapsed, Remaining: 90 * time.Second,
	}}
}

func TestProgressInALogIsPlainAndSparse(t *testing.T) {
	expectText(t, rendered(t, 0, func(p *Printer) {
		monitor := NewMonitor(p)
		for elapsed := time.Duration(0); elapsed < 8*time.Second; elapsed += 250 * time.Millisecond {
			monitor.Show(progressAt(elapsed))
		}
		monitor.Close()
	}), `
2/8 slots, 1.0 s, about 1 min 30 s left; execute 1 ran, 1 cached; running fista
2/8 slots, 6.0 s, about 1 min 30 s left; execute 1 ran, 1 cached; running fista`)
}

func TestProgressInATerminalErasesWhatItDrew(t *testing.T) {
	text := rendered(t, 40, func(p *Printer) {
		p.live = true
		monitor := NewMonitor(p)
		monitor.Show(progressAt(0))
		monitor.Close()
	})
	expectText(t, text, "━━━━━─────────────── 2/8 slots, 0.00 s…\n  execute     1 ran, 1 cached\n  running     fista\n\r\x1b[K"+strings.Repeat("\x1b[A\x1b[K", 3))
}

func TestFigures(t *testing.T) {
	for _, c := range [][2]string{
		{spell.Timing(999), "999 ns"}, {spell.Timing(999_600), "1.00 ms"}, {spell.Timing(12_345_678), "12.3 ms"}, {spell.Timing(2 * time.Hour), "7200 s"},
		{spell.Number(0, 4), "0"}, {spell.Number(123456.7, 4), "123457"}, {spell.Number(-0.012345, 2), "-0.012"}, {spell.Number(1e300, 4), "1e300"}, {spell.Number(math.NaN(), 4), "NaN"},
		{spell.Configuration("m", json.RawMessage(`{"a":"1","b":"x y","c":"z","d":[1]}`)), `m a="1" b="x y" c=z d=[1]`},
		{spell.Configuration("m", json.RawMessage(`{"a":0.000001,"b":-0.0000123456,"c":0.001,"d":0}`)), `m a=1e-6 b=-1.23456e-5 c=0.001 d=0`},
	} {
		if c[0] != c[1] {
			t.Errorf("got %s, want %s", c[0], c[1])
		}
	}
}
