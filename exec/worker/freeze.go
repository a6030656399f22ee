package worker

import "golang.org/x/sys/unix"

// freeze stops an idle process that could run on by itself, as the threads of a
// BLAS do for a while after each call, and so take a core from another method.
// One with a single thread and no helpers is blocked on its requests anyway.
func (p *process) freeze() {
	if p != nil && p.top != 0 && (p.main.threads > 1 || p.helped) {
		p.frozen = unix.Kill(-p.top, unix.SIGSTOP) == nil
	}
}

func (p *process) thaw() {
	if p != nil && p.frozen {
		_ = unix.Kill(-p.top, unix.SIGCONT) // a group that has died is found out at the next request
		p.frozen = false
	}
}
