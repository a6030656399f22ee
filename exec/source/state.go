package source

import (
	"time"

	"metewand/graph"
)

// A State is the present condition of something that a worker used.
type State struct {
	Digest  graph.Digest `json:"digest"`            // zero where the thing is missing
	Title   string       `json:"title,omitempty"`   // what people call it, if not by its name
	Version string       `json:"version,omitempty"` // for people
	Changed int64        `json:"changed"`           // the latest change time of its files, in nanoseconds
}

// FileState returns the state of one file.
func (v *View) FileState(path string) (State, error) {
	digest, err := v.Digest(path)
	if digest.IsZero() {
		return State{}, err
	}
	return State{Digest: digest, Changed: v.Stamp(path).Changed}, err
}

// ChangedSince reports whether a file of s was written after a moment. A time
// that is still to come was set by another machine's clock, and tells nothing.
func (s State) ChangedSince(moment time.Time) bool {
	return s.Changed >= moment.UnixNano() && s.Changed <= time.Now().UnixNano()
}
