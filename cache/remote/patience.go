package remote

import (
	"sync"
	"time"
)

const (
	defaultPatience = 8 * time.Second
	// An answer earns back a generous round trip, and bytes what they would take on a poor line.
	answerCredit = 500 * time.Millisecond
	slowestRate  = 128 << 10 // bytes a second, over all transfers together
	// storingRate is how fast a server is assumed to make an upload durable, in silence.
	storingRate = 10 << 20
	// Time is counted in ticks, so that a process that was suspended has not waited.
	patienceTick = 50 * time.Millisecond
)

// patience is an account of time, which drains while any request is waiting and
// is refilled by answers and bytes. A timeout for each request would bound
// nothing: a build makes thousands, and a server could nearly exhaust each.
type patience struct {
	exhausted func()

	mutex          sync.Mutex
	balance, limit time.Duration
	waiting        int
	watching       bool
	lastAnswer     time.Time
}

// wait starts the clock for one request, which may send upload bytes. The
// function that it returns stops the clock, and may be called more than once.
func (p *patience) wait(upload int64) (done func()) {
	grace := timeFor(upload, storingRate)
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.waiting++
	p.limit += grace
	p.balance += grace
	if !p.watching {
		p.watching = true
		go p.watch()
	}
	return sync.OnceFunc(func() {
		p.mutex.Lock()
		defer p.mutex.Unlock()
		p.waiting--
		p.limit -= grace
		p.balance = min(p.balance, p.limit)
	})
}

func (p *patience) earn(credit time.Duration) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.balance = min(p.balance+credit, p.limit)
}

// answered earns for one answer. Those that come together share their credit,
// or a server could be slow for good so long as it was asked many things at once.
func (p *patience) answered(now time.Time) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	credit := 2 * min(max(now.Sub(p.lastAnswer), 0), answerCredit/2)
	p.balance, p.lastAnswer = min(p.balance+credit, p.limit), now
}

// watch ends as soon as nothing waits, so an idle client wakes no one.
func (p *patience) watch() {
	for again := true; again; {
		time.Sleep(patienceTick)
		p.mutex.Lock()
		if p.waiting > 0 {
			p.balance -= patienceTick
		}
		spent := p.waiting > 0 && p.balance <= 0
		again = p.waiting > 0 && !spent
		p.watching = again
		p.mutex.Unlock()
		if spent {
			p.exhausted()
		}
	}
}

func timeFor(bytes int64, rate float64) time.Duration {
	return time.Duration(float64(bytes) / rate * float64(time.Second))
}
