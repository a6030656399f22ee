package summary

import (
	"encoding/json"
	"fmt"
	"math"
	"reflect"
	"testing"
	"time"

	"metewand/graph"
	"metewand/rules/record"
)

func same[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s: got %+v, want %+v", what, got, want)
	}
}

func candidate(method string, slots int) *record.Candidate {
	return &record.Candidate{Dataset: "d", Implementation: method, ImplementationRepetitions: slots, MeasurementRepetitions: 1}
}

func accepted(seed int, took time.Duration, metric float64) *Sample {
	return &Sample{
		Status: record.Accepted, Seed: seed, Setting: &Setting{Platform: "here", TimingScope: "execute_only", WorkerStart: "fork"},
		TimeNS: new(int64(took)), StartedAt: time.Unix(1e9, 0).UTC(), Verdict: record.Reached, Metrics: []Scalar{{"gap", metric}},
	}
}

func TestTimesCoverAcceptedSlotsAndMetricsValidOnes(t *testing.T) {
	table := NewTable(record.Experiment{})
	table.Begin(candidate("a", 7), true)
	for seed, took := range []time.Duration{80, 10, 40, 20} {
		table.Add(accepted(seed, took, 1))
	}
	for i, verdict := range []record.Verdict{record.NotReached, record.Invalid} {
		miss := accepted(4+i, 1, float64(6+i))
		miss.Status, miss.Verdict = record.Failed, verdict
		table.Add(miss)
	}
	line := table.Summary().Comparisons[0].Lines[0]
	same(t, "slots", line.Slots, record.SlotCounts{Total: 7, Accepted: 4, Failed: 2, Pending: 1})
	same(t, "time", *line.Time, Time{4, 30, 18, 50, 10, 80, 38, new(time.Duration(15))})
	same(t, "metric", line.Metrics["gap"], Metric{5, 2, new(Number(1))})
	same(t, "verdicts", line.Verdicts, map[record.Verdict]int{record.Reached: 4, record.NotReached: 1, record.Invalid: 1})
}

func TestReplicatesArePooledAndRepeatsAreNoNewDraws(t *testing.T) {
	table := NewTable(record.Experiment{})
	for _, n := range []int{10, 20} {
		for draw, metric := range []float64{1, 3} {
			c := candidate("a", 2)
			c.ParentParameters, c.Replicates = fmt.Appendf(nil, `{"sim.draw":%d,"sim.n":%d}`, draw, n), []string{"dataset.sim.draw"}
			table.Begin(c, true)
			table.Add(accepted(0, 1, metric))
			table.Add(accepted(1, 1, metric))
		}
	}
	table.Begin(candidate("one seed", 2), true)
	table.Add(accepted(0, 1, 5))
	table.Add(accepted(0, 1, 5))
	comparisons := table.Summary().Comparisons
	same(t, "comparisons", len(comparisons), 3)
	same(t, "parameters", string(comparisons[1].ParentParameters), `{"sim.n":20}`)
	same(t, "over two draws", comparisons[1].Lines[0].Metrics["gap"], Metric{4, 2, new(Number(1))})
	same(t, "over one", comparisons[2].Lines[0].Metrics["gap"], Metric{2, 5, nil})
}

func TestEachDoubtIsRaisedOnlyWhereItApplies(t *testing.T) {
	for name, test := range map[string]struct {
		change func(*Sample)
		codes  []string
	}{
		"nothing":         {func(*Sample) {}, nil},
		"platform":        {func(s *Sample) { s.Platform = "there" }, []string{"mixed_platforms"}},
		"scope":           {func(s *Sample) { s.TimingScope = "cold_end_to_end" }, []string{"mixed_scopes"}},
		"an hour":         {func(s *Sample) { s.StartedAt = s.StartedAt.Add(time.Hour) }, nil},
		"a week":          {func(s *Sample) { s.StartedAt = s.StartedAt.AddDate(0, 0, -7) }, []string{"measured_apart"}},
		"light load":      {func(s *Sample) { s.OtherLoad = new(0.1) }, nil},
		"load":            {func(s *Sample) { s.OtherLoad = new(1.0) }, []string{"busy_machine"}},
		"brief":           {func(s *Sample) { *s.TimeNS = 1e6 }, []string{"near_floor"}},
		"brief, reused":   {func(s *Sample) { *s.TimeNS, s.WorkerStart = 1e6, "reuse" }, nil},
		"briefer, reused": {func(s *Sample) { *s.TimeNS, s.WorkerStart = 1e5, "reuse" }, []string{"near_floor"}},
		"untimed":         {func(s *Sample) { s.TimeNS, s.Platform = nil, "there" }, nil},
	} {
		table, other := NewTable(record.Experiment{}), accepted(0, time.Second, 0)
		table.Begin(candidate("a", 1), true)
		table.Add(accepted(0, time.Second, 0))
		table.Begin(candidate("b", 1), true)
		test.change(other)
		table.Add(other)
		var codes []string
		for _, warning := range table.Summary().Warnings {
			codes = append(codes, warning.Code)
		}
		same(t, name, codes, test.codes)
	}
}

