package record

import (
	"encoding/json"

	"metewand/graph"
)

// A Measurement is what was observed of one execution. A figure that was not
// measured is nil, never zero.
type Measurement struct {
	TimingScope          string           `json:"timing_scope"`
	WallTimeNS           *int64           `json:"wall_time_ns,omitempty"`
	ImplementationTimeNS *int64           `json:"implementation_time_ns,omitempty"`
	CPUTimeNS            *int64           `json:"cpu_time_ns,omitempty"`
	PeakMemoryBytes      *int64           `json:"peak_memory_bytes,omitempty"`
	Resources            ResourceEvidence `json:"resource_evidence"`
	// OtherLoad is the number of cores that other programs kept busy around the measurement.
	OtherLoad *float64 `json:"other_load,omitempty"`

	WorkerStart string             `json:"worker_start"` // fork, spawn or reuse
	Platform    string             `json:"platform"`
	Controls    map[string]Control `json:"controls,omitempty"` // by the policy's key, in snake_case
	Guarantee   Guarantee          `json:"guarantee"`
	// Missing says what keeps the guarantee from being stronger.
	Missing []string `json:"missing,omitempty"`

	DatasetContent graph.Digest `json:"dataset_content"`
	CodeDigest     graph.Digest `json:"code_digest"`
	EnvironmentID  graph.ID     `json:"environment_id"`

	// Trace holds a buffered profile's points. The final result is the action's output.
	Trace             []TracePoint `json:"trace,omitempty"`
	InstrumentedScope string       `json:"instrumented_scope,omitempty"`
	// InstrumentedTimeNS is the instrumented clock when the method returned.
	InstrumentedTimeNS *int64 `json:"instrumented_time_ns,omitempty"`
	// TraceStop names the limit that ended or truncated the trace, if one did.
	TraceStop StopReason `json:"trace_stop,omitempty"`
}

// Completeness says how much of a process tree a resource figure covers.
type Completeness string

// The degrees of completeness.
const (
	Complete    Completeness = "complete"
	Partial     Completeness = "partial"
	Unavailable Completeness = "unavailable"
)

// ResourceEvidence qualifies the resource figures of a measurement.
type ResourceEvidence struct {
	CPUTime    Completeness `json:"cpu_time"`
	PeakMemory Completeness `json:"peak_memory"`
}

// A Control is one setting that a policy asked for.
type Control struct {
	Requested json.RawMessage `json:"requested"`
	Enforced  bool            `json:"enforced"`
}

// Guarantee is the claim that a measurement can make about its software.
type Guarantee string

// The guarantees, weakest first.
const (
	Development Guarantee = "development"
	Locked      Guarantee = "locked"
	Isolated    Guarantee = "isolated"
)

// A TracePoint is one call of trace.record that was kept.
type TracePoint struct {
	Index  int64 `json:"index"`
	TimeNS int64 `json:"time_ns"` // on the instrumented clock
	// Provisional holds the method's own metrics, which never decide a verdict.
	Provisional json.RawMessage `json:"provisional,omitempty"`
	Snapshot    graph.Tree      `json:"snapshot,omitempty"`
}

// StopReason says why a trajectory ended.
type StopReason string

// The reasons for which a trajectory ends.
const (
	StopTarget          StopReason = "target_reached"
	StopSchedule        StopReason = "schedule_exhausted"
	StopPatience        StopReason = "patience"
	StopMaxObservations StopReason = "max_observations"
	StopMaxActiveTime   StopReason = "max_active_time"
	StopMaxTracePoints  StopReason = "max_trace_points"
	StopMaxBufferBytes  StopReason = "max_buffer_bytes"
	StopCompleted       StopReason = "completed" // a buffered method returned by itself
	StopFailure         StopReason = "failure"
)
