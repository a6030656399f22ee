package build

import (
	"sync"
	"time"
)

// A pace sizes the batches of evaluations by how long they have been taking.
type pace struct {
	mu sync.Mutex
	// each is the time of the quickest of the last two batches, for one evaluation, so that a start-up does not count.
	each, last  time.Duration
	uncommitted time.Duration
}

// batch returns how many of the waiting evaluations to send at once, and in how many processes.
func (p *pace) batch(waiting, jobs int) (size, lanes int) {
	// Another process must import the evaluator, which is only worth it for this much work.
	const worthSharing = 400 * time.Millisecond
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.each == 0 {
		return 1, 1
	}
	size, lanes = min(waiting, max(1, int(commitInterval/p.each))), 1
	if p.each*time.Duration(waiting) > worthSharing {
		lanes = jobs
	}
	return size, lanes
}

// learn takes the time of one evaluation in a batch, and reports whether enough work is waiting for a commit.
func (p *pace) learn(each time.Duration, count int) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.each, p.last = min(each, p.last), max(each, 1)
	if p.uncommitted += each * time.Duration(count); p.uncommitted < commitInterval {
		return false
	}
	p.uncommitted = 0
	return true
}
