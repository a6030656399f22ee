package cli

import (
	"encoding/json"
	"fmt"
	"iter"

	"metewand/exec/cli/render"
	"metewand/graph"
	"metewand/rules/manifest"
	"metewand/rules/plan"
	"metewand/rules/record"
)

type planCommand struct {
	selector `embed:""`
}

type planReport struct {
	envelope
	Benchmark   string              `json:"benchmark"`
	Slots       total               `json:"slots"`
	Experiments []plannedExperiment `json:"experiments"`
	// Datasets and Problems are those that are targets themselves.
	Datasets []plannedDataset `json:"datasets"`
	Problems []string         `json:"problems"`
	// Candidates is streamed. In JSON Lines each is a line of its own instead.
	Candidates []plannedCandidate `json:"candidates,omitzero"`
}

type plannedExperiment struct {
	Name           string `json:"name"`
	Candidates     int    `json:"candidates"`
	Slots          int    `json:"slots"`
	Partial        bool   `json:"partial"`
	SchedulingSeed uint64 `json:"scheduling_seed"`
}

type plannedDataset struct {
	Dataset       string          `json:"dataset"`
	Parameters    json.RawMessage `json:"dataset_parameters" schema:"object"`
	Seed          uint64          `json:"dataset_seed"`
	Definition    graph.ID        `json:"dataset_definition"`
	Configuration graph.ID        `json:"dataset_configuration"`
	Parent        *plannedDataset `json:"parent,omitempty"`
}

type plannedCandidate struct {
	Version    int      `json:"version,omitempty"` // these two in JSON Lines only
	Event      string   `json:"event,omitempty"`
	ID         graph.ID `json:"candidate_id"`
	Experiment string   `json:"experiment"`
	Case       string   `json:"case"`
	plannedDataset
	Problem                     string          `json:"problem"`
	ProblemParameters           json.RawMessage `json:"problem_parameters" schema:"object"`
	ProblemConfiguration        graph.ID        `json:"problem_configuration"`
	Implementation              string          `json:"implementation"`
	ImplementationParameters    json.RawMessage `json:"implementation_parameters" schema:"object"`
	ImplementationConfiguration graph.ID        `json:"implementation_configuration"`
	Slots                       []plannedSlot   `json:"slots"` // streamed
}

type plannedSlot struct {
	ID                       graph.ID `json:"slot_id"`
	ImplementationRepetition int      `json:"implementation_repetition"`
	MeasurementRepetition    int      `json:"measurement_repetition"`
	ImplementationSeed       uint64   `json:"implementation_seed"`
}

func (c *planCommand) Run(s *session) error {
	m, selection, err := c.resolve(s, s.project())
	if err != nil {
		return err
	}
	if s.human() {
		return s.finish(&envelope{}, nil, func(out *render.Printer) { out.Plan(selection) })
	}
	r := newPlanReport(m, selection)
	if s.Output == jsonlOutput {
		for candidate := range candidatesOf(selection) {
			if err := s.streamCandidate(candidate); err != nil {
				return err
			}
			fmt.Fprintln(s.out)
		}
		return s.finish(r, nil, nil)
	}
	r.Candidates = []plannedCandidate{}
	return s.finishStreaming(r, func(next func()) error {
		for candidate := range candidatesOf(selection) {
			next()
			if err := s.streamCandidate(candidate); err != nil {
				return err
			}
		}
		return nil
	})
}

func newPlanReport(m *manifest.Manifest, selection *plan.Selection) *planReport {
	r := &planReport{
		Benchmark: m.Name, Slots: total{selection.SlotCount()},
		Experiments: []plannedExperiment{}, Datasets: []plannedDataset{}, Problems: manifest.Names(selection.Problems),
	}
	for _, e := range selection.Experiments {
		r.Experiments = append(r.Experiments, plannedExperiment{e.Definition.Name, e.CandidateCount, e.SlotCount, e.Partial, e.SchedulingSeed.Value()})
	}
	for dataset := range selection.Datasets() {
		r.Datasets = append(r.Datasets, *newPlannedDataset(dataset))
	}
	return r
}

func newPlannedDataset(d *plan.Dataset) *plannedDataset {
	if d == nil {
		return nil
	}
	return &plannedDataset{d.Definition.Name, d.Parameters, d.Seed.Value(), d.DefinitionID, d.ID, newPlannedDataset(d.Parent)}
}

func candidatesOf(selection *plan.Selection) iter.Seq[*plan.Candidate] {
	return func(yield func(*plan.Candidate) bool) {
		for _, e := range selection.Experiments {
			for candidate := range e.Candidates() {
				if !yield(candidate) {
					return
				}
			}
		}
	}
}

func (s *session) streamCandidate(c *plan.Candidate) error {
	experiment, problem, method := c.Group.Experiment.Definition, c.Group.Problem, c.Implementation
	head := plannedCandidate{
		ID: c.ID, Experiment: experiment.Name, Case: c.Case, plannedDataset: *newPlannedDataset(c.Group.Dataset),
		Problem: problem.Definition.Name, ProblemParameters: problem.Parameters, ProblemConfiguration: problem.ID,
		Implementation: method.Definition.Name, ImplementationParameters: method.Parameters, ImplementationConfiguration: method.ID,
		Slots: []plannedSlot{},
	}
	if s.Output == jsonlOutput {
		head.Version, head.Event = record.Version, "candidate"
	}
	return s.stream(head, func(next func()) error {
		for i := range experiment.ImplementationRepetitions {
			for m := range experiment.MeasurementRepetitions {
				slot := c.Slot(i, m)
				next()
				if err := s.writeItem(plannedSlot{slot.ID, i, m, slot.Seed.Value()}); err != nil {
					return err
				}
			}
		}
		return nil
	})
}
