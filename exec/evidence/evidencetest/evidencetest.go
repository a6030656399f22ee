// Package evidencetest fills a real evidence store with made-up measurements, for tests.
package evidencetest

import (
	"bytes"
	"encoding/json"
	"fmt"
	"path/filepath"
	"testing"
	"time"

	"metewand/exec/evidence"
	"metewand/graph"
	"metewand/rules/record"
)

// A Lab is a store whose turn is taken, with one experiment.
type Lab struct {
	T          testing.TB
	Dir        string
	Store      *evidence.Store
	Turn       *evidence.Turn
	Platform   string
	Experiment record.Experiment
	// Clock is when the next measurement starts.
	Clock time.Time
}

// Check fails the test on an error.
func Check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// New opens a lab in a new folder, whose name needs escaping in an SQLite address.
func New(t testing.TB) *Lab { return Open(t, filepath.Join(t.TempDir(), "out ?é#%")) }

// Open opens a lab in dir.
func Open(t testing.TB, dir string) *Lab {
	t.Helper()
	lab := &Lab{
		T: t, Dir: dir, Platform: "laptop", Clock: time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC),
		Experiment: record.Experiment{Name: "main", Benchmark: "bench"},
	}
	lab.Resume()
	t.Cleanup(lab.Close)
	return lab
}

// Resume opens the store and takes the turn.
func (l *Lab) Resume() {
	l.T.Helper()
	var err error
	l.Store, err = evidence.Open(l.Dir)
	Check(l.T, err)
	l.Turn, err = l.Store.Turn(l.T.Context(), nil)
	Check(l.T, err)
}

// Close ends the turn and closes the store.
func (l *Lab) Close() {
	Check(l.T, l.Turn.Release())
	Check(l.T, l.Store.Close())
}

// Candidates returns one candidate for each method.
func (l *Lab) Candidates(repetitions int, methods ...string) (candidates []record.Candidate) {
	for i, method := range methods {
		candidates = append(candidates, record.Candidate{
			ID: graph.NewID(record.CandidateKind, []byte(l.Experiment.Name+method)), Experiment: l.Experiment.Name, Position: i,
			Dataset: "squares", Problem: "mean", Implementation: method,
			DatasetParameters: json.RawMessage(`{"n":4}`), ProblemParameters: json.RawMessage(`{}`),
			ImplementationParameters:  json.RawMessage(`{"tol":0.5}`),
			DatasetConfiguration:      graph.NewID("dataset-configuration", nil),
			ImplementationRepetitions: repetitions, MeasurementRepetitions: 1,
			Basis: l.recipe(method).Key(),
		})
	}
	return candidates
}

// Declare plans one candidate for each method.
func (l *Lab) Declare(repetitions int, methods ...string) []record.Candidate {
	l.T.Helper()
	candidates := l.Candidates(repetitions, methods...)
	l.Plan(candidates)
	return candidates
}

// Plan declares the candidates as the whole of the lab's experiment.
func (l *Lab) Plan(candidates []record.Candidate) {
	l.T.Helper()
	slots := 0
	for i := range candidates {
		slots += candidates[i].Slots()
	}
	Check(l.T, l.Turn.Declare(l.Experiment, slots, candidates))
}

func (l *Lab) recipe(method string) graph.Recipe {
	return graph.Recipe{Kind: "execute", Parts: []graph.Part{
		{Name: "code", Value: method}, {Name: "interpreter", Value: "CPython 3.12"}, {Name: "platform", Value: l.Platform},
	}}
}

// Footprint is that of every measurement.
func Footprint() record.Footprint {
	return record.Footprint{{Kind: "package", Name: "numpy", Version: "2.1", Digest: graph.Sum(nil)}}
}

// Place locates one repetition of a candidate.
func Place(candidate record.Candidate, repetition int) record.Place {
	return record.Place{
		Slot: graph.NewID(record.SlotKind, fmt.Append(nil, candidate.ID, repetition)), Candidate: candidate.ID,
		ImplementationRepetition: repetition, ImplementationSeed: uint64(1000 + repetition),
	}
}

