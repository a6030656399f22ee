package seed_test

import (
	"encoding/json"
	"errors"
	"os"
	"strings"
	"testing"

	"metewand/graph/canon"
	"metewand/rules/seed"
	"metewand/sdk/protocol"
)

func TestGoldenVectors(t *testing.T) {
	var golden struct {
		Vectors []struct {
			Name, Digest string
			Role         seed.Role
			Fields       any
			Canonical    string `json:"canonical_fields"`
			Value        uint64
			Small        uint32 `json:"small_value"`
		}
	}
	text, err := os.ReadFile("../../fixtures/seeds/v1.json")
	if err := errors.Join(err, json.Unmarshal(text, &golden)); err != nil || len(golden.Vectors) == 0 {
		t.Fatal("no vectors:", err)
	}
	for _, v := range golden.Vectors {
		fields, err := seed.ReadFields(v.Role, v.Fields)
		if err != nil || string(fields) != v.Canonical {
			t.Errorf("%s: the fields are %s, %v; want %s", v.Name, fields, err, v.Canonical)
		}
		if got := seed.Derive(v.Role, fields); got.Digest.String() != v.Digest || got.Value() != v.Value || protocol.SmallSeed(got.Value()) != uint64(v.Small) {
			t.Errorf("%s: got %s, %d, %d; want %s, %d, %d", v.Name, got.Digest, got.Value(), protocol.SmallSeed(got.Value()), v.Digest, v.Value, v.Small)
		}
	}
}

func TestReadFieldsNamesEachFault(t *testing.T) {
	for _, c := range []struct {
		role       seed.Role
		text, want string
	}{
		{seed.DatasetRole, `[]`, "must be a JSON object"},
		{seed.DatasetRole, `{"dataset_definition":"simulated"}`, `"dataset_definition" must be an identity`},
		{seed.DatasetRole, `{"dataset_parameters":null}`, `"dataset_parameters" must be an object`},
		{seed.ImplementationRole, `{"implementation_repetition":-1}`, "must be an integer from 0"},
		{seed.SchedulingRole, `{"benchmark_name":"b","experiment_name":"e"}`, `"experiment_seed" is missing`},
		{seed.SchedulingRole, `{"experiment_seed":0.5}`, `"experiment_seed" must be an integer`},
		{seed.SchedulingRole, `{"experiment_sead":0}`, `did you mean "experiment_seed"`},
		{seed.SchedulingRole, `{"scheduling_policy_version":2}`, `"scheduling_policy_version" must be 1`},
	} {
		value, err := canon.Parse([]byte(c.text))
		if err != nil {
			t.Fatal(err)
		}
		if _, err := seed.ReadFields(c.role, value); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %s", c.text, err, c.want)
		}
	}
}
