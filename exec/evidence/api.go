// Package evidence keeps the record of a benchmark: attempts, the actions that
// they cite, and the state of each slot. Records live in SQLite and large files
// in a content store beside it.
//
// Readers ([Read]) see one committed state and change nothing. Writers ([Open])
// take turns, and write only through their [Turn].
package evidence

import (
	"context"
	"encoding/json"
	"errors"
	"iter"
	"time"

	"metewand/cache/cas"
	"metewand/graph"
	"metewand/rules/record"
	"metewand/rules/summary"
)

var errMissing = errors.New("not written yet")

// ErrLeaseLost says that another writer took over a turn that seemed stalled. Nothing was written.
var ErrLeaseLost = errors.New("another build took over this evidence while this one was stalled")

// ErrNoEvidence is wrapped by [Read] where nothing was ever built.
var ErrNoEvidence = errors.New("no evidence")

// A Store is an open evidence folder. It is safe for concurrent use.
type Store struct{}

// Open opens the evidence in dir for writing, and creates it if need be.
func Open(dir string) (*Store, error) { return nil, errMissing }

// Read opens the evidence in dir as it is now, and changes no byte of it.
func Read(dir string) (*Store, error) { return nil, errMissing }

// Close releases the store.
func (s *Store) Close() error { return errMissing }

// Artifacts holds the files that are not inline: the outputs and snapshots of
// measurements, and the log of any action. Publish them during the turn that commits them.
func (s *Store) Artifacts() *cas.Store { return nil }

// Turn waits until no other writer is at work, and records as interrupted what
// a dead one had started. If it must wait, it tells waiting (which may be nil) for whom.
func (s *Store) Turn(ctx context.Context, waiting func(owner string)) (*Turn, error) {
	return nil, errMissing
}

// A Turn is the right to write. It is safe for concurrent use.
type Turn struct{}

// Changed reports whether another writer has written since this store's last turn, or since it was opened.
func (t *Turn) Changed() bool { return false }

// Wanted reports whether another writer waits. It reads a folder: ask once for each commit.
func (t *Turn) Wanted() bool { return false }

// Started notes that a measurement begins. The attempt needs its Place, Key,
// Host and StartedAt. It is recorded as interrupted, by [Turn.Release] or the next
// writer, unless a commit brings an action or attempt with that key or settles the slot.
func (t *Turn) Started(attempt record.Attempt) error { return errMissing }

// Release ends the turn. A second call does nothing.
func (t *Turn) Release() error { return errMissing }

// Declare stores the plan of an experiment. A candidate whose Basis has changed
// is reopened, and slots beyond its repetitions become history. Unless the plan is
// partial, so do the candidates that it lacks. Declaring the same again writes nothing.
func (t *Turn) Declare(experiment record.Experiment, candidates []record.Candidate, partial bool) error {
	return errMissing
}

// Retire turns whole experiments into history.
func (t *Turn) Retire(experiments ...string) error { return errMissing }

// Reopen makes the slots of the candidates pending, and their attempts history.
func (t *Turn) Reopen(candidates []graph.ID) error { return errMissing }

// A Batch is what one commit adds. Whatever its records cite is in the batch or already stored.
type Batch struct {
	Recipes    []graph.Recipe
	Footprints []record.Footprint
	Actions    []*record.Action
	Attempts   []record.Attempt
	Slots      []record.Slot
}

// Commit stores a batch in one synced transaction. Committing a record again
// is harmless, and repairs it if it was damaged.
func (t *Turn) Commit(batch Batch) error { return errMissing }

// PutSeal stores the seal of a declared experiment. Any write to the experiment drops it.
func (t *Turn) PutSeal(experiment string, payload json.RawMessage) error { return errMissing }

// Seal returns the seal of an experiment, or nil. It needs no turn.
func (s *Store) Seal(experiment string) (json.RawMessage, error) { return nil, errMissing }

// Experiments lists the experiments that are not retired, oldest first.
func (s *Store) Experiments() ([]record.Experiment, error) { return nil, errMissing }

