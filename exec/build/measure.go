package build

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"metewand/exec/worker"
	"metewand/rules/manifest"
	"metewand/rules/record"
)

// measure takes the measurement that a task needs. It leaves all work on the
// result to the next review, since other seats' clocks may be running.
func (e *experiment) measure(ctx context.Context, t *task, seat int) error {
	c, need := t.candidate, t.Needs()[0]
	job := new(*c.bench.job)
	job.Seat, job.Seed, job.Control = seat, new(t.Seed.Value()), need.Control
	measured := e.ledger.newAction(c.execute, need.Key)
	if err := e.ledger.started(t, measured); err != nil {
		return err
	}
	outcome, err := e.pool.Measure(ctx, job)
	if errors.Is(err, worker.ErrSuspended) {
		// The time is spoilt, and another build may have taken over meanwhile.
		return errYield
	}
	if err != nil {
		return fmt.Errorf("measuring %s: %w", job.Owner, err)
	}
	measured.Elapsed = time.Since(measured.StartedAt)
	t.measured, t.outcome = measured, outcome
	t.tampered = !intact(c.group.stage.visible, c.group.stage.prepared)
	return nil
}

// takeMeasurements records the tasks' new measurements, and supplies them.
func (e *experiment) takeMeasurements(tasks []*task) error {
	for _, t := range tasks {
		if t.outcome == nil {
			continue
		}
		outcome, measured := t.outcome, t.measured
		t.outcome, t.measured = nil, nil
		if err := errors.Join(e.takeMeasurement(t.candidate, measured, outcome), outcome.Release()); err != nil {
			return err
		}
		if t.tampered {
			markTampered(measured)
		}
		measured.MadeFrom = contents(t.candidate.bench.compiled)
		if measured.Failure != nil {
			measured.Output, measured.Measurement.Trace = nil, nil
			measured.MadeFrom = contents(t.candidate.group.stage.prepared, t.candidate.bench.compiled)
		}
		if err := e.ledger.addRun(t.candidate.execute, measured); err != nil {
			return err
		}
		t.Supply(measured)
	}
	return nil
}

func (e *experiment) takeMeasurement(c *candidate, measured *record.Action, outcome *worker.Outcome) error {
	role, shape := c.execute.role, e.Definition.Problem.Result
	m := outcome.Measurement
	measured.Measurement = m
	m.DatasetContent, m.CodeDigest, m.EnvironmentID = c.group.stage.whole.content(), role.program.CodeDigest, role.program.EnvironmentID
	m.Guarantee, m.Missing = e.guarantee(c, m)
	if binding := c.bench.brief.Binding; binding != nil {
		m.InstrumentedScope = binding.InstrumentedScope
	}
	if err := e.takeOutcome(role, measured, outcome); err != nil {
		return err
	}
	if err := e.takeValue(role, measured, outcome.Output, shape, "the result"); err != nil {
		return err
	}
	for _, point := range outcome.Trace {
		kept := record.TracePoint{Index: point.Index, TimeNS: point.TimeNS, Provisional: point.Provisional}
		if point.Snapshot != nil && measured.Failure == nil {
			var err error
			kept.Snapshot, err = e.capture(role, *point.Snapshot, shape)
			if measured.Failure, err = blame(err, record.MalformedResult, fmt.Sprintf("the snapshot at index %d", point.Index)); err != nil {
				return err
			}
		}
		m.Trace = append(m.Trace, kept)
	}
	return nil
}

// guarantee returns the strongest claim that a measurement has earned. Where
// the manifest aims higher than development, it also says what is missing.
func (e *experiment) guarantee(c *candidate, m *record.Measurement) (record.Guarantee, []string) {
	method, sandboxed := c.execute.role, e.policy.Isolation == manifest.IsolationSandbox
	missing := slices.Clone(e.policy.Unenforced)
	for _, name := range slices.Sorted(maps.Keys(m.Controls)) {
		// A worker can turn out unfit for what the machine could do.
		if !m.Controls[name].Enforced && e.policy.Controls[name].Enforced {
			missing = append(missing, strings.ReplaceAll(name, "_", "-")+": it could not be applied to this worker")
		}
	}
	switch locked := method.program.Locked; {
	case !locked && method.worker.Environment.Kind != manifest.Local:
		return record.Development, append(missing, "the environment was not verified against metewand.lock: run `metewand lock`")
	case !locked && sandboxed:
		return record.Development, append(missing, "a local environment cannot be locked: use uv, pixi, renv, nix or apptainer")
	case !locked:
		return record.Development, missing
	case !sandboxed:
		return record.Locked, append(missing, "the execution policy lacks `isolation: sandbox`")
	case len(missing) > 0 || !e.policy.Isolated():
		return record.Locked, missing
	}
	return record.Isolated, nil
}
