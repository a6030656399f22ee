package build

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"time"

	"golang.org/x/sync/errgroup"

	"metewand/exec/worker"
	"metewand/graph"
	"metewand/rules/action"
	"metewand/rules/judge"
	"metewand/rules/manifest"
	"metewand/rules/record"
	"metewand/sdk/protocol"
)

// A bench is a candidate that has everything that comes before its measurements.
type bench struct {
	brief    judge.Brief
	compiled *node
	// inputs and marks go into the settlement of each slot.
	inputs graph.Key
	marks  []graph.Digest
	// job is made when a measurement is first needed, since only then must the data be on disk.
	job *worker.Job
}

// stageWindow settles the untimed actions of some groups, side by side.
func (e *experiment) stageWindow(ctx context.Context, window []*group) error {
	e.nodes.forget()
	staging, ctx := errgroup.WithContext(ctx)
	for _, g := range window {
		staging.Go(func() error { return e.progress.setAside(e.stageGroup(ctx, g)) })
	}
	return staging.Wait()
}

func (e *experiment) stageGroup(ctx context.Context, g *group) error {
	lineage, err := e.materialize(ctx, g.Dataset)
	if err != nil {
		return err
	}
	if g.stage, err = e.stage(ctx, lineage, g.Problem); err != nil {
		return err
	}
	if err := e.reopenOnOtherData(g); err != nil {
		return err
	}
	staging, ctx := errgroup.WithContext(ctx)
	staging.SetLimit(e.Jobs)
	for _, c := range g.candidates {
		if c.open {
			staging.Go(func() error { return e.stageCandidate(ctx, c) })
		}
	}
	return staging.Wait()
}

// reopenOnOtherData reopens the settled candidates of a group whose data has
// since been made again with other bytes, so that a comparison has one dataset.
func (e *experiment) reopenOnOtherData(g *group) error {
	if g.stage.blocked() {
		return nil
	}
	inputs := g.stage.evaluatorData().Key()
	var stale []graph.ID
	for _, c := range g.candidates {
		if c.before == nil || c.stale || !onOtherData(c.before, inputs) {
			continue
		}
		if !c.open {
			e.progress.uncount(c.before)
		}
		c.open, c.stale, stale = true, true, append(stale, c.ID)
	}
	for _, state := range g.unselected {
		if onOtherData(state, inputs) {
			stale = append(stale, state.ID)
		}
	}
	if len(stale) == 0 || e.purpose == forecasting {
		return nil
	}
	return e.ledger.turn.Reopen(stale)
}

func (e *experiment) stageCandidate(ctx context.Context, c *candidate) error {
	path, compiled, err := e.methodNodes(ctx, c)
	if err != nil {
		return err
	}
	last := path[len(path)-1]
	if c.path = path; last.action == nil {
		e.forecast.addBlocked(ctx, e, c, last)
		return nil
	}
	made := &bench{compiled: compiled, brief: judge.Brief{
		Policy: e.Definition.ObservationPolicy, Binding: e.Definition.ObservationPolicy.Binding(c.Implementation.Definition.Name),
		Fresh: e.finder.fresh, Retry: e.Retry, Remeasure: e.Remeasure,
		Holds: func(stored *record.Action) bool { return e.stands(c, path, stored) },
	}}
	for _, n := range path {
		made.brief.Dependencies = append(made.brief.Dependencies, n.action)
		made.marks = n.rule.role.appendMark(made.marks, n.action)
	}
	if data := c.group.stage; !data.blocked() {
		made.inputs = data.evaluatorData().Key()
		made.brief.Evaluate = action.EvaluateInputs(c.group.evaluate.key, data.evaluatorData())
	}
	if last.blocks() {
		made.brief.Blocker, made.brief.Subject = last.action, last.subject
		e.progress.failedNode(last)
	} else {
		made.brief.Execute = action.ExecuteInputs(c.execute.key, c.group.stage.methodData(), compiled.content())
	}
	c.bench = made
	return nil
}

// methodNodes extends the path of a candidate's data by its applicability and
// its compilation, as far as nothing blocks.
func (e *experiment) methodNodes(ctx context.Context, c *candidate) (path []*node, compiled *node, err error) {
	data := c.group.stage
	path = slices.Clone(data.path)
	if c.applicable != nil && !data.blocked() {
		answer, err := e.nodes.settle(ctx, e.applicableNode(c.applicable, data, c.Candidate))
		if err != nil {
			return nil, nil, err
		}
		path = append(path, answer)
	}
	method := c.Implementation.Definition
	if rule := e.cast.compileRule(method, e.policy.Platform); rule != nil && !path[len(path)-1].blocks() {
		if compiled, err = e.nodes.settle(ctx, e.compileNode(rule)); err != nil {
			return nil, nil, err
		}
		path = append(path, compiled)
	}
	return path, compiled, nil
}

