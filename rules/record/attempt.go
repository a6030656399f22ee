package record

import (
	"encoding/json"
	"time"

	"metewand/graph"
)

// An Experiment is what the evidence keeps of an experiment, so that it can be
// read without the manifest.
type Experiment struct {
	Name      string `json:"name"`
	Benchmark string `json:"benchmark"`
	// Metric, Direction and Threshold are a profile's target, where it has one.
	Metric    string   `json:"metric,omitempty"`
	Direction string   `json:"direction,omitempty"`
	Threshold *float64 `json:"threshold,omitempty"`
}

// A Candidate is one dataset, problem and implementation configuration of an experiment.
type Candidate struct {
	ID         graph.ID `json:"id"` // from the experiment's name and the three configurations
	Experiment string   `json:"experiment"`
	Case       string   `json:"case,omitempty"`
	Position   int      `json:"position"` // in the whole experiment's plan

	Dataset                  string          `json:"dataset"`
	Problem                  string          `json:"problem"`
	Implementation           string          `json:"implementation"`
	Label                    string          `json:"label,omitempty"`
	DatasetParameters        json.RawMessage `json:"dataset_parameters"`
	ProblemParameters        json.RawMessage `json:"problem_parameters"`
	ImplementationParameters json.RawMessage `json:"implementation_parameters"`
	DatasetSeed              uint64          `json:"dataset_seed"`
	// ParentParameters holds those of the datasets that this one is made from, as "simulated.n".
	ParentParameters json.RawMessage `json:"parent_parameters,omitempty"`
	// DatasetConfiguration tells apart datasets that differ only in a parent.
	DatasetConfiguration graph.ID `json:"dataset_configuration"`
	// Replicates names the parameters to pool over, as "dataset.draw".
	Replicates []string `json:"replicates,omitempty"`

	ImplementationRepetitions int `json:"implementation_repetitions"`
	MeasurementRepetitions    int `json:"measurement_repetitions"`

	// Basis is the key of the recipe that binds all that decides this
	// candidate's slots and is known before anything runs. While it and the
	// footprints hold, settled slots stay settled.
	Basis graph.Key `json:"basis"`
}

// Slots returns the number of the candidate's slots.
func (c *Candidate) Slots() int { return c.ImplementationRepetitions * c.MeasurementRepetitions }

// A Place locates a slot within its candidate.
type Place struct {
	Slot                     graph.ID `json:"slot_id"`
	Candidate                graph.ID `json:"candidate_id"`
	ImplementationRepetition int      `json:"implementation_repetition"`
	MeasurementRepetition    int      `json:"measurement_repetition"`
	ImplementationSeed       uint64   `json:"implementation_seed"`
}

// Status is the state of an attempt or a slot.
type Status string

// The states. Only attempts are interrupted, and only slots are pending.
const (
	Accepted    Status = "accepted"
	Failed      Status = "failed"
	Interrupted Status = "interrupted"
	Excluded    Status = "excluded"
	Pending     Status = "pending"
)

// An Attempt is one try at a slot: what was measured or what went wrong, and its evaluation.
// Each point of a profile is one. It never changes: its ID covers its content.
type Attempt struct {
	ID graph.ID `json:"id"`
	Place
	Generation int `json:"generation"` // rises with each --remeasure
	Retry      int `json:"retry"`

	Status  Status   `json:"status"`
	Failure *Failure `json:"failure,omitempty"`
	// Exclusion is set on one attempt that all the slots of an excluded candidate share.
	Exclusion *Exclusion `json:"exclusion,omitempty"`

	// Measurement and Evaluation cite the execute and the evaluate action, where they ran.
	Measurement graph.ID `json:"measurement_id,omitzero"`
	Evaluation  graph.ID `json:"evaluation_id,omitzero"`
	// Blocker cites the action that failed or excluded the slot before it was measured.
	Blocker graph.ID `json:"blocker_id,omitzero"`

	Point *Point `json:"point,omitempty"` // nil for one shot

	// An interrupted attempt cites no action, so it keeps these itself.
	Key       graph.Key `json:"key,omitzero"`
	Host      string    `json:"host,omitempty"`
	StartedAt time.Time `json:"started_at,omitzero"`
}

// A Point places an attempt on a trajectory.
type Point struct {
	Trajectory graph.ID        `json:"trajectory_id"`
	Number     int             `json:"number"`
	Control    json.RawMessage `json:"control,omitempty"`
	// Trace is the position in the measurement's trace of the snapshot that was
	// judged. It is nil where the measurement's own result was.
	Trace            *int       `json:"trace,omitempty"`
	CumulativeTimeNS *int64     `json:"cumulative_time_ns,omitempty"`
	StopReason       StopReason `json:"stop_reason,omitempty"` // on the last point only
}

// A Slot is the state of one slot after a commit.
type Slot struct {
	Place
	Status Status `json:"status"`
	// Current lists, in order, the attempts that are not history.
	Current []graph.ID `json:"current"`
	// Measurements and Evaluations count the actions on which the status rests.
	Measurements int `json:"measurements"`
	Evaluations  int `json:"evaluations"`
	// Inputs is the content of the dataset and of its preparation, as measured on.
	Inputs graph.Key `json:"inputs"`
	// Footprints lists those of every action that the slot rests on, the dataset's included.
	Footprints []graph.Digest `json:"footprints,omitempty"`
}
