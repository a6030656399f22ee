package render

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"metewand/graph"
	"metewand/rules/record"
	"metewand/rules/spell"
)

// Lineage writes one record with the attempts and actions around it.
func (p *Printer) Lineage(l *record.Lineage) {
	const mostCandidates = 10
	p.Line(Bold.Text(l.ID.String()))
	for _, c := range l.Candidates[:min(len(l.Candidates), mostCandidates)] {
		p.Wrap(2, Plain.Textf("%s on %s, %s, in //experiments:%s", spell.Configuration(c.Implementation, c.ImplementationParameters),
			spell.Configuration(c.Dataset, c.DatasetParameters, c.ParentParameters), spell.Configuration(c.Problem, c.ProblemParameters), c.Experiment))
	}
	if rest := len(l.Candidates) - mostCandidates; rest > 0 {
		p.Wrap(2, Dim.Textf("… and %s", spell.Count(rest, "more candidate")))
	}
	for i := range l.Attempts {
		p.attempt(&l.Attempts[i], len(l.Attempts) == 1)
	}
	if l.MoreAttempts > 0 {
		p.Wrap(0, Dim.Textf("… and %s", spell.Count(l.MoreAttempts, "more attempt")))
	}
	for i := range l.Actions {
		p.Line()
		p.action(&l.Actions[i])
	}
}

func (p *Printer) attempt(a *record.PastAttempt, alone bool) {
	styles := map[record.Status]Style{record.Accepted: Green, record.Failed: Red}
	details := fmt.Sprintf("repetition %d.%d, seed %d", a.ImplementationRepetition, a.MeasurementRepetition, a.ImplementationSeed)
	if a.Retry > 0 {
		details += fmt.Sprintf(", retry %d", a.Retry)
	}
	if a.Point != nil {
		details += ", " + spell.Configuration(fmt.Sprintf("point %d", a.Point.Number), a.Point.Control)
	}
	if !a.Current {
		details += ", superseded"
	}
	p.Wrap(0, cmp.Or(styles[a.Status], Yellow).Textf("%s ", a.Status), Plain.Text(spell.ShortID(a.ID.String())+" "), Dim.Text(details))
	switch {
	case a.Exclusion != nil:
		p.Wrap(2, Plain.Textf("%s (%s)", a.Exclusion.Message, a.Exclusion.Code))
	case a.Failure != nil:
		message, _, _ := strings.Cut(a.Failure.Message, "\n")
		p.Wrap(2, Red.Textf("%s: ", a.Failure.Cause), Plain.Text(message))
	}
	if alone {
		p.Wrap(2, Dim.Text("in "+spell.ShortID(a.Slot.String())))
	}
}

func (p *Printer) action(a *record.ExplainedAction) {
	p.Wrap(0, Cyan.Textf("%s ", a.Kind), Plain.Text(spell.ShortID(a.ID.String())+" "),
		Dim.Textf("on %s at %s", a.Host, a.StartedAt.Local().Format(time.DateTime)))
	field := func(name, value string) {
		if value != "" {
			p.Wrap(2, Dim.Text(name+": "), Plain.Text(value))
		}
	}
	if m := a.Measurement; m != nil {
		field("measured", figures(m))
		field("platform", m.Platform)
		field("guarantee", strings.Join(append([]string{string(m.Guarantee)}, m.Missing...), "; "))
	}
	if e := a.Evaluation; e != nil {
		field("verdict", string(e.Verdict))
		field("metrics", abridged(spell.Configuration("", e.Metrics)))
	}
	for _, part := range a.Inputs {
		field(part.Name, abridged(part.Value))
	}
	field("loaded", loaded(a.Loaded))
	field("output", files(a.Output))
	for _, note := range a.Notes {
		field("note", note)
	}
	if a.Failure != nil {
		p.Line(spaces(2), Red.Textf("%s:", a.Failure.Cause))
		p.failure(4, a.Failure)
	}
	if a.LogText != "" {
		p.Line(spaces(2), Dim.Text("log:"))
		p.Block(4, Plain, a.LogText)
	}
}

func figures(m *record.Measurement) string {
	var parts []string
	if m.WallTimeNS != nil {
		parts = append(parts, spell.Timing(time.Duration(*m.WallTimeNS))+" wall")
	}
	if m.CPUTimeNS != nil {
		parts = append(parts, spell.Timing(time.Duration(*m.CPUTimeNS))+" CPU")
	}
	if m.PeakMemoryBytes != nil {
		parts = append(parts, Bytes(*m.PeakMemoryBytes)+" peak")
	}
	return strings.Join(append(parts, "scope "+m.TimingScope, "start "+m.WorkerStart), ", ")
}

// abridged shortens digests and long values; the JSON output has them whole.
func abridged(value string) string {
	if _, err := graph.ParseDigest(value); err == nil {
		return spell.ShortID(value)
	}
	return elide(value, 400)
}

func loaded(footprint record.Footprint) string {
	var names []string
	for _, use := range footprint {
		if !use.Digest.IsZero() {
			names = append(names, strings.TrimSpace(use.Name+" "+use.Version))
		}
	}
	return spell.Listed(names, 30)
}

func files(tree graph.Tree) string {
	names := make([]string, len(tree))
	for i, file := range tree {
		names[i] = fmt.Sprintf("%s (%s)", file.Path, Bytes(file.Size))
	}
	return spell.Listed(names, 10)
}
