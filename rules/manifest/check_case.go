package manifest

import (
	"encoding/json"
	"slices"

	"metewand/rules/schema"
)

// checkConfigurations sees that each case gives every parameter a value.
func (l *loader) checkConfigurations(e *Experiment, sections []*section) {
	for i, c := range e.Cases {
		at := sections[i].place("name")
		l.checkSpace(c.ProblemSpace, &e.Problem.Parameters, at, "problem-parameters")
		for _, dataset := range withAncestors(c.Datasets) {
			l.checkSpace(c.DatasetSpaces[dataset.Name], &dataset.Parameters, at, "dataset-parameters")
		}
		for _, implementation := range c.Implementations {
			l.checkSpace(c.ImplementationSpaces[implementation.Name], &implementation.Parameters, at, "implementation-parameters")
		}
	}
}

// checkSpace makes the checks that need a whole configuration. Its values have each been checked alone.
func (l *loader) checkSpace(space Space, all *Parameters, at *node, key string) {
	unset := all.Unset(space)
	for _, name := range unset {
		l.fail(at, "missing_value", "give it a default, or set it here under "+key, "the parameter %q of %s needs a value", name, all.owner)
	}
	if len(unset) > 0 || !all.full || !all.Shape.RelatesFields() || l.errors > 0 {
		return
	}
	for i := range space.Len() {
		var plain any
		err := json.Unmarshal(space.At(i), &plain)
		if err == nil {
			err = all.Shape.Check(schema.FromJSON(plain), nil)
		}
		if err != nil {
			l.fail(at, "invalid_value", "use cases to choose the combinations that are allowed",
				"the parameters %.200s break the schema of %s: %v", space.At(i), all.owner, err)
			return
		}
	}
}

// checkOverlap refuses two cases that give the same candidate, without expanding either.
func (l *loader) checkOverlap(e *Experiment, sections []*section) {
	for i, c := range e.Cases {
		for _, earlier := range e.Cases[:i] {
			if dataset, implementation := c.sharedCandidate(earlier); implementation != nil {
				l.fail(sections[i].place("name"), "duplicate_candidate",
					"make their parameters differ, or narrow one case with its own implementations or datasets",
					"the cases %q and %q give the same candidate, of %q on %q", earlier.Name, c.Name, implementation.Name, dataset.Name)
				break
			}
		}
	}
}

// sharedCandidate returns the members of a candidate that both cases give, or a nil implementation.
func (c *Case) sharedCandidate(other *Case) (*Dataset, *Implementation) {
	if !c.ProblemSpace.meets(other.ProblemSpace) {
		return nil, nil
	}
	for _, dataset := range c.Datasets {
		shared := slices.Contains(other.Datasets, dataset)
		for step := dataset; shared && step != nil; step = step.From {
			shared = c.DatasetSpaces[step.Name].meets(other.DatasetSpaces[step.Name])
		}
		if !shared {
			continue
		}
		for _, implementation := range c.Implementations {
			if space, runs := other.ImplementationSpaces[implementation.Name]; runs && space.meets(c.ImplementationSpaces[implementation.Name]) {
				return dataset, implementation
			}
		}
		break
	}
	return nil, nil
}
