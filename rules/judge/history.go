package judge

import (
	"cmp"
	"maps"
	"slices"

	"metewand/graph"
	"metewand/rules/action"
	"metewand/rules/record"
)

// A history is a slot's past attempts, seen from today's keys.
type history struct {
	slot    *Slot
	actions map[graph.ID]*record.Action
	// firsts maps each trajectory that still stands to the measurement that began it.
	firsts map[graph.ID]graph.ID
}

// resume takes up the latest try that still stands. Its measurements are the
// slot's, whatever others a cache may hold for the same keys.
func (s *Slot) resume(past []record.PastAttempt, actions map[graph.ID]*record.Action) {
	h := history{slot: s, actions: actions, firsts: map[graph.ID]graph.ID{}}
	var standing, interrupted []record.Attempt
	for _, attempt := range past {
		switch {
		case attempt.Status == record.Interrupted:
			interrupted = append(interrupted, attempt.Attempt)
		case h.stands(&attempt.Attempt):
			standing = append(standing, attempt.Attempt)
		}
	}
	if len(standing) > 0 {
		slices.SortStableFunc(standing, compareTries)
		h.takeUp(standing)
	}
	for _, attempt := range interrupted {
		if attempt.Generation >= s.generation && h.awaited(attempt.Key) {
			s.earlier = append(s.earlier, attempt)
		}
	}
}

func compareTries(a, b record.Attempt) int {
	return cmp.Or(a.Generation-b.Generation, a.Retry-b.Retry)
}

func (h *history) takeUp(standing []record.Attempt) {
	s, latest := h.slot, standing[len(standing)-1]
	s.generation, s.retry = latest.Generation, latest.Retry
	if !latest.Blocker.IsZero() && (s.brief.Blocker == nil || s.brief.Blocker.ID != latest.Blocker) {
		s.retry++ // what blocked the slot has been retried since
	}
	earlier := map[[2]int]record.Attempt{} // the last version of each point of each retry
	for _, attempt := range standing {
		evaluation, judged := h.evaluation(&attempt)
		switch {
		case attempt.Generation != s.generation:
		case attempt.Retry < s.retry && judged:
			// A try is retried only after it fails, so it did not end where another target once stopped it.
			at := [2]int{attempt.Retry, pointNumber(&attempt)}
			if _, known := earlier[at]; !known || attempt.Status != record.Accepted || attempt.Point == nil || attempt.Point.StopReason == "" {
				earlier[at] = attempt
			}
		case attempt.Retry == s.retry && attempt.Blocker.IsZero():
			s.known.put(h.actions[attempt.Measurement])
			if evaluation != nil {
				s.known.put(evaluation)
			}
		}
	}
	s.earlier = slices.SortedFunc(maps.Values(earlier), func(a, b record.Attempt) int {
		return cmp.Or(a.Retry-b.Retry, pointNumber(&a)-pointNumber(&b))
	})
}

func pointNumber(attempt *record.Attempt) int {
	if attempt.Point == nil {
		return 0
	}
	return attempt.Point.Number
}

// stands reports whether an attempt's measurement, or the failure that
// prevented one, is still what the slot asks for.
func (h *history) stands(attempt *record.Attempt) bool {
	s := h.slot
	if blocker := h.actions[attempt.Blocker]; blocker != nil {
		return blocker.Failure != nil && slices.ContainsFunc(s.brief.Dependencies, func(dependency *record.Action) bool {
			return dependency.Key == blocker.Key
		}) && s.brief.Holds(blocker)
	}
	measurement := h.actions[attempt.Measurement]
	if measurement == nil || s.brief.Blocker != nil || (attempt.Point == nil) != (s.brief.Binding == nil) {
		return false
	}
	key := s.firstKey()
	if s.fresh() && attempt.Point.Number > 0 {
		first, found := h.firsts[attempt.Point.Trajectory]
		if !found {
			return false
		}
		key = action.PointKey(s.key, attempt.Point.Control, first)
	}
	if measurement.Key != key || !s.brief.Holds(measurement) {
		return false
	}
	if s.fresh() && attempt.Point.Number == 0 {
		h.firsts[attempt.Point.Trajectory] = measurement.ID
	}
	return true
}

// evaluation returns a standing attempt's evaluation if that stands too. It
// reports false for an attempt that has one that does not.
func (h *history) evaluation(attempt *record.Attempt) (*record.Action, bool) {
	if attempt.Evaluation.IsZero() {
		return nil, true
	}
	measurement, evaluation := h.actions[attempt.Measurement], h.actions[attempt.Evaluation]
	result := measurement.Output
	if attempt.Point != nil && attempt.Point.Trace != nil {
		result = measurement.Measurement.Trace[*attempt.Point.Trace].Snapshot
	}
	brief := h.slot.brief
	if evaluation == nil || evaluation.Key != action.EvaluateKey(brief.Evaluate, result) || !brief.Holds(evaluation) {
		return nil, false
	}
	return evaluation, true
}

// awaited reports whether key is that of a measurement that the slot could ask for today.
func (h *history) awaited(key graph.Key) bool {
	s := h.slot
	if key == s.firstKey() {
		return true
	}
	for _, first := range h.firsts {
		for _, control := range s.brief.Binding.Controls {
			if key == action.PointKey(s.key, control, first) {
				return true
			}
		}
	}
	return false
}
