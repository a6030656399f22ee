package manifest

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

// crossCheck sees that an experiment's problem, methods and policies go together.
func (l *loader) crossCheck(s *section, e *Experiment) {
	l.checkScope(s, e)
	l.checkMetric(e)
	if !s.has("datasets") {
		for _, name := range e.Problem.Dataset.Fields() {
			if field, _ := e.Problem.Dataset.Field(name); field.Required {
				s.lacks("datasets, and its problem needs the field "+name, "add datasets: [NAME]")
				break
			}
		}
	}
	for _, implementation := range e.Implementations {
		listed := s.get("implementations").Items
		member := listed[slices.IndexFunc(listed, func(item *node) bool { return item.Text == implementation.Name })]
		if implementation.Worker.Language == Command {
			l.checkCommand(e, member, implementation)
		}
		if env := implementation.Worker.Environment; env != nil && env.Kind == Apptainer && e.ExecutionPolicy.Isolation == IsolationSandbox {
			l.fail(member, "conflict", "use isolation: none, or an environment of another kind",
				"%q runs in an Apptainer image, which cannot be started inside the sandbox", implementation.Name)
		}
		if e.ObservationPolicy.Kind == Profile {
			l.checkBinding(e, member, implementation)
		}
	}
}

func (l *loader) checkScope(s *section, e *Experiment) {
	scope, allowed := e.ExecutionPolicy.TimingScope, e.Problem.AllowedTimingScopes
	if scope == "" || scope == ScopeNone || len(allowed) == 0 || slices.Contains(allowed, scope) {
		return
	}
	names := make([]string, len(allowed))
	for i, other := range allowed {
		names[i] = string(other)
	}
	l.fail(cmp.Or(s.get("execution-policy"), s.get("problem")), "conflict",
		"use an execution policy with timing-scope: "+strings.Join(names, " or ")+", or add it to the problem's allowed-timing-scopes",
		"the problem %q does not allow the timing scope %s", e.Problem.Name, scope)
}

func (l *loader) checkMetric(e *Experiment) {
	policy := e.ObservationPolicy
	if policy.Metric == "" {
		return
	}
	at := l.observationPolicies.sections[policy.Name].get("metric")
	if !e.Problem.Metrics.Admits(policy.Metric) {
		l.unknownMetric(at, e.Problem)
	} else if field, declared := e.Problem.Metrics.Field(policy.Metric); declared && !hasWord("number integer any", field.Type) {
		l.fail(at, "conflict", "choose a metric that is a number", "the metric %q of the problem %q is of type %s", policy.Metric, e.Problem.Name, field.Type)
	}
}

func (l *loader) checkBinding(e *Experiment, member *node, implementation *Implementation) {
	policy := e.ObservationPolicy
	switch b := policy.Binding(implementation.Name); {
	case b == nil:
		l.fail(member, "missing_key", "list it under the policy's implementations, or add a default",
			"the observation policy %q has no binding for %q", policy.Name, implementation.Name)
	case b.Delivery == FreshSequence:
		for name, field := range b.fields {
			for _, all := range []*Parameters{&implementation.Parameters, &e.Problem.Parameters} {
				if all.Find(name) != nil {
					l.fail(field.at, "conflict", "rename one of them: the method reads the schedule's from context.control",
						"the schedule's field %q is also a parameter of %s", name, all.owner)
				}
			}
		}
		if policy.MaxActiveTime > 0 && e.ExecutionPolicy.TimingScope == ScopeNone {
			l.fail(l.observationPolicies.sections[policy.Name].get("max-active-time"), "conflict", "use max-observations, or a timing scope",
				"max-active-time cannot end a fresh sequence in the experiment %q, whose timing scope is none", e.Name)
		}
	case b.Delivery == BufferedProfile && implementation.Worker.Language == Command:
		l.fail(member, "conflict", "bind it to a fresh_sequence", "%q is a command, so it cannot record a buffered profile", implementation.Name)
	case b.InstrumentedScope != "" && !l.problems.sections[e.Problem.Name].broken:
		if _, allowed := e.Problem.InstrumentedScopes[b.InstrumentedScope]; !allowed {
			hint := l.suggest(b.InstrumentedScope, slices.Collect(maps.Keys(e.Problem.InstrumentedScopes)))
			l.fail(b.section.get("instrumented-scope"), "unknown_name", cmp.Or(hint, "describe it under the problem's instrumented-scopes"),
				"the problem %q has no instrumented scope %.60q", e.Problem.Name, b.InstrumentedScope)
		}
	}
}