// Measure returns the records of one accepted slot: a new measurement that took
// repetition+1 times 10 ms, and its evaluation.
func (l *Lab) Measure(candidate record.Candidate, repetition int, metrics string) evidence.Batch {
	l.Clock = l.Clock.Add(time.Second)
	nonce := fmt.Append(nil, l.Platform, l.Clock.UnixNano())
	recipe, judge := l.recipe(candidate.Implementation), graph.Recipe{Kind: "evaluate"}
	wall := int64(repetition+1) * 10e6
	measurement := &record.Action{
		ID: graph.NewID(record.MeasurementKind, nonce), Kind: record.Execute, Footprint: Footprint().Digest(),
		Recipe: recipe.Key(), Key: recipe.Key().With(fmt.Sprint(repetition)), Host: "host", StartedAt: l.Clock, Elapsed: time.Duration(wall),
		Output: graph.Tree{graph.InlineFile("data.json", fmt.Appendf(nil, `{"estimate":%d}`, repetition))},
		Measurement: &record.Measurement{
			TimingScope: "execute_only", WallTimeNS: &wall, ImplementationTimeNS: &wall, CPUTimeNS: &wall,
			Resources: record.ResourceEvidence{CPUTime: record.Complete, PeakMemory: record.Unavailable}, WorkerStart: "fork",
			Platform: l.Platform, Controls: map[string]record.Control{"threads": {Requested: json.RawMessage("1"), Enforced: true}},
			Guarantee: record.Development, DatasetContent: graph.Sum([]byte("data")), CodeDigest: graph.Sum([]byte("code")),
			EnvironmentID: graph.NewID("environment", nil),
		},
	}
	evaluation := &record.Action{
		ID: graph.NewID(record.ActionKind, nonce), Kind: record.Evaluate, Recipe: judge.Key(), Key: judge.Key().With(string(nonce)),
		Host: "host", StartedAt: l.Clock, Evaluation: &record.Evaluation{Verdict: record.NotRequired, Metrics: json.RawMessage(metrics)},
	}
	attempt := record.Attempt{
		ID: graph.NewID(record.AttemptKind, nonce), Place: Place(candidate, repetition), Status: record.Accepted,
		Measurement: measurement.ID, Evaluation: evaluation.ID,
	}
	return evidence.Batch{
		Recipes: []graph.Recipe{recipe, judge}, Footprints: []record.Footprint{Footprint()},
		Actions: []*record.Action{measurement, evaluation}, Attempts: []record.Attempt{attempt},
		Slots: []record.Slot{{
			Place: attempt.Place, Status: record.Accepted, Current: []graph.ID{attempt.ID}, Measurements: 1, Evaluations: 1,
			Inputs: graph.Key{1}, Footprints: []graph.Digest{measurement.Footprint},
		}},
	}
}

// Attach publishes a large file filled with one byte, as part of the batch's result.
func (l *Lab) Attach(batch evidence.Batch, fill byte) graph.File {
	l.T.Helper()
	digest, size, err := l.Store.Artifacts().Put(bytes.NewReader(bytes.Repeat([]byte{fill}, graph.InlineLimit+1)))
	Check(l.T, err)
	file := graph.File{Path: "weights.bin", Digest: digest, Size: size}
	batch.Actions[0].Output = append(batch.Actions[0].Output, file)
	return file
}

// Join merges batches whose slots are of the same candidates.
func Join(batches ...evidence.Batch) (all evidence.Batch) {
	recipes := map[graph.Key]bool{}
	for _, batch := range batches {
		for _, recipe := range batch.Recipes {
			if key := recipe.Key(); !recipes[key] {
				recipes[key], all.Recipes = true, append(all.Recipes, recipe)
			}
		}
		all.Footprints = batch.Footprints
		all.Actions = append(all.Actions, batch.Actions...)
		all.Attempts = append(all.Attempts, batch.Attempts...)
		all.Slots = append(all.Slots, batch.Slots...)
	}
	return all
}

// Commit commits the batches as one.
func (l *Lab) Commit(batches ...evidence.Batch) {
	l.T.Helper()
	Check(l.T, l.Turn.Commit(Join(batches...)))
}

// Fill measures every slot of the candidates.
func (l *Lab) Fill(candidates []record.Candidate) (batches []evidence.Batch) {
	l.T.Helper()
	for _, candidate := range candidates {
		for repetition := range candidate.ImplementationRepetitions {
			batches = append(batches, l.Measure(candidate, repetition, fmt.Sprintf(`{"error":%d.5}`, repetition)))
		}
	}
	l.Commit(batches...)
	return batches
}

// Rows collects the rows of a store.
func Rows(t testing.TB, store *evidence.Store, query evidence.Query) (rows []record.Row) {
	t.Helper()
	for entry, err := range store.Rows(query) {
		Check(t, err)
		rows = append(rows, entry.Row)
	}
	return rows
}

// Slots returns the lab's slots by state.
func (l *Lab) Slots() record.SlotCounts {
	l.T.Helper()
	status, err := l.Store.Status()
	Check(l.T, err)
	return status.Slots
}
