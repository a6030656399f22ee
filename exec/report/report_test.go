package report

import (
	"context"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"
	"testing"

	"metewand/rules/record"
)

func TestOnlyTheFiguresThatFitAppear(t *testing.T) {
	sizes := func(r run) (rows []*record.Row) {
		for i, dataset := range []string{`"n":10`, `"n":100`} {
			for j, method := range []string{"a", "b"} {
				r.dataset, r.method, r.metrics = dataset, method, fmt.Sprintf(`"loss":%d`, i+j)
				rows = append(rows, r.repeated(5, 6)...)
			}
		}
		return rows
	}
	target := &record.Target{Metric: "loss", Threshold: new(1.0)}
	for want, rows := range map[string][]*record.Row{
		"":                  run{method: "a", failure: record.WorkerError, unmeasured: true}.repeated(0),
		"times":             run{method: "a", metrics: `"loss":1`}.repeated(5, 6),
		"metrics scaling":   sizes(run{scope: untimed, unjudged: true}),
		"convergence":       run{method: "a", ms: 1}.trajectory(nil, 3, 2, 1),
		"convergence times": run{method: "a", ms: 1}.trajectory(target, 3, 2, 1),
		"times scaling metric-against-time performance-profile": sizes(run{}),
	} {
		if got := kinds(render(t, Options{}, rows)); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestAnEmptyRun(t *testing.T) {
	says(t, render(t, Options{Pending: map[string]int{"main": 1200, "done": 0}}), "no results yet", "main is incomplete, with 1,200 slots pending", "!done is")
}

func TestAMethodThatFailsCannotWin(t *testing.T) {
	page := render(t, Options{},
		run{method: "hasty"}.repeated(2, 2), []*record.Row{run{method: "hasty", repetition: 2, ms: 2, failure: record.TargetNotReached, message: "gap 0.5"}.row()},
		run{method: "steady"}.repeated(10, 11, 12),
		run{method: "wrong", failure: record.InvalidResult, message: "not finite", metrics: `"loss":777`}.repeated(1, 1, 1),
		run{method: "broken", failure: record.WorkerError, message: "ValueError: no", unmeasured: true}.repeated(0, 0, 0),
		run{method: "picky", excluded: true, message: "needs sparse data"}.repeated(0))
	says(t, page, "steady was fastest. 3 methods failed or missed at least once.", "5 accepted 1 missed 3 invalid 3 failed 3 excluded", "hasty not_reached 1 slot gap 0.5",
		"broken worker_error 3 slots ValueError: no", "picky excluded: unsupported 1 candidate needs sparse data", "!777", "!private-host", "numpy 2.1", "2026-01-02 03:04 UTC")
	if count := strings.Count(page, "<section"); count != 1 {
		t.Errorf("what never ran made %d sections", count)
	}
	says(t, render(t, Options{}, run{method: "a", failure: record.Timeout}.repeated(1), run{method: "b", failure: record.Timeout}.repeated(1)), "No slot was accepted.", "!★")
}

func TestOnlyTheLastTryCounts(t *testing.T) {
	for _, imported := range []bool{false, true} {
		lost := run{method: "a", ms: 900, failure: record.Timeout, imported: imported}
		says(t, render(t, Options{}, lost.repeated(900), run{method: "a", retry: 1, imported: imported}.repeated(7)),
			"7.00 ms", "Retried after a failure: 1 slot", "!1 failed", "!900")
	}
}

func TestATrajectoryWithNoEndIsNotAccepted(t *testing.T) {
	target := &record.Target{Metric: "loss", Threshold: new(1.0)}
	says(t, render(t, Options{}, run{method: "cut", ms: 2}.trajectory(target, 3, 2, 1)[:2], run{method: "whole", ms: 5}.trajectory(target, 3, 2, 1)),
		"whole was fastest", "1 unfinished", "★ 20.0 ms")
}

func TestSettingsAreNeverPooled(t *testing.T) {
	var rows []*record.Row
	for i, r := range []run{{imported: true}, {imported: true, platform: "server"}, {imported: true, scope: "execute_only"}, {}} {
		r.method = "a"
		rows = append(rows, r.repeated(float64(i+1))...)
	}
	var got []string
	for _, s := range analyse(Options{}, rows) {
		got = append(got, fmt.Sprint(s.setting, " ", lineOf(s, "a").times, lineOf(s, "a").style))
	}
	want := []string{
		"laptop · prepare_and_execute [0.004] 0", "laptop · prepare_and_execute · imported [0.001] 0",
		"server · prepare_and_execute · imported [0.002] 0", "laptop · execute_only · imported [0.003] 0",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestAMethodKeepsItsColourInAReportOfOneExperiment(t *testing.T) {
	rows := slices.Concat(run{experiment: "one", method: "a"}.repeated(1), run{experiment: "two", method: "b"}.repeated(1))
	badge := regexp.MustCompile(`fill="(#\w+)"/></svg><span title="b"`)
	whole, part := render(t, Options{}, rows), render(t, Options{Experiments: []string{"two"}}, rows)
	if in, alone := badge.FindStringSubmatch(whole)[1], badge.FindStringSubmatch(part)[1]; in != alone || strings.Count(part, "<section") != 1 {
		t.Errorf("b is %s in the whole and %s in its part", in, alone)
	}
}

func TestMethodsThatDifferAreNamedApart(t *testing.T) {
	var names []string
	for _, m := range analyse(Options{},
		run{method: "a", label: "Same"}.repeated(1), run{method: "b", label: "Same"}.repeated(1),
		run{method: "c", label: "See", parameters: `"k":1,"tol":2`}.repeated(1), run{method: "c", label: "See", parameters: `"k":2,"tol":2`}.repeated(1),
		run{method: "d", code: "0123456789"}.repeated(1), []*record.Row{run{method: "d", code: "abcdefabcd", repetition: 1}.row()})[0].methods.all {
		names = append(names, m.name)
	}
	if got := strings.Join(names, "; "); got != "a; b; See k=1; See k=2; d (code 0123456); d (code abcdefa)" {
		t.Error(got)
	}
}

func TestClocksNeverShareAPanel(t *testing.T) {
	buffered := run{method: "traced", ms: 1}.trajectory(nil, 3, 2, 1)
	for i, row := range buffered {
		row.Control, row.InstrumentedScope, row.InstrumentedTimeNS, row.TraceIndex = nil, new("loop"), new(int64(1000*i)), new(int64(i))
	}
	page := render(t, Options{}, run{method: "fresh", ms: 1}.trajectory(nil, 3, 2, 1), buffered)
	for axis, method := range map[string]string{"wall time": "fresh", "iterations": "fresh", "instrumented time (loop)": "traced", "trace index": "traced"} {
		svg := regexp.MustCompile(`aria-label="loss against ` + regexp.QuoteMeta(axis) + `".*?</svg>`).FindString(page)
		if strings.Count(svg, "<g><title>") != 1 || !strings.Contains(svg, "<g><title>"+method) {
			t.Errorf("against %s there is not just %s", axis, method)
		}
	}
}

func TestABufferedProfileIsTimedToTheTarget(t *testing.T) {
	traced := func(method string, wall float64, losses ...float64) []*record.Row {
		rows := run{method: method}.trajectory(&record.Target{Metric: "loss", Threshold: new(1.0)}, losses...)
		for i, row := range rows {
			row.WallTimeNS, row.InstrumentedScope, row.InstrumentedTimeNS = new(int64(wall*1e6)), new("loop"), new(int64(1e6*(i+1)))
		}
		return rows
	}
	early := traced("early", 90, 3, 1, 0.5, 0.4, 0.3)
	says(t, render(t, Options{}, early, traced("late", 5, 4, 3, 2, 1)), "early was fastest", "★ 2.00 ms", "instrumented time (loop) to the target")
	// Beside a fresh sequence, only the wall clock is common to both.
	fresh := run{method: "fresh", ms: 4}.trajectory(early[0].Target, 3, 1)
	says(t, render(t, Options{}, early, fresh), "★ 8.00 ms", "90.0 ms", "may go past the target")
}

func TestADirectionIsNeverGuessedInSilence(t *testing.T) {
	low, high := run{method: "low", scope: untimed, metrics: `"error":1`}.repeated(0), run{method: "high", scope: untimed, metrics: `"error":2`}.repeated(0)
	says(t, render(t, Options{}, low, high), "no winner is named", "highest for high, and lowest for low", "!★")
	says(t, render(t, Options{Minimize: []string{"error"}}, low, high), "low was best in error", "lower is better, as --minimize says")
	says(t, render(t, Options{Maximize: []string{"error"}}, low, high), "high was best in error", "higher is better, as --maximize says")

	curves := func(direction string, a, b []float64) string {
		target := &record.Target{Metric: "loss", Direction: &direction}
		return render(t, Options{}, run{method: "a", ms: 1}.trajectory(target, a...), run{method: "b", ms: 1}.trajectory(target, b...))
	}
	says(t, curves("at_most", []float64{5, 3}, []float64{5, 4}), "a was best in loss", "loss − best found", "!fastest")
	says(t, curves("at_least", []float64{1, 3}, []float64{1, 4}), "b was best in loss", "best found − loss")
	// A policy that leaves its direction out says at_most, too.
	says(t, curves("at_most", []float64{1, 3}, []float64{1, 4}), "highest found − loss", "Nothing says which way is better", "!best in")
}

func TestAwkwardNumbers(t *testing.T) {
	page := render(t, Options{}, run{method: "a", ms: 1}.trajectory(nil, 100, math.NaN(), 1, math.Inf(1), 1e-3, 0))
	says(t, page, "Not drawn, being NaN or infinite: 2 values")
	if svg := regexp.MustCompile(`aria-label="loss against wall time".*?</svg>`).FindString(page); !strings.Contains(svg, ">0</text>") || !strings.Contains(svg, ">−3</tspan>") {
		t.Errorf("zero has no place on the log axis of %s", svg)
	}
	awkward := []float64{0, -1, 1, 1 + 1e-15, 5e-324, 1e-300, 1e300, math.MaxFloat64, -math.MaxFloat64, math.NaN(), math.Inf(1), math.Inf(-1)}
	for i, x := range awkward {
		for _, y := range awkward[i:] {
			var rows []*record.Row
			for j, value := range []float64{x, y, y, x, x, x} {
				r := run{method: fmt.Sprint("m", j/3), dataset: fmt.Sprintf(`"draw":%d,"n":%d`, j%3, j%3/2), metrics: `"loss":` + plain(value)}
				rows = append(rows, r.row())
			}
			render(t, Options{Minimize: []string{"loss"}}, rows, run{experiment: "curves", method: "a"}.trajectory(nil, x, y, x))
		}
	}
}

func TestEveryRepetitionIsShown(t *testing.T) {
	page := render(t, Options{}, grid(1, 1, 1, 3000))
	dots := regexp.MustCompile(`<path d="([^"]*)"[^>]*class="(dots|crosses)"`).FindAllStringSubmatch(page, -1)
	if count := strings.Count(dots[0][1]+dots[1][1], "M"); count != 3000 {
		t.Errorf("%d marks", count)
	}
}

func TestEqualRowsGiveEqualBytes(t *testing.T) {
	rows := grid(2, 4, 12, 2)
	if one, other := render(t, Options{}, rows), render(t, Options{}, rows); one != other {
		t.Error("the pages differ")
	}
}

func TestErrorsEndAReport(t *testing.T) {
	rows := run{method: "a", metrics: `"loss":1`}.repeated(1)
	for want, options := range map[string]Options{
		`no result has a numeric metric "los"`: {Minimize: []string{"los"}},
		"both --minimize and --maximize":       {Minimize: []string{"loss"}, Maximize: []string{"loss"}},
	} {
		if _, err := New(t.Context(), each(rows), options); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
	damage := errors.New("damage")
	if _, err := New(t.Context(), func(yield func(*record.Row, error) bool) { yield(nil, damage) }, Options{}); !errors.Is(err, damage) {
		t.Errorf("got %v", err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := New(ctx, each(rows), Options{}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
