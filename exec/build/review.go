package build

import (
	"context"
	"slices"

	"metewand/rules/record"
)

// review takes tasks as far as they go without a new measurement, and returns those that need one.
func (e *experiment) review(ctx context.Context, tasks []*task) (unmeasured []*task, err error) {
	if err := e.takeMeasurements(tasks); err != nil {
		return nil, err
	}
	if slices.ContainsFunc(tasks, func(t *task) bool { return t.tampered }) {
		err = errTampered
	} else {
		err = e.judge(ctx, tasks)
	}
	for _, t := range tasks {
		e.enter(t)
	}
	if e.FailFast && slices.ContainsFunc(tasks, e.justFailed) {
		return nil, errFailedFast
	}
	if err != nil {
		return nil, err
	}
	for _, t := range tasks {
		if !t.needsMeasuring() || t.candidate.group.unavailable.Load() {
			continue
		}
		switch err := e.equip(ctx, t.candidate); {
		case err == nil:
			unmeasured = append(unmeasured, t)
		case e.progress.setAside(err) == nil:
			t.candidate.group.unavailable.Store(true)
		default:
			return nil, err
		}
	}
	return unmeasured, nil
}

// justFailed reports whether a slot failed through something that this build ran.
func (e *experiment) justFailed(t *task) bool {
	blocker := t.candidate.bench.brief.Blocker
	return t.Status() == record.Failed && (slices.ContainsFunc(t.Actions(), e.finder.fresh) || (blocker != nil && e.finder.fresh(blocker)))
}
