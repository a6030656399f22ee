package evidence_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"metewand/exec/evidence"
	"metewand/exec/evidence/evidencetest"
	"metewand/rules/record"
)

func open(t *testing.T, dir string) *evidence.Store {
	t.Helper()
	store, err := evidence.Open(dir)
	check(t, err)
	t.Cleanup(func() { check(t, store.Close()) })
	return store
}

func start(lab *evidencetest.Lab, batch evidence.Batch) {
	lab.T.Helper()
	measurement := batch.Actions[0]
	check(lab.T, lab.Turn.Started(record.Attempt{Place: batch.Slots[0].Place, Key: measurement.Key, Host: "host", StartedAt: measurement.StartedAt}))
}

func statuses(lab *evidencetest.Lab, query evidence.Query) (all []record.Status) {
	lab.T.Helper()
	for _, row := range evidencetest.Rows(lab.T, lab.Store, query) {
		all = append(all, row.Status)
	}
	return all
}

func TestWhatWasStartedAndNeverCommittedIsInterrupted(t *testing.T) {
	for name, end := range map[string]func(*evidence.Turn) error{"death": (*evidence.Turn).Die, "release": (*evidence.Turn).Release} {
		t.Run(name, func(t *testing.T) {
			lab := evidencetest.New(t)
			candidate := lab.Declare(4, "a")[0]
			done, long, late := lab.Measure(candidate, 0, "{}"), lab.Measure(candidate, 1, "{}"), lab.Measure(candidate, 2, "{}")
			start(lab, done)
			start(lab, long)
			lab.Commit(done)
			start(lab, late)
			check(t, end(lab.Turn))
			for range 2 {
				lab.Close()
				lab.Resume()
				same(t, "rows", statuses(lab, evidence.Query{}), []record.Status{record.Accepted, record.Interrupted, record.Interrupted})
				same(t, "slots", lab.Slots(), record.SlotCounts{Total: 4, Accepted: 1, Pending: 3})
			}
			lab.Close()
			tickets, err := os.ReadDir(filepath.Join(lab.Dir, "turns"))
			same(t, "tickets left", []any{len(tickets), err}, []any{0, nil})
		})
	}
}

func TestAWaiterIsToldForWhomAndCanGiveUp(t *testing.T) {
	lab := evidencetest.New(t)
	same(t, "wanted by nobody", lab.Turn.Wanted(), false)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	_, err := open(t, lab.Dir).Turn(ctx, func(owner string) {
		same(t, "owner", owner, fmt.Sprint("process ", os.Getpid()))
		same(t, "wanted", lab.Turn.Wanted(), true)
		cancel()
	})
	same(t, "cancelled", errors.Is(err, context.Canceled), true)
	same(t, "wanted afterwards", lab.Turn.Wanted(), false)
}

func TestAStalledOwnerCannotWriteWhenItWakes(t *testing.T) {
	lab := evidencetest.New(t)
	candidate := lab.Declare(1, "a")[0]
	late := lab.Measure(candidate, 0, "{}")
	start(lab, late)
	turn, err := open(t, lab.Dir).TurnWithin(t.Context(), 30*time.Millisecond)
	check(t, err)
	timely := lab.Measure(candidate, 0, "{}")
	check(t, turn.Commit(timely))
	check(t, turn.Release())

	same(t, "wanted", lab.Turn.Wanted(), true)
	same(t, "the late commit", errors.Is(lab.Turn.Commit(late), evidence.ErrLeaseLost), true)
	check(t, lab.Turn.Release())
	same(t, "rows", statuses(lab, history), []record.Status{record.Interrupted, record.Accepted})

	for _, changed := range []bool{true, false} {
		lab.Turn, err = lab.Store.Turn(t.Context(), nil)
		check(t, err)
		same(t, "changed", lab.Turn.Changed(), changed)
		lab.Declare(2, "a")
		check(t, lab.Turn.Release())
	}
}

// settleNext commits the batch of the first pending slot, as a build would.
func settleNext(ctx context.Context, store *evidence.Store, candidate record.Candidate, batches []evidence.Batch) (done bool, err error) {
	turn, err := store.Turn(ctx, nil)
	if err != nil {
		return false, err
	}
	defer func() { err = errors.Join(err, turn.Release()) }()
	if err := turn.Declare(record.Experiment{Name: "main"}, candidate.Slots(), []record.Candidate{candidate}); err != nil {
		return false, err
	}
	states, err := store.Candidates("main")
	if err != nil || states[0].Counts.Pending == 0 {
		return true, err
	}
	return false, turn.Commit(batches[states[0].Counts.Accepted])
}

func TestWritersThatStartTogetherSettleEachSlotOnce(t *testing.T) {
	const slots = 24
	lab, dir := evidencetest.New(t), t.TempDir()
	candidate := lab.Candidates(slots, "a")[0]
	var writers errgroup.Group
	for range 4 {
		var batches []evidence.Batch
		for i := range slots {
			batches = append(batches, lab.Measure(candidate, i, "{}"))
		}
		writers.Go(func() error {
			store, err := evidence.Open(dir)
			if err != nil {
				return err
			}
			for done := false; !done && err == nil; {
				done, err = settleNext(t.Context(), store, candidate, batches)
			}
			return errors.Join(err, store.Close())
		})
	}
	check(t, writers.Wait())
	same(t, "attempts", len(evidencetest.Rows(t, open(t, dir), history)), slots)
}
