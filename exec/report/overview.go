package report

import (
	"fmt"
	"math"
	"strings"

	"metewand/exec/report/markup"
	"metewand/rules/spell"
	"metewand/rules/summary"
)

func (s *section) outcomes() (all outcomes) {
	for _, m := range s.methods.all {
		for kind, count := range m.outcomes {
			all[kind] += count
		}
	}
	return all
}

// chips spells every outcome that occurred, each in its colour.
func (o outcomes) chips() markup.Trusted {
	var w markup.Writer
	for kind, count := range o {
		if count > 0 {
			w.Printf(`<span class="chip %s">%s %s</span> `, outcome(kind), spell.Comma(count), outcome(kind))
		}
	}
	return w.Markup()
}

func (o outcomes) troubleChips() markup.Trusted {
	o[accepted] = 0
	return o.chips()
}

func (c *contest) superlative() string {
	if c.metric == "" {
		return "fastest"
	}
	return "best in " + c.metric
}

// headline is the section in a sentence.
func (s *section) headline() string {
	configurations := spell.Count(len(s.comparisons.all), "configuration")
	switch all := s.outcomes(); {
	case all[accepted] == 0:
		return "No slot was accepted."
	case len(s.contests) == 0 || len(s.methods.all) == 1:
		return spell.Count(len(s.methods.all), "method") + " on " + configurations + "." + s.extremes()
	}
	var sentences []string
	for _, c := range first(s.contests, 3) {
		var leaders []string
		most := 1
		for _, m := range s.ranked {
			if wins := c.records[m].wins; wins > most {
				most, leaders = wins, []string{m.name}
			} else if wins == most {
				leaders = append(leaders, m.name)
			}
		}
		verb := "was"
		if len(leaders) > 1 {
			verb = "were each"
		}
		switch {
		case len(leaders) == 0:
			sentences = append(sentences, "No method was "+c.superlative()+" with all its slots accepted.")
		case len(s.comparisons.all) == 1:
			sentences = append(sentences, fmt.Sprintf("%s %s %s%s.", listed(leaders), verb, c.superlative(), c.doubt(", though not clearly")))
		default:
			sentences = append(sentences, fmt.Sprintf("%s %s %s on %s of %s%s.",
				listed(leaders), verb, c.superlative(), spell.Comma(most), configurations, c.doubt(", though no single win is clear")))
		}
	}
	faulty := 0
	for _, m := range s.methods.all {
		if m.outcomes.faulty() {
			faulty++
		}
	}
	if faulty > 0 {
		sentences = append(sentences, spell.Count(faulty, "method")+" failed or missed at least once.")
	}
	return strings.Join(sentences, " ")
}

// extremes names the ends of the only metric on the only configuration.
func (s *section) extremes() string {
	if len(s.comparisons.all) > 1 || len(s.metrics) != 1 {
		return ""
	}
	metric := s.metrics[0]
	sorted := extremesMatrix(metric).order(s.comparisons.all[0].lines.all)
	if len(sorted) == 0 || sorted[0].mean(metric).Mid == sorted[len(sorted)-1].mean(metric).Mid {
		return ""
	}
	return fmt.Sprintf(" Mean %s was highest for %s, and lowest for %s.", metric, sorted[len(sorted)-1].name, sorted[0].name)
}

// doubt qualifies a headline where no win at all is clear.
func (c *contest) doubt(words string) string {
	for _, record := range c.records {
		if record.clearWins > 0 {
			return ""
		}
	}
	return words
}

func (p *page) overview(s *section) {
	p.Printf(`<p class="lede">%s</p><p>%s</p>`, s.headline(), s.outcomes().chips())
	for _, warning := range s.summary.Warnings {
		message := strings.TrimPrefix(warning.Message, s.experiment+": ")
		p.Printf(`<p class="warning">Caution: %s.</p>`, message)
	}
	if s.raced() && !s.targeted() && len(s.methods.all) > 1 {
		p.note("These results had no target to meet, so the fastest need not be the best: see the metrics.")
	}
	p.Printf(`<h3>Overview</h3>`)
	p.scoreboard(s)
	p.reasons(s)
	if len(s.methods.all) > 1 {
		p.matrices(s)
	}
}

