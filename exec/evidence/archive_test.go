package evidence_test

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"metewand/exec/evidence"
	"metewand/exec/evidence/evidencetest"
	"metewand/rules/diag"
	"metewand/rules/record"
)

func archive(lab *evidencetest.Lab) string {
	lab.T.Helper()
	path := filepath.Join(lab.T.TempDir(), "evidence.tar.zst")
	_, err := lab.Store.Archive(lab.T.Context(), path)
	check(lab.T, err)
	return path
}

func merge(lab *evidencetest.Lab, path string) record.Shipment {
	lab.T.Helper()
	added, err := lab.Turn.Import(lab.T.Context(), path)
	check(lab.T, err)
	added.Bytes = 0
	return added
}

func lines(lab *evidencetest.Lab) (described []string) {
	lab.T.Helper()
	status, err := lab.Store.Status()
	check(lab.T, err)
	for _, line := range status.Experiments[0].Comparisons[0].Lines {
		described = append(described, fmt.Sprint(line.Platform, " ", line.Imported, " ", line.Slots.Accepted))
	}
	return described
}

// laptop has two slots, of which one was measured again and has an artifact.
func laptop(t *testing.T) *evidencetest.Lab {
	lab := evidencetest.New(t)
	candidates := lab.Declare(2, "a")
	lab.Fill(candidates)
	again := lab.Measure(candidates[0], 0, "{}")
	lab.Attach(again, 'a')
	lab.Commit(again)
	return lab
}

func TestAnArchiveRestoresTheEvidence(t *testing.T) {
	origin, lab := laptop(t), evidencetest.New(t)
	path := archive(origin)
	first, err := os.ReadFile(path)
	check(t, err)
	second, err := os.ReadFile(archive(origin))
	same(t, "equal evidence gives equal bytes", []any{bytes.Equal(first, second), err}, []any{true, nil})
	same(t, "added", merge(lab, path), record.Shipment{Attempts: 3, Actions: 6, Artifacts: 1, Filled: 2})
	same(t, "added again", merge(lab, path), record.Shipment{})
	same(t, "added to its origin", merge(origin, path), record.Shipment{})
	same(t, "rows", evidencetest.Rows(t, lab.Store, history), evidencetest.Rows(t, origin.Store, history))
	same(t, "lines", lines(lab), []string{"laptop false 2"})

	lab.Platform = "server"
	lab.Fill(lab.Declare(2, "a"))
	same(t, "lines after a build here", lines(lab), []string{"server false 2", "laptop true 2"})
	lab.Close()
	same(t, "damage", verify(t, lab.Dir).Damage, []record.Damage{})
}

func TestAnotherPlatformIsShownBesideAndFillsNothing(t *testing.T) {
	lab := evidencetest.New(t)
	lab.Platform = "server"
	candidate := lab.Declare(2, "a")[0]
	lab.Commit(lab.Measure(candidate, 0, "{}"))
	same(t, "filled", merge(lab, archive(laptop(t))).Filled, 0)
	_, err := lab.Turn.Sweep(evidence.SweepOptions{History: true})
	check(t, err)
	same(t, "lines", lines(lab), []string{"server false 1", "laptop true 2"})
	same(t, "slots", lab.Slots(), record.SlotCounts{Total: 2, Accepted: 1, Pending: 1})
	same(t, "rows", []int{rowCount(lab, evidence.Query{}), rowCount(lab, evidence.Query{Imported: true})}, []int{1, 3})
	histories, err := lab.Store.History([]record.Place{evidencetest.Place(candidate, 1)})
	check(t, err)
	same(t, "what a build sees", histories, []evidence.SlotHistory{{Status: record.Pending}})
}

func TestTheSamePlatformFillsOnlyEmptySlots(t *testing.T) {
	lab := evidencetest.New(t)
	lab.Clock = lab.Clock.AddDate(0, 0, 1)
	own := lab.Measure(lab.Declare(2, "a")[0], 0, "{}")
	lab.Commit(own)
	same(t, "filled", merge(lab, archive(laptop(t))).Filled, 1)
	same(t, "our slot", evidencetest.Rows(t, lab.Store, evidence.Query{})[0].AttemptID, own.Attempts[0].ID.String())
	same(t, "lines", lines(lab), []string{"laptop false 2", "laptop true 1"})
}

func TestASpoiledArchiveImportsNothing(t *testing.T) {
	whole, err := os.ReadFile(archive(laptop(t)))
	check(t, err)
	lab, path := evidencetest.New(t), filepath.Join(t.TempDir(), "spoiled")
	spoiled := [][]byte{nil, []byte("plain text"), whole[:len(whole)/2], whole[:len(whole)-1]}
	for at := 20; at < len(whole); at += len(whole) / 10 {
		spoiled = append(spoiled, bytes.Clone(whole))
		spoiled[len(spoiled)-1][at] ^= 0xff
	}
	for i, data := range spoiled {
		check(t, os.WriteFile(path, data, 0o644))
		_, err := lab.Turn.Import(t.Context(), path)
		_, located := errors.AsType[diag.List](err)
		same(t, fmt.Sprint("the input is blamed in ", i, ": ", err), located, true)
	}
	leftovers, err := lab.Turn.Sweep(evidence.SweepOptions{})
	same(t, "afterwards", []any{rowCount(lab, history), leftovers, err}, []any{0, record.Sweep{}, nil})
}

func TestArchivingRefusesDamageAndTheStoreItself(t *testing.T) {
	lab := laptop(t)
	_, err := lab.Store.Archive(t.Context(), filepath.Join(lab.Dir, "evidence.db"))
	wantError(t, err, "part of the evidence")
	check(t, lab.Store.Tamper("UPDATE actions SET body = x'00' WHERE age = 1"))
	_, err = lab.Store.Archive(t.Context(), filepath.Join(t.TempDir(), "a"))
	wantError(t, err, "metewand verify")
}

func TestAnotherBenchmarkIsNotMergedIntoOurs(t *testing.T) {
	lab := evidencetest.New(t)
	lab.Experiment.Benchmark = "other"
	lab.Declare(2, "a")
	_, err := lab.Turn.Import(t.Context(), archive(laptop(t)))
	wantError(t, err, "another --output-dir")
	same(t, "rows", rowCount(lab, history), 0)
}
