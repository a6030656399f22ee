package worker

import (
	"context"
	"sync"
)

// quiet keeps the pool's background work, which is warming up and the dying of
// forks, apart from open envelopes. All else happens within the caller's calls.
type quiet struct {
	mu        sync.Mutex
	envelopes int
	tasks     int
	idle      chan struct{} // closed when the last task ends
	dying     map[*process]*corpse
}

// beginTask reports false if an envelope is open.
func (q *quiet) beginTask() bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.envelopes > 0 {
		return false
	}
	if q.tasks++; q.tasks == 1 {
		q.idle = make(chan struct{})
	}
	return true
}

func (q *quiet) endTask() {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.tasks--; q.tasks == 0 {
		close(q.idle)
	}
}

// bury notes a template's latest corpse. The one before has been waited for.
func (q *quiet) bury(template *process, c *corpse) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.dying == nil {
		q.dying = map[*process]*corpse{}
	}
	q.dying[template] = c
}

// open waits for the background to fall silent, and keeps it so until close,
// which is due even after an error.
func (q *quiet) open(ctx context.Context) error {
	q.mu.Lock()
	q.envelopes++
	busy, idle, dying := q.tasks > 0, q.idle, q.dying
	q.dying = nil
	q.mu.Unlock()
	for _, c := range dying {
		c.wait()
	}
	if busy {
		select {
		case <-idle:
		case <-ctx.Done():
		}
	}
	return ctx.Err()
}

func (q *quiet) close() {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.envelopes--
}

// forget drops a template that has ended.
func (q *quiet) forget(template *process) {
	q.mu.Lock()
	defer q.mu.Unlock()
	delete(q.dying, template)
}
