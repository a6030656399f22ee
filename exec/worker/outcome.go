package worker

import (
	"encoding/json"
	"errors"

	"metewand/cache/disk"
	"metewand/rules/record"
)

// A Value is what a worker wrote, unchecked: its data.json, its files, or both.
type Value struct {
	// JSON holds the bytes of data.json, unless that file is in Dir.
	JSON json.RawMessage
	// Dir is a folder of files, or empty where there are none. It may hold links.
	Dir string
}

// An Outcome is what came of one call. Its log, observations and measurement
// are set whether or not it failed.
type Outcome struct {
	Failure   *record.Failure
	Exclusion *record.Exclusion // applicable only
	// Output is the value, or an evaluator's metrics. The caller may move its
	// files away. A command's result.json is given as data.json, in whatever
	// spelling it had. A compiler's output is its whole working folder.
	Output  Value
	Verdict string // as the evaluator spelled it; empty for plain metrics
	// Log is the first and last 512 KiB of standard output and error.
	Log      []byte
	Observed *Observed

	// Measurement has, for [Pool.Measure], the scope, times, resources, load,
	// start, platform and controls, and a trace's clock and stop. The caller adds the rest.
	Measurement *record.Measurement
	Trace       []Point

	folders []string
}

// A Point is one point of a buffered trace.
type Point struct {
	Index       int64
	TimeNS      int64
	Provisional json.RawMessage
	Snapshot    *Value // nil where none was taken
}

// Release removes the outcome's folders. It costs nothing where there are none.
func (o *Outcome) Release() error {
	var err error
	for _, folder := range o.folders {
		err = errors.Join(err, disk.RemoveAll(folder))
	}
	o.folders = nil
	return err
}
