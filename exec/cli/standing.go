package cli

import (
	"maps"

	"metewand/exec/cli/render"
	"metewand/exec/evidence"
	"metewand/rules/diag"
	"metewand/rules/record"
	"metewand/rules/summary"
)

// A standing is the part of a report that build and status share.
type standing struct {
	Actions     record.Tally         `json:"actions"`
	Slots       record.SlotCounts    `json:"slots"`
	Experiments []summary.Experiment `json:"experiments"`
	Failures    []render.Failure     `json:"failures"`
}

func noStanding() standing {
	return standing{Actions: record.NewTally(), Experiments: []summary.Experiment{}, Failures: []render.Failure{}}
}

func (p project) newStanding(slots record.SlotCounts, actions record.Tally, experiments []summary.Experiment) standing {
	s := noStanding()
	maps.Copy(s.Actions, actions)
	s.Slots, s.Experiments, s.Failures = slots, append(s.Experiments, experiments...), render.GroupFailures(experiments)
	if len(s.Failures) > 0 {
		p.addTracebacks(s.Failures[:min(len(s.Failures), render.MostFailures)])
	}
	return s
}

// addTracebacks fetches what a summary leaves out. Where it cannot, the abridged message has to do.
func (p project) addTracebacks(failures []render.Failure) {
	store, err := evidence.Read(p.outputDir)
	if err != nil {
		return
	}
	defer store.Close()
	for i := range failures {
		if failures[i].Assorted() {
			continue
		}
		lineage, err := store.Explain(failures[i].ID)
		if err != nil {
			continue
		}
		for _, attempt := range lineage.Attempts {
			if attempt.ID == lineage.ID && attempt.Failure != nil {
				failures[i].Failure = *attempt.Failure
			}
		}
		for _, action := range lineage.Actions {
			if action.Failure != nil && failures[i].Traceback == "" {
				failures[i].Traceback = action.Failure.Traceback
			}
		}
	}
}

// doubts are the warnings about the tables, which go under them and not before the report.
func (s *standing) doubts() diag.List {
	return (&summary.Status{Experiments: s.Experiments}).Warnings()
}

func (s *standing) show(out *render.Printer, all bool) {
	for i := range s.Experiments {
		out.Experiment(&s.Experiments[i], all)
		out.Aside(s.Experiments[i].Warnings)
		out.Line()
	}
	out.Failures(s.Failures)
}
