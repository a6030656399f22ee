package judge

import (
	"cmp"
	"fmt"
	"math"

	"metewand/graph"
	"metewand/rules/action"
	"metewand/rules/manifest"
	"metewand/rules/record"
	"metewand/rules/value"
)

func (t *try) freshSequence() {
	policy, controls := t.slot.brief.Policy, t.slot.brief.Binding.Controls
	course := newCourse(policy)
	var first graph.ID
	var active int64
	for number, control := range controls {
		measurement := t.measurement(Need{Key: action.PointKey(t.slot.key, control, first), Control: control})
		if measurement == nil {
			return
		}
		if number == 0 {
			first = measurement.ID
		}
		attempt, judged := t.observe(measurement, measurement.Output)
		if !judged {
			return
		}
		attempt.Point = &record.Point{Trajectory: t.trajectory(first), Number: number, Control: control}
		if wall := measurement.Measurement.WallTimeNS; wall != nil {
			active += *wall
			attempt.Point.CumulativeTimeNS = new(active)
		}
		t.attempts = append(t.attempts, attempt)

		stop := course.add(&attempt, t.actions[len(t.actions)-1])
		switch {
		case stop != "":
		case number+1 == policy.MaxObservations:
			stop = record.StopMaxObservations
		case policy.MaxActiveTime > 0 && active >= policy.MaxActiveTime.Nanoseconds():
			stop = record.StopMaxActiveTime
		case number+1 == len(controls):
			stop = record.StopSchedule
		default:
			continue
		}
		t.conclude(stop, course, measurement)
		return
	}
}

// buffered judges every snapshot and the final result. The method has already
// run, so meeting the target hides none of them.
func (t *try) buffered() {
	measurement := t.measurement(Need{Key: t.slot.key})
	if measurement == nil {
		return
	}
	var attempts []record.Attempt
	var evaluations []*record.Action
	for _, observation := range t.observations(measurement) {
		if attempt, judged := t.observe(measurement, observation.result); judged {
			attempt.Point = &observation.Point
			attempts, evaluations = append(attempts, attempt), append(evaluations, t.actions[len(t.actions)-1])
		}
	}
	if len(t.needs) > 0 {
		return
	}
	course := newCourse(t.slot.brief.Policy)
	stop := cmp.Or(measurement.Measurement.TraceStop, record.StopCompleted)
	for i := range attempts {
		t.attempts = append(t.attempts, attempts[i])
		if course.add(&attempts[i], evaluations[i]) == record.StopPatience {
			stop = record.StopPatience
			break
		}
	}
	switch {
	case course.failed:
		stop = record.StopFailure
	case course.reached:
		stop = record.StopTarget
	}
	t.conclude(stop, course, measurement)
}

type observation struct {
	record.Point
	result graph.Tree
}

func (t *try) observations(measurement *record.Action) (all []observation) {
	trajectory, limit := t.trajectory(measurement.ID), t.slot.brief.Policy.MaxObservations
	add := func(result graph.Tree, trace *int, time *int64) {
		all = append(all, observation{record.Point{Trajectory: trajectory, Number: len(all), Trace: trace, CumulativeTimeNS: time}, result})
	}
	for position, point := range measurement.Measurement.Trace {
		if len(point.Snapshot) > 0 && measurement.Failure == nil && len(all)+1 != limit {
			add(point.Snapshot, new(position), nil)
		}
	}
	add(measurement.Output, nil, measurement.Measurement.WallTimeNS)
	return all
}

func (t *try) trajectory(first graph.ID) graph.ID {
	return graph.NewID(record.TrajectoryKind, fmt.Appendf(nil, `{"first":%q,"slot":%q}`, first, t.slot.ID))
}

// conclude ends a trajectory at its latest point.
func (t *try) conclude(stop record.StopReason, course *course, measurement *record.Action) {
	last := &t.attempts[len(t.attempts)-1]
	last.Point.StopReason = stop
	t.status = record.Accepted
	switch {
	case course.failed:
		t.status = record.Failed
	case course.policy.Threshold != nil && !course.reached:
		t.status, t.decisive = record.Failed, nil
		t.fail(last, measurement, &record.Failure{Cause: record.TargetNotReached, Message: course.shortfall(stop)})
	}
}

// A course follows the policy's metric along a trajectory.
type course struct {
	policy *manifest.ObservationPolicy
	// sign turns the metric into a loss, of which less is better.
	sign            float64
	best            float64
	stalled         int
	reached, failed bool
}

func newCourse(policy *manifest.ObservationPolicy) *course {
	c := &course{policy: policy, sign: 1, best: math.Inf(1)}
	if policy.Direction == manifest.AtLeast {
		c.sign = -1
	}
	return c
}

// add takes the next point, and returns the reason to stop there that its outcome gives, if any.
func (c *course) add(attempt *record.Attempt, evaluation *record.Action) record.StopReason {
	if attempt.Failure != nil {
		c.failed = true
		return record.StopFailure
	}
	loss := c.sign * metric(evaluation.Evaluation, c.policy.Metric)
	if gain := c.best - loss; gain > 0 && gain >= c.policy.MinImprovement {
		c.stalled = 0
	} else {
		c.stalled++
	}
	if loss < c.best {
		c.best = loss
	}
	switch {
	case c.policy.Threshold != nil && loss <= c.sign**c.policy.Threshold:
		c.reached = true
		return record.StopTarget
	case c.policy.Patience > 0 && c.stalled >= c.policy.Patience:
		return record.StopPatience
	}
	return ""
}

func (c *course) shortfall(stop record.StopReason) string {
	best := "no point had a finite value"
	if !math.IsInf(c.best, 0) {
		best = fmt.Sprintf("the best was %.4g", c.sign*c.best)
	}
	return fmt.Sprintf("the trajectory ended (%s) before %s reached %g; %s", stop, c.policy.Metric, *c.policy.Threshold, best)
}

// metric returns the named metric, or NaN where it is no number.
func metric(evaluation *record.Evaluation, name string) float64 {
	metrics, err := value.Parse(evaluation.Metrics, nil)
	if field, found := metrics.Field(name); err == nil && found && (field.Kind == value.Float || field.Kind == value.Integer) {
		return field.Number
	}
	return math.NaN()
}
