package report

import (
	"cmp"
	"maps"
	"slices"

	"metewand/exec/report/plot"
	"metewand/rules/record"
	"metewand/rules/summary"
)

// arrange sorts the slots of an experiment into sections, the imported ones last.
func (e *experiment) arrange() []*section {
	e.placeUnmeasured()
	var groups index[setting, []*slot]
	for _, imported := range []bool{false, true} {
		for _, s := range e.slots {
			if s.setting.imported == imported {
				group, _ := groups.get(s.setting)
				*group = append(*group, s)
			}
		}
	}
	var sections []*section
	for _, group := range groups.all {
		sections = append(sections, e.newSection(*group))
	}
	return sections
}

// placeUnmeasured gives each slot that never ran the setting of its nearest kin, and its method's code there.
func (e *experiment) placeUnmeasured() {
	type kin struct {
		imported      bool
		configuration *configuration
		variant       *variant
	}
	kinOf := func(s *slot) [4]kin {
		i, c, v := s.setting.imported, s.candidate.configuration, s.candidate.variant
		return [...]kin{{i, c, v}, {i, nil, v}, {i, c, nil}, {i, nil, nil}}
	}
	measured := map[kin]*slot{}
	for _, s := range e.slots {
		for _, k := range kinOf(s) {
			if s.setting.scope != "" && measured[k] == nil {
				measured[k] = s
			}
		}
	}
	for _, s := range e.slots {
		for _, k := range kinOf(s) {
			if near := measured[k]; s.setting.scope == "" && near != nil {
				if s.setting = near.setting; k.variant != nil {
					s.code = near.code
				}
			}
		}
	}
}

func (e *experiment) newSection(slots []*slot) *section {
	s := &section{setting: slots[0].setting, experiment: e.name}
	table := summary.NewTable(record.Experiment{Name: e.name})
	var current *candidate
	for _, slot := range slots {
		if slot.candidate != current {
			current = slot.candidate
			table.Begin(&current.Candidate, false)
			s.replicates = include(s.replicates, current.Replicates...)
		}
		table.Add(&slot.Sample)
		c, _ := s.comparisons.get(current.configuration)
		m, _ := s.methods.get(methodKey{current.variant, slot.code})
		l, _ := c.lines.get(m)
		c.configuration, m.variant, m.code, l.method, l.slots = current.configuration, current.variant, slot.code, m, append(l.slots, slot)
		count := 1
		if slot.outcome == excluded { // one row stands for all the slots of its candidate
			count = e.seeds * e.repetitions
		}
		l.outcomes[slot.outcome] += count
		m.outcomes[slot.outcome] += count
		s.profile = s.profile || slot.Profile
		s.provenance.add(slot)
	}
	s.summary = table.Summary()
	if s.profile && !s.imported { // an archive may have had another
		s.target = e.target
		s.timeByTraces(slots)
	}
	metrics := map[string]bool{}
	for l := range s.lines {
		l.describe(metrics)
	}
	s.metrics = slices.SortedFunc(maps.Keys(metrics), func(a, b string) int {
		return cmp.Or(lead(s.follows(a), s.follows(b)), cmp.Compare(a, b))
	})
	return s
}

// timeByTraces times each slot to its first snapshot that met the threshold, if all share
// one instrumented clock. Their wall times include the snapshots, and may go far past it.
func (s *section) timeByTraces(slots []*slot) {
	var clocks []string
	for _, slot := range slots {
		for _, p := range slot.points {
			if !slices.Contains(clocks, p.clock) {
				clocks = append(clocks, p.clock)
			}
		}
	}
	if len(clocks) != 1 || clocks[0] == "" || s.target == nil || s.target.Threshold == nil {
		return
	}
	s.clock = clocks[0]
	sign := policySign(s.target)
	for _, slot := range slots {
		for _, p := range slot.points {
			slot.seconds = p.seconds
			if y, _ := lookUp(p.metrics, s.target.Metric); sign*y <= sign**s.target.Threshold {
				break
			}
		}
	}
}

// lead orders what holds before what does not.
func lead(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return -1
	}
	return 1
}

func (s *section) follows(metric string) bool { return s.target != nil && s.target.Metric == metric }

func (s *section) lines(yield func(*line) bool) {
	for _, c := range s.comparisons.all {
		for _, l := range c.lines.all {
			if !yield(l) {
				return
			}
		}
	}
}

// describe works out a line's statistics, and adds the names of its metrics to a set.
func (l *line) describe(names map[string]bool) {
	series := map[string]*summary.Series{}
	number := 0
	for i, s := range l.slots {
		if i > 0 && s.candidate != l.slots[i-1].candidate {
			number++
		}
		if s.outcome == accepted && plot.Finite(s.seconds) {
			l.times = append(l.times, s.seconds)
		}
		for _, p := range s.points {
			for _, metric := range p.metrics {
				names[metric.Name] = true
			}
		}
		if s.outcome == unfinished {
			continue
		}
		for _, metric := range s.Metrics {
			if series[metric.Name] == nil {
				series[metric.Name], names[metric.Name] = &summary.Series{}, true
			}
			series[metric.Name].Add(number, s.Seed, metric.Value)
		}
	}
	slices.Sort(l.times)
	l.metrics = make(map[string]summary.Metric, len(series))
	for name, values := range series {
		l.metrics[name] = values.Metric()
	}
}

func include(set []string, items ...string) []string {
	for _, item := range items {
		if item != "" && !slices.Contains(set, item) {
			set = append(set, item)
		}
	}
	return set
}
