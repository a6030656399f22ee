package worker

import (
	"context"
	"sync"

	"metewand/exec/worker/proc"
	"metewand/sdk/protocol"
)

// fork hands call to a new fork of the template.
func (p *process) fork(ctx context.Context, call *protocol.Request, within limit) (*session, error) {
	confined := p.relay.worker != 0
	if err := p.main.send(&protocol.Request{Type: protocol.Fork, Call: call}); err != nil {
		return nil, err
	}
	reply, err := p.main.expect(ctx, protocol.Forked, within)
	if err != nil {
		return nil, err
	}
	s := &session{process: p, channel: p.forks, isFork: true, observed: p.main.observed, memory: p.main.memory}
	if pid, found := proc.Find(p.main.handle.PID, reply.PID); found {
		s.handle, s.lastBirth = proc.Open(pid), pid
		if confined {
			p.relay.pass(pid)
		}
	} else {
		s.ended = true
	}
	if p.lastFork != nil { // it has to be off the channel
		p.lastFork.wait()
	}
	return s, nil
}

// endFork kills a fork and what it has started, and reports whether the
// template can fork again. A lone fork that waits for a request is left to die
// in the background, while the next one is made.
func (s *session) endFork(idle bool) bool {
	p := s.process
	if s.handle == nil {
		return false
	}
	alone := s.alone()
	s.handle.Kill()
	p.lastFork = &corpse{handle: s.handle}
	if idle && alone && len(s.channel.unsent)+s.channel.frames.Buffered() == 0 {
		p.station.pool.quiet.bury(p, p.lastFork)
		return true
	}
	p.lastFork.wait()
	if !proc.KillBelow(p.station.warden.PID, p.residents...) {
		return false
	}
	p.catchUp()
	return p.exit == nil && s.channel.clear()
}

// A corpse is a killed fork, which may still be giving back its memory.
type corpse struct {
	handle *proc.Handle
	once   sync.Once
}

func (c *corpse) wait() {
	c.once.Do(func() {
		c.handle.Wait()
		c.handle.Close()
	})
}
