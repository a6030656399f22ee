package worker

import (
	"context"
	"errors"
	"runtime"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"metewand/exec/worker/cgroup"
	"metewand/exec/worker/home"
	"metewand/exec/worker/machine"
	"metewand/exec/worker/proc"
	"metewand/exec/worker/sandbox"
	"metewand/rules/manifest"
	"metewand/sdk/protocol"
)

// hastyClose is how long an interrupted pool waits for its wardens, who finish
// their work in any case.
const hastyClose = 300 * time.Millisecond

var errClosed = errors.New("the workers have been shut down")

// Options configure a [Pool].
type Options struct {
	// Dir is where the pool keeps its folders: on the cache's filesystem, so that
	// outputs can be moved there. Nothing is made until a process starts.
	Dir      string
	Timeouts manifest.WorkerTimeouts
	// Platform replaces the name of this machine's platform.
	Platform string
	// Private lists folders that a sandbox hides even where they lie within one
	// that it shows: the project, the cache and the evidence.
	Private []string
	// Memory, if set, spares later builds the trial of bubblewrap.
	Memory sandbox.Memory
}

// A Pool keeps processes for later calls. It is safe for concurrent use: a call
// that finds no idle process starts one, so callers bound their own concurrency.
type Pool struct {
	options      Options
	observations observations
	quiet        quiet
	load         machine.Load
	cores        func() []int
	memoryLimit  func() int64
	groups       func() *cgroup.Tree

	// background covers warming up and dismantling, and stop ends the former.
	background sync.WaitGroup
	lifetime   context.Context
	stop       context.CancelFunc
	starting   chan struct{} // bounds the processes that warm up at once

	mu        sync.Mutex
	closed    bool
	yard      *home.Yard
	births    proc.Births // opened with the yard
	bwrapPath string
	idle      []*station // the least recently used first
	count     map[stationKey]int
	warming   map[stationKey]chan struct{}
	trimmedAt time.Time
}

// NewPool returns a pool that has started nothing.
func NewPool(options Options) *Pool {
	p := &Pool{
		options:     options,
		cores:       sync.OnceValue(machine.Cores),
		memoryLimit: sync.OnceValue(cgroup.MemoryLimit),
		groups:      sync.OnceValue(cgroup.Find),
		starting:    make(chan struct{}, runtime.NumCPU()),
		count:       map[stationKey]int{},
		warming:     map[stationKey]chan struct{}{},
	}
	p.lifetime, p.stop = context.WithCancel(context.Background())
	return p
}

func (p *Pool) openYard() (*home.Yard, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.yard == nil {
		yard, err := home.NewYard(p.options.Dir)
		if err != nil {
			return nil, err
		}
		p.yard, p.births = yard, proc.OpenBirths()
		p.load.Begin() // so that the first measurements have a figure too
	}
	return p.yard, nil
}

func (p *Pool) bwrap() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.bwrapPath
}

// Warm starts a process for later untimed calls in the background, unless there
// is one or a clock is running.
func (p *Pool) Warm(program *Program) { p.warm(untimedKey(program), program) }

// WarmFor is like [Pool.Warm] for a later measurement. Only a sandbox needs the job's inputs.
func (p *Pool) WarmFor(job *Job) {
	if key := job.key(); !key.sandbox || key.datasetDir != "" {
		p.warm(key, job.Program)
	}
}

func untimedKey(program *Program) stationKey {
	if program.Role == protocol.EvaluatorRole {
		return stationKey{program: program.identity(), mode: reuseMode}
	}
	return stationKey{program: program.identity(), mode: forkMode}
}

func (p *Pool) warm(key stationKey, program *Program) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.closed || p.count[key] > 0 || len(p.idle)+len(p.warming) >= maxWarm() || !p.quiet.beginTask() {
		return
	}
	warmed := make(chan struct{})
	p.count[key]++
	p.warming[key] = warmed
	p.background.Go(func() {
		p.starting <- struct{}{}
		p.preload(key, program)
		<-p.starting
		p.mu.Lock()
		delete(p.warming, key)
		p.mu.Unlock()
		close(warmed)
		p.quiet.endTask()
	})
}

// preload drops its failures. The call that needs the process meets them again, and has someone to tell.
func (p *Pool) preload(key stationKey, program *Program) {
	st, err := p.open(p.lifetime, key, program)
	if err != nil {
		return
	}
	if key.mode != spawnMode {
		_, err = st.ready(p.lifetime, nil)
		st.broken = err != nil
	}
	p.release(p.lifetime, st)
}

// Close ends every process and removes the pool's folders, those of outcomes
// included. No call may be under way. Workers get the shutdown deadline to exit
// by themselves, unless ctx has ended.
func (p *Pool) Close(ctx context.Context) error {
	p.mu.Lock()
	idle, again := p.idle, p.closed
	p.idle, p.closed = nil, true
	p.mu.Unlock()
	p.stop()
	if again {
		return nil
	}
	closed := make(chan error, 1)
	go func() { closed <- p.dismantle(ctx, idle) }()
	select {
	case err := <-closed:
		return err
	case <-ctx.Done():
	}
	select {
	case err := <-closed:
		return err
	case <-time.After(hastyClose):
		return nil
	}
}

func (p *Pool) dismantle(ctx context.Context, idle []*station) error {
	var group errgroup.Group
	for _, st := range idle {
		group.Go(func() error {
			if st.process != nil && ctx.Err() == nil {
				st.process.shutDown(ctx)
			}
			return st.dismantle()
		})
	}
	err := group.Wait()
	if p.background.Wait(); p.yard != nil {
		p.births.Close()
		err = errors.Join(err, p.yard.Close())
	}
	return err
}
