package manifest

import (
	"strings"

	"metewand/rules/manifest/document"
)

func (l *loader) executionPolicy(entry document.Entry, what string) (*ExecutionPolicy, *section) {
	s, p := l.section(entry.Value, entry.Key, what, executionPolicyKeys), DefaultExecutionPolicy()
	if s.has("timing-scope") || s.broken {
		p.TimingScope = l.timingScope(s.get("timing-scope"))
	}
	s.choice("run-order", &p.RunOrder, Sequential, Randomized)
	s.count("max-concurrency", &p.MaxConcurrency, 1)
	s.count("threads", &p.Threads, 1)
	s.choice("worker-start", &p.WorkerStart, StartAuto, StartFork, StartSpawn)
	s.boolean("worker-reuse", &p.WorkerReuse)
	s.count("warmup-runs", &p.WarmupRuns, 0)
	s.duration("timeout", &p.Timeout)
	s.count("cpus", &p.CPUs, 1)
	p.GPUs = s.optionalCount("gpus", 0)
	s.size("memory", &p.Memory, 1<<20)
	s.boolean("network", &p.Network)
	s.choice("isolation", &p.Isolation, IsolationNone, IsolationSandbox)
	s.choice("enforcement", &p.Enforcement, BestEffort, Required)

	for key, warm := range map[string]bool{"worker-start": p.WorkerStart == StartFork, "worker-reuse": p.WorkerReuse, "warmup-runs": p.WarmupRuns > 0} {
		if warm && p.TimingScope == ScopeColdEndToEnd {
			l.fail(s.get(key), "conflict", "remove it, or choose another timing-scope",
				"%s: %s cannot go with cold_end_to_end, which times a new process from its start", key, s.get(key).Text)
		}
	}
	return p, s
}

func (l *loader) observationPolicy(entry document.Entry, what string) (*ObservationPolicy, *section) {
	s, p := l.section(entry.Value, entry.Key, what, observationPolicyKeys), &ObservationPolicy{Kind: OneShot}
	if len(s.entries) > 0 {
		p.Kind = Profile
	}
	if s.choice("kind", &p.Kind, Profile, OneShot); p.Kind == OneShot {
		s.refuse(profileKeys, "to a policy of kind one_shot")
		return p, s
	}
	l.target(s, p)
	p.MaxTracePoints, p.MaxBufferBytes = 10_000, 256<<20
	s.count("max-observations", &p.MaxObservations, 1)
	s.duration("max-active-time", &p.MaxActiveTime)
	s.count("max-trace-points", &p.MaxTracePoints, 1)
	s.size("max-buffer-bytes", &p.MaxBufferBytes, 0)
	l.bindings(s, p)
	return p, s
}

// target reads what ends a trajectory by its metric.
func (l *loader) target(s *section, p *ObservationPolicy) {
	if s.has("metric") {
		p.Direction = AtMost
	}
	s.word("metric", &p.Metric)
	s.choice("direction", &p.Direction, AtMost, AtLeast)
	if threshold, given := l.number(s.get("threshold"), "threshold"); given {
		p.Threshold = &threshold
	}
	s.count("patience", &p.Patience, 1)
	s.nonNegative("min-improvement", &p.MinImprovement)
	for key := range strings.FieldsSeq("direction threshold patience min-improvement") {
		if s.has(key) && !s.has("metric") {
			l.fail(s.entry(key).Key, "missing_key", "add metric: NAME, or remove "+key, "%q needs a metric to apply to", key)
		}
	}
	if p.MinImprovement > 0 && s.has("metric") && !s.has("patience") {
		l.fail(s.entry("min-improvement").Key, "missing_key", "add patience: N, or remove min-improvement", `"min-improvement" does nothing without patience`)
	}
}

func (l *loader) bindings(s *section, p *ObservationPolicy) {
	if s.has("default") {
		p.Default = l.binding(s.entry("default"))
	}
	listed := l.entries(s.get("implementations"), "implementations", "write each as NAME: {delivery: …}")
	buffered := p.Default != nil && p.Default.Delivery != FreshSequence
	for _, entry := range listed {
		if p.Implementations == nil {
			p.Implementations = map[string]*Binding{}
		}
		l.implementations.resolve(l, entry.Key)
		p.Implementations[entry.Key.Text] = l.binding(entry)
		buffered = buffered || p.Implementations[entry.Key.Text].Delivery != FreshSequence
	}
	if p.Default == nil && len(listed) == 0 {
		s.lacks("a binding", "add default: {delivery: fresh_sequence, schedule: …}, or list implementations")
		p.Default = &Binding{}
		return
	}
	for _, key := range []string{"max-trace-points", "max-buffer-bytes"} {
		if s.has(key) && !buffered {
			l.warn(s.entry(key).Key, "conflict", "remove it", "%q limits only buffered profiles, and this policy has none", key)
		}
	}
}

// binding leaves Delivery empty if it is faulty.
func (l *loader) binding(entry document.Entry) *Binding {
	s := l.section(entry.Value, entry.Key, "the binding "+entry.Key.Text, bindingKeys)
	b := &Binding{section: s}
	s.require("delivery", "add delivery: fresh_sequence, or buffered_profile")
	switch s.choice("delivery", &b.Delivery, FreshSequence, BufferedProfile); b.Delivery {
	case FreshSequence:
		s.refuse("instrumented-scope check-schedule", "to a fresh sequence")
		if schedule := s.require("schedule", "add schedule: {kind: geometric, field: iterations, start: 1, ratio: 2, count: 10}"); schedule != nil {
			l.schedule(schedule, b)
		}
	case BufferedProfile:
		s.refuse("schedule", "to a buffered profile, which has a check-schedule")
		s.require("instrumented-scope", "name one of the problem's instrumented-scopes")
		s.word("instrumented-scope", &b.InstrumentedScope)
		b.Checks = l.checkSchedule(s.get("check-schedule"))
	}
	return b
}
