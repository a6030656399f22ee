package plan

import (
	"bytes"
	"encoding/hex"
	"slices"
	"strconv"

	"metewand/graph"
	"metewand/rules/manifest"
	"metewand/rules/record"
	"metewand/rules/seed"
)

// A Group is the candidates that share a dataset and a problem configuration.
// With a pair of repetitions it makes a block. It is safe for concurrent use.
type Group struct {
	Experiment *Experiment
	Dataset    *Dataset
	Problem    Problem
	Candidates []*Candidate // in plan order
}

// A Candidate is one implementation configuration in a group.
type Candidate struct {
	ID             graph.ID
	Group          *Group
	Case           string
	Implementation Implementation
	Position       int // in the whole experiment, however it was narrowed
}

// A Slot is a candidate with a pair of repetitions.
type Slot struct {
	ID                       graph.ID
	Candidate                *Candidate
	ImplementationRepetition int
	MeasurementRepetition    int
	Seed                     seed.Seed // the implementation seed
}

// Seed returns the seed that every method of g gets in one repetition.
func (g *Group) Seed(implementationRepetition int) seed.Seed {
	return seed.Implementation{
		Dataset: g.Dataset.ID, Problem: g.Problem.ID,
		Repetition: int64(implementationRepetition), ExperimentSeed: g.Experiment.Definition.Seed,
	}.Seed()
}

// Block returns one slot of each candidate, in the order in which they run.
func (g *Group) Block(implementationRepetition, measurementRepetition int) []Slot {
	shared := g.Seed(implementationRepetition)
	slots := make([]Slot, len(g.Candidates))
	for i, candidate := range g.Candidates {
		slots[i] = candidate.slot(implementationRepetition, measurementRepetition, shared)
	}
	if g.Experiment.Definition.ExecutionPolicy.RunOrder == manifest.Randomized {
		return shuffled(slots, g.Experiment.SchedulingSeed)
	}
	return slots
}

// shuffled orders slots by SHA-256(scheduling digest ‖ slot identity). A slot's
// rank does not depend on the others, so adding a method reorders none of them.
func shuffled(slots []Slot, scheduling seed.Seed) []Slot {
	type ranked struct {
		rank graph.Digest
		slot *Slot
	}
	ranks := make([]ranked, len(slots))
	for i := range slots {
		ranks[i] = ranked{graph.Sum(append(scheduling.Digest[:], slots[i].ID.String()...)), &slots[i]}
	}
	slices.SortFunc(ranks, func(a, b ranked) int { return bytes.Compare(a.rank[:], b.rank[:]) })
	ordered := make([]Slot, len(slots))
	for i := range ranks {
		ordered[i] = *ranks[i].slot
	}
	return ordered
}

// Slot returns the candidate's slot for a pair of repetitions.
func (c *Candidate) Slot(implementationRepetition, measurementRepetition int) Slot {
	return c.slot(implementationRepetition, measurementRepetition, c.Group.Seed(implementationRepetition))
}

func (c *Candidate) slot(implementationRepetition, measurementRepetition int, shared seed.Seed) Slot {
	var room [640]byte
	fields := append(c.leadingFields(room[:0]), `,"implementation_repetition":`...)
	fields = strconv.AppendInt(fields, int64(implementationRepetition), 10)
	fields = hex.AppendEncode(append(fields, `,"implementation_seed_digest":"`...), shared.Digest[:])
	fields = strconv.AppendInt(append(fields, `","measurement_repetition":`...), int64(measurementRepetition), 10)
	id := graph.NewID(record.SlotKind, c.trailingFields(fields))
	return Slot{id, c, implementationRepetition, measurementRepetition, shared}
}

func (c *Candidate) identity() graph.ID {
	var room [512]byte
	return graph.NewID(record.CandidateKind, c.trailingFields(c.leadingFields(room[:0])))
}

// leadingFields and trailingFields append the fields that sort before and after a slot's own.
func (c *Candidate) leadingFields(fields []byte) []byte {
	fields = appendID(append(fields, `{"dataset_configuration":`...), c.Group.Dataset.ID)
	fields = append(append(fields, `,"experiment":"`...), c.Group.Experiment.Definition.Name...)
	return appendID(append(fields, `","implementation_configuration":`...), c.Implementation.ID)
}

func (c *Candidate) trailingFields(fields []byte) []byte {
	return append(appendID(append(fields, `,"problem_configuration":`...), c.Group.Problem.ID), '}')
}

func appendID(fields []byte, id graph.ID) []byte {
	return append(append(append(fields, '"'), id.String()...), '"')
}

// Record returns what the evidence keeps of c, but for its Basis.
func (c *Candidate) Record() record.Candidate {
	dataset, problem, experiment := c.Group.Dataset, c.Group.Problem, c.Group.Experiment.Definition
	return record.Candidate{
		ID: c.ID, Experiment: experiment.Name, Case: c.Case, Position: c.Position,
		Dataset: dataset.Definition.Name, DatasetParameters: dataset.Parameters,
		DatasetSeed: dataset.Seed.Value(), DatasetConfiguration: dataset.ID, ParentParameters: dataset.ParentParameters(),
		Problem: problem.Definition.Name, ProblemParameters: problem.Parameters,
		Implementation: c.Implementation.Definition.Name, ImplementationParameters: c.Implementation.Parameters,
		Label: c.Implementation.Definition.Label, Replicates: c.replicates(),
		ImplementationRepetitions: experiment.ImplementationRepetitions,
		MeasurementRepetitions:    experiment.MeasurementRepetitions,
	}
}

func (c *Candidate) replicates() (names []string) {
	add := func(owner string, declared manifest.Parameters) {
		for _, parameter := range declared.List {
			if parameter.Replicate {
				names = append(names, owner+"."+parameter.Name)
			}
		}
	}
	dataset := c.Group.Dataset.Definition
	add(datasetKey, dataset.Parameters)
	for ancestor := dataset.From; ancestor != nil; ancestor = ancestor.From {
		add(datasetKey+"."+ancestor.Name, ancestor.Parameters)
	}
	add(problemKey, c.Group.Problem.Definition.Parameters)
	add(implementationKey, c.Implementation.Definition.Parameters)
	return names
}

// Place returns what the evidence keeps of s.
func (s Slot) Place() record.Place {
	return record.Place{
		Slot: s.ID, Candidate: s.Candidate.ID, ImplementationSeed: s.Seed.Value(),
		ImplementationRepetition: s.ImplementationRepetition, MeasurementRepetition: s.MeasurementRepetition,
	}
}
