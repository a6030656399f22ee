package worker

import (
	"context"
	"errors"
	"io"
	"time"

	"golang.org/x/sys/unix"

	"metewand/exec/worker/proc"
	"metewand/rules/record"
	"metewand/sdk/protocol"
)

const (
	// tick is how soon a wait notices that its context has ended. Waking so
	// rarely costs less than arranging to be woken would on every call.
	tick = 40 * time.Millisecond
	// memoryTick bounds the overshoot of a memory limit to some tens of megabytes.
	memoryTick = 10 * time.Millisecond
	// exitPatience is how long a worker that has closed its pipe gets to show why.
	exitPatience = 2 * time.Second
	killPatience = 30 * time.Second
)

// A session is a conversation with a process, or with one of its forks.
type session struct {
	process *process
	channel *channel
	// handle is nil before hello, for a command, and where there is no /proc.
	handle   *proc.Handle
	isFork   bool
	ended    bool // a fork has
	threads  int  // when last counted
	observed *Observed
	// memory is the limit in force, or zero.
	memory    int64
	checkedAt time.Time
	// lastBirth is the newest process of the machine when this one was last
	// known to be alone, and waited what its children had used by then.
	lastBirth int
	waited    proc.Stat
	// childrenPeak is the worker's latest report, which never falls.
	childrenPeak int64
	// overslept is by how much the latest wait that ran its full time outlasted that.
	overslept time.Duration
}

func (s *session) send(request *protocol.Request) error {
	err := s.channel.queue(request)
	s.channel.flush()
	return err
}

// expect returns the worker's answer, which must be of the given type.
func (s *session) expect(ctx context.Context, want protocol.Type, within limit) (*protocol.Reply, error) {
	reply, err := s.receive(ctx, within)
	if err != nil {
		return nil, err
	}
	return reply, s.conclude(ctx, reply, want, nil)
}

// conclude reads the frames that follow an answer, and then judges the answer.
func (s *session) conclude(ctx context.Context, answer *protocol.Reply, want protocol.Type, trace func(*protocol.Reply) error) error {
	if answer.Type != want && answer.Type != protocol.Error {
		return unexpected(answer, want)
	}
	for more := answer.More; more; {
		reply, err := s.receive(ctx, deadline("shutdown", s.process.station.pool.options.Timeouts.Shutdown))
		switch {
		case err != nil:
			return err
		case reply.Type == protocol.Done:
			more = false
		case reply.Type != protocol.Trace || trace == nil:
			return unexpected(reply, protocol.Done)
		default:
			if err := trace(reply); err != nil {
				return err
			}
		}
	}
	if answer.Type == protocol.Error {
		return reported(answer)
	}
	return nil
}

func unexpected(reply *protocol.Reply, want protocol.Type) *fault {
	return faultf(record.ProtocolError, "the worker sent a frame of type %.40q where %q was due", reply.Type, want)
}

// receive returns the next frame that is not an observation.
func (s *session) receive(ctx context.Context, within limit) (*protocol.Reply, error) {
	for {
		reply := new(protocol.Reply)
		var readErr error
		err := s.waitFor(ctx, within, func() bool {
			readErr = s.channel.frames.Read(reply)
			return !errors.Is(readErr, errNotYet) || s.over() && !hasInput(s.channel.replies)
		})
		switch {
		case err != nil:
			return nil, err
		case errors.Is(readErr, protocol.ErrBadFrame):
			return nil, faultf(record.ProtocolError, "the worker sent a %v", readErr)
		case readErr != nil:
			return nil, s.silence(ctx, within, errors.Is(readErr, io.ErrUnexpectedEOF))
		case reply.Type != protocol.Observed:
			return reply, nil
		case within.passed(s.channel.arrived):
			return nil, within.fault()
		}
		s.observed = s.process.station.pool.observations.extend(s.observed, reply.Observations)
	}
}

func (s *session) over() bool { return s.ended || s.process.exit != nil }

// silence explains why no frame will come.
func (s *session) silence(ctx context.Context, within limit, midFrame bool) error {
	err := s.waitFor(ctx, deadline("shutdown", exitPatience).or(within), s.over)
	switch {
	case !s.over() && (ctx.Err() != nil || within.passed(time.Now())):
		return err
	case !s.over() && midFrame:
		return faultf(record.ProtocolError, "the worker closed its reply pipe in the middle of a frame")
	case !s.over():
		return faultf(record.ProtocolError, "the worker closed its reply pipe without answering")
	case !s.ended:
		f := crash("the worker", unix.WaitStatus(s.process.exit.Code))
		if !s.process.greeted { // it may never have spoken the protocol
			f.Message += s.process.log.lastWords()
		}
		return f
	}
	if s.handle != nil {
		if stat, found := proc.ReadStat(s.handle.PID); found {
			return crash("the worker", stat.Status)
		}
	}
	return faultf(record.WorkerCrashed, "the worker ended before it gave a result")
}

// waitFor serves the process's pipes, and enforces the limits, until done reports true.
func (s *session) waitFor(ctx context.Context, within limit, done func() bool) error {
	for polled, woke := false, time.Now(); !done(); polled = true {
		if err := ctx.Err(); err != nil {
			return err
		}
		now, patience := time.Now(), tick
		if polled && within.passed(now) {
			return within.fault()
		}
		if s.memory > 0 {
			if err := s.checkMemory(now); err != nil {
				return err
			}
			patience = memoryTick
		}
		if !within.at.IsZero() {
			patience = max(0, min(patience, within.at.Sub(now)+time.Millisecond))
		}
		s.poll(patience)
		asleep := time.Since(woke)
		if woke = woke.Add(asleep); asleep >= patience {
			s.overslept = asleep - patience
		}
	}
	return nil
}

// poll waits for anything to happen, and deals with all but replies.
func (s *session) poll(patience time.Duration) {
	p, c := s.process, s.channel
	const replies, requests, logs, events, exit = 0, 1, 2, 3, 4
	var watched [exit + 1]unix.PollFd
	watch := func(index, fd int, events int16, wanted bool) {
		if watched[index] = (unix.PollFd{Fd: -1, Events: events}); wanted {
			watched[index].Fd = int32(fd)
		}
	}
	forkRuns := s.isFork && !s.ended && s.handle != nil
	watch(replies, c.replies, unix.POLLIN, true)
	watch(requests, c.requests, unix.POLLOUT, len(c.unsent) > 0)
	watch(logs, p.log.fd, unix.POLLIN, !p.log.paused)
	watch(events, p.station.warden.Socket, unix.POLLIN, !p.emptied)
	if watch(exit, -1, unix.POLLIN, false); forkRuns {
		watched[exit].Fd = int32(s.handle.Exit)
	}
	ready := p.relay.poll(watched[:], patience)
	c.readable = watched[replies].Revents != 0
	if watched[requests].Revents != 0 {
		c.flush()
	}
	if watched[logs].Revents != 0 {
		p.log.read()
	}
	if watched[events].Revents != 0 {
		p.hear()
	}
	if watched[exit].Revents != 0 || forkRuns && s.handle.Exit < 0 && ready == 0 && s.handle.Ended() {
		s.ended = true
	}
}
