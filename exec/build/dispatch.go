package build

import (
	"context"
	"slices"
	"sync"
	"time"

	"metewand/graph"
	"metewand/rules/record"
)

// A Courier tells a [Coordinator] what its assistant does. Started may be called concurrently.
type Courier interface {
	Started(Start) error
	// Post has send write the next parcel, and then announces it.
	Post(send func(Parcel) error) error
}

const (
	// dispatchInterval is an assistant's commitInterval. Thousands of them may share one filesystem.
	dispatchInterval = 2 * time.Second
	// signalSpread is how far apart an assistant and its workers may get the signal that ends them all.
	signalSpread = 500 * time.Millisecond
)

// A dispatch sends an assistant's finished actions to its coordinator.
type dispatch struct {
	b       *builder
	courier Courier
	// ctx ends when the assistant is told to stop, and stoppedAt then says when that was.
	ctx       context.Context
	stoppedAt func() time.Time
}

func newDispatch(ctx context.Context, b *builder, courier Courier) *dispatch {
	d := &dispatch{b: b, courier: courier, ctx: ctx, stoppedAt: sync.OnceValue(time.Now)}
	context.AfterFunc(ctx, func() { d.stoppedAt() })
	return d
}

// Stopped reports whether ctx has ended, or does so in the time that a signal may take to reach this
// process after its children. A batch system signals them all, and what that breaks is no fault of theirs.
func Stopped(ctx context.Context) bool {
	select {
	case <-ctx.Done():
		return true
	case <-time.After(signalSpread):
		return false
	}
}

// send leaves out what the signal to stop may have broken or cut short.
func (d *dispatch) send(ran []*record.Action) error {
	failed := func(action *record.Action) bool { return action.Failure != nil }
	if d.ctx.Err() != nil || slices.ContainsFunc(ran, failed) && Stopped(d.ctx) {
		ran = slices.DeleteFunc(slices.Clone(ran), func(action *record.Action) bool {
			return failed(action) || action.StartedAt.Add(action.Elapsed+signalSpread).After(d.stoppedAt())
		})
	}
	if len(ran) == 0 {
		return nil
	}
	var outputs []graph.File
	for _, action := range ran {
		if !action.Kind.KeepsOutput() {
			outputs = append(outputs, action.Output...)
		}
	}
	ctx := context.WithoutCancel(d.ctx)
	if err := d.b.deposit(ctx, outputs); err != nil {
		return err
	}
	return d.courier.Post(func(to Parcel) error { return d.b.send(ctx, to, ran) })
}
