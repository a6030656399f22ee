package build

import (
	"context"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"metewand/rules/manifest"
)

// overdue is how long finished measurements may wait behind one that takes
// much longer than expected, before they are committed beside its open
// envelope. Losing work would be worse than that millisecond of company.
const overdue = time.Second

// A crew measures a chunk of tasks from a number of seats.
//
// Measuring alternates with reviews, in which results are stored, evaluated
// and committed. Under a clock a review waits until every seat is idle, and no
// seat starts during one. The seat that finds a review due holds it, so a
// single seat never hands over to another goroutine.
type crew struct {
	*experiment
	mu   sync.Mutex
	wake *sync.Cond

	ready, finished []*task
	running         int
	reviewing       bool
	err             error

	// since is when the oldest uncommitted work began, and zero if there is none.
	since    time.Time
	watchdog *time.Timer
	// urgent asks for a review before the next measurement, which depends on it.
	urgent bool
	// lastElapsed stands in for candidates that have not been measured yet.
	lastElapsed map[*manifest.Implementation]time.Duration
}

// run settles tasks that the stores have given all they can.
func (e *experiment) run(ctx context.Context, tasks []*task) error {
	c := &crew{experiment: e, lastElapsed: map[*manifest.Implementation]time.Duration{}}
	c.wake = sync.NewCond(&c.mu)
	ready, err := e.review(ctx, tasks)
	if err != nil {
		return err
	}
	if err := c.commit(ctx, ready); err != nil {
		return err
	}
	c.ready = ready
	seats := e.Jobs
	if e.timed() {
		seats = e.policy.MaxConcurrency
	}
	var working errgroup.Group
	for seat := range min(seats, len(ready)) {
		working.Go(func() error {
			for t := c.next(ctx); t != nil; t = c.next(ctx) {
				c.finish(t, e.measure(ctx, t, seat))
			}
			return nil
		})
	}
	_ = working.Wait() // errors are in c.err
	c.mu.Lock()
	defer c.mu.Unlock()
	c.stopWatchdog()
	// What an error left unjudged is still kept.
	return firstError(c.err, e.takeMeasurements(c.finished))
}

// next returns the task to measure now, or nil when the seat has no more to do.
func (c *crew) next(ctx context.Context) *task {
	c.mu.Lock()
	defer c.mu.Unlock()
	for c.err == nil {
		due := c.reviewDue()
		switch {
		case due && !c.reviewing && (c.running == 0 || !c.timed()):
			c.holdReview(ctx)
		case due, c.reviewing && c.timed():
			c.wake.Wait()
		case len(c.ready) > 0:
			t := c.ready[0]
			c.ready, c.running = c.ready[1:], c.running+1
			if c.since.IsZero() {
				c.since = time.Now()
			}
			return t
		case c.reviewing || c.running > 0:
			c.wake.Wait()
		default:
			return nil
		}
	}
	return nil
}

func (c *crew) reviewDue() bool {
	return len(c.finished) > 0 && (c.urgent || c.commitDue())
}

// commitDue reports whether finished work would wait too long if the next measurement came first.
func (c *crew) commitDue() bool {
	if len(c.ready) == 0 {
		return true
	}
	next := c.ready[0].candidate
	expected := next.elapsed
	if expected == 0 {
		expected = c.lastElapsed[next.Implementation.Definition]
	}
	return expected == 0 || time.Since(c.since)+expected > commitInterval
}

func (c *crew) finish(t *task, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	defer c.wake.Broadcast()
	c.running--
	if err != nil {
		c.err = firstError(c.err, err)
		return
	}
	c.finished = append(c.finished, t)
	t.candidate.elapsed, c.lastElapsed[t.candidate.Implementation.Definition] = t.measured.Elapsed, t.measured.Elapsed
	if t.tampered || c.FailFast || (c.timed() && t.Remaining() > 1) {
		c.urgent = true
	}
	if c.watchdog == nil {
		c.watchdog = time.AfterFunc(overdue, c.commitOverdue)
	}
}

// holdReview is called with the lock held, and lets go of it meanwhile.
func (c *crew) holdReview(ctx context.Context) {
	finished := c.finished
	commit := c.commitDue() || c.FailFast
	c.finished, c.urgent, c.reviewing = nil, false, true
	if commit {
		c.since = time.Time{}
		c.stopWatchdog()
	}
	upcoming := c.ready
	c.mu.Unlock()

	again, err := c.review(ctx, finished)
	if err == nil && commit {
		err = c.commit(ctx, append(slices.Clip(again), upcoming[:min(1, len(upcoming))]...))
	}

	c.mu.Lock()
	if len(again) > 0 {
		// A trajectory goes on before any other slot starts.
		c.ready = append(again, c.ready...)
	}
	c.reviewing, c.err = false, firstError(c.err, err)
	c.wake.Broadcast()
}

// commit makes the work so far durable, and only then tells of it.
func (c *crew) commit(ctx context.Context, upcoming []*task) error {
	if err := c.ledger.commit(); err != nil {
		return err
	}
	if len(upcoming) > 0 {
		next := upcoming[0].candidate
		c.progress.report(next.Implementation.Definition.Name+" on "+describe(next.Group.Dataset), false)
	}
	if err := c.remote.publishQueued(ctx); err != nil {
		return err
	}
	if c.ledger.wanted() {
		return errYield
	}
	return ctx.Err()
}

func (c *crew) stopWatchdog() {
	if c.watchdog != nil {
		c.watchdog.Stop()
		c.watchdog = nil
	}
}

// commitOverdue commits the finished measurements that need no hashing of files. Their evaluation waits.
func (c *crew) commitOverdue() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.watchdog == nil {
		return
	}
	c.watchdog = nil
	if c.reviewing {
		return
	}
	light := slices.DeleteFunc(slices.Clone(c.finished), func(t *task) bool {
		return t.outcome == nil || t.outcome.Output.Dir != "" || len(t.outcome.Trace) > 0
	})
	c.err = firstError(c.err, c.takeMeasurements(light), c.ledger.commit())
}
