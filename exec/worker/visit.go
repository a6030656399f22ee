package worker

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"

	"metewand/exec/worker/home"
	"metewand/rules/record"
	"metewand/sdk/protocol"
)

// signalGrace is how long a worker's death by a polite signal waits for the
// engine's own: a batch system or a service manager signals every process at once.
const signalGrace = 250 * time.Millisecond

// Inputs are what a call may see. Leave out what its role may not.
type Inputs struct {
	// Parameters are objects in which every value of type number is spelled with
	// a point or an exponent.
	Parameters, ProblemParameters json.RawMessage
	Seed, ParentSeed              *uint64
	// DatasetDir and ProblemDir are absolute, and named by their content.
	DatasetDir, ProblemDir string
	Shape                  json.RawMessage // of the value to return, for SDKs
	Semantics              json.RawMessage // for evaluators
	// Confinement is for [Pool.Call]. A measurement has its policy's.
	Confinement Confinement
}

func (in *Inputs) request(kind protocol.Type) *protocol.Request {
	return &protocol.Request{
		Type: kind, Parameters: in.Parameters, ProblemParameters: in.ProblemParameters,
		Seed: in.Seed, ParentSeed: in.ParentSeed, DatasetDir: in.DatasetDir, ProblemDir: in.ProblemDir,
		Shape: in.Shape, Semantics: in.Semantics,
	}
}

// A visit is one call's use of a station.
type visit struct {
	*station
	outcome *Outcome
	// session is with whoever serves the call; nil until something is launched.
	session *session
}

func (p *Pool) visit(ctx context.Context, key stationKey, program *Program) (*visit, error) {
	st, err := p.acquire(ctx, key, program)
	return &visit{station: st, outcome: new(Outcome)}, err
}

// attend makes sure that the station has a process that has said hello.
func (v *visit) attend(ctx context.Context, within func(*process) limit) error {
	p, err := v.ready(ctx, within)
	if p != nil {
		v.session = &p.main
	}
	return err
}

// hand gives a call to a fork where it can, and otherwise to the process itself.
func (v *visit) hand(ctx context.Context, call *protocol.Request, within limit) error {
	if v.key.mode != forkMode || !v.process.forkable {
		return v.session.send(call)
	}
	fork, err := v.process.fork(ctx, call, within)
	if f, refused := errors.AsType[*fault](err); refused && f.code == protocol.Unsupported {
		// Loading the inputs has made it unfit, but it is as clean as a new process.
		v.process.forkable = false
		return v.session.send(call)
	} else if err == nil {
		v.session = fork
	}
	return err
}

// dismiss ends whoever served the call, with its whole tree, unless it is to be
// reused. Then it completes the outcome's log and observations.
func (v *visit) dismiss(ctx context.Context, err error, reuse bool) {
	s := v.session
	if s == nil {
		return
	}
	p := s.process
	switch {
	case ctx.Err() != nil: // nobody waits: the warden ends it all as the station is dismantled
		if v.broken, reuse = true, true; s.isFork && s.handle != nil {
			p.lastFork = &corpse{handle: s.handle}
		}
	case s.isFork:
		reuse = s.endFork(inStep(err))
	case !reuse && inStep(err):
		p.shutDown(ctx)
	}
	if !reuse {
		p.kill(ctx)
	}
	v.outcome.Log, v.outcome.Observed = p.log.cut(), s.observed
	if !inStep(err) {
		v.outcome.Observed = v.pool.observations.extend(s.observed, []protocol.Observation{protocol.Unreported})
	}
	if !reuse {
		v.vacate()
	}
}

// collect takes the value that a result frame stands for.
func (v *visit) collect(inline json.RawMessage) (err error) {
	value := Value{JSON: inline}
	if v.output.Touched() {
		if value.Dir, err = v.keep(v.output); err != nil {
			return err
		}
	}
	v.outcome.Output = value
	return value.check("result")
}

// keep moves an outbox's files to a folder of the outcome's.
func (v *visit) keep(box *home.Outbox) (string, error) {
	folder := v.pool.yard.NewPath()
	v.outcome.folders = append(v.outcome.folders, folder)
	err := box.MoveTo(folder)
	if errors.Is(err, home.ErrNotFolder) {
		err = faultf(record.MalformedResult, "the worker removed or replaced its %s folder", filepath.Base(box.Path))
	}
	return folder, err
}

// check makes sure that a value has exactly one data.json.
func (v Value) check(what string) error {
	inFolder := false
	if v.Dir != "" {
		_, err := os.Lstat(filepath.Join(v.Dir, protocol.DataFile))
		inFolder = err == nil
	}
	switch {
	case v.JSON == nil && !inFolder:
		return faultf(record.MalformedResult, "the worker gave no %s: its reply has no value, and its folder no %s", what, protocol.DataFile)
	case v.JSON != nil && inFolder:
		return faultf(record.MalformedResult, "the name %s is taken by the %s itself: give the file in output_dir another", protocol.DataFile, what)
	}
	return nil
}

// leave gives back the station, and tells the user's faults from the machine's.
func (v *visit) leave(ctx context.Context, err error) (*Outcome, error) {
	if err != nil {
		// Before the folders are emptied, which would hide a full disk.
		v.outcome.Failure, err = v.pool.blame(ctx, err)
		v.outcome.Output, v.outcome.Trace = Value{}, nil
		err = errors.Join(err, v.outcome.Release())
		v.broken = v.broken || err != nil || v.output.Clear() != nil || v.trace.Clear() != nil
	}
	v.tidy()
	v.pool.release(ctx, v.station)
	if err != nil {
		return nil, err
	}
	return v.outcome, nil
}

// blame returns the failure to record for err, or else the reason not to record one.
func (p *Pool) blame(ctx context.Context, err error) (*record.Failure, error) {
	f, isFault := errors.AsType[*fault](err)
	if isFault && (f.signal == unix.SIGINT || f.signal == unix.SIGTERM || f.signal == unix.SIGHUP) {
		select {
		case <-ctx.Done():
		case <-time.After(signalGrace):
		}
	}
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case !isFault:
		return nil, err
	case p.yard.Full():
		return nil, fmt.Errorf("a worker failed while the disk of %s was full (%s): %w", p.options.Dir, f.Message, unix.ENOSPC)
	case f.hitSizeLimit():
		return nil, fmt.Errorf("a worker reached the limit on the size of files (%s); raise `ulimit -f` and build again", f.Message)
	}
	return &f.Failure, nil
}
