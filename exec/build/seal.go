package build

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"slices"

	"metewand/graph"
	"metewand/rules/record"
	"metewand/rules/summary"
)

// A seal remembers a finished build of an experiment. While its key and its
// footprints hold, a build has nothing to do and looks at no slot.
type seal struct {
	Key graph.Key `json:"key"`
	// Edition tells this seal from every other, so that a cache can say that it has what the seal covers.
	Edition    graph.Key          `json:"edition"`
	Footprints []graph.Digest     `json:"footprints"`
	Actions    record.Tally       `json:"actions"`
	Summary    summary.Experiment `json:"summary"`
}

// sealMemos is the cache's space for the edition of each seal whose records it has.
const sealMemos = "seal/1"

func (e *experiment) writeSeal(ctx context.Context, table *summary.Experiment) (err error) {
	made := seal{Actions: e.progress.totalsOf(e.name), Summary: *table}
	if made.Key, err = e.sealKey(); err != nil {
		return err
	}
	made.Edition = made.Key.With(rand.Text())
	states, err := e.evidence.Candidates(e.name)
	if err != nil {
		return err
	}
	marks := map[graph.Digest]bool{}
	for _, state := range states {
		for _, mark := range state.Footprints {
			if !marks[mark] {
				marks[mark], made.Footprints = true, append(made.Footprints, mark)
			}
		}
	}
	payload, err := json.Marshal(made)
	if err != nil {
		return err
	}
	e.cache.SetMemo(sealMemos, made.Key.String(), made.Edition[:])
	return errors.Join(e.ledger.turn.PutSeal(e.name, payload), e.remote.publishEdition(ctx, made.Edition))
}

func (e *experiment) sealHolds(ctx context.Context) (bool, error) {
	if e.Partial || e.Remeasure {
		return false, nil
	}
	payload, err := e.evidence.Seal(e.name)
	var stored seal
	if err != nil || json.Unmarshal(payload, &stored) != nil || (e.Retry && stored.Summary.Slots.Failed > 0) {
		return false, err
	}
	if err := e.cast.resolve(ctx, e.parts()...); err != nil {
		return false, err
	}
	key, err := e.sealKey()
	if err != nil || key != stored.Key || len(e.cast.staleMarks(stored.Footprints)) > 0 {
		return false, err
	}
	if e.purpose == building {
		edition, _ := e.cache.Memo(sealMemos, key.String())
		if shared, err := e.remote.hasEdition(ctx, stored.Edition); !shared || !slices.Equal(edition, stored.Edition[:]) {
			return false, err
		}
	}
	e.progress.setTotals(e.name, stored.Actions, stored.Summary.Slots)
	e.progress.summarized(stored.Summary)
	return true, nil
}

// sealKey covers the experiment's part of the manifest and all that its workers are made of.
func (e *experiment) sealKey() (graph.Key, error) {
	key := e.Fingerprint()
	for _, dataset := range e.Datasets {
		rules, err := e.cast.lineageRules(dataset)
		if err != nil {
			return key, err
		}
		for _, rule := range rules {
			key = key.With(rule.key.String())
		}
	}
	// A basis adds the same for every dataset, so one of them stands for all.
	for _, method := range e.Implementations {
		basis, err := e.basis(pairing{e.Datasets[0], method})
		if err != nil {
			return key, err
		}
		key = key.With(basis.key.String())
	}
	return key, nil
}
