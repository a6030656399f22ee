package record

import (
	"time"

	"metewand/rules/diag"
)

// EventType says which field of an [Event] is set.
type EventType string

// The types of event.
const (
	ProgressEvent   EventType = "progress"
	TransferEvent   EventType = "transfer"
	DiagnosticEvent EventType = "diagnostic"
	FailureEvent    EventType = "failure"
)

// An Event is news from a running build. Events come a few times a second at
// most, and only tell of work that is committed. Only a timed envelope that
// lasts over a second has any come beside it.
type Event struct {
	Version    int              `json:"version"`
	Type       EventType        `json:"event"`
	Progress   *Progress        `json:"progress,omitempty"`
	Transfer   *Transfer        `json:"transfer,omitempty"`
	Diagnostic *diag.Diagnostic `json:"diagnostic,omitempty"`
	Failure    *FailedAttempt   `json:"failure,omitempty"`
}

// Progress is the state of a build.
type Progress struct {
	Experiment string     `json:"experiment,omitempty"`
	Actions    Tally      `json:"actions"`
	Slots      SlotCounts `json:"slots"`
	// Running describes what starts now, such as "fista on simulated n=100".
	Running []string      `json:"running,omitempty"`
	Elapsed time.Duration `json:"elapsed_ns"`
	// Remaining is an estimate, and zero while there is none.
	Remaining time.Duration `json:"remaining_ns,omitempty"`
	Tasks     *TaskCounts   `json:"tasks,omitempty"` // on a cluster
}

// TaskCounts counts the tasks of a build on a cluster.
type TaskCounts struct {
	Queued  int `json:"queued"`
	Running int `json:"running"`
	Done    int `json:"done"`
}

// A Transfer is the state of a download or an upload.
type Transfer struct {
	What       string `json:"what"`
	Bytes      int64  `json:"bytes"`
	TotalBytes int64  `json:"total_bytes,omitempty"` // zero where unknown
	Done       bool   `json:"done"`
}

// A FailedAttempt announces the first failure of its kind in a build.
type FailedAttempt struct {
	Subject string `json:"subject"` // the method, dataset or problem
	ID      string `json:"id"`      // what `explain` takes
	Failure
}
