package judge_test

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strconv"
	"testing"
	"time"

	"metewand/graph"
	"metewand/rules/judge"
	"metewand/rules/manifest"
	"metewand/rules/plan"
	"metewand/rules/record"
)

// A world plays the stores and the workers for one slot. Measurement number n
// (from 0, within a build) returns losses[n], which the evaluator reports.
type world struct {
	brief   judge.Brief
	past    []record.PastAttempt
	actions map[graph.ID]*record.Action
	fresh   map[graph.ID]bool

	losses  []float64
	verdict func(loss float64) record.Verdict
	crash   map[record.Kind]bool
	ran     map[record.Kind]int
}

func newWorld(policy *manifest.ObservationPolicy, points int) *world {
	w := &world{actions: map[graph.ID]*record.Action{}, verdict: func(float64) record.Verdict { return record.NotRequired }}
	w.brief = judge.Brief{
		Policy: policy, Holds: func(*record.Action) bool { return true }, Fresh: func(a *record.Action) bool { return w.fresh[a.ID] },
	}
	if points > 0 {
		w.brief.Binding = &manifest.Binding{Delivery: manifest.FreshSequence}
		for k := range points {
			w.brief.Binding.Controls = append(w.brief.Binding.Controls, json.RawMessage(fmt.Sprintf(`{"k":%d}`, k)))
		}
	}
	return w
}

func (w *world) run(need judge.Need) *record.Action {
	made := &record.Action{ID: graph.NewID("action", []byte(strconv.Itoa(len(w.actions)))), Kind: need.Kind, Key: need.Key}
	w.actions[made.ID], w.fresh[made.ID] = made, true
	if need.Kind == record.Execute {
		made.Measurement = &record.Measurement{WallTimeNS: new(int64(time.Second))}
	}
	switch {
	case w.crash[need.Kind]:
		made.Failure = &record.Failure{Cause: record.WorkerCrashed}
	case need.Kind == record.Execute:
		made.Output = graph.Tree{graph.InlineFile("data.json", fmt.Appendf(nil, "%e", w.losses[w.ran[record.Execute]]))}
	default:
		loss, _ := strconv.ParseFloat(string(need.Result[0].Data), 64)
		made.Evaluation = &record.Evaluation{Verdict: w.verdict(loss), Metrics: fmt.Appendf(nil, `{"loss":%e}`, loss)}
	}
	w.ran[need.Kind]++
	return made
}

func (w *world) build(t *testing.T, status record.Status, measurements, evaluations int, losses ...float64) []record.Attempt {
	t.Helper()
	w.losses, w.ran, w.fresh = losses, map[record.Kind]int{}, map[graph.ID]bool{}
	slot := judge.New(&w.brief, plan.Slot{ID: graph.NewID("slot", nil), Candidate: &plan.Candidate{}}, w.past, w.actions)
	for len(slot.Needs()) > 0 {
		slot.Supply(w.run(slot.Needs()[0]))
	}
	if slot.Status() != status || w.ran[record.Execute] != measurements || w.ran[record.Evaluate] != evaluations {
		t.Fatalf("%s after %v, want %s after %d measurements and %d evaluations", slot.Status(), w.ran, status, measurements, evaluations)
	}
	attempts, _ := slot.Outcome()
	for _, attempt := range attempts {
		w.past = append(w.past, record.PastAttempt{Attempt: attempt})
	}
	return attempts
}

func retries(attempts []record.Attempt) (list []string) {
	for _, attempt := range attempts {
		list = append(list, fmt.Sprint(attempt.Retry, " ", attempt.Status))
	}
	return list
}

func TestUndoingAnEditBringsBackTheSameAttempts(t *testing.T) {
	w := newWorld(&manifest.ObservationPolicy{}, 0)
	first := w.build(t, record.Accepted, 1, 1, 1)
	w.brief.Evaluate[0]++
	if edited := w.build(t, record.Accepted, 0, 1); edited[0].Measurement != first[0].Measurement || edited[0].ID == first[0].ID {
		t.Errorf("a new evaluator should make a new attempt on the same measurement: %+v", edited)
	}
	w.brief.Evaluate[0]--
	if again := w.build(t, record.Accepted, 0, 0); !reflect.DeepEqual(again, first) {
		t.Errorf("got %+v, want %+v", again, first)
	}
}

