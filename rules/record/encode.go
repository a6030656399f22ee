package record

import (
	"encoding/binary"
	"maps"
	"slices"

	"metewand/graph"
	"metewand/rules/record/wire"
)

// headerSize covers the version of an encoded action and the length of its common part.
const headerSize = 1 + 4

// AppendAction appends the binary form of a: versioned, self-contained and
// closed by a checksum. Equal actions give equal bytes.
func AppendAction(buffer []byte, a *Action) []byte {
	start := len(buffer)
	w := wire.Writer(append(buffer, Version, 0, 0, 0, 0))
	writeCommon(&w, a)
	binary.LittleEndian.PutUint32(w[start+1:], uint32(len(w)-start))

	w.ID(a.ID)
	w.Digest(graph.Digest(a.Key))
	w.Time(a.StartedAt)
	w.Int(int64(a.Elapsed))
	writeTree(&w, a.Output)
	if w.Bool(a.Log != nil) {
		writeFile(&w, *a.Log)
	}
	w.Texts(a.Notes)
	writeOutcome(&w, a.Failure, a.Exclusion)
	if a.Measurement != nil {
		writeFigures(&w, a.Measurement)
	}
	if w.Bool(a.Evaluation != nil) {
		w.Text(string(a.Evaluation.Verdict))
		w.Bytes(a.Evaluation.Metrics)
	}
	if len(a.MadeFrom) > 0 {
		w.Count(len(a.MadeFrom))
		for _, content := range a.MadeFrom {
			w.Digest(content)
		}
	}
	return w.Close(start)
}

// SplitAction cuts what [AppendAction] wrote into the part that the actions of
// a recipe tend to share, which a store can keep once, and the rest.
func SplitAction(encoded []byte) (common, own []byte) {
	cut := binary.LittleEndian.Uint32(encoded[1:])
	return encoded[:cut], encoded[cut:]
}

func writeCommon(w *wire.Writer, a *Action) {
	w.Text(string(a.Kind))
	w.Digest(graph.Digest(a.Recipe))
	w.Digest(a.Footprint)
	w.Text(a.Host)
	m := a.Measurement
	if !w.Bool(m != nil) {
		return
	}
	w.Text(m.TimingScope)
	w.Text(string(m.Resources.CPUTime))
	w.Text(string(m.Resources.PeakMemory))
	w.Text(m.WorkerStart)
	w.Text(m.Platform)
	w.Count(len(m.Controls))
	for _, name := range sortedKeys(m.Controls) {
		w.Text(name)
		w.Bytes(m.Controls[name].Requested)
		w.Bool(m.Controls[name].Enforced)
	}
	w.Text(string(m.Guarantee))
	w.Texts(m.Missing)
	w.Digest(m.DatasetContent)
	w.Digest(m.CodeDigest)
	w.ID(m.EnvironmentID)
	w.Text(m.InstrumentedScope)
}

func writeFigures(w *wire.Writer, m *Measurement) {
	w.OptionalInt(m.WallTimeNS)
	w.OptionalInt(m.ImplementationTimeNS)
	w.OptionalInt(m.CPUTimeNS)
	w.OptionalInt(m.PeakMemoryBytes)
	w.OptionalFloat(m.OtherLoad)
	w.OptionalInt(m.InstrumentedTimeNS)
	w.Text(string(m.TraceStop))
	w.Count(len(m.Trace))
	for _, point := range m.Trace {
		w.Int(point.Index)
		w.Int(point.TimeNS)
		w.Bytes(point.Provisional)
		writeTree(w, point.Snapshot)
	}
}

func writeOutcome(w *wire.Writer, failure *Failure, exclusion *Exclusion) {
	if w.Bool(failure != nil) {
		w.Text(string(failure.Cause))
		w.Text(failure.Message)
		w.Text(failure.Traceback)
		w.Int(int64(failure.Limit))
	}
	if w.Bool(exclusion != nil) {
		w.Text(exclusion.Code)
		w.Text(exclusion.Message)
	}
}

func writeTree(w *wire.Writer, tree graph.Tree) {
	w.Count(len(tree))
	for _, file := range tree {
		writeFile(w, file)
	}
}

func writeFile(w *wire.Writer, file graph.File) {
	w.Text(file.Path)
	w.Digest(file.Digest)
	w.Int(file.Size)
	w.Bool(file.Executable)
	w.Bytes(file.Data)
}

// AppendAttempt appends the binary form of a, which is closed by a checksum.
func AppendAttempt(buffer []byte, a *Attempt) []byte {
	w := wire.Writer(append(buffer, Version))
	w.ID(a.ID)
	w.ID(a.Slot)
	w.ID(a.Candidate)
	w.Count(a.ImplementationRepetition)
	w.Count(a.MeasurementRepetition)
	w.Uint(a.ImplementationSeed)
	w.Count(a.Generation)
	w.Count(a.Retry)
	w.Text(string(a.Status))
	writeOutcome(&w, a.Failure, a.Exclusion)
	w.ID(a.Measurement)
	w.ID(a.Evaluation)
	w.ID(a.Blocker)
	if point := a.Point; w.Bool(point != nil) {
		w.ID(point.Trajectory)
		w.Count(point.Number)
		w.Bytes(point.Control)
		if w.Bool(point.Trace != nil) {
			w.Count(*point.Trace)
		}
		w.OptionalInt(point.CumulativeTimeNS)
		w.Text(string(point.StopReason))
	}
	w.Digest(graph.Digest(a.Key))
	w.Text(a.Host)
	w.Time(a.StartedAt)
	return w.Close(len(buffer))
}

func sortedKeys[V any](m map[string]V) []string {
	keys := slices.AppendSeq(make([]string, 0, len(m)), maps.Keys(m))
	slices.Sort(keys)
	return keys
}
