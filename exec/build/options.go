// Package build runs the action graph of a selection: it finds what the stores
// already hold, runs the rest, and commits the evidence.
package build

import (
	"metewand/cache/remote"
	"metewand/rules/diag"
	"metewand/rules/manifest"
	"metewand/rules/plan"
	"metewand/rules/record"
	"metewand/rules/summary"
)

// Options say what to build, and where.
type Options struct {
	// Root is the manifest's folder. It and the two stores' folders are absolute.
	Root, OutputDir, CacheDir string
	Manifest                  *manifest.Manifest
	Selection                 *plan.Selection

	Retry, Remeasure, FailFast bool
	// CancelRemeasure gives up what an earlier Remeasure left undone.
	CancelRemeasure bool
	// Jobs bounds the untimed work that runs at once. Zero means one for each core.
	Jobs int
	// Locked refuses environments that do not match metewand.lock.
	Locked bool
	// Platform replaces the name of this machine's platform.
	Platform string

	// RemoteCache is the URL of a shared cache, if there is one.
	RemoteCache    string
	RemoteReadOnly bool

	// Ignore lists further folders that hold no sources.
	Ignore []string
	// Depot holds the datasets and programs of a [Coordinator] and its assistants, and
	// Environments is the folder in which they all find installed environments.
	Depot        *remote.Client
	Environments string

	// Events, if set, hears of progress. It is never called twice at once.
	Events func(record.Event)
}

// A Result is the outcome of a build, or of as much of it as was done.
type Result struct {
	Actions     record.Tally         `json:"actions"`
	Slots       record.SlotCounts    `json:"slots"`
	Experiments []summary.Experiment `json:"experiments"`
	// Diagnostics holds warnings and notes, and an error for each failed
	// dataset target or reference case.
	Diagnostics diag.List `json:"diagnostics"`
	// ReferenceCases counts those that passed.
	ReferenceCases int `json:"reference_cases,omitempty"`
	// Inputs lists the files and folders, as absolute paths, in which a change could matter.
	// A folder that was only listed ends in a slash.
	Inputs []string `json:"-"`
}

// OK reports whether nothing failed and nothing was left undone.
func (r *Result) OK() bool {
	return r.Slots.Failed == 0 && r.Slots.Pending == 0 && !r.Diagnostics.HasErrors()
}
