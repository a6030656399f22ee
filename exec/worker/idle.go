package worker

import (
	"context"
	"runtime"
	"slices"
	"time"

	"metewand/exec/worker/proc"
)

// trimEvery is how often idle processes are weighed, as they grow with each dataset.
const trimEvery = time.Second

// maxIdle lets every core keep a process for each of a good many methods.
// Memory is the tighter bound wherever processes are large.
func maxIdle() int { return 64 + 8*runtime.NumCPU() }

// maxWarm bounds the processes that are started on a guess, before anything has been weighed.
func maxWarm() int { return 16 + runtime.NumCPU() }

// acquire returns a station for the caller alone, until release.
func (p *Pool) acquire(ctx context.Context, key stationKey, program *Program) (*station, error) {
	for ctx.Err() == nil {
		st, warmed, err := p.claim(key)
		switch {
		case err != nil:
			return nil, err
		case warmed != nil:
			select {
			case <-warmed:
			case <-ctx.Done():
			}
		case st == nil:
			p.trim(ctx, key, true)
			return p.open(ctx, key, program)
		case st.sound():
			p.trim(ctx, key, false)
			st.process.thaw()
			return st, nil
		default:
			p.discard(ctx, st)
		}
	}
	return nil, ctx.Err()
}

// claim returns an idle station, or a warm-up to wait for. With neither, it has counted a new station.
func (p *Pool) claim(key stationKey) (*station, <-chan struct{}, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.closed {
		return nil, nil, errClosed
	}
	for i, st := range slices.Backward(p.idle) {
		if st.key == key {
			p.idle = slices.Delete(p.idle, i, i+1)
			return st, nil, nil
		}
	}
	if warmed := p.warming[key]; warmed != nil {
		return nil, warmed, nil
	}
	p.count[key]++
	return nil, nil, nil
}

// open makes a station that has been counted.
func (p *Pool) open(ctx context.Context, key stationKey, program *Program) (*station, error) {
	st, err := p.newStation(ctx, key, program)
	if err != nil {
		p.uncount(key)
	}
	return st, err
}

func (p *Pool) uncount(key stationKey) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.count[key]--; p.count[key] == 0 {
		delete(p.count, key)
	}
}

func (p *Pool) release(ctx context.Context, st *station) {
	if !st.broken {
		st.process.freeze()
	}
	p.mu.Lock()
	keep := !st.broken && !p.closed
	if keep {
		p.idle = append(p.idle, st)
	}
	p.mu.Unlock()
	if !keep {
		p.discard(ctx, st)
	}
}

// discard dismantles a station at once, lest that run beside a later envelope.
// Only an interrupted caller does not wait. What cannot be removed goes with the yard.
func (p *Pool) discard(ctx context.Context, st *station) {
	p.uncount(st.key)
	done := make(chan struct{})
	p.background.Go(func() {
		_ = st.dismantle()
		close(done)
	})
	select {
	case <-done:
	case <-ctx.Done():
	}
}

// trim discards the idle stations that are too many or too large, and the
// sandboxes that the wanted one supersedes.
func (p *Pool) trim(ctx context.Context, wanted stationKey, growing bool) {
	p.mu.Lock()
	var surplus []*station
	if growing || time.Since(p.trimmedAt) > trimEvery {
		p.trimmedAt = time.Now()
		surplus = p.surplus(wanted)
		p.idle = slices.DeleteFunc(p.idle, func(st *station) bool { return slices.Contains(surplus, st) })
	}
	p.mu.Unlock()
	for _, st := range surplus {
		p.discard(ctx, st)
	}
}

func (p *Pool) surplus(wanted stationKey) (surplus []*station) {
	sizes := make([]int64, len(p.idle))
	available := proc.Available()
	for i, st := range p.idle {
		if st.process != nil {
			status, _ := st.process.main.status()
			sizes[i] = status.Resident
			available += status.Resident
		}
	}
	// Idle processes may hold a third of the memory; the methods need the rest.
	room, places := min(available, p.memoryLimit())/3, maxIdle()
	for i, st := range slices.Backward(p.idle) {
		if places == 0 || sizes[i] > room || wanted.supersedes(st.key) {
			surplus = append(surplus, st)
		} else {
			room, places = room-sizes[i], places-1
		}
	}
	return surplus
}

// supersedes reports whether other is the same sandbox for other inputs, which builds have then finished with.
func (k stationKey) supersedes(other stationKey) bool {
	moved := other
	moved.datasetDir, moved.problemDir = k.datasetDir, k.problemDir
	return k.sandbox && other != k && moved == k
}
