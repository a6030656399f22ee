package action

import (
	"strconv"
	"time"

	"metewand/graph"
	"metewand/rules/manifest"
	"metewand/rules/record"
)

// TimeoutControl is the one control that stays out of keys: changing it
// affects only the measurements that it would have ended differently.
const TimeoutControl = "timeout"

// Conditions are an execution policy as one machine carries it out.
type Conditions struct {
	Start    string // fork, spawn or reuse
	Platform string
	Controls map[string]record.Control
}

func (c Conditions) addTo(recipe *graph.Recipe, policy *manifest.ExecutionPolicy) {
	defaults := manifest.DefaultExecutionPolicy()
	add := func(key, value, byDefault string) {
		if value != byDefault {
			recipe.Add(PolicyPrefix+key, value)
		}
	}
	add("timing-scope", string(policy.TimingScope), "")
	add("worker-start", c.Start, "")
	add("run-order", policy.RunOrder, defaults.RunOrder)
	add("max-concurrency", strconv.Itoa(policy.MaxConcurrency), strconv.Itoa(defaults.MaxConcurrency))
	add("threads", strconv.Itoa(policy.Threads), strconv.Itoa(defaults.Threads))
	add("worker-reuse", strconv.FormatBool(policy.WorkerReuse), strconv.FormatBool(defaults.WorkerReuse))
	add("network", strconv.FormatBool(policy.Network), strconv.FormatBool(defaults.Network))
	add("isolation", policy.Isolation, defaults.Isolation)
	add("enforcement", policy.Enforcement, defaults.Enforcement)
	addNumber(recipe, PolicyPrefix+"warmup-runs", policy.WarmupRuns)
	addNumber(recipe, PolicyPrefix+"cpus", policy.CPUs)
	addNumber(recipe, PolicyPrefix+"memory", policy.Memory)
	if policy.GPUs != nil {
		add("gpus", strconv.Itoa(*policy.GPUs), "")
	}
	for name, control := range c.Controls {
		if !control.Enforced && name != TimeoutControl {
			recipe.Add(PolicyPrefix+name+" enforced", "false")
		}
	}
	if policy.TimingScope != manifest.ScopeNone {
		recipe.Add(PlatformPart, c.Platform)
	}
}

// A Trace is all that a buffered method is told of its observation policy.
type Trace struct {
	Checks manifest.CheckSchedule `json:"checks"`
	// The method's own value of Metric meeting Threshold makes one more snapshot due.
	Metric       string        `json:"metric,omitempty"`
	Direction    string        `json:"direction,omitempty"`
	Threshold    *float64      `json:"threshold,omitempty"`
	MaxPoints    int           `json:"max_points,omitempty"`
	MaxSnapshots int           `json:"max_snapshots,omitempty"`
	MaxBytes     int64         `json:"max_bytes,omitempty"`
	MaxTime      time.Duration `json:"max_time_ns,omitempty"`
}

// NewTrace returns the trace of a buffered binding.
func NewTrace(policy *manifest.ObservationPolicy, binding *manifest.Binding) Trace {
	trace := Trace{Checks: binding.Checks, MaxPoints: policy.MaxTracePoints, MaxBytes: policy.MaxBufferBytes, MaxTime: policy.MaxActiveTime}
	if policy.Threshold != nil {
		trace.Metric, trace.Direction, trace.Threshold = policy.Metric, policy.Direction, policy.Threshold
	}
	if policy.MaxObservations > 0 {
		// The final result is an observation too.
		trace.MaxSnapshots = max(1, policy.MaxObservations-1)
	}
	return trace
}
