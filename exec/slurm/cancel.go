package slurm

import (
	"context"
	"errors"
	"slices"
	"time"

	"metewand/cache/disk"
	"metewand/rules/diag"
)

// cancel cancels each job that has a chosen task: the later first, so that none is set free by the end of another.
func (d *driver) cancel(ctx context.Context, rounds []*round, chosen func(*task) bool) (err error) {
	for _, r := range rounds {
		cancelled := ""
		for i := range slices.Backward(r.tasks) {
			if t := &r.tasks[i]; t.job != cancelled && chosen(t) {
				cancelled, err = t.job, errors.Join(err, scancel(ctx, t.job))
			}
		}
	}
	return err
}

// stop cancels some rounds, and gives their tasks a moment to send what they have.
func (d *driver) stop(ctx context.Context, rounds []*round) (err error) {
	const patience, look = 5 * time.Second, 250 * time.Millisecond
	for _, r := range d.rounds {
		err = errors.Join(err, disk.WriteFile(r.dir.path(cancelledName), nil, 0o666))
	}
	if failed := d.cancel(ctx, rounds, func(t *task) bool { return !t.over() }); failed != nil {
		d.say(diag.Warning, "slurm_unavailable", failed.Error(), "the jobs may still run, and the next build collects them")
		return err
	}
	for wait, deadline := look, time.Now().Add(patience); err == nil && time.Now().Before(deadline) && pause(ctx, wait); wait *= 2 {
		if d.query(ctx, rounds) != nil {
			break
		}
		if _, err = d.read(ctx, rounds); allOver(rounds) {
			break
		}
	}
	return err
}

// abandon ends an interrupted build.
func (d *driver) abandon(ctx context.Context) error {
	open := slices.DeleteFunc(slices.Clone(d.rounds), (*round).over)
	if len(open) > 0 && d.detach != nil && d.detach() {
		d.say(diag.Note, "slurm_detached", "the jobs go on, and the next build collects them", "")
		return nil
	}
	if len(open) > 0 {
		if err := d.stop(ctx, open); err != nil {
			return err
		}
	}
	if len(d.rounds) == 0 || !d.knowsPlatforms() {
		return nil
	}
	_, err := d.commit(ctx, false)
	return err
}
