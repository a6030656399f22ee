package worker

import (
	"context"
	"encoding/json"
	"errors"

	"metewand/rules/manifest"
	"metewand/rules/record"
	"metewand/sdk/protocol"
)

var errMissing = errors.New("workers cannot run yet")

// Options configure a [Pool].
type Options struct {
	// Dir is where the pool keeps its folders: on the cache's filesystem, so that
	// outputs can be moved there. Nothing is made until a process starts.
	Dir      string
	Timeouts manifest.WorkerTimeouts
	// Platform replaces the name of this machine's platform.
	Platform string
}

// A Pool keeps processes for later calls. It is safe for concurrent use: a call
// that finds no idle process starts one, so callers bound their own concurrency.
type Pool struct{}

// NewPool returns a pool that has started nothing.
func NewPool(options Options) *Pool { return &Pool{} }

// Close ends every process and removes the pool's folders. Workers get the
// shutdown deadline to exit by themselves, unless ctx has ended.
func (p *Pool) Close(ctx context.Context) error { return nil }

// A Policy is an execution policy as this machine can carry it out.
type Policy struct {
	manifest.ExecutionPolicy
	// Start is fork, spawn or reuse. A measurement records what really happened,
	// since a worker may turn out to be unfit for forking or reuse.
	Start string
	// Platform names the hardware. Keys leave it out under the scope none.
	Platform string
	// Controls has each control that was requested. It is shared: do not change it.
	Controls map[string]record.Control
	// Unenforced says why, for each control that is not enforced.
	Unenforced []string
}

// Resolve tells, without starting a worker, how a policy will be carried out.
// It fails where enforcement is required and impossible.
func (p *Pool) Resolve(ctx context.Context, requested *manifest.ExecutionPolicy) (*Policy, error) {
	return nil, errMissing
}

// Isolated reports whether methods are sandboxed, with every control enforced.
func (p *Policy) Isolated() bool { return false }

// Inputs are what a call may see. Leave out what its role may not.
type Inputs struct {
	// Parameters are objects in which every value of type number is spelled with
	// a point or an exponent.
	Parameters, ProblemParameters json.RawMessage
	Seed, ParentSeed              *uint64
	// DatasetDir and ProblemDir are absolute, and named by their content.
	DatasetDir, ProblemDir string
	Shape                  json.RawMessage // of the value to return, for SDKs
	Semantics              json.RawMessage // for evaluators
}

// Warm starts a process for later untimed calls in the background, unless there
// is one or a clock is running.
func (p *Pool) Warm(program *Program) {}

// WarmFor is like [Pool.Warm] for a later measurement, whose inputs are ignored.
func (p *Pool) WarmFor(job *Job) {}

// Call runs a materialize, prepare or applicable request from clean state.
func (p *Pool) Call(ctx context.Context, program *Program, kind protocol.Type, inputs Inputs) (*Outcome, error) {
	return nil, errMissing
}

// Load checks that a program starts and loads its code, and calls nothing.
func (p *Pool) Load(ctx context.Context, program *Program) (*Outcome, error) { return nil, errMissing }

// Evaluate judges results, each either inline or a folder, in one long-lived
// process, and returns their outcomes in order. A crash fails one of them only.
// With an error come the outcomes of those that were finished.
func (p *Pool) Evaluate(ctx context.Context, program *Program, inputs Inputs, results ...Value) ([]*Outcome, error) {
	return nil, errMissing
}

// A Job asks for one measurement.
type Job struct {
	Program *Program
	Policy  *Policy
	// Owner is the implementation's name. A reused process serves only one.
	Owner string
	// Seat tells concurrent measurements apart, from zero. It picks their cores and GPUs.
	Seat int
	Inputs
	Control json.RawMessage     // the point of a fresh sequence
	Trace   *protocol.TracePlan // a buffered profile; the pool sets its Dir
}

// Measure runs a method once, after its warm-ups. The caller keeps its own work,
// and calls of Call, Evaluate and Run, away from timed measurements.
func (p *Pool) Measure(ctx context.Context, job *Job) (*Outcome, error) { return nil, errMissing }

// Run runs a program's Argv as it is, such as a compiler, and gives its working folder.
func (p *Pool) Run(ctx context.Context, program *Program) (*Outcome, error) { return nil, errMissing }
