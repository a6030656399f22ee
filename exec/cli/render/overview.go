package render

import (
	"cmp"
	"math"
	"slices"

	"metewand/rules/record"
	"metewand/rules/spell"
	"metewand/rules/summary"
)

// A standing is how one method fared over all the configurations of one setting.
type standing struct {
	method, setting string
	slots           record.SlotCounts
	verdicts        map[record.Verdict]int
	timed, wins     int
	logRatios       float64
}

// ratio is the geometric mean of the method's time over the fastest's, where it was ranked.
func (s *standing) ratio() float64 {
	if s.timed == 0 {
		return math.Inf(1)
	}
	return math.Exp(s.logRatios / float64(s.timed))
}

func standings(e *summary.Experiment) []*standing {
	var list []*standing
	byName := map[[2]string]*standing{}
	for _, c := range e.Comparisons {
		for _, group := range rankable(c.Lines) {
			for _, line := range group {
				name := [2]string{line.Implementation + string(line.Parameters), settingOf(group[0])}
				if byName[name] == nil {
					byName[name] = &standing{method: methodName(line), setting: name[1], verdicts: map[record.Verdict]int{}}
					list = append(list, byName[name])
				}
				byName[name].add(line, group[0])
			}
		}
	}
	slices.SortStableFunc(list, func(a, b *standing) int {
		return cmp.Or(cmp.Compare(b.setting, a.setting), cmp.Compare(b.timed, a.timed), cmp.Compare(a.ratio(), b.ratio()))
	})
	return list
}

func (s *standing) add(line, fastest *summary.Line) {
	s.slots.Add(line.Slots)
	for verdict, count := range line.Verdicts {
		s.verdicts[verdict] += count
	}
	if ranked(line) {
		s.timed++
		s.logRatios += math.Log(float64(median(line)) / float64(median(fastest)))
		if median(line) == median(fastest) {
			s.wins++
		}
	}
}

// overview stands in for a table that is too long to read.
func (p *Printer) overview(e *summary.Experiment) {
	p.Line(Cyan.Textf("over all %s", spell.Count(len(e.Comparisons), "configuration")))
	t := &table{columns: []column{
		{title: "method", roomy: methodWidth}, {title: "fastest in", right: true},
		{title: "mean ratio", right: true, optional: 1}, {title: "slots", roomy: 24},
	}}
	list := standings(e)
	mixed := list[0].setting != list[len(list)-1].setting
	for i, s := range list[:min(len(list), mostMethods)] {
		if mixed && (i == 0 || list[i-1].setting != s.setting) {
			t.heading(Dim.Text("  " + s.setting))
		}
		var wins, ratio Span
		if s.timed > 0 {
			wins, ratio = Plain.Textf("%s of %s", spell.Comma(s.wins), spell.Comma(s.timed)), Plain.Text(spell.ThreeDigits(s.ratio())+"×")
		}
		t.add(Plain.Text(s.method), wins, ratio, outcomeCell(s.slots, s.verdicts))
	}
	if len(list) > mostMethods {
		t.heading(Dim.Textf("  … and %s", spell.Count(len(list)-mostMethods, "more method")))
	}
	p.table(t)
}
