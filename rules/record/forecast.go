package record

import "time"

// A Forecast says what a build would run, and why.
type Forecast struct {
	// Slots counts as pending all that has work to do.
	Slots SlotCounts `json:"slots"`
	Steps []Step     `json:"steps"`
	// Estimate is the time that the steps with a past took then. Unestimated counts the other actions.
	Estimate    time.Duration `json:"estimate_ns"`
	Unestimated int           `json:"unestimated"`
}

// A Step is a number of actions that would run for the same reasons.
type Step struct {
	Experiment string `json:"experiment,omitempty"`
	Kind       Kind   `json:"kind"`
	// Subject names the method, dataset or problem.
	Subject string `json:"subject"`
	Count   int    `json:"count"`
	// AtMost says that some may turn out to be needless: an input must be made
	// again first and may have the same bytes, or a trajectory may stop early.
	AtMost bool `json:"at_most,omitempty"`
	// Reasons are clauses that follow "because", such as "lib/prox.py changed".
	Reasons  []string      `json:"reasons"`
	Estimate time.Duration `json:"estimate_ns,omitempty"`
}
