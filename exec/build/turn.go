package build

import (
	"context"
	"errors"
	"fmt"
	"time"

	"metewand/exec/evidence"
)

// These errors end a pass over some work early. All that it had finished is in
// the stores, so the next pass finds it there and carries on.
var (
	errYield    = errors.New("another build waits for its turn")
	errRemade   = errors.New("a dataset came out differently when it was made again")
	errTampered = errors.New("a worker changed its inputs")
	errChanged  = errors.New("a package, tool or data file keeps changing during the build")
)

// errFailedFast ends a build under --fail-fast.
var errFailedFast = errors.New("a slot failed")

const failedFast = "stopped at the first failure, as --fail-fast asks"

const (
	// mostChanges bounds the passes that are started because software or data changed under a build.
	mostChanges = 5
	// handOver is how long a yielding build stands back, so that the waiting one sees the turn free.
	handOver = 150 * time.Millisecond
)

// inTurn does some work while no other build writes the evidence, in as many passes as it takes.
func (b *builder) inTurn(ctx context.Context, work func(context.Context) error) error {
	for changes := 0; ; {
		err := b.pass(ctx, work)
		switch {
		case ctx.Err() != nil && err != nil:
			return ctx.Err()
		case errors.Is(err, errYield):
			time.Sleep(handOver)
		case errors.Is(err, errRemade), errors.Is(err, evidence.ErrLeaseLost):
		case errors.Is(err, errTampered):
			// Templates may have the damaged files mapped.
			if err := b.replacePool(ctx); err != nil {
				return err
			}
		case errors.Is(err, errChanged) && changes < mostChanges:
			changes++
			b.progress.warn("inputs_changed", "something that the build uses changed while it ran; what that may have affected runs again")
			b.cast.resolver.Close()
			b.cast = newCast(ctx, b)
			if err := b.replacePool(ctx); err != nil {
				return err
			}
		default:
			return err
		}
	}
}

func (b *builder) pass(ctx context.Context, work func(context.Context) error) error {
	b.nodes.forget()
	if b.purpose == forecasting {
		return work(ctx)
	}
	turn, err := b.evidence.Turn(ctx, func(owner string) {
		b.progress.note("waiting", "taking turns with another build of this output folder: "+owner)
	})
	if err != nil {
		return err
	}
	if turn.Changed() {
		b.finder.forget()
	}
	b.ledger.begin(turn)
	err = work(ctx)
	if failed := errors.Join(b.ledger.commit(), turn.Release()); failed != nil {
		return failed
	}
	return err
}

func (b *builder) replacePool(ctx context.Context) error {
	err := b.pool.Close(ctx)
	b.pool = b.newPool()
	if err != nil {
		return fmt.Errorf("ending the workers: %w", err)
	}
	return nil
}
