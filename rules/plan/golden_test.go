package plan_test

import (
	"encoding/json"
	"errors"
	"os"
	"reflect"
	"testing"

	"metewand/graph"
)

type goldenBlock struct {
	Dataset            graph.ID     `json:"dataset_configuration"`
	Problem            graph.ID     `json:"problem_configuration"`
	DatasetSeed        uint64       `json:"dataset_seed"`
	ImplementationSeed uint64       `json:"implementation_seed"`
	RunOrder           []goldenSlot `json:"run_order"`
}

type goldenSlot struct{ Candidate, Slot graph.ID }

func TestGoldenIdentitiesAndRunOrder(t *testing.T) {
	var golden struct {
		Manifest json.RawMessage
		Blocks   []goldenBlock
	}
	text, err := os.ReadFile("../../fixtures/identities/v1.json")
	if err := errors.Join(err, json.Unmarshal(text, &golden)); err != nil || len(golden.Blocks) == 0 {
		t.Fatal("no vectors:", err)
	}
	var got []goldenBlock
	for _, e := range selectFrom(t, load(t, string(golden.Manifest)), nil).Experiments {
		for group := range e.Groups() {
			for i := range e.Definition.ImplementationRepetitions {
				for m := range e.Definition.MeasurementRepetitions {
					block := goldenBlock{Dataset: group.Dataset.ID, Problem: group.Problem.ID, DatasetSeed: group.Dataset.Seed.Value()}
					for _, slot := range group.Block(i, m) {
						place := slot.Place()
						block.ImplementationSeed, block.RunOrder = place.ImplementationSeed, append(block.RunOrder, goldenSlot{place.Candidate, place.Slot})
					}
					got = append(got, block)
				}
			}
		}
	}
	if !reflect.DeepEqual(got, golden.Blocks) {
		t.Errorf("the plan differs from the vectors:\n got %+v\nwant %+v", got, golden.Blocks)
	}
}
