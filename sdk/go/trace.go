package metewand

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"metewand/sdk/protocol"
)

// A Trace records a buffered profile. Under any other policy it keeps nothing,
// so one function serves them all. It is not safe for concurrent use.
type Trace struct {
	plan   *protocol.TracePlan // its Indices and Target are used up as they are met
	points []protocol.Point
	// metrics belong to points, and are encoded after the run.
	metrics []map[string]float64

	due              int64
	endsWithSchedule bool
	snapshots, bytes int64

	origin  time.Time // when the clock would have started, had it never stood still
	elapsed *int64
	stop    string
	err     error
}

func newTrace(plan *protocol.TracePlan) *Trace {
	t := &Trace{plan: plan}
	switch {
	case plan == nil:
		return t
	case len(plan.Indices) > 0:
		t.due = plan.Indices[0]
	case plan.Every == 0:
		t.due = math.MinInt64
	}
	t.endsWithSchedule = plan.Target == nil
	return t
}

// Record adds a point, and reports whether the method should go on. Snapshot gives a
// result for the evaluator to judge, and is called only when a check is due. The
// metrics are the method's own, and decide no verdict. Either may be nil. The
// instrumented clock stands still meanwhile.
func (t *Trace) Record(index int, snapshot func() any, metrics map[string]float64) bool {
	if t.plan == nil {
		return true
	}
	if t.origin.IsZero() {
		panic("Trace.Record belongs in the method's Function, not in its Prepare")
	}
	now := time.Since(t.origin)
	if t.plan.MaxTimeNS > 0 && int64(now) > t.plan.MaxTimeNS && t.open() {
		t.end("max_active_time")
	}
	if !t.open() {
		return false
	}
	point, kept := protocol.Point{Index: int64(index), TimeNS: int64(now)}, true
	if snapshot != nil && (t.meetsTarget(metrics) || point.Index >= t.due) {
		kept = t.check(&point, snapshot())
	}
	if kept {
		t.points, t.metrics = append(t.points, point), append(t.metrics, maps.Clone(metrics))
	}
	if t.plan.MaxPoints > 0 && int64(len(t.points)) >= t.plan.MaxPoints {
		t.end("max_trace_points")
	}
	t.origin = time.Now().Add(-now)
	return t.open()
}

func (t *Trace) open() bool { return t.stop == "" && t.err == nil && t.elapsed == nil }

func (t *Trace) end(reason string) { t.stop = cmp.Or(t.stop, reason) }

func (t *Trace) meetsTarget(metrics map[string]float64) bool {
	target := t.plan.Target
	if target == nil {
		return false
	}
	value, given := metrics[target.Metric]
	met := given && (target.Direction == "at_least" && value >= target.Threshold || target.Direction != "at_least" && value <= target.Threshold)
	if met {
		t.plan.Target = nil
	}
	return met
}

// check gives a point its snapshot, and reports whether there was room for it.
func (t *Trace) check(point *protocol.Point, snapshot any) bool {
	name := strconv.Itoa(len(t.points))
	w := writer{dir: filepath.Join(t.plan.Dir, name)}
	text, err := w.deliver(snapshot)
	if t.err = malformed("snapshot", err); err != nil {
		return false
	}
	if t.bytes += int64(len(text) + w.bytes); t.plan.MaxBytes > 0 && t.bytes > t.plan.MaxBytes {
		t.end("max_buffer_bytes")
		t.err = os.RemoveAll(w.dir)
		return false
	}
	if point.Value = text; w.bytes > 0 {
		point.Dir = name
	}
	if t.snapshots++; t.snapshots == t.plan.MaxSnapshots {
		t.end("max_observations")
	}
	if point.Index >= t.due {
		t.advance(point.Index)
	}
	return true
}

func (t *Trace) advance(index int64) {
	plan := t.plan
	if len(plan.Indices) == 0 {
		if plan.Every > 0 {
			t.due = (index/plan.Every + 1) * plan.Every
		}
		return
	}
	for len(plan.Indices) > 0 && plan.Indices[0] <= index {
		plan.Indices = plan.Indices[1:]
	}
	if t.due = math.MaxInt64; len(plan.Indices) > 0 {
		t.due = plan.Indices[0]
	} else if t.endsWithSchedule {
		t.end("schedule_exhausted")
	}
}

// finish stops the clock, as the method's function returns.
func (t *Trace) finish(now time.Time) { t.elapsed = new(int64(now.Sub(t.origin))) }

// frames returns the replies that report the trace, up to done.
func (t *Trace) frames() (frames []*protocol.Reply, err error) {
	// A point has at most MaxInline of snapshot and as much of metrics, so one more always fits.
	const fill, overhead = protocol.MaxFrame / 2, 128
	size := fill
	for i, point := range t.points {
		if len(t.metrics[i]) > 0 {
			if point.Metrics, err = new(writer).text(t.metrics[i]); err == nil && len(point.Metrics) > protocol.MaxInline {
				err = errors.New("they are limited to 32 KiB; put arrays in the snapshot")
			}
			if err != nil {
				return nil, fmt.Errorf("the metrics of trace point %d: %w", point.Index, err)
			}
		}
		if size >= fill {
			frames, size = append(frames, &protocol.Reply{Type: protocol.Trace}), 0
		}
		last := frames[len(frames)-1]
		last.Points, size = append(last.Points, point), size+len(point.Value)+len(point.Metrics)+overhead
	}
	return append(frames, &protocol.Reply{Type: protocol.Trace, InstrumentedTimeNS: t.elapsed, Stop: t.stop}, &protocol.Reply{Type: protocol.Done}), nil
}
