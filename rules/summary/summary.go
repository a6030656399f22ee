// Package summary turns settled slots into the comparison table, and says where
// that table should not be trusted. `build` and `status` show the same types.
package summary

import (
	"encoding/json"
	"time"

	"metewand/rules/diag"
	"metewand/rules/record"
)

// A Status is the state of some experiments.
type Status struct {
	Slots record.SlotCounts `json:"slots"`
	// Actions counts, as cached, the measurements and evaluations on which the slots rest.
	Actions     record.Tally `json:"actions"`
	Experiments []Experiment `json:"experiments"`
}

// Warnings lists the warnings of every experiment.
func (s *Status) Warnings() diag.List {
	warnings := diag.List{}
	for _, experiment := range s.Experiments {
		warnings = append(warnings, experiment.Warnings...)
	}
	return warnings
}

// An Experiment is the summary of one experiment. It survives a round trip through JSON.
type Experiment struct {
	record.Experiment
	Slots record.SlotCounts `json:"slots"`
	// Profile says that lines show the last point of each trajectory, and the time of the run that gave it.
	Profile bool `json:"profile"`
	// Metrics names, in order, the scalar metrics that any line has.
	Metrics     []string       `json:"metrics"`
	Comparisons []Comparison   `json:"comparisons"`
	Failures    []FailureGroup `json:"failures"`
	Exclusions  []Exclusion    `json:"exclusions"`
	Guarantees  []Claim        `json:"guarantees,omitempty"`
	Warnings    diag.List      `json:"warnings"`
}

// A Comparison sets the methods side by side on one dataset and problem
// configuration. Its parameters, like those of its lines, lack the replicates.
type Comparison struct {
	Case              string          `json:"case,omitempty"`
	Dataset           string          `json:"dataset"`
	Problem           string          `json:"problem"`
	DatasetParameters json.RawMessage `json:"dataset_parameters" schema:"object"`
	ProblemParameters json.RawMessage `json:"problem_parameters" schema:"object"`
	// ParentParameters holds those of the datasets that this one is made from, as "simulated.n".
	ParentParameters json.RawMessage `json:"parent_parameters,omitempty" schema:"object"`
	// Replicates names the parameters that were pooled, as "dataset.draw".
	Replicates []string `json:"replicates,omitempty"`
	Lines      []Line   `json:"lines"`
}

// A Line is one implementation configuration within a comparison. Slots of
// different platforms or scopes, or imported ones, never share a line.
type Line struct {
	Implementation string            `json:"implementation"`
	Label          string            `json:"label,omitempty"`
	Parameters     json.RawMessage   `json:"parameters" schema:"object"`
	Platform       string            `json:"platform,omitempty"`
	TimingScope    string            `json:"timing_scope,omitempty"`
	Imported       bool              `json:"imported,omitempty"`
	Slots          record.SlotCounts `json:"slots"`
	// Guarantee is the weakest of its measurements.
	Guarantee record.Guarantee `json:"guarantee,omitempty"`
	// Time covers the accepted slots, and is nil if none of them was timed.
	Time *Time `json:"time"`
	// Unranked marks a profile whose time is not what it took to meet the experiment's
	// threshold: there is none, or a buffered run may have gone on past it.
	Unranked bool `json:"unranked,omitempty"`
	// Metrics covers the valid results, whether or not they reached a target.
	Metrics  map[string]Metric      `json:"metrics"`
	Verdicts map[record.Verdict]int `json:"verdicts"`
	// First and Last are when the line's first and last measurement began.
	First time.Time `json:"first_measured_at,omitzero"`
	Last  time.Time `json:"last_measured_at,omitzero"`
}

// Time describes the wall times of a line.
type Time struct {
	Count         int           `json:"count"`
	Median        time.Duration `json:"median_ns"`
	LowerQuartile time.Duration `json:"lower_quartile_ns"`
	UpperQuartile time.Duration `json:"upper_quartile_ns"`
	Min           time.Duration `json:"min_ns"`
	Max           time.Duration `json:"max_ns"`
	Mean          time.Duration `json:"mean_ns"`
	// StandardError is that of the mean, over replicates where there are some. It is nil for one value.
	StandardError *time.Duration `json:"standard_error_ns"`
}

// A Metric describes one number, or a boolean as 0 and 1, over a line.
type Metric struct {
	Count int    `json:"count"`
	Mean  Number `json:"mean" schema:"number,string"`
	// StandardError is over independent draws: replicates where there are some,
	// and else seeds. It is nil where there is only one.
	StandardError *Number `json:"standard_error" schema:"number,string,null"`
}

// A FailureGroup counts the slots of one method that failed in the same way.
type FailureGroup struct {
	Implementation string       `json:"implementation"`
	Cause          record.Cause `json:"cause"`
	Message        string       `json:"message"`          // of the first, or else OtherMessages
	Varied         bool         `json:"varied,omitempty"` // the messages differ in their numbers
	Slots          int          `json:"slots"`
	ID             string       `json:"id"` // of the first attempt; what `explain` takes
}

// An Exclusion counts the candidates that one method declined for one reason.
type Exclusion struct {
	Implementation string `json:"implementation"`
	record.Exclusion
	Varied     bool `json:"varied,omitempty"` // the message is the first of several
	Candidates int  `json:"candidates"`
	Slots      int  `json:"slots"`
}