func TestRetryRepeatsTheActionThatFailed(t *testing.T) {
	w := newWorld(&manifest.ObservationPolicy{}, 0)
	w.crash = map[record.Kind]bool{record.Execute: true}
	w.build(t, record.Failed, 1, 0)
	w.build(t, record.Failed, 0, 0)
	w.brief.Retry, w.crash = true, map[record.Kind]bool{record.Evaluate: true}
	w.build(t, record.Failed, 1, 1, 5)
	w.crash, w.verdict = nil, func(loss float64) record.Verdict {
		return map[bool]record.Verdict{true: record.Reached, false: record.NotReached}[loss < 1]
	}
	// The measurement is judged at last, misses, and is repeated in its turn.
	attempts := w.build(t, record.Accepted, 1, 2, 0)
	if got, want := retries(attempts), []string{"0 failed", "1 failed", "2 failed", "3 accepted"}; !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	if again := w.build(t, record.Accepted, 0, 0); !reflect.DeepEqual(again, attempts) {
		t.Errorf("a further build changed the attempts to %v", retries(again))
	}
}

func TestRemeasureSupersedes(t *testing.T) {
	w := newWorld(&manifest.ObservationPolicy{}, 0)
	w.build(t, record.Accepted, 1, 1, 1)
	w.brief.Remeasure = true
	second := w.build(t, record.Accepted, 1, 1, 2)
	w.brief.Remeasure = false
	if kept := w.build(t, record.Accepted, 0, 0); len(kept) != 1 || kept[0].ID != second[0].ID || kept[0].Generation != 1 {
		t.Errorf("got %+v, want only %+v", kept, second)
	}
}

func TestFreshSequencesStop(t *testing.T) {
	losses := []float64{8, 4, 3.9, 3.8, 1, 0.5}
	for _, test := range []struct {
		policy manifest.ObservationPolicy
		points int
		stop   record.StopReason
		status record.Status
	}{
		{manifest.ObservationPolicy{}, 6, record.StopSchedule, record.Accepted},
		{manifest.ObservationPolicy{Threshold: new(4.0)}, 2, record.StopTarget, record.Accepted},
		{manifest.ObservationPolicy{Threshold: new(7.0), Direction: manifest.AtLeast}, 1, record.StopTarget, record.Accepted},
		{manifest.ObservationPolicy{Threshold: new(0.1)}, 6, record.StopSchedule, record.Failed},
		{manifest.ObservationPolicy{Patience: 2, MinImprovement: 0.5}, 4, record.StopPatience, record.Accepted},
		{manifest.ObservationPolicy{MaxObservations: 3}, 3, record.StopMaxObservations, record.Accepted},
		{manifest.ObservationPolicy{MaxActiveTime: 1500 * time.Millisecond}, 2, record.StopMaxActiveTime, record.Accepted},
	} {
		test.policy.Metric = "loss"
		attempts := newWorld(&test.policy, len(losses)).build(t, test.status, test.points, test.points, losses...)
		if last := attempts[len(attempts)-1].Point; last.StopReason != test.stop || *last.CumulativeTimeNS != int64(test.points)*int64(time.Second) {
			t.Errorf("%+v ended with %+v, want %s", test.policy, last, test.stop)
		}
	}
}

func TestATighterTargetExtendsATrajectoryAndARetryStartsAnother(t *testing.T) {
	policy := &manifest.ObservationPolicy{Metric: "loss", Threshold: new(4.0)}
	w := newWorld(policy, 3)
	short := w.build(t, record.Accepted, 2, 2, 8, 4)
	policy.Threshold = new(1.0)
	long := w.build(t, record.Failed, 1, 1, 2)
	if len(long) != 3 || long[2].Point.Trajectory != short[0].Point.Trajectory || long[1].Point.StopReason != "" {
		t.Errorf("the trajectory was not extended: %+v", long)
	}
	w.brief.Retry = true
	both := w.build(t, record.Accepted, 2, 2, 6, 1)
	if len(both) != 5 || both[3].Point.Trajectory == long[0].Point.Trajectory || both[3].Retry != 1 || both[4].Point.Number != 1 {
		t.Errorf("want the failed trajectory and a new one: %v", retries(both))
	}
}

func TestReferenceCasesCompareWithinTolerance(t *testing.T) {
	known := &manifest.ReferenceCase{
		ExpectedMetrics: json.RawMessage(`{"a":100,"b":[1,2],"c":{"$mw":"nan"}}`), ExpectedVerdict: "reached", Tolerance: manifest.Tolerance{Relative: 0.01},
	}
	near := &record.Evaluation{Verdict: record.Reached, Metrics: json.RawMessage(`{"a":100.5,"b":[1.0,2.0],"c":{"$mw":"nan"},"d":0}`)}
	if faults := judge.Compare(known, near); faults != nil {
		t.Errorf("faults: %v", faults)
	}
	far := &record.Evaluation{Verdict: record.Invalid, Metrics: json.RawMessage(`{"a":102.0,"b":[1.0]}`)}
	if faults := judge.Compare(known, far); len(faults) != 4 {
		t.Errorf("want a fault for the verdict and for each metric: %v", faults)
	}
}
