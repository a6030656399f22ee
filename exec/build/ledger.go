package build

import (
	"cmp"
	"crypto/rand"
	"encoding/binary"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"metewand/cache"
	"metewand/exec/evidence"
	"metewand/graph"
	"metewand/rules/judge"
	"metewand/rules/record"
)

// A ledger collects finished work and commits it in groups.
type ledger struct {
	b      *builder
	nonce  [16]byte
	serial atomic.Uint64

	turn  *evidence.Turn
	began time.Time

	mu    sync.Mutex
	batch evidence.Batch
	// ran holds, by key, the actions in the batch that this build ran.
	ran map[graph.Key]*record.Action
	// cited holds the recipes and footprints that are committed or in the batch.
	cited map[graph.Digest]bool
	// failed is why a batch of this turn was dropped. Later ones may cite it, so they are dropped too.
	failed error
}

func newLedger(b *builder) *ledger {
	l := &ledger{b: b, ran: map[graph.Key]*record.Action{}, cited: map[graph.Digest]bool{}}
	_, _ = rand.Read(l.nonce[:]) // documented never to fail
	return l
}

func (l *ledger) begin(turn *evidence.Turn) {
	l.turn, l.began, l.failed = turn, time.Now(), nil
	clear(l.cited)
}

// newAction starts the record of an action that is about to run.
func (l *ledger) newAction(rule *rule, key graph.Key) *record.Action {
	kind, idKind := record.Kind(rule.recipe.Kind), record.ActionKind
	if kind == record.Execute {
		idKind = record.MeasurementKind
	}
	var room [64]byte
	unique := binary.BigEndian.AppendUint64(append(append(room[:0], key[:]...), l.nonce[:]...), l.serial.Add(1))
	return &record.Action{ID: graph.NewID(idKind, unique), Kind: kind, Recipe: rule.key, Key: key, Host: l.b.host, StartedAt: time.Now()}
}

// addRun adds an action that this build ran. Its files are in the cache.
func (l *ledger) addRun(rule *rule, action *record.Action) error {
	action.StartedAt = action.StartedAt.Round(0).UTC()
	if err := l.b.evidence.Artifacts().CopyFrom(l.b.cache.Blobs(), action.Artifacts()...); err != nil {
		return err
	}
	l.b.finder.noteRun(action)
	l.b.progress.ran(rule, action)
	l.mu.Lock()
	l.ran[action.Key] = action
	l.mu.Unlock()
	return l.addFound(rule, action)
}

// addFound adds an action whose files the evidence already has.
func (l *ledger) addFound(rule *rule, action *record.Action) error {
	footprint, _, err := l.b.finder.footprint(action.Footprint)
	if err != nil {
		return err
	}
	l.addRecipe(rule.key, rule.recipe)
	l.addFootprint(action.Footprint, footprint)
	l.mu.Lock()
	defer l.mu.Unlock()
	l.batch.Actions = append(l.batch.Actions, action)
	return nil
}

func (l *ledger) addRecipe(key graph.Key, recipe graph.Recipe) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !l.cited[graph.Digest(key)] {
		l.cited[graph.Digest(key)] = true
		l.batch.Recipes = append(l.batch.Recipes, recipe)
	}
}

func (l *ledger) addFootprint(digest graph.Digest, footprint record.Footprint) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !digest.IsZero() && !l.cited[digest] {
		l.cited[digest] = true
		l.batch.Footprints = append(l.batch.Footprints, footprint)
	}
}

func (l *ledger) addSlot(attempts []record.Attempt, slot record.Slot) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.batch.Attempts = append(l.batch.Attempts, attempts...)
	l.batch.Slots = append(l.batch.Slots, slot)
}

// started notes that a task's measurement begins, so that it counts as interrupted unless it is committed.
func (l *ledger) started(t *task, measured *record.Action) error {
	if l.b.assistant != nil {
		return l.b.assistant.Courier.Started(Start{Slot: t.ID.Digest, Measurement: measured.ID.Digest, Key: measured.Key, At: measured.StartedAt})
	}
	attempt := t.Started(judge.Need{Key: measured.Key})
	attempt.Host, attempt.StartedAt = measured.Host, measured.StartedAt
	return l.turn.Started(attempt)
}

// uncommitted returns the action with this key that ran since the last commit, if any.
func (l *ledger) uncommitted(key graph.Key) *record.Action {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.ran[key]
}

// commit makes the batch durable. The cache gets it first, so that a build
// that has lost its turn, or filled the evidence's disk, still loses no work.
func (l *ledger) commit() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	err := l.write(l.batch)
	l.batch = evidence.Batch{}
	clear(l.ran)
	if err == nil {
		l.b.progress.saved()
	}
	return err
}

func (l *ledger) write(batch evidence.Batch) error {
	if len(batch.Recipes)+len(batch.Footprints)+len(batch.Actions)+len(batch.Slots) == 0 || l.b.purpose == forecasting || l.b.purpose == checking {
		return l.failed
	}
	if errors.Is(l.failed, errChanged) || (len(l.ran) > 0 && l.b.cast.changed()) {
		l.failed = errChanged
		return l.failed
	}
	var ran []*record.Action
	for _, action := range batch.Actions {
		if l.ran[action.Key] == action {
			ran = append(ran, action)
		}
	}
	switch l.failed = cmp.Or(l.failed, l.b.finder.remember(ran)); {
	case l.failed != nil:
	case l.b.assistant != nil:
		l.failed = l.b.assistant.dispatch.send(ran)
	default:
		if l.failed = l.turn.Commit(batch); l.failed == nil && l.b.remote != nil {
			l.b.remote.queue(ran)
		}
	}
	return l.failed
}

// wanted reports whether it is time to let another build have a turn. A new
// pass costs a survey, so a turn lasts long enough to be worth one.
func (l *ledger) wanted() bool {
	const shortestTurn = 5 * time.Second
	return l.turn != nil && time.Since(l.began) > shortestTurn && l.turn.Wanted()
}

func cacheEntry(action *record.Action) cache.Entry {
	return cache.Entry{Recipe: action.Recipe, Key: action.Key, ID: action.ID.Digest, Data: record.AppendAction(nil, action)}
}
