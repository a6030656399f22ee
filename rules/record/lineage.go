package record

import "metewand/graph"

// A Lineage is one record with all that it rests on and all that rests on it.
type Lineage struct {
	ID graph.ID `json:"id"` // in full, where a prefix was asked for
	// Candidates are those of the attempts.
	Candidates []Candidate `json:"candidates"`
	// Attempts are the record itself, those of the slot, candidate or
	// trajectory, or those that cite the action. The oldest comes first.
	Attempts []PastAttempt `json:"attempts"`
	// MoreAttempts counts those left out of a long list.
	MoreAttempts int `json:"more_attempts,omitempty"`
	// Actions come in the order of a build: the dataset first, the evaluation last.
	Actions []ExplainedAction `json:"actions"`
}

// A PastAttempt is an attempt as the evidence holds it.
type PastAttempt struct {
	Attempt
	Current bool `json:"current"`
}

// An ExplainedAction is an action with the inputs that made its key and its log.
// Its files are listed without their bytes.
type ExplainedAction struct {
	Action
	Inputs  []graph.Part `json:"inputs"`
	Loaded  Footprint    `json:"loaded"`
	LogText string       `json:"log_text,omitempty"`
}
