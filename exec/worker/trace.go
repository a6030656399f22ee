package worker

import (
	"os"
	"path/filepath"

	"metewand/rules/record"
	"metewand/sdk/protocol"
)

// addTrace takes a trace frame. Snapshots' folders are still relative.
func (t *trial) addTrace(frame *protocol.Reply) error {
	plan := t.job.Trace
	if plan == nil {
		return unexpected(frame, protocol.Done)
	}
	for _, point := range frame.Points {
		kept := Point{Index: point.Index, TimeNS: point.TimeNS, Provisional: point.Metrics}
		if point.Value != nil || point.Dir != "" {
			kept.Snapshot = &Value{JSON: point.Value, Dir: point.Dir}
		}
		if n := len(t.outcome.Trace); point.TimeNS < 0 || n > 0 && point.TimeNS < t.outcome.Trace[n-1].TimeNS {
			return faultf(record.ProtocolError, "the trace's clock runs backwards at index %d", point.Index)
		}
		t.outcome.Trace = append(t.outcome.Trace, kept)
		t.traceBytes += int64(len(point.Value))
	}
	// The slack is for the snapshot that crosses the limit.
	if plan.MaxPoints > 0 && int64(len(t.outcome.Trace)) > plan.MaxPoints || plan.MaxBytes > 0 && t.traceBytes > plan.MaxBytes+protocol.MaxFrame {
		return faultf(record.ProtocolError, "the worker sent a trace beyond max-trace-points or max-buffer-bytes")
	}
	if frame.InstrumentedTimeNS != nil {
		t.result.InstrumentedTimeNS = frame.InstrumentedTimeNS
	}
	switch stop := record.StopReason(frame.Stop); stop {
	case record.StopSchedule, record.StopMaxTracePoints, record.StopMaxObservations, record.StopMaxBufferBytes, record.StopMaxActiveTime:
		t.result.TraceStop = stop
	case "":
	default:
		return faultf(record.ProtocolError, "the worker ended its trace for the unknown reason %.40q", frame.Stop)
	}
	return nil
}

// collectTrace takes over the snapshots' folders.
func (t *trial) collectTrace() (err error) {
	if t.job.Trace == nil {
		return nil
	}
	folder := t.trace.Path
	if t.trace.Touched() {
		if folder, err = t.keep(t.trace); err != nil {
			return err
		}
	}
	for _, point := range t.outcome.Trace {
		if point.Snapshot == nil || point.Snapshot.Dir == "" {
			continue
		}
		name := point.Snapshot.Dir
		point.Snapshot.Dir = filepath.Join(folder, name)
		if info, err := os.Lstat(point.Snapshot.Dir); err != nil || !info.IsDir() || filepath.Dir(point.Snapshot.Dir) != folder {
			return faultf(record.MalformedResult, "the snapshot %.80q is not a folder in the trace's", name)
		}
		if err := point.Snapshot.check("snapshot"); err != nil {
			return err
		}
	}
	return nil
}
