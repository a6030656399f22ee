package worker

import (
	"slices"
	"sync"

	"metewand/graph"
	"metewand/sdk/protocol"
)

// Observed is all that a process had loaded or missed by some moment. It never
// changes, and processes that reported the same things in the same steps share
// one pointer, so it can key a memo. Nil is empty.
type Observed struct {
	earlier *Observed
	added   []protocol.Observation
}

// All returns the observations in the order of their reports.
func (o *Observed) All() []protocol.Observation {
	var steps [][]protocol.Observation
	for ; o != nil; o = o.earlier {
		steps = append(steps, o.added)
	}
	slices.Reverse(steps)
	return slices.Concat(steps...)
}

// observations interns the lists of one pool.
type observations struct {
	mu    sync.Mutex
	steps map[observedStep]*Observed
}

type observedStep struct {
	earlier *Observed
	added   graph.Key
}

func (t *observations) extend(earlier *Observed, added []protocol.Observation) *Observed {
	if len(added) == 0 {
		return earlier
	}
	step := observedStep{earlier: earlier}
	for _, item := range added {
		step.added = step.added.With(item.Kind, item.Name, item.Path)
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.steps == nil {
		t.steps = map[observedStep]*Observed{}
	}
	if t.steps[step] == nil {
		t.steps[step] = &Observed{earlier, added}
	}
	return t.steps[step]
}
