package manifest

import "encoding/json"

// An Axis is the distinct values that one parameter takes. A range is never expanded.
type Axis struct {
	values []json.RawMessage
}

// Len returns the number of values, which is at least one.
func (a *Axis) Len() int64 { return int64(len(a.values)) }

// At returns value i as canonical JSON, which the caller must not change.
func (a *Axis) At(i int64) json.RawMessage { return a.values[i] }
