package evidence_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"metewand/exec/evidence"
	"metewand/exec/evidence/evidencetest"
	"metewand/graph"
	"metewand/rules/record"
)

func verify(t *testing.T, dir string) *record.Verification {
	t.Helper()
	outcome, err := evidence.Verify(t.Context(), dir, nil)
	check(t, err)
	same(t, "unrepaired", outcome.Unrepaired, "")
	return outcome
}

func TestADamagedArtifactReopensOnlyItsSlot(t *testing.T) {
	for _, redo := range []string{"from the cache", "by measuring"} {
		lab := evidencetest.New(t)
		candidate := lab.Declare(2, "a")[0]
		sound, harmed := lab.Measure(candidate, 0, "{}"), lab.Measure(candidate, 1, "{}")
		lab.Attach(sound, 'a')
		file := lab.Attach(harmed, 'b')
		lab.Commit(sound, harmed)
		check(t, lab.Turn.PutSeal("main", []byte("1")))
		lab.Close()
		path := lab.Store.Artifacts().Path(file.Digest)
		check(t, os.Chmod(path, 0o644))
		check(t, os.WriteFile(path, make([]byte, file.Size), 0o644))

		outcome := verify(t, lab.Dir)
		same(t, "named", strings.HasSuffix(outcome.Damage[0].Name, file.Digest.String()), true)
		same(t, "reopened", outcome.Reopened, 1)
		same(t, "whole before it is redone", verify(t, lab.Dir).OK(), false)

		lab.Resume()
		same(t, "slots", lab.Slots(), record.SlotCounts{Total: 2, Accepted: 1, Pending: 1})
		seal, err := lab.Store.Seal("main")
		same(t, "seal", []any{len(seal), err}, []any{0, nil})
		found, err := lab.Store.ActionsByID([]graph.ID{harmed.Actions[0].ID})
		same(t, "the damaged action", []any{len(found), err}, []any{0, nil})
		histories, err := lab.Store.History([]record.Place{harmed.Slots[0].Place})
		check(t, err)
		same(t, "its history", histories, []evidence.SlotHistory{{Status: record.Pending}})

		lost := 0
		if redo == "by measuring" {
			harmed, lost = lab.Measure(candidate, 1, "{}"), 2
			lab.Attach(harmed, 'b')
		} else {
			lab.Attach(lab.Measure(candidate, 1, "{}"), 'b')
		}
		lab.Commit(harmed)
		same(t, redo, rowCount(lab, history), 2)
		lab.Close()
		outcome = verify(t, lab.Dir)
		same(t, redo, []any{outcome.OK(), outcome.Lost}, []any{true, lost})
	}
}

func TestDamageToEachKindOfRecordIsFoundAndMended(t *testing.T) {
	for table, pending := range map[string]int{
		"actions": 1, "attempts": 1, "slots": 1, "candidates": 0, "experiments": 0, "recipes": 0, "footprints": 0, "shared": -1,
	} {
		t.Run(table, func(t *testing.T) {
			lab := evidencetest.New(t)
			batches := lab.Fill(lab.Declare(3, "a", "b"))
			want := evidencetest.Rows(t, lab.Store, history)
			check(t, lab.Store.Tamper(fmt.Sprintf("UPDATE %[1]s SET body = substr(body, 2) WHERE body = (SELECT max(body) FROM %[1]s)", table)))
			lab.Close()
			outcome := verify(t, lab.Dir)
			same(t, "whole", outcome.OK(), false)
			if pending > 0 {
				same(t, "reopened", outcome.Reopened > 0 && outcome.Reopened < len(batches), true)
			}
			lab.Resume()
			lab.Declare(3, "a", "b")
			lab.Commit(batches...)
			same(t, "rows", evidencetest.Rows(t, lab.Store, history), want)
			lab.Close()
			same(t, "damage afterwards", verify(t, lab.Dir).Damage, []record.Damage{})
		})
	}
}

// Whatever happens to the database's bytes, what is still shown is what was committed, and the cache can refill the rest.
func TestNoDamageToTheFileIsBelieved(t *testing.T) {
	origin := evidencetest.New(t)
	batches := origin.Fill(origin.Declare(30, "a", "b"))
	want := evidencetest.Rows(t, origin.Store, history)
	committed := map[string]record.Row{}
	for _, row := range want {
		committed[row.AttemptID] = row
	}
	origin.Close()
	whole, err := os.ReadFile(filepath.Join(origin.Dir, "evidence.db"))
	check(t, err)
	random, survivors := rand.New(rand.NewPCG(1, 2)), 0
	for trial := range 20 {
		spoiled := bytes.Clone(whole)
		switch at := random.IntN(len(whole)); {
		case trial == 0:
			spoiled = nil
		case trial == 1:
			copy(spoiled, "not a database")
		case trial%4 == 0:
			spoiled = spoiled[:at]
		case trial%4 == 1:
			copy(spoiled[at&^4095:], bytes.Repeat([]byte{0x55}, 4096))
		default:
			spoiled[at] ^= 1 << random.IntN(8)
		}
		dir := t.TempDir()
		check(t, os.WriteFile(filepath.Join(dir, "evidence.db"), spoiled, 0o644))
		verify(t, dir)
		lab := evidencetest.Open(t, dir)
		lab.Declare(30, "a", "b")
		for _, row := range evidencetest.Rows(t, lab.Store, evidence.Query{}) {
			original := committed[row.AttemptID]
			same(t, fmt.Sprint("trial ", trial), []any{row.RowSubject, row.RowOutcome, row.RowFigures}, []any{original.RowSubject, original.RowOutcome, original.RowFigures})
			survivors++
		}
		lab.Commit(batches...)
		same(t, fmt.Sprint("refilled in trial ", trial), evidencetest.Rows(t, lab.Store, history), want)
		lab.Close()
		same(t, fmt.Sprint("damage after trial ", trial), verify(t, dir).Damage, []record.Damage{})
	}
	same(t, "over half of the rows survive", survivors > 10*len(want), true)
}

func TestRowsBetweenRuinedPagesAreKept(t *testing.T) {
	lab := evidencetest.New(t)
	batches := lab.Fill(lab.Declare(300, "a"))
	lab.Close()
	path := filepath.Join(lab.Dir, "evidence.db")
	data, err := os.ReadFile(path)
	check(t, err)
	for _, repetition := range []int{20, 150, 280} {
		at := bytes.LastIndex(data, batches[repetition].Actions[0].Output[0].Data)
		clear(data[at&^4095:][:4096])
	}
	check(t, os.WriteFile(path, data, 0o644))
	outcome := verify(t, lab.Dir)
	same(t, "kind", outcome.Damage[0].Kind, "database")
	lab.Resume()
	slots := lab.Slots()
	same(t, fmt.Sprintf("only three pages are lost of %+v", slots), slots.Pending == outcome.Reopened && slots.Pending >= 3 && slots.Pending < 50, true)
}
