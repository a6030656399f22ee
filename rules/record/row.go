package record

import (
	"encoding/json"
	"time"
)

// A Row is one exported attempt with all that a reader needs to judge it. Every
// field is always present: what was not measured is null, never zero.
type Row struct {
	Version int `json:"version"`
	RowSubject
	RowOutcome
	RowProfile
	RowFigures
	RowProvenance
}

// RowSubject says what a row was asked to compute.
type RowSubject struct {
	Benchmark                string          `json:"benchmark"`
	Experiment               string          `json:"experiment"`
	Case                     *string         `json:"case"`
	Dataset                  string          `json:"dataset"`
	Problem                  string          `json:"problem"`
	Implementation           string          `json:"implementation"`
	Label                    *string         `json:"label"`
	DatasetParameters        json.RawMessage `json:"dataset_parameters" schema:"object"`
	ProblemParameters        json.RawMessage `json:"problem_parameters" schema:"object"`
	ImplementationParameters json.RawMessage `json:"implementation_parameters" schema:"object"`
	// ParentParameters holds those of the datasets that this one is made from, as "simulated.n".
	ParentParameters json.RawMessage `json:"parent_parameters" schema:"object"`
	// Replicates names the parameters to pool over, as "dataset.draw".
	Replicates               []string `json:"replicates"`
	ImplementationRepetition int      `json:"implementation_repetition"`
	MeasurementRepetition    int      `json:"measurement_repetition"`
	Retry                    int      `json:"retry"`
	Generation               int      `json:"generation"`
}

// RowOutcome says how a row's attempt ended.
type RowOutcome struct {
	Status    Status     `json:"status"`
	Failure   *Cause     `json:"failure"`
	Message   *string    `json:"message"`
	Exclusion *Exclusion `json:"exclusion"`
	Verdict   *Verdict   `json:"verdict"`
	// Metrics is plain JSON: arrays are lists, and non-finite numbers are
	// "NaN", "Infinity" and "-Infinity".
	Metrics json.RawMessage `json:"metrics" schema:"object"`
	// Current is false for history, and for imported rows that fill no slot.
	Current bool `json:"current"`
	// Imported marks a row that was current in an archive and fills no slot here.
	Imported bool `json:"imported"`
}

// RowProfile places a row on a trajectory. For one shot its fields are null or empty.
type RowProfile struct {
	Point              *int            `json:"point"`
	Control            json.RawMessage `json:"control" schema:"object"`
	TrajectoryID       *string         `json:"trajectory_id"`
	StopReason         *StopReason     `json:"stop_reason"`
	CumulativeTimeNS   *int64          `json:"cumulative_time_ns"`
	TraceIndex         *int64          `json:"trace_index"`
	InstrumentedScope  *string         `json:"instrumented_scope"`
	InstrumentedTimeNS *int64          `json:"instrumented_time_ns"`
	// ProvisionalMetrics are the method's own, which never decide a verdict.
	ProvisionalMetrics json.RawMessage `json:"provisional_metrics" schema:"object"`
	// Target is the experiment's as last built, and so is null on rows of history.
	Target *Target `json:"target"`
}

// A Target is the metric that a profile follows.
type Target struct {
	Metric    string   `json:"metric"`
	Direction *string  `json:"direction"`
	Threshold *float64 `json:"threshold"`
}

// RowFigures holds what was measured.
type RowFigures struct {
	TimingScope          *string          `json:"timing_scope"`
	WallTimeNS           *int64           `json:"wall_time_ns"`
	ImplementationTimeNS *int64           `json:"implementation_time_ns"`
	CPUTimeNS            *int64           `json:"cpu_time_ns"`
	PeakMemoryBytes      *int64           `json:"peak_memory_bytes"`
	ResourceEvidence     ResourceEvidence `json:"resource_evidence"`
	OtherLoad            *float64         `json:"other_load"`
}

// RowProvenance says where, when and with what a row was measured.
type RowProvenance struct {
	WorkerStart      *string            `json:"worker_start"`
	Platform         *string            `json:"platform"`
	Host             *string            `json:"host"`
	StartedAt        *time.Time         `json:"started_at"`
	Controls         map[string]Control `json:"controls"`
	Guarantee        *Guarantee         `json:"guarantee"`
	GuaranteeMissing []string           `json:"guarantee_missing"`
	Interpreter      *string            `json:"interpreter"`
	// Packages gives the version of each package that the method loaded.
	Packages       map[string]string `json:"packages"`
	DatasetContent *string           `json:"dataset_content"`
	CodeDigest     *string           `json:"code_digest"`
	EnvironmentID  *string           `json:"environment_id"`

	DatasetSeed          uint64  `json:"dataset_seed"`
	ImplementationSeed   uint64  `json:"implementation_seed"`
	DatasetConfiguration string  `json:"dataset_configuration_id"`
	CandidateID          string  `json:"candidate_id"`
	SlotID               *string `json:"slot_id"`
	MeasurementID        *string `json:"measurement_id"`
	AttemptID            string  `json:"attempt_id"`
}
