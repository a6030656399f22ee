package worker

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"

	"golang.org/x/sys/unix"

	"metewand/cache/disk"
	"metewand/exec/worker/cgroup"
	"metewand/exec/worker/home"
	"metewand/exec/worker/sandbox"
	"metewand/exec/worker/warden"
	"metewand/graph"
)

// groupSlack is room in a cgroup for the warden and a template. The watch on
// resident memory stays the judge, and the cgroup stops what outruns it.
const groupSlack = 64 << 20

// A mode says how a station's process serves calls.
type mode int

const (
	spawnMode mode = iota // one call
	forkMode              // each call in a fork, or else as spawnMode
	reuseMode             // call after call
)

// A stationKey is equal for calls that one station can serve.
type stationKey struct {
	program graph.Key
	mode    mode
	// bare is set for a program that is not spoken to.
	bare bool
	// insist forks even a template that has threads.
	insist bool
	owner  string // of a reused process
	controls
	// A sandbox shows only these inputs.
	datasetDir, problemDir string
}

// controls are the settings that a process is started with.
type controls struct {
	threads          int // zero for untimed work
	firstCore, cores int
	memory           int64
	devices          string // the whole variable, since an empty value hides every GPU
	offline, sandbox bool
}

// A station is the place where one program runs, one process at a time: a
// warden and private folders. It serves one caller at a time.
type station struct {
	pool    *Pool
	key     stationKey
	program *Program
	warden  *warden.Warden
	group   *cgroup.Group
	process *process
	// continued hears that the engine runs again after it was stopped.
	continued chan os.Signal
	// broken keeps the station from being used again.
	broken bool

	root, work, temp string
	output, trace    *home.Outbox
	fresh            home.Mark // of the folders before any process
}

func (p *Pool) newStation(ctx context.Context, key stationKey, program *Program) (*station, error) {
	yard, err := p.openYard()
	if err != nil {
		return nil, fmt.Errorf("cannot make a folder for workers: %w", err)
	}
	st := &station{pool: p, key: key, program: program, root: yard.NewPath(), continued: make(chan os.Signal, 1)}
	signal.Notify(st.continued, unix.SIGCONT)
	if err = st.furnish(); err != nil {
		err = fmt.Errorf("cannot make a worker's folders: %w", err)
	} else if err = st.engage(ctx); err != nil {
		err = fmt.Errorf("cannot start a worker: %w", err)
	} else {
		st.fresh, err = home.NewMark(st.private()...)
	}
	if err != nil {
		return nil, errors.Join(err, st.dismantle())
	}
	return st, nil
}

func (st *station) furnish() (err error) {
	st.work = filepath.Join(st.root, "work")
	if err := os.MkdirAll(st.work, 0o755); err != nil {
		return err
	}
	for _, source := range append([]string{st.program.Snapshot}, st.program.Overlays...) {
		if source == "" {
			continue
		}
		if err := home.Copy(st.work, source); err != nil {
			return err
		}
	}
	if st.output, err = home.NewOutbox(filepath.Join(st.root, "output")); err != nil {
		return err
	}
	if st.trace, err = home.NewOutbox(filepath.Join(st.root, "trace")); err != nil {
		return err
	}
	if st.key.sandbox {
		st.temp = filepath.Join(st.root, "tmp")
		return errors.Join(os.Mkdir(st.temp, 0o700), os.Mkdir(st.sandboxHome(), 0o700))
	}
	// Not in the station: programs put sockets there, whose paths must be short.
	if st.temp, err = os.MkdirTemp("", "mw"); err != nil {
		st.temp, err = os.MkdirTemp(st.root, "tmp")
	}
	if err == nil {
		st.temp, err = filepath.Abs(st.temp)
	}
	return err
}

func (st *station) sandboxHome() string { return filepath.Join(st.root, "home") }

// private lists the folders in which nothing may pass from one call to the next.
func (st *station) private() []string {
	if st.key.sandbox {
		return []string{st.work, st.temp, st.sandboxHome(), fmt.Sprintf("/proc/%d/root/dev/shm", st.warden.PID)}
	}
	return []string{st.work, st.temp}
}

// markLoaded records the folders as loading the code has left them. A process
// that is reused keeps its temporary files, as it keeps the state that knows of them.
func (st *station) markLoaded() (home.Mark, error) {
	if st.key.mode == reuseMode {
		return home.NewMark(st.work)
	}
	return home.NewMark(st.private()...)
}

func (st *station) engage(ctx context.Context) (err error) {
	options := warden.Options{Offline: st.key.offline, Scratch: st.temp}
	if st.key.sandbox {
		options = warden.Options{}
		options.Wrapper, err = sandbox.Spec{
			ReadOnly: append([]string{st.key.datasetDir, st.key.problemDir}, st.program.Mounts...),
			Binds:    st.program.Binds,
			Writable: st.root,
			Temp:     st.temp,
			Hidden:   append([]string{st.pool.yard.Path}, st.pool.options.Private...),
			Network:  !st.key.offline,
			GPUs:     st.key.devices != "" && st.key.devices != devicesVariable,
		}.Command(st.pool.bwrap())
		if err != nil {
			return err
		}
	}
	if st.warden, err = warden.Start(ctx, options); err == nil && st.key.memory > 0 {
		st.group = st.pool.groups().Confine(st.warden.PID, st.key.memory+groupSlack)
	}
	return err
}

// ready returns the station's process, which it starts if need be. With an
// error it still returns a process that was launched.
func (st *station) ready(ctx context.Context, within func(*process) limit) (*process, error) {
	if st.process != nil {
		return st.process, nil
	}
	p, err := st.launch(st.program.Argv)
	if err != nil {
		return nil, err
	}
	var bound limit
	if within != nil {
		bound = within(p)
	}
	return p, p.greet(ctx, bound)
}

// sound reports whether an idle station can serve. Nobody is to blame for a
// process that was killed while it waited.
func (st *station) sound() bool {
	if st.process == nil {
		return !st.warden.Pending(0)
	}
	st.process.catchUp()
	worker := st.process.main.handle // tells of its death a moment before the warden does
	return st.process.exit == nil && (worker == nil || !hasInput(worker.Exit))
}

// vacate forgets a process that has been killed.
func (st *station) vacate() {
	if p := st.process; p != nil {
		st.pool.quiet.forget(p)
		p.close()
		st.process = nil
	}
}

// tidy removes what the last call has left in the folders.
func (st *station) tidy() {
	mark := st.fresh
	if st.process != nil {
		mark = st.process.loaded
	}
	st.broken = st.broken || !mark.Restore()
}

// dismantle kills whatever runs, and removes the folders.
func (st *station) dismantle() error {
	signal.Stop(st.continued)
	if st.warden != nil {
		st.warden.Dismiss()
		st.warden.Wait()
		st.group.Remove()
	}
	if st.process != nil && st.process.lastFork != nil {
		st.process.lastFork.wait()
	}
	st.vacate()
	return errors.Join(disk.RemoveAll(st.root), disk.RemoveAll(st.temp))
}
