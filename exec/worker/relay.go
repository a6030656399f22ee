package worker

import (
	"runtime"
	"time"

	"golang.org/x/sys/unix"

	"metewand/exec/worker/proc"
	"metewand/sdk/protocol"
)

// moment is less than the 10 ms after which Go's runtime would signal a thread that it takes to be running.
const moment = 8 * time.Millisecond

// A relay has the engine and a waiting worker take turns on one core. Left to
// itself the kernel wakes each on an idle one, which can take a virtual machine
// longer than a short method runs, and does so twice on the clock.
//
// The method never runs confined: start tells the worker which cores to take back.
type relay struct {
	joined       bool
	ours, theirs proc.Affinity
	worker       int // while it is confined and has not been told otherwise
}

// join confines the calling goroutine and a worker that is blocked on its requests.
func (r *relay) join(s *session) {
	if r.joined || s.handle == nil || s.process.helped || s.threads > 1 || !s.process.can(protocol.CanAffinity) {
		return
	}
	runtime.LockOSThread()
	core, known := proc.Core()
	if known {
		r.ours, r.joined = proc.Confine(proc.Self, core)
	}
	if !r.joined {
		runtime.UnlockOSThread()
	} else if r.theirs, known = proc.Confine(s.handle.PID, core); known {
		r.worker = s.handle.PID
	} else {
		r.leave()
	}
}

// poll waits for a frame or other news. A worker that has no frame ready within
// a moment is one that runs for long, or logs, and must not share a core with the engine.
func (r *relay) poll(watched []unix.PollFd, patience time.Duration) int {
	if !r.joined {
		ready, _ := unix.Poll(watched, int(patience.Milliseconds())) // an interruption is as good as a timeout
		return ready
	}
	ready := proc.PollBriefly(watched, min(patience, moment))
	if watched[0].Revents == 0 {
		r.leave()
	}
	return ready
}

// pass turns from a template to its fork, which may have inherited the one core.
func (r *relay) pass(fork int) {
	if r.worker != 0 {
		r.theirs.Restore(r.worker)
	}
	if r.worker = fork; !r.joined {
		r.leave()
	}
}

// start returns the request that sets the worker going, and free.
func (r *relay) start() *protocol.Request {
	request := &protocol.Request{Type: protocol.Start}
	if r.worker != 0 {
		request.CPUs, r.worker = r.theirs.Cores(), 0
	}
	return request
}

// leave frees the goroutine, and a worker that was never started.
func (r *relay) leave() {
	if r.worker != 0 {
		r.theirs.RestoreTree(r.worker)
		r.worker = 0
	}
	if r.joined {
		r.ours.Restore(proc.Self)
		runtime.UnlockOSThread()
		r.joined = false
	}
}

// solitary reports whether nothing else of the build's runs during this measurement.
func (t *trial) solitary() bool { return t.timed() && t.job.Policy.MaxConcurrency == 1 }

// copiesOnly reports whether the worker will get ready without loading anything or calling the user's code.
func (t *trial) copiesOnly(request *protocol.Request) bool {
	holds := t.process.holds
	return request.Pause == protocol.BeforePrepare && holds != nil && *holds == t.job.folders()
}

func (t *trial) joinRelay() {
	if t.solitary() {
		t.process.relay.join(t.session)
	}
}

// queueStart readies the frame that a paused worker waits for.
func (t *trial) queueStart(pause protocol.Pause) error {
	if pause == "" {
		return nil
	}
	if t.session.isFork && !t.session.alone() { // code that runs at every fork may have started something
		t.process.relay.leave()
	}
	t.joinRelay()
	return t.session.channel.queue(t.process.relay.start())
}

// leaveRelay follows every conversation, however it has ended.
func (t *trial) leaveRelay(answered bool) {
	s := t.session
	if s == nil {
		return
	}
	s.process.relay.leave()
	if s.process.holds = nil; answered {
		s.process.holds = new(t.job.folders())
	}
	if s.isFork && s.handle != nil && t.solitary() {
		proc.Shun(s.handle.PID) // its dying takes as long as making the next fork, which needs this core
	}
}
