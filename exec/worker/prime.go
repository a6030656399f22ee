package worker

import (
	"context"

	"metewand/rules/manifest"
	"metewand/sdk/protocol"
)

// prime sends a job's request ahead, between two envelopes, so that its worker
// copies the inputs while the engine keeps the books of the job before. That
// runs none of the user's code. Only a reused worker that holds the inputs
// already is primed: it is ready again within microseconds.
func (p *Pool) prime(job *Job) {
	if job == nil || job.Policy.Start != StartReuse || job.Policy.TimingScope != manifest.ScopePrepareAndExecute || job.Trace != nil {
		return
	}
	key := job.key()
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, st := range p.idle {
		worker := st.process
		if st.key != key || st.primed != nil || worker == nil {
			continue
		}
		if worker.can(protocol.CanPause) && !worker.frozen && worker.holds == job.folders() {
			request := job.execution(st)
			request.Pause = protocol.BeforePrepare
			if worker.main.send(request) == nil {
				st.primed = job
			}
		}
		return
	}
}

// folders returns the inputs that a worker keeps from one call to the next.
func (j *Job) folders() [2]string { return [2]string{j.DatasetDir, j.ProblemDir} }

// visitFor returns a station for a job, and whether its worker has the job's request.
func (p *Pool) visitFor(ctx context.Context, job *Job) (v *visit, primed bool, err error) {
	for {
		if v, err = p.visit(ctx, job.key(), job.Program); err != nil {
			return nil, false, err
		}
		expected := v.primed
		if v.primed = nil; expected == nil || expected == job {
			return v, expected == job, nil
		}
		p.discard(ctx, v.station) // a request cannot be taken back
	}
}
