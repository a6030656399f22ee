package cli

import (
	"fmt"
	"slices"

	"metewand/exec/evidence"
	"metewand/graph/label"
	"metewand/rules/diag"
	"metewand/rules/manifest"
	"metewand/rules/plan"
)

// selector holds the arguments of a command that works on targets.
type selector struct {
	Targets []string `arg:"" optional:"" name:"target" sep:"none" help:"Such as //experiments:NAME, //implementations:NAME, //datasets:NAME, //problems:NAME or //... Default: //experiments:all."`
	Where   []string `sep:"none" placeholder:"KEY=VALUE" help:"Narrow the targets, as in dataset.n=100 or implementation=fista. May be repeated."`
}

func (c selector) resolve(s *session, p project) (*manifest.Manifest, *plan.Selection, error) {
	m, err := s.load(p)
	if err != nil {
		return nil, nil, err
	}
	selection, problems := plan.Select(m, c.Targets, c.Where)
	return m, selection, problems.Err()
}

// experimentTargets choose among the experiments of the evidence, with no need of the manifest.
type experimentTargets struct {
	Targets []string `arg:"" optional:"" name:"target" sep:"none" help:"Experiments, as //experiments:NAME. Default: all."`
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
