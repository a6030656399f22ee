package worker

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"time"

	"metewand/rules/manifest"
	"metewand/rules/record"
	"metewand/sdk/protocol"
)

// warmupAllowance is how many timeouts a warm-up may take. Being slow is its
// purpose, but a method that hangs must still be ended.
const warmupAllowance = 10

// A Job asks for one measurement.
type Job struct {
	Program *Program
	Policy  *Policy
	// Owner is the implementation's name. A reused process serves only one.
	Owner string
	// Seat tells concurrent measurements apart, from zero. It picks their cores and GPUs.
	Seat int
	Inputs
	Control json.RawMessage     // the point of a fresh sequence
	Trace   *protocol.TracePlan // a buffered profile; the pool sets its Dir
}

func (j *Job) key() stationKey {
	key := stationKey{program: j.Program.identity(), bare: j.Program.Command, controls: j.Policy.seat(j.Seat)}
	switch {
	case key.bare:
	case j.Policy.Start == manifest.StartFork:
		key.mode, key.insist = forkMode, j.Policy.WorkerStart == manifest.StartFork
	case j.Policy.Start == StartReuse:
		key.mode, key.owner = reuseMode, j.Owner
	}
	if key.sandbox {
		key.datasetDir, key.problemDir = j.DatasetDir, j.ProblemDir
	}
	return key
}

// folders returns the inputs that a worker keeps from one call to the next.
func (j *Job) folders() [2]string { return [2]string{j.DatasetDir, j.ProblemDir} }

// A trial is a measurement under way.
type trial struct {
	*visit
	job    *Job
	result *record.Measurement
	// opened is set once the pool has been told to keep quiet, and began once the clock runs.
	opened     bool
	began      time.Time
	traceBytes int64
}

// Measure runs a method once, after its warm-ups. The caller keeps its own work,
// and calls of Call, Evaluate and Run, away from timed measurements.
func (p *Pool) Measure(ctx context.Context, job *Job) (*Outcome, error) {
	v, err := p.visit(ctx, job.key(), job.Program)
	if err != nil {
		return nil, err
	}
	policy := job.Policy
	t := &trial{visit: v, job: job, result: &record.Measurement{
		TimingScope: string(policy.TimingScope), WorkerStart: manifest.StartSpawn, Platform: policy.Platform, Controls: policy.recorded,
		Resources: record.ResourceEvidence{CPUTime: record.Unavailable, PeakMemory: record.Unavailable},
	}}
	v.outcome.Measurement = t.result
	if job.Program.Command {
		err = t.runCommand(ctx)
	} else {
		err = t.runWorker(ctx)
	}
	if _, isFault := errors.AsType[*fault](err); v.group.HitLimit() && (isFault || err == nil) {
		err = overLimit(v.key.memory)
	}
	if !t.timed() {
		t.result.WallTimeNS, t.result.ImplementationTimeNS, t.result.CPUTimeNS = nil, nil, nil
		t.result.Resources.CPUTime = record.Unavailable
	} else if t.opened {
		t.result.OtherLoad = p.load.Cores()
	}
	return v.leave(ctx, err)
}

func (t *trial) timed() bool { return t.job.Policy.TimingScope != manifest.ScopeNone }

func (t *trial) cold() bool { return t.job.Policy.TimingScope == manifest.ScopeColdEndToEnd }

// open waits until nothing of the pool's runs. It stays so until close.
func (t *trial) open(ctx context.Context) error {
	if !t.timed() || t.opened {
		return nil
	}
	t.opened = true
	err := t.pool.quiet.open(ctx)
	t.pool.load.Begin()
	return err
}

func (t *trial) close() {
	if t.opened {
		t.pool.quiet.close()
	}
}

// timeout is the scientific limit on an envelope that began at the given time.
func (t *trial) timeout(began time.Time) limit {
	if length := t.job.Policy.Timeout; length > 0 {
		return limit{at: began.Add(length), length: length}
	}
	return limit{}
}

func (t *trial) executeDeadline() limit { return deadline("execute", t.pool.options.Timeouts.Execute) }

func (t *trial) runWorker(ctx context.Context) error {
	answer, err := t.converse(ctx)
	t.close()
	t.leaveRelay(err == nil)
	if err == nil && t.result.WorkerStart == StartReuse {
		err = t.collect(answer.Value) // first, since what the reset writes is no part of the result
		unfit := t.resetForReuse(ctx)
		t.dismiss(ctx, unfit, unfit == nil)
		return err
	}
	if t.dismiss(ctx, err, false); err != nil {
		return err
	}
	return t.collect(answer.Value)
}

