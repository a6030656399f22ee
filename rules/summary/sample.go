package summary

import (
	"encoding/json"
	"strconv"
	"strings"
	"time"

	"metewand/graph"
	"metewand/rules/record"
	"metewand/rules/value"
)

// messageLimit keeps a message to what a summary can show. `explain` has all of it.
const messageLimit = 400

// A Sample is what a summary needs of one settled slot.
type Sample struct {
	Status record.Status
	Seed   int // the implementation repetition
	*Setting
	Profile   bool
	Fresh     bool // the profile is a fresh sequence
	TimeNS    *int64
	StartedAt time.Time
	OtherLoad *float64
	Verdict   record.Verdict
	Metrics   []Scalar
	Reason    *Reason // of a failure or an exclusion
}

// A Setting is where and how a slot was measured. It is zero if it was not.
type Setting struct {
	Platform, TimingScope, WorkerStart string
	Code                               graph.Digest
	Guarantee                          record.Guarantee
	Missing                            string // one thing a line
}

// A Scalar is one metric that can be averaged.
type Scalar struct {
	Name  string
	Value float64
}

// A Reason says why a slot was not accepted.
type Reason struct {
	Code, Message string
	Attempt       graph.ID
}

// NewSample describes a slot by its last attempt, whose measurement and evaluation may be nil.
func NewSample(status record.Status, last *record.Attempt, measurement, evaluation *record.Action) Sample {
	sample := Sample{Status: status, Seed: last.ImplementationRepetition, Setting: &Setting{}, Profile: last.Point != nil}
	if measurement != nil && measurement.Measurement != nil {
		m := measurement.Measurement
		*sample.Setting = Setting{m.Platform, m.TimingScope, m.WorkerStart, m.CodeDigest, m.Guarantee, strings.Join(m.Missing, "\n")}
		sample.TimeNS, sample.StartedAt, sample.OtherLoad = m.WallTimeNS, measurement.StartedAt, m.OtherLoad
	}
	sample.Fresh = sample.Profile && len(last.Point.Control) > 0
	if evaluation != nil && evaluation.Evaluation != nil {
		sample.Verdict = evaluation.Evaluation.Verdict
		sample.Metrics = scalarsOf(evaluation.Evaluation.Metrics, false)
	}
	switch {
	case last.Failure != nil:
		sample.Reason = &Reason{string(last.Failure.Cause), Abridge(last.Failure.Message), last.ID}
	case last.Exclusion != nil:
		sample.Reason = &Reason{last.Exclusion.Code, Abridge(last.Exclusion.Message), last.ID}
	}
	return sample
}

// Scalars lists the numbers and booleans of a row's mapping, with nested names joined by dots.
func Scalars(mapping json.RawMessage) []Scalar { return scalarsOf(mapping, true) }

// scalarsOf reads plain JSON, which spells non-finite numbers as text, or else the encoding, which tags them.
func scalarsOf(mapping json.RawMessage, plain bool) []Scalar {
	parsed, err := value.Parse(mapping, nil)
	if err != nil {
		return nil
	}
	return appendScalars(nil, "", parsed, plain)
}

func appendScalars(scalars []Scalar, prefix string, mapping value.Value, plain bool) []Scalar {
	for i, key := range mapping.Keys {
		switch item := mapping.Items[i]; {
		case item.Kind == value.Integer, item.Kind == value.Float:
			scalars = append(scalars, Scalar{prefix + key, item.Number})
		case item.Kind == value.Boolean && item.Bool:
			scalars = append(scalars, Scalar{prefix + key, 1})
		case item.Kind == value.Boolean:
			scalars = append(scalars, Scalar{prefix + key, 0})
		case plain && item.Kind == value.String && (item.Text == "NaN" || item.Text == "Infinity" || item.Text == "-Infinity"):
			number, _ := strconv.ParseFloat(item.Text, 64) // it knows these words
			scalars = append(scalars, Scalar{prefix + key, number})
		case item.Kind == value.Mapping:
			scalars = appendScalars(scalars, prefix+key+".", item, plain)
		}
	}
	return scalars
}

// Abridge cuts a message to what a summary can show.
func Abridge(message string) string {
	if len(message) <= messageLimit {
		return message
	}
	return strings.ToValidUTF8(message[:messageLimit], "") + "…"
}
