package render

import (
	"regexp"
	"slices"
	"strings"

	"metewand/rules/record"
	"metewand/rules/spell"
	"metewand/rules/summary"
)

// MostFailures bounds the groups of failures that are shown in full.
const MostFailures = 8

// A Failure is the slots, of any methods, that failed for one cause.
type Failure struct {
	record.Failure          // of the first
	Subjects       []string `json:"subjects"`         // the methods, or else the dataset or problem
	Varied         bool     `json:"varied,omitempty"` // the messages differ in their numbers
	Slots          int      `json:"slots"`
	ID             string   `json:"id"` // what `explain` takes
}

// GroupFailures merges the failures that experiments and methods have in
// common, as when one dataset fails them all. The most frequent come first.
func GroupFailures(experiments []summary.Experiment) []Failure {
	groups := []Failure{}
	for _, e := range experiments {
		for _, f := range e.Failures {
			at := slices.IndexFunc(groups, func(g Failure) bool { return g.Cause == f.Cause && g.Message == f.Message })
			if at < 0 {
				at, groups = len(groups), append(groups, Failure{Failure: record.Failure{Cause: f.Cause, Message: f.Message}, ID: f.ID})
			}
			groups[at].Slots += f.Slots
			groups[at].Varied = groups[at].Varied || f.Varied
			if !slices.Contains(groups[at].Subjects, f.Implementation) {
				groups[at].Subjects = append(groups[at].Subjects, f.Implementation)
			}
		}
	}
	slices.SortStableFunc(groups, func(a, b Failure) int { return b.frequency() - a.frequency() })
	return groups
}

// Assorted reports whether the group is only what was left over, with no message in common.
func (f *Failure) Assorted() bool { return f.Message == summary.OtherMessages }

func (f *Failure) frequency() int {
	if f.Assorted() {
		return 0
	}
	return f.Slots
}

// Failures writes each group with the user's traceback and what to do next.
func (p *Printer) Failures(groups []Failure) {
	for _, f := range groups[:min(len(groups), MostFailures)] {
		title := spell.Listed(f.Subjects, 5)
		if f.Slots > 0 {
			title += ", " + spell.Count(f.Slots, "slot")
		}
		p.Wrap(0, Red.Textf("%s: ", f.Cause), Bold.Text(title))
		if len(f.Subjects) > 1 && f.Traceback != "" {
			p.Wrap(2, Dim.Textf("such as, for %s:", f.Subjects[0]))
		} else if f.Varied {
			p.Wrap(2, Dim.Text("such as:"))
		}
		p.failure(2, &f.Failure)
		if advice := adviceFor(&f.Failure); advice != "" {
			p.Wrap(2, Green.Text("hint: "), Plain.Text(advice))
		}
		if f.ID != "" {
			p.Line(spaces(2), Green.Text("next: "), Plain.Text("metewand explain "+spell.ShortID(f.ID)))
		}
		p.Line()
	}
	if len(groups) > MostFailures {
		p.Wrap(0, Dim.Textf("… and %s of failure: see `metewand export`.", spell.Count(len(groups)-MostFailures, "more kind")))
	}
	if len(groups) > 0 {
		p.Linef("What failed runs again once you change it, or with `metewand build --retry`.")
	}
}

// placeOfSyntaxError is what Python adds to the message, and shows above it in the traceback.
var placeOfSyntaxError = regexp.MustCompile(` \([^()]+, line \d+\)$`)

func (p *Printer) failure(indent int, f *record.Failure) {
	const mostLines = 30
	traceback := lines(f.Traceback)
	if len(traceback) > mostLines {
		traceback = slices.Concat(traceback[:mostLines/3], []string{"…"}, traceback[len(traceback)-2*mostLines/3:])
	}
	shown := strings.Join(traceback, "\n")
	p.Block(indent, Plain, shown)
	for _, line := range lines(f.Message) {
		if !strings.Contains(shown, placeOfSyntaxError.ReplaceAllString(line, "")) { // a Python traceback ends with the message
			p.Wrap(indent, Plain.Text(line))
		}
	}
}

func adviceFor(f *record.Failure) string {
	switch {
	case strings.Contains(f.Message, "ModuleNotFoundError: No module named"):
		return "install it in the worker's environment: by default, that of the `python3` on PATH"
	case strings.Contains(f.Message, "there is no package called"):
		return "install it in the worker's environment: by default, that of the `Rscript` on PATH"
	}
	switch f.Cause {
	case record.Timeout:
		return "raise `timeout` in the execution policy; finished measurements are kept"
	case record.Deadline:
		return "raise the phase's limit under `worker-timeouts`"
	case record.MemoryLimit:
		return "raise `memory` in the execution policy"
	}
	return ""
}

func (p *Printer) exclusions(groups []summary.Exclusion) {
	const most = 20
	for _, x := range groups[:min(len(groups), most)] {
		p.Wrap(0, Yellow.Text("excluded: "), Plain.Textf("%s, %s: %s (%s)", x.Implementation, spell.Count(x.Slots, "slot"), summary.Quote(x.Message, x.Varied), x.Code))
	}
	if len(groups) > most {
		p.Wrap(0, Dim.Textf("… and %s: see `metewand export`.", spell.Count(len(groups)-most, "more exclusion")))
	}
}
