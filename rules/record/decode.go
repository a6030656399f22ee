package record

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"metewand/graph"
	"metewand/rules/record/wire"
)

// ErrNewer is wrapped where an intact record comes from a later version.
var ErrNewer = errors.New("it was written by a newer metewand")

// These are the fewest bytes that the items of a list can take.
const (
	minControlSize = 3
	minPointSize   = 4
	minFileSize    = 37
)

// DecodeAction reads and validates what [AppendAction] wrote. The action shares
// memory with data, which must not change afterwards.
func DecodeAction(data []byte) (*Action, error) {
	r := openVersion(data, headerSize)
	a := readCommon(&r)
	a.ID = r.ID()
	a.Key = graph.Key(r.Digest())
	a.StartedAt = r.Time()
	a.Elapsed = time.Duration(r.Int())
	a.Output = readTree(&r, r.Length(minFileSize))
	if r.Bool() {
		a.Log = &readTree(&r, 1)[0]
	}
	a.Notes = r.Texts()
	a.Failure, a.Exclusion = readOutcome(&r)
	if a.Measurement != nil {
		readFigures(&r, a.Measurement)
	}
	if r.Bool() {
		a.Evaluation = &Evaluation{Verdict: Verdict(r.Text()), Metrics: readJSON(&r)}
	}
	if r.More() {
		for range r.Length(len(graph.Digest{})) {
			a.MadeFrom = append(a.MadeFrom, r.Digest())
		}
	}
	if !slices.Contains(Kinds(), a.Kind) || a.ID.IsZero() {
		r.Fail(errors.New("it has no identity or an unknown kind"))
	}
	if err := r.Done(); err != nil {
		return nil, fmt.Errorf("cannot read the record of an action: %w", err)
	}
	return a, nil
}

// openVersion checks the checksum and the version, and skips the header that holds the latter.
func openVersion(data []byte, header int) wire.Reader {
	r := wire.Open(data)
	if version := r.Skip(header); len(version) > 0 && version[0] != Version {
		r.Fail(ErrNewer)
	}
	return r
}

func readCommon(r *wire.Reader) *Action {
	a := &Action{Kind: Kind(r.Text()), Recipe: graph.Key(r.Digest()), Footprint: r.Digest(), Host: r.Text()}
	if !r.Bool() {
		return a
	}
	m := &Measurement{
		TimingScope: r.Text(),
		Resources:   ResourceEvidence{CPUTime: Completeness(r.Text()), PeakMemory: Completeness(r.Text())},
		WorkerStart: r.Text(),
		Platform:    r.Text(),
	}
	for range r.Length(minControlSize) {
		if m.Controls == nil {
			m.Controls = map[string]Control{}
		}
		name := r.Text()
		m.Controls[name] = Control{Requested: readJSON(r), Enforced: r.Bool()}
	}
	m.Guarantee = Guarantee(r.Text())
	m.Missing = r.Texts()
	m.DatasetContent, m.CodeDigest, m.EnvironmentID = r.Digest(), r.Digest(), r.ID()
	m.InstrumentedScope = r.Text()
	a.Measurement = m
	return a
}

func readFigures(r *wire.Reader, m *Measurement) {
	m.WallTimeNS = r.OptionalInt()
	m.ImplementationTimeNS = r.OptionalInt()
	m.CPUTimeNS = r.OptionalInt()
	m.PeakMemoryBytes = r.OptionalInt()
	m.OtherLoad = r.OptionalFloat()
	m.InstrumentedTimeNS = r.OptionalInt()
	m.TraceStop = StopReason(r.Text())
	for range r.Length(minPointSize) {
		m.Trace = append(m.Trace, TracePoint{
			Index: r.Int(), TimeNS: r.Int(), Provisional: readJSON(r), Snapshot: readTree(r, r.Length(minFileSize)),
		})
	}
}

func readOutcome(r *wire.Reader) (failure *Failure, exclusion *Exclusion) {
	if r.Bool() {
		failure = &Failure{Cause: Cause(r.Text()), Message: r.Text(), Traceback: r.Text(), Limit: time.Duration(r.Int())}
	}
	if r.Bool() {
		exclusion = &Exclusion{Code: r.Text(), Message: r.Text()}
	}
	return failure, exclusion
}

func readTree(r *wire.Reader, files int) (tree graph.Tree) {
	for range files {
		tree = append(tree, graph.File{Path: r.Text(), Digest: r.Digest(), Size: r.Int(), Executable: r.Bool(), Data: r.Bytes()})
	}
	if err := tree.Validate(); err != nil {
		r.Fail(err)
	}
	return tree
}

func readJSON(r *wire.Reader) json.RawMessage {
	text := r.Bytes()
	if text != nil && !json.Valid(text) {
		r.Fail(errors.New("it holds malformed JSON"))
	}
	return text
}

// DecodeAttempt reads what [AppendAttempt] wrote. The attempt shares memory with data.
func DecodeAttempt(data []byte) (Attempt, error) {
	r := openVersion(data, 1)
	a := Attempt{
		ID: r.ID(),
		Place: Place{
			Slot: r.ID(), Candidate: r.ID(),
			ImplementationRepetition: r.Count(), MeasurementRepetition: r.Count(), ImplementationSeed: r.Uint(),
		},
		Generation: r.Count(), Retry: r.Count(), Status: Status(r.Text()),
	}
	a.Failure, a.Exclusion = readOutcome(&r)
	a.Measurement, a.Evaluation, a.Blocker = r.ID(), r.ID(), r.ID()
	if r.Bool() {
		a.Point = &Point{Trajectory: r.ID(), Number: r.Count(), Control: readJSON(&r)}
		if r.Bool() {
			a.Point.Trace = new(r.Count())
		}
		a.Point.CumulativeTimeNS = r.OptionalInt()
		a.Point.StopReason = StopReason(r.Text())
	}
	a.Key, a.Host, a.StartedAt = graph.Key(r.Digest()), r.Text(), r.Time()
	if err := r.Done(); err != nil {
		return Attempt{}, fmt.Errorf("cannot read the record of an attempt: %w", err)
	}
	return a, nil
}
