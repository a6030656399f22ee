package protocol

import "encoding/json"

// A Request is a frame from the engine. Each type uses only some of the fields,
// and a role is sent only what it may see: the SDKs raise on the rest.
type Request struct {
	Type Type `json:"type"`

	// For hello.
	Protocol int  `json:"protocol,omitempty"`
	Role     Role `json:"role,omitempty"`
	// Callbacks maps function, prepare, convert, reset and applicable to the
	// code that an SDK loads. A native worker gets none.
	Callbacks map[string]Callback `json:"callbacks,omitempty"`
	// Tracking tells the Python and R SDKs what to watch. Others ignore it.
	Tracking json.RawMessage `json:"tracking,omitempty"`

	// Call is the request that a fork serves first.
	Call *Request `json:"call,omitempty"`

	// Parameters are the dataset's or the method's; the other roles get the
	// problem's. A parameter of type number is always spelled with a point or an
	// exponent, and one of type integer never is.
	Parameters        json.RawMessage `json:"parameters,omitempty"`
	ProblemParameters json.RawMessage `json:"problem_parameters,omitempty"`
	// Seed has 53 bits. The small seed is its top 31: seed >> 22.
	Seed       *uint64 `json:"seed,omitempty"`
	ParentSeed *uint64 `json:"parent_seed,omitempty"`

	// DatasetDir holds the dataset; for materialize, the parent's, if any.
	// ProblemDir holds the prepared value, if any. Both are read-only, and one
	// path always has the same content, so a worker may keep what it has loaded.
	// Every call gets a pristine copy.
	DatasetDir string `json:"dataset_dir,omitempty"`
	ProblemDir string `json:"problem_dir,omitempty"`
	// OutputDir is an empty folder for the value's files and for artifacts.
	// Evaluate and applicable have none.
	OutputDir string `json:"output_dir,omitempty"`
	// Shape describes the value to return (for evaluate, the metrics), for
	// languages that cannot tell a scalar from an array of one.
	Shape json.RawMessage `json:"shape,omitempty"`

	// For execute.
	Control json.RawMessage `json:"control,omitempty"` // the point of a fresh sequence
	Pause   Pause           `json:"pause,omitempty"`
	Trace   *TracePlan      `json:"trace,omitempty"`

	// CPUs, in start, are the cores that the worker must take back before anything else.
	CPUs []int `json:"cpus,omitempty"`

	// For evaluate, which has either Result, the JSON of a value without files,
	// or ResultDir.
	Result    json.RawMessage `json:"result,omitempty"`
	ResultDir string          `json:"result_dir,omitempty"`
	Semantics json.RawMessage `json:"semantics,omitempty"`
	// LogMark, if set, is written as it is to the log, after flushing that and
	// before answering. It tells the engine where this call's log ends.
	LogMark string `json:"log_mark,omitempty"`
}

// A Callback names a function.
type Callback struct {
	File   string `json:"file"` // relative to the working folder
	Symbol string `json:"symbol"`
}

// Pause says where a method sends ready and waits for start. By then it has its
// pristine inputs in memory, and has taken their page faults. With no pause it
// runs straight through.
type Pause string

// The places to pause at.
const (
	BeforePrepare Pause = "before_prepare" // before the method's prepare callback
	BeforeExecute Pause = "before_execute" // after it
)

// A TracePlan asks for a buffered profile. Every call of trace.record adds a
// point; one that is due also takes a snapshot. When a limit is reached, record
// keeps nothing more and returns false. A limit of zero is none.
type TracePlan struct {
	// A check is due at the first call whose index reaches the next multiple of
	// Every (0 is one), or the next of Indices, which rise. With neither, every call is due.
	// With no Target, the last of Indices stops the trace with schedule_exhausted.
	Every   int64   `json:"every,omitempty"`
	Indices []int64 `json:"indices,omitempty"`
	// Target makes one more check due: the first whose own metric meets it.
	Target *Target `json:"target,omitempty"`

	MaxPoints    int64 `json:"max_points,omitempty"`    // stops with max_trace_points
	MaxSnapshots int64 `json:"max_snapshots,omitempty"` // max_observations
	MaxBytes     int64 `json:"max_bytes,omitempty"`     // max_buffer_bytes; counts encoded snapshots
	MaxTimeNS    int64 `json:"max_time_ns,omitempty"`   // max_active_time; on the instrumented clock

	// Dir is an empty folder, in which the worker makes one for each snapshot that has files.
	Dir string `json:"dir,omitempty"`
}

// A Target is a threshold on a metric.
type Target struct {
	Metric    string  `json:"metric"`
	Direction string  `json:"direction"` // at_most or at_least
	Threshold float64 `json:"threshold"`
}

// SmallSeed returns the top 31 bits of a seed, which suit generators that take a 32-bit integer.
func SmallSeed(seed uint64) uint64 { return seed >> 22 }
