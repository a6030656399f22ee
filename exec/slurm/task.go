package slurm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"metewand/cache/disk"
	"metewand/exec/build"
	"metewand/rules/manifest"
	"metewand/rules/plan"
)

// TaskCommand is the hidden command with which a job's script calls [RunTask].
const TaskCommand = "__slurm-task"

// A Loader reads a project's manifest from the files that the project holds.
type Loader func(Project) (*manifest.Manifest, error)

// RunTask does one task on a compute node. Its arguments are a round's folder and the task's number.
func RunTask(ctx context.Context, args []string, load Loader) error {
	if len(args) != 2 {
		return fmt.Errorf("%s is for the scripts that `metewand build --executor slurm` submits", TaskCommand)
	}
	r, err := openRound(roundDir(args[0]))
	if err != nil {
		return err
	}
	number, err := strconv.Atoi(args[1])
	if err != nil || r == nil || number < 0 || number >= len(r.tasks) {
		return fmt.Errorf("%s has no task %s", args[0], args[1])
	}
	host, _ := os.Hostname() // an unknown host is recorded as empty
	node := cmp.Or(os.Getenv("SLURMD_NODENAME"), host)
	j, err := startJournal(r, number, node)
	if err != nil {
		return err
	}
	e, err := (&assignee{r, j, node}).work(ctx, load)
	if err != nil {
		e.Error = err.Error()
	}
	if ctx.Err() != nil || err != nil && build.Stopped(ctx) {
		e = ending{Stopped: true}
	}
	return errors.Join(err, j.end(e))
}

// An assignee is one run of a task.
type assignee struct {
	round   *round
	journal *journal
	node    string
}

func (a *assignee) work(ctx context.Context, load Loader) (e ending, err error) {
	r := a.round
	o, err := r.order(ctx, a.journal.id.task)
	if err != nil {
		return e, err
	}
	if _, err := os.Stat(r.Project.Root); err != nil {
		return e, fmt.Errorf("the project must be on a filesystem that the nodes share: %w", err)
	}
	m, err := load(r.Project)
	if err != nil {
		return e, err
	}
	scratch, err := makeScratch()
	if err != nil {
		return e, err
	}
	defer func() { _ = disk.RemoveAll(scratch) }() // the node's own cleaning gets what stays
	if o.Probe != "" {
		conditions, err := build.Probe(ctx, manifest.Find(m.Experiments, o.Probe).ExecutionPolicy, r.Platform, scratch)
		if err == nil {
			e.Probed = &memo{header{version}, o.Memo, a.node, conditions}
		}
		return e, err
	}
	e.Objections, err = a.assist(ctx, m, o, scratch)
	return e, err
}

func (a *assignee) assist(ctx context.Context, m *manifest.Manifest, o *order, scratch string) (build.Objections, error) {
	r := a.round
	shared := exchange(filepath.Dir(filepath.Dir(string(r.dir))))
	selection, problems := plan.Select(m, r.Project.Targets, r.Project.Where)
	depot, err := openStore(shared.depot())
	supplies, unreadable := a.supplies(o)
	if err := errors.Join(problems.Err(), err, unreadable); err != nil {
		return build.Objections{}, err
	}
	cores, _ := strconv.Atoi(os.Getenv("SLURM_CPUS_PER_TASK")) // without it, there is one
	if experiment := manifest.Find(m.Experiments, o.Share.Experiment); experiment != nil {
		cores /= coresPerSeat(experiment.ExecutionPolicy)
	}
	return build.Assist(ctx, build.Options{
		Root: r.Project.Root, CacheDir: filepath.Join(scratch, "cache"), OutputDir: filepath.Join(scratch, "evidence"),
		Manifest: m, Selection: selection, Jobs: max(1, cores), FailFast: r.FailFast, Locked: r.Locked, Platform: r.Platform,
		Ignore: r.Ignore, Depot: depot, Environments: shared.environments(),
	}, build.Assignment{Share: o.Share, Supplies: supplies, Courier: a.journal, Host: a.node})
}

// supplies lists the coordinator's parcels, those of the tasks that this one waited for, and those of its own earlier runs.
func (a *assignee) supplies(o *order) ([]build.Parcel, error) {
	r, own := a.round, a.journal.id.task
	parcels := []build.Parcel{r.supplies(own)}
	if len(o.Share.Steps) > 0 {
		parcels = append(parcels, r.background())
	}
	ids, err := r.runs()
	for _, id := range ids {
		if err == nil && (id.task == own || slices.Contains(o.After, id.task)) {
			err = r.readJournal(id, new(int64), func(e entry) error {
				if e.Parcel > 0 {
					parcels = append(parcels, r.parcel(id, e.Parcel))
				}
				return nil
			})
		}
	}
	return parcels, err
}

// makeScratch makes a folder on the node's own disk. TMPDIR may be the login node's, and not exist here.
func makeScratch() (dir string, err error) {
	for _, parent := range []string{os.Getenv("SLURM_TMPDIR"), os.TempDir(), "/tmp"} {
		if parent != "" {
			if dir, err = os.MkdirTemp(parent, "metewand-task-"); err == nil {
				return filepath.Abs(dir)
			}
		}
	}
	return "", err
}