// converse takes a worker through its warm-ups and the measured run.
func (t *trial) converse(ctx context.Context) (*protocol.Reply, error) {
	if err := t.begin(ctx); err != nil {
		return nil, err
	}
	request := t.request()
	for run := 0; ; run++ {
		if err := t.submit(ctx, request, run == 0); err != nil {
			return nil, err
		}
		if run == t.job.Policy.WarmupRuns || t.cold() {
			return t.measure(ctx, request.Pause)
		}
		if err := t.warmUp(ctx, request.Pause); err != nil {
			return nil, err
		}
	}
}

// begin gets a process that can do the job. The cold clock starts with its launch.
func (t *trial) begin(ctx context.Context) error {
	var within func(*process) limit
	if t.cold() {
		if err := t.open(ctx); err != nil {
			return err
		}
		within = func(p *process) limit {
			t.began = p.launchedAt
			return t.timeout(t.began)
		}
	}
	if err := t.attend(ctx, within); err != nil {
		return err
	}
	return t.negotiate()
}

// negotiate holds the job against the worker's capabilities.
func (t *trial) negotiate() error {
	p, policy := t.process, t.job.Policy
	switch {
	case t.job.Trace != nil && !p.can(protocol.CanTrace):
		return lacking(protocol.CanTrace, "a buffered profile")
	case policy.TimingScope == manifest.ScopeExecuteOnly && !p.can(protocol.CanPause):
		return lacking(protocol.CanPause, "the timing scope execute_only")
	case t.key.mode == forkMode && p.forkable:
		t.result.WorkerStart = manifest.StartFork
	case t.key.mode == reuseMode && p.can(protocol.CanReset):
		t.result.WorkerStart = StartReuse
	case t.key.mode == reuseMode:
		return t.forgo("worker_reuse", "true", lacking(protocol.CanReset, "worker-reuse"))
	case t.key.insist && p.can(protocol.CanFork):
		return t.forgo("worker_start", `"fork"`, faultf(record.ProtocolError, "the worker cannot be forked: it has other threads or processes once its code and data are loaded"))
	case t.key.insist:
		return t.forgo("worker_start", `"fork"`, lacking(protocol.CanFork, "worker-start: fork"))
	}
	return nil
}

// forgo records that this worker cannot be held to a control, which fails it where enforcement is required.
func (t *trial) forgo(name, requested string, why *fault) error {
	t.result.Controls = maps.Clone(t.result.Controls)
	t.result.Controls[name] = record.Control{Requested: json.RawMessage(requested)}
	if t.job.Policy.Enforcement == manifest.Required {
		return why
	}
	return nil
}

func (t *trial) request() *protocol.Request {
	request := t.job.request(protocol.Execute)
	request.OutputDir, request.Control = t.output.Path, t.job.Control
	if t.job.Trace != nil {
		request.Trace = new(*t.job.Trace)
		request.Trace.Dir = t.trace.Path
	}
	switch {
	case t.cold() || !t.process.can(protocol.CanPause):
	case t.job.Policy.TimingScope == manifest.ScopeExecuteOnly:
		request.Pause = protocol.BeforeExecute
	case t.timed() || t.job.Policy.Timeout > 0:
		request.Pause = protocol.BeforePrepare
	}
	return request
}

// submit brings the worker to the point at which one more frame sets it going.
// A request with no pause is that frame itself, unless it makes a fork.
func (t *trial) submit(ctx context.Context, request *protocol.Request, first bool) (err error) {
	within := deadline("prepare", t.pool.options.Timeouts.Prepare)
	if first && t.copiesOnly(request) { // a warm-up may leave threads, whose affinity is their own
		t.joinRelay()
	}
	switch {
	case first && t.result.WorkerStart == manifest.StartFork:
		if request.Pause == "" { // it will be off at once
			if err := t.open(ctx); err != nil {
				return err
			}
			t.began = time.Now()
		}
		if err = t.hand(ctx, request, within); err == nil && !t.session.isFork {
			t.result.WorkerStart = manifest.StartSpawn
			err = t.negotiate()
		}
	case request.Pause == "":
		return t.session.channel.queue(request)
	default:
		err = t.session.send(request)
	}
	if err != nil || request.Pause == "" {
		return err
	}
	_, err = t.session.expect(ctx, protocol.Ready, within)
	return err
}