func TestFailuresAndExclusionsAreGrouped(t *testing.T) {
	table := NewTable(record.Experiment{})
	table.Begin(candidate("a", 3), true)
	for _, message := range []string{"pivot 0.12 is small", "pivot -3 is small", "no memory"} {
		table.Add(&Sample{Status: record.Failed, Setting: &Setting{}, Reason: &Reason{Code: "worker_error", Message: message}})
	}
	for range 2 {
		table.Begin(candidate("b", 2), true)
		for range 2 {
			table.Add(&Sample{Status: record.Excluded, Setting: &Setting{}, Reason: &Reason{Code: "sparse", Message: "dense only"}})
		}
	}
	summary := table.Summary()
	same(t, "failures", summary.Failures, []FailureGroup{{"a", record.WorkerError, "pivot 0.12 is small", true, 2, ""}, {"a", record.WorkerError, "no memory", false, 1, ""}})
	same(t, "exclusions", summary.Exclusions, []Exclusion{{"b", record.Exclusion{Code: "sparse", Message: "dense only"}, false, 2, 4}})
}

func TestNoMessageSpeaksForUnrelatedSlots(t *testing.T) {
	table := NewTable(record.Experiment{})
	table.Begin(candidate("a", 11), true)
	for _, message := range "abcdefgeh" {
		table.Add(&Sample{Status: record.Failed, Setting: &Setting{}, Reason: &Reason{Code: "worker_error", Message: string(message)}})
	}
	for _, message := range []string{"too wide", "too tall"} {
		table.Add(&Sample{Status: record.Excluded, Setting: &Setting{}, Reason: &Reason{Code: "shape", Message: message}})
	}
	summary, counts := table.Summary(), map[string]int{}
	for _, group := range summary.Failures {
		counts[Quote(group.Message, group.Varied)] = group.Slots
	}
	same(t, "failures", counts, map[string]int{"a": 1, "b": 1, "c": 1, "d": 1, "e": 2, OtherMessages: 3})
	same(t, "exclusion", Quote(summary.Exclusions[0].Message, summary.Exclusions[0].Varied), "such as: too wide")
}

func TestAProfileShowsItsLastPointAndRun(t *testing.T) {
	last := &record.Attempt{ID: graph.NewID(record.AttemptKind, nil), Point: &record.Point{CumulativeTimeNS: new(int64(70))}}
	sample := NewSample(record.Accepted, last, &record.Action{Measurement: &record.Measurement{WallTimeNS: new(int64(40))}},
		&record.Action{Evaluation: &record.Evaluation{Metrics: []byte(`{"fit":{"ok":true},"gap":{"$mw":"inf"},"note":"NaN","path":[1]}`)}})
	same(t, "time", *sample.TimeNS, 40)
	same(t, "metrics", sample.Metrics, []Scalar{{"fit.ok", 1}, {"gap", math.Inf(1)}})
}

func TestASummaryWithInfinitiesSurvivesJSON(t *testing.T) {
	table := NewTable(record.Experiment{Name: "main"})
	table.Begin(candidate("a", 2), true)
	table.Add(accepted(0, 1, math.Inf(1)))
	table.Add(accepted(1, 1, 2))
	text, err := json.Marshal(table.Summary())
	var back Experiment
	if err != nil || json.Unmarshal(text, &back) != nil {
		t.Fatalf("%s: %v", text, err)
	}
	again, err := json.Marshal(back)
	same(t, "JSON", []any{string(again), err}, []any{string(text), nil})
	same(t, "mean", back.Comparisons[0].Lines[0].Metrics["gap"].Mean, Number(math.Inf(1)))
}
