package summary

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"metewand/rules/diag"
)

const (
	untimed = "none"
	reused  = "reuse"

	// farApart is time enough for updates, reboots and the weather in a machine room.
	farApart = 24 * time.Hour
	// A line is doubted where other programs kept busyLoad cores at work during one in busyShare of its timings.
	busyLoad  = 0.5
	busyShare = 10
	// Below these, the harness's own cost (at most 600 µs forked, 150 µs reused) can be a third of a timing.
	freshFloor  = 1800 * time.Microsecond
	reusedFloor = 450 * time.Microsecond
	// namesShown keeps a warning to one line.
	namesShown = 3
)

// doubts collects, over the comparisons of an experiment, the reasons to distrust its timings.
type doubts struct {
	platforms, scopes     []string
	gap                   time.Duration
	earlier, later        string
	busy                  []string
	nearFloor, nearReused []string
}

func (d *doubts) examine(pools []*pool) {
	pools = slices.DeleteFunc(slices.Clone(pools), func(p *pool) bool { return p.Time == nil })
	var platforms, scopes []string
	var endedFirst, beganLast *pool
	for _, p := range pools {
		platforms, scopes = include(platforms, p.Platform), include(scopes, p.TimingScope)
		if p.Imported { // measuring again here would not help it
			continue
		}
		d.examineLine(p)
		if endedFirst == nil || p.Last.Before(endedFirst.Last) {
			endedFirst = p
		}
		if beganLast == nil || p.First.After(beganLast.First) {
			beganLast = p
		}
	}
	if len(platforms) > 1 {
		d.platforms = include(d.platforms, platforms...)
	}
	if len(scopes) > 1 {
		d.scopes = include(d.scopes, scopes...)
	}
	if beganLast != nil && beganLast.First.Sub(endedFirst.Last) > d.gap {
		d.gap, d.earlier, d.later = beganLast.First.Sub(endedFirst.Last), endedFirst.Implementation, beganLast.Implementation
	}
}

func (d *doubts) examineLine(p *pool) {
	if p.busy*busyShare >= p.Time.Count {
		d.busy = include(d.busy, p.Implementation)
	}
	switch reuse := p.setting.WorkerStart == reused; {
	case reuse && p.Time.Median < reusedFloor:
		d.nearReused = include(d.nearReused, p.Implementation)
	case !reuse && p.Time.Median < freshFloor:
		d.nearFloor = include(d.nearFloor, p.Implementation)
	}
}

func (d *doubts) warnings(experiment string) diag.List {
	warnings := diag.List{}
	warn := func(when bool, code, message, hint string) {
		if when {
			warnings = append(warnings, diag.Diagnostic{Severity: diag.Warning, Code: code, Message: experiment + ": " + message, Hint: hint})
		}
	}
	remeasure := "`metewand build //experiments:" + experiment + " --remeasure`"
	warn(len(d.platforms) > 0, "mixed_platforms", "times come from different platforms ("+enumerate(d.platforms, "; ")+")",
		"they are shown side by side and never pooled; rank methods within one platform")
	warn(len(d.scopes) > 0, "mixed_scopes", "times cover different timing scopes ("+enumerate(d.scopes, ", ")+")",
		"build the whole experiment under one execution policy")
	warn(d.gap > farApart, "measured_apart", fmt.Sprintf("%s was measured %.0f hours before %s", d.earlier, d.gap.Hours(), d.later),
		"the machine may have changed since; measure them together with "+remeasure)
	warn(len(d.busy) > 0, "busy_machine", "the machine was busy with other programs while "+enumerate(d.busy, ", ")+" ran",
		"when it is idle, run "+remeasure)
	const tooClose = " are too close to the harness's floor to rank"
	warn(len(d.nearFloor) > 0, "near_floor", "times of "+enumerate(d.nearFloor, ", ")+tooClose,
		"set `worker-reuse: true` with `warmup-runs: 1` in the execution policy, or use a larger problem")
	warn(len(d.nearReused) > 0, "near_floor", "times of "+enumerate(d.nearReused, ", ")+tooClose,
		"even with `worker-reuse`, only a larger problem can tell them apart")
	return warnings
}

func include(set []string, items ...string) []string {
	for _, item := range items {
		if !slices.Contains(set, item) {
			set = append(set, item)
		}
	}
	return set
}

func enumerate(names []string, separator string) string {
	if len(names) > namesShown+1 { // "and 1 more" saves nothing
		return fmt.Sprintf("%s and %d more", strings.Join(names[:namesShown], separator), len(names)-namesShown)
	}
	return strings.Join(names, separator)
}
