package report

import (
	"cmp"
	"math"
	"slices"

	"metewand/exec/report/markup"
	"metewand/exec/report/plot"
)

// mostColumns is as many methods as fit side by side. With more, a configuration lists its leaders.
const mostColumns = 7

// A matrix shows who stood where.
type matrix struct {
	title, note string
	// order sorts the lines of a comparison, and cell describes one of them.
	order func([]*line) []*line
	cell  func(l *line, sorted []*line) (class string, text markup.Trusted)
	// leaders heads the columns of the first and the last lines, where there are too many for one each.
	leaders, laggards []string
}

func (p *page) matrices(s *section) {
	for _, c := range first(s.contests, p.limits.metrics) {
		p.matrix(s, c.matrix())
	}
	if s.raced() && s.targeted() {
		return
	}
	open := slices.DeleteFunc(s.varying(), func(metric string) bool { return s.goals[metric].sign != 0 })
	for i, metric := range first(open, p.limits.metrics) {
		m := extremesMatrix(metric)
		if i == 0 && len(s.goals) == 0 {
			p.matrix(s, m)
			continue
		}
		p.Printf(`<details><summary>%s</summary>`, m.title)
		m.title = ""
		p.matrix(s, m)
		p.Printf(`</details>`)
	}
}

func (c *contest) matrix() matrix {
	m := matrix{title: "Who was fastest where", order: c.order, leaders: []string{"First", "Second", "Third"},
		note: "The fastest method's median time, and the others' ratios to it. ≈ marks a ratio whose 95% interval includes 1."}
	if c.metric != "" {
		m.title = "Who was " + c.superlative() + " where"
		m.note = "Means, with their standard errors; " + c.goal.String() + ". ≈ marks a method whose paired 95% interval reaches the best."
	}
	m.cell = func(l *line, _ []*line) (string, markup.Trusted) {
		s, text := c.standings[l], l.spellMean(c.metric)
		if c.metric == "" && s.place != 0 {
			text = spellRatio(s.gap.Mid)
		}
		switch s.place {
		case won:
			if c.metric == "" {
				text = spellTime(quartiles(l.times).Mid)
			}
			return "won", markup.Sprintf("★ %s", text)
		case level:
			return "level", markup.Sprintf("≈ %s", text)
		}
		return "", markup.Sprintf("%s", text)
	}
	return m
}

// extremesMatrix names no winner, since nothing says which end of the metric is the good one.
func extremesMatrix(metric string) matrix {
	mean := func(l *line) float64 { return l.mean(metric).Mid }
	return matrix{
		title: "Lowest and highest " + metric, leaders: []string{"Lowest"}, laggards: []string{"Highest"},
		note: "Means, with their standard errors. Nothing says which way is better, so no winner is named: make the report with --minimize " +
			metric + " or --maximize " + metric + ".",
		order: func(lines []*line) []*line {
			lines = slices.DeleteFunc(slices.Clone(lines), func(l *line) bool { return math.IsNaN(mean(l)) })
			slices.SortStableFunc(lines, func(a, b *line) int { return cmp.Compare(mean(a), mean(b)) })
			return lines
		},
		cell: func(l *line, sorted []*line) (string, markup.Trusted) {
			if len(sorted) > 1 && plot.Finite(mean(l)) {
				switch low, high := mean(sorted[0]), mean(sorted[len(sorted)-1]); {
				case low == high:
				case mean(l) == low:
					return "extreme", markup.Sprintf("<small>lowest</small> %s", l.spellMean(metric))
				case mean(l) == high:
					return "extreme", markup.Sprintf("<small>highest</small> %s", l.spellMean(metric))
				}
			}
			return "", markup.Sprintf("%s", l.spellMean(metric))
		},
	}
}

func (p *page) matrix(s *section, m matrix) {
	if m.title != "" {
		p.Printf(`<h4>%s</h4>`, m.title)
	}
	head, row := markup.Trusted(`<th>Configuration`), p.leadersRow
	if len(s.ranked) <= mostColumns {
		row = p.methodsRow
		for _, method := range s.ranked {
			head += `<th class="n">` + method.badge()
		}
	} else {
		for _, title := range slices.Concat(m.leaders, m.laggards, []string{"Not accepted"}) {
			head += markup.Sprintf(`<th>%s`, title)
		}
	}
	shown := evenly(s.comparisons.all, p.limits.listed)
	p.list("matrix", head, len(shown), "configurations", func(i int) {
		p.Printf(`<td>%s`, shown[i].title)
		row(s, shown[i], m)
	})
	p.note(thinned(len(shown), len(s.comparisons.all), "configurations", atEvenSteps) + m.note)
}

func (p *page) methodsRow(s *section, c *comparison, m matrix) {
	sorted := m.order(c.lines.all)
	for _, method := range s.ranked {
		l := c.lines.byKey[method]
		if l == nil {
			p.Printf(`<td class="n"><small>not run</small>`)
			continue
		}
		class, text := m.cell(l, sorted)
		if l.outcomes.faulty() {
			class = "faulty"
		}
		p.Printf(`<td class="n %s">%s%s`, class, l.outcomes.troubleChips(), text)
	}
}

func (p *page) leadersRow(_ *section, c *comparison, m matrix) {
	sorted := m.order(c.lines.all)
	for i := range len(m.leaders) + len(m.laggards) {
		if i >= len(m.leaders) {
			i += len(sorted) - len(m.leaders) - len(m.laggards)
		}
		if i < 0 || i >= len(sorted) {
			p.Printf(`<td>`)
			continue
		}
		class, text := m.cell(sorted[i], sorted)
		p.Printf(`<td class="%s">%s <span class="value">%s</span> %s`, class, sorted[i].badge(), text, sorted[i].outcomes.troubleChips())
	}
	var troubled []string
	for _, l := range c.lines.all {
		if trouble := l.outcomes.trouble(); trouble != "" {
			troubled = append(troubled, l.name+" ("+trouble+")")
		}
	}
	if len(troubled) == 0 {
		p.Printf(`<td>`)
	} else {
		p.Printf(`<td class="faulty">%s`, listed(troubled))
	}
}