// stands reports whether a stored action of a candidate, or of a node on its path, would come out the same today.
func (e *experiment) stands(c *candidate, path []*node, stored *record.Action) bool {
	switch stored.Kind {
	case record.Execute:
		return e.holds(c.execute.role, stored) && e.withinTimeout(stored)
	case record.Evaluate:
		return e.holds(c.group.evaluate.role, stored)
	default:
		return slices.ContainsFunc(path, func(n *node) bool { return n.key == stored.Key && e.holds(n.rule.role, stored) })
	}
}

// holds reports whether what an action loaded is unchanged, and so is any deadline that it hit.
func (b *builder) holds(role *role, stored *record.Action) bool {
	if failure := stored.Failure; failure != nil && failure.Cause == record.Deadline && !isDeadline(b.Manifest.WorkerTimeouts, failure) {
		return false
	}
	changes := role.changes(stored.Footprint)
	if len(changes) > 0 && (b.assistant != nil || b.coordinator != nil && b.finder.fresh(stored)) {
		b.doubts.add(changes)
	}
	return len(changes) == 0
}

// isDeadline reports whether the phase that a failure names still has the limit that it hit.
func isDeadline(limits manifest.WorkerTimeouts, failure *record.Failure) bool {
	today := map[string]time.Duration{
		"hello": limits.Hello, "reset": limits.Reset, "shutdown": limits.Shutdown, "materialize": limits.Materialize,
		"prepare": limits.Prepare, "execute": limits.Execute, "evaluate": limits.Evaluate,
	}
	return failure.Limit == today[worker.MissedPhase(failure)]
}

// withinTimeout rules out a measurement that hit another timeout than today's, or that today's would have ended.
func (e *experiment) withinTimeout(stored *record.Action) bool {
	timeout, measured := e.policy.Timeout, stored.Measurement
	if stored.Failure != nil && stored.Failure.Cause == record.Timeout {
		return stored.Failure.Limit == timeout
	}
	if timeout == 0 || string(measured.Controls[action.TimeoutControl].Requested) == strconv.FormatInt(timeout.Nanoseconds(), 10) {
		return true
	}
	took := measured.WallTimeNS
	if took == nil {
		took = measured.ImplementationTimeNS
	}
	if took == nil {
		return stored.Elapsed <= timeout
	}
	return *took <= timeout.Nanoseconds()
}

// equip puts a candidate's data and program on disk, for its measurements.
func (e *experiment) equip(ctx context.Context, c *candidate) error {
	if c.bench.job != nil {
		return nil
	}
	data := c.group.stage
	job := &worker.Job{Policy: e.policy, Owner: c.Implementation.Definition.Name, Inputs: methodInputs(c.Candidate)}
	job.Shape = e.Definition.Problem.Result.Outline()
	var compiledDir string
	var errs [3]error
	job.DatasetDir, errs[0] = e.nodes.dir(ctx, data.visible)
	if errs[0] == nil {
		job.ProblemDir, errs[1] = e.nodes.dir(ctx, data.prepared)
		compiledDir, errs[2] = e.nodes.dir(ctx, c.bench.compiled)
	}
	err := errors.Join(errs[:]...)
	if err != nil {
		return err
	}
	if job.Program, err = c.execute.role.launchWith(ctx, compiledDir); err != nil {
		return err
	}
	if binding := c.bench.brief.Binding; binding != nil && binding.Delivery == manifest.BufferedProfile {
		job.Trace = tracePlan(action.NewTrace(c.bench.brief.Policy, binding))
	}
	c.bench.job = job
	return nil
}

func tracePlan(trace action.Trace) *protocol.TracePlan {
	plan := &protocol.TracePlan{
		Every: trace.Checks.Every, Indices: trace.Checks.Indices, MaxPoints: int64(trace.MaxPoints),
		MaxSnapshots: int64(trace.MaxSnapshots), MaxBytes: trace.MaxBytes, MaxTimeNS: trace.MaxTime.Nanoseconds(),
	}
	if trace.Threshold != nil {
		plan.Target = &protocol.Target{Metric: trace.Metric, Direction: trace.Direction, Threshold: *trace.Threshold}
	}
	return plan
}
