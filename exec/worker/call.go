package worker

import (
	"context"
	"time"

	"metewand/rules/record"
	"metewand/sdk/protocol"
)

// Call runs a materialize, prepare or applicable request from clean state.
func (p *Pool) Call(ctx context.Context, program *Program, kind protocol.Type, inputs Inputs) (*Outcome, error) {
	key := untimedKey(program)
	if key.sandbox, key.offline = inputs.Confinement.Sandbox, inputs.Confinement.Offline; key.sandbox {
		key.datasetDir, key.problemDir = inputs.DatasetDir, inputs.ProblemDir
	}
	v, err := p.visit(ctx, key, program)
	if err != nil {
		return nil, err
	}
	reply, err := v.call(ctx, inputs.request(kind))
	v.dismiss(ctx, err, false)
	switch {
	case err != nil:
	case kind != protocol.Applicable:
		err = v.collect(reply.Value)
	case reply.Exclusion != nil:
		v.outcome.Exclusion = &record.Exclusion{Code: reply.Exclusion.Code, Message: reply.Exclusion.Message}
	}
	return v.leave(ctx, err)
}

func (v *visit) call(ctx context.Context, request *protocol.Request) (*protocol.Reply, error) {
	if err := v.attend(ctx, nil); err != nil {
		return nil, err
	}
	if request.Type != protocol.Applicable {
		request.OutputDir = v.output.Path
	}
	within := deadline(v.pool.phase(request.Type))
	if err := v.hand(ctx, request, within); err != nil {
		return nil, err
	}
	return v.session.expect(ctx, protocol.Result, within)
}

// phase names the deadline of an untimed request.
func (p *Pool) phase(kind protocol.Type) (string, time.Duration) {
	if kind == protocol.Materialize {
		return "materialize", p.options.Timeouts.Materialize
	}
	return "prepare", p.options.Timeouts.Prepare
}

// Load checks that a program starts and loads its code, and calls nothing.
func (p *Pool) Load(ctx context.Context, program *Program) (*Outcome, error) {
	if program.Command { // it cannot be started without running it
		return new(Outcome), nil
	}
	v, err := p.visit(ctx, untimedKey(program), program)
	if err != nil {
		return nil, err
	}
	err = v.attend(ctx, nil)
	v.dismiss(ctx, err, err == nil)
	return v.leave(ctx, err)
}
