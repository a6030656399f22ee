package report

import (
	"cmp"
	"slices"

	"metewand/exec/report/plot"
	"metewand/graph"
	"metewand/rules/record"
	"metewand/rules/summary"
)

// A gatherer folds rows into slots.
type gatherer struct {
	catalogue
	benchmark   string
	rows        int
	experiments index[string, experiment]
	origins     index[originKey, origin]
	styles      map[styleKey]plot.Style

	// These hold the repetition at hand.
	candidate  *candidate
	repetition [2]int
	tries      []*try
}

type experiment struct {
	name               string
	slots              []*slot
	seeds, repetitions int
	target             *record.Target
}

// A try is one attempt at a slot, or the attempts of one trajectory.
type try struct {
	slot
	trajectory string
	retry      int
}

func newGatherer() *gatherer { return &gatherer{styles: map[styleKey]plot.Style{}} }

func value[T any](pointer *T) (value T) {
	if pointer != nil {
		value = *pointer
	}
	return value
}

func (g *gatherer) add(row *record.Row) {
	g.rows++
	if g.benchmark == "" || !row.Imported {
		g.benchmark = row.Benchmark
	}
	repetition := [2]int{row.ImplementationRepetition, row.MeasurementRepetition}
	same := g.candidate != nil && g.candidate.has(row)
	if !same || repetition != g.repetition {
		g.settle()
	}
	if g.repetition = repetition; !same {
		g.candidate = g.newCandidate(row)
	}
	e, _ := g.experiments.get(row.Experiment)
	e.name, e.target = row.Experiment, cmp.Or(e.target, row.Target)
	e.seeds, e.repetitions = max(e.seeds, repetition[0]+1), max(e.repetitions, repetition[1]+1)

	trajectory := value(row.TrajectoryID)
	at := slices.IndexFunc(g.tries, func(t *try) bool {
		return trajectory != "" && t.trajectory == trajectory && t.setting.imported == row.Imported
	})
	if at < 0 {
		at, g.tries = len(g.tries), append(g.tries, &try{trajectory: trajectory, retry: row.Retry})
		g.tries[at].Setting, g.tries[at].candidate = &summary.Setting{}, g.candidate
	}
	g.tries[at].observe(row)
	if row.TimingScope != nil {
		g.tries[at].origin = g.origin(row)
	}
}

// observe takes the next row of a try.
func (s *slot) observe(row *record.Row) {
	s.setting.imported, s.Seed, s.Profile = row.Imported, row.ImplementationRepetition, row.Point != nil
	s.block = block{s.candidate.draw, row.ImplementationRepetition, row.MeasurementRepetition, value(row.DatasetContent)}
	if row.TimingScope != nil {
		*s.Setting = summary.Setting{Platform: value(row.Platform), TimingScope: *row.TimingScope, WorkerStart: value(row.WorkerStart)}
		s.setting.scope, s.code, s.StartedAt, s.OtherLoad = s.TimingScope, value(row.CodeDigest), value(row.StartedAt), row.OtherLoad
		if s.setting.timed() { // untimed results are the same on any platform
			s.setting.platform = s.Platform
		}
	}
	s.TimeNS, s.Verdict, s.Metrics = row.WallTimeNS, value(row.Verdict), nil
	s.seconds, s.reached = seconds(row.WallTimeNS), s.Verdict == record.Reached
	if s.Profile {
		s.reached = value(row.StopReason) == record.StopTarget
	}
	if s.Verdict != record.Invalid {
		s.Metrics = summary.Scalars(row.Metrics)
	}
	if s.Profile && len(s.Metrics) > 0 {
		p := point{seconds: seconds(row.WallTimeNS), controls: summary.Scalars(row.Control), metrics: s.Metrics}
		if row.InstrumentedScope != nil {
			p.seconds, p.clock = seconds(row.InstrumentedTimeNS), *row.InstrumentedScope
		}
		if row.TraceIndex != nil {
			p.controls = append(p.controls, summary.Scalar{Name: traceIndex, Value: float64(*row.TraceIndex)})
		}
		s.points = append(s.points, p)
	}
	if s.Status != record.Failed { // a trace goes on past a snapshot that fails it
		s.conclude(row)
	}
}

func (s *slot) conclude(row *record.Row) {
	s.Status = row.Status
	switch {
	case row.Status == record.Excluded:
		exclusion := value(row.Exclusion)
		s.outcome, s.Reason = excluded, &summary.Reason{Code: exclusion.Code, Message: summary.Abridge(exclusion.Message)}
	case row.Status == record.Failed:
		cause := value(row.Failure)
		s.outcome = outcomeOf(cause)
		attempt, _ := graph.ParseID(row.AttemptID) // without it, there is only no command to suggest
		s.Reason = &summary.Reason{Code: string(cause), Message: summary.Abridge(value(row.Message)), Attempt: attempt}
	case row.Status == record.Interrupted, s.Profile && row.StopReason == nil:
		s.outcome, s.Status = unfinished, record.Pending
	default:
		s.outcome = accepted
	}
}

// settle keeps the tries of the repetition at hand that no other has replaced.
func (g *gatherer) settle() {
	for i, t := range g.tries {
		replaced := false
		for j, other := range g.tries {
			if i != j && other.replaces(t, j > i) {
				replaced, other.retried = true, other.retried || t.Status == record.Failed
			}
		}
		if !replaced {
			e, _ := g.experiments.get(t.candidate.Experiment)
			e.slots = append(e.slots, &t.slot)
		}
	}
	g.tries = nil
}

// replaces knows that a slot's own tries come in order. Imported ones may be from several archives, each with its own.
func (t *try) replaces(other *try, later bool) bool {
	if !t.setting.imported || !other.setting.imported {
		return later && t.setting.imported == other.setting.imported
	}
	related := t.setting == other.setting && t.code == other.code || t.setting.scope == "" || other.setting.scope == ""
	return related && other.outcome != accepted && (t.retry > other.retry || other.outcome == unfinished && t.outcome != unfinished)
}

func (g *gatherer) finish() (sections []*section) {
	g.settle()
	for i, v := range g.variants.all {
		g.styles[styleKey{v, 0}] = plot.Style(i)
	}
	for _, e := range g.experiments.all {
		sections = append(sections, e.arrange()...)
	}
	for _, s := range sections {
		s.name()
		g.paint(s)
	}
	return sections
}

// A styleKey tells apart the versions of a method's code that share a section.
type styleKey struct {
	*variant
	version int
}

// paint gives each method the style that it has throughout the page.
func (g *gatherer) paint(s *section) {
	versions := map[*variant]int{}
	for _, m := range s.methods.all {
		key := styleKey{m.variant, versions[m.variant]}
		versions[m.variant]++
		if _, known := g.styles[key]; !known {
			g.styles[key] = plot.Style(len(g.styles))
		}
		m.style = g.styles[key]
	}
}
