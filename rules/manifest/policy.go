package manifest

import (
	"encoding/json"
	"time"
)

// TimingScope says what the clock covers.
type TimingScope string

// The timing scopes.
const (
	ScopePrepareAndExecute TimingScope = "prepare_and_execute"
	ScopeExecuteOnly       TimingScope = "execute_only"
	ScopeColdEndToEnd      TimingScope = "cold_end_to_end"
	ScopeNone              TimingScope = "none"
)

// The values of an execution policy's other choices.
const (
	Sequential = "sequential" // RunOrder
	Randomized = "randomized"

	StartAuto  = "auto" // WorkerStart
	StartFork  = "fork"
	StartSpawn = "spawn"

	IsolationNone    = "none" // Isolation
	IsolationSandbox = "sandbox"

	BestEffort = "best_effort" // Enforcement
	Required   = "required"
)

// An ExecutionPolicy says how measurements are taken.
type ExecutionPolicy struct {
	Definition     `json:"-"`
	TimingScope    TimingScope
	RunOrder       string
	MaxConcurrency int
	Threads        int
	WorkerStart    string
	WorkerReuse    bool
	WarmupRuns     int
	Timeout        time.Duration // zero: none
	CPUs           int           // zero: not requested
	GPUs           *int          // nil: not requested; zero hides them all
	Memory         int64         // bytes; zero: no limit
	Network        bool
	Isolation      string
	Enforcement    string
}

// DefaultExecutionPolicy returns the policy of an experiment that names none.
func DefaultExecutionPolicy() *ExecutionPolicy {
	return &ExecutionPolicy{
		TimingScope: ScopePrepareAndExecute, RunOrder: Sequential, MaxConcurrency: 1, Threads: 1,
		WorkerStart: StartAuto, Network: true, Isolation: IsolationNone, Enforcement: BestEffort,
	}
}

// The values of an observation policy's choices.
const (
	OneShot = "one_shot" // Kind
	Profile = "profile"

	AtMost  = "at_most" // Direction
	AtLeast = "at_least"

	FreshSequence   = "fresh_sequence" // Binding.Delivery
	BufferedProfile = "buffered_profile"
)

// An ObservationPolicy says which results of a slot are judged.
// For OneShot, every field but Kind is zero.
type ObservationPolicy struct {
	Definition      `json:"-"`
	Kind            string
	Metric          string   // optional
	Direction       string   // set where Metric is; default AtMost
	Threshold       *float64 // optional
	Patience        int      // zero: none
	MinImprovement  float64
	MaxObservations int           // zero: no limit
	MaxActiveTime   time.Duration // zero: no limit
	MaxTracePoints  int           // default 10,000
	MaxBufferBytes  int64         // default 256 MiB
	Default         *Binding
	Implementations map[string]*Binding
}

// Binding returns how an implementation delivers its points: nil for one
// shot, and never nil for a member of an experiment with a profile.
func (p *ObservationPolicy) Binding(implementation string) *Binding {
	if binding, listed := p.Implementations[implementation]; listed {
		return binding
	}
	return p.Default
}

// A Binding says how one implementation delivers a profile.
type Binding struct {
	Delivery string
	// Controls are the points of a fresh sequence, in order: distinct objects, at least one.
	Controls []json.RawMessage
	// InstrumentedScope and Checks belong to a buffered profile.
	InstrumentedScope string
	Checks            CheckSchedule

	section *section
	fields  map[string]controlField
}

// A CheckSchedule says at which indices of a trace a snapshot is due. One field is set.
type CheckSchedule struct {
	Every   int64   `json:"every,omitempty"`   // at each multiple; default 1
	Indices []int64 `json:"indices,omitempty"` // strictly rising; a geometric schedule is expanded here
}
