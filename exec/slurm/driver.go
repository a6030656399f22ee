package slurm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"metewand/cache/disk"
	"metewand/exec/build"
	"metewand/graph"
	"metewand/rules/action"
	"metewand/rules/diag"
	"metewand/rules/spell"
)

// mostTries bounds the rounds in a row that bring nothing.
const mostTries = 3

// A driver is the submitting host's side of one build.
type driver struct {
	build       build.Options
	coordinator *build.Coordinator
	project     Project
	detach      func() bool

	exchange exchange
	owner    string
	lock     *disk.Lock
	placed   string // the last copy of this program
	rounds   []*round
	// uncommitted is set while the rounds have sent something that no review has seen.
	uncommitted bool
	reported    time.Time

	site    site
	sbatch  sbatchOptions
	running int
	// longest and stretch shrink tasks and extend their limit, once one has run out of time.
	longest time.Duration
	stretch int

	conditions map[string]action.Conditions // by experiment
	memos      map[graph.Key]memo
	oddNodes   []string
	reprobed   bool
}

func newDriver(o Options, options build.Options) (d *driver, err error) {
	d = &driver{
		build: options, detach: o.Detach, exchange: exchange(o.Dir), site: defaultSite,
		project: Project{Root: options.Root, ManifestName: o.ManifestName, Targets: o.Targets, Where: o.Where, Files: map[string][]byte{}},
		owner:   o.owner(options.Root),
		running: cmp.Or(options.Jobs, defaultRunning), longest: longestTask, stretch: 1,
	}
	if d.sbatch, err = parseOptions(o.Sbatch); err != nil {
		return nil, err
	}
	if limit := d.sbatch.timeLimit(); limit > 0 {
		d.longest = min(d.longest, limit/overrun)
	}
	for _, name := range options.Manifest.Files {
		if d.project.Files[name], err = os.ReadFile(filepath.Join(options.Root, name)); err != nil {
			return nil, err
		}
	}
	d.build.Jobs, d.build.Environments, d.build.Ignore = 0, d.exchange.environments(), append(slices.Clip(options.Ignore), o.Dir)
	d.build.Depot, err = openStore(d.exchange.depot())
	return d, err
}

func (d *driver) say(severity diag.Severity, code, message, hint string) {
	d.coordinator.Diagnose(diag.Diagnostic{Severity: severity, Code: code, Message: message, Hint: hint})
}

func (d *driver) run(ctx context.Context, c *build.Coordinator) (err error) {
	d.coordinator = c
	if d.site, err = askSite(ctx); err != nil {
		return err
	}
	if err := d.exchange.create(); err != nil {
		return err
	}
	d.lock, err = d.exchange.lock(ctx, d.owner, func() { d.say(diag.Note, "waiting", "waiting for another build that uses "+string(d.exchange), "") })
	if err != nil {
		return err
	}
	if err = d.settle(ctx); ctx.Err() != nil {
		return errors.Join(ctx.Err(), d.abandon(context.WithoutCancel(ctx)))
	}
	return err
}

// settle plays rounds until nothing is missing, or rounds stop bringing anything.
func (d *driver) settle(ctx context.Context) error {
	if err := d.coordinator.Resolve(ctx); err != nil {
		return err
	}
	if err := d.collectLeftovers(ctx); err != nil {
		return err
	}
	var last outcome
	var signature uint64
	for tries := 0; ; tries++ {
		if err := d.learnPlatforms(ctx); err != nil {
			return err
		}
		demand, err := d.review(ctx, &last, signature)
		if err != nil || demand.Met() {
			return err
		}
		if demand.Signature != signature {
			tries, signature = 0, demand.Signature
		} else if tries >= last.triesAllowed() {
			return last.giveUp("the cluster's tasks have stopped bringing results")
		}
		for _, warning := range last.warnings() {
			d.say(diag.Warning, "slurm_resubmitted", warning, "")
		}
		chores, blocks := pack(demand, d.longest)
		r, err := d.newRound(ctx, chores, blocks)
		if err == nil {
			err = d.coordinator.SendBackground(ctx, demand, r.background())
		}
		if err == nil {
			last, err = d.play(ctx, r)
		}
		if err != nil {
			return err
		}
	}
}

// review looks again, at the code as it is now, if tasks may have met other code than this build began with.
func (d *driver) review(ctx context.Context, last *outcome, before uint64) (*build.Demand, error) {
	demand, err := d.commit(ctx, true)
	doubts := d.coordinator.Doubts()
	if err != nil || demand.Met() || len(doubts)+len(last.differences) == 0 && demand.Signature != before {
		return demand, err
	}
	d.coordinator.Refresh(ctx)
	demand, err = d.commit(ctx, true)
	last.doubts = d.coordinator.Doubts()
	return demand, err
}

func (d *driver) commit(ctx context.Context, thorough bool) (*build.Demand, error) {
	demand, err := d.coordinator.Review(ctx, d.conditions, thorough)
	d.uncommitted = d.uncommitted && err != nil
	return demand, err
}

// play submits a round and follows it to its end.
func (d *driver) play(ctx context.Context, r *round) (outcome, error) {
	d.rounds = append(d.rounds, r)
	if err := d.submit(ctx, r); err != nil {
		return outcome{}, err
	}
	if err := d.follow(ctx, quickestQuery, r); err != nil {
		return outcome{}, err
	}
	return d.conclude(r)
}

// submit puts up with a refusal once some array is in. It may be a limit on queued jobs, which the next round is within.
func (d *driver) submit(ctx context.Context, r *round) error {
	var jobs []string
	for _, a := range r.Arrays {
		job, err := "", ctx.Err()
		if err == nil {
			job, err = sbatch(ctx, d.arguments(a, jobs), d.script(a, r.dir))
		}
		if err == nil {
			jobs = append(jobs, job)
			continue
		}
		// An sbatch that gave up waiting for the controller may still have made its job.
		_ = scancel(context.WithoutCancel(ctx), a.Name)
		if r.tasks = r.tasks[:a.First]; len(jobs) == 0 || ctx.Err() != nil {
			return err
		}
		d.say(diag.Warning, "slurm_refused", err.Error(), "the jobs that were accepted run first, and then the rest is submitted again")
		break
	}
	d.say(diag.Note, "slurm_submitted", fmt.Sprintf("submitted %s as %s %s", spell.Count(len(r.tasks), "task"), plural(len(jobs), "job"), abridged(jobs)), "")
	return nil
}
