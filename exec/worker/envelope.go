package worker

import (
	"context"
	"errors"
	"fmt"
	"time"

	"metewand/sdk/protocol"
)

// measure sets a worker going, and times it up to its answer.
func (t *trial) measure(ctx context.Context, pause protocol.Pause) (*protocol.Reply, error) {
	s := t.session
	gauge := &meter{session: s}
	if t.began.IsZero() {
		err := t.open(ctx)
		if err == nil {
			err = t.queueStart(pause)
		}
		if err == nil {
			gauge, err = startMeter(s)
		}
		if err != nil {
			return nil, err
		}
		t.began = time.Now()
		s.checkedAt = t.began // a look at its memory now would keep the worker off a shared core
	}
	s.overslept = 0
	s.channel.flush()
	answer, err := s.receive(ctx, t.timeout(t.began).or(t.executeDeadline()))
	if t.suspended() {
		return nil, ErrSuspended
	} else if err != nil {
		gauge.read(t.result, nil, time.Since(t.began))
		return nil, t.judgeMemory(err)
	}
	ended := s.channel.arrived
	gauge.read(t.result, answer, ended.Sub(t.began))
	s.process.relay.leave()
	if err := s.conclude(ctx, answer, protocol.Result, t.addTrace); err != nil {
		return nil, t.judgeMemory(err)
	}
	if err := t.stop(ended); err != nil {
		return nil, err
	}
	if own := answer.ImplementationTimeNS; own != nil && *own >= 0 {
		t.result.ImplementationTimeNS = own
	}
	return answer, t.collectTrace()
}

// suspended reports whether the engine was stopped during its last wait, and so
// cannot know when the method ended. A stop that the method outlasted does no harm.
func (t *trial) suspended() bool {
	late := t.session.overslept
	if late < tick || !t.timed() && !t.timeout(t.began).passed(time.Now()) {
		return false
	}
	select {
	case <-t.continued:
		return true
	case <-time.After(min(late, time.Second)): // the signal takes a moment to arrive
		return false
	}
}

// stop records the time of a run that ended by itself, unless it broke a limit first.
func (t *trial) stop(ended time.Time) error {
	if err := t.judgeMemory(nil); err != nil {
		return err
	}
	if timeout := t.timeout(t.began); timeout.passed(ended) {
		return timeout.fault()
	}
	t.result.WallTimeNS = new(int64(ended.Sub(t.began)))
	return nil
}

// judgeMemory catches a peak that was too brief for the watch, and puts it before any other fault.
func (t *trial) judgeMemory(err error) error {
	_, isFault := errors.AsType[*fault](err)
	peak, memory := t.result.PeakMemoryBytes, t.key.memory
	// A command's figure can be its warden's.
	if peak != nil && memory > 0 && *peak > memory && (*peak > t.process.started.Peak || !t.key.bare) && (err == nil || isFault) {
		return overLimit(memory)
	}
	return err
}

// warmUp sets a worker going, drops what it makes, and resets it.
func (t *trial) warmUp(ctx context.Context, pause protocol.Pause) error {
	s := t.session
	within := t.timeout(time.Now().Add((warmupAllowance - 1) * t.job.Policy.Timeout))
	within.warmup = true
	if err := t.queueStart(pause); err != nil {
		return err
	}
	s.channel.flush()
	answer, err := s.receive(ctx, within.or(t.executeDeadline()))
	s.process.relay.leave() // or the next run could not join it
	if err == nil {
		err = s.conclude(ctx, answer, protocol.Result, func(*protocol.Reply) error { return nil })
	}
	if err == nil {
		err = t.reset(ctx)
	}
	if err != nil {
		return err
	}
	t.began = time.Time{}
	return errors.Join(t.output.Clear(), t.trace.Clear())
}

// reset asks for a reset, unless the worker would have nothing to do.
func (t *trial) reset(ctx context.Context) error {
	_, named := t.program.Callbacks["reset"]
	if !t.process.can(protocol.CanReset) || len(t.program.Callbacks) > 0 && !named {
		return nil
	}
	if err := t.session.send(&protocol.Request{Type: protocol.Reset}); err != nil {
		return err
	}
	_, err := t.session.expect(ctx, protocol.Done, deadline("reset", t.pool.options.Timeouts.Reset))
	return err
}

// resetForReuse says why the process may not serve again. The result stands either way.
func (t *trial) resetForReuse(ctx context.Context) error {
	err := t.reset(ctx)
	if err == nil && len(t.session.strays()) > 0 {
		// They must die with the attempt, and the worker may count on them.
		err = errors.New("it left other processes running")
	}
	if err == nil {
		err = t.output.Clear()
	}
	if err != nil {
		t.process.note(fmt.Sprintf("the worker is not reused: %v", err))
	}
	return err
}
