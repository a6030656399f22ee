package cli

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"metewand/exec/cli/render"
	"metewand/exec/evidence"
	"metewand/graph/label"
	"metewand/rules/diag"
	"metewand/rules/plan"
	"metewand/rules/record"
	"metewand/rules/summary"
)

type statusCommand struct {
	experimentTargets `embed:""`
	All               bool `help:"Show every line of a long table."`
}

// experimentTargets choose among the experiments of the evidence, with no need of the manifest.
type experimentTargets struct {
	Targets []string `arg:"" optional:"" name:"target" sep:"none" help:"Experiments, as //experiments:NAME. Default: all."`
}

// A standing is the part of a report that build and status share.
type standing struct {
	Actions     record.Tally         `json:"actions"`
	Slots       record.SlotCounts    `json:"slots"`
	Experiments []summary.Experiment `json:"experiments"`
	Failures    []render.Failure     `json:"failures"`
}

type statusReport struct {
	envelope
	standing
}

func (c *statusCommand) Run(s *session) error {
	p := s.project()
	status, err := c.read(p)
	if errors.Is(err, evidence.ErrNoEvidence) {
		s.remarks = p.noEvidence(diag.Note)
		status, err = &summary.Status{}, nil
	}
	if err != nil {
		return err
	}
	s.remarks = append(s.remarks, status.Warnings()...)
	r := &statusReport{standing: p.newStanding(status.Slots, status.Actions, status.Experiments)}
	return s.finish(r, nil, func(out *render.Printer) {
		if r.show(out, c.All); len(r.Experiments) != 1 {
			out.Slots(r.Slots)
		}
	})
}

func (c *statusCommand) read(p project) (*summary.Status, error) {
	store, err := evidence.Read(p.outputDir)
	if err != nil {
		return nil, err
	}
	defer store.Close()
	names, err := c.names(store)
	if err != nil {
		return nil, err
	}
	return store.Status(names...)
}

// names returns the chosen experiments, or nil where there are no targets.
func (t experimentTargets) names(store *evidence.Store) ([]string, error) {
	if len(t.Targets) == 0 {
		return nil, nil
	}
	experiments, err := store.Experiments()
	if err != nil {
		return nil, err
	}
	var known, names []string
	for _, e := range experiments {
		known = append(known, e.Name)
	}
	for _, target := range t.Targets {
		pattern, err := label.Parse(target)
		if err != nil || pattern.Kind != "" && pattern.Kind != plan.ExperimentTargets {
			return nil, refusal("bad_target", fmt.Sprintf("%.100q names no experiment", target), "this command takes //experiments:NAME")
		}
		matched := pattern.Everything()
		for _, name := range known {
			if pattern.Matches(label.Label{Kind: plan.ExperimentTargets, Name: name}) {
				if matched = true; !slices.Contains(names, name) {
					names = append(names, name)
				}
			}
		}
		if !matched {
			return nil, refusal("bad_target", "the evidence has no "+target, diag.Suggest(pattern.Name, known))
		}
	}
	return names, nil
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
