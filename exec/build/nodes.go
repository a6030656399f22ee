package build

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"metewand/cache/cas"
	"metewand/graph"
	"metewand/rules/record"
)

// A node is an untimed action on which measurements depend: a dataset, a
// preparation, a compilation or a question of applicability.
type node struct {
	rule    *rule
	key     graph.Key
	subject string // such as "dataset simulated"
	// inputs are the nodes whose folders run gets, in order. Nil ones give "".
	inputs []*node
	// run fills in the action's outcome.
	run func(ctx context.Context, action *record.Action, dirs []string) error
	// borrowsJob is set where the node runs within the job of an action that waits for it.
	borrowsJob bool

	once sync.Once
	err  error
	// action stays nil in a forecast, for a node that would run.
	action *record.Action

	mu     sync.Mutex
	folder *cas.Folder
}

// content is the digest of the node's output, or zero for a nil node.
func (n *node) content() graph.Digest {
	if n == nil {
		return graph.Digest{}
	}
	return n.action.Output.Digest()
}

// contents lists the content of the nodes that are not nil.
func contents(nodes ...*node) (digests []graph.Digest) {
	for _, n := range nodes {
		if n != nil {
			digests = append(digests, n.content())
		}
	}
	return digests
}

// blocks reports whether what depends on the node cannot go ahead.
func (n *node) blocks() bool {
	return n != nil && (n.action == nil || n.action.Failure != nil || n.action.Exclusion != nil)
}

// An unavailableError says that something could not be had this time. Nothing
// is recorded, so what depends on it stays pending and the next build tries again.
type unavailableError struct{ error }

func (e unavailableError) Unwrap() error { return e.error }

// nodes runs each untimed action at most once, however many wait for it.
type nodes struct {
	b     *builder
	mu    sync.Mutex
	byKey map[nodeKey]*node
}

// Roles with equal keys may have different packages installed.
type nodeKey struct {
	role *role
	key  graph.Key
}

func newNodes(b *builder) *nodes { return &nodes{b: b, byKey: map[nodeKey]*node{}} }

// forget bounds memory. What is needed again is found in the stores.
func (ns *nodes) forget() {
	ns.mu.Lock()
	defer ns.mu.Unlock()
	clear(ns.byKey)
}

// settle returns the node for wanted's key, with its action found or run.
func (ns *nodes) settle(ctx context.Context, wanted *node) (*node, error) {
	at := nodeKey{wanted.rule.role, wanted.key}
	if wanted.borrowsJob { // One program often serves several roles, and is compiled once for all.
		at.role = nil
	}
	ns.mu.Lock()
	n := ns.byKey[at]
	if n == nil {
		n = wanted
		ns.byKey[at] = n
	}
	ns.mu.Unlock()
	n.once.Do(func() { n.err = ns.findOrRun(ctx, n) })
	return n, n.err
}

func (ns *nodes) findOrRun(ctx context.Context, n *node) error {
	b := ns.b
	found, err := b.finder.find(ctx, n.rule, []graph.Key{n.key}, func(action *record.Action) bool {
		return b.holds(n.rule.role, action) && (action.Failure == nil || !b.Retry && !isWrongDownload(action) || b.finder.fresh(action))
	})
	if n.action = found[n.key]; err != nil || n.action != nil || !b.mayRun(n) {
		return err
	}
	if n.action, err = ns.run(ctx, n); err != nil {
		return err
	}
	return ns.record(n.rule, n.action)
}

// mayRun keeps an assistant with blocks from making what is some chore's to make once.
func (b *builder) mayRun(n *node) bool {
	if b.assistant != nil {
		return len(b.assistant.Share.Blocks) == 0 || n.borrowsJob
	}
	return b.purpose != forecasting && b.coordinator == nil
}

func (ns *nodes) run(ctx context.Context, n *node) (*record.Action, error) {
	b := ns.b
	dirs := make([]string, len(n.inputs))
	for i, input := range n.inputs {
		var err error
		if dirs[i], err = ns.dir(ctx, input); err != nil {
			return nil, err
		}
	}
	if !n.borrowsJob {
		if err := b.jobs.Acquire(ctx, 1); err != nil {
			return nil, err
		}
		defer b.jobs.Release(1)
	}
	b.progress.report(n.subject, false)
	action := b.ledger.newAction(n.rule, n.key)
	action.MadeFrom = contents(n.inputs...)
	if err := n.run(ctx, action, dirs); err != nil {
		return nil, fmt.Errorf("%s: %w", n.subject, err)
	}
	action.Elapsed = time.Since(action.StartedAt)
	if !intact(n.inputs...) {
		markTampered(action)
	}
	for _, note := range action.Notes {
		b.progress.note("inferred", n.subject+": inferred "+note)
	}
	return action, b.storeWhole(action)
}

func (ns *nodes) record(rule *rule, action *record.Action) error {
	if err := ns.b.ledger.addRun(rule, action); err != nil {
		return err
	}
	if isTampered(action) {
		return errTampered
	}
	// Quick ones wait for the commit that ends their window's staging.
	if action.Elapsed > commitInterval/windowGroups {
		return ns.b.ledger.commit()
	}
	return nil
}

// dir returns the folder of a node's output, or "" for a nil node. Bytes that
// the cache has lost come from the remote, or else are made again.
func (ns *nodes) dir(ctx context.Context, n *node) (string, error) {
	if n == nil {
		return "", nil
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.folder != nil {
		return n.folder.Dir, nil
	}
	blobs := ns.b.cache.Blobs()
	folder, err := blobs.Checkout(n.action.Output)
	if cas.IsMiss(err) && ns.b.remote != nil {
		if err = ns.b.remote.fetchFiles(ctx, n.action.Output); err == nil {
			folder, err = blobs.Checkout(n.action.Output)
		}
	}
	if cas.IsMiss(err) {
		if err = ns.remake(ctx, n); err == nil {
			folder, err = blobs.Checkout(n.action.Output)
		}
	}
	if err != nil {
		return "", err
	}
	n.folder = folder
	return folder.Dir, nil
}

// remake runs a recorded action again for its bytes. Other bytes supersede the
// record, so that no old result is judged against them.
func (ns *nodes) remake(ctx context.Context, n *node) error {
	b := ns.b
	again, err := ns.run(ctx, n)
	switch {
	case err != nil:
		return err
	case again.Failure != nil:
		return unavailableError{fmt.Errorf("%s is no longer in the cache, and making it again failed: %s", n.subject, again.Failure.Message)}
	case again.Output.Digest() == n.content():
		b.progress.ran(n.rule, again)
		if b.remote != nil {
			b.remote.requeue(n.action)
		}
		return nil
	}
	remedy := "draw every random number from context.seed"
	if again.Kind == record.Compile {
		remedy = "keep the time and the working folder out of the outputs (go build -trimpath; cc without -g)"
	}
	b.progress.warn("not_reproducible", n.subject+" had to be made again, and its content differs from before, so all that rests on it runs again; "+
		remedy+" to avoid this")
	return errors.Join(b.ledger.addRun(n.rule, again), errRemade)
}
