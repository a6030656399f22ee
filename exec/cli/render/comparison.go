package render

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"metewand/rules/manifest"
	"metewand/rules/record"
	"metewand/rules/spell"
	"metewand/rules/summary"
)

const (
	// A table of up to fullRows is shown whole. A longer one shows sampleRows, and then how the methods fared over all.
	fullRows   = 80
	sampleRows = 16
	// mostMethods bounds the lines of one comparison.
	mostMethods = 60
	methodWidth = 26
)

// Experiment writes an experiment's comparison table, abridged if it is long unless all is set.
func (p *Printer) Experiment(e *summary.Experiment, all bool) {
	p.Wrap(0, Bold.Text("//experiments:"+e.Name+" "), Plain.Text(slotPhrase(e.Slots)))
	shown := len(e.Comparisons)
	if !all {
		shown = comparisonsToShow(e.Comparisons)
	}
	t := comparisonTable(e)
	for i := range e.Comparisons[:shown] {
		addComparison(t, e, &e.Comparisons[i], all)
	}
	if dropped := p.table(t); len(dropped) > 0 {
		p.Wrap(0, Dim.Textf("No room for %s: see `metewand export`.", spell.Listed(dropped, 6)))
	}
	if e.Profile {
		p.Wrap(0, Dim.Text(profileNote(e)))
	}
	if rest := len(e.Comparisons) - shown; rest > 0 {
		p.Wrap(0, Dim.Textf("… and %s: see `metewand status --all`.", spell.Count(rest, "more configuration")))
		p.Line()
		p.overview(e)
	}
	if unlisted := unlistedSlots(e); unlisted > 0 {
		p.Wrap(0, Dim.Textf("Not shown: %s that no build has selected.", spell.Count(unlisted, "slot")))
	}
	p.exclusions(e.Exclusions)
	p.guarantees(e.Guarantees)
}

// unlistedSlots counts those that have no line, since every build was narrowed to others.
func unlistedSlots(e *summary.Experiment) int {
	unlisted := e.Slots.Pending
	for _, c := range e.Comparisons {
		for _, line := range c.Lines {
			unlisted -= line.Slots.Pending
		}
	}
	return unlisted
}

func profileNote(e *summary.Experiment) string {
	const times = "Times are of each curve's last run. "
	for _, c := range e.Comparisons {
		if e.Threshold != nil && slices.ContainsFunc(c.Lines, func(line summary.Line) bool { return line.Unranked && !line.Imported }) {
			return times + "A buffered run may go on past the threshold, so it has no ratio: see `metewand report`."
		}
	}
	return times + "`metewand report` draws the curves."
}

func comparisonsToShow(comparisons []summary.Comparison) int {
	rows, sample := 0, 1
	for i, c := range comparisons {
		if rows += 1 + len(c.Lines); rows <= sampleRows {
			sample = i + 1
		} else if rows > max(fullRows, 2*(1+len(comparisons[0].Lines))) { // a sample and an overview would be as long
			return sample
		}
	}
	return len(comparisons)
}

func comparisonTable(e *summary.Experiment) *table {
	t := &table{columns: []column{
		{title: "method", roomy: methodWidth},
		{title: "median", right: true},
		{title: "spread", right: true, optional: 1},
		{title: "ratio", right: true, optional: 4},
	}}
	for _, metric := range e.Metrics {
		rank := 5
		if metric == cmp.Or(e.Metric, e.Metrics[0]) {
			rank = 2
		}
		t.columns = append(t.columns, column{title: metric, right: true, optional: rank})
	}
	t.columns = append(t.columns, column{title: "slots", roomy: 24})
	return t
}

func addComparison(t *table, e *summary.Experiment, c *summary.Comparison, all bool) {
	t.heading(comparisonHeading(c)...)
	groups := rankable(c.Lines)
	for _, group := range groups {
		if len(groups) > 1 || group[0].Imported {
			t.heading(Dim.Text("  " + settingOf(group[0])))
		}
		for i, line := range group {
			if i == mostMethods && !all {
				t.heading(Dim.Textf("  … and %s: see `metewand status --all`.", spell.Count(len(group)-i, "more method")))
				break
			}
			cells := append([]Span{Plain.Text(methodName(line))}, timeCells(line, group)...)
			for _, name := range e.Metrics {
				cells = append(cells, metricCell(line.Metrics, name))
			}
			t.add(append(cells, outcomeCell(line.Slots, line.Verdicts))...)
		}
	}
}

