// Package seed derives the dataset, implementation and scheduling seeds from an
// experiment's own. Published results rest on these bytes, so they never
// change; fixtures/seeds/v1.json pins them.
package seed

import (
	"encoding/binary"
	"encoding/json"
	"fmt"

	"metewand/graph"
	"metewand/graph/canon"
)

const (
	domain = "metewand-seed-v1"
	// SchedulingPolicyVersion enters every scheduling seed.
	SchedulingPolicyVersion = 1
)

// A Role keeps the derivations apart.
type Role string

// The roles.
const (
	DatasetRole        Role = "dataset"
	ImplementationRole Role = "implementation"
	SchedulingRole     Role = "scheduling"
)

// A Seed is the outcome of a derivation. Identities bind the whole digest;
// workers see its first bits.
type Seed struct{ Digest graph.Digest }

// Value returns the first 53 bits, which every language holds exactly.
func (s Seed) Value() uint64 { return binary.BigEndian.Uint64(s.Digest[:]) >> 11 }

// Derive hashes the canonical fields of a role.
func Derive(role Role, canonicalFields []byte) Seed {
	var room [512]byte // most transcripts fit, and then stay off the heap
	transcript := append(append(room[:0], domain...), 0)
	transcript = append(append(transcript, role...), 0)
	return Seed{graph.Sum(append(transcript, canonicalFields...))}
}

// Dataset holds what a dataset's seed depends on.
type Dataset struct {
	Definition     graph.ID
	Parameters     json.RawMessage // canonical
	ExperimentSeed int64
}

// Fields returns the bytes that are hashed. Identities and integers have one
// spelling, so a template in key order is canonical, at a fraction of jcs's cost.
func (d Dataset) Fields() []byte {
	return fmt.Appendf(nil, `{"dataset_definition":"%s","dataset_parameters":%s,"experiment_seed":%d}`,
		d.Definition, []byte(d.Parameters), d.ExperimentSeed)
}

// Seed derives the seed.
func (d Dataset) Seed() Seed { return Derive(DatasetRole, d.Fields()) }

// Implementation holds what an implementation's seed depends on. The
// implementation is not among it, so that the methods of a block are paired.
type Implementation struct {
	Dataset, Problem graph.ID // the configurations
	Repetition       int64
	ExperimentSeed   int64
}

// Fields returns the bytes that are hashed.
func (i Implementation) Fields() []byte {
	return fmt.Appendf(nil,
		`{"dataset_configuration":"%s","experiment_seed":%d,"implementation_repetition":%d,"problem_configuration":"%s"}`,
		i.Dataset, i.ExperimentSeed, i.Repetition, i.Problem)
}

// Seed derives the seed.
func (i Implementation) Seed() Seed { return Derive(ImplementationRole, i.Fields()) }

// Scheduling holds what an experiment's run order depends on.
type Scheduling struct {
	Benchmark, Experiment string
	ExperimentSeed        int64
}

// Fields returns the bytes that are hashed.
func (s Scheduling) Fields() []byte {
	return fmt.Appendf(nil, `{"benchmark_name":%s,"experiment_name":%s,"experiment_seed":%d,"scheduling_policy_version":%d}`,
		canon.Quote(s.Benchmark), canon.Quote(s.Experiment), s.ExperimentSeed, SchedulingPolicyVersion)
}

// Seed derives the seed.
func (s Scheduling) Seed() Seed { return Derive(SchedulingRole, s.Fields()) }