// A CandidateState is a planned candidate with the state of its slots.
type CandidateState struct {
	record.Candidate
	Counts record.SlotCounts
	// These count the actions on which the settled slots rest.
	Measurements, FailedMeasurements int
	Evaluations, FailedEvaluations   int
	// Footprints and Inputs are the distinct ones of the settled slots.
	Footprints []graph.Digest
	Inputs     []graph.Key
	// MeanElapsed is that of its latest measurements, even if reopened since; zero if it had none.
	MeanElapsed time.Duration
}

// Candidates returns the planned candidates of an experiment, by position.
func (s *Store) Candidates(experiment string) ([]CandidateState, error) { return nil, errMissing }

// A SlotHistory is all that happened in one slot.
type SlotHistory struct {
	Status record.Status
	// Attempts come oldest first. Damaged ones, and imported ones that never filled the slot, are left out.
	Attempts []record.PastAttempt
}

// History returns the history of each place, in the same order.
func (s *Store) History(places []record.Place) ([]SlotHistory, error) { return nil, errMissing }

// Actions returns the intact actions of a recipe that have any of the keys, oldest first.
func (s *Store) Actions(recipe graph.Key, keys []graph.Key) (map[graph.Key][]*record.Action, error) {
	return nil, errMissing
}

// ActionsByID returns those of the actions that are stored and intact.
func (s *Store) ActionsByID(ids []graph.ID) (map[graph.ID]*record.Action, error) {
	return nil, errMissing
}

// RecipeActions streams the intact actions of a recipe. The loop may use the store.
func (s *Store) RecipeActions(recipe graph.Key) iter.Seq2[*record.Action, error] { return nil }

// HasRecipe reports whether any action of the recipe is stored.
func (s *Store) HasRecipe(recipe graph.Key) (bool, error) { return false, errMissing }

// Recipe returns a stored recipe, and false if it is missing or damaged.
func (s *Store) Recipe(key graph.Key) (graph.Recipe, bool, error) {
	return graph.Recipe{}, false, errMissing
}

// Footprint returns a stored footprint, and false if it is missing or damaged. The zero digest gives the empty one.
func (s *Store) Footprint(digest graph.Digest) (record.Footprint, bool, error) {
	return nil, false, errMissing
}

// Status summarizes the named experiments, in that order, or else all. Unknown names are skipped.
func (s *Store) Status(experiments ...string) (*summary.Status, error) { return nil, errMissing }

// A Query chooses rows. The zero query gives the current rows of every experiment.
type Query struct {
	History  bool // add all the others
	Imported bool // add those that were current in an imported archive
	// Keep, if set, chooses the candidates.
	Keep func(*record.Candidate) bool
}

// An Entry is a row with the result that it judged.
type Entry struct {
	Row record.Row
	// Measurement is nil where nothing was measured.
	Measurement *record.Action
}

// Rows streams rows by experiment, candidate, slot and age.
func (s *Store) Rows(query Query) iter.Seq2[*Entry, error] { return nil }

// Explain returns the lineage of the slot, candidate, attempt, trajectory or action with this
// identity, or the only one that starts so. An unknown or ambiguous one is a diag.List.
func (s *Store) Explain(id string) (*record.Lineage, error) { return nil, errMissing }

// Verify checks every record and artifact in dir. Only if it finds damage does it
// take a turn, to set that aside so that the next build redoes it.
func Verify(ctx context.Context, dir string, waiting func(owner string)) (*record.Verification, error) {
	return nil, errMissing
}

// SweepOptions says what [Turn.Sweep] may remove.
type SweepOptions struct {
	History bool // superseded attempts too, and what only they cite
	DryRun  bool
}

// Sweep removes files that no record cites.
func (t *Turn) Sweep(options SweepOptions) (record.Sweep, error) { return record.Sweep{}, errMissing }

// Archive writes the evidence as one file, atomically. A store from [Read] will do.
func (s *Store) Archive(ctx context.Context, path string) (record.Shipment, error) {
	return record.Shipment{}, errMissing
}

// Import verifies the archive at path and merges it. A file that is no whole archive is a diag.List.
func (t *Turn) Import(ctx context.Context, path string) (record.Shipment, error) {
	return record.Shipment{}, errMissing
}
