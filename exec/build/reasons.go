package build

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"metewand/exec/evidence"
	"metewand/graph"
	"metewand/rules/action"
	"metewand/rules/record"
)

// A reason is a clause that follows "because", and the role that it concerns, if any.
type reason struct {
	role action.Role
	text string
}

// word puts a change of a basis into words.
func word(change graph.Change) reason {
	role, name := action.SplitPart(change.Name)
	name = strings.TrimPrefix(strings.TrimPrefix(name, "code "), action.PolicyPrefix)
	switch name {
	case "content":
		_, dataset, _ := strings.Cut(string(role), " ")
		name = "the file of dataset " + dataset
	case action.RulePart:
		name = "metewand's rule"
	}
	opaque := func(value string) bool {
		_, err := graph.ParseDigest(value)
		return err == nil || len(value) > 80
	}
	switch hidden := opaque(change.Old) || opaque(change.New); {
	case hidden && change.Old == "":
		return reason{role, name + " is now used"}
	case hidden && change.New == "":
		return reason{role, name + " is no longer used"}
	case hidden:
		return reason{role, name + " changed"}
	}
	orDefault := func(value string) string {
		if value == "" {
			return "default"
		}
		return value
	}
	return reason{role, fmt.Sprintf("%s: %s → %s", name, orDefault(change.Old), orDefault(change.New))}
}

// follows reports whether a definition came into or went out of use only because other code of its role changed.
func follows(change graph.Change, all []graph.Change) bool {
	isDefinition := func(name string) bool { return strings.HasPrefix(name, "code ") && strings.Contains(name, ":") }
	role, name := action.SplitPart(change.Name)
	return isDefinition(name) && (change.Old == "" || change.New == "") && slices.ContainsFunc(all, func(cause graph.Change) bool {
		its, name := action.SplitPart(cause.Name)
		return its == role && strings.HasPrefix(name, "code ") && (!isDefinition(name) || cause.Old != "" && cause.New != "")
	})
}

// reasons says why a candidate is open.
func (f *forecast) reasons(e *experiment, c *candidate) (reasons []reason) {
	state := c.before
	if state == nil {
		for _, text := range f.past.novelties(c.Record()) {
			reasons = append(reasons, reason{text: text})
		}
		return reasons
	}
	if old, found, err := e.evidence.Recipe(state.Basis); err == nil && found {
		changes := c.basis.Changes(old)
		for _, change := range changes {
			if !follows(change, changes) {
				reasons = append(reasons, word(change))
			}
		}
	}
	reasons = append(reasons, e.cast.staleMarks(state.Footprints)...)
	add := func(applies bool, format string, args ...any) {
		if applies {
			reasons = append(reasons, reason{text: fmt.Sprintf(format, args...)})
		}
	}
	definition := e.Definition
	add(definition.ImplementationRepetitions > state.ImplementationRepetitions,
		"implementation-repetitions: %d → %d", state.ImplementationRepetitions, definition.ImplementationRepetitions)
	add(definition.MeasurementRepetitions > state.MeasurementRepetitions,
		"measurement-repetitions: %d → %d", state.MeasurementRepetitions, definition.MeasurementRepetitions)
	add(e.Remeasure, "--remeasure was given")
	add(!e.resumed.IsZero() && c.owesRemeasure(), "an earlier --remeasure did not finish")
	add(e.Retry && state.Counts.Failed > 0, "--retry was given")
	add(len(reasons) == 0 && c.stale, "its data was made again with other content")
	add(len(reasons) == 0, "the last build did not finish it")
	return reasons
}

// pick returns the reasons that concern a role or all roles. Where there are
// none, the cause lies upstream, so it returns the others.
func pick(reasons []reason, role action.Role) (texts []string) {
	for _, r := range reasons {
		if r.role == role || r.role == "" {
			texts = append(texts, r.text)
		}
	}
	if len(texts) > 0 {
		return texts
	}
	for _, r := range reasons {
		texts = append(texts, r.text)
	}
	return texts
}

// A past is the names and parameter values that an experiment had when it was last built.
type past map[string]bool

// facts lists what a candidate is made of, each worded as the reason it would be if new.
func facts(c record.Candidate) (names, values []string) {
	names = []string{"dataset " + c.Dataset + " is new", "problem " + c.Problem + " is new", "method " + c.Implementation + " is new"}
	for i, text := range []json.RawMessage{c.DatasetParameters, c.ProblemParameters, c.ImplementationParameters, c.ParentParameters} {
		var parameters map[string]json.RawMessage
		if json.Unmarshal(text, &parameters) != nil {
			continue
		}
		for _, name := range slices.Sorted(maps.Keys(parameters)) {
			values = append(values, fmt.Sprintf("%s\x00%s: new value %s", names[i%len(names)], name, parameters[name]))
		}
	}
	return names, values
}

func newPast(states []evidence.CandidateState) past {
	known := past{}
	for _, state := range states {
		names, values := facts(state.Candidate)
		for _, fact := range append(names, values...) {
			known[fact] = true
		}
	}
	return known
}

func (p past) novelties(c record.Candidate) []string {
	if len(p) == 0 {
		return []string{"it has not been built yet"}
	}
	names, values := facts(c)
	known := func(fact string) bool { return p[fact] }
	if names = slices.DeleteFunc(names, known); len(names) > 0 {
		return names
	}
	values = slices.DeleteFunc(values, known)
	for i, fact := range values {
		_, values[i], _ = strings.Cut(fact, "\x00")
	}
	if len(values) == 0 {
		return []string{"its seed or its combination of values is new"}
	}
	return values
}
