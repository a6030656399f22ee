// Package record defines what a build remembers and reports. Stores keep these
// types, and both the JSON and the human output are rendered from them.
package record

import (
	"encoding/json"
	"slices"
	"time"

	"metewand/graph"
)

// Version is the version of every record in this package.
const Version = 1

// Kind names a rule of the action graph.
type Kind string

// The kinds of action.
const (
	Materialize Kind = "materialize"
	Prepare     Kind = "prepare"
	Compile     Kind = "compile"
	Applicable  Kind = "applicable"
	Execute     Kind = "execute"
	Evaluate    Kind = "evaluate"
)

// Kinds lists the kinds of action in the order that reports show them.
func Kinds() []Kind { return []Kind{Materialize, Prepare, Compile, Applicable, Execute, Evaluate} }

// KeepsOutput reports whether the evidence keeps this kind's output. Datasets,
// prepared values and compiled files can be made again.
func (k Kind) KeepsOutput() bool { return k == Execute || k == Evaluate }

// The kinds of identity that records carry.
const (
	MeasurementKind = "measurement" // an execute action
	ActionKind      = "action"      // any other action
	AttemptKind     = "attempt"
	TrajectoryKind  = "trajectory"
	CandidateKind   = "candidate"
	SlotKind        = "slot"
)

// An Action is the immutable record of one run of a rule. One key can have many.
type Action struct {
	ID     graph.ID  `json:"id"` // from the key and a nonce
	Kind   Kind      `json:"kind"`
	Recipe graph.Key `json:"recipe"`
	Key    graph.Key `json:"key"`
	// Footprint is the digest of what the worker loaded; zero if nothing is tracked.
	Footprint graph.Digest `json:"footprint,omitzero"`

	Host      string        `json:"host"`
	StartedAt time.Time     `json:"started_at"`
	Elapsed   time.Duration `json:"elapsed_ns"` // for forecasts; never shown as a timing

	// MadeFrom is the content of the other actions' outputs that it ran on, for its lineage.
	// A measurement leaves out what its other fields and its evaluation tell.
	MadeFrom []graph.Digest `json:"made_from,omitempty"`
	// Output is the dataset, prepared value, compiled files or result.
	Output graph.Tree  `json:"output,omitempty"`
	Log    *graph.File `json:"log,omitempty"`
	// Notes say what was inferred, such as a table's delimiter.
	Notes []string `json:"notes,omitempty"`

	Failure     *Failure     `json:"failure,omitempty"`
	Exclusion   *Exclusion   `json:"exclusion,omitempty"`   // applicable only
	Measurement *Measurement `json:"measurement,omitempty"` // execute only, failed or not
	Evaluation  *Evaluation  `json:"evaluation,omitempty"`  // evaluate only
}

// Files lists every file that a cites: its output, its snapshots and its log.
func (a *Action) Files() []graph.File {
	files := append([]graph.File(nil), a.Output...)
	if a.Measurement != nil {
		for _, point := range a.Measurement.Trace {
			files = append(files, point.Snapshot...)
		}
	}
	if a.Log != nil {
		files = append(files, *a.Log)
	}
	return files
}

// Artifacts lists the files of a that the evidence keeps and that are not inline.
func (a *Action) Artifacts() []graph.File {
	if !a.Kind.KeepsOutput() {
		a = &Action{Log: a.Log}
	}
	return slices.DeleteFunc(a.Files(), graph.File.Inline)
}

// Cause classifies a failure.
type Cause string

// The causes of failure.
const (
	WorkerError      Cause = "worker_error"
	WorkerCrashed    Cause = "worker_crashed"
	ProtocolError    Cause = "protocol_error"
	Timeout          Cause = "timeout"
	Deadline         Cause = "deadline"
	MemoryLimit      Cause = "memory_limit"
	MalformedResult  Cause = "malformed_result"
	EvaluatorError   Cause = "evaluator_error"
	InvalidResult    Cause = "invalid"
	TargetNotReached Cause = "not_reached"
	DependencyFailed Cause = "dependency_failed"
)

// A Failure says why an action or an attempt did not succeed.
type Failure struct {
	Cause     Cause  `json:"cause"`
	Message   string `json:"message"`
	Traceback string `json:"traceback,omitempty"` // the user's frames only
	// Limit is the timeout or deadline that was hit, so that raising it runs the action again.
	Limit time.Duration `json:"limit_ns,omitempty"`
}

// An Exclusion is a method's statement that it cannot do a configuration.
type Exclusion struct {
	Code    string `json:"code"`
	Message string `json:"message"`
}

// Verdict is an evaluator's judgement.
type Verdict string

// The verdicts.
const (
	Invalid     Verdict = "invalid"
	Reached     Verdict = "reached"
	NotReached  Verdict = "not_reached"
	NotRequired Verdict = "not_required"
)

// An Evaluation is an evaluator's answer.
type Evaluation struct {
	Verdict Verdict         `json:"verdict"`
	Metrics json.RawMessage `json:"metrics"` // an object in the value encoding, with all arrays inline
}
