package report

import (
	"slices"

	"metewand/rules/record"
)

// A goal says which way is better for a metric, and on whose word.
type goal struct {
	sign   float64 // turns the metric into a loss
	source string
}

func (g goal) String() string {
	if g.sign < 0 {
		return "higher is better, as " + g.source + " says"
	}
	return "lower is better, as " + g.source + " says"
}

// findGoals takes directions from the flags and the observation policy. It never goes by a metric's name.
func (s *section) findGoals(options Options) {
	s.goals = map[string]goal{}
	for _, metric := range s.metrics {
		switch {
		case slices.Contains(options.Minimize, metric):
			s.goals[metric] = goal{1, "--minimize"}
		case slices.Contains(options.Maximize, metric):
			s.goals[metric] = goal{-1, "--maximize"}
		case !s.follows(metric):
		case policySign(s.target) < 0 || s.trend(metric) >= 0: // at_most is also what a policy says by saying nothing
			s.goals[metric] = goal{policySign(s.target), "the observation policy"}
		}
	}
}

func policySign(target *record.Target) float64 {
	if value(target.Direction) == "at_least" {
		return -1
	}
	return 1
}

// trend is 1 where nine in ten of the trajectories that move end lower than they began, -1 where higher, and else 0.
func (s *section) trend(metric string) float64 {
	falling, rising := 0, 0
	for l := range s.lines {
		for _, slot := range l.slots {
			if len(slot.points) > 1 {
				start, _ := lookUp(slot.points[0].metrics, metric)
				if end, _ := lookUp(slot.points[len(slot.points)-1].metrics, metric); end < start {
					falling++
				} else if end > start {
					rising++
				}
			}
		}
	}
	switch {
	case falling > 0 && falling >= 9*rising:
		return 1
	case rising > 0 && rising >= 9*falling:
		return -1
	}
	return 0
}

// targeted reports whether the accepted results met a standard, so that the faster is the better.
func (s *section) targeted() bool {
	if s.target != nil && s.target.Threshold != nil {
		return true
	}
	for l := range s.lines {
		if slices.ContainsFunc(l.slots, func(s *slot) bool { return s.reached || s.outcome == missed }) {
			return true
		}
	}
	return false
}

// raced reports whether times can be compared. Where a trajectory has no threshold, its end is arbitrary.
func (s *section) raced() bool { return s.timed() && (!s.profile || s.targeted()) }

// varying lists the metrics that take more than one value, those with a goal first.
func (s *section) varying() []string {
	metrics := slices.DeleteFunc(slices.Clone(s.metrics), func(metric string) bool {
		seen, known := 0.0, false
		differs := func(x float64, has bool) bool {
			if has && !known {
				seen, known = x, true
			}
			return has && x != seen
		}
		for l := range s.lines {
			for _, slot := range l.slots {
				if differs(lookUp(slot.Metrics, metric)) || slices.ContainsFunc(slot.points, func(p point) bool { return differs(lookUp(p.metrics, metric)) }) {
					return false
				}
			}
		}
		return true
	})
	slices.SortStableFunc(metrics, func(a, b string) int { return lead(s.goals[a].sign != 0, s.goals[b].sign != 0) })
	return metrics
}
