package report

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"metewand/exec/report/plot"
	"metewand/rules/record"
)

func near(t *testing.T, what string, got, want plot.Range) {
	t.Helper()
	for _, pair := range [][2]float64{{got.Low, want.Low}, {got.Mid, want.Mid}, {got.High, want.High}} {
		if math.IsNaN(pair[0]) != math.IsNaN(pair[1]) || math.Abs(pair[0]-pair[1]) > 2e-4*math.Abs(pair[1]) {
			t.Errorf("%s: got %v, want %v", what, got, want)
			return
		}
	}
}

func lineOf(s *section, name string) *line {
	for l := range s.lines {
		if l.name == name {
			return l
		}
	}
	return nil
}

// The expected values in this file are SciPy's: t.ppf, and ttest_rel(...).confidence_interval() of the logarithms.
func TestStudent(t *testing.T) {
	for freedom, want := range map[int]float64{1: 12.706205, 5: 2.570582, 7: 2.364624, 10: 2.228139, 30: 2.042272, 1000: 1.962339} {
		near(t, fmt.Sprint(freedom), plot.Exactly(student(freedom)), plot.Exactly(want))
	}
}

func TestRatiosArePairedByBlock(t *testing.T) {
	// The machine slows down eightfold. Only pairing can see the steady fifth between the methods.
	s := analyse(Options{}, run{method: "a"}.repeated(10, 20, 40, 80), run{method: "b"}.repeated(12, 25, 47, 98))[0]
	near(t, "ratio", s.race().standings[lineOf(s, "b")].gap, plot.Range{Low: 1.161891, Mid: 1.212178, High: 1.264641})
	if record := s.race().records[lineOf(s, "a").method]; record.wins != 1 || record.clearWins != 1 {
		t.Errorf("a has %+v", record)
	}
}

func TestAReplicateIsOneDraw(t *testing.T) {
	var rows []*record.Row
	for draw, pair := range [][2]float64{{10, 12}, {20, 25}, {40, 47}, {80, 98}} {
		for i, method := range []string{"a", "b"} {
			r := run{method: method, dataset: fmt.Sprintf(`"draw":%d`, draw), metrics: fmt.Sprintf(`"loss":%d`, draw)}
			rows = append(rows, r.repeated(slices.Repeat(pair[i:i+1], 20)...)...)
		}
	}
	s := analyse(Options{}, rows)[0]
	near(t, "ratio", s.race().standings[lineOf(s, "b")].gap, plot.Range{Low: 1.161891, Mid: 1.212178, High: 1.264641})
	if got := lineOf(s, "a").spellMean("loss"); got != "1.50 ± 0.65" {
		t.Errorf("the loss is %s", got)
	}
}

func TestOneBlockGivesNoInterval(t *testing.T) {
	a, b := run{method: "a"}.repeated(10), run{method: "b"}.repeated(30)
	s := analyse(Options{}, a, b)[0]
	near(t, "ratio", s.race().standings[lineOf(s, "b")].gap, plot.Range{Low: math.NaN(), Mid: 3, High: math.NaN()})
	says(t, render(t, Options{}, a, b), "a was fastest, though not clearly.")
}

func TestQuartiles(t *testing.T) {
	near(t, "finite", quartiles([]float64{8, math.NaN(), 1, 2, 4}), plot.Range{Low: 1.75, Mid: 3, High: 5})
	if got := quartiles([]float64{1, 2, math.Inf(1)}); got.Mid != 2 || !math.IsInf(got.High, 1) {
		t.Errorf("with an infinity: %v", got)
	}
}

func TestAPerformanceProfileCountsOnlyWhatWasAlwaysSolved(t *testing.T) {
	s := analyse(Options{},
		run{method: "a", dataset: `"n":1`}.repeated(10, 10), run{method: "b", dataset: `"n":1`}.repeated(20, 40),
		run{method: "a", dataset: `"n":2`}.repeated(1), []*record.Row{run{method: "a", dataset: `"n":2`, repetition: 1, failure: record.Timeout}.row()},
		run{method: "b", dataset: `"n":2`}.repeated(50, 50),
		run{method: "a", dataset: `"n":3`, excluded: true}.repeated(0), run{method: "b", dataset: `"n":3`, failure: record.WorkerError}.repeated(1, 1))[0]
	ratios, instances, _ := (&drawing{section: s}).performanceRatios()
	if got := fmt.Sprintf("%d %.1f %.1f", instances, ratios[lineOf(s, "a").method], ratios[lineOf(s, "b").method]); got != "3 [1.0] [3.0 1.0]" {
		t.Error(got)
	}
}

func TestEachReplicateHasItsOwnBestValue(t *testing.T) {
	s := analyse(Options{},
		run{method: "a", dataset: `"draw":0`, ms: 1}.trajectory(nil, 14, 12, 10),
		run{method: "a", dataset: `"draw":1`, ms: 1}.trajectory(nil, 104, 102, 100))[0]
	y := ordinate{metric: "loss", sign: 1}
	points := newCourse(lineOf(s, "a"), abscissa{}, y, y.extremes(s.comparisons.all[0])).median(10, false)
	for i, want := range []float64{4, 2, 0} {
		near(t, fmt.Sprint("point ", i), points[i].Y, plot.Exactly(want))
	}
}

func TestAnEndedTrajectoryKeepsItsLastValue(t *testing.T) {
	c := course{length: 3, trajectories: [][][2]float64{{{1, 9}, {2, 0}}, {{1, 9}, {2, 0}}, {{1, 9}, {2, 8}, {4, 7}}}}
	if last := c.median(10, true)[2]; last.X.Mid != 4 || last.Y.Mid != 0 {
		t.Errorf("against the control: %v", last)
	}
	if last := c.median(10, false)[2]; last.X.Mid != 2 || last.Y.Mid != 0 {
		t.Errorf("against time: %v", last)
	}
}

func TestThinningKeepsTheEnds(t *testing.T) {
	for _, n := range []int{1, 2, 29, 30, 31, 10_000} {
		got := spaced(n, 30)
		if len(got) != min(n, 30) || got[0] != 0 || got[len(got)-1] != n-1 || len(slices.Compact(got)) != min(n, 30) {
			t.Errorf("of %d: %v", n, got)
		}
	}
}
