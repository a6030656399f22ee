package judge

import (
	"encoding/binary"
	"slices"

	"metewand/graph"
	"metewand/rules/action"
	"metewand/rules/manifest"
	"metewand/rules/record"
)

// A try is one go at a slot: a measurement and its evaluation, or a trajectory.
type try struct {
	slot     *Slot
	status   record.Status
	needs    []Need
	attempts []record.Attempt
	actions  []*record.Action
	// decisive is the action that a retry of a failed try repeats.
	decisive                  *record.Action
	measurements, evaluations int
}

func (t *try) walk() {
	switch brief := t.slot.brief; {
	case brief.Blocker != nil:
		t.blocked(brief.Blocker)
	case brief.Binding == nil:
		t.oneShot()
	case brief.Binding.Delivery == manifest.FreshSequence:
		t.freshSequence()
	default:
		t.buffered()
	}
}

func (t *try) blocked(blocker *record.Action) {
	attempt := t.attempt(nil, nil)
	attempt.Blocker = blocker.ID
	if blocker.Failure != nil {
		message := t.slot.brief.Subject + " failed: " + blocker.Failure.Message
		attempt.Status = record.Failed
		attempt.Failure = &record.Failure{Cause: record.DependencyFailed, Message: message, Traceback: blocker.Failure.Traceback}
	} else {
		// All the slots of a candidate share one attempt.
		attempt = record.Attempt{Place: t.slot.Candidate.Slot(0, 0).Place(), Status: record.Excluded, Exclusion: blocker.Exclusion, Blocker: blocker.ID}
	}
	t.attempts, t.status = []record.Attempt{attempt}, attempt.Status
}

func (t *try) oneShot() {
	measurement := t.measurement(Need{Key: t.slot.key})
	if measurement == nil {
		return
	}
	attempt, judged := t.observe(measurement, measurement.Output)
	if !judged {
		return
	}
	if attempt.Failure == nil && t.actions[1].Evaluation.Verdict == record.NotReached {
		t.fail(&attempt, measurement, &record.Failure{Cause: record.TargetNotReached, Message: "the result is valid, but misses the completion target"})
	}
	t.attempts, t.status = []record.Attempt{attempt}, attempt.Status
}

// measurement returns the needed measurement, or notes the need and returns nil.
func (t *try) measurement(need Need) *record.Action {
	need.Kind = record.Execute
	found := t.lookUp(need)
	if found != nil {
		t.measurements++
	}
	return found
}

func (t *try) lookUp(need Need) *record.Action {
	found := t.slot.known.get(need.Key)
	if found == nil {
		need.Fresh = slices.Contains(t.slot.again, need.Key)
		t.needs = append(t.needs, need)
	} else {
		t.actions = append(t.actions, found)
	}
	return found
}

// observe returns the attempt for one result of a measurement, which fails if
// either action did or the result is invalid. It reports false while the
// evaluation is still needed.
func (t *try) observe(measurement *record.Action, result graph.Tree) (record.Attempt, bool) {
	if measurement.Failure != nil {
		attempt := t.attempt(measurement, nil)
		t.fail(&attempt, measurement, measurement.Failure)
		return attempt, true
	}
	evaluation := t.lookUp(Need{Kind: record.Evaluate, Key: action.EvaluateKey(t.slot.brief.Evaluate, result), Result: result})
	if evaluation == nil {
		return record.Attempt{}, false
	}
	t.evaluations++
	attempt := t.attempt(measurement, evaluation)
	switch {
	case evaluation.Failure != nil:
		t.fail(&attempt, evaluation, evaluation.Failure)
	case evaluation.Evaluation.Verdict == record.Invalid:
		t.fail(&attempt, measurement, &record.Failure{Cause: record.InvalidResult, Message: "the evaluator judged the result invalid"})
	}
	return attempt, true
}

func (t *try) attempt(measurement, evaluation *record.Action) record.Attempt {
	attempt := record.Attempt{Place: t.slot.Place(), Generation: t.slot.generation, Retry: t.slot.retry, Status: record.Accepted}
	if measurement != nil {
		attempt.Measurement = measurement.ID
	}
	if evaluation != nil {
		attempt.Evaluation = evaluation.ID
	}
	return attempt
}

func (t *try) fail(attempt *record.Attempt, decisive *record.Action, failure *record.Failure) {
	attempt.Status, attempt.Failure = record.Failed, failure
	if t.decisive == nil {
		t.decisive = decisive
	}
}

// identify derives an attempt's identity from its content, so that undoing an
// edit brings back the very attempts that were there before.
func identify(attempt *record.Attempt) {
	var room [256]byte
	content := room[:0]
	for _, id := range []graph.ID{attempt.Slot, attempt.Measurement, attempt.Evaluation, attempt.Blocker} {
		content = append(content, id.Digest[:]...)
	}
	content = binary.AppendUvarint(content, uint64(attempt.Generation))
	content = binary.AppendUvarint(content, uint64(attempt.Retry))
	content = append(content, attempt.Status...)
	if attempt.Failure != nil {
		content = append(append(content, 0), attempt.Failure.Message...)
	}
	if point := attempt.Point; point != nil {
		content = append(append(content, 0), point.Trajectory.Digest[:]...)
		content = binary.AppendUvarint(content, uint64(point.Number))
		if point.CumulativeTimeNS != nil {
			content = binary.AppendVarint(content, *point.CumulativeTimeNS)
		}
		content = append(content, point.StopReason...)
	}
	attempt.ID = graph.NewID(record.AttemptKind, content)
}