func comparisonHeading(c *summary.Comparison) []Span {
	text := spell.Configuration(c.Dataset, c.DatasetParameters, c.ParentParameters)
	if problem := spell.Configuration("", c.ProblemParameters); problem != "" {
		text += ", " + problem
	}
	var remarks []string
	if c.Case != "" && c.Case != manifest.DefaultCase {
		remarks = append(remarks, "case "+c.Case)
	}
	if len(c.Replicates) > 0 {
		remarks = append(remarks, "pooled over "+strings.Join(c.Replicates, ", "))
	}
	if len(remarks) == 0 {
		return []Span{Cyan.Text(text)}
	}
	return []Span{Cyan.Text(text + " "), Dim.Textf("(%s)", strings.Join(remarks, "; "))}
}

// rankable splits lines into those that may be ranked together, each fastest
// first, and then its unranked lines. A line that was never timed goes with the first.
func rankable(lines []summary.Line) (groups [][]*summary.Line) {
	var untimed []*summary.Line
	for i := range lines {
		line := &lines[i]
		at := slices.IndexFunc(groups, func(group []*summary.Line) bool { return settingOf(group[0]) == settingOf(line) })
		switch {
		case line.Time == nil && !line.Imported:
			untimed = append(untimed, line)
		case at < 0:
			groups = append(groups, []*summary.Line{line})
		default:
			groups[at] = append(groups[at], line)
		}
	}
	if own := slices.IndexFunc(groups, func(group []*summary.Line) bool { return !group[0].Imported }); own >= 0 {
		groups[own] = append(groups[own], untimed...)
	} else if untimed != nil {
		groups = slices.Insert(groups, 0, untimed)
	}
	for _, group := range groups {
		slices.SortStableFunc(group, func(a, b *summary.Line) int { return cmp.Compare(rankingTime(a), rankingTime(b)) })
	}
	return groups
}

func ranked(line *summary.Line) bool { return line.Time != nil && !line.Unranked }

func rankingTime(line *summary.Line) time.Duration {
	switch {
	case line.Time == nil:
		return math.MaxInt64
	case line.Unranked:
		return math.MaxInt64 - 1
	}
	return median(line)
}

func median(line *summary.Line) time.Duration { return max(line.Time.Median, 1) }

func settingOf(line *summary.Line) string {
	setting := "here"
	if line.Platform != "" {
		setting = fmt.Sprintf("on %s, %s", line.Platform, line.TimingScope)
	}
	if line.Imported {
		return setting + " (imported)"
	}
	return setting
}

func methodName(line *summary.Line) string {
	return spell.Configuration(cmp.Or(line.Label, line.Implementation), line.Parameters)
}

// timeCells gives the median, half the interquartile range, and the ratio to the group's fastest.
func timeCells(line *summary.Line, group []*summary.Line) []Span {
	cells := make([]Span, 3)
	if line.Time == nil {
		return cells
	}
	cells[0] = Plain.Text(spell.Timing(line.Time.Median))
	if line.Time.Count > 1 {
		cells[1] = Dim.Textf("±%.0f%%", 50*float64(line.Time.UpperQuartile-line.Time.LowerQuartile)/float64(median(line)))
	}
	if ranked(line) && len(group) > 1 && ranked(group[1]) {
		cells[2] = Plain.Text(spell.ThreeDigits(float64(median(line))/float64(median(group[0]))) + "×")
	}
	return cells
}

func metricCell(metrics map[string]summary.Metric, name string) Span {
	metric, known := metrics[name]
	if !known {
		return Span{}
	}
	mean := float64(metric.Mean)
	// An error too small to touch the digits shown is only rounding.
	if metric.StandardError != nil && float64(*metric.StandardError) > 1e-5*math.Abs(mean) {
		return Plain.Text(spell.Number(mean, 4) + " ±" + spell.Number(float64(*metric.StandardError), 2))
	}
	return Plain.Text(spell.Number(mean, 4))
}

// outcomeCell counts slots by verdict where they have one, and else by state.
func outcomeCell(slots record.SlotCounts, verdicts map[record.Verdict]int) Span {
	reached := min(verdicts[record.Reached], slots.Accepted)
	invalid := min(verdicts[record.Invalid], slots.Failed)
	missed := min(verdicts[record.NotReached], slots.Failed-invalid)
	text := phrase(counted{slots.Failed - invalid - missed, "failed"}, counted{invalid, "invalid"}, counted{missed, "not reached"},
		counted{reached, "reached"}, counted{slots.Accepted - reached, "ok"},
		counted{slots.Excluded, "excluded"}, counted{slots.Pending, "pending"})
	switch {
	case slots.Failed > 0:
		return Red.Text(text)
	case slots.Accepted < slots.Total:
		return Yellow.Text(text)
	}
	return Green.Text(text)
}
