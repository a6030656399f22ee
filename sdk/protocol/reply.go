package protocol

import "encoding/json"

// A Reply is a frame from a worker. Each type uses only some of the fields.
type Reply struct {
	Type Type `json:"type"`

	// For hello. Protocol is the worker's own version, whatever the engine's is.
	// Role, if given, is the one that the worker serves.
	Protocol     int          `json:"protocol,omitempty"`
	Role         Role         `json:"role,omitempty"`
	Capabilities []Capability `json:"capabilities,omitempty"`
	// PID is the worker's own in hello, where it is optional but lets the engine
	// see through a wrapper script. In forked it is the fork's.
	PID int `json:"pid,omitempty"`

	// Value is, in a result, the exact bytes of the value's [DataFile]; any files
	// that it cites are in the output folder. Without it, the worker has written
	// that file there. For evaluate it is required: the metrics, with all arrays
	// inline. Applicable has none.
	Value     json.RawMessage `json:"value,omitempty"`
	Verdict   string          `json:"verdict,omitempty"`   // evaluate; absent for plain metrics
	Exclusion *Exclusion      `json:"exclusion,omitempty"` // applicable; absent if the method applies
	// ImplementationTimeNS is the worker's own clock around the method's function.
	ImplementationTimeNS *int64 `json:"implementation_time_ns,omitempty"`
	// ChildrenPeakBytes is getrusage's maximum resident size of the children that
	// the process has waited for, which cannot be read from outside.
	ChildrenPeakBytes int64 `json:"children_peak_bytes,omitempty"`

	// For error.
	Code      ErrorCode `json:"code,omitempty"`
	Message   string    `json:"message,omitempty"`
	Traceback string    `json:"traceback,omitempty"` // the user's frames only

	// More, in a result or an error, says that frames follow, up to done.
	More bool `json:"more,omitempty"`

	// Observations, in observed, lists what neither this process nor the template
	// that it was forked from has reported yet. A long list takes several frames.
	Observations []Observation `json:"observations,omitempty"`

	// For trace, of which there may be several. The last one has the instrumented
	// clock as the method's function returned, and the limit that ended the trace, if any.
	Points             []Point `json:"points,omitempty"`
	InstrumentedTimeNS *int64  `json:"instrumented_time_ns,omitempty"`
	Stop               string  `json:"stop,omitempty"`
}

// ErrorCode classifies an error. The user's code raising has none.
type ErrorCode string

// The codes of errors.
const (
	// Malformed says that what the user's code returned is not a value.
	Malformed ErrorCode = "malformed"
	// NoSpace says that the worker could not write its value because the disk or
	// the quota is full. That is no fault of the user's code.
	NoSpace ErrorCode = "no_space"
	// Unsupported says that the worker does not understand the request.
	Unsupported ErrorCode = "unsupported"
)

// An Exclusion is a method's statement that it cannot do a configuration.
type Exclusion struct {
	Code    string `json:"code"`
	Message string `json:"message"`
}

// Unreported is what the engine itself observes of a worker that ended with no
// answer, and so may have loaded more than it told.
var Unreported = Observation{Kind: "unreported"}

// An Observation is one thing that a worker loaded, or looked for and missed.
// The kinds are agreed between an SDK and the engine's tracking of its language.
type Observation struct {
	Kind string `json:"kind"`
	Name string `json:"name"`
	// Path is relative for a file in the working folder, which differs between processes.
	Path string `json:"path,omitempty"`
}

// A Point is one call of trace.record.
type Point struct {
	Index int64 `json:"index"`
	// TimeNS is the instrumented clock, which starts with the method's function
	// and stands still while a snapshot is taken.
	TimeNS  int64           `json:"time_ns"`
	Metrics json.RawMessage `json:"metrics,omitempty"` // the method's own, with all arrays inline
	// A snapshot is given like a result: Value, or Dir, or both. Dir is the name
	// of a folder in [TracePlan.Dir].
	Value json.RawMessage `json:"value,omitempty"`
	Dir   string          `json:"dir,omitempty"`
}
