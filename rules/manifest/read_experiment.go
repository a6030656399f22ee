package manifest

import (
	"cmp"
	"fmt"
	"math"

	"metewand/graph/canon"
	"metewand/rules/manifest/document"
	"metewand/rules/spell"
)

func (l *loader) experimentList(list *node) (experiments []*Experiment) {
	if list != nil && list.Kind == document.Mapping {
		l.wrongType(list, "experiments", "a list", `start each experiment with "- name: NAME"`)
		return nil
	}
	names := map[string]bool{}
	for _, item := range l.items(list, "experiments") {
		s := l.section(item, item, describeItem("experiment", item), experimentKeys)
		e := l.experiment(s)
		l.claimName(names, s.place("name"), "experiment", e.Name)
		experiments = append(experiments, e)
	}
	return experiments
}

func describeItem(kind string, item *node) string {
	if name := item.Get("name"); name != nil {
		return fmt.Sprintf("the %s %.60q", kind, name.Text)
	}
	return "the " + kind
}

func (l *loader) claimName(taken map[string]bool, at *node, kind, name string) {
	if name != "" && taken[name] {
		l.fail(at, "duplicate_name", "rename one of them", "another %s is named %.60q", kind, name)
	}
	taken[name] = true
}

func (l *loader) experiment(s *section) *Experiment {
	e := &Experiment{Definition: Definition{l.name(s.require("name", "add name: NAME")), s.place("name").Position()}}
	e.Problem = l.problems.resolve(l, s.require("problem", "name one of the problems"))
	e.Implementations = members(l, &l.implementations, s.require("implementations", "list the methods to compare"))
	e.Datasets = members(l, &l.datasets, s.get("datasets"))
	if !s.has("datasets") {
		e.Datasets = []*Dataset{{Definition: Definition{Name: EmptyDataset}}}
	}
	e.Seed, _ = l.integer(s.get("seed"), "seed", -canon.MaxInteger, canon.MaxInteger)
	e.ImplementationRepetitions = l.repetitions(s, "implementation-repetitions")
	e.MeasurementRepetitions = l.repetitions(s, "measurement-repetitions")

	// A policy that is unknown gets a stand-in with which no cross-check finds fault.
	e.ExecutionPolicy, e.ObservationPolicy = DefaultExecutionPolicy(), &ObservationPolicy{Kind: OneShot}
	if s.has("execution-policy") {
		e.ExecutionPolicy = cmp.Or(l.executionPolicies.resolve(l, s.get("execution-policy")), &ExecutionPolicy{})
	}
	if s.has("observation-policy") {
		e.ObservationPolicy = cmp.Or(l.observationPolicies.resolve(l, s.get("observation-policy")), &ObservationPolicy{Default: &Binding{}})
	}

	before := l.errors
	cases := l.cases(s, e)
	settled := l.errors == before
	if countable := l.countSlots(s, e); e.Problem != nil {
		l.crossCheck(s, e)
		if settled && countable {
			l.checkConfigurations(e, cases)
			l.checkOverlap(e, cases)
		}
	}
	return e
}

// members resolves a list of names, each of which may appear once.
func members[T named](l *loader, x *index[T], list *node) (found []T) {
	seen := map[string]bool{}
	for _, item := range l.someItems(list, "the list of "+x.kind+"s") {
		definition := x.resolve(l, item)
		if _, known := x.byName[item.Text]; known && seen[item.Text] {
			l.fail(item, "duplicate_name", "remove one, and use a grid or repetitions for more runs", "the %s %q is listed twice", x.kind, item.Text)
		} else if known && item.Kind != document.Null {
			found = append(found, definition)
		}
		seen[item.Text] = true
	}
	return found
}

func (l *loader) repetitions(s *section, key string) int {
	count, _ := l.integer(s.get(key), key, 1, canon.MaxInteger)
	if count > MaxSlots {
		l.fail(s.get(key), "limit", "lower it", "%s repetitions are past the limit of %s slots", spell.Comma(count), spell.Comma(MaxSlots))
		return 1
	}
	return int(max(count, 1))
}

// countSlots reports whether the manifest is still within the limit.
func (l *loader) countSlots(s *section, e *Experiment) bool {
	var candidates int64
	for _, c := range e.Cases {
		var datasets, implementations int64
		for _, dataset := range c.Datasets {
			configurations := int64(1)
			for _, step := range dataset.Lineage() {
				configurations = times(configurations, c.DatasetSpaces[step.Name].Len())
			}
			datasets = plus(datasets, configurations)
		}
		for _, space := range c.ImplementationSpaces {
			implementations = plus(implementations, space.Len())
		}
		candidates = plus(candidates, times(times(datasets, c.ProblemSpace.Len()), implementations))
	}
	e.Slots = times(candidates, int64(e.ImplementationRepetitions)*int64(e.MeasurementRepetitions))
	total := plus(l.slots, e.Slots)
	if total <= MaxSlots {
		l.slots = total
		return true
	}
	count := spell.Comma(total)
	if total == math.MaxInt64 {
		count = "more than " + count
	}
	l.fail(s.place("name"), "limit", "use smaller grids or fewer repetitions", "with %s the manifest has %s slots, past the limit of %s", s.what, count, spell.Comma(MaxSlots))
	return false
}
