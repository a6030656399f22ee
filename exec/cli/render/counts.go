package render

import (
	"strings"
	"time"

	"metewand/rules/record"
	"metewand/rules/spell"
)

type counted struct {
	n    int
	what string
}

// phrase joins the counts that are not zero.
func phrase(counts ...counted) string {
	var parts []string
	for _, c := range counts {
		if c.n > 0 {
			parts = append(parts, spell.Comma(c.n)+" "+c.what)
		}
	}
	return strings.Join(parts, ", ")
}

func slotPhrase(slots record.SlotCounts) string {
	states := phrase(counted{slots.Accepted, "accepted"}, counted{slots.Failed, "failed"},
		counted{slots.Excluded, "excluded"}, counted{slots.Pending, "pending"})
	return strings.TrimSuffix(spell.Count(slots.Total, "slot")+": "+states, ": ")
}

func actionPhrase(counts record.ActionCounts) string {
	text := phrase(counted{counts.Ran, "ran"}, counted{counts.Cached, "cached"}, counted{counts.Remote, "remote"})
	if counts.Failed > 0 {
		text += " (" + spell.Comma(counts.Failed) + " failed)"
	}
	return text
}

func nounFor(kind record.Kind) string {
	switch kind {
	case record.Materialize:
		return "dataset"
	case record.Prepare:
		return "preparation"
	case record.Compile:
		return "compilation"
	case record.Applicable:
		return "applicability check"
	case record.Execute:
		return "measurement"
	case record.Evaluate:
		return "evaluation"
	}
	return string(kind) + " action"
}

// Slots writes the slots by state.
func (p *Printer) Slots(slots record.SlotCounts) { p.Wrap(0, Bold.Text(slotPhrase(slots))) }

// Work writes the line that ends a build: what ran and what was cached.
func (p *Printer) Work(actions record.Tally, elapsed time.Duration) {
	var ran []string
	var total record.ActionCounts
	for _, kind := range record.Kinds() {
		total.Add(actions[kind])
		if n := actions[kind].Ran; n > 0 {
			ran = append(ran, spell.Count(n, nounFor(kind)))
		}
	}
	if ran == nil {
		ran = []string{"nothing"}
	}
	text := "Ran " + strings.Join(ran, ", ") + "; " + spell.Comma(total.Cached) + " cached"
	if total.Remote > 0 {
		text += ", " + spell.Comma(total.Remote) + " from the remote cache"
	}
	p.Wrap(0, Bold.Text(text+" "), Dim.Textf("(%s)", span(elapsed)))
}
