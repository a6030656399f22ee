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
	if r.joined || r.worker != 0 || s.handle == nil || s.process.helped || s.threads > 1 || !s.process.can(protocol.CanAffinity) {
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
// a moment is one that runs for long, or logs, and must not find the engine on its core.
func (r *relay) poll(watched []unix.PollFd, patience time.Duration) int {
	if !r.joined {
		ready, _ := unix.Poll(watched, int(patience.Milliseconds())) // an interruption is as good as a timeout
		return ready
	}
	ready := proc.PollBriefly(watched, min(patience, moment))
	if watched[0].Revents == 0 {
		r.stepAside()
	}
	return ready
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
		r.theirs.Restore(r.worker)
		r.worker = 0
	}
	r.stepAside()
}

func (r *relay) stepAside() {
	if r.joined {
		r.ours.Restore(proc.Self)
		runtime.UnlockOSThread()
		r.joined = false
	}
}
