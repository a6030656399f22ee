package build

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"metewand/exec/evidence"
	"metewand/graph"
	"metewand/rules/action"
	"metewand/rules/diag"
	"metewand/rules/manifest"
	"metewand/rules/record"
)

// Forecast says what [Run] would run, and why. It makes the same look-ups, but
// starts no worker and leaves the evidence as it is.
func Forecast(ctx context.Context, options Options) (*record.Forecast, diag.List, error) {
	return foresee(options, func(b *builder) error { return b.within(ctx, b.buildSelection) })
}

func foresee(options Options, work func(*builder) error) (*record.Forecast, diag.List, error) {
	b := newBuilder(options, forecasting)
	b.forecast = newForecast()
	err := work(b)
	return b.forecast.result(b.progress.result().Slots), slices.Clone(b.progress.diagnostics), err
}

// A forecast collects the actions that would run. Its methods that a build also reaches do nothing on nil.
type forecast struct {
	mu          sync.Mutex
	steps       map[stepKey]*record.Step
	nodes       map[graph.Key]bool
	misses      map[*basis][]string
	unestimated int

	// past describes the experiment in hand as it was last built.
	past past
}

func newForecast() *forecast {
	return &forecast{steps: map[stepKey]*record.Step{}, nodes: map[graph.Key]bool{}, misses: map[*basis][]string{}}
}

type stepKey struct {
	experiment, subject string
	kind                record.Kind
	atMost              bool
}

func (f *forecast) learnPast(states []evidence.CandidateState) {
	if f == nil {
		return
	}
	f.past = newPast(states)
}

// typicalTimes returns the mean time of each method's measurements.
func typicalTimes(states []evidence.CandidateState) map[string]time.Duration {
	typical, counts := map[string]time.Duration{}, map[string]time.Duration{}
	for _, state := range states {
		if state.MeanElapsed > 0 {
			typical[state.Implementation] += state.MeanElapsed
			counts[state.Implementation]++
		}
	}
	for method, count := range counts {
		typical[method] /= count
	}
	return typical
}

// add is called with the lock held. Each is the time of one action, or zero where that is unknown.
func (f *forecast) add(key stepKey, count int, each time.Duration, reasons []string) {
	if count == 0 {
		return
	}
	step := f.steps[key]
	if step == nil {
		step = &record.Step{Experiment: key.experiment, Kind: key.kind, Subject: key.subject, AtMost: key.atMost}
		f.steps[key] = step
	}
	step.Count += count
	step.Estimate += each * time.Duration(count)
	if each == 0 && key.kind == record.Execute {
		f.unestimated += count
	}
	const mostReasons = 6
	for _, reason := range reasons {
		switch {
		case slices.Contains(step.Reasons, reason), len(step.Reasons) > mostReasons:
		case len(step.Reasons) == mostReasons:
			step.Reasons = append(step.Reasons, "more")
		default:
			step.Reasons = append(step.Reasons, reason)
		}
	}
}

func (f *forecast) addNode(experiment string, n *node, reasons []string) {
	if f == nil {
		return
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if !f.nodes[n.key] && !n.rule.internal {
		f.nodes[n.key] = true
		_, subject, _ := strings.Cut(string(n.rule.role.name), " ")
		f.add(stepKey{experiment: experiment, subject: subject, kind: record.Kind(n.rule.recipe.Kind)}, 1, 0, reasons)
	}
}

// addBlocked counts a candidate whose keys cannot be known until a node has run.
func (f *forecast) addBlocked(ctx context.Context, e *experiment, c *candidate, missing *node) {
	if f == nil {
		return
	}
	f.mu.Lock()
	reasons := f.reasons(e, c)
	f.mu.Unlock()
	f.addNode(e.name, missing, pick(reasons, missing.rule.role.name))
	points := e.mostPoints(c)
	f.mu.Lock()
	defer f.mu.Unlock()
	slots := e.Definition.ImplementationRepetitions * e.Definition.MeasurementRepetitions
	f.addMeasurements(ctx, e, c, reasons, slots*points, points > 1 || c.before != nil)
}

func (f *forecast) addTasks(ctx context.Context, e *experiment, tasks []*task) {
	f.mu.Lock()
	defer f.mu.Unlock()
	reasons := map[*candidate][]reason{}
	for _, t := range tasks {
		c := t.candidate
		if t.Status() != record.Pending {
			attempts, _ := t.Outcome()
			e.progress.settled(t, attempts)
			continue
		}
		if reasons[c] == nil {
			reasons[c] = f.reasons(e, c)
		}
		if t.needsMeasuring() {
			f.addMeasurements(ctx, e, c, reasons[c], t.Remaining(), t.Remaining() > 1)
			continue
		}
		evaluations := stepKey{experiment: e.name, subject: e.Definition.Problem.Name, kind: record.Evaluate}
		f.add(evaluations, len(t.Needs()), 0, pick(reasons[c], c.group.evaluate.role.name))
		f.addMeasurements(ctx, e, c, reasons[c], t.Remaining(), true)
	}
}

func (f *forecast) addMeasurements(ctx context.Context, e *experiment, c *candidate, reasons []reason, count int, atMost bool) {
	if count == 0 {
		return
	}
	misses, asked := f.misses[c.basis]
	if !asked {
		misses = e.remote.misses(ctx, e, c)
		f.misses[c.basis] = misses
	}
	method := c.Implementation.Definition.Name
	each := cmp.Or(c.elapsed, e.typical[method])
	f.add(stepKey{e.name, method, record.Execute, atMost}, count, each, append(pick(reasons, action.NewRole(record.Execute, method)), misses...))
	f.add(stepKey{e.name, e.Definition.Problem.Name, record.Evaluate, true}, count, 0, []string{"new measurements may have new results"})
}

func (f *forecast) result(slots record.SlotCounts) *record.Forecast {
	result := &record.Forecast{Slots: slots, Steps: []record.Step{}, Unestimated: f.unestimated}
	for _, step := range f.steps {
		result.Steps, result.Estimate = append(result.Steps, *step), result.Estimate+step.Estimate
	}
	slices.SortFunc(result.Steps, func(a, b record.Step) int {
		return cmp.Or(cmp.Compare(a.Experiment, b.Experiment), slices.Index(record.Kinds(), a.Kind)-slices.Index(record.Kinds(), b.Kind),
			cmp.Compare(a.Subject, b.Subject), b.Count-a.Count, slices.Compare(a.Reasons, b.Reasons))
	})
	return result
}

func (f *forecast) addReferenceCase(problem *manifest.Problem) {
	if f == nil {
		return
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.add(stepKey{subject: problem.Name, kind: record.Evaluate}, 1, 0, []string{"a reference case has not been judged by this evaluator"})
}
