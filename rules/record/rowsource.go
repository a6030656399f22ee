package record

import (
	"encoding/json"
	"fmt"

	"metewand/graph"
	"metewand/rules/value"
)

// A RowSource holds the records that make up one row.
type RowSource struct {
	Experiment *Experiment
	Candidate  *Candidate
	Attempt    *Attempt
	// Measurement and Evaluation are nil where the attempt cites none.
	Measurement, Evaluation *Action
	Interpreter             string
	Packages                map[string]string
	Current, Imported       bool
}

// Row flattens the records.
func (s *RowSource) Row() (Row, error) {
	row := Row{
		Version: Version, RowSubject: s.subject(), RowOutcome: s.outcome(),
		RowProfile: s.profile(), RowProvenance: s.provenance(),
	}
	row.ResourceEvidence = ResourceEvidence{Unavailable, Unavailable}
	if s.Measurement != nil && s.Measurement.Measurement != nil {
		s.addMeasurement(&row, s.Measurement.Measurement)
	}
	for _, metrics := range []*json.RawMessage{&row.Metrics, &row.ProvisionalMetrics} {
		plain, err := value.Plain(object(*metrics), nil)
		if err != nil {
			return row, fmt.Errorf("the metrics of %s: %w", s.Attempt.ID, err)
		}
		*metrics = plain
	}
	return row, nil
}

func (s *RowSource) subject() RowSubject {
	c, a := s.Candidate, s.Attempt
	return RowSubject{
		Benchmark: s.Experiment.Benchmark, Experiment: c.Experiment, Case: optional(c.Case),
		Dataset: c.Dataset, Problem: c.Problem, Implementation: c.Implementation, Label: optional(c.Label),
		DatasetParameters:        object(c.DatasetParameters),
		ProblemParameters:        object(c.ProblemParameters),
		ImplementationParameters: object(c.ImplementationParameters),
		ParentParameters:         object(c.ParentParameters),
		Replicates:               append([]string{}, c.Replicates...),
		ImplementationRepetition: a.ImplementationRepetition, MeasurementRepetition: a.MeasurementRepetition,
		Retry: a.Retry, Generation: a.Generation,
	}
}

func (s *RowSource) outcome() RowOutcome {
	outcome := RowOutcome{Status: s.Attempt.Status, Exclusion: s.Attempt.Exclusion, Current: s.Current, Imported: s.Imported}
	if failure := s.Attempt.Failure; failure != nil {
		outcome.Failure, outcome.Message = &failure.Cause, &failure.Message
	}
	if s.Evaluation != nil && s.Evaluation.Evaluation != nil {
		outcome.Verdict, outcome.Metrics = optional(s.Evaluation.Evaluation.Verdict), s.Evaluation.Evaluation.Metrics
	}
	return outcome
}

func (s *RowSource) profile() RowProfile {
	point := s.Attempt.Point
	if point == nil {
		return RowProfile{Control: object(nil)}
	}
	profile := RowProfile{
		Point: &point.Number, Control: object(point.Control), TrajectoryID: optional(point.Trajectory.String()),
		StopReason: optional(point.StopReason), CumulativeTimeNS: point.CumulativeTimeNS,
	}
	if e := s.Experiment; e.Metric != "" && s.Current {
		profile.Target = &Target{Metric: e.Metric, Direction: optional(e.Direction), Threshold: e.Threshold}
	}
	return profile
}

func (s *RowSource) provenance() RowProvenance {
	a := s.Attempt
	provenance := RowProvenance{
		Host: optional(a.Host), StartedAt: optional(a.StartedAt),
		Controls: map[string]Control{}, GuaranteeMissing: []string{}, Packages: map[string]string{},
		DatasetSeed: s.Candidate.DatasetSeed, ImplementationSeed: a.ImplementationSeed,
		DatasetConfiguration: s.Candidate.DatasetConfiguration.String(), CandidateID: s.Candidate.ID.String(),
		SlotID: optional(a.Slot.String()), MeasurementID: optional(a.Measurement.String()), AttemptID: a.ID.String(),
	}
	if s.Measurement != nil {
		provenance.Host, provenance.StartedAt = optional(s.Measurement.Host), optional(s.Measurement.StartedAt)
	}
	return provenance
}

func (s *RowSource) addMeasurement(row *Row, m *Measurement) {
	row.TimingScope, row.OtherLoad = optional(m.TimingScope), m.OtherLoad
	row.WallTimeNS, row.ImplementationTimeNS = m.WallTimeNS, m.ImplementationTimeNS
	row.CPUTimeNS, row.PeakMemoryBytes = m.CPUTimeNS, m.PeakMemoryBytes
	if m.Resources != (ResourceEvidence{}) {
		row.ResourceEvidence = m.Resources
	}
	row.WorkerStart, row.Platform, row.Guarantee = optional(m.WorkerStart), optional(m.Platform), optional(m.Guarantee)
	row.GuaranteeMissing = append(row.GuaranteeMissing, m.Missing...)
	row.DatasetContent, row.CodeDigest = optionalDigest(m.DatasetContent), optionalDigest(m.CodeDigest)
	row.EnvironmentID, row.Interpreter = optional(m.EnvironmentID.String()), optional(s.Interpreter)
	if m.Controls != nil {
		row.Controls = m.Controls
	}
	if s.Packages != nil {
		row.Packages = s.Packages
	}
	row.InstrumentedScope, row.InstrumentedTimeNS = optional(m.InstrumentedScope), m.InstrumentedTimeNS
	if point := s.Attempt.Point; point != nil && point.Trace != nil && *point.Trace < len(m.Trace) {
		traced := &m.Trace[*point.Trace]
		row.TraceIndex, row.InstrumentedTimeNS, row.ProvisionalMetrics = &traced.Index, &traced.TimeNS, traced.Provisional
	}
}

// optional turns the zero value into nil.
func optional[T comparable](value T) *T {
	var zero T
	if value == zero {
		return nil
	}
	return &value
}

func optionalDigest(digest graph.Digest) *string {
	if digest.IsZero() {
		return nil
	}
	return new(digest.String())
}

func object(text json.RawMessage) json.RawMessage {
	if len(text) == 0 {
		return json.RawMessage("{}")
	}
	return text
}
