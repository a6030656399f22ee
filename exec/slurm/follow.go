package slurm

import (
	"context"
	"fmt"
	"slices"
	"time"

	"metewand/exec/build"
	"metewand/graph"
	"metewand/rules/diag"
	"metewand/rules/record"
)

// The pauses between looks at the journals, and between queries of the controller, grow with the wait so far.
const (
	quickestLook, slowestLook   = 100 * time.Millisecond, 10 * time.Second
	quickestQuery, slowestQuery = 2 * time.Second, time.Minute
)

// A task is what the driver knows of one.
type task struct {
	element
	listing
	runs []*run
	// requeued is set while it waits to run again.
	requeued bool
}

// A run is what has been read of one journal.
type run struct {
	id     runID
	offset int64
	node   string
	ending *ending
	// open holds the measurements that began and have not come back.
	open   map[graph.Digest]build.Start
	latest graph.Digest
}

// finished reports whether some run of the task came to its own end, whatever Slurm goes on to do with it.
func (t *task) finished() bool {
	return slices.ContainsFunc(t.runs, func(r *run) bool { return r.ending != nil && !r.ending.Stopped })
}

func (t *task) over() bool { return t.finished() || !t.live() }

// over reports whether all tasks have ended, and all that they sent has been read.
func (r *round) over() bool {
	return !r.unread && !slices.ContainsFunc(r.tasks, func(t task) bool { return !t.over() })
}

func allOver(rounds []*round) bool {
	return !slices.ContainsFunc(rounds, func(r *round) bool { return !r.over() })
}

// follow takes in what some rounds send, until they are over. It first asks the controller after a delay.
func (d *driver) follow(ctx context.Context, delay time.Duration, rounds ...*round) error {
	began := time.Now()
	nextQuery, nextReview, unreviewed := began.Add(delay), began, delay == 0
	for {
		if !time.Now().Before(nextQuery) {
			if err := d.query(ctx, rounds); err != nil && ctx.Err() == nil {
				d.say(diag.Warning, "slurm_unavailable", err.Error(), "the build goes on waiting for its jobs")
			}
			nextQuery = time.Now().Add(min(max(time.Since(began)/5, quickestQuery), slowestQuery))
		}
		news, err := d.read(ctx, rounds)
		if err != nil {
			return err
		}
		if allOver(rounds) {
			d.report(rounds, true)
			_ = d.cancel(ctx, rounds, (*task).needless) // it would only waste its time
			return nil
		}
		if unreviewed = unreviewed || news; unreviewed && d.knowsPlatforms() && time.Now().After(nextReview) {
			start := time.Now()
			demand, err := d.commit(ctx, false)
			if err != nil {
				return err
			}
			if demand.Failed {
				return d.stop(ctx, rounds)
			}
			// A review walks all that is still missing, so it gets a small part of the time.
			unreviewed, nextReview = false, time.Now().Add(max(time.Second, 10*time.Since(start)))
		}
		d.report(rounds, false)
		if !pause(ctx, min(max(time.Since(began)/50, quickestLook), slowestLook)) {
			return ctx.Err()
		}
	}
}

// needless holds for a task that Slurm runs again, though it finished on the node that was given up.
func (t *task) needless() bool {
	return t.finished() && (t.requeued || t.runs[len(t.runs)-1].ending == nil)
}

// query asks the controller about all the tasks at once.
func (d *driver) query(ctx context.Context, rounds []*round) error {
	var names []string
	for _, r := range rounds {
		for _, a := range r.Arrays {
			names = append(names, a.Name)
		}
	}
	listed, err := squeue(ctx, names)
	if err != nil {
		return err
	}
	for _, r := range rounds {
		r.unread = true
		for i := range r.tasks {
			t := &r.tasks[i]
			if now := listed[t.element]; now.state != "" || t.live() {
				t.listing = now
			}
			if t.requeued = len(t.runs) > 0 && t.state == "PENDING"; t.stuck() {
				d.say(diag.Warning, "slurm_stuck", fmt.Sprintf("Slurm is not starting job %s, for the reason %s", t.job, t.reason),
					"see `scontrol show job`; Ctrl-C cancels it, and --slurm-option changes the request")
			}
		}
	}
	return nil
}

// read goes on in each journal, and reports whether there is anything new to review.
func (d *driver) read(ctx context.Context, rounds []*round) (news bool, err error) {
	for _, r := range rounds {
		r.unread = true
		ids, err := r.runs()
		if err != nil {
			return false, err
		}
		for _, id := range ids {
			t := &r.tasks[id.task]
			if !slices.ContainsFunc(t.runs, func(known *run) bool { return known.id == id }) {
				t.runs, t.requeued = append(t.runs, &run{id: id, open: map[graph.Digest]build.Start{}}), false
			}
		}
		for i := range r.tasks {
			t := &r.tasks[i]
			for n, current := range t.runs {
				if current.ending != nil {
					continue
				}
				err := r.readJournal(current.id, &current.offset, func(e entry) error {
					news = news || e.Parcel > 0
					return d.take(ctx, r, current, e)
				})
				if err != nil {
					return false, err
				}
				if current.ending != nil || n < len(t.runs)-1 || t.over() {
					news = d.interrupt(current) || news
				}
			}
		}
		r.unread = false
	}
	return news, nil
}

func (d *driver) take(ctx context.Context, r *round, current *run, e entry) error {
	switch {
	case e.Started != nil:
		current.open[e.Started.Measurement], current.latest = *e.Started, e.Started.Measurement
	case e.Parcel > 0:
		d.uncommitted = true
		fresh := (r.Remeasure || !d.build.Remeasure) && (r.Retry || !d.build.Retry)
		return d.coordinator.Receive(ctx, r.parcel(current.id, e.Parcel), fresh, func(id graph.Digest) { delete(current.open, id) })
	case e.Ending != nil:
		if current.ending = e.Ending; e.Ending.Probed != nil {
			return writeJSON(d.memoPath(e.Ending.Probed.Key), e.Ending.Probed)
		}
	default:
		current.node = e.Node
	}
	return nil
}

// interrupt hands over what a run that has ended left open, and reports whether there was any.
func (d *driver) interrupt(ended *run) bool {
	defer clear(ended.open)
	for id, start := range ended.open {
		start.Host, start.Last = ended.node, id == ended.latest
		d.coordinator.Interrupted(start)
	}
	return len(ended.open) > 0
}

func (d *driver) report(rounds []*round, last bool) {
	const interval = 250 * time.Millisecond
	if !last && time.Since(d.reported) < interval {
		return
	}
	d.reported = time.Now()
	var counts record.TaskCounts
	var nodes []string
	for _, r := range rounds {
		for i := range r.tasks {
			switch t := &r.tasks[i]; {
			case t.over():
				counts.Done++
			case len(t.runs) > 0 && !t.requeued && t.runs[len(t.runs)-1].ending == nil:
				counts.Running, nodes = counts.Running+1, append(nodes, t.runs[len(t.runs)-1].node)
			default:
				counts.Queued++
			}
		}
	}
	slices.Sort(nodes)
	d.coordinator.Report(counts, slices.Compact(nodes)...)
}
