package worker

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"runtime"
	"strconv"
	"strings"

	"metewand/exec/worker/machine"
	"metewand/exec/worker/sandbox"
	"metewand/exec/worker/warden"
	"metewand/rules/manifest"
	"metewand/rules/record"
)

// StartReuse is the start of a measurement in a process that is kept for the next.
const StartReuse = "reuse"

// A Policy is an execution policy as this machine can carry it out.
type Policy struct {
	manifest.ExecutionPolicy
	// Start is fork, spawn or reuse. A measurement records what really happened,
	// since a worker may turn out to be unfit for forking or reuse.
	Start string
	// Platform names the hardware. Keys leave it out under the scope none.
	Platform string
	// Controls has each control that was requested, but for the timeout, which
	// enters no key. It is shared: do not change it.
	Controls map[string]record.Control
	// Unenforced says why, for each control that is not enforced.
	Unenforced []string

	recorded map[string]record.Control // with the timeout
	gpus     []machine.GPU
	pinnable bool
}

// Resolve tells, without starting a worker, how a policy will be carried out.
// It fails where enforcement is required and impossible.
func (p *Pool) Resolve(ctx context.Context, requested *manifest.ExecutionPolicy) (*Policy, error) {
	policy := &Policy{ExecutionPolicy: *requested, Controls: map[string]record.Control{}}
	policy.control("threads", strconv.Itoa(policy.Threads), nil)
	policy.resolveStart()
	if policy.CPUs > 0 {
		cores := len(p.cores())
		policy.pinnable = cores > 0
		policy.control("cpus", strconv.Itoa(policy.CPUs), policy.suffice(cores, policy.CPUs, "cores to pin workers to"))
	}
	if policy.GPUs != nil {
		policy.control("gpus", strconv.Itoa(*policy.GPUs), policy.findGPUs(ctx))
	}
	if policy.Memory > 0 {
		policy.control("memory", strconv.FormatInt(policy.Memory, 10), linuxOnly())
	}
	p.resolveIsolation(ctx, policy)
	if policy.Platform = p.options.Platform; policy.Platform == "" {
		policy.Platform = machine.Platform(policy.seatGPUs(0))
	}
	if policy.recorded = maps.Clone(policy.Controls); policy.Timeout > 0 {
		policy.recorded["timeout"] = record.Control{Requested: strconv.AppendInt(nil, int64(policy.Timeout), 10), Enforced: true}
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if policy.Enforcement == manifest.Required && len(policy.Unenforced) > 0 {
		return nil, fmt.Errorf("the execution policy %q has `enforcement: required`, but this machine cannot enforce %s",
			policy.Name, strings.Join(policy.Unenforced, "; nor "))
	}
	return policy, nil
}

// control notes a request, which is enforced unless there is an obstacle.
func (p *Policy) control(name, requested string, obstacle error) {
	p.Controls[name] = record.Control{Requested: json.RawMessage(requested), Enforced: obstacle == nil}
	if obstacle != nil {
		p.Unenforced = append(p.Unenforced, fmt.Sprintf("%s: %v", strings.ReplaceAll(name, "_", "-"), obstacle))
	}
}

// A Confinement is what a policy hides from a method's code, timed or not.
type Confinement struct{ Sandbox, Offline bool }

// Confinement returns the part of it that is enforced.
func (p *Policy) Confinement() Confinement {
	return Confinement{Sandbox: p.enforces("isolation"), Offline: p.enforces("network")}
}

func (p *Policy) enforces(name string) bool { return p.Controls[name].Enforced }

func linuxOnly() error {
	if runtime.GOOS != "linux" {
		return errors.New("it needs Linux")
	}
	return nil
}

func (p *Policy) resolveStart() {
	var cold error
	if p.TimingScope == manifest.ScopeColdEndToEnd {
		cold = errors.New("cold_end_to_end times a new process")
	}
	wantsGPU := p.GPUs != nil && *p.GPUs > 0
	switch {
	case cold != nil:
		p.Start = manifest.StartSpawn
	case p.WorkerReuse:
		p.Start = StartReuse
	case linuxOnly() == nil && (p.WorkerStart == manifest.StartFork || p.WorkerStart == manifest.StartAuto && p.Threads == 1 && !wantsGPU):
		p.Start = manifest.StartFork
	default:
		p.Start = manifest.StartSpawn
	}
	if p.WorkerReuse {
		p.control("worker_reuse", "true", cold)
	} else if p.WorkerStart == manifest.StartFork && p.Start != manifest.StartFork {
		p.control("worker_start", `"fork"`, errors.Join(cold, linuxOnly()))
	}
	if p.WarmupRuns > 0 {
		p.control("warmup_runs", strconv.Itoa(p.WarmupRuns), cold)
	}
}

// suffice says why there are not enough of something for every concurrent measurement to have its own.
func (p *Policy) suffice(have, each int, what string) error {
	if need := each * max(1, p.MaxConcurrency); have < need {
		return fmt.Errorf("it takes %d %s, and there are %d", need, what, have)
	}
	return nil
}

func (p *Policy) findGPUs(ctx context.Context) (err error) {
	if *p.GPUs == 0 {
		return nil
	}
	if p.gpus, err = machine.GPUs(ctx); err != nil {
		return err
	}
	return p.suffice(len(p.gpus), *p.GPUs, "GPUs")
}

// seatGPUs hands out the devices in turn, starting over when they run out.
func (p *Policy) seatGPUs(seat int) (gpus []machine.GPU) {
	for i := 0; p.GPUs != nil && i < min(*p.GPUs, len(p.gpus)); i++ {
		gpus = append(gpus, p.gpus[(seat**p.GPUs+i)%len(p.gpus)])
	}
	return gpus
}

func (p *Pool) resolveIsolation(ctx context.Context, policy *Policy) {
	if policy.Isolation == manifest.IsolationSandbox {
		bwrap, err := sandbox.Find(ctx, p.options.Memory)
		if policy.control("isolation", `"sandbox"`, err); err == nil {
			p.mu.Lock()
			p.bwrapPath = bwrap
			p.mu.Unlock()
		}
	}
	if !policy.Network {
		var obstacle error
		if !policy.enforces("isolation") && !warden.CanGoOffline() {
			obstacle = errors.New("this user may not make a network namespace")
		}
		policy.control("network", "false", obstacle)
	}
}

// Isolated reports whether methods are sandboxed, with every control enforced.
// A measurement's own controls can still say otherwise.
func (p *Policy) Isolated() bool { return p.enforces("isolation") && len(p.Unenforced) == 0 }

// seat returns the settings of the processes in one seat.
func (p *Policy) seat(seat int) controls {
	c := controls{threads: max(1, p.Threads), offline: p.enforces("network"), sandbox: p.enforces("isolation")}
	if p.enforces("memory") {
		c.memory = p.Memory
	}
	if p.pinnable {
		c.firstCore, c.cores = seat*p.CPUs, p.CPUs
	}
	if p.GPUs != nil && (*p.GPUs == 0 || len(p.gpus) > 0) {
		var ids []string
		for _, gpu := range p.seatGPUs(seat) {
			ids = append(ids, gpu.ID)
		}
		c.devices = devicesVariable + strings.Join(ids, ",")
	}
	return c
}
