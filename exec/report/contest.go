package report

import (
	"cmp"
	"math"
	"slices"

	"metewand/exec/report/plot"
)

// A contest ranks the methods of each comparison by time or by one metric.
type contest struct {
	metric    string // empty for time
	goal      goal
	standings map[*line]standing
	records   map[*method]*tally
}

// A standing is a line's place in its comparison.
type standing struct {
	// gap is the paired ratio of its time to the leader's, or the paired difference in loss.
	gap   plot.Range
	place place
}

type place int

const (
	won   place = iota + 1
	level       // its interval reaches the winner
	behind
	incomplete // it cannot win, since its figure covers only the slots that went well
)

// A tally is a method's record over a section.
type tally struct {
	wins, clearWins, level, complete int
	logRatio                         average
}

func (s *section) judge(options Options) {
	s.findGoals(options)
	if s.raced() {
		s.contests = append(s.contests, s.hold("", goal{sign: 1}))
	}
	for _, metric := range s.metrics {
		// Past a threshold, a metric shows only by how much each method overshot.
		if g, known := s.goals[metric]; known && (!s.follows(metric) || !s.targeted() || slices.Contains(slices.Concat(options.Minimize, options.Maximize), metric)) {
			s.contests = append(s.contests, s.hold(metric, g))
		}
	}
	s.ranked = slices.Clone(s.methods.all)
	if len(s.contests) > 0 {
		records := s.contests[0].records
		// A mean ratio over few configurations says little, but one miss in a hundred should not outweigh it.
		coverage := func(t *tally) float64 { return math.Round(4 * float64(t.complete) / float64(len(s.comparisons.all))) }
		slices.SortStableFunc(s.ranked, func(m, n *method) int {
			a, b := records[m], records[n]
			return cmp.Or(b.wins-a.wins, cmp.Compare(coverage(b), coverage(a)), lead(a.complete > 0, b.complete > 0),
				cmp.Compare(a.logRatio.mean(), b.logRatio.mean()), b.level-a.level)
		})
	}
}

// race returns the contest of times, or nil.
func (s *section) race() *contest {
	if !s.raced() {
		return nil
	}
	return s.contests[0]
}

func (s *section) hold(metric string, g goal) *contest {
	c := &contest{metric: metric, goal: g, standings: map[*line]standing{}, records: map[*method]*tally{}}
	for _, m := range s.methods.all {
		c.records[m] = &tally{}
	}
	for _, comparison := range s.comparisons.all {
		c.decide(comparison.lines.all)
	}
	return c
}

func (c *contest) score(s *slot) (float64, bool) {
	if c.metric == "" {
		return math.Log(max(s.seconds, 1e-9)), !math.IsNaN(s.seconds)
	}
	x, found := lookUp(s.Metrics, c.metric)
	return c.goal.sign * x, found
}

func (c *contest) decide(lines []*line) {
	all, means, blocks := make([]scores, len(lines)), make([]float64, len(lines)), 0
	for i, l := range lines {
		all[i] = newScores(l, c.score)
		means[i] = all[i].mean()
		blocks = max(blocks, len(all[i].blocks))
	}
	complete := func(i int) bool {
		return len(all[i].blocks) == blocks && lines[i].outcomes[accepted] == lines[i].outcomes.total()
	}
	leader := -1
	for i := range lines {
		if !math.IsNaN(means[i]) && (leader < 0 || cmp.Or(lead(complete(i), complete(leader)), cmp.Compare(means[i], means[leader])) < 0) {
			leader = i
		}
	}
	if leader < 0 {
		return
	}
	decisive := true
	for i, l := range lines {
		if math.IsNaN(means[i]) {
			continue
		}
		s, record := standing{gap: all[i].less(all[leader], c.metric != ""), place: behind}, c.records[l.method]
		switch {
		case !complete(i):
			s.place = incomplete
		case means[i] == means[leader]:
			s.place = won
			record.wins++
		case s.gap.Low <= 0:
			s.place = level
			record.level++
		}
		if s.place != incomplete {
			record.complete++
			decisive = decisive && (i == leader || s.gap.Low > 0)
		}
		if c.metric == "" {
			if s.place != incomplete && plot.Finite(s.gap.Mid) {
				record.logRatio.add(s.gap.Mid)
			}
			s.gap = plot.Range{Low: math.Exp(s.gap.Low), Mid: math.Exp(s.gap.Mid), High: math.Exp(s.gap.High)}
		}
		c.standings[l] = s
	}
	if winner := lines[leader]; decisive && complete(leader) {
		c.records[winner.method].clearWins++
	}
}

// order sorts lines by their standing.
func (c *contest) order(lines []*line) []*line {
	return slices.SortedStableFunc(slices.Values(lines), func(l, m *line) int {
		a, b := c.standings[l], c.standings[m]
		return cmp.Or(lead(a.place != 0, b.place != 0), lead(a.place != incomplete, b.place != incomplete),
			lead(a.place == won, b.place == won), cmp.Compare(a.gap.Mid, b.gap.Mid))
	})
}
