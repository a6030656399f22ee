package worker

import (
	"context"
	"crypto/rand"
	"errors"
	"os"
	"path/filepath"

	"metewand/cache/disk"
	"metewand/rules/record"
	"metewand/sdk/protocol"
)

// window is how many requests an evaluator is sent ahead of its answers: enough
// that it never waits, and few enough to bound the memory.
const window = 64

// Evaluate judges results, each either inline or a folder, in one long-lived
// process, and returns their outcomes in order. A crash fails one of them only.
// With an error come the outcomes of those that were finished.
func (p *Pool) Evaluate(ctx context.Context, program *Program, inputs Inputs, results ...Value) ([]*Outcome, error) {
	outcomes := make([]*Outcome, 0, len(results))
	for len(outcomes) < len(results) {
		v, err := p.visit(ctx, untimedKey(program), program)
		if err != nil {
			return outcomes, err
		}
		b := &batch{visit: v, inputs: &inputs, results: results[len(outcomes):]}
		err = b.run(ctx)
		outcomes = append(outcomes, b.outcomes...)
		v.dismiss(ctx, err, err == nil)
		last, leaveErr := v.leave(ctx, err)
		if leaveErr != nil {
			return outcomes, leaveErr
		}
		if err != nil {
			outcomes = append(outcomes, blameEvaluator(last))
		}
	}
	return outcomes, nil
}

func blameEvaluator(outcome *Outcome) *Outcome {
	if outcome.Failure != nil && outcome.Failure.Cause != record.Deadline {
		outcome.Failure.Cause = record.EvaluatorError
	}
	return outcome
}

// A batch is the results that one evaluator process has yet to judge.
type batch struct {
	*visit
	inputs   *Inputs
	results  []Value
	sent     int
	outcomes []*Outcome
}

// run stops at the first result that costs the process, and returns its error.
func (b *batch) run(ctx context.Context) error {
	if err := b.attend(ctx, nil); err != nil {
		return err
	}
	if pipe := &b.process.log; pipe.mark == nil && b.process.can(protocol.CanBatch) {
		pipe.mark = []byte("<" + rand.Text() + ">")
	}
	for len(b.outcomes) < len(b.results) {
		if err := b.feed(); err != nil {
			return err
		}
		outcome, err := b.next(ctx)
		if err != nil {
			return err
		}
		b.outcomes = append(b.outcomes, outcome)
	}
	b.session.status() // its calls may have started threads
	return b.output.Clear()
}

// feed tops up the requests in flight, in few writes. One that cannot be sent
// fails only when its turn has come.
func (b *batch) feed() error {
	ahead := 1
	if b.process.can(protocol.CanBatch) {
		ahead = window
	}
	if b.sent-len(b.outcomes) > ahead/2 {
		return nil
	}
	defer b.session.channel.flush()
	for ; b.sent < min(len(b.results), len(b.outcomes)+ahead); b.sent++ {
		if err := b.queue(b.results[b.sent]); err != nil && b.sent == len(b.outcomes) {
			return err
		} else if err != nil {
			break
		}
	}
	return nil
}

func (b *batch) queue(result Value) error {
	request := b.inputs.request(protocol.Evaluate)
	request.LogMark = string(b.process.log.mark)
	switch {
	case result.Dir != "":
		request.ResultDir = result.Dir
	case b.process.can(protocol.CanBatch) && len(result.JSON) <= protocol.MaxFrame/2:
		request.Result = result.JSON
	default:
		folder, err := os.MkdirTemp(b.output.Path, "result")
		if err != nil {
			return err
		}
		if err := os.WriteFile(filepath.Join(folder, protocol.DataFile), result.JSON, 0o444); err != nil {
			return errors.Join(err, disk.RemoveAll(folder))
		}
		request.ResultDir = folder
	}
	return b.session.channel.queue(request)
}

func (b *batch) next(ctx context.Context) (*Outcome, error) {
	reply, err := b.session.expect(ctx, protocol.Result, deadline("evaluate", b.pool.options.Timeouts.Evaluate))
	if !inStep(err) {
		return nil, err
	}
	if err == nil && reply.Value == nil {
		err = faultf(record.ProtocolError, "the evaluator's result has no value")
	}
	outcome := &Outcome{Log: b.process.log.cut(), Observed: b.session.observed}
	if err != nil {
		outcome.Failure, err = b.pool.blame(ctx, err)
		return blameEvaluator(outcome), err
	}
	outcome.Output.JSON, outcome.Verdict = reply.Value, reply.Verdict
	return outcome, nil
}
