package build

import (
	"context"
	"reflect"
	"slices"
	"sync"
	"time"

	"metewand/graph"
	"metewand/rules/action"
	"metewand/rules/diag"
	"metewand/rules/judge"
	"metewand/rules/record"
)

// A Coordinator is a build that runs nothing itself. It says what is missing,
// hands that out in shares for [Assist], and commits what comes back.
type Coordinator struct {
	b *builder
	// conditions holds, for each experiment, its policy as the assistants' machines carry it out.
	conditions    map[string]action.Conditions
	interruptions map[graph.Digest][]Start // by slot

	mu sync.Mutex
	// uncounted holds the actions that have arrived, until a look-up takes them.
	uncounted map[uint64]struct{}
	// remade holds the keys of the untimed actions that have arrived, which supersede the evidence's.
	remade map[graph.Key]bool
}

// A Start is an assistant's note that a measurement begins.
type Start struct {
	Slot        graph.Digest `json:"slot"`
	Measurement graph.Digest `json:"measurement"`
	Key         graph.Key    `json:"key"`
	At          time.Time    `json:"at"`
	// Host and Last are for whoever reads the notes to fill in. Last marks the one after which the assistant stopped.
	Host string `json:"-"`
	Last bool   `json:"-"`
}

// Coordinate opens the stores for the length of work. The options need a Depot.
func Coordinate(ctx context.Context, options Options, work func(context.Context, *Coordinator) error) (*Result, error) {
	b := newBuilder(options, building)
	err := b.coordinate(ctx, work)
	return b.result(), err
}

// Rehearse is to [Coordinate] as [Forecast] is to [Run]. Its work may review once.
func Rehearse(ctx context.Context, options Options, work func(context.Context, *Coordinator) error) (*record.Forecast, diag.List, error) {
	return foresee(options, func(b *builder) error { return b.coordinate(ctx, work) })
}

func (b *builder) coordinate(ctx context.Context, work func(context.Context, *Coordinator) error) error {
	b.coordinator = &Coordinator{b: b, interruptions: map[graph.Digest][]Start{}, uncounted: map[uint64]struct{}{}, remade: map[graph.Key]bool{}}
	return b.within(ctx, func(ctx context.Context) error { return work(ctx, b.coordinator) })
}

// Resolve finds the code and environment of every experiment, so that what can be refused is refused before anything is queued.
func (c *Coordinator) Resolve(ctx context.Context) error {
	var parts []part
	for _, planned := range c.b.Selection.Experiments {
		parts = append(parts, (&experiment{Experiment: planned}).parts()...)
		c.b.progress.expect(planned.Definition.Name, planned.SlotCount)
	}
	return c.b.cast.resolve(ctx, parts...)
}

// Repeat replaces the options Retry and Remeasure, before the first review.
func (c *Coordinator) Repeat(retry, remeasure bool) { c.b.Retry, c.b.Remeasure = retry, remeasure }

// Refresh looks at the code and the software afresh.
func (c *Coordinator) Refresh(ctx context.Context) {
	c.b.cast.resolver.Close()
	c.b.cast = newCast(ctx, c.b)
}

// Review commits all that the stores have of the selection, and returns what they
// lack. Only a thorough review's demand may be handed out. Conditions are by experiment.
func (c *Coordinator) Review(ctx context.Context, conditions map[string]action.Conditions, thorough bool) (*Demand, error) {
	b := c.b
	if c.conditions != nil && !reflect.DeepEqual(c.conditions, conditions) {
		c.Refresh(ctx) // a cast's rules are bound to the conditions
	}
	c.conditions, b.assessment = conditions, newAssessment(thorough)
	b.progress.startOver()
	err := b.buildSelection(ctx)
	demand := b.assessment.Demand
	if b.assessment = nil; demand.Failed {
		b.progress.note("fail_fast", failedFast)
	}
	return &demand, err
}

// Receive takes in a parcel, and tells visit of its actions. Fresh ones satisfy --retry and --remeasure.
func (c *Coordinator) Receive(ctx context.Context, from Parcel, fresh bool, visit func(id graph.Digest)) error {
	b := c.b
	var outputs []graph.File
	err := b.receive(ctx, from, func(action *record.Action, novel bool) {
		if visit(action.ID.Digest); fresh {
			b.finder.noteRun(action)
		}
		c.mu.Lock()
		defer c.mu.Unlock()
		if novel {
			c.uncounted[brief(action.ID.Digest)] = struct{}{}
		}
		if !action.Kind.KeepsOutput() {
			c.remade[action.Key], outputs = true, append(outputs, action.Output...)
		}
	})
	if err == nil && b.remote != nil && b.remote.client.Writable() {
		_, err = b.Depot.FetchFiles(ctx, b.cache.Blobs(), outputs...) // the remote cache is filled from ours
	}
	return err
}

// Interrupted takes the measurements that began and never came back. The next review records them.
func (c *Coordinator) Interrupted(starts ...Start) {
	for _, start := range starts {
		c.interruptions[start.Slot] = append(c.interruptions[start.Slot], start)
	}
}

// recallInterruptions gives a task the interrupted attempts of the measurements
// that it has or needs, and reports whether one of them was its assistant's last.
func (c *Coordinator) recallInterruptions(t *task) (stopped bool) {
	for _, start := range c.interruptions[t.ID.Digest] {
		if !slices.ContainsFunc(t.Actions(), func(a *record.Action) bool { return a.Key == start.Key && a.ID.Digest != start.Measurement }) &&
			(!t.needsMeasuring() || t.Needs()[0].Key != start.Key) {
			continue
		}
		attempt := t.Started(judge.Need{Key: start.Key})
		attempt.Status, attempt.Host, attempt.StartedAt = record.Interrupted, start.Host, start.At.UTC()
		attempt.ID = graph.NewID(record.AttemptKind, record.AppendAttempt(nil, &attempt))
		t.interrupted, stopped = append(t.interrupted, attempt), stopped || start.Last
	}
	return stopped
}

// withInterruptions puts before a slot's attempts the interrupted ones that its history lacks.
func (t *task) withInterruptions(attempts []record.Attempt, slot *record.Slot) []record.Attempt {
	for _, stopped := range slices.Backward(t.interrupted) {
		if !slices.ContainsFunc(attempts, func(a record.Attempt) bool { return a.Key == stopped.Key && a.StartedAt.Equal(stopped.StartedAt) }) {
			attempts, slot.Current = append([]record.Attempt{stopped}, attempts...), slices.Insert(slot.Current, 0, stopped.ID)
		}
	}
	return attempts
}

// firstUse reports, once, that an action has come from an assistant. It is false on nil.
func (c *Coordinator) firstUse(action *record.Action) bool {
	if c == nil {
		return false
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	_, found := c.uncounted[brief(action.ID.Digest)]
	delete(c.uncounted, brief(action.ID.Digest))
	return found
}

// supersedes reports whether the cache may have a later action of a key than the evidence. It is false on nil.
func (c *Coordinator) supersedes(key graph.Key) bool {
	if c == nil {
		return false
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.remade[key]
}

// Doubts says why actions that assistants ran have not held on this host, since it was last asked.
func (c *Coordinator) Doubts() []string { return c.b.doubts.take() }

// Report tells the build's listener how the work stands.
func (c *Coordinator) Report(tasks record.TaskCounts, running ...string) {
	c.b.progress.reportTasks(tasks, running)
}

// Diagnose adds to the build's diagnostics.
func (c *Coordinator) Diagnose(diagnostic diag.Diagnostic) { c.b.progress.diagnose(diagnostic) }