func (m *method) badge() markup.Trusted {
	return markup.Sprintf(`%s<span title="%s">%s</span>`, m.style.Swatch(), withParameters(m.implementation, m.parameters), m.name)
}

// scoreboard gives each method its wins, and beside them all its outcomes.
func (p *page) scoreboard(s *section) {
	var contests []*contest
	if len(s.methods.all) > 1 {
		contests = first(s.contests, 3)
	}
	head := markup.Trusted(`<th>Method`)
	for _, c := range contests {
		if c.metric == "" {
			head += `<th class="n">Fastest on<th class="n">Mean ratio`
		} else {
			head += markup.Sprintf(`<th class="n">Best %s on`, c.metric)
		}
	}
	methods := first(s.ranked, p.limits.listed)
	p.list("scoreboard", head+`<th colspan="2">Slots`, len(methods), "methods", func(i int) {
		m := methods[i]
		p.Printf(`<td>%s`, m.badge())
		for _, c := range contests {
			record := c.records[m]
			p.Printf(`<td class="n"><b>%s</b>`, spell.Comma(record.wins))
			if record.wins > 0 && len(s.comparisons.all) > 1 {
				p.Printf(` <small>(%s clearly)</small>`, spell.Comma(record.clearWins))
			}
			if c.metric == "" {
				p.Printf(`<td class="n">%s`, spellRatio(math.Exp(record.logRatio.mean())))
				if record.complete > 0 && record.complete < len(s.comparisons.all) {
					p.Printf(` <small>on %s</small>`, spell.Comma(record.complete))
				}
			}
		}
		p.Printf(`<td class="bar"><div>`)
		for kind, count := range m.outcomes {
			if count > 0 {
				p.Printf(`<i class="%s" style="flex:%d"></i>`, outcome(kind), count)
			}
		}
		p.Printf(`</div><td>%s`, m.outcomes.chips())
	})
	note := thinned(len(methods), len(s.ranked), "methods", theFirst)
	if len(contests) > 0 {
		note += s.timeNote() + "A method can win only where all its slots were accepted. It wins clearly where the 95% interval of every such rival lies behind it."
	}
	p.note(note)
}

// reasons lists why slots failed or were excluded.
func (p *page) reasons(s *section) {
	failures, exclusions := first(s.summary.Failures, p.limits.listed), first(s.summary.Exclusions, p.limits.listed)
	if count := len(failures) + len(exclusions); count > 0 {
		p.Printf(`<h4>Failures, misses and exclusions</h4>`)
		p.list("reasons", `<th>Implementation<th>Cause<th class="n">Count<th>Message`, count, "causes", func(i int) {
			if i >= len(failures) {
				e := exclusions[i-len(failures)]
				p.Printf(`<td>%s<td><span class="chip excluded">excluded: %s</span><td class="n">%s<td class="message">%s`,
					e.Implementation, clip(e.Code), spell.Count(e.Candidates, "candidate"), summary.Quote(e.Message, e.Varied))
				return
			}
			f := failures[i]
			p.Printf(`<td>%s<td><span class="chip %s">%s</span><td class="n">%s<td class="message">%s<br><code>metewand explain %s</code>`,
				f.Implementation, outcomeOf(f.Cause), f.Cause, spell.Count(f.Slots, "slot"), summary.Quote(f.Message, f.Varied), spell.ShortID(f.ID))
		})
		p.note(thinned(count, len(s.summary.Failures)+len(s.summary.Exclusions), "causes", theFirst))
	}
	if retried := s.provenance.retried; retried > 0 {
		p.note("Retried after a failure: " + spell.Count(retried, "slot") + ". Only the last try counts here.")
	}
}

// list writes a table, and folds away all but its first rows if it is long.
func (p *page) list(class string, head markup.Trusted, count int, things string, row func(int)) {
	const inView = 16
	table := func(from, to int) {
		p.Printf(`<div class="scroll"><table class="%s"><thead><tr>%s<tbody>`, class, head)
		for i := from; i < to; i++ {
			p.Printf("\n<tr>")
			row(i)
		}
		p.Printf(`</table></div>`)
	}
	if count <= inView*3/2 {
		table(0, count)
		return
	}
	table(0, inView)
	p.Printf(`<details><summary>%s more %s</summary>`, spell.Comma(count-inView), things)
	table(inView, count)
	p.Printf(`</details>`)
}
