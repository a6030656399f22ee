package build

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"metewand/graph/schedule"
	"metewand/rules/manifest"
	"metewand/rules/spell"
)

// overdue is how long finished measurements may wait behind one that takes
// much longer than expected, before they are committed beside its open
// envelope. Losing work would be worse than that millisecond of company.
const overdue = time.Second

// A crew is the work of measuring a chunk of tasks, as the scheduler sees it.
type crew struct {
	*experiment
	ctx context.Context
}

// durations remembers how long measurements have been taking.
type durations struct {
	mu sync.Mutex
	// byMethod stands in for candidates that have not been measured yet.
	byMethod map[*manifest.Implementation]time.Duration
}

// run settles tasks that the stores have given all they can.
func (e *experiment) run(ctx context.Context, tasks []*task) error {
	ready, err := e.review(ctx, tasks)
	if err != nil {
		return err
	}
	e.warmTasks(ctx, ready)
	work := crew{e, ctx}
	if err := work.Save(ready); err != nil {
		return err
	}
	options := schedule.Options{Seats: e.Jobs, SaveInterval: e.saveInterval, Overdue: overdue}
	if e.timed() {
		options.Seats, options.Exclusive = e.policy.MaxConcurrency, true
	}
	unreviewed, err := schedule.Run(ready, work, options)
	// What an error left unjudged is still kept.
	return cmp.Or(err, e.takeMeasurements(unreviewed))
}

func (c crew) Run(t *task, seat int) (urgent bool, err error) {
	if err := c.measure(c.ctx, t, seat); err != nil {
		return false, err
	}
	c.durations.mu.Lock()
	defer c.durations.mu.Unlock()
	if c.durations.byMethod == nil {
		c.durations.byMethod = map[*manifest.Implementation]time.Duration{}
	}
	t.candidate.elapsed, c.durations.byMethod[t.candidate.Implementation.Definition] = t.measured.Elapsed, t.measured.Elapsed
	// Under a clock, a trajectory goes on before any other slot starts.
	return t.tampered || c.FailFast || (c.timed() && t.Remaining() > 1), nil
}

func (c crew) Expected(t *task) time.Duration {
	c.durations.mu.Lock()
	defer c.durations.mu.Unlock()
	if t.candidate.elapsed > 0 {
		return t.candidate.elapsed
	}
	return c.durations.byMethod[t.candidate.Implementation.Definition]
}

func (c crew) Review(finished []*task) ([]*task, error) {
	c.committedAhead = false
	return c.review(c.ctx, finished)
}

// verdictsCanWait reports whether only verdicts are uncommitted, and the next review is near enough to take them along.
func (c crew) verdictsCanWait(upcoming []*task) bool {
	if !c.committedAhead || len(upcoming) == 0 {
		return false
	}
	expected := c.Expected(upcoming[0])
	return expected > 0 && expected < commitInterval/manyWants
}

// Save makes the work so far durable, and only then tells of it.
func (c crew) Save(upcoming []*task) error {
	if !c.verdictsCanWait(upcoming) {
		if err := c.ledger.commit(); err != nil {
			return err
		}
	}
	if len(upcoming) > 0 {
		next := upcoming[0].candidate
		dataset := spell.Configuration(next.Group.Dataset.Definition.Name, next.Group.Dataset.Parameters)
		c.progress.report(next.Implementation.Definition.Name+" on "+dataset, c.Expected(upcoming[0]) > commitInterval)
	}
	if err := c.remote.publishQueued(c.ctx); err != nil {
		return err
	}
	if c.ledger.wanted() {
		return errYield
	}
	return c.ctx.Err()
}

// Rescue commits the measurements that need no hashing of files. Their evaluation waits.
func (c crew) Rescue(finished []*task) error {
	light := slices.DeleteFunc(slices.Clone(finished), func(t *task) bool {
		return t.outcome == nil || t.outcome.Output.Dir != "" || len(t.outcome.Trace) > 0
	})
	return cmp.Or(c.takeMeasurements(light), c.ledger.commit())
}
